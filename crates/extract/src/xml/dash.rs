//! MPEG-DASH manifests, down to their segments.
//!
//! Each adaptation set gives its best representation, so every audio and subtitle language is kept.

mod segments;

use std::rc::Rc;

use jiff::civil::date;
use jiff::{Span, Timestamp, Unit};
use messor_model::header_values;

use super::{Event, Value, read};
use crate::markup::Name;
use crate::playlist::{LIVE, SegmentBudget};
use crate::reference::{Base, MAX_URL, Use};
use crate::sink::Sink;
use crate::{Document, Options};
use segments::{Segments, Window};

const MAX_ELEMENTS: usize = 250_000;
/// The seconds of a live stream that are taken when it does not say how many it keeps.
const DEFAULT_LIVE_WINDOW: f64 = 60.0;

const SEGMENT: Use = Use::embed("dash/segment");

/// An element. The reader's limit on depth bounds the tree's.
#[derive(Default)]
struct Node {
    name: Name,
    attributes: Vec<(Name, Value<'static>)>,
    text: Option<Value<'static>>,
    children: Vec<Node>,
}

impl Node {
    fn value(&self, name: &str) -> Option<&Value<'static>> {
        self.attributes
            .iter()
            .find(|(found, _)| found.eq_ignore_ascii_case(name.as_bytes()))
            .map(|(_, value)| value)
    }

    fn get(&self, name: &str) -> Option<&str> {
        self.value(name).map(|value| value.text.trim())
    }

    fn number(&self, name: &str) -> Option<u64> {
        self.get(name)?.parse().ok()
    }

    fn seconds(&self, name: &str) -> Option<f64> {
        self.get(name)?.parse::<Span>().ok()?.total((Unit::Second, date(2000, 1, 1))).ok()
    }

    fn time(&self, name: &str) -> Option<Timestamp> {
        let text = self.get(name)?;
        text.parse().or_else(|_| format!("{text}Z").parse()).ok()
    }

    /// Children are kept sorted by name, so that a look-up does not read them all.
    fn all(&self, name: &str) -> &[Node] {
        let from = self.children.partition_point(|child| *child.name < *name.as_bytes());
        &self.children[from..self.children.partition_point(|child| *child.name <= *name.as_bytes())]
    }

    fn base(&self, outer: &Rc<Base>) -> Rc<Base> {
        self.base_url().and_then(|url| outer.declared(&url.text)).unwrap_or_else(|| outer.clone())
    }

    /// The first one, since the others are mirrors.
    fn base_url(&self) -> Option<&Value<'static>> {
        self.all("baseurl").first()?.text.as_ref()
    }
}

pub(super) fn scan(xml: &str, document: &Document, options: &Options, sink: &mut Sink) {
    let root = parse(xml, sink);
    let Some(manifest) = root.all("mpd").first() else { return };
    let base = manifest.base(&sink.base);
    let live = (manifest.get("type") == Some("dynamic")).then(|| live_seconds(manifest, document));
    sink.note_if(live.is_some().then_some(LIVE));
    let kept = manifest.seconds("timeShiftBufferDepth").unwrap_or(DEFAULT_LIVE_WINDOW);
    let total = manifest.seconds("mediaPresentationDuration");
    let mut budget = SegmentBudget::default();
    let periods = manifest.all("period");
    let mut start = 0.0;
    for (index, period) in periods.iter().enumerate() {
        start = period.seconds("start").unwrap_or(start);
        let end = periods.get(index + 1).map_or(total, |next| next.seconds("start"));
        let length = period.seconds("duration").or(end.map(|end| end - start));
        let window = match live {
            None => Window { from: 0.0, to: length.unwrap_or(0.0), is_live: false },
            Some(now) => {
                let now = now.map_or(0.0, |now| now - start);
                Window { from: (now - kept).max(0.0), to: now.min(length.unwrap_or(now)), is_live: true }
            }
        };
        if let Some(remote) = period.value("xlink:href") {
            remote.add(Use::embed("dash/period"), sink);
        }
        let base = period.base(&base);
        for set in period.all("adaptationset") {
            let base = set.base(&base);
            for representation in renditions(set, options) {
                if !budget.take(sink) {
                    return;
                }
                let segments = Segments { levels: [representation, set, period], window };
                let is_segmented =
                    segments.report(&mut budget, &mut sink.against(&representation.base(&base)));
                if let (false, Some(file)) = (is_segmented, representation.base_url()) {
                    file.add(SEGMENT, &mut sink.against(&base));
                } else if let (false, Some(file)) = (is_segmented, set.base_url()) {
                    sink.add(base.url.as_str(), file.span.clone(), SEGMENT);
                }
            }
        }
        start += length.unwrap_or(0.0);
    }
}

fn renditions<'a>(set: &'a Node, options: &Options) -> Vec<&'a Node> {
    let all = set.all("representation").iter();
    let is_trick_mode =
        |property: &Node| property.get("schemeIdUri").is_some_and(|id| id.ends_with("trickmode"));
    if options.all_renditions {
        all.collect()
    } else if set.all("essentialproperty").iter().any(is_trick_mode) {
        Vec::new()
    } else {
        all.max_by_key(|rendition| (rendition.number("bandwidth"), rendition.number("height")))
            .into_iter()
            .collect()
    }
}

/// How long a live stream had run when the server sent its manifest.
fn live_seconds(manifest: &Node, document: &Document) -> Option<f64> {
    let sent = header_values(document.headers.iter().copied(), "date")
        .map(<[u8]>::trim_ascii)
        .find_map(|date| jiff::fmt::rfc2822::DateTimeParser::new().parse_timestamp(date).ok());
    let now = sent.or_else(|| manifest.time("publishTime"))?;
    Some(now.duration_since(manifest.time("availabilityStartTime")?).as_secs_f64())
}

fn parse(xml: &str, sink: &mut Sink) -> Node {
    let owned = |value: Value| Value { text: value.text.into_owned().into(), span: value.span };
    let mut open = vec![Node::default()];
    let mut count = 0;
    read(xml, sink, |event, sink| match event {
        Event::Open(element) => {
            // Attributes are read again for each segment.
            let attributes = element
                .attributes()
                .filter(|(_, value)| value.text.len() <= MAX_URL)
                .map(|(name, value)| (Name::new(name.as_bytes()), owned(value)));
            open.push(Node {
                name: Name::new(element.name.local()),
                attributes: attributes.collect(),
                ..Node::default()
            });
        }
        Event::Text(_, value) => {
            if let Some(node) = open.last_mut() {
                node.text = Some(owned(value));
            }
        }
        Event::Close => {
            let (Some(mut node), Some(parent)) = (open.pop(), open.last_mut()) else { return };
            node.children.sort_by_key(|child| child.name);
            count += 1 + node.attributes.len() / 8;
            if count <= MAX_ELEMENTS || !node.children.is_empty() {
                parent.children.push(node);
            } else {
                sink.note("too-many-segments");
            }
        }
    });
    open.pop().unwrap_or_default()
}
