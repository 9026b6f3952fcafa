//! The CDX server API, in pywb's dialect.

use std::borrow::Cow;
use std::io;
use std::ops::Range;

use http::StatusCode;
use http::header::{CONTENT_TYPE, X_CONTENT_TYPE_OPTIONS};
use itertools::Itertools;
use messor_collection::{Capture, Captures, Index, Stamp, of_key, starting_with};
use messor_warc::surt;
use regex::Regex;
use serde_json::{Map, Value};

use super::memento::{LINK_FORMAT, memento_link};
use super::{Body, Reply, Visit};
use crate::typed_url::typed_url;

/// They wait in memory.
const MAX_SORTED: usize = 100_000;
const TEXT_FIELDS: [&str; 9] =
    ["urlkey", "timestamp", "url", "mime", "status", "digest", "length", "offset", "filename"];

#[derive(Default)]
struct Query {
    url: String,
    match_type: String,
    from: Option<Stamp>,
    to: Option<Stamp>,
    closest: Option<Stamp>,
    is_reversed: bool,
    limit: Option<usize>,
    filters: Vec<Filter>,
    /// A field, and how many of its characters count.
    collapse: Option<(String, usize)>,
    fields: Vec<String>,
    output: String,
    page: usize,
    counts_pages: bool,
}

enum Scope {
    Key(String),
    Lines(Vec<Range<String>>),
}

struct Filter {
    field: String,
    pattern: Regex,
    is_negated: bool,
}

impl Filter {
    fn parse(text: &str) -> Option<Self> {
        let rest = text.trim_start_matches(['!', '=', '~']);
        let signs = &text[..text.len() - rest.len()];
        let (field, value) = rest.split_once(':').unwrap_or(("", rest));
        let pattern = match (signs.contains('~'), signs.contains('=')) {
            (true, _) => format!("^(?:{value})"),
            (_, true) => format!("^{}$", regex::escape(value)),
            _ => regex::escape(value),
        };
        Some(Self {
            field: field.to_owned(),
            pattern: Regex::new(&pattern).ok()?,
            is_negated: signs.contains('!'),
        })
    }
}

/// The Wayback Machine's names count too. No name stands for the whole line.
fn field<'a>(capture: &'a Capture, name: &str) -> Cow<'a, str> {
    match name {
        "" => capture.line().into(),
        "urlkey" => capture.key.as_str().into(),
        "timestamp" => capture.stamp.to_string().into(),
        "original" => capture.url().into(),
        "mimetype" => capture.field("mime").into(),
        "statuscode" => capture.field("status").into(),
        _ => capture.field(name).into(),
    }
}

/// A time as digits, `now`, or a date such as `2024-03`, `2024-3-1` or `2024-03-01T12:00:00Z`.
fn digits_of(time: &str) -> Option<String> {
    let moment = if time == "now" { Some(Stamp::at(jiff::Timestamp::now())) } else { Stamp::from_date(time) };
    let part = |digits: &str| (!digits.is_empty()).then(|| format!("{digits:0>2}"));
    match moment {
        Some(moment) => Some(moment.to_string()),
        None if time.contains('-') => {
            time.trim_end_matches('Z').split(['-', 'T', ' ', ':']).map(part).collect()
        }
        None => Some(time.to_owned()),
    }
}

impl Query {
    /// `None` if the value makes no sense. Unknown names are ignored.
    fn set(&mut self, name: &str, value: &str) -> Option<()> {
        let one_of = |words: &[&str]| words.contains(&value).then(|| value.to_owned());
        match name {
            "url" => self.url = value.trim().to_owned(),
            "matchType" => self.match_type = one_of(&["exact", "prefix", "host", "domain"])?,
            "from" | "from_ts" => self.from = Some(Stamp::start_of(&digits_of(value)?)?),
            "to" => self.to = Some(Stamp::end_of(&digits_of(value)?)?),
            "closest" => self.closest = Some(Stamp::end_of(&digits_of(value)?)?),
            "sort" => self.is_reversed = one_of(&["reverse", "closest", "regular"])? == "reverse",
            "reverse" => self.is_reversed = matches!(value, "true" | "1"),
            "limit" => self.limit = Some(value.parse().ok()?),
            "filter" => self.filters.push(Filter::parse(value)?),
            "collapse" => {
                let (field, length) =
                    value.split_once(':').map_or((value, Ok(usize::MAX)), |(a, b)| (a, b.parse()));
                self.collapse = Some((field.to_owned(), length.ok()?));
            }
            "fl" | "fields" => self.fields = value.split(',').map(|name| name.trim().to_owned()).collect(),
            "output" => self.output = one_of(&["cdxj", "json", "link", "text"])?,
            "page" => self.page = value.parse().ok()?,
            "showNumPages" => self.counts_pages = matches!(value, "true" | "True" | "1"),
            _ => {}
        }
        Some(())
    }

    fn scope(&self) -> Option<Scope> {
        let (url, implied) = match (self.url.strip_prefix("*."), self.url.strip_suffix('*')) {
            (Some(domain), _) => (domain.trim_end_matches('*'), "domain"),
            (_, Some(start)) => (start, "prefix"),
            _ => (self.url.as_str(), "exact"),
        };
        let key = surt(typed_url(url)?.as_str());
        let host = key.split(')').next().unwrap_or_default();
        let starts = match if self.match_type.is_empty() { implied } else { &self.match_type } {
            "exact" => return Some(Scope::Key(key)),
            "host" => vec![format!("{host})")],
            "domain" => [")", ",", ":"].map(|joint| format!("{host}{joint}")).into(),
            // A key has no final slash, so the folder's own page comes apart.
            _ if url.ends_with('/') && !key.ends_with('/') => {
                [" ", "/", "?"].map(|joint| format!("{key}{joint}")).into()
            }
            _ => vec![key],
        };
        Some(Scope::Lines(starts.iter().map(|start| starting_with(start)).collect()))
    }

    fn in_order(&self, index: &Index, ranges: Vec<Range<String>>) -> io::Result<Box<dyn Captures>> {
        Ok(if self.is_reversed {
            let parts: Vec<_> = ranges.into_iter().rev().map(|range| index.backward(range)).try_collect()?;
            Box::new(parts.into_iter().flatten())
        } else {
            let parts: Vec<_> = ranges.into_iter().map(|range| index.forward(range)).try_collect()?;
            Box::new(parts.into_iter().flatten())
        })
    }

    fn admits(&self, capture: &Capture) -> bool {
        self.from.is_none_or(|from| capture.stamp >= from)
            && self.to.is_none_or(|to| capture.stamp <= to)
            && self
                .filters
                .iter()
                .all(|filter| filter.pattern.is_match(&field(capture, &filter.field)) != filter.is_negated)
    }

    fn line(&self, capture: &Capture, origin: &str) -> String {
        let chosen = || self.fields.iter().map(|name| (name.clone(), Value::from(field(capture, name))));
        let word = |name: &str| {
            Some(field(capture, name).replace(char::is_whitespace, "%20")).filter(|word| !word.is_empty())
        };
        let words = |names: &mut dyn Iterator<Item = &str>| {
            names.map(|name| word(name).unwrap_or("-".into())).join(" ") + "\n"
        };
        match (self.output.as_str(), self.fields.is_empty()) {
            ("link", _) => memento_link(origin, capture.url(), capture.stamp, "memento") + ",\n",
            ("text", true) => words(&mut TEXT_FIELDS.into_iter()),
            ("text", false) => words(&mut self.fields.iter().map(String::as_str)),
            ("json", true) => {
                let own =
                    ["urlkey", "timestamp"].map(|name| (name.to_owned(), Value::from(field(capture, name))));
                format!("{}\n", Value::Object(capture.fields.clone().into_iter().chain(own).collect()))
            }
            ("json", false) => format!("{}\n", Value::Object(chosen().collect())),
            (_, true) => capture.line(),
            (_, false) => {
                let fields: Map<_, _> =
                    chosen().filter(|(name, _)| name != "urlkey" && name != "timestamp").collect();
                Capture { fields, ..capture.clone() }.line()
            }
        }
    }
}

impl Visit<'_> {
    pub(super) fn cdx(&self) -> io::Result<Reply> {
        let refuse = |problem: &str| Ok(Reply::text(StatusCode::BAD_REQUEST, problem));
        let mut query = Query::default();
        for (name, value) in self.arguments().filter(|(_, value)| !value.is_empty()) {
            if query.set(&name, &value).is_none() {
                return refuse(&format!("{name} cannot be {value:?}"));
            }
        }
        let index = &self.catalog.index;
        let captures: Box<dyn Captures> = match (query.scope(), query.closest) {
            (None, _) => return refuse("Name a URL: /cdx?url=example.org/*"),
            _ if query.counts_pages => {
                return Ok(Reply::new(
                    StatusCode::OK,
                    "application/json",
                    r#"{"pages": 1, "pageSize": 1, "blocks": 1}"#,
                ));
            }
            _ if query.page > 0 => return refuse("There is only page 0"),
            (Some(Scope::Key(key)), Some(stamp)) => Box::new(index.nearest(&key, stamp)?),
            (Some(Scope::Lines(ranges)), Some(stamp)) => {
                let admitted = query.in_order(index, ranges)?.filter_ok(|capture| query.admits(capture));
                // Collapsing drops rows after the sorting.
                let most = query
                    .limit
                    .filter(|_| query.collapse.is_none())
                    .unwrap_or(usize::MAX)
                    .min(MAX_SORTED + 1);
                let nearest = admitted.process_results(|all| {
                    all.enumerate()
                        .k_smallest_by_key(most, |(at, capture)| (capture.stamp.seconds_from(stamp), *at))
                })?;
                if nearest.len() > MAX_SORTED {
                    return refuse(&format!("closest sorts {MAX_SORTED} captures at most; give a limit"));
                }
                Box::new(nearest.map(|(_, capture)| Ok(capture)))
            }
            (Some(Scope::Key(key)), None) => query.in_order(index, vec![of_key(&key)])?,
            (Some(Scope::Lines(ranges)), None) => query.in_order(index, ranges)?,
        };
        let media_type = match query.output.as_str() {
            "json" => "text/x-ndjson",
            "link" => LINK_FORMAT,
            "text" => "text/plain; charset=utf-8",
            _ => "text/x-cdxj",
        };
        let (origin, limit, mut last) = (self.origins.own.clone(), query.limit.unwrap_or(usize::MAX), None);
        let lines = captures.filter_map_ok(move |capture| {
            let capture = Some(capture).filter(|capture| query.admits(capture))?;
            if let Some((name, length)) = &query.collapse {
                let value: String = field(&capture, name).chars().take(*length).collect();
                if last.replace(value.clone()) == Some(value) {
                    return None;
                }
            }
            Some(query.line(&capture, &origin))
        });
        let reply = Reply::of(StatusCode::OK, Body::of_lines(lines.take(limit))?);
        Ok(reply.with(CONTENT_TYPE, media_type).with(X_CONTENT_TYPE_OPTIONS, "nosniff"))
    }
}
