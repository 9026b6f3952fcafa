//! `--browser auto` against `always`, on the documentation sites and two client-side apps.

use std::collections::BTreeSet;
use std::fs;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::Path;

use messor_testweb::Dns;

use crate::apps::{self, APPS, Site};
use crate::crawls::{CRAWL, ON_LOOPBACK, write_seeds};
use crate::process::{measure_with_orphans, messor};
use crate::server::{Content, Manner, Server};
use crate::{Result, pages};

/// Served at any scale: the pages that lead to the others, and the one that searches.
const ALWAYS_SERVED: [&str; 4] = ["index.html", "bookindex.html", "docs.html", "search.html"];
const MISSES_SHOWN: usize = 20;

struct Harvest {
    /// The URLs answered 200, without scheme and port.
    urls: BTreeSet<String>,
    cpu: f64,
    rendered: u64,
}

/// `share` is the part of the documentation's pages that is served.
pub(crate) fn run(work: &Path, share: f64) -> Result<bool> {
    pages::check_documentation()?;
    let apps = APPS.map(|app| (format!("{}.test", app.name), app.site()));
    let in_apps: BTreeSet<String> =
        apps.iter().flat_map(|(host, site)| site.keys().map(move |path| format!("{host}{path}"))).collect();
    let documentation = (0..pages::DOCUMENTATION.len()).map(|site| format!("s{site}.test"));
    let hosts: Vec<String> = documentation.chain(apps.iter().map(|(host, _)| host.clone())).collect();
    let server = Server::start(Manner::default(), corpus(apps.into(), apps::bundle()?, share))?;
    write_seeds(work, hosts.len(), |site| format!("http://{}:{}/", hosts[site], server.port))?;

    let (auto, always) = (harvest(work, &server, "auto")?, harvest(work, &server, "always")?);
    for (mode, harvest) in [("auto", &auto), ("always", &always)] {
        let found = in_apps.intersection(&harvest.urls).count();
        println!("  {mode} got {found} of the apps' {} URLs", in_apps.len());
        show_misses(in_apps.difference(&harvest.urls));
    }
    let found = auto.urls.intersection(&always.urls).count() as f64 / always.urls.len() as f64;
    let cpu = auto.cpu / always.cpu;
    println!("  auto got {:.2}% of the URLs of always, for {:.1}% of its CPU", found * 100.0, cpu * 100.0);
    show_misses(always.urls.difference(&auto.urls).filter(|url| !in_apps.contains(*url)));
    Ok(always.rendered > 0 && found >= 0.99 && cpu <= 0.1)
}

pub(crate) fn corpus(apps: Vec<(String, Site)>, bundles: Site, share: f64) -> Box<Content> {
    let documentation = pages::documentation();
    Box::new(move |host, target| match apps.iter().find(|(name, _)| name == host) {
        Some((_, site)) => site.get(target).or(bundles.get(target)).cloned(),
        None => is_served(target, share).then(|| documentation(host, target))?,
    })
}

fn is_served(target: &str, share: f64) -> bool {
    let path = pages::without_query(target);
    let mut lot = DefaultHasher::new();
    path.hash(&mut lot);
    let name = path.rsplit('/').next().unwrap_or_default();
    !name.ends_with(".html")
        || ALWAYS_SERVED.contains(&name)
        || lot.finish() as f64 <= share * u64::MAX as f64
}

fn harvest(work: &Path, server: &Server, mode: &str) -> Result<Harvest> {
    // It knows no names, so what the documentation embeds from the web is never requested.
    let dns = Dns::start();
    let options = format!("{ON_LOOPBACK} --dns-server {} --max-embed-hops 0 --delay 0", dns.address());
    let cost = measure_with_orphans(messor(work, &format!("{CRAWL} {options} --browser {mode}"))?)?;
    let status: serde_json::Value =
        serde_json::from_slice(&messor(work, "status out --json")?.output()?.stdout)?;
    let rendered = status["rendered"].as_u64().ok_or("the status has no count of rendered pages")?;
    fs::remove_dir_all(work.join("out"))?;
    let answered = server.take_log().into_iter().filter(|request| request.found);
    let urls: BTreeSet<_> = answered.map(|request| request.host + &request.target).collect();
    println!(
        "  {mode}: {} URLs, {rendered} pages rendered, {:.1} CPU s, {:.1} s",
        urls.len(),
        cost.cpu,
        cost.wall
    );
    Ok(Harvest { urls, cpu: cost.cpu, rendered })
}

fn show_misses<'a>(urls: impl Iterator<Item = &'a String>) {
    urls.take(MISSES_SHOWN).for_each(|url| println!("    missed {url}"));
}
