//! Takes the renditions that were not kept out of an HLS or DASH manifest, so that no player chooses one.

use std::io;
use std::ops::Range;
use std::sync::LazyLock;

use itertools::Itertools;
use messor_extract::{Document, Kind, Options, Role, extract};
use regex::Regex;
use url::Url;

use super::{Edits, Links, pattern};

/// Each costs a reading of the manifest.
const MAX_RENDITIONS: usize = 200;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Stream {
    Hls,
    Dash,
}

/// How much of a rendition is held. A player that starts low and moves up leaves only the start of the low one.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Held {
    Nothing,
    Start,
    Whole,
}

/// Renditions of which a player takes one.
struct Choice {
    /// What goes if none of them is held.
    span: Option<Range<usize>>,
    renditions: Vec<Range<usize>>,
}

impl Stream {
    /// Servers label manifests in many ways, so the bytes decide.
    pub(crate) fn of(start: &[u8]) -> Option<Self> {
        let start = start[..start.len().min(1024)].trim_ascii_start();
        let start = start.strip_prefix("\u{feff}".as_bytes()).unwrap_or(start);
        let is_dash = || start.starts_with(b"<") && memchr::memmem::find(start, b"<MPD ").is_some();
        if start.starts_with(b"#EXTM3U") { Some(Self::Hls) } else { is_dash().then_some(Self::Dash) }
    }

    fn choices(self, text: &str) -> Vec<Choice> {
        static VARIANT: LazyLock<Regex> =
            LazyLock::new(|| pattern(r"(?m)^#EXT-X-STREAM-INF:.*\n(?:(?:#.*|\s*)\n)*[^#\s].*\n?"));
        static OTHER: LazyLock<Regex> = LazyLock::new(|| {
            pattern(r"(?m)^#EXT-X-(?:MEDIA|I-FRAME-STREAM-INF|IMAGE-STREAM-INF):.*\bURI=.*\n?")
        });
        static SET: LazyLock<Regex> =
            LazyLock::new(|| pattern(r"(?s)<AdaptationSet\b.*?</AdaptationSet\s*>"));
        static REPRESENTATION: LazyLock<Regex> =
            LazyLock::new(|| pattern(r"(?s)<Representation\b(?:[^>]*/>|.*?</Representation\s*>)"));
        let within = |span: Range<usize>, each: &Regex| {
            let found = each.find_iter(&text[span.clone()]);
            found.map(|found| span.start + found.start()..span.start + found.end()).collect()
        };
        let alone = |span: Range<usize>| Choice { span: Some(span.clone()), renditions: vec![span] };
        match self {
            Self::Hls => [Choice { span: None, renditions: within(0..text.len(), &VARIANT) }]
                .into_iter()
                .chain(OTHER.find_iter(text).map(|found| alone(found.range())))
                .collect(),
            Self::Dash => SET
                .find_iter(text)
                .map(|set| Choice {
                    span: Some(set.range()),
                    renditions: within(set.range(), &REPRESENTATION),
                })
                .collect(),
        }
    }

    /// What a player that has chosen asks for, in order.
    fn requests(self, text: &str, url: &Url) -> Vec<Url> {
        let label: &[u8] =
            if self == Self::Hls { b"application/vnd.apple.mpegurl" } else { b"application/dash+xml" };
        let headers = [("content-type", label)];
        let document = Document {
            url,
            status: 200,
            headers: &headers,
            body: text.as_bytes(),
            role: Role::Any,
            page: None,
        };
        let links = extract(&document, &Options { all_renditions: true, ..Options::default() }).links;
        links.into_iter().filter(|link| link.kind == Kind::Embed).map(|link| link.url).collect()
    }

    /// The manifest stays whole if none of it is held.
    pub(crate) fn offer(
        self,
        text: &str,
        url: &Url,
        has: impl Fn(&Url) -> io::Result<bool>,
    ) -> io::Result<String> {
        let choices = self.choices(text);
        let all = choices.iter().flat_map(|choice| choice.renditions.iter().cloned()).collect_vec();
        if all.is_empty() || all.len() > MAX_RENDITIONS {
            return Ok(text.to_owned());
        }
        let common = self.requests(&without(text, all.clone()), url);
        let held = |own: &Range<usize>| {
            let alone = without(text, all.iter().filter(|other| *other != own).cloned().collect());
            let requests =
                self.requests(&alone, url).into_iter().filter(|url| !common.contains(url)).collect_vec();
            io::Result::Ok(match requests.first().zip(requests.last()) {
                Some((first, _)) if !has(first)? => Held::Nothing,
                Some((_, last)) if !has(last)? => Held::Start,
                _ => Held::Whole,
            })
        };
        let (mut lost, mut has_any) = (Vec::new(), false);
        for Choice { span, renditions } in choices {
            let grades: Vec<Held> = renditions.iter().map(held).try_collect()?;
            match grades.iter().max() {
                Some(Held::Nothing) => lost.extend(span),
                best => {
                    has_any |= best.is_some();
                    let worse = renditions.into_iter().zip(&grades).filter(|(_, grade)| Some(*grade) != best);
                    lost.extend(worse.map(|(span, _)| span));
                }
            }
        }
        Ok(without(text, if has_any { lost } else { Vec::new() }))
    }
}

fn without(text: &str, mut spans: Vec<Range<usize>>) -> String {
    spans.sort_by_key(|span| span.start);
    let mut edits = Edits::default();
    spans.into_iter().for_each(|span| edits.replace(span, ""));
    edits.apply(text)
}

/// For a browser's own HLS player, whose requests no script can redirect.
pub(crate) fn rewrite_playlist(text: &str, links: &Links) -> String {
    static URL: LazyLock<Regex> =
        LazyLock::new(|| pattern(r#"(?m)\bURI="([^"]+)"|^([^#\s\x{feff}][^\r\n]*)"#));
    let spans = URL.captures_iter(text).filter_map(|found| Some(found.get(1).or(found.get(2))?.range()));
    super::urls(text, spans, links).apply(text)
}
