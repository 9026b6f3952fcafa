//! Full-text search.

pub(crate) mod million;
pub(crate) mod ranking;

use std::path::Path;

use serde_json::Value;

use crate::Result;
use crate::process::{measure, messor};
use crate::replay::Replayer;

/// Prints what it costs, and gives the megabytes for each CPU second and the memory.
fn index(work: &Path, html_bytes: u64) -> Result<(f64, f64)> {
    let cost = measure(vec![messor(work, "search out --update")?], |code| code == 0)?;
    let (megabytes, files) = (html_bytes as f64 / 1e6, work.join("out/search/tantivy").read_dir()?);
    let size: u64 = files.flatten().filter_map(|file| file.metadata().ok()).map(|file| file.len()).sum();
    println!(
        "  indexing {megabytes:.0} MB of HTML: {:.1} MB a CPU second, {:.1} s, {:.0} MB of memory, {:.0} MB on disk",
        megabytes / cost.cpu,
        cost.wall,
        cost.peak_mb,
        size as f64 / 1e6
    );
    Ok((megabytes / cost.cpu, cost.peak_mb))
}

fn ask(server: &Replayer, client: &ureq::Agent, arguments: &[(&str, &str)]) -> Result<Value> {
    let mut answer =
        client.get(server.address("/textsearch")).query_pairs(arguments.iter().copied()).call()?;
    Ok(serde_json::from_str(&answer.body_mut().read_to_string()?)?)
}
