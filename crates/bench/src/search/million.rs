//! A million generated pages, whose words are as unevenly common as a language's.

use std::fs::{self, File};
use std::io::{BufWriter, Write};
use std::path::Path;
use std::time::Instant;

use jiff::{SignedDuration, Timestamp};
use messor_warc::{Digest, Encoder, Header, RecordId};

use crate::Result;
use crate::process::{measure, messor};
use crate::replay::Replayer;

const VOCABULARY: usize = 200_000;
const PAGES_ON_A_SITE: usize = 100;
const WORDS_ON_A_PAGE: usize = 200;
/// The commonest words, which readers seldom ask for alone.
const STOP_WORDS: usize = 100;
const QUERIES: usize = 1000;

struct Language {
    words: Vec<String>,
    rng: fastrand::Rng,
}

impl Language {
    /// By Zipf's law, without the `skipped` commonest.
    fn words(&mut self, count: usize, skipped: usize) -> String {
        let (least, span) = ((skipped + 1) as f64, VOCABULARY as f64 / (skipped + 1) as f64);
        Vec::from_iter((0..count).map(|_| &*self.words[(least * span.powf(self.rng.f64())) as usize - 1]))
            .join(" ")
    }
}

/// Gives the bytes of HTML.
fn generate(folder: &Path, pages: usize, language: &mut Language) -> Result<u64> {
    fs::create_dir_all(folder)?;
    let (mut file, mut encoder, mut bytes) =
        (BufWriter::new(File::create(folder.join("pages.warc.gz"))?), Encoder::new(), 0);
    for number in 0..pages {
        let (site, page) = (number / PAGES_ON_A_SITE, number % PAGES_ON_A_SITE);
        let links = String::from_iter((1..4).map(|step| {
            format!("<a href=/{}>{}</a> ", (page + step) % PAGES_ON_A_SITE, language.words(2, 0))
        }));
        let body = format!(
            "<html lang=de><title>{}</title><p>{}<nav>{links}</nav>",
            language.words(5, 0),
            language.words(WORDS_ON_A_PAGE, 0)
        );
        let date =
            Timestamp::from_second(1_000_000_000)? + SignedDuration::from_hours(language.rng.i64(0..200_000));
        let header = Header::new("response", RecordId::new(), date)
            .field("WARC-Target-URI", format_args!("http://s{site}.test/{page}"))
            .field("WARC-Payload-Digest", Digest::of(body.as_bytes()));
        let mut record = Vec::new();
        encoder.encode(
            header,
            format!("HTTP/1.1 200 OK\r\nContent-Type: text/html\r\n\r\n{body}").as_bytes(),
            &mut record,
        );
        file.write_all(&record)?;
        bytes += body.len() as u64;
    }
    Ok(file.flush().map(|()| bytes)?)
}

pub(crate) fn run(work: &Path, pages: usize) -> Result<bool> {
    let mut rng = fastrand::Rng::with_seed(1);
    let words = (0..VOCABULARY).map(|_| (0..rng.usize(4..10)).map(|_| rng.lowercase()).collect()).collect();
    let mut language = Language { words, rng };
    let bytes = generate(&work.join("out/archive"), pages, &mut language)?;
    fs::create_dir(work.join("out/indexes"))?;
    messor(work, "index out/archive/pages.warc.gz")?
        .stdout(File::create(work.join("out/indexes/all.cdxj"))?)
        .status()?;
    let (_, memory) = super::index(work, bytes)?;
    fs::write(work.join("out/access.toml"), "embargo = '2 years'\nblock = ['s1.test', 's2.test/7']")?;
    let server = Replayer::messor(work, "out")?;
    let (client, mut times, mut hits) = (server.client(), Vec::new(), Vec::new());
    for number in 0..QUERIES {
        // One word, two, two with any third, and a phrase.
        let query = match number % 4 {
            0 => language.words(1, STOP_WORDS),
            1 => language.words(2, STOP_WORDS),
            2 => format!("{} {}", language.words(1, STOP_WORDS), language.words(2, 0)),
            _ => format!("\"{}\"", language.words(2, 0)),
        };
        let began = Instant::now();
        let answer = super::ask(&server, &client, &[("q", &query), ("maxItems", "10")])?;
        times.push(began.elapsed().as_secs_f64() * 1000.0);
        hits.push(answer["estimated_nr_results"].as_u64().ok_or("a query failed")?);
    }
    times.sort_by(f64::total_cmp);
    hits.sort_unstable();
    let [median, most, slowest] = [QUERIES / 2, QUERIES * 95 / 100, QUERIES - 1].map(|at| times[at]);
    println!(
        "  {QUERIES} queries in {pages} pages: median {median:.1} ms, 95% within {most:.1} ms, slowest {slowest:.0} ms; 5% find {} pages or more",
        hits[QUERIES * 95 / 100]
    );
    let export = measure(vec![messor(work, "export out --parquet tables")?], |code| code == 0)?;
    println!("  Parquet: {:.1} s, {:.0} MB of memory", export.wall, export.peak_mb);
    Ok(most <= 50.0 && memory < 500.0)
}
