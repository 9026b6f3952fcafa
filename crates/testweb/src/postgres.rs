//! A real PostgreSQL server of its own, on loopback, which asks for a password and offers TLS.

use std::fs;
use std::net::{SocketAddr, TcpListener};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::PathBuf;
use std::process::Command;

use tempfile::TempDir;

use crate::Certificate;
use crate::tls::{curve_key, issue};

pub struct Postgres {
    programs: PathBuf,
    folder: TempDir,
    address: SocketAddr,
}

impl Postgres {
    pub const PASSWORD: &str = "open-sesame";

    /// `settings` are lines for `postgresql.conf`. The certificate is for `localhost`, by [`crate::ca_pem`].
    pub fn start(settings: &str) -> Self {
        let versions = fs::read_dir("/usr/lib/postgresql").into_iter().flatten().flatten();
        let programs = versions
            .map(|version| version.path().join("bin"))
            .filter(|bin| bin.join("initdb").exists())
            .max();
        let address = TcpListener::bind("127.0.0.1:0").and_then(|free| free.local_addr()).unwrap();
        let server =
            Self { programs: programs.unwrap_or_default(), folder: tempfile::tempdir().unwrap(), address };
        let (folder, key) = (server.folder.path(), curve_key().unwrap());
        fs::write(folder.join("password"), Self::PASSWORD).unwrap();
        fs::write(folder.join("key"), key.private_key_to_pem_pkcs8().unwrap()).unwrap();
        fs::set_permissions(folder.join("key"), fs::Permissions::from_mode(0o600)).unwrap();
        fs::write(
            folder.join("certificate"),
            issue(Certificate::Trusted, "localhost", &key).unwrap().to_pem().unwrap(),
        )
        .unwrap();
        if is_root() {
            assert!(Command::new("chown").args(["-R", "postgres"]).arg(folder).status().unwrap().success());
        }
        server.run("initdb", "-U messor -A md5 --pwfile password --no-sync --no-locale -E UTF8");
        let ours = format!(
            "listen_addresses = '127.0.0.1'\nport = {}\nunix_socket_directories = ''\nssl = on\n\
             ssl_cert_file = '../certificate'\nssl_key_file = '../key'\n{settings}\n",
            address.port()
        );
        fs::write(folder.join("data/postgresql.conf"), ours).unwrap();
        server.resume();
        server
    }

    fn run(&self, program: &str, arguments: &str) {
        let mut command = Command::new(if is_root() { "runuser" } else { "env" });
        command.args(if is_root() { &["-u", "postgres", "--"][..] } else { &[] });
        command.arg(self.programs.join(program)).args(["-D", "data"]).args(arguments.split(' '));
        let output = command.current_dir(self.folder.path()).output().unwrap();
        let problem = String::from_utf8_lossy(&output.stderr);
        assert!(
            output.status.success() || std::thread::panicking(),
            "{program} (Debian's postgresql has it): {problem}"
        );
    }

    pub fn address(&self) -> SocketAddr {
        self.address
    }

    pub fn url(&self) -> String {
        Self::url_at(self.address)
    }

    pub fn url_at(address: SocketAddr) -> String {
        format!("postgres://messor:{}@{address}/postgres", Self::PASSWORD)
    }

    /// The folder with the server's files.
    pub fn data(&self) -> PathBuf {
        self.folder.path().join("data")
    }

    /// Stops it as a crash would.
    pub fn crash(&self) {
        self.run("pg_ctl", "-w -m immediate stop");
    }

    pub fn resume(&self) {
        self.run("pg_ctl", "-w -l log start");
    }
}

/// PostgreSQL refuses to run as root.
fn is_root() -> bool {
    fs::metadata("/proc/self").is_ok_and(|process| process.uid() == 0)
}

impl Drop for Postgres {
    fn drop(&mut self) {
        if self.data().join("postmaster.pid").exists() {
            self.crash();
        }
    }
}
