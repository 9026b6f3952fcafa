//! What an open console costs a harvest that runs flat out.

use std::io::{Read, Write};
use std::net::{SocketAddr, TcpListener, TcpStream};
use std::path::Path;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::{Duration, Instant};

use crate::crawls::{ON_LOOPBACK, crawl, write_seeds};
use crate::server::{Manner, Server};
use crate::{Result, pages};

const TOKEN: &str = "for-the-benchmark";
const ROUNDS: usize = 3;

fn get(address: SocketAddr, path: &str) -> Option<serde_json::Value> {
    let (mut stream, mut answer) = (TcpStream::connect(address).ok()?, String::new());
    let headers = format!("Host: localhost\r\nAuthorization: Bearer {TOKEN}\r\nConnection: close");
    stream.write_all(format!("GET {path} HTTP/1.1\r\n{headers}\r\n\r\n").as_bytes()).ok()?;
    stream.read_to_string(&mut answer).ok()?;
    serde_json::from_str(answer.split_once("\r\n\r\n")?.1).ok()
}

/// Asks as the page of sites does, until `stop` hangs up. Gives the milliseconds that each search took.
fn watch(address: SocketAddr, stop: &Receiver<()>) -> Vec<u64> {
    let (mut searches, mut next_search) = (Vec::new(), Instant::now());
    while stop.recv_timeout(Duration::from_secs(2)) == Err(RecvTimeoutError::Timeout) {
        if get(address, "/api/status").is_some()
            && Instant::now() >= next_search
            && let Some(took) =
                get(address, "/api/sites?limit=25").and_then(|found| found["took_ms"].as_u64())
        {
            next_search = Instant::now() + Duration::from_millis(100 * took);
            searches.push(took);
        }
    }
    searches
}

pub(crate) fn run(work: &Path, sites: usize) -> Result<bool> {
    let server = Server::start(Manner::default(), pages::synthetic(10, 30_000, 5))?;
    write_seeds(work, sites, |site| format!("http://s{site}.test:{}/", server.port))?;
    std::fs::write(work.join("token"), TOKEN)?;
    let address = TcpListener::bind("127.0.0.1:0")?.local_addr()?;
    let job = format!("{ON_LOOPBACK} --delay 0 --browser never --max-time 30s");
    let console = format!("{job} --console {address} --console-token-file token");
    let (mut shares, mut searches) = (Vec::new(), Vec::new());
    let cpu_per_request = |options: &str| -> Result<f64> {
        let cost = crawl(work, options)?;
        std::fs::remove_dir_all(work.join("out"))?;
        Ok(cost.cpu / server.take_log().len() as f64)
    };
    for _ in 0..ROUNDS {
        let (plain, (running, stop)) = (cpu_per_request(&job)?, mpsc::channel());
        let watcher = std::thread::spawn(move || watch(address, &stop));
        shares.push((cpu_per_request(&console)? / plain - 1.0) * 100.0);
        drop(running);
        searches.extend(watcher.join().map_err(|_| "the watcher failed")?);
    }
    shares.sort_by(f64::total_cmp);
    searches.sort_unstable();
    let search = searches.get(searches.len() / 2).ok_or("the console never answered")?;
    println!(
        "  {sites} sites: CPU per request with a console open, in each round {shares:+.1?}%; a search takes {search} ms"
    );
    Ok(shares[ROUNDS / 2] < 3.0)
}
