//! Links that lead out of Office, OpenDocument, EPUB, KMZ and RTF files.

use std::io::Cursor;

use encoding_rs::{UTF_8, UTF_16LE};
use memchr::memmem;
use zip::ZipArchive;

use crate::charset::Declaration;
use crate::guess::{self, Evidence};
use crate::reference::{MAX_URL, Use};
use crate::sink::{Sink, Trust};
use crate::xml::{self, Event};
use crate::{MAX_BODY, ascii, charset, css, decode, html};

const MAX_MEMBERS: usize = 10_000;
const TOO_LARGE: &str = "zip-too-large";
const CORRUPT: &str = "corrupt-zip";

const HYPERLINK: Use = Use::link("office/hyperlink");
const OBJECT: Use = Use::embed("office/object");

/// Reads the members of a zip that can hold links, unpacking `MAX_BODY` bytes in all.
pub(crate) fn scan_package(file: &[u8], sink: &mut Sink) {
    let Ok(mut archive) = ZipArchive::new(Cursor::new(file)) else { return sink.note(CORRUPT) };
    sink.note_if((archive.len() > MAX_MEMBERS).then_some(TOO_LARGE));
    // Relationships come first: they are small, and a large member may use up the limit.
    let mut members: Vec<_> = (0..archive.len().min(MAX_MEMBERS))
        .filter_map(|index| {
            let name = archive.name_for_index(index)?.ok()?.to_ascii_lowercase();
            Some((!name.ends_with(".rels"), index, scanner_for(&name)?))
        })
        .collect();
    members.sort_by_key(|&(is_later, ..)| is_later);
    let mut room = MAX_BODY;
    for (_, index, scan) in members {
        let Ok(member) = archive.by_index(index) else {
            sink.note(CORRUPT);
            continue;
        };
        // Members may overlap, so packed bytes count too.
        let packed = usize::try_from(member.compressed_size()).unwrap_or(usize::MAX).min(file.len());
        let (bytes, fault) = decode::read(member, room);
        room = room.saturating_sub(bytes.len().max(packed));
        sink.decoded(&bytes, charset::declared(Declaration::Xml, &[], &bytes).unwrap_or(UTF_8), scan);
        if room == 0 {
            return sink.note(TOO_LARGE);
        }
        sink.note_if(fault.and(Some(CORRUPT)));
    }
}

fn scanner_for(name: &str) -> Option<fn(&str, &mut Sink)> {
    Some(match name.rsplit_once('.')? {
        (_, "rels") => scan_relationships,
        (stem, "xml") if stem.starts_with("word/") || stem.starts_with("xl/worksheets/") => scan_fields,
        (stem, "xml") if matches!(stem.rsplit('/').next(), Some("content" | "styles")) => scan_open_document,
        (_, "xhtml" | "html" | "htm" | "svg" | "opf") => |text, sink| {
            sink.trust = Trust::AbsoluteOnly;
            html::scan_xml(text, sink);
        },
        (_, "kml") => |text, sink| {
            sink.trust = Trust::AbsoluteOnly;
            xml::read(text, sink, xml::scan_unknown);
        },
        (_, "css") => |text, sink| {
            sink.trust = Trust::AbsoluteOnly;
            css::scan(text, sink);
        },
        _ => return None,
    })
}

fn scan_relationships(text: &str, sink: &mut Sink) {
    xml::read(text, sink, |event, sink| {
        if let Event::Open(element) = event
            && element.has("TargetMode", "External")
        {
            match element.text_of("Type").rsplit('/').next() {
                Some("image" | "video" | "audio" | "media") => add(&element.text_of("Target"), OBJECT, sink),
                // The template that the author's machine used.
                Some("attachedTemplate") => {}
                _ => add(&element.text_of("Target"), HYPERLINK, sink),
            }
        }
    });
}

/// Word's `HYPERLINK` fields, which may be split over several runs, and Excel's formula of that name.
fn scan_fields(text: &str, sink: &mut Sink) {
    if !text.contains("HYPERLINK") {
        return;
    }
    let mut instructions = String::new();
    xml::read(text, sink, |event, _| match event {
        Event::Open(element) if element.name.local() == b"fldsimple" => {
            instructions += &element.text_of("w:instr")
        }
        Event::Text(element, value) if matches!(element.name.local(), b"instrtext" | b"f") => {
            instructions += &value.text
        }
        _ => {}
    });
    scan_instructions(instructions.as_bytes(), sink);
}

/// `HYPERLINK "url"` and `HYPERLINK("url", …)`.
fn scan_instructions(bytes: &[u8], sink: &mut Sink) {
    for start in memmem::find_iter(bytes, "HYPERLINK").map(|at| at + "HYPERLINK".len()) {
        let rest = bytes[start..].trim_ascii_start();
        let Some(quoted) = rest.strip_prefix(b"(").unwrap_or(rest).strip_prefix(b"\"") else { continue };
        let Some(length) = memchr::memchr(b'"', quoted) else { return };
        // In a formula, `&` joins on something unknown.
        if !quoted[length + 1..].trim_ascii_start().starts_with(b"&") {
            let start = bytes.len() - quoted.len();
            add(&UTF_8.decode(&quoted[..length]).0, HYPERLINK, &mut sink.piece(start..start + length, false));
        }
    }
}

fn scan_open_document(text: &str, sink: &mut Sink) {
    xml::read(text, sink, |event, sink| {
        let Event::Open(element) = event else { return };
        let href = element.text_of("xlink:href");
        // The package counts as a folder, so a relative link must first climb out of it.
        let outside = href.strip_prefix("../").or(Some(&*href).filter(|href| guess::is_absolute(href)));
        add(outside.unwrap_or_default(), if element.name.local() == b"a" { HYPERLINK } else { OBJECT }, sink);
    });
}

/// RTF and binary Word, Excel and PowerPoint files hold their links as fields or as UTF-16 strings.
pub(crate) fn scan_old(file: &[u8], sink: &mut Sink) {
    scan_instructions(file, sink);
    let mut scanned = 0;
    for start in memmem::find_iter(file, b"h\0t\0t\0p\0") {
        if start < scanned {
            continue;
        }
        let units = file[start..].chunks_exact(2).take(MAX_URL);
        scanned = start + 2 * units.take_while(|unit| matches!(unit, [b'!' | b'#'..=b'~', 0])).count();
        let text = UTF_16LE.decode_without_bom_handling(&file[start..scanned]).0;
        if ascii::contains(&*text, "://") {
            sink.guess(&text, start..scanned, Evidence::None, "office/string");
        }
    }
}

/// Targets may also be bookmarks, mail addresses or paths on the author's disk.
fn add(target: &str, usage: Use, sink: &mut Sink) {
    if guess::is_absolute(target) || guess::is_url(target, Evidence::Named) {
        sink.add(target, 0..0, usage);
    }
}
