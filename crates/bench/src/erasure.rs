//! Erases one page from a large collection.

use std::collections::BTreeMap;
use std::path::Path;
use std::time::SystemTime;

use crate::Result;
use crate::crawls::{ON_LOOPBACK, crawl, warc_bytes, write_seeds};
use crate::process::{measure, messor};
use crate::server::{Manner, Server};

/// Ten of these make a site of a megabyte, which does not compress.
const FILE: usize = 100_000;

fn versions(archive: &Path) -> Result<BTreeMap<String, SystemTime>> {
    archive
        .read_dir()?
        .flatten()
        .map(|file| Ok((file.file_name().display().to_string(), file.metadata()?.modified()?)))
        .collect()
}

pub(crate) fn run(work: &Path, sites: usize) -> Result<bool> {
    let content = |_: &str, path: &str| match path {
        "/" => Some((
            "text/html",
            (0..10).map(|n| format!("<img src=/{n}.jpg>")).collect::<String>().into_bytes(),
        )),
        _ if path.ends_with(".jpg") => {
            let mut bytes = vec![0; FILE];
            fastrand::fill(&mut bytes);
            Some(("image/jpeg", bytes))
        }
        _ => None,
    };
    let (server, archive) = (Server::start(Manner::default(), Box::new(content))?, work.join("out/archive"));
    write_seeds(work, sites, |site| format!("http://s{site}.test:{}/", server.port))?;
    crawl(work, &format!("{ON_LOOPBACK} --delay 0 --browser never"))?;
    let before = versions(&archive)?;
    let cost =
        measure(vec![messor(work, &format!("erase out s{}.test --exact --yes", sites / 2))?], |code| {
            code == 0
        })?;
    let rewritten = versions(&archive)?.iter().filter(|(name, time)| before.get(*name) != Some(time)).count();
    println!(
        "  {rewritten} of {} files rewritten in {:.1} GB: {:.1} s, {:.0} MB",
        before.len(),
        warc_bytes(&archive)? / 1e9,
        cost.wall,
        cost.peak_mb
    );
    Ok(rewritten == 1 && cost.peak_mb < 100.0)
}
