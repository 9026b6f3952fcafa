//! Gathers the text that a page shows, in the layout that `Page::text` describes.

const MAX_TEXT: usize = 1_000_000;
pub(super) const MAX_TITLE: usize = 4096;
const LINK_MARK: u8 = 1;

pub(super) struct VisibleText {
    text: Vec<u8>,
    in_link: bool,
    in_options: bool,
    open_templates: usize,
}

impl VisibleText {
    pub(super) fn with_capacity(capacity: usize) -> Self {
        Self {
            text: Vec::with_capacity(capacity.min(MAX_TEXT)),
            in_link: false,
            in_options: false,
            open_templates: 0,
        }
    }

    pub(super) fn is_in_template(&self) -> bool {
        self.open_templates > 0
    }

    #[inline]
    pub(super) fn open(&mut self, name: &[u8]) {
        match name {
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
    pub(super) fn push(&mut self, run: &[u8]) {
        let room = (MAX_TEXT - self.text.len()).saturating_sub(2);
        let run = run.trim_ascii();
        let run = run[..run.len().min(room)].trim_ascii_end();
        if run.is_empty() || self.in_options || self.is_in_template() {
            return;
        }
        if self.in_link {
            self.text.push(LINK_MARK);
        }
        self.text.extend(
            run.iter().map(|&byte| if matches!(byte, b'\n' | b'\r' | LINK_MARK) { b' ' } else { byte }),
        );
        self.text.push(b'\n');
    }

    pub(super) fn finish(self) -> Vec<u8> {
        self.text
    }
}
