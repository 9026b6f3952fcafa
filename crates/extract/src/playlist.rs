//! HLS playlists down to their segments and keys, and plain M3U, PLS and RAM lists.
//!
//! A live playlist holds only its present window, and is not asked for again.
//!
//! It does not use `m3u8-rs`, which stops at the first title that is not UTF-8, and finds nothing after a
//! byte order mark or a blank first line, or in a variant without a whole number for its bandwidth.

use std::borrow::Cow;

use foldhash::HashMap;
use url::{Url, form_urlencoded};

use crate::guess::{self, Evidence};
use crate::reference::{MAX_URL, Use};
use crate::sink::Sink;
use crate::{Options, ascii};

/// More than a day of one-second segments.
const MAX_SEGMENTS: usize = 100_000;

/// The note for a stream of which a harvest gets only the present.
pub(crate) const LIVE: &str = "live-sample";

/// Counts the segments of one HLS or DASH manifest against the limit.
#[derive(Default)]
pub(crate) struct SegmentBudget(usize);

impl SegmentBudget {
    pub(crate) fn take(&mut self, sink: &mut Sink) -> bool {
        self.0 += 1;
        if self.0 > MAX_SEGMENTS {
            sink.note("too-many-segments");
        }
        self.0 <= MAX_SEGMENTS
    }
}

pub(crate) fn scan(text: &str, page: Option<&Url>, options: &Options, sink: &mut Sink) {
    if text.contains("#EXT-X-") { scan_hls(text, page, options, sink) } else { scan_list(text, sink) }
}

fn lines(text: &str) -> impl Iterator<Item = &str> {
    text.split(['\n', '\r']).map(str::trim).filter(|line| !line.is_empty())
}

fn scan_list(text: &str, sink: &mut Sink) {
    let is_pls =
        ["[playlist]", "[reference]"].iter().any(|start| ascii::starts_with(text.trim_start(), start));
    let mut budget = SegmentBudget::default();
    for line in lines(text).filter(|line| !line.starts_with('#')) {
        let entry = match line.split_once('=') {
            Some((key, entry))
                if is_pls && ["file", "ref"].iter().any(|name| ascii::starts_with(key, name)) =>
            {
                entry
            }
            _ if is_pls => continue,
            _ => line,
        };
        // A list may be an error message under the wrong type.
        let is_entry = guess::FileType::of(entry).is_some()
            || guess::is_url(entry, Evidence::Used)
            || entry
                .split_once("://")
                .is_some_and(|(scheme, _)| scheme.bytes().all(|byte| byte.is_ascii_alphabetic()));
        if is_entry && budget.take(sink) {
            sink.add(entry, ascii::span_of(entry, text), Use::embed("playlist/entry"));
        }
    }
}

fn scan_hls(text: &str, page: Option<&Url>, options: &Options, sink: &mut Sink) {
    let variants = lines(text).filter_map(|line| line.strip_prefix("#EXT-X-STREAM-INF:"));
    let best = variants.max_by_key(|variant| quality(variant)).filter(|_| !options.all_renditions);
    let groups: Vec<_> = ["AUDIO", "VIDEO", "SUBTITLES"]
        .map(|kind| (Some(kind), best.and_then(|best| attribute(best, kind))))
        .into();
    let mut variables = HashMap::default();
    let mut budget = SegmentBudget::default();
    // How the next line that is not a tag is used, if at all.
    let mut next = Some("hls/segment");
    for line in lines(text) {
        let (tag, attributes) = line.split_once(':').unwrap_or((line, ""));
        let get = |name| attribute(attributes, name);
        let found = match tag {
            _ if !line.starts_with('#') => Some(line).zip(next.replace("hls/segment")),
            "#EXT-X-STREAM-INF" => {
                next = best.is_none_or(|best| std::ptr::eq(best, attributes)).then_some("hls/variant");
                None
            }
            "#EXT-X-GAP" => {
                next = None;
                None
            }
            "#EXT-X-DEFINE" => {
                let from_query = |name| sink.base.url.query_pairs().find(|(key, _)| key == name);
                variables.extend(get("NAME").zip(get("VALUE").map(str::to_owned)));
                variables.extend(
                    get("QUERYPARAM").and_then(|name| Some((name, from_query(name)?.1.into_owned()))),
                );
                let inherited =
                    || form_urlencoded::parse(page.and_then(Url::fragment).unwrap_or_default().as_bytes());
                let imported = |name| inherited().find(|(key, _)| key == name);
                variables.extend(get("IMPORT").and_then(|name| Some((name, imported(name)?.1.into_owned()))));
                None
            }
            "#EXT-X-MEDIA" if best.is_none() || groups.contains(&(get("TYPE"), get("GROUP-ID"))) => {
                get("URI").zip(Some("hls/media"))
            }
            "#EXT-X-I-FRAME-STREAM-INF" | "#EXT-X-IMAGE-STREAM-INF" if best.is_none() => {
                get("URI").zip(Some("hls/variant"))
            }
            "#EXT-X-KEY" | "#EXT-X-SESSION-KEY" => get("URI").zip(Some("hls/key")),
            "#EXT-X-MAP" => get("URI").zip(Some("hls/map")),
            "#EXT-X-SESSION-DATA" => get("URI").zip(Some("hls/data")),
            _ => None,
        };
        if let Some((reference, context)) = found {
            if !budget.take(sink) {
                return;
            }
            if let Some(filled) = substitute(reference, &variables) {
                sink.add(&filled, ascii::span_of(reference, text), Use::embed(context));
            }
        }
    }
    let has_end = ["#EXT-X-ENDLIST", "#EXT-X-PLAYLIST-TYPE:VOD"].iter().any(|tag| text.contains(tag));
    sink.note_if((text.contains("#EXT-X-TARGETDURATION") && !has_end).then_some(LIVE));
    if text.contains("#EXT-X-STREAM-INF") {
        let query = form_urlencoded::Serializer::new(String::new()).extend_pairs(variables).finish();
        sink.result().variables = Some(query).filter(|query| query.len() <= MAX_URL).unwrap_or_default();
    }
}

/// Bandwidth, then height.
fn quality(variant: &str) -> [Option<u64>; 2] {
    let height = attribute(variant, "RESOLUTION").and_then(|size| size.rsplit('x').next());
    [attribute(variant, "BANDWIDTH"), height].map(|number| number?.parse().ok())
}

fn attribute<'a>(list: &'a str, name: &str) -> Option<&'a str> {
    let mut quoted = false;
    let pairs = list.split(|c| {
        quoted ^= c == '"';
        c == ',' && !quoted
    });
    let (_, value) = pairs.filter_map(|pair| pair.split_once('=')).find(|(found, _)| found.trim() == name)?;
    Some(value.trim().trim_matches('"'))
}

/// Replaces each `{$name}`. `None` if one is not defined.
fn substitute<'a>(reference: &'a str, variables: &HashMap<&str, String>) -> Option<Cow<'a, str>> {
    let mut parts = reference.split("{$");
    let mut filled = Cow::Borrowed(parts.next()?);
    for part in parts {
        let (name, rest) = part.split_once('}')?;
        let value = variables.get(name).filter(|value| filled.len() + value.len() <= MAX_URL)?;
        filled.to_mut().extend([value, rest]);
    }
    Some(filled)
}
