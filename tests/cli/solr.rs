//! Apache Solr in cloud mode on loopback.

use std::net::TcpListener;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

pub(crate) struct Solr {
    child: Child,
    pub(crate) port: u16,
    _home: tempfile::TempDir,
}

impl Solr {
    pub(crate) fn start() -> Self {
        let prefix = Path::new(env!("CARGO_MANIFEST_DIR")).join("target/solr");
        // Its ZooKeeper takes the port that is 1,000 higher. Both lie below the ports that the system hands out.
        let is_free =
            |port: &u16| [0, 1000].iter().all(|more| TcpListener::bind(("127.0.0.1", port + more)).is_ok());
        let (port, home) = (
            std::iter::repeat_with(|| fastrand::u16(20_000..30_000)).find(is_free).unwrap(),
            tempfile::tempdir().unwrap(),
        );
        std::fs::copy(prefix.join("libexec/apache-solr/server/solr/zoo.cfg"), home.path().join("zoo.cfg"))
            .expect("scripts/test installs Solr");
        let mut command = Command::new(prefix.join("bin/solr"));
        command
            .args([
                "start",
                "--foreground",
                "--force",
                "--host",
                "127.0.0.1",
                "--port",
                &port.to_string(),
                "--solr-home",
            ])
            .arg(home.path());
        command
            .env("SOLR_JAVA_HOME", prefix.join("lib/jvm"))
            .env("SOLR_LOGS_DIR", home.path().join("logs"))
            .env("SOLR_PID_DIR", home.path());
        command.env("SOLR_OPTS", "-XX:TieredStopAtLevel=1").env("SOLR_ULIMIT_CHECKS", "false");
        let child = command.stdin(Stdio::null()).stdout(Stdio::null()).process_group(0).spawn().unwrap();
        let (mut solr, began) = (Self { child, port, _home: home }, Instant::now());
        let client = ureq::config::Config::builder().proxy(None).build().new_agent();
        while client
            .get(format!("http://127.0.0.1:{port}/solr/admin/collections?action=LIST"))
            .call()
            .is_err()
        {
            assert!(
                began.elapsed() < Duration::from_secs(180) && solr.child.try_wait().unwrap().is_none(),
                "Solr does not start"
            );
            std::thread::sleep(Duration::from_millis(200));
        }
        solr
    }
}

impl Drop for Solr {
    fn drop(&mut self) {
        let _ = Command::new("sh").args(["-c", &format!("kill -KILL -{}", self.child.id())]).status();
        let _ = self.child.wait();
    }
}
