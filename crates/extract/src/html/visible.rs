//! Gathers the text that a page shows, in the layout that `Page::text` describes.

use std::ops::Range;

use crate::ascii;

const MAX_TEXT: usize = 1_000_000;
pub(super) const MAX_TITLE: usize = 4096;
const LINK_MARK: u8 = 1;
const BLOCK: usize = 16;

pub(super) struct VisibleText {
    text: Vec<u8>,
    in_link: bool,
    in_options: bool,
    open_templates: usize,
    /// Where in the page the last run ended, and whether a `<wbr>` has come since.
    run_end: usize,
    may_go_on: bool,
}

impl VisibleText {
    pub(super) fn with_capacity(capacity: usize) -> Self {
        Self {
            text: Vec::with_capacity(capacity.min(MAX_TEXT)),
            in_link: false,
            in_options: false,
            open_templates: 0,
            run_end: 0,
            may_go_on: false,
        }
    }

    pub(super) fn is_in_template(&self) -> bool {
        self.open_templates > 0
    }

    #[inline]
    pub(super) fn open(&mut self, name: &[u8], is_empty: bool) {
        match name {
            b"wbr" => self.may_go_on = !self.text.is_empty(),
            _ if is_empty => {}
            b"a" => self.in_link = true,
            b"select" | b"datalist" => self.in_options = true,
            b"input" | b"textarea" => self.in_options = false,
            b"template" => self.open_templates += 1,
            _ => {}
        }
    }

    #[inline]
    pub(super) fn close(&mut self, name: &[u8]) {
        match name {
            b"a" => self.in_link = false,
            // A cell ends whatever was left open in it.
            b"td" | b"th" | b"table" => (self.in_link, self.in_options) = (false, false),
            b"select" | b"datalist" | b"form" => self.in_options = false,
            b"template" => self.open_templates = self.open_templates.saturating_sub(1),
            _ => {}
        }
    }

    #[inline]
    pub(super) fn push(&mut self, page: &[u8], span: Range<usize>) {
        let room = (MAX_TEXT - self.text.len()).saturating_sub(2);
        let run = page[span.clone()].trim_ascii_start();
        let start = span.end - run.len();
        let run = run[..run.len().min(room)].trim_ascii_end();
        if run.is_empty() || self.in_options || self.is_in_template() {
            return;
        }
        if std::mem::take(&mut self.may_go_on) && is_within_a_word(&page[self.run_end..start]) {
            self.text.pop();
        } else if self.in_link {
            self.text.push(LINK_MARK);
        }
        self.run_end = start + run.len();
        // Whole blocks are copied, and what lies past the run's end is cut off again.
        let end = self.text.len() + run.len();
        match page[start..].as_chunks::<BLOCK>().0.get(..run.len().div_ceil(BLOCK)) {
            Some(blocks) => blocks.iter().for_each(|block| self.text.extend_from_slice(&block.map(flatten))),
            None => self.text.extend(run.iter().copied().map(flatten)),
        }
        self.text.truncate(end);
        self.text.push(b'\n');
    }

    pub(super) fn finish(self) -> Vec<u8> {
        self.text
    }
}

/// Whether markup shows as nothing. Some sites put each piece of a long word in a `<span>`.
fn is_within_a_word(markup: &[u8]) -> bool {
    let is_unseen =
        |tag| ["<wbr", "</wbr", "<span", "</span"].iter().any(|start| ascii::starts_with(tag, start));
    markup.split_inclusive(|&byte| byte == b'>').all(is_unseen)
}

/// Written without comparisons in a row, which the compiler would not turn into vector instructions.
fn flatten(byte: u8) -> u8 {
    if (byte ^ b'\n').min(byte ^ b'\r').min(byte ^ LINK_MARK) == 0 { b' ' } else { byte }
}
