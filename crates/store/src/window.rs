//! Collects a range of a stream from its stretches in order.

pub(crate) struct Window {
    pub(crate) skip: u64,
    pub(crate) limit: usize,
    pub(crate) bytes: Vec<u8>,
}

impl Window {
    /// Whether the next stretch, of this length, lies outside the range.
    pub(crate) fn passes_over(&mut self, length: u64) -> bool {
        let before = length <= self.skip;
        self.skip -= if before { length } else { 0 };
        before || self.bytes.len() == self.limit
    }

    pub(crate) fn take(&mut self, stretch: &[u8]) {
        if !self.passes_over(stretch.len() as u64) {
            let rest = &stretch[std::mem::take(&mut self.skip) as usize..];
            self.bytes.extend_from_slice(&rest[..rest.len().min(self.limit - self.bytes.len())]);
        }
    }
}
