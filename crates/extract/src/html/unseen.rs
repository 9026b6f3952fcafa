//! Gathers what a page may show that is not in its text, in the layout that `PageSummary::unseen` describes.

use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use super::element::Element;
use crate::ascii;

const MOST_OF_A_SCRIPT: usize = 16 << 10;
const MOST_OF_SCRIPTS: usize = 48 << 10;
const MOST_OF_A_SORT: usize = 4 << 10;
/// A longer value is a drawing or a whole picture, and only its hash is kept.
const LONGEST_VALUE: usize = 100;

#[derive(Default)]
pub(super) struct Unseen {
    scripts: Vec<u8>,
    /// Pictures, the values of fields, and drawings.
    sorts: [Vec<u8>; 3],
    /// A hash of the letters that name its icons.
    icons: u64,
    /// The values of `data-` attributes, and of `style`.
    attributes: [Vec<u8>; 2],
}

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
        let (sort, value) = match element.name {
            b"img" => (0, get("src")),
            b"input" => {
                (1, get("value").filter(|_| get("type").is_none_or(|kind| !ascii::is_one_of(kind, "hidden"))))
            }
            b"path" => (2, get("d")),
            b"polyline" | b"polygon" => (2, get("points")),
            b"rect" => (2, get("height")),
            b"use" => return self.note_icon(get("href").or_else(|| get("xlink:href"))),
            _ if is_empty(element) => return self.note_icon(get("class")),
            _ => return,
        };
        let line = &mut self.sorts[sort];
        match value.filter(|_| line.len() < MOST_OF_A_SORT) {
            Some(value) if sort == 2 || value.len() > LONGEST_VALUE && ascii::starts_with(value, "data:") => {
                line.extend(as_word(xxh3_64(value)).into_iter().chain([b' ']));
            }
            Some(value) => line.extend(one_line(value).take(4 * LONGEST_VALUE).chain([b' '])),
            None => {}
        }
    }

    #[inline]
    fn note_attributes(&mut self, element: &Element) {
        for attribute in element.tokens.attributes() {
            let line = match &element.source.bytes[attribute.name.clone()] {
                [b'd', b'a', b't', b'a', b'-', ..] => &mut self.attributes[0],
                b"style" => &mut self.attributes[1],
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

    pub(super) fn finish(self) -> Vec<u8> {
        let ([pictures, values, drawings], [data, styles]) = (self.sorts, self.attributes);
        [pictures, values, drawings, as_word(self.icons).into(), data, styles, self.scripts].join(&b'\n')
    }
}

fn is_empty(element: &Element) -> bool {
    element.source.bytes[element.tokens.position()..].starts_with(b"</")
}

fn as_word(hash: u64) -> [u8; 8] {
    hash.to_le_bytes().map(|byte| b'a' + byte % 26)
}

fn one_line(text: &[u8]) -> impl Iterator<Item = u8> {
    text.iter().map(|&byte| byte.max(b' '))
}
