//! Tracks SVG and MathML inside HTML, where `<title>`, `<style>` and `<script>` hold no raw text.

use super::{Name, Tag};
use crate::ascii;

const MAX_DEPTH: usize = 64;

/// HTML elements that end foreign content.
const BREAKOUT: &str = "b big blockquote body br center code dd div dl dt em embed h1 h2 h3 h4 h5 h6 head hr i img \
    li listing menu meta nobr ol p pre ruby s small span strong strike sub sup table tt u ul var";

/// The open `<svg>` and `<math>` elements, and those inside them that hold HTML again.
#[derive(Default)]
pub(super) struct Foreign(Vec<Name>);

impl Foreign {
    pub(super) fn is_open(&self) -> bool {
        !self.0.is_empty()
    }

    pub(super) fn is_current(&self) -> bool {
        self.0.last().is_some_and(|name| is_root(name))
    }

    /// Returns whether the tag opens a foreign element.
    #[inline]
    pub(super) fn open(&mut self, tag: &Tag) -> bool {
        let name = &*tag.name;
        if !is_root(name) {
            if !self.is_current() {
                return false;
            }
            if ascii::is_one_of(name, BREAKOUT) {
                self.leave();
                return false;
            }
        }
        let holds_html =
            matches!(name, b"foreignobject" | b"desc" | b"title" | b"mi" | b"mo" | b"mn" | b"ms" | b"mtext");
        if !tag.is_empty && (is_root(name) || holds_html) && self.0.len() < MAX_DEPTH {
            self.0.push(tag.name);
        }
        true
    }

    #[inline]
    pub(super) fn close(&mut self, name: &Name) {
        if let Some(depth) = self.0.iter().rposition(|open| open == name) {
            self.0.truncate(depth);
        } else if self.is_current() && ascii::is_one_of(&**name, BREAKOUT) {
            self.leave();
        }
    }

    fn leave(&mut self) {
        while self.is_current() {
            self.0.pop();
        }
    }
}

fn is_root(name: &[u8]) -> bool {
    matches!(name, b"svg" | b"math")
}
