//! Reads into the history whatever the collection's WARCs hold beyond it.

use std::io::{self, Read};

use hashbrown::HashSet;
use messor_collection::{Collection, Context, MANIFEST, writer_of};
use messor_model::essence;
use messor_warc::{GRANTED_FIELD, HttpHead, POST_QUERY_FIELD, Reader, Record, RecordId};
use tracing::{info, warn};

use crate::capture::{BLOCK_FIELD, Listing, NOT_MODIFIED, Original, PastCapture, Validators, parse_digest};
use crate::error::Result;
use crate::head::LOST;
use crate::writer::HistoryWriter;

/// Catching up on more than this is worth a word.
const NOTICEABLE: u64 = 500 << 20;

/// A reader of records takes a failed read for damage, and this tells the two apart.
struct Watched {
    bytes: Box<dyn Read>,
    failure: Option<io::Error>,
}

impl Read for Watched {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.bytes.read(buffer).map_err(|error| self.failure.insert(error).kind().into())
    }
}

impl HistoryWriter {
    /// Every file must be as long as its last commit. Stops early if that is wanted.
    pub fn catch_up(&mut self, collection: &Collection, wants_stop: impl Fn() -> bool) -> Result<()> {
        self.write_off_losses(collection)?;
        let harvests = collection.harvests()?;
        let writers: HashSet<(&str, &str)> =
            harvests.iter().map(|harvest| (&*harvest.name, &*harvest.tag)).collect();
        let mut unread = Vec::new();
        let receipts = collection.receipts()?;
        for file in collection.warcs()? {
            let (path, name) = (collection.archive().join(&file), file.trim_end_matches(".open"));
            let from = self.head.absorbed.get(name).copied().unwrap_or(0);
            let uploaded = receipts.get(name).map_or(0, |receipt| receipt.size);
            let length = path.metadata().map_or(uploaded, |file| file.len());
            if from < length && writer_of(name).is_some_and(|writer| writers.contains(&writer)) {
                unread.push((path, name.to_owned(), from..length));
            }
        }
        if unread.iter().map(|(_, _, range)| range.end - range.start).sum::<u64>() > NOTICEABLE {
            info!("Reading {} WARC files into the history of captures", unread.len());
        }
        for (path, name, range) in unread.iter().take_while(|_| !wants_stop()) {
            let failure = match collection.read_warc(name, range.start) {
                Ok(bytes) => self.absorb(Watched { bytes, failure: None }, name, range.start)?,
                Err(error) => Some(error),
            };
            match failure {
                // A store that is away must not stop the harvest. The next one tries again.
                Some(error) if !path.exists() => {
                    warn!("what {name} holds may be stored again, since it cannot be read: {error}")
                }
                Some(error) => Err(error).cannot("read", path)?,
                None => self.absorbed(name, range.end),
            }
        }
        self.save()
    }

    /// A finished WARC may be moved away, and the manifest then still lists it.
    fn write_off_losses(&mut self, collection: &Collection) -> Result<()> {
        let (finished, uploaded, mut away) = (collection.manifested()?, collection.receipts()?, 0);
        for (name, &size) in self.head.absorbed.iter().filter(|(_, size)| **size != LOST) {
            let fault = match collection.size_on_disk(name) {
                Some(now) if now < size => format!("has {now} bytes, but {size} were written to it"),
                None if uploaded.contains_key(name) => continue,
                None if !finished.contains(name) => "is gone".to_owned(),
                now => {
                    away += u64::from(now.is_none());
                    continue;
                }
            };
            warn!("{name} {fault}; what it held is stored again when it is met");
            self.newly_lost.push(name.clone());
        }
        self.newly_lost.clone().iter().for_each(|name| self.absorbed(name, LOST));
        if away > 0 {
            info!(
                "The manifest lists WARC files that are not in archive/ ({away}), and revisits may refer to them; if \
                 they are lost, remove their lines from {MANIFEST}"
            );
        }
        Ok(())
    }

    /// A capture's metadata record comes last, so one that is damaged anywhere is passed over.
    /// Gives the error, if any, that kept the file from being read to its end.
    fn absorb(&mut self, mut file: Watched, name: &str, from: u64) -> Result<Option<io::Error>> {
        let mut reader = Reader::starting_at(&mut file, from);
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
                "metadata" if record.is_harvest_file() || record.target().is_none() => capture = None,
                "metadata" => {
                    let mut text = String::new();
                    let is_sound = record.read_to_string(&mut text).is_ok();
                    let field =
                        |name| text.lines().find_map(|line| line.strip_prefix(name)?.strip_prefix(": "));
                    if let Some(past) = capture.take().filter(|_| is_sound && field(BLOCK_FIELD).is_none()) {
                        let mut kinds = [Listing::News, Listing::Other].into_iter();
                        let listing = kinds.find(|kind| kind.name() == field(Listing::FIELD));
                        self.note(PastCapture { listing: listing.unwrap_or_default(), ..past })?;
                    }
                }
                _ => {}
            }
        }
        Ok(file.failure)
    }

    fn recall(&self, record: &mut Record<'_, impl Read>, warc: &str) -> Result<Option<PastCapture>> {
        let url = record.target().and_then(|url| url.parse::<url::Url>().ok());
        let (Some(url), Some(date), None) = (url, record.date(), record.field(POST_QUERY_FIELD)) else {
            return Ok(None);
        };
        let (is_revisit, milliseconds) = (record.kind() == "revisit", date.as_millisecond());
        if record.field("WARC-Profile") == Some(NOT_MODIFIED) {
            let last = self.history.last_capture(&url)?;
            return Ok(last.map(|last| PastCapture {
                milliseconds,
                original: None,
                ..PastCapture::clone(&last)
            }));
        }
        let cut = record.field("WARC-Truncated").filter(|_| !is_revisit).map(str::to_owned);
        let Ok(Some(head)) = HttpHead::read_response(record, &mut Vec::new()) else { return Ok(None) };
        let is_telling =
            |&status: &u16| PastCapture::is_telling(status) && cut.as_ref().is_none_or(|by| by == "length");
        let Some(status) = head.status.filter(is_telling) else { return Ok(None) };
        let payload = record.field("WARC-Payload-Digest").and_then(parse_digest);
        let length = u64::from(payload != Some(messor_warc::Digest::of(&[]).as_bytes()));
        let payload = payload.filter(|_| cut.is_none() && PastCapture::is_shareable(status, length));
        let id = record.field("WARC-Record-ID").and_then(|id| id.parse::<RecordId>().ok());
        let header = |name: &str| head.fields.get(name).map(str::as_bytes);
        Ok(Some(PastCapture {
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
            validators: Validators::of(|name| header(name).filter(|_| record.field(GRANTED_FIELD).is_none())),
            listing: Listing::No,
        }))
    }
}
