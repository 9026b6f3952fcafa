//! Bounds how many large bodies are in memory to be rewritten. More at once than there are cores gains nothing.

use parking_lot::{Condvar, Mutex};

const MOST: usize = 8;

pub(super) struct Turns {
    free: Mutex<usize>,
    returned: Condvar,
}

/// It is given back when it is dropped.
pub(super) struct Turn<'a>(&'a Turns);

impl Turns {
    pub(super) fn for_this_machine() -> Self {
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        Self { free: Mutex::new(cores.clamp(2, MOST)), returned: Condvar::new() }
    }

    pub(super) fn take(&self) -> Turn<'_> {
        let mut free = self.free.lock();
        self.returned.wait_while(&mut free, |free| *free == 0);
        *free -= 1;
        Turn(self)
    }
}

impl Drop for Turn<'_> {
    fn drop(&mut self) {
        *self.0.free.lock() += 1;
        self.0.returned.notify_one();
    }
}
