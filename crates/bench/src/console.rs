//! What an open console costs a harvest that runs flat out.

use std::io::{Read, Write};
use std::net::{SocketAddr, TcpListener, TcpStream};
use std::path::Path;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::{Duration, Instant};

use crate::crawls::{ON_LOOPBACK, crawl, write_seeds};
use crate::process::side_by_side;
use crate::server::{Manner, Server};
use crate::{Result, pages};

const TOKEN: &str = "for-the-benchmark";
const ROUNDS: usize = 3;

pub(crate) fn get_as(token: &str, address: SocketAddr, path: &str) -> Option<serde_json::Value> {
    let (mut stream, mut answer) = (TcpStream::connect(address).ok()?, String::new());
    let headers = format!("Host: localhost\r\nAuthorization: Bearer {token}\r\nConnection: close");
    stream.write_all(format!("GET {path} HTTP/1.1\r\n{headers}\r\n\r\n").as_bytes()).ok()?;
    stream.read_to_string(&mut answer).ok()?;
    serde_json::from_str(answer.split_once("\r\n\r\n")?.1).ok()
}

/// Asks as the page of sites does, until `stop` hangs up. Gives how long each answer took to come.
fn watch(address: SocketAddr, stop: &Receiver<()>) -> Vec<Duration> {
    let (mut searches, mut next_search) = (Vec::new(), Instant::now());
    while stop.recv_timeout(Duration::from_secs(2)) == Err(RecvTimeoutError::Timeout) {
        let is_fetching =
            get_as(TOKEN, address, "/api/status").is_some_and(|status| status["captures"].as_u64() > Some(0));
        let start = Instant::now();
        if is_fetching
            && start >= next_search
            && let Some(took) =
                get_as(TOKEN, address, "/api/sites?limit=25").and_then(|found| found["took_ms"].as_u64())
        {
            next_search = Instant::now() + Duration::from_millis(100 * took);
            searches.push(start.elapsed());
        }
    }
    searches
}

/// A harvest with a server and a folder of its own.
fn cpu_per_request(work: &Path, sites: usize, options: &str) -> Result<f64> {
    let (folder, server) =
        (tempfile::tempdir_in(work)?, Server::start(Manner::default(), pages::synthetic(10, 30_000, 5))?);
    write_seeds(folder.path(), sites, |site| format!("http://s{site}.test:{}/", server.port))?;
    std::fs::write(folder.path().join("token"), TOKEN)?;
    let cost = crawl(folder.path(), &format!("{ON_LOOPBACK} --browser never --max-time 60s {options}"))?;
    Ok(cost.cpu / server.take_log().len() as f64)
}

fn watched(work: &Path, sites: usize, options: &str) -> Result<(f64, Vec<Duration>)> {
    let (address, (running, stop)) = (TcpListener::bind("127.0.0.1:0")?.local_addr()?, mpsc::channel());
    let watcher = std::thread::spawn(move || watch(address, &stop));
    let cpu =
        cpu_per_request(work, sites, &format!("{options} --console {address} --console-token-file token"))?;
    drop(running);
    Ok((cpu, watcher.join().map_err(|_| "the watcher failed")?))
}

pub(crate) fn run(work: &Path, sites: usize) -> Result<bool> {
    let mut shares = Vec::new();
    for _ in 0..ROUNDS {
        let (plain, (cpu, searches)) =
            side_by_side(|| cpu_per_request(work, sites, "--delay 0"), || watched(work, sites, "--delay 0"))?;
        searches.first().ok_or("the console never answered")?;
        shares.push((cpu / plain - 1.0) * 100.0);
    }
    shares.sort_by(f64::total_cmp);
    println!("  {sites} sites: CPU per request with a console open, in each round {shares:+.1?}%");
    let (_, searches) = watched(work, 10 * sites, "--delay 10s")?;
    let (first, later) = searches.split_first().ok_or("the console never answered")?;
    let slowest = later.iter().max().ok_or("the console answered only once")?;
    println!(
        "  {} sites: the first search takes {first:.1?}, and the slowest of {} more {slowest:.0?}",
        10 * sites,
        later.len()
    );
    Ok(shares[ROUNDS / 2] < 3.0 && slowest.as_secs() < 1)
}
