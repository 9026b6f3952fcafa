//! Gathers what a page may show that is not in its text, in the layout that `PageSummary::unseen` describes.

use xxhash_rust::xxh3::xxh3_64;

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
}

impl Unseen {
    pub(super) fn note_script(&mut self, source: &[u8]) {
        if self.scripts.len() < MOST_OF_SCRIPTS {
            self.scripts.extend(one_line(&source[..source.len().min(MOST_OF_A_SCRIPT)]).chain([b'\n']));
        }
    }

    #[inline]
    pub(super) fn note_element(&mut self, element: &Element) {
        let get = |name| element.tokens.attribute(name).map(|span| &element.source.bytes[span]);
        let (sort, value) = match element.name {
            b"img" => (0, get("src")),
            b"input" => {
                (1, get("value").filter(|_| get("type").is_none_or(|kind| !ascii::is_one_of(kind, "hidden"))))
            }
            b"path" => (2, get("d")),
            b"polyline" | b"polygon" => (2, get("points")),
            b"rect" => (2, get("height")),
            _ => return,
        };
        let line = &mut self.sorts[sort];
        match value.filter(|_| line.len() < MOST_OF_A_SORT) {
            Some(value) if sort == 2 || value.len() > LONGEST_VALUE && ascii::starts_with(value, "data:") => {
                line.extend(
                    xxh3_64(value).to_le_bytes().map(|byte| b'a' + byte % 26).into_iter().chain([b' ']),
                );
            }
            Some(value) => line.extend(one_line(value).take(4 * LONGEST_VALUE).chain([b' '])),
            None => {}
        }
    }

    pub(super) fn finish(self) -> Vec<u8> {
        let [pictures, values, drawings] = self.sorts;
        [pictures, values, drawings, self.scripts].join(&b'\n')
    }
}

fn one_line(text: &[u8]) -> impl Iterator<Item = u8> {
    text.iter().map(|&byte| byte.max(b' '))
}
