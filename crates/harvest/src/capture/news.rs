//! `--only-new`: of the URLs that a response names, keeps those that are new or said to have changed.

use std::ops::Range;
use std::time::Duration;

use hashbrown::{HashMap, HashSet};
use jiff::Timestamp;
use jiff::civil::{Date, DateTime};
use jiff::tz::Offset;
use messor_extract::{Document, MAX_BODY, dated_pages};
use messor_frontier::{Answer, Novelty, Order};
use messor_history::{History, Listing, PastCapture};
use messor_judge::seen_key;
use messor_model::{Discovery, Relation, Want, names_a_consent, path_and_query};
use percent_encoding::percent_decode_str;
use url::Url;

use super::content::Content;
use crate::error::Result;

/// A feed of one page's comments names that page and little else.
const FEWEST_NEWS: usize = 3;
const MOST_WORDS_OF_A_SECTION: usize = 3;
/// How far local time may be ahead of UTC, and behind it.
const ZONES: [Duration; 2] = [Duration::from_secs(14 * 3600), Duration::from_secs(12 * 3600)];
const DAY: Duration = Duration::from_secs(24 * 3600);

pub(super) fn listing_of(order: &Order, answer: &Answer) -> Listing {
    if !answer.listing {
        return Listing::No;
    }
    let links = answer.found.iter().filter(|found| found.relation == Relation::Link).count();
    let is_older_part = order.url.query_pairs().any(|(name, _)| name.to_lowercase().starts_with("page"));
    let is_feed = order.entry.want != Want::Sitemap && links >= FEWEST_NEWS;
    if is_feed && !is_older_part { Listing::News } else { Listing::Other }
}

/// The stretch of time that a date may mean.
fn span_of(date: &str) -> Option<Range<Timestamp>> {
    let exact = date.parse().ok().or_else(|| jiff::fmt::rfc2822::parse(date).ok().map(|at| at.timestamp()));
    if let Some(at) = exact {
        return Some(at..at);
    }
    let (local, length) = match date.parse::<DateTime>().ok().filter(|_| date.len() > 10) {
        Some(local) => (local, Duration::ZERO),
        None => (date.get(..10)?.parse::<Date>().ok()?.into(), DAY),
    };
    let at = Offset::UTC.to_timestamp(local).ok()?;
    Some(at.checked_sub(ZONES[0]).ok()?..at.checked_add(length + ZONES[1]).ok()?)
}

/// Whether a page may have changed since its capture. A rough date counts once its stretch is over, or
/// each harvest within it would fetch the page again.
fn has_changed(date: &str, earlier_date: Option<&str>, captured: Timestamp, now: Timestamp) -> bool {
    let has_passed_since = |at: Timestamp| captured < at && at <= now;
    earlier_date.is_some_and(|earlier| earlier != date)
        || span_of(date).is_some_and(|span| has_passed_since(span.start) || has_passed_since(span.end))
}

/// Whether to read a page that a seed links to, although it has led to nothing new so far. A story's address has
/// a number or a headline in it, and a story leaves the seed within a day or so, while a section stays.
fn may_be_a_front(url: &Url, last: &PastCapture, now: Timestamp) -> bool {
    let address = percent_decode_str(path_and_query(url)).decode_utf8_lossy();
    let name = address.rsplit('/').find(|name| !name.is_empty()).unwrap_or_default();
    let is_plain = !address.contains(char::is_numeric)
        && name.split(['-', '_', '+', ' ']).count() <= MOST_WORDS_OF_A_SECTION;
    last.media_type.contains("html") && (is_plain || last.date() + DAY <= now)
}

fn dates_in(document: &Document) -> HashMap<u64, String> {
    dated_pages(document).into_iter().map(|(url, date)| (seen_key(&url), date)).collect()
}

/// The dates that a sitemap or a feed gave when it was last captured.
fn earlier_dates(history: &History, document: &Document) -> Result<HashMap<u64, String>> {
    let copy = history.precedent(document.url)?.and_then(|known| history.body(&known.original, MAX_BODY));
    Ok(copy.map_or_else(HashMap::new, |copy| {
        let headers: Vec<_> = copy.headers.iter().map(|(name, value)| (name.as_str(), &value[..])).collect();
        dates_in(&Document { headers: &headers, body: &copy.payload, ..*document })
    }))
}

pub(super) fn keep_the_new(
    history: &History,
    fronts: &HashSet<u64>,
    order: &Order,
    content: &Content,
    renders: bool,
    answer: &mut Answer,
) -> Result<()> {
    let document = content.document(&order.url, None);
    let (dates, earlier) = match answer.listing {
        true => (dates_in(&document), earlier_dates(history, &document)?),
        false => Default::default(),
    };
    let is_unchanged = answer.novelty == Novelty::NotModified
        || history
            .last_capture(&order.url)?
            .is_some_and(|last| last.payload == Some(content.digest.as_bytes()));
    let needs_embeds = !answer.listing && (!is_unchanged || renders && answer.may_be_rendered());
    let (now, is_seed) = (Timestamp::now(), order.entry.want == Want::Seed && !answer.listing);
    let may_be_gate = is_seed && answer.is_bare;
    let is_wanted = |found: &Discovery, last: &PastCapture| {
        let key = seen_key(&found.url);
        let changed = dates
            .get(&key)
            .map(|date| has_changed(date, earlier.get(&key).map(String::as_str), last.date(), now));
        match (found.relation, last.listing) {
            (Relation::Redirect, _) | (_, Listing::News) => true,
            (Relation::Sitemap, _) => changed != Some(false),
            (Relation::Embed, _) => needs_embeds,
            // Each harvest must answer a gate anew.
            (Relation::Link, _)
                if (300..400).contains(&last.status)
                    && (may_be_gate || names_a_consent(found.url.path())) =>
            {
                true
            }
            _ if is_seed && fronts.contains(&key) => true,
            (_, Listing::Other) if is_seed => true,
            (Relation::Link, _) if is_seed && may_be_a_front(&found.url, last, now) => true,
            _ => changed == Some(true) || answer.listing && !is_unchanged && last.status >= 400,
        }
    };
    let mut kept = Vec::new();
    for found in std::mem::take(&mut answer.found) {
        if history.last_capture(&found.url)?.is_none_or(|last| is_wanted(&found, &last)) {
            kept.push(found);
        }
    }
    answer.found = kept;
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_page_has_changed_if_its_date_is_later_or_rewritten() {
        let at = |time: &str| format!("2026-03-{time}:00:00Z").parse().unwrap();
        for (date, earlier, now, changed) in [
            ("2026-03-10T13:00:00Z", None, "10T14", true),
            ("2026-03-10T13:00+02:00", None, "10T14", false),
            ("Tue, 10 Mar 2026 13:00:00 GMT", None, "10T14", true),
            ("2026-03-08", None, "20T00", false),
            ("2026-03-10", None, "10T14", false),
            ("2026-03-10", None, "11T13", true),
            ("2026-03-10", Some("2026-03-02"), "10T14", true),
            ("2026-03-12", None, "12T01", true),
            ("2026-03-10 11:00:00", None, "11T00", true),
            ("2099-01-01T00:00:00Z", Some("2099-01-01T00:00:00Z"), "10T14", false),
            ("last week", None, "10T14", false),
            ("today", Some("last week"), "10T14", true),
            ("-9999-01-01", None, "10T14", false),
        ] {
            assert_eq!(has_changed(date, earlier, at("10T12"), at(now)), changed, "{date} at {now}");
        }
    }
}
