//! Makes index entries from records, choosing and describing them as cdxj-indexer does.

use std::io::{self, BufRead, Read};
use std::path::Path;

use crate::http::{self, HttpHead};
use crate::stream::drain;
use crate::{Damage, GRANTED_FIELD, Hasher, IndexEntry, POST_QUERY_FIELD, Reader, Record};

pub(crate) const SHARED_MEMBER: &str =
    "several records share one gzip member, so they cannot be indexed; compress each record on its own";
pub(crate) const EMPTY: &str = "the file holds no records";

/// Gives an entry for each response, revisit, resource and metadata record, in the file's order.
/// Resource and metadata records of type `application/warc-fields` are left out, and so are a harvest's own files.
///
/// The sound records before and after any damage are delivered, and the first damage is returned.
pub fn index_file(path: &Path, each: impl FnMut(IndexEntry)) -> Result<(), Damage> {
    index_from(std::fs::File::open(path), each)
}

/// Like [`index_file`], for a file from any source.
pub fn index_from(file: io::Result<impl Read>, mut each: impl FnMut(IndexEntry)) -> Result<(), Damage> {
    let mut outcome = None;
    for entry in index_records(Reader::new(file.map_err(|error| Damage::unreadable(0, &error))?)) {
        let indexed = entry.map(|entry| entry.into_iter().for_each(&mut each));
        outcome = Some(outcome.unwrap_or(Ok(())).and(indexed));
    }
    outcome.unwrap_or_else(|| Err(Damage::new(0, EMPTY)))
}

/// An item for each record, which is `None` if an index leaves it out, and for each stretch of damage.
pub fn index_records(
    mut reader: Reader<impl Read>,
) -> impl Iterator<Item = Result<Option<IndexEntry>, Damage>> {
    std::iter::from_fn(move || Some(reader.next_record().transpose()?.and_then(index_record)))
}

fn index_record(mut record: Record<'_, impl Read>) -> Result<Option<IndexEntry>, Damage> {
    let offset = record.offset();
    let (listed, mut draft) = (is_listed(&record), Draft::new(&record));
    if let Some(draft) = &mut draft {
        draft.read_block(&mut record).map_err(|error| Damage::new(offset, error))?;
    }
    let length = record.finish()?.ok_or_else(|| Damage::new(offset, SHARED_MEMBER))?;
    if listed && draft.is_none() {
        return Err(Damage::new(offset, "the record lacks a usable WARC-Target-URI or WARC-Date"));
    }
    Ok(draft.map(|draft| draft.finish(length)))
}

fn is_listed(record: &Record<'_, impl Read>) -> bool {
    let holds_fields = record.field("Content-Type") == Some("application/warc-fields");
    match record.kind() {
        "response" | "revisit" => true,
        "resource" => !holds_fields,
        "metadata" => !holds_fields && record.target().is_some() && !record.is_harvest_file(),
        _ => false,
    }
}

/// An entry that is filled in while its record is read.
pub(crate) struct Draft {
    entry: IndexEntry,
    is_revisit: bool,
    holds_http: bool,
    /// Only for a record that states no payload digest.
    payload: Option<Hasher>,
}

impl Draft {
    /// `None` for a record that an index does not list.
    pub(crate) fn new(record: &Record<'_, impl Read>) -> Option<Self> {
        if !is_listed(record) {
            return None;
        }
        let is_revisit = record.kind() == "revisit";
        let mime = match record.kind() {
            "revisit" => Some("warc/revisit".to_owned()),
            "response" => None,
            _ => record.field("Content-Type").map(media_type),
        };
        let digest = record.field("WARC-Payload-Digest").filter(|digest| !digest.is_empty());
        let entry = IndexEntry {
            url: record.target()?.replace(' ', "%20"),
            date: record.date()?,
            mime,
            status: None,
            digest: digest.map(str::to_owned),
            post_query: record.field(POST_QUERY_FIELD).map(str::to_owned),
            is_granted: record.field(GRANTED_FIELD).is_some(),
            offset: record.offset(),
            length: 0,
        };
        let payload = (digest.is_none() && !is_revisit).then(Hasher::new);
        Some(Self { entry, is_revisit, holds_http: http::is_held_by(record), payload })
    }

    fn read_block(&mut self, block: &mut impl BufRead) -> io::Result<()> {
        let mut start = Vec::new();
        if self.holds_http
            && let Some(head) = HttpHead::read_response(block, &mut start)?
        {
            self.set_head(&head);
        }
        match &mut self.payload {
            Some(payload) => drain(start.chain(block), |bytes| payload.update(bytes)),
            None => Ok(()),
        }
    }

    pub(crate) fn set_head(&mut self, head: &HttpHead) {
        self.entry.status = head.status;
        if !self.is_revisit {
            self.entry.mime = head.fields.get("Content-Type").map(media_type);
        }
    }

    pub(crate) fn add_payload(&mut self, bytes: &[u8]) {
        if let Some(payload) = &mut self.payload {
            payload.update(bytes);
        }
    }

    pub(crate) fn finish(self, length: u64) -> IndexEntry {
        let digest = self.payload.map(|payload| payload.finish().to_string()).or(self.entry.digest);
        IndexEntry { digest, length, ..self.entry }
    }
}

fn media_type(content_type: &str) -> String {
    messor_model::essence(content_type.as_bytes()).unwrap_or_default()
}
