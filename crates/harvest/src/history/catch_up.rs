//! Reads into the history whatever the collection's WARCs hold beyond it.

use std::io::Read;
use std::path::Path;

use messor_warc::{HttpHead, POST_QUERY_FIELD, Reader, Record, RecordId};

use super::{Listing, Memory, Original, Scribe, Validators, parse_digest};
use crate::capture::{BLOCK_FIELD, NOT_MODIFIED, essence};
use crate::collection::{Collection, names_in};
use crate::error::{Context, Result};
use crate::run::Observer;

/// Catching up on more than this is worth a word.
const NOTICEABLE: u64 = 500 << 20;

impl Scribe {
    /// Every file must be as long as its last commit. Stops early if the observer wants that.
    pub(crate) fn catch_up(&mut self, collection: &Collection, observer: &dyn Observer) -> Result<()> {
        let prefixes: Vec<String> =
            collection.harvests()?.iter().map(|harvest| harvest.warc_prefix()).collect();
        let mut unread = Vec::new();
        for file in names_in(&collection.archive())? {
            let (path, name) = (collection.archive().join(&file), file.trim_end_matches(".open"));
            let from = self.head.absorbed.get(name).copied().unwrap_or(0);
            let length = path.metadata().map_or(0, |file| file.len());
            if from < length && prefixes.iter().any(|prefix| name.starts_with(prefix)) {
                unread.push((path, name.to_owned(), from..length));
            }
        }
        if unread.iter().map(|(_, _, range)| range.end - range.start).sum::<u64>() > NOTICEABLE {
            observer.tell(&format!("Reading {} WARC files into the history of captures", unread.len()));
        }
        for (path, name, range) in unread.iter().take_while(|_| !observer.wants_stop()) {
            self.absorb(path, name, range.start)?;
            self.absorbed(name, range.end);
        }
        self.save()
    }

    /// A capture's metadata record comes last, so one that is damaged anywhere is passed over.
    fn absorb(&mut self, path: &Path, name: &str, from: u64) -> Result<()> {
        let mut reader = Reader::open_at(path, from).cannot("read", path)?;
        let mut capture = None;
        while let Some(record) = reader.next_record().transpose() {
            let Ok(mut record) = record else {
                capture = None;
                continue;
            };
            match record.kind() {
                "response" | "revisit" => {
                    if self.has_batch() {
                        self.absorbed(name, record.offset());
                        self.save()?;
                    }
                    capture = self.recall(&mut record, name)?.filter(|_| record.finish().is_ok());
                }
                "metadata" => {
                    let mut text = String::new();
                    let is_sound = record.read_to_string(&mut text).is_ok();
                    let field =
                        |name| text.lines().find_map(|line| line.strip_prefix(name)?.strip_prefix(": "));
                    if let Some(memory) = capture.take().filter(|_| is_sound && field(BLOCK_FIELD).is_none())
                    {
                        let mut kinds = [Listing::News, Listing::Other].into_iter();
                        let listing = kinds.find(|kind| kind.name() == field(Listing::FIELD));
                        self.note(Memory { listing: listing.unwrap_or_default(), ..memory })?;
                    }
                }
                _ => {}
            }
        }
        Ok(())
    }

    fn recall(&self, record: &mut Record<'_, impl Read>, warc: &str) -> Result<Option<Memory>> {
        let url = record.target().and_then(|url| url.parse::<url::Url>().ok());
        let (Some(url), Some(date), None) = (url, record.date(), record.field(POST_QUERY_FIELD)) else {
            return Ok(None);
        };
        let (is_revisit, milliseconds) = (record.kind() == "revisit", date.as_millisecond());
        if record.field("WARC-Profile") == Some(NOT_MODIFIED) {
            let last = self.history.last_capture(&url)?;
            return Ok(last.map(|last| Memory { milliseconds, original: None, ..Memory::clone(&last) }));
        }
        let cut = record.field("WARC-Truncated").filter(|_| !is_revisit).map(str::to_owned);
        let Ok(Some(head)) = HttpHead::read_response(record, &mut Vec::new()) else { return Ok(None) };
        let is_telling =
            |&status: &u16| Memory::is_telling(status) && cut.as_ref().is_none_or(|by| by == "length");
        let Some(status) = head.status.filter(is_telling) else { return Ok(None) };
        let payload = record.field("WARC-Payload-Digest").and_then(parse_digest);
        let length = u64::from(payload != Some(messor_warc::Digest::of(&[]).as_bytes()));
        let payload = payload.filter(|_| cut.is_none() && Memory::is_shareable(status, length));
        let id = record.field("WARC-Record-ID").and_then(|id| id.parse::<RecordId>().ok());
        let header = |name: &str| head.fields.get(name).map(str::as_bytes);
        Ok(Some(Memory {
            url: url.into(),
            milliseconds,
            status,
            original: payload.filter(|_| !is_revisit).map(|_| Original {
                id: id.map(|id| id.as_bytes()),
                place: Some((warc.to_owned(), record.offset())),
                chunked: head.is_chunked(),
            }),
            payload,
            // Only the trap rules use it, to which the head's few bytes make no difference.
            length: record.block_length(),
            media_type: header("content-type").and_then(essence).unwrap_or_default(),
            validators: Validators::of(header),
            listing: Listing::No,
        }))
    }
}
