//! Links in PDF files: URI actions, actions that open another file, and URLs in the text.
//!
//! The file is read from its start and its cross-reference table is ignored, so a cut or damaged file
//! gives what it holds, in one pass and without following references: `lopdf` and `hayro-syntax` both
//! refuse a whole file whose download was cut before its catalogue. A file that opens without a
//! password is decrypted.

mod printed;
mod syntax;

use std::collections::BTreeMap;
use std::str::FromStr;
use std::sync::LazyLock;

use foldhash::HashSet;
use lopdf::encryption::decrypt_object;
use lopdf::{Dictionary, Document, EncryptionState, Object, ObjectId, Stream};
use memchr::memmem;

use crate::guess::{self, Evidence};
use crate::reference::{MAX_URL, Use};
use crate::sink::Sink;
use crate::{MAX_BODY, ascii};

/// The memory of all objects that are kept grows with the file's size, between these.
const LEAST_KEPT: usize = 16 << 20;
const MOST_KEPT: usize = 256 << 20;
/// About what an object takes, with its key and its place in a dictionary.
const OBJECT_SIZE: usize = 200;
const MAX_OBJECT_STREAM: usize = 8 << 20;
const TOO_LARGE: &str = "pdf-too-large";

pub(crate) fn scan(file: &[u8], sink: &mut Sink) {
    // A link that is packed into 30 bytes takes over 1 kB.
    let room = file.len().saturating_mul(64).saturating_add(LEAST_KEPT).min(MOST_KEPT);
    let mut objects = Objects { room, ..Objects::default() };
    objects.read(file);
    if let Some(state) = objects.encryption(file) {
        let Ok(state) = state else { return sink.note("pdf-encrypted") };
        for (id, kept) in &mut objects.kept {
            if decrypt_object(&state, *id, &mut kept.object).is_err() {
                kept.object = Object::Null;
            }
        }
    }
    objects.unpack_streams();
    sink.note_if(objects.note);

    let mut in_order: Vec<_> = objects.kept.values().collect();
    in_order.sort_by_key(|kept| kept.position);
    let declared = in_order
        .iter()
        .find_map(|kept| dictionaries(&kept.object).find_map(|found| objects.string(found, b"Base")));
    let base = declared.and_then(|base| sink.base.declared(&text(base))).unwrap_or_else(|| sink.base.clone());
    let mut sink = sink.against(&base);
    let mut seen = HashSet::default();
    for kept in in_order {
        let targets: Vec<_> =
            dictionaries(&kept.object).filter_map(|action| objects.target(action)).collect();
        // Any number of actions may refer to one long string.
        for (target, context) in targets.into_iter().filter(|(target, _)| seen.insert(target.as_ptr())) {
            let target = text(target);
            // Viewers take a bare `www.` name for a site.
            if ascii::starts_with(&target, "www.") {
                sink.add(&format!("http://{target}"), 0..0, Use::link(context));
            } else if guess::is_absolute(&target) || guess::is_url(&target, Evidence::Named) {
                sink.add(&target, 0..0, Use::link(context));
            }
        }
    }
    objects.printed.scan(&mut sink.unplaced());
}

struct KeptObject {
    object: Object,
    /// Where it, or the stream that holds it, stands in the file.
    position: usize,
}

/// The objects that may bear on links. A later one replaces an earlier one of the same number.
#[derive(Default)]
struct Objects {
    kept: BTreeMap<ObjectId, KeptObject>,
    printed: printed::Printed,
    room: usize,
    note: Option<&'static str>,
}

impl Objects {
    fn read(&mut self, file: &[u8]) {
        let stream_ends = memmem::Finder::new("endstream");
        let mut next = next_object(file, 0);
        while let Some((id, start)) = next {
            // A damaged object must not swallow those after it.
            next = next_object(file, start);
            let text = &file[start..next.map_or(file.len(), |(_, start)| start)];
            match syntax::object(text) {
                Some((Object::Dictionary(header), Some(offset))) => {
                    let rest = &file[start + offset..];
                    let content = &rest[..stream_ends.find(rest).unwrap_or(rest.len())];
                    let end = start + offset + content.len();
                    if next.is_some_and(|(_, start)| start <= end) {
                        next = next_object(file, end);
                    }
                    if header.has_type(b"ObjStm") {
                        let object = Object::Stream(stream(header, content));
                        self.keep(id, KeptObject { object, position: start });
                    } else if self.printed.wants(&header) {
                        self.printed.add(stream(header, content));
                    }
                }
                Some((object, _)) => self.keep(id, KeptObject { object, position: start }),
                None if text.len() > syntax::MAX_OBJECT => self.note = Some(TOO_LARGE),
                None => {}
            }
        }
    }

    fn keep(&mut self, id: ObjectId, mut kept: KeptObject) {
        if self.kept.get(&id).is_some_and(|newer| newer.position > kept.position) {
            return;
        }
        prune(&mut kept.object);
        let is_wanted = |found: &Dictionary| {
            [&b"URI"[..], b"Base", b"FS"].iter().any(|key| found.has(key))
                || found.get(b"F").is_ok_and(|file| file.as_i64().is_err())
                || is_encryption(found)
        };
        if !matches!(kept.object, Object::String(..) | Object::Stream(_))
            && !dictionaries(&kept.object).any(is_wanted)
        {
            self.kept.remove(&id);
        } else if let Some(room) = self.room.checked_sub(size_of_object(&kept.object)) {
            self.room = room;
            self.kept.insert(id, kept);
        } else {
            self.note = Some(TOO_LARGE);
        }
    }

    /// `None` if the file is not encrypted.
    fn encryption(&self, file: &[u8]) -> Option<lopdf::Result<EncryptionState>> {
        let (&id, settings) =
            self.kept.iter().find(|(_, kept)| kept.object.as_dict().is_ok_and(is_encryption))?;
        let mut document = Document::new();
        document.objects.insert(id, settings.object.clone());
        document.trailer.set("Encrypt", id);
        let mut file_ids =
            memmem::rfind_iter(file, "/ID").take(4).filter_map(|at| Some(syntax::object(&file[at + 3..])?.0));
        if let Some(file_id) = file_ids.find(|found| found.as_array().is_ok()) {
            document.trailer.set("ID", file_id);
        }
        Some(document.authenticate_password("").and_then(|()| EncryptionState::decode(&document, "")))
    }

    fn unpack_streams(&mut self) {
        let streams: Vec<_> = self.kept.extract_if(.., |_, kept| kept.object.as_stream().is_ok()).collect();
        let mut room = MAX_BODY;
        for (_, KeptObject { object, position, .. }) in streams {
            let Object::Stream(stream) = object else { continue };
            let limit = room.min(MAX_OBJECT_STREAM);
            let content = match stream.dict.has(b"Filter") {
                true => stream.decompressed_content_with_limit(limit),
                false => Ok(stream.content),
            };
            room = room.saturating_sub(content.as_ref().map_or(limit, Vec::len));
            match content {
                Ok(content) => self.read_stream(&stream.dict, &content, position),
                Err(lopdf::Error::Decompress(lopdf::DecompressError::MemoryLimitExceeded { .. })) => {
                    self.note = Some(TOO_LARGE)
                }
                Err(_) => self.note = Some(crate::decode::CORRUPT),
            }
        }
    }

    /// An object stream starts with pairs of a number and an offset, and the objects follow.
    fn read_stream(&mut self, header: &Dictionary, content: &[u8], position: usize) {
        let first =
            header.get(b"First").and_then(Object::as_i64).ok().and_then(|first| usize::try_from(first).ok());
        let Some((index, bodies)) = first.and_then(|first| content.split_at_checked(first)) else { return };
        let words = index.split(|&byte| byte <= b' ').filter(|word| !word.is_empty());
        let mut numbers = words.map_while(|word| str::from_utf8(word).ok()?.parse::<u32>().ok());
        let entry = || Some((numbers.next()?, numbers.next()? as usize));
        let mut entries = std::iter::from_fn(entry).peekable();
        while let Some((number, start)) = entries.next() {
            // Offsets must increase, so nothing is read twice.
            let Some(body) = bodies.get(start..entries.peek().map_or(bodies.len(), |next| next.1)) else {
                return;
            };
            if let Some((object, _)) = syntax::object(body) {
                self.keep((number, 0), KeptObject { object, position });
            }
        }
    }

    fn target<'a>(&'a self, action: &'a Dictionary) -> Option<(&'a [u8], &'static str)> {
        let name = |key| action.get(key).and_then(Object::as_name).unwrap_or_default();
        match name(b"S") {
            b"GoToR" | b"Launch" => {
                let named = || self.string(self.get(action, b"F")?.as_dict().ok()?, b"F");
                self.string(action, b"F").or_else(named).zip(Some("pdf/file"))
            }
            _ => self.string(action, b"URI").zip(Some("pdf/uri")),
        }
    }

    fn get<'a>(&'a self, dictionary: &'a Dictionary, key: &[u8]) -> Option<&'a Object> {
        match dictionary.get(key).ok()? {
            Object::Reference(id) => self.kept.get(id).map(|kept| &kept.object),
            direct => Some(direct),
        }
    }

    fn string<'a>(&'a self, dictionary: &'a Dictionary, key: &[u8]) -> Option<&'a [u8]> {
        self.get(dictionary, key)?.as_str().ok().filter(|bytes| bytes.len() <= 2 * MAX_URL)
    }
}

fn text(string: &[u8]) -> String {
    encoding_rs::UTF_8.decode(string).0.trim_matches(|c| c <= ' ').to_owned()
}

/// The first object after `from`, and where its value starts.
fn next_object(file: &[u8], from: usize) -> Option<(ObjectId, usize)> {
    static KEYWORD: LazyLock<memmem::Finder> = LazyLock::new(|| memmem::Finder::new("obj"));
    KEYWORD.find_iter(&file[from..]).find_map(|at| Some((id_before(&file[from..from + at])?, from + at + 3)))
}

/// The `12 0` of `12 0 obj`.
fn id_before(text: &[u8]) -> Option<ObjectId> {
    let text = &text[text.len().saturating_sub(32)..];
    let (rest, generation) = last_number(text)?;
    Some((last_number(rest)?.1, generation))
}

fn last_number<T: FromStr>(text: &[u8]) -> Option<(&[u8], T)> {
    let text = &text[..=text.iter().rposition(|&byte| byte > b' ')?];
    let digits = text.iter().rev().take_while(|byte| byte.is_ascii_digit()).count();
    let (rest, digits) = text.split_at(text.len() - digits);
    Some((rest, str::from_utf8(digits).ok()?.parse().ok()?))
}

/// `content` is all that lies between `stream` and `endstream`.
fn stream(header: Dictionary, content: &[u8]) -> Stream {
    let content = content.strip_prefix(b"\r").unwrap_or(content);
    let content = content.strip_prefix(b"\n").unwrap_or(content);
    let declared =
        header.get(b"Length").and_then(Object::as_i64).ok().and_then(|length| usize::try_from(length).ok());
    let without_line_end = || {
        let content = content.strip_suffix(b"\n").unwrap_or(content);
        content.strip_suffix(b"\r").unwrap_or(content)
    };
    Stream::new(
        header,
        declared.and_then(|length| content.get(..length)).unwrap_or_else(without_line_end).to_vec(),
    )
}

fn is_encryption(dictionary: &Dictionary) -> bool {
    dictionary.has(b"Filter")
        && dictionary.has(b"V")
        && (dictionary.has(b"O") || dictionary.has(b"SubFilter"))
        && !dictionary.has(b"ByteRange")
}

/// Drops all that cannot bear on a link, and tells whether a dictionary or an array has anything left.
fn prune(object: &mut Object) -> bool {
    match object {
        Object::Array(items) => {
            items.retain_mut(|item| matches!(item, Object::Dictionary(_)) && prune(item));
            items.shrink_to_fit();
            !items.is_empty()
        }
        Object::Dictionary(dictionary) if is_encryption(dictionary) => true,
        Object::Dictionary(dictionary) => {
            for (key, mut value) in std::mem::take(dictionary) {
                if prune(&mut value) || matches!(&key[..], b"URI" | b"Base" | b"S" | b"F" | b"FS") {
                    dictionary.set(key, value);
                }
            }
            !dictionary.is_empty()
        }
        _ => false,
    }
}

/// The content of a stream does not count, since it is a part of the file as it stands.
fn size_of_object(object: &Object) -> usize {
    let entries = |dictionary: &Dictionary| -> usize {
        dictionary.iter().map(|(key, value)| key.len() + size_of_object(value)).sum()
    };
    OBJECT_SIZE
        + match object {
            Object::String(bytes, _) | Object::Name(bytes) => bytes.len(),
            Object::Array(items) => items.iter().map(size_of_object).sum(),
            Object::Dictionary(dictionary) => OBJECT_SIZE + entries(dictionary),
            Object::Stream(stream) => entries(&stream.dict),
            _ => 0,
        }
}

/// The dictionaries in an object, at any depth, in order.
fn dictionaries(object: &Object) -> impl Iterator<Item = &Dictionary> {
    let mut pending = vec![object];
    std::iter::from_fn(move || {
        loop {
            match pending.pop()? {
                Object::Array(items) => pending.extend(items.iter().rev()),
                Object::Dictionary(dictionary) => {
                    pending.extend(dictionary.iter().rev().map(|(_, value)| value));
                    return Some(dictionary);
                }
                _ => {}
            }
        }
    })
}
