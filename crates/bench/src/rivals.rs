//! The documentation sites, harvested by messor and by other crawlers that write WARCs.

use std::collections::HashSet;
use std::fs;
use std::path::Path;
use std::process::Command;

use crate::crawls::{ON_LOOPBACK, crawl, warc_bytes, write_seeds};
use crate::process::{Cost, measure};
use crate::server::{Manner, Request, Server};
use crate::{Result, pages};

struct Take {
    cost: Cost,
    files: HashSet<(String, String)>,
    bytes: f64,
}

impl Take {
    fn report(name: &str, cost: Cost, server: &Server, warcs: &Path) -> Result<Self> {
        let file = |request: Request| (request.host, pages::without_query(&request.target).to_owned());
        let files =
            HashSet::from_iter(server.take_log().into_iter().filter(|request| request.found).map(file));
        let bytes = warc_bytes(warcs)?;
        println!(
            "  {name}: {} files, {:.2} CPU s, {:.2} s, {:.1} MB of WARC",
            files.len(),
            cost.cpu,
            cost.wall,
            bytes / 1e6
        );
        Ok(Self { cost, files, bytes })
    }
}

pub(crate) fn run(work: &Path) -> Result<bool> {
    pages::check_documentation()?;
    let (server, sites) =
        (Server::start(Manner::default(), pages::documentation())?, 3 * pages::DOCUMENTATION.len());
    let (seed, proxy) =
        (|site| format!("http://s{site}.test:{}/", server.port), format!("http://127.0.0.1:{}", server.port));
    // Each site gets a process. Neither has --resolve, but our server will do as their proxy.
    let rival = |name: &str, program: &Path, arguments: &dyn Fn(usize) -> String| {
        let folder = work.join(name);
        fs::create_dir(&folder)?;
        let command = |site| {
            let mut command = Command::new(program);
            command
                .args(arguments(site).split(' '))
                .current_dir(&folder)
                .env_clear()
                .envs(std::env::var_os("PATH").map(|path| ("PATH", path)));
            command
        };
        // To wget, 8 means that some links were dead.
        let cost = measure((0..sites).map(command).collect(), |code| code == 0 || code == 8)?;
        Take::report(name, cost, &server, &folder)
    };
    let wget = rival("wget", Path::new("wget"), &|site| {
        format!(
            "-q -r -l inf -p --delete-after --warc-cdx -e http_proxy={proxy} --warc-file=w{site} {}",
            seed(site)
        )
    })?;
    // It waits for its own crawl only while it has links to print.
    rival("spider", &std::env::current_exe()?.with_file_name("../spider/bin/spider"), &|site| {
        format!(
            "--url {} --warc s{site}.warc --full-resources --http --proxy-url {proxy} crawl --output-links",
            seed(site)
        )
    })?;
    write_seeds(work, sites, seed)?;
    let cost =
        crawl(work, &format!("{ON_LOOPBACK} --delay 0 --max-embed-hops 0 --dedup off --browser never"))?;
    let ours = Take::report("messor", cost, &server, &work.join("out/archive"))?;
    let (speed, size, missed) =
        (wget.cost.cpu / cost.cpu, ours.bytes / wget.bytes, wget.files.difference(&ours.files).count());
    println!(
        "  {speed:.1}x wget's speed per CPU second, {size:.2}x its size, {missed} files missed, {:.2} cores",
        cost.cpu / cost.wall
    );
    Ok(speed >= 9.0 && size <= 1.15 && missed == 0 && cost.cpu > cost.wall)
}
