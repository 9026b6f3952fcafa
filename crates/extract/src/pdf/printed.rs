//! URLs in the text of a PDF's pages.
//!
//! Fonts are not followed: a string is read as its bytes, and through each of the file's maps to Unicode.

use foldhash::HashMap;
use lopdf::{Dictionary, Stream};
use memchr::memmem;

use crate::sink::Sink;
use crate::text;

/// The most that is unpacked of one stream, and of all.
const MOST_OF_A_STREAM: usize = 2 << 20;
const MOST_UNPACKED: usize = 16 << 20;
const MOST_STRINGS: usize = 1 << 20;
const MOST_MAPS: usize = 16;
/// A move between the pieces of a string that is this wide, in thousandths of the font's size, is a space.
const SPACE: f32 = 200.0;

/// From a font's codes to ASCII.
#[derive(Default)]
struct Map {
    is_wide: bool,
    letters: HashMap<u32, u8>,
}

#[derive(Default)]
pub(super) struct Printed {
    unpacked: usize,
    /// The strings that are shown, with `None` where a word ends.
    strings: Vec<Option<Vec<u8>>>,
    maps: Vec<Map>,
}

impl Printed {
    /// Pictures, fonts and attachments have types or lengths of their own.
    pub(super) fn wants(&self, header: &Dictionary) -> bool {
        self.unpacked < MOST_UNPACKED
            && [&b"Type"[..], b"Subtype", b"Length1", b"N"].iter().all(|key| !header.has(key))
    }

    pub(super) fn add(&mut self, stream: Stream) {
        let content = match stream.dict.has(b"Filter") {
            true => stream.decompressed_content_with_limit(MOST_OF_A_STREAM).ok(),
            false => Some(stream.content),
        };
        self.unpacked += content.as_ref().map_or(MOST_OF_A_STREAM, Vec::len);
        match content {
            Some(content) if memmem::find(&content, b"begincmap").is_some() => {
                let map = read_map(&String::from_utf8_lossy(&content));
                let can_spell = b":/".iter().all(|sign| map.letters.values().any(|letter| letter == sign));
                self.maps.extend((can_spell && self.maps.len() < MOST_MAPS).then_some(map));
            }
            Some(content) => self.read_strings(&content),
            None => {}
        }
    }

    fn read_strings(&mut self, mut content: &[u8]) {
        while let Some(at) =
            memchr::memchr2(b'(', b'<', content).filter(|_| self.strings.len() < MOST_STRINGS)
        {
            let (between, rest) = content.split_at(at);
            let gap = str::from_utf8(between.trim_ascii()).ok().map(|gap| gap.parse::<f32>());
            if !between.trim_ascii().is_empty()
                && !matches!(gap, Some(Ok(gap)) if gap > -SPACE)
                && !goes_on(between)
            {
                self.strings.push(None);
            }
            let (string, length) = if rest[0] == b'(' { literal(rest) } else { hexadecimal(rest) };
            self.strings.push(Some(string));
            content = &rest[length..];
        }
    }

    pub(super) fn scan(&self, sink: &mut Sink) {
        for map in [None].into_iter().chain(self.maps.iter().map(Some)) {
            let mut text = Vec::new();
            for string in &self.strings {
                match (string, map) {
                    (None, _) => text.push(b' '),
                    (Some(bytes), None) => {
                        text.extend(bytes.iter().map(|&byte| if byte.is_ascii() { byte } else { b' ' }))
                    }
                    (Some(bytes), Some(map)) => {
                        let codes = bytes.chunks(1 + usize::from(map.is_wide)).map(number_of);
                        text.extend(codes.map(|code| map.letters.get(&code).copied().unwrap_or(b' ')));
                    }
                }
            }
            text::scan(&String::from_utf8_lossy(&text), text::PRINTED, sink);
        }
    }
}

/// Whether the operators between two strings only move along the line, as writers that place each letter do.
fn goes_on(operators: &[u8]) -> bool {
    let words: Vec<&[u8]> =
        operators.split(u8::is_ascii_whitespace).filter(|word| !word.is_empty()).take(6).collect();
    matches!(words[..], [b"Tj"] | [b"Tj", _, b"0", b"Td"])
}

fn number_of(bytes: &[u8]) -> u32 {
    bytes.iter().fold(0, |number, &byte| number << 8 | u32::from(byte))
}

/// The string in `(…)` that `text` starts with, and its length as written.
fn literal(text: &[u8]) -> (Vec<u8>, usize) {
    let (mut string, mut depth, mut at) = (Vec::new(), 0_usize, 1);
    while let Some(&byte) = text.get(at) {
        at += 1;
        match byte {
            b')' if depth == 0 => break,
            b'\\' => {
                let octal = text[at..].iter().take(3).take_while(|digit| (b'0'..=b'7').contains(digit));
                let (code, digits) =
                    octal.fold((0_u8, 0), |(code, n), digit| (code << 3 | (digit - b'0'), n + 1));
                string.extend(if digits > 0 { Some(code) } else { text.get(at).copied() });
                at += digits.max(1);
            }
            _ => {
                depth = depth + usize::from(byte == b'(') - usize::from(byte == b')');
                string.push(byte);
            }
        }
    }
    (string, at.min(text.len()))
}

/// The same for `<…>`.
fn hexadecimal(text: &[u8]) -> (Vec<u8>, usize) {
    let digits: Vec<u8> =
        text[1..].iter().map_while(|&digit| Some(char::from(digit).to_digit(16)? as u8)).collect();
    let end = 1 + digits.len();
    (
        digits.chunks_exact(2).map(|pair| pair[0] << 4 | pair[1]).collect(),
        end + usize::from(text.get(end) == Some(&b'>')),
    )
}

fn read_map(text: &str) -> Map {
    let mut map = Map::default();
    for section in text.split("beginbf").skip(1) {
        for line in
            section.split("endbf").next().unwrap_or_default().lines().filter(|line| !line.contains('['))
        {
            let strings: Vec<Vec<u8>> = line
                .match_indices('<')
                .take(3)
                .map(|(at, _)| hexadecimal(&line.as_bytes()[at..]).0)
                .collect();
            let ([first @ last, letter] | [first, last, letter]) = &strings[..] else { continue };
            map.is_wide = first.len() == 2;
            let letters = (number_of(letter)..0x7f).map(|letter| letter as u8);
            map.letters.extend((number_of(first)..=number_of(last)).zip(letters));
        }
    }
    map
}
