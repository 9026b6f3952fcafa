//! A page's own time and memory.
//!
//! Its time is the CPU time that Chromium spends on it, so a busy machine cannot make a sound page look
//! hung. Waiting counts a little too, so that a page that blocks without working still ends.

use std::time::{Duration, Instant};

use crate::process::Process;

/// So many seconds of waiting count as one of work.
const WAITING_DISCOUNT: u32 = 10;
const CHECK_INTERVAL: Duration = Duration::from_millis(250);

pub(super) struct Watchdog<'a> {
    process: &'a Process,
    checked: Instant,
    cpu: Duration,
    /// Real time since the last check in which it was the page's turn.
    pending: Duration,
    pub(super) spent: Duration,
    pub(super) memory: u64,
}

impl<'a> Watchdog<'a> {
    pub(super) fn new(process: &'a Process) -> Self {
        let (cpu, zero) = (process.usage().cpu, Duration::ZERO);
        Self { process, checked: Instant::now(), cpu, pending: zero, spent: zero, memory: 0 }
    }

    /// Takes note of real time in which the page was not waiting for the caller.
    pub(super) fn count(&mut self, elapsed: Duration) {
        self.pending += elapsed;
        if self.checked.elapsed() < CHECK_INTERVAL {
            return;
        }
        let usage = self.process.usage();
        self.spent += charge(std::mem::take(&mut self.pending), usage.cpu.saturating_sub(self.cpu));
        (self.checked, self.cpu, self.memory) = (Instant::now(), self.cpu.max(usage.cpu), usage.memory);
    }
}

/// With no CPU time to read, as on a system without `/proc`, only the waiting counts.
fn charge(real: Duration, cpu: Duration) -> Duration {
    cpu.clamp(real / WAITING_DISCOUNT, real)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_page_pays_for_its_work_and_a_little_for_waiting() {
        for (case, real, cpu, expected) in [
            ("starved", 1000, 200, 200),
            ("blocked", 1000, 0, 100),
            ("on several cores", 1000, 3000, 1000),
            ("waiting for the caller", 0, 200, 0),
        ] {
            let [real, cpu, expected] = [real, cpu, expected].map(Duration::from_millis);
            assert_eq!(charge(real, cpu), expected, "{case}");
        }
    }
}
