//! Copies a WARC without what the access rules withhold.
//!
//! Every record is judged by its own header, since an index lists only some. A record that stays is copied
//! byte for byte, unless it is a harvester's note that names a blocked URL. What cannot be read stays out.

use std::collections::HashSet;
use std::fs::File;
use std::io::{self, BufRead, BufWriter, Read};
use std::iter::Peekable;
use std::path::Path;
use std::sync::LazyLock;

use messor_collection::{Bytes, Capture, Catalog, Index, IoContext, Stamp, WarcCopy};
use messor_text::Selection;
use messor_warc::{LineSorter, Reader, Record};
use regex::bytes::Regex;

use super::index::rewound;
use super::places::Fate;

/// A larger note is not edited, but left out.
const MAX_NOTE: u64 = 16 << 20;

/// The rules as they stood when the export began.
pub(super) struct Withholding<'a> {
    pub(super) index: &'a Index,
    pub(super) newest: Stamp,
    pub(super) selection: &'a Selection,
}

enum Verdict {
    Keep,
    Drop,
    /// With this block.
    Edit(Vec<u8>),
    MakeWhole,
}

impl Withholding<'_> {
    pub(super) fn is_idle(&self) -> io::Result<bool> {
        Ok(self.selection.is_all() && self.index.rules().is_empty() && !self.index.has_closed_grants()?)
    }

    pub(super) fn blocks(&self, capture: &Capture) -> bool {
        self.index.withholds(capture.subject(), capture.filename())
    }

    pub(super) fn withholds(&self, capture: &Capture) -> bool {
        capture.stamp > self.newest || self.blocks(capture)
    }

    pub(super) fn is_named_in(&self, line: &[u8]) -> bool {
        static URL: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(r#"(?i-u)(?:https?|ftp)://[^\s<>"]+"#).expect("the pattern is valid")
        });
        URL.find_iter(line).any(|url| {
            let url = String::from_utf8_lossy(url.as_bytes());
            self.index.rules().blocks(&url)
                || self.index.rules().blocks(url.trim_end_matches(['\'', ',', ';', '.', ')', ']']))
        })
    }

    /// `dropped` has the ids of the records that were left out before.
    fn judge(
        &self,
        record: &mut Record<Bytes>,
        fate: Fate,
        dropped: &HashSet<String>,
    ) -> io::Result<Verdict> {
        // They name every URL, and who asked for what.
        if record.is_harvest_file() {
            return Ok(Verdict::Drop);
        }
        let is_young = record.date().map_or(Stamp::LATEST, Stamp::at) > self.newest;
        let target = record.target().unwrap_or_default().to_owned();
        let holds_capture = matches!(record.kind(), "response" | "revisit" | "resource");
        let ties = ["WARC-Concurrent-To", "WARC-Refers-To", "WARC-Segment-Origin-ID"];
        let is_about_dropped = record.fields().iter().any(|(name, id)| {
            !holds_capture && ties.iter().any(|tie| tie.eq_ignore_ascii_case(name)) && dropped.contains(id)
        });
        let is_unselected = !target.is_empty()
            && !self.selection.may_have(&target, record.date().map_or(Stamp::LATEST, Stamp::at));
        if fate == Fate::Withheld
            || is_unselected
            || is_young
            || is_about_dropped
            || self.index.rules().blocks(&target)
        {
            return Ok(Verdict::Drop);
        }
        let original = record.field("WARC-Refers-To-Target-URI").unwrap_or_default();
        let label = record.field("Content-Type").unwrap_or_default().to_ascii_lowercase();
        match record.kind() {
            "revisit" if fate == Fate::MadeWhole || self.is_named_in(original.as_bytes()) => {
                Ok(Verdict::MakeWhole)
            }
            "request" => self.judge_note(record, true),
            "metadata" | "warcinfo" => self.judge_note(record, label.starts_with("application/warc-fields")),
            // A harvester's log, or its list of what a page loaded.
            "resource" if target.starts_with("metadata:") || target.starts_with("urn:pageinfo:") => {
                self.judge_note(record, false)
            }
            _ => Ok(Verdict::Keep),
        }
    }

    /// A note that `has_fields` loses those that name a blocked URL, such as `Referer` and `via`. Any other goes whole.
    fn judge_note(&self, record: &mut Record<Bytes>, has_fields: bool) -> io::Result<Verdict> {
        let can_edit = has_fields && record.block_length() <= MAX_NOTE;
        let is_request = record.kind() == "request";
        let (mut kept, mut line, mut is_edited) = (Vec::new(), Vec::new(), false);
        for number in 0.. {
            line.clear();
            if record.by_ref().take(MAX_NOTE).read_until(b'\n', &mut line)? == 0 {
                break;
            }
            let is_named = !(is_request && number == 0) && self.is_named_in(&line);
            match (is_named, can_edit) {
                (true, false) => return Ok(Verdict::Drop),
                (true, true) => is_edited = true,
                (false, true) => kept.extend_from_slice(&line),
                (false, false) => {}
            }
            // A request's body is part of what identifies it.
            if is_request && line.trim_ascii().is_empty() {
                record.by_ref().take(if is_edited { MAX_NOTE } else { 0 }).read_to_end(&mut kept)?;
                break;
            }
        }
        Ok(if is_edited { Verdict::Edit(kept) } else { Verdict::Keep })
    }
}

/// Sieves WARCs one after another.
pub(super) struct Sieve<'a, P: Iterator> {
    pub(super) catalog: &'a Catalog,
    pub(super) withholding: &'a Withholding<'a>,
    /// The index's lines, in the order of the WARCs and their records.
    pub(super) places: Peekable<P>,
    pub(super) scratch: &'a Path,
    /// The captures that were kept.
    pub(super) captures: u64,
    /// The stretches that could not be read.
    pub(super) damaged: u64,
}

impl<P: Iterator<Item = io::Result<(Fate, Capture)>>> Sieve<'_, P> {
    /// Adds the kept captures to `lines`, as lying in `member`. `None` if the file has nothing left to tell.
    pub(super) fn copy(
        &mut self,
        name: &str,
        member: &str,
        lines: &mut LineSorter,
    ) -> io::Result<Option<File>> {
        let mut reader = Reader::new(self.catalog.warcs.read(name, 0..u64::MAX)?);
        let out = BufWriter::with_capacity(64 << 10, tempfile::tempfile_in(self.scratch)?);
        let mut copy = WarcCopy::new(self.catalog.warcs.read(name, 0..u64::MAX)?, out, self.scratch)?;
        let (mut dropped, mut has_content) = (HashSet::new(), false);
        while let Some(record) = reader.next_record().transpose() {
            let Ok(mut record) = record else {
                self.damaged += 1;
                continue;
            };
            let (offset, fields) = (record.offset(), record.fields().clone());
            let mut places = self.places_until(name, offset)?;
            places.retain(|(_, capture)| capture.offset == offset);
            let fate = places.iter().map(|(fate, _)| *fate).find(|fate| *fate != Fate::Kept);
            let verdict = self.withholding.judge(&mut record, fate.unwrap_or(Fate::Kept), &dropped);
            let is_info = record.kind() == "warcinfo";
            let (Ok(verdict), Ok(Some(length))) = (verdict, record.finish()) else {
                self.damaged += 1;
                continue;
            };
            let start = copy.size();
            let revisit = places.first().map(|(_, capture)| capture.clone());
            let (length, described) = match verdict {
                Verdict::Keep => (copy.add_unchanged(offset, length).cannot("read", name)?, Vec::new()),
                Verdict::Edit(block) => (copy.add_edited(&fields, &block)?, Vec::new()),
                Verdict::MakeWhole
                    if let Some(stored) = revisit.map_or(Ok(None), |it| self.catalog.stored(it))? =>
                {
                    copy.add_whole(&fields, stored, |line| !self.withholding.is_named_in(line))?
                }
                _ => {
                    dropped.extend(fields.get("WARC-Record-ID").map(str::to_owned));
                    continue;
                }
            };
            has_content |= !is_info;
            for (_, mut capture) in places {
                let place = [
                    ("filename", member.into()),
                    ("offset", start.to_string()),
                    ("length", length.to_string()),
                ];
                capture.fields.extend(
                    described.iter().cloned().chain(place).map(|(name, it)| (name.into(), it.into())),
                );
                lines.push(capture.line().as_bytes())?;
                self.captures += 1;
            }
        }
        self.places_until(name, u64::MAX)?;
        if reader.has_failed() {
            return Err("reading failed part of the way through").cannot("read", name);
        }
        has_content.then(|| rewound(copy.finish())).transpose()
    }

    fn places_until(&mut self, name: &str, offset: u64) -> io::Result<Vec<(Fate, Capture)>> {
        let is_due = |place: &P::Item| {
            !place.as_ref().is_ok_and(|(_, it)| it.filename() != name || it.offset > offset)
        };
        std::iter::from_fn(|| self.places.next_if(is_due)).collect()
    }
}
