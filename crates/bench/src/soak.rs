//! Kills one harvest again and again, and then checks all that it promises.

use std::collections::HashMap;
use std::path::Path;
use std::process::Stdio;
use std::time::Duration;

use crate::crawls::{CRAWL, ON_LOOPBACK, review, write_seeds};
use crate::process::{measure, messor};
use crate::server::{Manner, Server};
use crate::{Result, pages};

const SITES: usize = 100;
const PAUSE: Duration = Duration::from_millis(100);

pub(crate) fn run(work: &Path, kills: usize) -> Result<bool> {
    // Enough that the harvest outlasts the kills, with more pages than the quota admits.
    let quota = kills * 3 + 20;
    let server = Server::start(Manner::default(), pages::synthetic(quota * 2, 2000, 1))?;
    write_seeds(work, SITES, |site| format!("http://s{site}.test:{}/", server.port))?;
    let crawl =
        format!("{CRAWL} {ON_LOOPBACK} --delay {PAUSE:?} --warc-size 2MB --max-per-site {quota} --traps off");
    let mut rng = fastrand::Rng::with_seed(1);
    for _ in 0..kills {
        let mut child = messor(work, &crawl)?.stdout(Stdio::null()).spawn()?;
        // One kill in four falls into the start-up and the recovery.
        let longest = if rng.usize(..4) == 0 { 40 } else { 900 };
        std::thread::sleep(Duration::from_millis(rng.u64(..longest)));
        if let Some(status) = child.try_wait()? {
            return Err(format!("the harvest ended by itself, with {status}").into());
        }
        child.kill()?;
        child.wait()?;
    }
    measure(vec![messor(work, &crawl)?], |code| code == 0)?;

    let verified = messor(work, "verify out")?.output()?;
    let warcs: Vec<_> =
        std::fs::read_dir(work.join("out/archive"))?.flatten().map(|file| file.path()).collect();
    let index = String::from_utf8(messor(work, "index")?.args(&warcs).output()?.stdout)?;
    let (mut by_url, mut by_site) = (HashMap::<&str, usize>::new(), HashMap::<&str, usize>::new());
    for key in index.lines().filter_map(|line| line.split(' ').next()) {
        *by_url.entry(key).or_default() += 1;
        *by_site.entry(key.split(')').next().unwrap_or_default()).or_default() += 1;
    }
    let status: serde_json::Value =
        serde_json::from_slice(&messor(work, "status out --json")?.output()?.stdout)?;
    let twice = by_url.values().filter(|&&captures| captures > 1).count();
    let at_quota = by_site.values().filter(|&&captures| captures == quota).count();
    let seen = review(&server.take_log());
    println!(
        "  {kills} kills: {} captures in {} WARCs from {} requests, {twice} stored twice, {at_quota} of {SITES} sites at \
         exactly their quota, shortest pause {:.1?}",
        by_url.len(),
        warcs.len(),
        seen.requests,
        seen.shortest_pause
    );
    print!("  {}", String::from_utf8_lossy(&verified.stdout));
    Ok(verified.status.success()
        && twice == 0
        && at_quota == SITES
        && seen.shortest_pause >= PAUSE
        && status["captures"] == by_url.len())
}
