//! Near matches for what a page's screen or its dice chose: the same file under another size or random word.

use std::io;
use std::ops::Range;
use std::sync::LazyLock;

use itertools::Itertools;
use messor_collection::{Capture, Index, starting_with};
use regex::Regex;
use url::Url;

use super::near::{MAX_SCANNED, essence};
use super::{Need, Wanted};
use crate::rewrite::pattern;

/// The argument in which our script names a word of a URL that it saw come from the screen or from chance.
const CHOSEN: &str = "messor-chosen";
const MAX_CHOSEN: usize = 4;

/// The URL that the page asked for, and the words of it that were chosen.
pub(crate) fn chosen_in(url: &Url) -> (Url, Vec<String>) {
    let marked = url.query().and_then(|query| query.rsplit_once(&format!("{CHOSEN}=")));
    let Some((own, words)) = marked.filter(|(own, _)| own.is_empty() || own.ends_with('&')) else {
        return (url.clone(), Vec::new());
    };
    let mut plain = url.clone();
    plain.set_query(own.strip_suffix('&'));
    (
        plain,
        words.split(',').filter(|word| !word.is_empty()).take(MAX_CHOSEN).map(str::to_lowercase).collect(),
    )
}

/// The key of an IIIF tile without its height. Before version 3 that is its canonical spelling, which a harvest
/// takes, but some viewers give both sides.
pub(super) fn canonical_tile(key: &str) -> Option<String> {
    static TILE: LazyLock<Regex> =
        LazyLock::new(|| pattern(r"^(.*/(?:full|\d+,\d+,\d+,\d+)/\d+,)\d+(/0/(?:default|native)\.\w+)$"));
    TILE.captures(key).map(|parts| [&parts[1], &parts[2]].concat())
}

pub(super) struct Variant {
    pub(super) capture: Capture,
    /// Only in a picture's URL do these numbers stand for a size.
    pub(super) must_be_picture: bool,
}

/// A capture whose key differs from `key` only in sizes and chosen words.
pub(super) fn find(index: &Index, key: &str, wanted: Wanted) -> io::Result<Option<Variant>> {
    static PICTURE_SIZE: LazyLock<Regex> = LazyLock::new(|| {
        pattern(
            r"(?x) [/_-](\d{2,4})px\b | [/_=.-]([1-9]\d{2,3}|[5-9]\d)x([1-9]\d{2,3}|[5-9]\d)\b | @(\d)x\b
            | [/,](?:w|h|width|height|dpr)[_=](\d{1,4}) | [/_.-](\d{3,4})w\b | [/=][swh](\d{3,4})(?:[/-]|$)
            | [?&](?:w|h|size|dpr|[a-z_-]*(?:width|height))=(\d{1,4})\b",
        )
    });
    static WIDTH: LazyLock<Regex> = LazyLock::new(|| {
        pattern(
            r"[?&](?:(?:screen|inner|view|viewport|thumb|image|img|max|[a-z]*url)[_-]?)?width=(\d{3,4})\b",
        )
    });
    let key = essence(key, wanted.stamp);
    let Some(path) = key.find(')') else { return Ok(None) };
    let numbers = |shape: &Regex| {
        let groups = shape.captures_iter(&key).flat_map(|found| found.iter().skip(1).flatten().collect_vec());
        groups.map(|number| number.range()).filter(|span| span.start > path).collect_vec()
    };
    let is_edge = |c: Option<char>| c.is_none_or(|c| !c.is_ascii_digit());
    let words = wanted.chosen.iter().flat_map(|word| key.match_indices(word.as_str()));
    let mut free = words
        .map(|(at, word)| at..at + word.len())
        .filter(|span| {
            span.start > path
                && is_edge(key[..span.start].chars().last())
                && is_edge(key[span.end..].chars().next())
        })
        .chain(numbers(&WIDTH))
        .filter(|_| wanted.need != Need::Page)
        .collect_vec();
    if let Some(capture) = best(index, &key, &free, wanted)? {
        return Ok(Some(Variant { capture, must_be_picture: false }));
    }
    let sizes = numbers(&PICTURE_SIZE);
    if sizes.is_empty() {
        return Ok(None);
    }
    free.extend(sizes);
    Ok(best(index, &key, &free, wanted)?.map(|capture| Variant { capture, must_be_picture: true }))
}

/// Of sizes, the smallest that is large enough or else the largest; of other words, the nearest in time.
fn best(index: &Index, key: &str, free: &[Range<usize>], wanted: Wanted) -> io::Result<Option<Capture>> {
    let free = free.iter().sorted_by_key(|span| span.start).collect_vec();
    let Some(first) = free.first() else { return Ok(None) };
    let (mut shape, mut done) = ("^".to_owned(), 0);
    for span in &free {
        let Some(fixed) = key.get(done..span.start) else { continue };
        let is_size = span.len() <= 4 && key[(*span).clone()].parse::<u32>().is_ok();
        shape.extend([&*regex::escape(fixed), if is_size { r"(\d{1,4})" } else { "([a-z0-9.-]{4,40})" }]);
        done = span.end;
    }
    let Ok(shape) = Regex::new(&format!("{shape}{}$", regex::escape(&key[done..]))) else { return Ok(None) };
    let size = key[(*first).clone()].parse::<u16>().ok();
    // Noise may lie between the arguments of a key.
    let start = &key[..key.find('?').map_or(first.start, |query| first.start.min(query + 1))];
    index.forward(starting_with(start))?.take(MAX_SCANNED).process_results(|others| {
        let alike =
            others.filter(|other| matches!(other.status(), None | Some(200 | 206))).filter_map(|other| {
                let own = shape.captures(&essence(&other.key, other.stamp))?[1].parse::<u16>().ok();
                let misfit = size.zip(own).map(|(size, own)| (own < size, own.abs_diff(size)));
                Some(((misfit, other.stamp.seconds_from(wanted.stamp)), other))
            });
        alike.min_by_key(|(rank, _)| *rank).map(|(_, capture)| capture)
    })
}
