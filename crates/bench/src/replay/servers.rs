//! The two replay servers, on loopback. Each ends when it is dropped.

use std::fs;
use std::net::{TcpListener, TcpStream};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use crate::Result;
use crate::process::messor;

const PATIENCE: Duration = Duration::from_secs(120);

pub(crate) struct Replayer {
    pub(crate) name: &'static str,
    pub(super) port: u16,
    child: Child,
}

impl Replayer {
    pub(crate) fn messor(work: &Path, collection: &str) -> Result<Self> {
        Self::start("messor", messor(work, &format!("serve {collection} --listen"))?)
    }

    /// Under the usual limit on open files.
    pub(super) fn messor_with_few_files(work: &Path, collection: &str) -> Result<Self> {
        let (serve, mut shell) = (messor(work, &format!("serve {collection} --listen"))?, Command::new("sh"));
        shell.args(["-c", "ulimit -n 1024 && exec \"$0\" \"$@\""]).arg(serve.get_program());
        shell.args(serve.get_args()).current_dir(work);
        Self::start("messor", shell)
    }

    /// With its default rewriting. Only the frame around pages is off.
    pub(crate) fn pywb(work: &Path, tools: &Path) -> Result<Self> {
        fs::write(work.join("config.yaml"), "framed_replay: false\n")?;
        let mut command = Command::new(tools.join("wayback"));
        command.args(["--bind", "127.0.0.1", "--port"]).current_dir(work);
        Self::start("pywb", command)
    }

    /// The port is added to the command.
    fn start(name: &'static str, mut command: Command) -> Result<Self> {
        let port = TcpListener::bind("127.0.0.1:0")?.local_addr()?.port();
        let child = command.arg(port.to_string()).stdout(Stdio::null()).stderr(Stdio::null()).spawn()?;
        let (server, start) = (Self { name, port, child }, Instant::now());
        while TcpStream::connect(("127.0.0.1", port)).is_err() {
            if start.elapsed() > PATIENCE {
                return Err(format!("{name} does not listen").into());
            }
            std::thread::sleep(Duration::from_millis(20));
        }
        Ok(server)
    }

    pub(crate) fn client(&self) -> ureq::Agent {
        let settings = ureq::Agent::config_builder().http_status_as_error(false).max_redirects(0).proxy(None);
        settings.timeout_global(Some(PATIENCE)).build().new_agent()
    }

    /// `target` is spelled as for messor.
    pub(crate) fn address(&self, target: &str) -> String {
        let target = match self.name {
            "pywb" if target.starts_with("/cdx") => format!("/web{target}"),
            "pywb" => target.replacen("mp_/", "/", 1),
            _ => target.to_owned(),
        };
        format!("http://127.0.0.1:{}{target}", self.port)
    }

    /// `utime` and `stime` in proc_pid_stat(5).
    pub(super) fn cpu_seconds(&self) -> Result<f64> {
        Ok(crate::process::cpu_of(&self.child.id().to_string())?[0])
    }

    pub(super) fn peak_mb(&self) -> Result<f64> {
        Ok(crate::process::own_figure(&format!("../{}/status", self.child.id()), "VmHWM:")? / 1000.0)
    }
}

impl Drop for Replayer {
    fn drop(&mut self) {
        let _ = (self.child.kill(), self.child.wait());
    }
}
