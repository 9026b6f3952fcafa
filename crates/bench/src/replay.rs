//! `serve` beside pywb on one collection: speed, and what a browser gets. Also `export`.

mod fidelity;
pub(crate) mod harvests;
mod lookups;
mod servers;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Instant;

use messor_testweb::Dns;
use serde_json::Value;

use crate::apps::{self, APPS};
use crate::crawls::ON_LOOPBACK;
use crate::process::{measure, messor};
use crate::server::{Manner, Server};
use crate::{Result, browser, pages};
pub(crate) use servers::Replayer;

const PYTHON_TOOLS: [&str; 3] = ["pywb==2.10.0", "wacz==0.6.0", "setuptools<80"];
/// Where pywb looks for a collection named `web`, which gives both servers the same routes.
pub(crate) const COLLECTION: &str = "collections/web";
const CLIENTS: usize = 4;

/// Gives the path and query that ask for a capture.
type Target = fn(&Capture) -> String;

struct Capture {
    stamp: String,
    url: String,
    is_page: bool,
}

pub(crate) fn run(work: &Path, scale: f64) -> Result<bool> {
    let tools = python_tools()?;
    let captures = harvest(work)?;
    let ours = Replayer::messor(work, COLLECTION)?;
    let theirs = Replayer::pywb(work, &tools)?;
    let mut passed = true;
    let kinds: [(&str, Target); 3] = [
        ("rewritten", |capture| format!("/web/{}mp_/{}", capture.stamp, capture.url)),
        ("as captured", |capture| format!("/web/{}id_/{}", capture.stamp, capture.url)),
        ("CDX", |capture| {
            format!(
                "/cdx?url={}",
                url::form_urlencoded::byte_serialize(capture.url.as_bytes()).collect::<String>()
            )
        }),
    ];
    for (kind, target) in kinds {
        let targets: Vec<String> = captures.iter().map(target).collect();
        let ((our_rate, our_cost), (their_rate, their_cost)) =
            (load(&ours, &targets, 10)?, load(&theirs, &targets, 1)?);
        println!(
            "  {kind}: {our_rate:.0} requests/s and {our_cost:.2} CPU ms each; pywb {their_rate:.1} and {their_cost:.2}: {:.1} times",
            our_rate / their_rate
        );
        passed &= our_rate >= 20.0 * their_rate;
    }
    passed &= fidelity::compare(&ours, &theirs, &captures, scale)?;
    drop((ours, theirs));
    passed &= export(work, &tools)?;
    Ok(lookups::run(work, (10_000_000.0 * scale) as usize)? && passed)
}

/// The programs of a virtual environment that is kept beside this one.
pub(crate) fn python_tools() -> Result<PathBuf> {
    let environment = std::env::current_exe()?.with_file_name("replay-tools");
    let programs = environment.join("bin");
    if !programs.join("wacz").exists() {
        let (mut create, mut install) = (Command::new("python3"), Command::new(programs.join("pip")));
        create.args(["-m", "venv"]).arg(&environment);
        install.args(["install", "--quiet"]).args(PYTHON_TOOLS);
        [create, install].into_iter().try_for_each(|step| measure(vec![step], |code| code == 0).map(drop))?;
    }
    Ok(programs)
}

/// The Python documentation and both apps. Gives the captures that were answered with 200, shuffled.
fn harvest(work: &Path) -> Result<Vec<Capture>> {
    pages::check_documentation()?;
    let apps = APPS.map(|app| (format!("{}.test", app.name), app.site()));
    let server = Server::start(Manner::default(), browser::corpus(apps.into(), apps::bundle()?, 1.0))?;
    let dns = Dns::start();
    let seeds = ["s0", APPS[0].name, APPS[1].name]
        .map(|name| format!("http://{name}.test:{}/", server.port))
        .join(" ");
    let options = format!("{ON_LOOPBACK} --dns-server {} --max-embed-hops 0 --delay 0", dns.address());
    measure(vec![messor(work, &format!("crawl {seeds} --out {COLLECTION} {options}"))?], |code| code == 0)?;

    let mut captures = Vec::new();
    for index in fs::read_dir(work.join(COLLECTION).join("indexes"))? {
        for line in fs::read_to_string(index?.path())?.lines() {
            let [_, stamp, json] = line.splitn(3, ' ').collect::<Vec<_>>()[..] else { continue };
            let fields: Value = serde_json::from_str(json)?;
            if let Some(url) = fields["url"].as_str().filter(|_| fields["status"] == "200") {
                let is_page = url.ends_with(".html")
                    || !url.contains("/api/")
                        && !url.rsplit('/').next().is_some_and(|name| name.contains('.'));
                captures.push(Capture { stamp: stamp.to_owned(), url: url.to_owned(), is_page });
            }
        }
    }
    fastrand::Rng::with_seed(1).shuffle(&mut captures);
    println!("  {} captures", captures.len());
    Ok(captures)
}

/// Requests each target `rounds` times. Gives the requests a second, and the server's CPU milliseconds for each.
fn load(server: &Replayer, targets: &[String], rounds: usize) -> Result<(f64, f64)> {
    let (next, total) = (AtomicUsize::new(0), targets.len() * rounds);
    let client = || {
        let client = server.client();
        let numbers = std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed))
            .take_while(|&number| number < total);
        numbers.map(|number| &targets[number % targets.len()]).try_for_each(|target| {
            let mut response =
                client.get(server.address(target)).call().map_err(|error| format!("{target}: {error}"))?;
            let size = std::io::copy(&mut response.body_mut().as_reader(), &mut std::io::sink());
            match (response.status().as_u16(), size) {
                (200, Ok(1..)) => Ok(()),
                (status, size) => {
                    Err(format!("{} answered {status} with {size:?} bytes for {target}", server.name))
                }
            }
        })
    };
    let (start, cpu_before) = (Instant::now(), server.cpu_seconds()?);
    std::thread::scope(|scope| {
        [(); CLIENTS]
            .map(|()| scope.spawn(client))
            .into_iter()
            .try_for_each(|thread| thread.join().expect("no client panics"))
    })?;
    Ok((
        total as f64 / start.elapsed().as_secs_f64(),
        (server.cpu_seconds()? - cpu_before) * 1000.0 / total as f64,
    ))
}

fn export(work: &Path, tools: &Path) -> Result<bool> {
    let cost =
        measure(vec![messor(work, &format!("export {COLLECTION} --wacz all.wacz"))?], |code| code == 0)?;
    let is_valid = Command::new(tools.join("wacz"))
        .args(["validate", "-f", "all.wacz"])
        .current_dir(work)
        .output()?
        .status
        .success();
    println!(
        "  export: {:.2} s, {:.0} MB; wacz validate {}",
        cost.wall,
        cost.peak_mb,
        if is_valid { "passes" } else { "fails" }
    );
    Ok(is_valid)
}
