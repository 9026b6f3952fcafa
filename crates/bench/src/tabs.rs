//! Four tabs against one, on many small sites whose pages spend their time waiting for the pause.

use std::collections::HashSet;
use std::fs;
use std::path::Path;
use std::time::Duration;

use crate::Result;
use crate::crawls::{CRAWL, ON_LOOPBACK, review, write_seeds};
use crate::process::{measure_with_orphans, messor};
use crate::server::{Manner, Server};

const PAUSE: Duration = Duration::from_secs(1);
const PARTS: [&str; 2] = ["news", "weather"];

/// The URLs follow from the host's name, so reading the script does not reveal them.
const SCRIPT: &str = "for (const part of document.body.dataset.parts.split(' ')) {
  fetch(['', 'data', location.hostname.split('.')[0], part].join('/'))
    .then((answer) => answer.json())
    .then((data) => document.body.append(data.text));
}";

fn content(host: &str, target: &str) -> Option<(&'static str, Vec<u8>)> {
    if target == "/" {
        let parts = PARTS.join(" ");
        let html = format!(
            "<!doctype html><title>{host}</title><body data-parts=\"{parts}\"><script>{SCRIPT}</script>"
        );
        return Some(("text/html", html.into_bytes()));
    }
    let part = target.strip_prefix(&format!("/data/{}/", host.split('.').next()?))?;
    let json = format!(r#"{{"text": "The {part} of {host}"}}"#);
    PARTS.contains(&part).then(|| ("application/json", json.into_bytes()))
}

pub(crate) fn run(work: &Path, sites: usize) -> Result<bool> {
    let server = Server::start(Manner::default(), Box::new(content))?;
    write_seeds(work, sites, |site| format!("http://s{site}.test:{}/", server.port))?;
    let (one, one_is_sound) = harvest(work, &server, sites, 1)?;
    let (four, four_is_sound) = harvest(work, &server, sites, 4)?;
    println!("  four tabs are {:.2}x as fast as one", one / four);
    Ok(one_is_sound && four_is_sound && one / four >= 3.0)
}

/// Its seconds, and whether it got everything with no pause short.
fn harvest(work: &Path, server: &Server, sites: usize, tabs: usize) -> Result<(f64, bool)> {
    let crawl = format!("{CRAWL} {ON_LOOPBACK} --delay {}s --tabs {tabs}", PAUSE.as_secs());
    let cost = measure_with_orphans(messor(work, &crawl)?)?;
    fs::remove_dir_all(work.join("out"))?;
    let log = server.take_log();
    let fetched = log.iter().filter(|request| request.found && request.target != "/");
    let found = fetched.map(|request| &request.target).collect::<HashSet<_>>().len();
    let (hidden, pause) = (sites * PARTS.len(), review(&log).shortest_pause);
    println!(
        "  --tabs {tabs}: {found} of the scripts' {hidden} URLs, {:.1} s, {:.1} CPU s, shortest pause {pause:.3?}",
        cost.wall, cost.cpu
    );
    Ok((cost.wall, found == hidden && pause >= PAUSE))
}
