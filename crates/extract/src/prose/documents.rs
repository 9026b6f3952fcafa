//! The text of Office, OpenDocument, EPUB and RTF files.

use std::io::Cursor;

use encoding_rs::{Encoding, WINDOWS_1252};
use url::Url;
use zip::ZipArchive;

use super::{MAX_TEXT, Prose, add_line, page};
use crate::markup::{Syntax, Token, Tokenizer, unescape_xml};
use crate::{MAX_BODY, decode};

const MAX_MEMBERS: usize = 10_000;
/// Shorter runs in a binary file are mostly chance.
const SHORTEST_RUN: usize = 5;
const UNSEEN_GROUPS: [&[u8]; 7] =
    [b"fonttbl", b"colortbl", b"stylesheet", b"pict", b"info", b"object", b"fldinst"];

fn has_text(name: &str) -> bool {
    let starts = [
        "word/document",
        "word/header",
        "word/footer",
        "word/footnotes",
        "word/endnotes",
        "ppt/slides/slide",
        "ppt/notesSlides/notes",
        "xl/sharedStrings",
        "xl/worksheets/sheet",
    ];
    name.ends_with(".xml") && starts.iter().any(|start| name.starts_with(start))
        || ["content.xml", "meta.xml", "docProps/core.xml"].contains(&name)
        || [".xhtml", ".html", ".htm", ".opf"].iter().any(|end| name.ends_with(end))
}

pub(super) fn read_package(url: &Url, file: &[u8]) -> Option<Prose> {
    let (mut archive, mut prose, mut room) =
        (ZipArchive::new(Cursor::new(file)).ok()?, Prose::default(), MAX_BODY);
    for index in 0..archive.len().min(MAX_MEMBERS) {
        let Some(name) = archive.name_for_index(index)?.ok().filter(|name| has_text(name)).map(String::from)
        else {
            continue;
        };
        let member = archive.by_index(index).ok()?;
        // Members may overlap, so packed bytes count too.
        let packed = usize::try_from(member.compressed_size()).unwrap_or(usize::MAX);
        let bytes = decode::read(member, room).0;
        room = room.saturating_sub(bytes.len().max(packed));
        let text = encoding_rs::UTF_8.decode(&bytes).0;
        match name.ends_with("html") || name.ends_with(".htm") {
            true => page::read(url, &text).main.lines().for_each(|line| add_line(&mut prose.main, line)),
            false => read_xml(
                &text,
                name.ends_with("meta.xml") || name.ends_with("core.xml") || name.ends_with(".opf"),
                &mut prose,
            ),
        }
        if room == 0 || prose.main.len() + 1 >= MAX_TEXT {
            break;
        }
    }
    Some(prose)
}

fn read_xml(xml: &str, is_about_it: bool, prose: &mut Prose) {
    let (mut tokens, mut block, mut is_shown) =
        (Tokenizer::new(xml.as_bytes(), Syntax::Xml), String::new(), true);
    while let Some(token) = tokens.next() {
        match token {
            Token::Start(tag) => match tag.name.local() {
                b"tab" | b"br" | b"s" | b"line-break" => block.push(' '),
                // Fields' code, deleted text, formulas, numbers that point to strings, and pictures' places.
                b"instrtext" | b"deltext" | b"f" | b"v" | b"posoffset" | b"align" | b"binary-data" => {
                    is_shown = tag.is_empty
                }
                _ if is_about_it => block.clear(),
                _ => {}
            },
            Token::Text(span) if is_shown => block += &unescape_xml(xml.get(span).unwrap_or_default()),
            Token::End(name) => {
                is_shown = true;
                match name.local() {
                    b"title" if is_about_it && prose.title.is_empty() => {
                        prose.title = block.trim().chars().take(300).collect()
                    }
                    b"p" | b"h" | b"si" | b"is" if !is_about_it => {
                        add_line(&mut prose.main, &std::mem::take(&mut block))
                    }
                    _ => {}
                }
            }
            _ => {}
        }
    }
}

/// Word, Excel and PowerPoint before 2007 keep their text in runs of UTF-16 or of Windows-1252.
pub(super) fn read_binary(file: &[u8]) -> Prose {
    let mut prose = Prose::default();
    let mut add = |run: &str| {
        let plain =
            run.chars().filter(|c| c.is_lowercase() && (c.is_ascii() || *c > '\u{ff}') || *c == ' ').count();
        if run.chars().filter(|c| c.is_alphabetic()).count() >= SHORTEST_RUN
            && plain * 5 >= run.chars().count() * 3
        {
            add_line(&mut prose.main, run);
        }
    };
    for bytes in file.split(|byte| *byte < b' ' || *byte == 0xff).filter(|bytes| bytes.len() >= SHORTEST_RUN)
    {
        add(&WINDOWS_1252.decode_without_bom_handling(bytes).0);
    }
    // Latin, Greek, Cyrillic and punctuation. Any two bytes would pass for Chinese.
    let is_text =
        |unit: &[u8; 2]| matches!(u16::from_le_bytes(*unit), 0x20..0x180 | 0x386..0x460 | 0x2010..0x2027);
    for start in [file, file.get(1..).unwrap_or_default()] {
        for units in
            start.as_chunks().0.split(|unit| !is_text(unit)).filter(|units| units.len() >= SHORTEST_RUN)
        {
            add(&encoding_rs::UTF_16LE.decode_without_bom_handling(units.as_flattened()).0);
        }
    }
    prose
}

pub(super) fn read_rtf(mut rest: &[u8]) -> Prose {
    let (mut text, mut bytes, mut encoding) = (String::new(), Vec::new(), WINDOWS_1252);
    // The depth, that of the group that is not shown, and whether a stand-in for the last character is due.
    let (mut depth, mut hidden_at, mut skips) = (0_usize, None, false);
    while let Some((&byte, after)) = rest.split_first() {
        rest = after;
        let (word, number) = if byte == b'\\' { control_word(&mut rest) } else { (&[][..], None) };
        let letter = match (byte, word) {
            (b'{', _) => (depth += 1, None).1,
            (b'}', _) => (hidden_at.take_if(|at| *at == depth), depth = depth.saturating_sub(1), None).2,
            (b'\r' | b'\n', _) => None,
            _ if word == b"*" || UNSEEN_GROUPS.contains(&word) => (hidden_at.get_or_insert(depth), None).1,
            (_, b"ansicpg") => {
                encoding = Encoding::for_label(format!("windows-{}", number.unwrap_or(0)).as_bytes())
                    .unwrap_or(encoding);
                None
            }
            (_, b"u") if hidden_at.is_none() => {
                text += &encoding.decode_without_bom_handling(&std::mem::take(&mut bytes)).0;
                text.extend(char::from_u32((number.unwrap_or(0) as u16).into()));
                (skips = true, None).1
            }
            (_, b"par" | b"line" | b"cell" | b"tab" | b"\n") => (skips = false, Some(b'\n')).1,
            (_, b"'") => number.map(|code| code as u8),
            (_, [sign @ (b'\\' | b'{' | b'}')]) => Some(*sign),
            (_, b"~") => Some(b' '),
            (b'\\', _) => None,
            _ => Some(byte),
        };
        bytes.extend(letter.filter(|_| hidden_at.is_none() && !std::mem::take(&mut skips)));
    }
    Prose::plain(&(text + &encoding.decode_without_bom_handling(&bytes).0))
}

/// What follows a backslash, and its number.
fn control_word<'a>(rest: &mut &'a [u8]) -> (&'a [u8], Option<i32>) {
    let letters = rest.iter().take_while(|byte| byte.is_ascii_alphabetic()).count();
    let word = rest.split_off(..letters.max(1)).unwrap_or_default();
    let (digits, radix) = match word {
        b"'" => (2, 16),
        _ if letters == 0 => return (word, None),
        _ => (rest.iter().take_while(|byte| byte.is_ascii_digit() || **byte == b'-').count(), 10),
    };
    let number = rest
        .split_off(..digits)
        .and_then(|digits| i32::from_str_radix(str::from_utf8(digits).ok()?, radix).ok());
    *rest = rest.strip_prefix(b" ").filter(|_| letters > 0).unwrap_or(rest);
    (word, number)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rtf_and_binary_files_give_their_text_and_any_start_of_them_is_read() {
        let rtf = br"{\rtf1\ansicpg1251{\fonttbl{\f0 Arial;}}{\*\x no}\b \'ec\'e8\'f0\b0  bl\u229?\par two}";
        assert_eq!(read_rtf(rtf).main, "мир blå\ntwo\n");
        let wide: Vec<u8> = "новости дня".encode_utf16().flat_map(u16::to_le_bytes).collect();
        let binary = [b"\0\x01Qx#9Z\0annual report\0\0", &wide[..]].concat();
        assert_eq!(read_binary(&binary).main, "annual report\nновости дня\n");
        for end in 0..rtf.len() {
            assert!(
                read_rtf(&rtf[..end]).main.len() + read_binary(&binary[..end.min(binary.len())]).main.len()
                    < 80
            );
        }
    }
}
