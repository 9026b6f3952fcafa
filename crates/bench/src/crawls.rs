//! Whole harvests, measured from outside.

use std::collections::HashMap;
use std::fs;
use std::path::Path;
use std::time::{Duration, Instant};

use messor_testweb::{Answer, Dns};

use crate::process::{Cost, measure, messor, program};
use crate::server::{Manner, Request, Server};
use crate::{Result, pages};

const PAGES: usize = 10;
/// `scripts/bench` builds it.
const RELEASE: &str = "messor-00d5b69";
pub(crate) const CRAWL: &str = "crawl --out out --seeds seeds.txt --per-address 0";
pub(crate) const ON_LOOPBACK: &str = "--resolve *.test=127.0.0.1";

pub(crate) fn write_seeds(work: &Path, sites: usize, url: impl Fn(usize) -> String) -> Result<()> {
    Ok(fs::write(work.join("seeds.txt"), (0..sites).map(|site| url(site) + "\n").collect::<String>())?)
}

pub(crate) fn crawl(work: &Path, options: &str) -> Result<Cost> {
    measure(vec![messor(work, &format!("{CRAWL} {options}"))?], |code| code == 0)
}

pub(crate) fn warc_bytes(folder: &Path) -> Result<f64> {
    let files = fs::read_dir(folder)?
        .flatten()
        .filter(|file| file.file_name().to_string_lossy().trim_end_matches(".gz").ends_with(".warc"));
    Ok(files.filter_map(|file| file.metadata().ok()).map(|file| file.len() as f64).sum())
}

/// What the server saw of a broad harvest.
pub(crate) struct Seen {
    pub(crate) requests: usize,
    most_to_one_site: usize,
    pub(crate) shortest_pause: Duration,
    pub(crate) whole_sites: usize,
}

pub(crate) fn review(log: &[Request]) -> Seen {
    let mut sites: HashMap<&str, Vec<&Request>> = HashMap::new();
    log.iter().for_each(|request| sites.entry(&request.host).or_default().push(request));
    let pauses = sites.values().flat_map(|requests| requests.windows(2).map(|pair| pair[1].at - pair[0].at));
    Seen {
        requests: log.len(),
        most_to_one_site: sites.values().map(Vec::len).max().unwrap_or_default(),
        shortest_pause: pauses.min().unwrap_or(Duration::MAX),
        whole_sites: sites
            .values()
            .filter(|requests| requests.iter().filter(|request| request.found).count() > PAGES)
            .count(),
    }
}

fn plain_sites(work: &Path, sites: usize) -> Result<Server> {
    let server = Server::start(Manner::default(), pages::synthetic(PAGES, 0, 0))?;
    write_seeds(work, sites, |site| format!("http://s{site}.test:{}/", server.port))?;
    Ok(server)
}

pub(crate) fn broad(work: &Path, sites: usize, pause: u64) -> Result<bool> {
    let server = plain_sites(work, sites)?;
    let cost = crawl(work, &format!("{ON_LOOPBACK} --delay {pause}s"))?;
    let Seen { requests, most_to_one_site, shortest_pause, whole_sites } = review(&server.take_log());
    let ratio = cost.wall / ((most_to_one_site as u64 - 1) * pause) as f64;
    println!(
        "  {whole_sites} of {sites} sites whole, {ratio:.3}x the courtesy bound, shortest pause {shortest_pause:.3?}, \
         {:.0} requests/s, {:.1} CPU s, {:.0} MB",
        requests as f64 / cost.wall,
        cost.cpu,
        cost.peak_mb
    );
    Ok(whole_sites == sites && ratio <= 1.15 && shortest_pause.as_secs() >= pause)
}

pub(crate) fn million(work: &Path, sites: usize) -> Result<bool> {
    let server = plain_sites(work, sites)?;
    let start = Instant::now();
    let cost = crawl(work, &format!("{ON_LOOPBACK} --delay 10s --max-time 30s"))?;
    let log = server.take_log();
    let first = log.first().ok_or("messor made no request")?.at - start;
    let (in_time, pause) = (
        log.iter().filter(|request| (request.at - start).as_secs() < 30).count(),
        review(&log).shortest_pause,
    );
    println!(
        "  first request after {first:.1?}, {in_time} requests in 30 s, shortest pause {pause:.3?}, {:.0} MB",
        cost.peak_mb
    );
    Ok(first.as_secs() < 10
        && in_time >= (2 * sites).min(100_000)
        && pause.as_secs() >= 10
        && cost.peak_mb < 300.0)
}

pub(crate) fn web(work: &Path, sites: usize) -> Result<bool> {
    let dns = Dns::start();
    dns.accept_edns().answer("*.web.test", Answer::loopback());
    let mut passed = true;
    for (resumes, name) in [(true, "with session tickets"), (false, "a full handshake each time")] {
        let (tls, root) = crate::tls::for_hosts((0..sites).map(|site| format!("s{site}.web.test")), resumes)?;
        let manner =
            Manner { tls: Some(tls), latency: Duration::from_millis(200), closes: true, tags: false };
        let server = Server::start(manner, pages::synthetic(PAGES, 30_000, 5))?;
        fs::write(work.join("root.pem"), root)?;
        write_seeds(work, sites, |site| format!("https://s{site}.web.test:{}/", server.port))?;
        let network = format!(
            "--dns-server {} --allow-network 127.0.0.1 --ca-file root.pem --strict-tls",
            dns.address()
        );
        let mut rate_of = |binary: &str| -> Result<f64> {
            let crawl = program(binary, work, &format!("{CRAWL} {network} --delay 2s"))?;
            let Cost { cpu, wall, peak_mb } = measure(vec![crawl], |code| code == 0)?;
            let Seen { requests, whole_sites, shortest_pause, .. } = review(&server.take_log());
            let rate = requests as f64 / cpu;
            println!(
                "  {binary}, {name}: {rate:.0} captures per CPU second, {whole_sites} of {sites} sites whole, \
                 {wall:.1} s, {peak_mb:.0} MB"
            );
            passed &= whole_sites == sites && shortest_pause.as_secs() >= 2;
            fs::remove_dir_all(work.join("out"))?;
            Ok(rate)
        };
        let rate = rate_of("messor")?;
        let ratio = rate / rate_of(RELEASE)?;
        println!("  {ratio:.2}x the release");
        passed &= rate >= 1000.0 && ratio >= 1.5;
    }
    Ok(passed)
}
