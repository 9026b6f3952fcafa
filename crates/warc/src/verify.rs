//! Checks a whole file in one pass: structure, required fields, gzip CRCs and digests.

use std::fs::File;
use std::io::{self, BufRead, Read};
use std::path::Path;

use sha2::{Digest as _, Sha256};

use crate::checksum::Checksum;
use crate::http::{self, HttpHead};
use crate::index::{Draft, EMPTY, SHARED_MEMBER};
use crate::stream::{drain, read_buffered};
use crate::{Damage, IndexEntry, Reader, Record};

const MAX_DAMAGE: usize = 100;

/// What [`verify_file`] found.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Verified {
    /// Records of any type that could be read to their end.
    pub records: u64,
    /// The SHA-256 of the whole file, in lower-case hex.
    pub sha256: String,
    /// Empty for a sound file. After 100 items, a last one counts the rest.
    pub damage: Vec<Damage>,
}

/// Checks a WARC or ARC file, and gives `each` the entries that [`index_file`](crate::index_file) would.
/// An error means that the file could not be read at all, or not to its end.
///
/// The digest of a chunked payload may cover the bytes with or without their framing, since tools
/// differ. Payload digests of revisits and of segmented records describe other records, and are not checked.
pub fn verify_file(path: &Path, each: impl FnMut(IndexEntry)) -> io::Result<Verified> {
    verify_from(File::open(path)?, each)
}

/// Like [`verify_file`], for a file from any source.
pub fn verify_from(file: impl Read, mut each: impl FnMut(IndexEntry)) -> io::Result<Verified> {
    let mut file = HashedFile { file, hasher: Sha256::new(), failure: None };
    let mut reader = Reader::new(&mut file);
    let mut findings = Findings::default();
    while let Some(record) = reader.next_record().transpose() {
        match record.and_then(|record| check_record(record, &mut findings)) {
            Ok(entry) => entry.into_iter().for_each(&mut each),
            Err(damage) => findings.add(damage),
        }
    }
    if let Some(failure) = file.failure {
        return Err(failure);
    }
    let Findings { records, mut damage, unlisted, .. } = findings;
    if records == 0 && damage.is_empty() {
        damage.push(Damage::new(0, EMPTY));
    }
    if let Some((offset, count)) = unlisted {
        damage.push(Damage::new(offset, format!("{count} more from here on, not listed")));
    }
    Ok(Verified { records, sha256: data_encoding::HEXLOWER.encode(&file.hasher.finalize()), damage })
}

#[derive(Default)]
struct Findings {
    records: u64,
    damage: Vec<Damage>,
    /// The offset of the first damage past the cap, and how many there were.
    unlisted: Option<(u64, u64)>,
    last_shared_member: Option<u64>,
}

impl Findings {
    fn add(&mut self, damage: Damage) {
        if self.damage.len() < MAX_DAMAGE {
            self.damage.push(damage);
        } else {
            self.unlisted.get_or_insert((damage.offset, 0)).1 += 1;
        }
    }
}

/// An error is damage that kept the record from being read; the rest goes to `findings`.
fn check_record(
    mut record: Record<'_, impl Read>,
    findings: &mut Findings,
) -> Result<Option<IndexEntry>, Damage> {
    let offset = record.offset();
    let mut draft = Draft::new(&record);
    let mut problems = field_problems(&record);
    problems
        .extend(digest_problems(&mut record, draft.as_mut()).map_err(|error| Damage::new(offset, error))?);
    let length = record.finish()?;
    findings.records += 1;
    if length.is_none() && findings.last_shared_member.replace(offset) != Some(offset) {
        findings.add(Damage::new(offset, SHARED_MEMBER));
    }
    for problem in problems {
        findings.add(Damage { offset, problem });
    }
    Ok(draft.zip(length).map(|(draft, length)| draft.finish(length)))
}

fn field_problems(record: &Record<'_, impl Read>) -> Vec<String> {
    let for_all: &[&str] = if record.is_arc() { &[] } else { &["WARC-Type", "WARC-Record-ID", "WARC-Date"] };
    let for_kind: &[&str] = match record.kind() {
        "request" | "response" | "resource" | "conversion" => &["WARC-Target-URI"],
        "revisit" if record.field("WARC-Profile").is_some_and(|uri| uri.contains("identical-payload")) => {
            &["WARC-Target-URI", "WARC-Payload-Digest"]
        }
        "revisit" => &["WARC-Target-URI", "WARC-Profile"],
        "continuation" => &["WARC-Target-URI", "WARC-Segment-Origin-ID", "WARC-Segment-Number"],
        _ => &[],
    };
    let is_missing = |name: &&&str| matches!(record.field(name), None | Some("" | "<>"));
    let missing = for_all.iter().chain(for_kind).filter(is_missing);
    let mut problems: Vec<_> = missing.map(|name| format!("the record has no {name}")).collect();
    if record.field("WARC-Date").is_some_and(|date| !date.is_empty()) && record.date().is_none() {
        problems.push("WARC-Date is not a date".to_owned());
    }
    problems
}

/// Reads the block to its end.
fn digest_problems<R: Read>(
    record: &mut Record<'_, R>,
    draft: Option<&mut Draft>,
) -> io::Result<Vec<String>> {
    let has_payload = record.kind() != "revisit" && record.field("WARC-Segment-Number").is_none();
    let stated = record.field("WARC-Payload-Digest").filter(|_| has_payload);
    let (framed, dechunked) = (stated.and_then(Checksum::new), stated.and_then(Checksum::new));
    let whole = record.field("WARC-Block-Digest").and_then(Checksum::new);
    let (holds_http, is_request) = (http::is_held_by(record), record.kind() == "request");

    let mut block = Tap { record, whole, in_payload: false, framed, draft };
    let mut start = Vec::new();
    let head = match (holds_http, is_request) {
        (false, _) => None,
        (true, true) => Some(HttpHead::read_request(&mut block)?),
        (true, false) => HttpHead::read_response(&mut block, &mut start)?,
    };
    if let (Some(head), Some(draft)) = (&head, &mut block.draft) {
        draft.set_head(head);
    }
    block.in_payload = true;
    add_payload(&mut block.framed, &mut block.draft, &start);
    let matches_dechunked = match dechunked {
        Some(payload) if head.as_ref().is_some_and(HttpHead::is_chunked) => {
            http::matches_dechunked(&mut block, payload)?
        }
        _ => false,
    };
    drain(&mut block, |_| {})?;

    let Tap { record, whole, framed, .. } = block;
    let block_wrong = whole.is_some_and(|whole| !whole.matches());
    let payload_wrong = framed.is_some_and(|framed| !framed.matches()) && !matches_dechunked;
    let mismatch = |part: &str, field: &str| {
        let target: String = record.target().unwrap_or("the record").chars().take(200).collect();
        format!("the {part} of {} does not match its {field}", target.escape_debug())
    };
    let block_problem = block_wrong.then(|| mismatch("block", "WARC-Block-Digest"));
    let payload_problem = payload_wrong.then(|| mismatch("payload", "WARC-Payload-Digest"));
    Ok(block_problem.into_iter().chain(payload_problem).collect())
}

/// A block that hashes whatever is consumed from it.
struct Tap<'a, B> {
    record: B,
    whole: Option<Checksum>,
    in_payload: bool,
    framed: Option<Checksum>,
    draft: Option<&'a mut Draft>,
}

fn add_payload(framed: &mut Option<Checksum>, draft: &mut Option<&mut Draft>, bytes: &[u8]) {
    if let Some(framed) = framed {
        framed.update(bytes);
    }
    if let Some(draft) = draft {
        draft.add_payload(bytes);
    }
}

impl<B: BufRead> BufRead for Tap<'_, B> {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        self.record.fill_buf()
    }

    fn consume(&mut self, count: usize) {
        // Bytes that are being consumed are buffered, so this reads nothing and cannot fail.
        if count > 0
            && let Ok(bytes) = self.record.fill_buf()
        {
            if let Some(whole) = &mut self.whole {
                whole.update(&bytes[..count]);
            }
            if self.in_payload {
                add_payload(&mut self.framed, &mut self.draft, &bytes[..count]);
            }
        }
        self.record.consume(count);
    }
}

impl<B: BufRead> Read for Tap<'_, B> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        read_buffered(self, buffer)
    }
}

/// Keeps a failure of the disk apart from damage to the content.
struct HashedFile<R> {
    file: R,
    hasher: Sha256,
    failure: Option<io::Error>,
}

impl<R: Read> Read for HashedFile<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        match self.file.read(buffer) {
            Ok(count) => {
                self.hasher.update(&buffer[..count]);
                Ok(count)
            }
            Err(error) if error.kind() == io::ErrorKind::Interrupted => Err(error),
            Err(error) => Err(self.failure.insert(error).kind().into()),
        }
    }
}
