//! The time of one look-up in a huge index, with and without the page cache.

use std::fs::{self, File};
use std::io::{BufWriter, Write};
use std::path::Path;
use std::time::Instant;

use rustix::fs::{Advice, fadvise};

use super::servers::Replayer;
use crate::Result;

const PAGES: usize = 100;
const YEARS: usize = 5;
const LOOKUPS: usize = 2000;

pub(super) fn run(work: &Path, captures: usize) -> Result<bool> {
    let sites = (captures / PAGES / YEARS).max(1);
    fs::create_dir_all(work.join("huge/indexes"))?;
    let mut index = BufWriter::new(File::create(work.join("huge/indexes/all.cdxj"))?);
    for number in 0..sites * PAGES * YEARS {
        let (site, page, year) = (number / YEARS / PAGES, number / YEARS % PAGES, 2020 + number % YEARS);
        writeln!(
            index,
            r#"test,s{site:07})/news/article-{page:03} {year}0102030405 {{"url": "http://s{site:07}.test/news/article-{page:03}", "mime": "text/html", "status": "200", "digest": "sha1:{number:032}", "length": "9000", "offset": "{number}", "filename": "messor-{year}0102030405-00000000-00000.warc.gz"}}"#
        )?;
    }
    let index = index.into_inner()?;
    index.sync_all()?;
    println!(
        "  an index of {} captures, {:.1} GB",
        sites * PAGES * YEARS,
        index.metadata()?.len() as f64 / 1e9
    );

    let server = Replayer::messor(work, "huge")?;
    let (client, mut rng, mut passed) = (server.client(), fastrand::Rng::with_seed(1), true);
    for is_cold in [false, true] {
        let mut times = Vec::new();
        for _ in 0..LOOKUPS {
            if is_cold {
                fadvise(&index, 0, None, Advice::DontNeed)?;
            }
            let url =
                format!("http://s{:07}.test/news/article-{:03}", rng.usize(..sites), rng.usize(..PAGES));
            let (target, start) =
                (format!("/cdx?url={url}&sort=closest&closest=202203&limit=1"), Instant::now());
            let line = client.get(server.address(&target)).call()?.body_mut().read_to_string()?;
            times.push(start.elapsed().as_secs_f64() * 1000.0);
            if !line.contains(&url) || !line.contains(" 2022") {
                return Err(format!("{target} gave {line:?}").into());
            }
        }
        times.sort_by(f64::total_cmp);
        let (median, slow) = (times[LOOKUPS / 2], times[LOOKUPS * 99 / 100]);
        let cache = if is_cold { "emptied before each" } else { "full" };
        println!("  look-up, page cache {cache}: median {median:.2} ms, 99th percentile {slow:.2} ms");
        passed &= if is_cold { median } else { slow } < 10.0;
    }
    println!("  the server's peak memory: {:.0} MB", server.peak_mb()?);
    Ok(passed)
}
