//! A home: its service under kills, its console with a large register, and what shared courtesy costs.

use std::collections::{HashMap, HashSet};
use std::fs;
use std::io::Write;
use std::net::{SocketAddr, TcpListener};
use std::path::Path;
use std::process::{Child, Stdio};
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, kill_process};

use crate::console::get_as;
use crate::crawls::{ON_LOOPBACK, review, write_seeds};
use crate::process::{Cost, measure, messor, side_by_side};
use crate::server::{Manner, Server};
use crate::{Result, pages};

const SITES: usize = 10;
const COLLECTIONS: [&str; 3] = ["a", "b", "c"];
const PAUSE: Duration = Duration::from_millis(100);
const PATIENCE: Duration = Duration::from_secs(600);

/// It is asked to stop when this is dropped.
struct Service(Child);

impl Service {
    fn start(work: &Path, console: SocketAddr) -> Result<Self> {
        Ok(Self(messor(work, &format!("run home --console {console}"))?.stderr(Stdio::null()).spawn()?))
    }
}

impl Drop for Service {
    fn drop(&mut self) {
        if let Ok(None) = self.0.try_wait() {
            let _ = (kill_process(Pid::from_child(&self.0), Signal::TERM), self.0.wait());
        }
    }
}

fn answer(work: &Path, arguments: &str) -> Result<String> {
    let output = messor(work, arguments)?.output()?;
    if !output.status.success() {
        return Err(format!(
            "{arguments}: {}",
            String::from_utf8_lossy(&[output.stdout, output.stderr].concat())
        )
        .into());
    }
    Ok(String::from_utf8(output.stdout)?)
}

fn make_home(work: &Path, defaults: &str, sheet: &str) -> Result<SocketAddr> {
    answer(work, "init home")?;
    fs::write(
        work.join("home/defaults.toml"),
        format!("resolve = '*.test=127.0.0.1'\nbrowser = 'never'\nper-address = 0\n{defaults}"),
    )?;
    fs::write(work.join("home/home.toml"), "retry-after = '1s'")?;
    fs::write(work.join("sheet.csv"), sheet)?;
    answer(work, "register home import sheet.csv")?;
    Ok(TcpListener::bind("127.0.0.1:0")?.local_addr()?)
}

/// Only those whose folder is this benchmark's own.
fn harvests_at_work(work: &Path) -> Vec<Pid> {
    let files =
        fs::read_dir(work.join("home/state/runs")).into_iter().flatten().flatten().map(|file| file.path());
    let pids = files
        .filter(|file| file.extension().is_some_and(|ending| ending == "pid"))
        .filter_map(|file| fs::read_to_string(file).ok()?.parse().ok());
    pids.filter(|pid: &i32| fs::read_link(format!("/proc/{pid}/cwd")).is_ok_and(|folder| folder == work))
        .filter_map(Pid::from_raw)
        .collect()
}

/// Three collections have the same sites, so every pause is shared.
pub(crate) fn kills(work: &Path, kills: usize) -> Result<bool> {
    let pages = kills + 10;
    let server = Server::start(Manner::default(), pages::synthetic(pages, 2000, 0))?;
    let rows = COLLECTIONS.iter().flat_map(|name| (0..SITES).map(move |site| (name, site)));
    let sheet: String =
        rows.map(|(name, site)| format!("http://s{site}.test:{}/,{name}\n", server.port)).collect();
    let console = make_home(
        work,
        &format!("delay = '{PAUSE:?}'\nwarc-size = '1MB'\ntraps = 'off'"),
        &format!("URL,Collection\n{sheet}"),
    )?;
    let (mut rng, mut service, mut killed) =
        (fastrand::Rng::with_seed(1), Service::start(work, console)?, [0, 0]);
    let began = Instant::now();
    while killed[0] + killed[1] < kills && began.elapsed() < PATIENCE {
        let longest = if rng.usize(..4) == 0 { 40 } else { 700 };
        std::thread::sleep(Duration::from_millis(rng.u64(..longest)));
        if rng.bool() {
            service.0.kill()?;
            service.0.wait()?;
            (service, killed[0]) = (Service::start(work, console)?, killed[0] + 1);
        } else if let Some(harvest) = rng.choice(harvests_at_work(work)) {
            killed[1] += usize::from(kill_process(harvest, Signal::KILL).is_ok());
        }
    }
    let is_unfinished = || {
        Ok::<_, Box<dyn std::error::Error>>(
            answer(work, "register home list --json")?.contains("\"last\":null"),
        )
    };
    let outlasted = is_unfinished()?;
    while is_unfinished()? && began.elapsed() < 2 * PATIENCE {
        std::thread::sleep(Duration::from_secs(1));
    }
    drop(service);

    let (mut stored, mut harvests) = (HashMap::<String, usize>::new(), 0);
    for name in COLLECTIONS {
        let folder = work.join("home/collections").join(name);
        harvests += fs::read_dir(folder.join("harvests"))?.count();
        let warcs = fs::read_dir(folder.join("archive"))?.flatten().map(|file| file.path());
        let index = String::from_utf8(messor(work, "index")?.args(warcs).output()?.stdout)?;
        index
            .lines()
            .filter_map(|line| line.split(' ').next())
            .for_each(|key| *stored.entry(format!("{name} {key}")).or_default() += 1);
    }
    let log = server.take_log();
    let expected = COLLECTIONS.len()
        * log.iter().map(|request| (&request.host, &request.target)).collect::<HashSet<_>>().len();
    let (twice, seen) = (stored.values().filter(|captures| **captures > 1).count(), review(&log));
    println!(
        "  {} kills of the service and {} of its children: {harvests} harvests, {} of {expected} captures from {} requests, {twice} stored \
         twice, shortest pause {:.1?}",
        killed[0],
        killed[1],
        stored.len(),
        seen.requests,
        seen.shortest_pause
    );
    print!("  {}", answer(work, "verify home")?);
    Ok(outlasted
        && harvests == COLLECTIONS.len()
        && stored.len() == expected
        && expected >= COLLECTIONS.len() * SITES * pages
        && twice == 0
        && seen.shortest_pause >= PAUSE)
}

/// While a tenth of the targets are being harvested.
pub(crate) fn console(work: &Path, targets: usize) -> Result<bool> {
    let server = Server::start(Manner::default(), pages::synthetic(30, 2000, 0))?;
    let row = |n: usize| {
        let (frequency, start) = (
            ["daily", "weekly", "monthly", "auto"][n % 4],
            if n.is_multiple_of(10) { "" } else { "2099-01-01" },
        );
        format!(
            "Site number {n},http://s{n}.test:{}/,{frequency},{start},Chosen for collection {} by the selection committee\n",
            server.port,
            n % 97
        )
    };
    let began = Instant::now();
    let address = make_home(
        work,
        "delay = '5s'",
        &("Title,URL,Frequency,Start,Notes\n".to_owned() + &(0..targets).map(row).collect::<String>()),
    )?;
    println!("  {targets} targets imported in {:.1?}", began.elapsed());
    let mut adding = messor(work, "users home add reader --role viewer")?
        .stdin(Stdio::piped())
        .stdout(Stdio::null())
        .spawn()?;
    adding.stdin.take().ok_or("no pipe")?.write_all(b"for-the-benchmark")?;
    adding.wait()?;
    let (token, _service) = (answer(work, "users home token reader")?, Service::start(work, address)?);
    std::thread::sleep(Duration::from_secs(8));
    let mut slowest = Duration::ZERO;
    for path in [
        "status",
        "overview",
        "alerts",
        "targets",
        "targets?q=s77",
        "targets?q=absent",
        "targets?collection=auto&offset=20000",
        "targets/1",
        "actions",
    ] {
        let ask = |_| {
            let asked = Instant::now();
            get_as(token.trim(), address, &format!("/api/{path}"))
                .filter(|answer| answer.get("error").is_none())
                .map(|_| asked.elapsed())
        };
        let times: Vec<Duration> =
            (0..20).map(ask).collect::<Option<_>>().ok_or(format!("{path} does not answer"))?;
        let longest = times.into_iter().max().unwrap_or_default();
        println!("  {path}: {longest:.0?} at most");
        slowest = slowest.max(longest);
    }
    Ok(slowest < Duration::from_millis(300) && !server.take_log().is_empty())
}

/// Both harvests run at the same time, and each starts first in half of the rounds.
pub(crate) fn shared(work: &Path, sites: usize) -> Result<bool> {
    let server = Server::start(Manner::default(), pages::synthetic(10, 30_000, 0))?;
    write_seeds(work, sites, |site| format!("http://s{site}.test:{}/", server.port))?;
    answer(work, "init home")?;
    let mut passed = true;
    for (delay, rounds) in [("2s", 2), ("0", 6)] {
        let harvest = |out: &str| -> Result<Cost> {
            let crawl = format!(
                "crawl --out {out} --seeds seeds.txt --per-address 0 {ON_LOOPBACK} --browser never --delay {delay}"
            );
            let cost = measure(vec![messor(work, &crawl)?], |code| code == 0)?;
            Ok(fs::remove_dir_all(work.join(out)).map(|()| cost)?)
        };
        let mut sums = [[0.0; 2]; 2];
        for round in 0..rounds {
            let [first, second] = [round % 2, 1 - round % 2];
            let outs = ["out", "home/collections/broad"];
            let costs = side_by_side(|| harvest(outs[second]), || harvest(outs[first]))?;
            for (which, cost) in [(second, costs.0), (first, costs.1)] {
                sums[which] = [sums[which][0] + cost.wall, sums[which][1] + cost.cpu];
            }
            server.take_log();
        }
        let [wall, cpu] = [0, 1].map(|at| sums[1][at] / sums[0][at]);
        println!(
            "  with --delay {delay}: {wall:.3}x the {:.1} s and {cpu:.3}x the CPU time of the same outside a home",
            sums[0][0] / rounds as f64
        );
        // Where the CPU sets the pace, a harvest that has the machine to itself is slower by what it uses more.
        passed &= wall <= 1.05 && (delay != "0" || cpu <= 1.05);
    }
    Ok(passed)
}
