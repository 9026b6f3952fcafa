//! How much of what a reader asks of other people's software is in the archive, and how much of what the
//! reader does works there. The sites and the readers' scripts are in `readers/`.

mod archive;
mod files;
mod reading;
mod scripts;
mod site;

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use messor_testweb::Dns;

use crate::Result;
use crate::process::{measure_with_orphans, messor};
use crate::replay::{COLLECTION, Replayer, python_tools};
use reading::Reading;
use site::Site;

/// Each is a folder of `readers/`, and the first label of a host.
pub(crate) const APPLICATIONS: [&str; 10] = [
    "openseadragon",
    "leaflet",
    "hls",
    "cookieconsent",
    "klaro",
    "vitepress",
    "mkdocs",
    "docusaurus",
    "next",
    "mediawiki",
];
const MISSES_SHOWN: usize = 5;

#[derive(clap::Args)]
#[command(next_help_heading = "Options of `readers`")]
pub(crate) struct Options {
    /// Keeps the sites, the readers' requests and the harvests here, and reuses the first two
    #[arg(long, value_name = "DIR")]
    keep: Option<PathBuf>,
    /// Lists every missing URL, and does without the harvest with `--browser always`
    #[arg(long)]
    misses: bool,
    /// More options for `messor crawl`
    #[arg(last = true)]
    crawl_options: Vec<String>,
}

#[derive(Default)]
struct Score {
    requests: usize,
    held: usize,
    cpu: f64,
    /// Held, and CPU seconds, with `--browser always`.
    always: Option<(usize, f64)>,
}

pub(crate) fn run(work: &Path, applications: &[&str], options: &Options) -> Result<bool> {
    let work = std::path::absolute(options.keep.as_deref().unwrap_or(work))?;
    println!("  application    requests  held   share   CPU s | always: held   CPU s");
    let (mut total, mut replayed) = (Score::default(), [[0; 3]; 2]);
    for name in applications {
        let site = Site::start(&work.join("sites").join(name), name)?;
        let live = site.reading()?;
        let (requests, out) = (&live.received, work.join("out").join(name));
        let (held, cpu) = harvest(&out.join(COLLECTION), &site, &options.crawl_options)?;
        let mut score =
            Score { requests: requests.len(), held: requests.intersection(&held).count(), cpu, always: None };
        if !options.misses {
            let always = [&options.crawl_options[..], &["--browser=always".to_owned()]].concat();
            let (held, cpu) = harvest(&work.join("out-always").join(name), &site, &always)?;
            score.always = Some((requests.intersection(&held).count(), cpu));
        }
        score.print(name);
        let shown = if options.misses { usize::MAX } else { MISSES_SHOWN };
        requests.difference(&held).take(shown).for_each(|url| println!("    missed {url}"));
        total.add(&score);
        let servers = [Replayer::messor(&out, COLLECTION)?, Replayer::pywb(&out, &python_tools()?)?];
        for (server, [steps, working, leaks]) in servers.iter().zip(&mut replayed) {
            let reading = Reading::in_archive(&site, server)?;
            let lost = live.lost_in(&reading);
            let (count, leaked) = (live.step_count(), reading.leaked.len());
            println!(
                "    in {}, {} of {count} steps work; {leaked} requests leave",
                server.name,
                count - lost.len()
            );
            lost.iter().take(shown).for_each(|step| println!("      {step}"));
            (*steps, *working, *leaks) = (*steps + count, *working + count - lost.len(), *leaks + leaked);
        }
    }
    total.print("all");
    let cpu_share = total.always.map(|(_, always)| total.cpu / always);
    if let Some(share) = cpu_share {
        println!("  auto took {:.1}% of the CPU of always", share * 100.0);
    }
    for (name, [steps, working, leaks]) in ["messor", "pywb"].iter().zip(replayed) {
        println!("  in {name}, {working} of {steps} steps work; {leaks} requests leave the archive");
    }
    let [steps, working, leaks] = replayed[0];
    let replays = working as f64 >= 0.98 * steps as f64 && leaks == 0;
    Ok(replays && total.share() >= 0.99 && cpu_share.is_none_or(|share| share <= 0.1))
}

/// The URLs that a new harvest into `out` holds, and its CPU seconds.
fn harvest(out: &Path, site: &Site, options: &[String]) -> Result<(BTreeSet<String>, f64)> {
    if out.exists() {
        fs::remove_dir_all(out)?;
    }
    fs::create_dir_all(out)?;
    // It knows no names, so what the programs embed from their makers' sites is never requested.
    let dns = Dns::start();
    let network = format!("--resolve {}.test=127.0.0.1 --dns-server {}", site.name, dns.address());
    let mut crawl = messor(out, &format!("crawl {}/ --out . {network} --delay 0", site.origin))?;
    crawl.args(site.limits()).args(options);
    let cost = measure_with_orphans(crawl)?;
    Ok((archive::urls(out)?, cost.cpu))
}

impl Score {
    fn share(&self) -> f64 {
        self.held as f64 / self.requests as f64
    }

    fn add(&mut self, other: &Self) {
        self.requests += other.requests;
        self.held += other.held;
        self.cpu += other.cpu;
        let (held, cpu) = self.always.unwrap_or_default();
        self.always = other.always.map(|always| (held + always.0, cpu + always.1));
    }

    fn print(&self, name: &str) {
        let Self { requests, held, cpu, always } = self;
        let always = always.map(|(held, cpu)| format!(" {held:12} {cpu:7.1}")).unwrap_or_default();
        println!("  {name:14} {requests:8} {held:5} {:6.1}% {cpu:7.1} |{always}", self.share() * 100.0);
    }
}
