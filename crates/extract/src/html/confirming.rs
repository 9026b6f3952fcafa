//! Follows the element whose `hx-confirm` holds for all within it, as a table's does for each row's "Delete".

#[derive(Default)]
pub(super) struct Confirming {
    name: Vec<u8>,
    /// How many elements of that name are open, from that one on.
    depth: u32,
}

impl Confirming {
    pub(super) fn holds(&self) -> bool {
        self.depth > 0
    }

    /// For an element that has the attribute. The end of other kinds may be left out, or passed over as mere styling.
    pub(super) fn begin(&mut self, name: &[u8]) {
        let is_block =
            matches!(name, b"div" | b"form" | b"nav" | b"ol" | b"section" | b"table" | b"tbody" | b"ul");
        if is_block && !self.holds() {
            *self = Self { name: name.to_vec(), depth: 1 };
        }
    }

    pub(super) fn open(&mut self, name: &[u8]) {
        self.depth += u32::from(self.holds() && name == self.name);
    }

    pub(super) fn close(&mut self, name: &[u8]) {
        self.depth -= u32::from(self.holds() && name == self.name);
    }
}
