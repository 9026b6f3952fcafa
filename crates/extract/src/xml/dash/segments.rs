//! Lists the segments of one DASH representation from a list, a template or a timeline.

use super::{Node, SEGMENT};
use crate::playlist::SegmentBudget;
use crate::reference::MAX_URL;
use crate::sink::Sink;
use crate::xml::Value;

const MAX_TEMPLATE_PARTS: usize = 32;

/// The part of a period that can be fetched, in seconds from its start.
#[derive(Clone, Copy)]
pub(super) struct Window {
    pub(super) from: f64,
    pub(super) to: f64,
    /// A segment that `to` falls in is not complete yet.
    pub(super) is_live: bool,
}

impl Window {
    /// How many segments of `duration` ticks there are from `start` to the window's end.
    fn count(&self, start: f64, duration: u64, timescale: u64) -> u64 {
        let count = (self.to * timescale as f64 - start) / duration as f64;
        // The margin keeps a rounding error from adding a segment.
        (if self.is_live { count.floor() } else { (count - 1e-6).ceil() }) as u64
    }
}

pub(super) struct Segments<'a> {
    /// The representation, then the elements it inherits from.
    pub(super) levels: [&'a Node; 3],
    pub(super) window: Window,
}

impl<'a> Segments<'a> {
    /// Returns false if the representation is a single file.
    pub(super) fn report(&self, budget: &mut SegmentBudget, sink: &mut Sink) -> bool {
        for kind in ["segmentbase", "segmentlist", "segmenttemplate"] {
            for part in ["initialization", "representationindex"] {
                if let Some(file) = self.inherit(kind, |node| node.all(part).first()?.value("sourceURL")) {
                    file.add(SEGMENT, sink);
                }
            }
        }
        if let Some(template) = self.template("initialization") {
            self.add(template, 0, 0, sink);
        }
        if let Some(template) = self.template("media") {
            self.report_template(template, budget, sink);
            return true;
        }
        let listed =
            self.inherit("segmentlist", |list| Some(list.all("segmenturl")).filter(|all| !all.is_empty()));
        let mut is_segmented = false;
        for segment in listed.unwrap_or_default() {
            if !budget.take(sink) {
                break;
            }
            // Without `media` it is a range of the one file.
            is_segmented |= segment.value("media").is_some();
            ["media", "index"]
                .iter()
                .filter_map(|name| segment.value(name))
                .for_each(|file| file.add(SEGMENT, sink));
        }
        is_segmented
    }

    fn report_template(&self, template: &Value, budget: &mut SegmentBudget, sink: &mut Sink) {
        let setting = |name| self.inherit("segmenttemplate", |node| node.number(name));
        let timescale = setting("timescale").unwrap_or(1);
        let offset = setting("presentationTimeOffset").unwrap_or(0);
        let first_number = setting("startNumber").unwrap_or(1);
        let last_number = setting("endNumber").unwrap_or(u64::MAX);
        // Returns whether to go on.
        let mut add = |index: u64, time: u64| {
            let number = first_number.saturating_add(index);
            let goes_on = number <= last_number && budget.take(sink);
            if goes_on {
                self.add(template, number, time, sink);
            }
            goes_on
        };
        if let Some(timeline) = self.inherit("segmenttemplate", |node| node.all("segmenttimeline").first()) {
            let runs = timeline.all("s");
            let (mut index, mut time) = (0, 0);
            for (position, run) in runs.iter().enumerate() {
                let Some(duration) = run.number("d").filter(|&duration| duration > 0) else { return };
                time = run.number("t").unwrap_or(time);
                let count = match (run.get("r"), runs.get(position + 1).and_then(|next| next.number("t"))) {
                    (Some("-1"), Some(next)) => next.saturating_sub(time).div_ceil(duration),
                    (Some("-1"), None) => self.window.count(time as f64 - offset as f64, duration, timescale),
                    _ => run.number("r").unwrap_or(0).saturating_add(1),
                }
                .max(1);
                // An open-ended run of a live stream reaches back to segments that are gone.
                let gone =
                    (self.window.from * timescale as f64 + offset as f64 - time as f64) / duration as f64;
                let first = if run.get("r") == Some("-1") { (gone as u64).min(count - 1) } else { 0 };
                let time_of = |nth: u64| time.saturating_add(nth.saturating_mul(duration));
                if !(first..count).all(|nth| add(nth.saturating_add(index), time_of(nth))) {
                    return;
                }
                (index, time) = (index.saturating_add(count), time_of(count));
            }
        } else if let Some(duration) = setting("duration").filter(|&duration| duration > 0) {
            let first = (self.window.from * timescale as f64 / duration as f64).ceil() as u64;
            let count = match self.window.count(0.0, duration, timescale) {
                0 if last_number < u64::MAX && !self.window.is_live => u64::MAX,
                count => count,
            };
            let _ =
                (first..count).all(|index| add(index, offset.saturating_add(index.saturating_mul(duration))));
        } else {
            add(0, offset);
        }
    }

    fn inherit<T>(&self, element: &str, get: impl Fn(&'a Node) -> Option<T>) -> Option<T> {
        self.levels.iter().filter_map(|level| level.all(element).first()).find_map(get)
    }

    fn template(&self, name: &str) -> Option<&'a Value<'static>> {
        self.inherit("segmenttemplate", |node| node.value(name))
    }

    fn add(&self, template: &Value, number: u64, time: u64, sink: &mut Sink) {
        if let Some(reference) = self.fill(&template.text, number, time) {
            sink.add(&reference, template.span.clone(), SEGMENT);
        }
    }

    /// Replaces `$Number%03d$` and its like. `None` if the template is malformed.
    fn fill(&self, template: &str, number: u64, time: u64) -> Option<String> {
        let representation = self.levels[0];
        let mut filled = String::new();
        for (position, part) in template.split('$').enumerate() {
            let (name, format) = part.split_once('%').unwrap_or((part, "1d"));
            let padded = |value: u64| {
                let width = usize::from(format.strip_suffix(['d', 'i', 'u'])?.parse::<u8>().unwrap_or(1));
                Some(format!("{value:0width$}"))
            };
            match name {
                _ if position % 2 == 0 => filled.push_str(part),
                "" => filled.push('$'),
                "RepresentationID" => filled.push_str(representation.get("id")?),
                "Bandwidth" => filled.push_str(&padded(representation.number("bandwidth")?)?),
                "Number" => filled.push_str(&padded(number)?),
                "Time" => filled.push_str(&padded(time)?),
                _ => return None,
            }
            if position > MAX_TEMPLATE_PARTS {
                return None;
            }
            // It is dropped as too long, whatever follows.
            if filled.len() > MAX_URL {
                break;
            }
        }
        Some(filled)
    }
}
