//! Runs one of the scripts in `applications/`, which sets a program up and serves it.

use std::collections::HashSet;
use std::fs::{self, File};
use std::net::{Ipv4Addr, TcpListener, TcpStream};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use rustix::process::{Pid, Signal, kill_process};

use crate::Result;

const PACKAGES: &str = "dokuwiki wordpress wordpress-theme-twentytwentyone mediawiki cgit git php-cli \
                        php-sqlite3 php-mysql php-xml php-mbstring php-intl php-gd mariadb-server";
const SETUP_SECONDS: usize = 300;

pub(crate) struct Site {
    pub(super) seed: String,
    folder: PathBuf,
    script: Child,
}

impl Site {
    /// Returns once it serves. It ends by itself some time after `seconds`, should this process be killed.
    pub(super) fn start(work: &Path, name: &str, seconds: usize) -> Result<Self> {
        Self::start_on(0, work, name, seconds)
    }

    /// Port 0 is any free one.
    pub(crate) fn start_on(port: u16, work: &Path, name: &str, seconds: usize) -> Result<Self> {
        let address = TcpListener::bind((Ipv4Addr::LOCALHOST, port))?.local_addr()?;
        let (folder, log_path) = (work.join(name), work.join(format!("{name}.log")));
        let log = File::create(&log_path)?;
        // --foreground keeps it in this process group, where Ctrl-C reaches it.
        let script = Command::new("timeout")
            .args(["--foreground", &(SETUP_SECONDS + seconds).to_string()])
            .arg(Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("applications/{name}.sh")))
            .arg(&folder)
            .arg(address.port().to_string())
            .stdin(Stdio::null())
            .stdout(log.try_clone()?)
            .stderr(log)
            .spawn()?;
        let mut site = Self { seed: format!("http://{name}.test:{}/", address.port()), folder, script };
        while TcpStream::connect(address).is_err() {
            if site.script.try_wait()?.is_some() {
                eprint!("{}", fs::read_to_string(log_path)?);
                return Err(format!("cannot set up {name}; it needs Debian's {PACKAGES}").into());
            }
            std::thread::sleep(Duration::from_millis(100));
        }
        Ok(site)
    }

    /// The path and query of each.
    pub(super) fn current_pages(&self) -> Result<HashSet<String>> {
        Ok(fs::read_to_string(self.folder.join("current.txt"))?.lines().map(str::to_owned).collect())
    }
}

impl Drop for Site {
    fn drop(&mut self) {
        // Not SIGKILL, since the script has servers to end.
        if matches!(self.script.try_wait(), Ok(None)) {
            let _ = kill_process(Pid::from_child(&self.script), Signal::TERM);
            let _ = self.script.wait();
        }
    }
}
