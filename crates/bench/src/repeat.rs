//! Later harvests: what they cost beside the first, and whether a large history slows them.

use std::io::{BufWriter, Write};
use std::path::Path;
use std::process::Stdio;
use std::time::Instant;

use crate::crawls::{ON_LOOPBACK, crawl, warc_bytes, write_seeds};
use crate::process::{messor, side_by_side};
use crate::server::{Manner, Server};
use crate::{Result, pages};

pub(crate) fn shares(work: &Path) -> Result<bool> {
    pages::check_documentation()?;
    let server = Server::start(Manner { tags: true, ..Manner::default() }, pages::documentation())?;
    write_seeds(work, 1, |site| format!("http://s{site}.test:{}/", server.port))?;
    let (mut first, mut stored, mut passed) = (None, 0.0, true);
    for (name, option) in [("first", ""), ("repeat", ""), ("only-new", "--only-new")] {
        crawl(work, &format!("{ON_LOOPBACK} --delay 0 --max-embed-hops 0 --browser never {option}"))?;
        let (log, now) = (server.take_log(), warc_bytes(&work.join("out/archive"))?);
        let sent = log.iter().map(|request| request.sent as f64).sum();
        let figures = [log.len() as f64, sent, now - std::mem::replace(&mut stored, now)];
        let whole: [f64; 3] = *first.get_or_insert(figures);
        let [requests, sent, warc] = [0, 1, 2].map(|at| 100.0 * figures[at] / whole[at]);
        println!(
            "  {name}: {} requests ({requests:.1}%), {:.0} kB sent ({sent:.2}%), {:.0} kB of WARC ({warc:.2}%)",
            figures[0],
            figures[1] / 1e3,
            figures[2] / 1e3
        );
        passed &= name == "first" || sent < 2.0;
    }
    Ok(passed)
}

/// Pipes a made-up index into `messor prime`.
fn prime(work: &Path, captures: usize) -> Result<()> {
    let mut child =
        messor(work, "prime out /dev/stdin")?.stdin(Stdio::piped()).stdout(Stdio::null()).spawn()?;
    let mut lines = BufWriter::with_capacity(1 << 16, child.stdin.take().ok_or("no pipe")?);
    let mut rng = fastrand::Rng::with_seed(1);
    for n in 0..captures {
        let (site, high, low) = (n / 100, rng.u32(..), rng.u128(..));
        writeln!(
            lines,
            "- 20250101000000 http://old{site}.test/article/{n} text/html 200 {high:08x}{low:032x}"
        )?;
    }
    drop(lines.into_inner()?);
    if child.wait()?.success() { Ok(()) } else { Err("messor prime failed".into()) }
}

pub(crate) fn history(work: &Path, captures: usize) -> Result<bool> {
    let server = Server::start(Manner::default(), pages::synthetic(10, 30_000, 0))?;
    let harvest = |folder: &Path| {
        write_seeds(folder, 3000, |site| format!("http://s{site}.test:{}/", server.port))?;
        crawl(folder, &format!("{ON_LOOPBACK} --delay 0 --browser never"))
    };
    let start = Instant::now();
    prime(work, captures)?;
    let files = std::fs::read_dir(work.join("out/state/history"))?.flatten();
    let size: u64 = files.filter_map(|file| file.metadata().ok()).map(|file| file.len()).sum();
    println!(
        "  {captures} captures primed in {:.0?}, {} bytes each",
        start.elapsed(),
        size / captures as u64
    );
    let fresh = tempfile::tempdir_in(work)?;
    let (empty, full) = side_by_side(|| harvest(fresh.path()), || harvest(work))?;
    for (name, cost) in [("empty", empty), ("primed", full)] {
        println!("  {name}: {:.1} CPU s, {:.1} s, {:.0} MB", cost.cpu, cost.wall, cost.peak_mb);
    }
    Ok(full.cpu < 1.25 * empty.cpu)
}
