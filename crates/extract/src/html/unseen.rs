//! Gathers what a page may show that is not in its text.

use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use super::element::Element;
use crate::{Unseen, ascii};

const MOST_OF_A_SCRIPT: usize = 16 << 10;
const MOST_OF_SCRIPTS: usize = 48 << 10;
const MOST_OF_A_SORT: usize = 4 << 10;
/// A longer value is a whole picture, and only its hash is kept.
const LONGEST_VALUE: usize = 100;

impl Unseen {
    pub(super) fn note_script(&mut self, source: &[u8]) {
        if self.scripts.len() < MOST_OF_SCRIPTS {
            self.scripts.extend(one_line(&source[..source.len().min(MOST_OF_A_SCRIPT)]).chain([b'\n']));
        }
    }

    #[inline]
    pub(super) fn note_element(&mut self, element: &Element) {
        self.note_attributes(element);
        let get = |name| element.tokens.attribute(name).map(|span| &element.source.bytes[span]);
        let (line, value) = match element.name {
            b"img" => (&mut self.pictures, get("src")),
            b"input" if get("type").is_some_and(|kind| ascii::is_one_of(kind, "hidden")) => return,
            b"input" => (&mut self.fields, get("value")),
            b"path" => return self.note_drawing(get("d")),
            b"polyline" | b"polygon" => return self.note_drawing(get("points")),
            b"rect" => return self.note_drawing(get("height")),
            b"use" => return self.note_icon(get("href").or_else(|| get("xlink:href"))),
            _ if is_empty(element) => return self.note_icon(get("class")),
            _ => return,
        };
        match value.filter(|_| line.len() < MOST_OF_A_SORT) {
            Some(value) if value.len() > LONGEST_VALUE && ascii::starts_with(value, "data:") => {
                line.extend(as_word(value));
            }
            Some(value) => line.extend(one_line(value).take(4 * LONGEST_VALUE).chain([b' '])),
            None => {}
        }
    }

    #[inline]
    fn note_attributes(&mut self, element: &Element) {
        for attribute in element.tokens.attributes() {
            let line = match &element.source.bytes[attribute.name.clone()] {
                [b'd', b'a', b't', b'a', b'-', ..] => &mut self.data,
                b"style" => &mut self.styles,
                _ => continue,
            };
            if line.len() < MOST_OF_A_SCRIPT {
                line.extend(
                    one_line(&element.source.bytes[attribute.value.clone()])
                        .take(MOST_OF_A_SORT)
                        .chain([b' ']),
                );
            }
        }
    }

    /// Digits are left out, since they may be the page's own date or number. A name with many is an id.
    fn note_icon(&mut self, names: Option<&[u8]>) {
        let names = names.unwrap_or_default().split(u8::is_ascii_whitespace);
        let plain = names.filter(|name| name.iter().filter(|byte| byte.is_ascii_digit()).count() <= 2);
        for word in plain.flat_map(|name| name.split(u8::is_ascii_digit)).filter(|word| !word.is_empty()) {
            self.icons = xxh3_64_with_seed(word, self.icons);
        }
    }

    fn note_drawing(&mut self, shape: Option<&[u8]>) {
        if let Some(shape) = shape.filter(|_| self.drawings.len() < MOST_OF_A_SORT) {
            self.drawings.extend(as_word(shape));
        }
    }
}

fn is_empty(element: &Element) -> bool {
    element.source.bytes[element.tokens.position()..].starts_with(b"</")
}

/// Its hash in letters, and a space.
fn as_word(value: &[u8]) -> impl Iterator<Item = u8> {
    xxh3_64(value).to_le_bytes().map(|byte| b'a' + byte % 26).into_iter().chain([b' '])
}

fn one_line(text: &[u8]) -> impl Iterator<Item = u8> {
    text.iter().map(|&byte| byte.max(b' '))
}
