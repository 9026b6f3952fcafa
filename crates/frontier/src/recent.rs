//! Forgetful memory of URLs lately sent to an inbox or turned away, since every page repeats its menu.

#[derive(Debug)]
pub(crate) struct Recent(Vec<u64>);

impl Default for Recent {
    fn default() -> Self {
        Self(vec![0; 1 << 20])
    }
}

impl Recent {
    pub(crate) fn is_new(&mut self, key: u64) -> bool {
        std::mem::replace(&mut self.0[(key >> 44) as usize], key) != key
    }
}
