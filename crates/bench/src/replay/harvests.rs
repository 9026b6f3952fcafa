//! What `serve` and `export` cost in a collection of many hourly harvests.

use std::fs;
use std::path::Path;
use std::time::{Duration, Instant};

use jiff::{SignedDuration, Timestamp};
use messor_warc::{Digest, Encoder, Header, LineSorter, Reader, RecordId, index_records};

use super::servers::Replayer;
use crate::Result;
use crate::process::{measure, messor};

/// In each harvest. The first changes every time, and the rest are revisits of the first harvest's.
const PAGES: usize = 30;
const LOOKUPS: usize = 1000;
const IDLE: Duration = Duration::from_secs(10);
/// How much more a harvest may cost in the larger collection.
const TOLERANCE: f64 = 2.0;

pub(crate) fn run(work: &Path, few: usize, many: usize) -> Result<bool> {
    let (small, large) = (figures(work, few)?, figures(work, many)?);
    let growth = many as f64 / few as f64;
    // Start-up and export may grow with the harvests, and a look-up may not.
    let allowed = [growth, 1.0, growth, growth];
    Ok((0..allowed.len()).all(|at| large[at] <= TOLERANCE * allowed[at] * small[at]))
}

/// The time to start and to look up, and the CPU time of an export without and with access rules.
fn figures(work: &Path, harvests: usize) -> Result<[f64; 4]> {
    let name = harvests.to_string();
    let stamps = generate(&work.join(&name), harvests)?;
    println!("  {harvests} harvests, {} captures", harvests * PAGES);

    let began = Instant::now();
    let server = Replayer::messor_with_few_files(work, &name)?;
    let client = server.client();
    let get = |target: &str| -> Result<(String, f64)> {
        let began = Instant::now();
        let body = client.get(server.address(target)).call()?.body_mut().read_to_string()?;
        Ok((body, began.elapsed().as_secs_f64() * 1000.0))
    };
    get("/robots.txt")?;
    let start_up = began.elapsed().as_secs_f64();
    println!("    start-up: {start_up:.2} s, {:.2} CPU s", server.cpu_seconds()?);

    let (mut rng, mut times) = (fastrand::Rng::with_seed(1), Vec::new());
    for _ in 0..LOOKUPS {
        let (harvest, page) = (rng.usize(..harvests), rng.usize(..PAGES));
        let (body, time) = get(&format!("/web/{}id_/{}", stamps[harvest], url(page)))?;
        if body != content(harvest, page) {
            return Err(format!("page {page} of harvest {harvest} came as {body:?}").into());
        }
        times.push(time);
    }
    times.sort_by(f64::total_cmp);
    let (median, slow) = (times[LOOKUPS / 2], times[LOOKUPS * 99 / 100]);
    println!("    look-up: median {median:.2} ms, 99th percentile {slow:.2} ms");

    let before = server.cpu_seconds()?;
    std::thread::sleep(IDLE);
    let share = (server.cpu_seconds()? - before) / IDLE.as_secs_f64() * 100.0;
    println!("    idle: {share:.1}% of a core; peak memory {:.0} MB", server.peak_mb()?);
    drop(server);

    let export = |label: &str| -> Result<f64> {
        let cost =
            measure(vec![messor(work, &format!("export {name} --wacz {name}.wacz"))?], |code| code == 0)?;
        println!("    {label}: {:.2} s, {:.2} CPU s, {:.0} MB", cost.wall, cost.cpu, cost.peak_mb);
        Ok(cost.cpu)
    };
    let complete = export("export")?;
    fs::write(work.join(&name).join("access.toml"), format!("block = [{:?}]", url(PAGES - 1)))?;
    Ok([start_up, median, complete, export("export under a block")?])
}

fn url(page: usize) -> String {
    format!("http://site.test/page/{page:02}")
}

fn content(harvest: usize, page: usize) -> String {
    format!("<title>Page {page}</title>As of harvest {}.", if page == 0 { harvest } else { 0 })
}

/// Writes a WARC and an index for each harvest, and gives their names.
fn generate(root: &Path, harvests: usize) -> Result<Vec<String>> {
    ["archive", "indexes"].iter().try_for_each(|folder| fs::create_dir_all(root.join(folder)))?;
    let (first, mut encoder, mut stamps) =
        ("2020-01-01T00:00:00Z".parse::<Timestamp>()?, Encoder::new(), Vec::new());
    for harvest in 0..harvests {
        let (date, mut warc) = (first + SignedDuration::from_hours(harvest as i64), Vec::new());
        for page in 0..PAGES {
            let (body, is_new) = (content(harvest, page), harvest == 0 || page == 0);
            let mut block = String::from("HTTP/1.1 200 OK\r\nContent-Type: text/html\r\n\r\n");
            let mut header = Header::new(if is_new { "response" } else { "revisit" }, RecordId::new(), date)
                .field("WARC-Target-URI", url(page))
                .field("WARC-Payload-Digest", Digest::of(body.as_bytes()));
            if is_new {
                block += &body;
            } else {
                header = header
                    .field("WARC-Profile", "http://netpreserve.org/warc/1.1/revisit/identical-payload-digest")
                    .field("WARC-Refers-To-Target-URI", url(page))
                    .field("WARC-Refers-To-Date", first);
            }
            encoder.encode(header, block.as_bytes(), &mut warc);
        }
        let stamp = date.strftime("%Y%m%d%H%M%S").to_string();
        let (name, mut lines) = (format!("messor-{stamp}-00000000-00000.warc.gz"), Vec::new());
        for entry in index_records(Reader::new(&warc[..])) {
            entry?.iter().for_each(|entry| entry.write_line(&name, &mut lines));
        }
        let mut sorter = LineSorter::new(root);
        sorter.push(&lines)?;
        sorter.finish(fs::File::create(root.join(format!("indexes/{stamp}.cdxj")))?)?;
        fs::write(root.join("archive").join(name), warc)?;
        stamps.push(stamp);
    }
    Ok(stamps)
}
