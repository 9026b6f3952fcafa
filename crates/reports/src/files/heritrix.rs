//! Reports in Heritrix's formats, for the scripts that libraries already have.

use std::cmp::Reverse;
use std::io::Write;
use std::time::Duration;

use itertools::Itertools;
use messor_frontier::{Account, SeedFate};
use messor_harvest::Ending;
use messor_model::{Moment, Stage};

use super::Subject;
use super::sites::Survey;
use crate::error::Result;

pub(super) const SEEDS: &str = "[code] [status] [seed] [redirect]";
pub(super) const HOSTS: &str = "[#urls] [#bytes] [host] [#robots] [#remaining] [#novel-urls] [#novel-bytes] \
                                [#dup-by-hash-urls] [#dup-by-hash-bytes] [#not-modified-urls] [#not-modified-bytes]";

pub(super) fn seed_line(code: i32, seed: &SeedFate) -> String {
    let redirect = seed.redirect.as_ref().map(|url| format!(" {url}")).unwrap_or_default();
    format!("{code} {} {}{redirect}\n", if code > 0 { "CRAWLED" } else { "NOTCRAWLED" }, seed.url)
}

pub(super) fn host_line(account: &Account) -> String {
    let Account { site, robots, queued, novel, same_payload, not_modified, .. } = account;
    let [total, novel, same, unmodified] = [account.total(), *novel, *same_payload, *not_modified]
        .map(|amount| format!("{} {}", amount.urls, amount.bytes));
    format!("{total} {site} {robots} {queued} {novel} {same} {unmodified}\n")
}

pub(super) fn write_totals(subject: &Subject, survey: &Survey) -> Result<()> {
    let Subject { harvest, disk, progress, run_state, .. } = subject;
    disk.replace(&harvest.reports().join("mimetype-report.txt"), |file| {
        writeln!(file, "[#urls] [#bytes] [mime-types]")?;
        let mut types =
            run_state.figures.media_types.iter().sorted_by_key(|(_, amount)| Reverse(amount.urls));
        types.try_for_each(|(name, amount)| writeln!(file, "{} {} {name}", amount.urls, amount.bytes))
    })?;
    disk.replace(&harvest.reports().join("responsecode-report.txt"), |file| {
        writeln!(file, "[#urls] [rescode]")?;
        let mut codes = run_state.figures.statuses.iter().sorted_by_key(|(_, urls)| Reverse(**urls));
        codes.try_for_each(|(code, urls)| writeln!(file, "{urls} {code}"))
    })?;
    let duration = Duration::from_millis(progress.now.since(Moment::default()).as_millis() as u64);
    let seconds = duration.as_secs_f64().max(0.001);
    let failures = progress.count(Stage::Failed) + progress.count(Stage::Address);
    let disregards: u64 = [Stage::Robots, Stage::Quota, Stage::MaxHops, Stage::Trap]
        .map(|stage| progress.count(stage))
        .iter()
        .sum();
    let status = match run_state.ending {
        Some(Ending::TimeLimit) => "Finished - Timelimit hit",
        Some(Ending::Operator) => "Finished - Ended by operator",
        _ => "Finished",
    };
    let bytes = |bytes: u64| format!("{bytes} ({})", bytesize::ByteSize(bytes).display().iec());
    let mut lines = vec![
        ("crawl name", harvest.name.clone()),
        ("crawl status", status.to_owned()),
        ("duration", humantime::format_duration(duration).to_string().replace(' ', "")),
        ("\nseeds crawled", survey.seeds_crawled.to_string()),
        ("seeds uncrawled", survey.seeds_uncrawled.to_string()),
        ("\nhosts visited", survey.visited.to_string()),
        ("\nURIs processed", (progress.captures + failures + disregards).to_string()),
        ("URI successes", progress.captures.to_string()),
        ("URI failures", failures.to_string()),
        ("URI disregards", disregards.to_string()),
        ("\nnovel URIs", survey.novel.urls.to_string()),
        ("duplicate-by-hash URIs", survey.same_payload.urls.to_string()),
        ("not-modified URIs", survey.not_modified.urls.to_string()),
        ("\ntotal crawled bytes", bytes(progress.bytes)),
        ("novel crawled bytes", bytes(survey.novel.bytes)),
        ("duplicate-by-hash crawled bytes", bytes(survey.same_payload.bytes)),
        ("not-modified crawled bytes", bytes(survey.not_modified.bytes)),
        ("\nURIs/sec", format!("{:.2}", progress.captures as f64 / seconds)),
        ("KB/sec", format!("{:.0}", progress.bytes as f64 / 1024.0 / seconds)),
    ];
    // Heritrix names only the kinds of duplicate that it has met.
    for (kind, amount) in [("duplicate-by-hash", survey.same_payload), ("not-modified", survey.not_modified)]
    {
        lines.retain(|(label, _)| amount.urls > 0 || !label.starts_with(kind));
    }
    Ok(disk.replace(&harvest.reports().join("crawl-report.txt"), |file| {
        lines.iter().try_for_each(|(label, value)| writeln!(file, "{label}: {value}"))
    })?)
}
