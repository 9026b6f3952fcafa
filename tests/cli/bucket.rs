//! A real S3 server on loopback, and a gate in front of it that makes faults.

use std::fs::{self, File};
use std::io::{Read, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::process::{Child, Command};
use std::sync::{Arc, Mutex, Weak};
use std::time::{Duration, Instant};

use tempfile::TempDir;

use crate::lab::{MESSOR, ms};

const WEED: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/target/seaweedfs/bin/weed");
pub(crate) const KEY: &str = "KEYOFTHETESTS";
pub(crate) const SECRET: &str = "secret-of-the-tests";

/// SeaweedFS, with one bucket named `web`.
struct Server {
    child: Child,
    s3_port: u16,
    /// Its own file interface, through which tests look at objects without messor's code.
    files: String,
    dir: TempDir,
}

fn client() -> ureq::Agent {
    ureq::Agent::config_builder().proxy(None).timeout_global(Some(Duration::from_secs(30))).build().into()
}

impl Server {
    /// Tests that run at the same time share one, and the last of them stops it.
    fn shared() -> Arc<Self> {
        static RUNNING: Mutex<Weak<Server>> = Mutex::new(Weak::new());
        let mut running = RUNNING.lock().unwrap();
        let server = running.upgrade().unwrap_or_else(|| Arc::new(Self::start()));
        *running = Arc::downgrade(&server);
        server
    }

    fn start() -> Self {
        let dir = tempfile::tempdir().unwrap();
        // Below the ports that the system hands out, so that no other test takes one meanwhile.
        let mut free =
            (fastrand::u16(20_000..30_000)..).filter(|&port| TcpListener::bind(("127.0.0.1", port)).is_ok());
        let ports = ["master", "volume", "filer", "s3"]
            .map(|part| (part, free.next().unwrap(), free.next().unwrap()));
        let log = File::create(dir.path().join("log")).unwrap();
        let mut weed = Command::new(WEED);
        weed.args(["-logtostderr", "server", "-dir=.", "-ip=127.0.0.1", "-master.telemetry=false"]);
        weed.args(["-master.peers=none", "-master.electionTimeout=1s", "-master.volumeSizeLimitMB=1000"]);
        weed.args(["-volume.max=30", "-s3", "-s3.port.iceberg=0"]);
        weed.args(["-filer.localSocket=filer.sock", "-s3.localSocket=s3.sock"]);
        for (part, http, grpc) in ports {
            weed.args([format!("-{part}.port={http}"), format!("-{part}.port.grpc={grpc}")]);
        }
        weed.env_clear()
            .env("TMPDIR", dir.path())
            .envs([("AWS_ACCESS_KEY_ID", KEY), ("AWS_SECRET_ACCESS_KEY", SECRET)]);
        let child = weed.current_dir(&dir).stdout(log.try_clone().unwrap()).stderr(log).spawn();
        let child = child.unwrap_or_else(|error| panic!("{WEED}: {error}; scripts/test installs it"));
        let files = format!("http://127.0.0.1:{}/buckets/web", ports[2].1);
        let server = Self { child, s3_port: ports[3].1, files, dir };
        let began = Instant::now();
        while TcpStream::connect(("127.0.0.1", server.s3_port)).is_err()
            || client().put(format!("{}/ready", server.files)).send("yes").is_err()
        {
            let log = || fs::read_to_string(server.dir.path().join("log")).unwrap();
            assert!(began.elapsed() < Duration::from_secs(120), "SeaweedFS does not start:\n{}", log());
            std::thread::sleep(ms(100));
        }
        server
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        let _ = (self.child.kill(), self.child.wait());
    }
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Fault {
    None,
    /// Hangs up at once.
    Away,
    /// Changes bytes in long answers.
    Garbles,
    /// Hangs up once, when a connection has carried this much, for each direction.
    BreaksAfter(usize),
}

/// One test's way to the server.
pub(crate) struct Bucket {
    server: Arc<Server>,
    port: u16,
    fault: Arc<Mutex<[Fault; 2]>>,
}

impl Bucket {
    pub(crate) fn new() -> Self {
        let (server, gate) = (Server::shared(), TcpListener::bind("127.0.0.1:0").unwrap());
        let (port, s3_port) = (gate.local_addr().unwrap().port(), server.s3_port);
        let fault = Arc::new(Mutex::new([Fault::None; 2]));
        let in_force = Arc::downgrade(&fault);
        std::thread::spawn(move || {
            for (near, fault) in gate.incoming().flatten().map_while(|near| Some((near, in_force.upgrade()?)))
            {
                let Ok(far) = TcpStream::connect(("127.0.0.1", s3_port)) else { continue };
                for (way, (from, to)) in [(&near, &far), (&far, &near)].into_iter().enumerate() {
                    let (from, to, fault) =
                        (from.try_clone().unwrap(), to.try_clone().unwrap(), fault.clone());
                    std::thread::spawn(move || relay(from, to, &fault, way));
                }
            }
        });
        Self { server, port, fault }
    }

    pub(crate) fn set(&self, fault: Fault) {
        *self.fault.lock().unwrap() = [if fault == Fault::Garbles { Fault::None } else { fault }, fault];
    }

    pub(crate) fn is_clear(&self) -> bool {
        *self.fault.lock().unwrap() == [Fault::None; 2]
    }

    pub(crate) fn messor(&self) -> Command {
        messor_with(&format!("http://127.0.0.1:{}", self.port))
    }

    pub(crate) fn get(&self, key: &str) -> Option<Vec<u8>> {
        match client().get(format!("{}/{key}", self.server.files)).call() {
            Err(ureq::Error::StatusCode(404)) => None,
            response => Some(response.unwrap().into_body().with_config().read_to_vec().unwrap()),
        }
    }

    pub(crate) fn put(&self, key: &str, bytes: &[u8]) {
        client().put(format!("{}/{key}", self.server.files)).send(bytes).unwrap();
    }

    pub(crate) fn delete(&self, key: &str) {
        client().delete(format!("{}/{key}", self.server.files)).call().unwrap();
    }
}

/// The binary, with none of the machine's own keys or proxies.
pub(crate) fn messor_with(endpoint: &str) -> Command {
    let mut messor = Command::new(MESSOR);
    messor.env_clear().env("PATH", std::env::var_os("PATH").unwrap());
    messor.envs([
        ("AWS_ENDPOINT_URL", endpoint),
        ("AWS_ACCESS_KEY_ID", KEY),
        ("AWS_SECRET_ACCESS_KEY", SECRET),
    ]);
    messor
}

fn relay(mut from: TcpStream, mut to: TcpStream, faults: &Mutex<[Fault; 2]>, way: usize) {
    let (mut buffer, mut carried) = (vec![0; 64 << 10], 0);
    to.set_nodelay(true).unwrap();
    while let Ok(read @ 1..) = from.read(&mut buffer) {
        carried += read;
        match &mut faults.lock().unwrap()[way] {
            Fault::Away => break,
            Fault::Garbles if read > 2000 => buffer[read - 1] ^= 1,
            fault @ &mut Fault::BreaksAfter(limit) if carried > limit => {
                *fault = Fault::None;
                break;
            }
            _ => {}
        }
        if to.write_all(&buffer[..read]).is_err() {
            break;
        }
    }
    let _ = (from.shutdown(Shutdown::Both), to.shutdown(Shutdown::Both));
}
