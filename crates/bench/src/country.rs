//! A whole harvest of a registry's list, in which a third of the names are parked.

use std::fs;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use crate::Result;
use crate::crawls::{ON_LOOPBACK, crawl, write_seeds};
use crate::server::{Manner, Server};

const ADS: &str =
    "<a href=/ads/loans>Loans</a> <a href=/ads/hotels>Hotels</a> <a href=/ads/flights>Flights</a>";
/// So that the sites in memory weigh the same in a small harvest and a large one.
const OPTIONS: &str = "--domain-kinds on --delay 0 --active-sites 2000 --dedup off --browser never";

/// A number in letters, since figures do not tell parked pages apart.
fn spelled(number: usize) -> String {
    number.to_string().bytes().map(|digit| char::from(digit + 49)).collect()
}

fn page(host: &str, target: &str, inner_pages: &AtomicU64) -> Option<String> {
    let number: usize = host.strip_prefix("name")?.strip_suffix(".test")?.parse().ok()?;
    match (number % 3, target) {
        (0, _) => {
            Some(format!("<h1>{host}</h1><p>This name is for sale, at {} euros.</p>{ADS}", number % 977))
        }
        (_, "/") => Some(format!(
            "<h1>The firm {}</h1><p>We are open all week.</p><a href=/about>About</a>",
            spelled(number)
        )),
        (_, "/about") => {
            inner_pages.fetch_add(1, Ordering::Relaxed);
            Some(format!("<p>It was founded by the family {}.</p>", spelled(number * 7)))
        }
        _ => None,
    }
}

/// Gives the peak of memory in MB, and whether each verdict was right.
fn harvest(work: &Path, sites: usize) -> Result<(f64, bool)> {
    let inner_pages = Arc::new(AtomicU64::new(0));
    let counted = inner_pages.clone();
    let content =
        move |host: &str, target: &str| Some(("text/html", page(host, target, &counted)?.into_bytes()));
    let server = Server::start(Manner::default(), Box::new(content))?;
    write_seeds(work, sites, |site| format!("http://name{site}.test:{}/", server.port))?;
    let cost = crawl(work, &format!("{ON_LOOPBACK} {OPTIONS}"))?;
    let folder = fs::read_dir(work.join("out/harvests"))?.next().ok_or("messor left no harvest")??.path();
    let report = fs::read_to_string(folder.join("reports/domains.csv"))?;
    let [told, ordinary] = [",for-sale,", ",ordinary,"].map(|kind| report.matches(kind).count());
    let (log, parked) = (server.take_log(), sites.div_ceil(3));
    let (ads, whole) = (
        log.iter().filter(|request| request.target.starts_with("/ads/")).count(),
        inner_pages.load(Ordering::Relaxed),
    );
    println!(
        "  {sites} seeds: {told} of {parked} parked names told, with {:.2} of 3 links fetched; {whole} of {} real sites whole; \
         {:.0} requests a CPU second, {:.0} MB",
        ads as f64 / parked as f64,
        sites - parked,
        log.len() as f64 / cost.cpu,
        cost.peak_mb
    );
    fs::remove_dir_all(work.join("out"))?;
    Ok((cost.peak_mb, told == parked && ordinary == sites - parked && whole == ordinary as u64))
}

pub(crate) fn run(work: &Path, sites: usize) -> Result<bool> {
    let (fewer, (small, is_small_right)) = (sites / 4, harvest(work, sites / 4)?);
    let (large, is_large_right) = harvest(work, sites)?;
    let bytes = (large - small) * 1e6 / (sites - fewer) as f64;
    println!("  {bytes:.0} bytes of memory for each further domain");
    Ok(is_small_right && is_large_right && bytes <= 100.0)
}
