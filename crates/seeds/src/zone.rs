//! Reads the names of a DNS zone file (RFC 1035, section 5): those that it delegates, and its own hosts.
//!
//! A registry's zone has millions of records, so only their owners and types are read, a line at a time.

use std::collections::HashSet;

use crate::error::BadLine;
use crate::problem::Problem;
use crate::reach::is_among;
use crate::{Line, Sink, address};

const TYPES: &str = "a aaaa caa cdnskey cds cname dname dnskey ds hinfo https loc mx naptr ns nsec nsec3 nsec3param ptr rp \
                     rrsig soa spf srv sshfp svcb tlsa txt zonemd";
/// The entries that tell a zone from a list.
const SAMPLE: usize = 50;

/// A line's words, with those of the lines that brackets join to it.
struct Entry<'a> {
    number: u64,
    line: &'a str,
    words: Vec<&'a str>,
}

/// Adds a line's words, and gives the brackets that are open after it.
fn split<'a>(line: &'a str, words: &mut Vec<&'a str>, mut open: u32) -> u32 {
    let (mut start, mut is_quoted, mut is_escaped) = (0, false, false);
    for (at, c) in line.char_indices().chain([(line.len(), ';')]) {
        let is_literal = (is_escaped || is_quoted) && at < line.len();
        is_quoted ^= c == '"' && !is_escaped;
        is_escaped = c == '\\' && !is_escaped;
        if !is_literal && (c.is_whitespace() || "();".contains(c)) {
            words.extend(Some(&line[start..at]).filter(|word| !word.is_empty()));
            start = at + c.len_utf8();
            open = (open + u32::from(c == '(')).saturating_sub(u32::from(c == ')'));
            if c == ';' {
                break;
            }
        }
    }
    open
}

fn entries(text: &str) -> impl Iterator<Item = Entry<'_>> {
    let mut lines = text.split(if text.contains('\n') { '\n' } else { '\r' }).zip(1..).peekable();
    let joined = std::iter::from_fn(move || {
        let ((line, number), mut words) = (lines.next()?, Vec::new());
        let mut open = split(line, &mut words, 0);
        // A bracket that is never closed must not swallow the records after it.
        while open > 0
            && let Some((more, _)) = lines.next_if(|(more, _)| Entry::of(more).record().is_none())
        {
            open = split(more, &mut words, open);
        }
        Some(Entry { number, line, words })
    });
    joined.filter(|entry| entry.words.first().is_some_and(|first| !first.starts_with('#')))
}

impl<'a> Entry<'a> {
    fn of(line: &'a str) -> Self {
        let mut words = Vec::new();
        split(line, &mut words, 0);
        Self { number: 0, line, words }
    }

    /// Its owner, unless that is the last one's; its type in lower case; and the first word of its data.
    fn record(&self) -> Option<(Option<&'a str>, String, &'a str)> {
        let read = |skipped: usize| {
            let is_ttl_or_class = |word: &&&str| {
                word.starts_with(|c: char| c.is_ascii_digit()) && !word.contains('.')
                    || word.eq_ignore_ascii_case("in")
            };
            let rest = self.words.get(skipped..)?;
            let rest = &rest[rest.iter().take(2).take_while(is_ttl_or_class).count()..];
            let kind = rest.first()?.to_ascii_lowercase();
            let is_type = is_among(&kind, TYPES)
                || kind.strip_prefix("type").is_some_and(|number| number.parse::<u16>().is_ok());
            is_type.then_some((self.words.first().copied().filter(|_| skipped > 0), kind, *rest.get(1)?))
        };
        // A whole file may be indented.
        self.line.starts_with([' ', '\t']).then(|| read(0)).flatten().or_else(|| read(1))
    }

    fn is_directive(&self, name: &str) -> bool {
        self.words[0].eq_ignore_ascii_case(name)
    }
}

pub(crate) fn is_zone(text: &str) -> bool {
    let (mut all, mut sure) = (0, 0);
    for entry in entries(text).take(SAMPLE) {
        if entry.is_directive("$origin") || entry.is_directive("$ttl") {
            return true;
        }
        // `example.org a note` is a line of a list.
        let is_sure =
            |(_, kind, data): (_, String, &str)| kind != "a" || data.parse::<std::net::Ipv4Addr>().is_ok();
        (all, sure) = (all + 1, sure + usize::from(entry.record().is_some_and(is_sure)));
    }
    sure * 2 > all
}

struct Record<'a> {
    /// `None` for a relative name without an origin.
    owner: Option<&'a str>,
    kind: String,
    /// For an NS record.
    server: Option<String>,
}

/// Visits each entry, with its record or its problem.
fn walk(text: &str, mut each: impl FnMut(&Entry, Result<Record, Problem>)) {
    let (mut origin, mut owner): (Option<String>, Option<String>) = (None, None);
    let absolute = |name: &str, origin: &Option<String>| match (name.strip_suffix('.'), origin.as_deref()) {
        (Some(whole), _) => Some(whole.to_lowercase()),
        (None, origin) if name == "@" => origin.map(str::to_owned),
        (None, Some("")) => Some(name.to_lowercase()),
        (None, Some(origin)) => Some(format!("{}.{origin}", name.to_lowercase())),
        (None, None) => None,
    };
    for entry in entries(text) {
        if entry.is_directive("$origin")
            && let Some(name) = entry.words.get(1)
        {
            origin = absolute(name, &origin).or_else(|| Some(name.to_lowercase()));
        } else if entry.is_directive("$ttl") {
        } else if entry.words[0].starts_with('$') {
            each(&entry, Err(Problem::Directive));
        } else if let Some((name, kind, data)) = entry.record() {
            owner = name.map_or(owner, |name| absolute(name, &origin));
            // A zone that a server has dumped names itself only there.
            origin = origin.or_else(|| owner.clone().filter(|_| kind == "soa"));
            let server = (kind == "ns").then(|| absolute(data, &origin)).flatten();
            each(&entry, Ok(Record { owner: owner.as_deref(), kind, server }));
        } else {
            each(&entry, Err(Problem::NoRecord));
        }
    }
}

pub(crate) fn read(text: &str, each: Sink<'_>) {
    let (mut servers, mut zones) = (HashSet::new(), HashSet::new());
    walk(text, |_, record| {
        if let Ok(Record { owner, kind, server }) = record {
            servers.extend(server);
            zones.extend(owner.filter(|_| kind == "soa").map(str::to_owned));
        }
    });
    let mut last = String::new();
    walk(text, |entry, record| {
        let seed = record.and_then(|Record { owner, kind, .. }| {
            let is_host = is_among(&kind, "a aaaa cname https");
            let Some(name) = owner else {
                return if is_host || kind == "ns" && entry.words[0] != "@" {
                    Err(Problem::NoOrigin)
                } else {
                    Ok(None)
                };
            };
            // The addresses of name servers are there only so that those can be found.
            let is_site =
                if is_host { !servers.contains(name) } else { kind == "ns" && !zones.contains(name) };
            let is_service = name.split('.').any(|label| label.starts_with(['_', '*']));
            if !is_site || is_service || !name.contains('.') || last == name {
                return Ok(None);
            }
            name.clone_into(&mut last);
            address::parse(name).map(Some)
        });
        if let Some(seed) = seed.transpose() {
            each(
                entry.number,
                seed.map(Line::Seed).map_err(|problem| BadLine::new(entry.line.trim(), problem)),
            );
        }
    });
}
