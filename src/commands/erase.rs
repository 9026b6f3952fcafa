//! `messor erase`.

use std::fmt::Write;
use std::path::PathBuf;

use messor_collection::{Disk, Order};
use messor_erasure::{Erasure, Tally, erase, preview};
use messor_model::count;
use messor_reports::Error;

use super::{own_name, print};

#[derive(clap::Args)]
pub(crate) struct Arguments {
    /// A collection, a home, or a folder with the collections of all of a cluster's workers
    dir: PathBuf,
    /// A page; a folder, with its final slash; a site; or *.domain
    url: String,
    /// Of a folder or a site, only its own page
    #[arg(long)]
    exact: bool,
    /// Only captures from this year, month or day on, in UTC
    #[arg(long, value_name = "DATE")]
    from: Option<String>,
    /// Only captures up to and with this one. After it, this order binds no harvest
    #[arg(long, value_name = "DATE")]
    to: Option<String>,
    /// End the earlier orders for this URL, so that only this one binds later harvests
    #[arg(long, requires = "to")]
    replace: bool,
    /// For the record of the erasure
    #[arg(long, value_name = "TEXT", default_value = "", hide_default_value = true)]
    reason: String,
    /// Erase. Without this, only list what would go
    #[arg(long)]
    yes: bool,
}

fn add_list(text: &mut String, heading: &str, lines: impl IntoIterator<Item = String>) {
    for (number, line) in lines.into_iter().enumerate() {
        let heading = if number == 0 { format!("{heading}:\n") } else { String::new() };
        let _ = writeln!(text, "{heading}  {}", line.replace(char::is_control, "?"));
    }
}

fn add_tally(text: &mut String, heading: &str, Tally { captures, urls }: &Tally) {
    let unlisted = captures - urls.values().sum::<u64>();
    let lines = urls.iter().map(|(url, captures)| format!("{url}  ({})", count(*captures, "capture")));
    add_list(
        text,
        heading,
        lines.chain((unlisted > 0).then(|| format!("and {}", count(unlisted, "more capture")))),
    );
}

pub(crate) fn run(Arguments { dir, url, exact, from, to, replace, reason, yes }: Arguments) -> super::Result {
    let order = Order {
        url: url.trim().into(),
        exact,
        from,
        to,
        replaces: replace,
        reason: reason.trim().into(),
        by: own_name(),
    };
    let outcome = if yes { erase(&dir, &order, &Disk::default()) } else { preview(&dir, &order) };
    let Erasure { findings, files, revisits_made_whole, out_of_reach, unfinished } =
        outcome.map_err(|error| match error {
            messor_erasure::Error::Usage(problem) => Error::Usage(problem),
            messor_erasure::Error::Refused(problem) => Error::Failed(problem),
            messor_erasure::Error::Search(error) => super::search::failure(error),
            messor_erasure::Error::Failed(error) => error.into(),
        })?;
    let mut text = String::new();
    add_tally(&mut text, "To erase", &findings.taken);
    add_tally(&mut text, "Screenshots that show it, and go too", &findings.screenshots);
    add_list(&mut text, "Files that change", files.iter().map(|path| path.display().to_string()));
    add_tally(&mut text, "The same payload stays at", &findings.same_payload);
    add_tally(&mut text, "Similar URLs that stay", &findings.alike);
    add_list(
        &mut text,
        "Out of reach, like backups and a bucket's older versions; they may hold it",
        out_of_reach,
    );
    add_list(&mut text, if yes { "Not done" } else { "In the way" }, unfinished.iter().cloned());
    let captures = count(findings.taken.captures + findings.screenshots.captures, "capture");
    let revisits = match revisits_made_whole {
        0 => String::new(),
        number => format!(
            ", and {} elsewhere {} the payload",
            count(number, "revisit"),
            if yes { "got" } else { "would get" }
        ),
    };
    let later = if order.to.is_none()
        && order.parse().is_ok_and(|(_, period)| period.contains(messor_collection::Stamp::now()))
    {
        " No later harvest fetches it."
    } else {
        ""
    };
    match (yes, unfinished.is_empty()) {
        (false, _) => {
            print(format_args!("{text}{captures} would go{revisits}. Nothing has changed; --yes erases.\n"))
        }
        (true, true) => {
            print(format_args!("{text}Erased {captures}{revisits}.{later} The record is erasures.jsonl.\n"))
        }
        (true, false) => print(text).and(Err(Error::Failed(
            "the erasure is not complete; once that is mended, the same command finishes it".into(),
        ))),
    }
}
