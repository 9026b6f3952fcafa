//! `report.html`: one file, with no scripts and nothing to load.

use std::borrow::Borrow;
use std::cmp::Reverse;

use askama::Template;
use itertools::Itertools;
use messor_frontier::{Amount, Condition};
use messor_model::seconds;
use messor_model::{Moment, Stage};

use super::change::{Change, Kind};
use super::sites::Survey;
use super::{ROWS, Subject};
use crate::bars::Bar;
use crate::error::Result;

/// The plot's size in the units of its `viewBox`.
const PLOT: [f64; 2] = [720.0, 200.0];

/// Captures over time.
struct Curve {
    points: String,
    most: String,
    end: String,
    /// When nine tenths of the captures were in, and where that is on the axis.
    nine_tenths: String,
    nine_tenths_at: f64,
}

#[derive(Template)]
#[template(path = "report.html")]
struct ReportPage<'a> {
    subject: &'a Subject<'a>,
    survey: &'a Survey,
    change: Option<&'a Change>,
    started: String,
    headline: String,
    totals: Vec<(&'static str, String)>,
    curve: Option<Curve>,
    charts: [(&'static str, Vec<Bar>); 6],
    traps: Vec<[String; 5]>,
}

// The template passes some values by reference.
fn grouped(number: impl Borrow<u64>) -> String {
    messor_model::grouped(*number.borrow())
}

fn size(bytes: impl Borrow<u64>) -> String {
    messor_model::size(*bytes.borrow())
}

fn time(milliseconds: u64) -> String {
    match milliseconds {
        ..60_000 => format!("{:.1}s", milliseconds as f64 / 1000.0),
        _ => seconds(milliseconds / 1000).split(' ').take(2).join(" "),
    }
}

fn date(harvest: &str) -> String {
    let started = jiff::civil::DateTime::strptime("%Y%m%d%H%M%S", harvest);
    started.map_or(harvest.to_owned(), |at| at.strftime("%-d %B %Y, %H:%M UTC").to_string())
}

fn curve(progress: &[(u64, Amount)], ended: u64) -> Option<Curve> {
    let &(last, total) = progress.last()?;
    let end = ended.max(last);
    let across = |at: u64| at as f64 / end as f64 * PLOT[0];
    let point =
        |at, urls: u64| format!("{:.1},{:.1}", across(at), PLOT[1] * (1.0 - urls as f64 / total.urls as f64));
    let points = progress.iter().map(|(at, sum)| point(*at, sum.urls));
    let &(nine_tenths, _) = progress.iter().find(|(_, sum)| sum.urls * 10 >= total.urls * 9)?;
    Some(Curve {
        points: [point(0, 0)].into_iter().chain(points).chain([point(end, total.urls)]).join(" "),
        most: grouped(total.urls),
        end: time(end),
        nine_tenths: time(nine_tenths),
        nine_tenths_at: across(nine_tenths),
    })
}

fn bars(rows: impl IntoIterator<Item = (impl ToString, u64)>) -> Vec<Bar> {
    crate::bars::bars(rows, messor_model::grouped)
}

fn stop_reason(condition: Condition) -> &'static str {
    match condition {
        Condition::Complete => "harvested to the end",
        Condition::Waiting => "not begun",
        Condition::Active | Condition::Paused => "cut off with URLs queued",
        Condition::BackingOff => "cut off while waiting for it",
        Condition::Quota => "reached a quota",
        Condition::HopLimit => "reached the hop limit",
        Condition::Robots => "forbidden by robots.txt",
        Condition::Blocked => "blocked the crawler",
        Condition::Excluded => "excluded",
        Condition::Unreachable => "did not answer",
        Condition::Moved => "moved elsewhere",
        Condition::Errors => "gave errors",
    }
}

fn heading(kind: &Kind) -> &'static str {
    match kind {
        Kind::Blocking => "Began to block",
        Kind::Gone => "Gone",
        Kind::Parked => "Now parked",
        Kind::Sampled => "Now an alias, a farm or a platform",
        Kind::Redirecting => "Now redirecting elsewhere",
        Kind::Shrunk => "Shrunk to under half",
        Kind::New => "New",
    }
}

pub(super) fn write(subject: &Subject, survey: &Survey, change: Option<&Change>) -> Result<()> {
    let Subject { harvest, progress, run_state, digest, .. } = subject;
    let ended = progress.now.since(Moment::default()).as_millis() as u64;
    let left_out = [Stage::Queued, Stage::Failed, Stage::Robots, Stage::Quota, Stage::MaxHops, Stage::Trap];
    let left_out = left_out.into_iter().chain([Stage::Address, Stage::Excluded, Stage::OutOfScope]);
    let traps = digest
        .traps
        .iter()
        .sorted_by_key(|((_, family, _), (.., dropped))| (Reverse(*dropped), family.is_empty()))
        .take(ROWS);
    let kinds = || survey.kinds.totals.iter().filter(|_| survey.kinds.totals.len() > 1);
    let page = ReportPage {
        subject,
        survey,
        change,
        started: date(&harvest.name),
        headline: (subject.headline)(survey.failing.count > 0),
        totals: vec![
            ("captures", grouped(progress.captures)),
            ("received", size(progress.bytes)),
            ("already in the collection", grouped(progress.revisits)),
            ("sites visited", grouped(survey.visited)),
            ("pages rendered", grouped(progress.rendered)),
            ("run time", time(ended)),
        ],
        curve: curve(&run_state.figures.progress(), ended),
        charts: [
            ("Domains by kind", bars(kinds().map(|(kind, (domains, _))| (kind.name(), *domains)))),
            (
                "Captures by kind of domain",
                bars(kinds().map(|(kind, (_, captures))| (kind.name(), *captures))),
            ),
            (
                "Why sites stopped",
                bars(survey.conditions.iter().map(|(why, sites)| (stop_reason(*why), *sites))),
            ),
            ("URLs left out", bars(left_out.map(|stage| (stage.name(), progress.count(stage))))),
            (
                "Captures by type",
                bars(run_state.figures.media_types.iter().map(|(name, sum)| (name, sum.urls))),
            ),
            ("Captures by status", bars(run_state.figures.statuses.iter().map(|(code, urls)| (code, *urls)))),
        ],
        traps: traps
            .map(|((site, family, decision), (example, _, dropped))| {
                [site, family, *decision, &grouped(*dropped), example].map(str::to_owned)
            })
            .collect(),
    };
    Ok(subject.disk.replace(&harvest.reports().join("report.html"), |file| page.write_into(file))?)
}
