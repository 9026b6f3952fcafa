//! Taking turns at a site or an address with other harvests.
//!
//! Invariants: one harvest at a time has a request under way at a site. The next starts no sooner after its end than
//! both harvests' pauses allow. Those that wait go in the circle of their seats, so none starves another.

use std::fmt::Debug;
use std::io;
use std::net::IpAddr;
use std::time::Duration;

use messor_model::Key;

/// The other harvests of a home.
pub trait Neighbours: Debug + Send {
    /// Begins a request, or tells how long to wait before asking again. An address comes with its least interval.
    fn begin(
        &mut self,
        site: Key,
        pause: Duration,
        address: Option<(IpAddr, Duration)>,
    ) -> io::Result<Option<Duration>>;
    /// Ends it. The site is then to be left alone for `rest`.
    fn end(&mut self, site: Key, rest: Duration) -> io::Result<()>;
}

/// Names a running harvest; 0 is none.
pub type Seat = u32;

/// How long after its time a harvest may come for a turn that is kept for it, in microseconds as all times here.
const GRACE: u64 = 250_000;
/// How often a harvest asks while another's request is under way.
const ASKING: (u64, u64) = (2_000, 1_000_000);

/// What all harvests know of one site or address.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Turn {
    /// Who made the last request, and whether that is still under way.
    pub last: Seat,
    pub is_under_way: bool,
    /// When it began, or once it has ended, when it did so; and the rest that is owed from its end.
    pub since: u64,
    pub rest: u64,
    /// Who goes next, unless it stays away beyond this time.
    pub next: Seat,
    pub kept_until: u64,
}

impl Turn {
    /// When `seat` may have it, or should ask again. A harvest keeps its own pause by itself.
    pub fn free_at(&mut self, seat: Seat, pause: u64, now: u64, is_alive: impl FnOnce(Seat) -> bool) -> u64 {
        if self.is_under_way && self.last != seat {
            if is_alive(self.last) {
                return now + (pause.max(now.saturating_sub(self.since)) / 4).clamp(ASKING.0, ASKING.1);
            }
            // Its request may have gone on until just now.
            self.end(self.rest, now);
        }
        let rested = if [0, seat].contains(&self.last) {
            now
        } else {
            self.since.saturating_add(self.rest.max(pause))
        };
        let is_anothers = ![0, seat].contains(&self.next) && self.kept_until > now;
        match is_anothers {
            true => rested.max(now + (pause / 4).clamp(ASKING.0, ASKING.1)),
            false => rested.max(now),
        }
    }

    /// Puts `seat` next in line, unless one is that comes sooner after the last.
    pub fn keep_for(&mut self, seat: Seat, until: u64, now: u64) {
        let place = |seat: Seat| seat.wrapping_sub(self.last).wrapping_sub(1);
        if self.next == 0 || self.kept_until <= now || place(seat) <= place(self.next) {
            (self.next, self.kept_until) = (seat, until.saturating_add(GRACE));
        }
    }

    pub fn begin(&mut self, seat: Seat, pause: u64, now: u64) {
        *self = Self { last: seat, is_under_way: true, since: now, rest: pause, next: 0, kept_until: 0 };
    }

    pub fn end(&mut self, rest: u64, now: u64) {
        (self.is_under_way, self.since, self.rest) = (false, now, rest);
    }

    /// From when on nothing is lost by forgetting it.
    pub fn matters_until(&self) -> u64 {
        self.since.saturating_add(self.rest).max(self.kept_until)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_harvest_without_a_pause_neither_starves_a_slow_one_nor_cuts_its_pause() {
        let (pauses, took) = ([0, 400_000, 50_000], 30_000);
        let (mut turn, mut due, mut log) = (Turn::default(), [1_000_000_u64; 3], Vec::<(usize, u64)>::new());
        let mut ends = None;
        while log.len() < 300 {
            let (who, now) = due.into_iter().enumerate().min_by_key(|(_, at)| *at).unwrap();
            if let Some((end, rest)) = ends.take_if(|(end, _)| *end <= now) {
                turn.end(rest, end);
            }
            let seat = who as Seat + 1;
            due[who] = turn.free_at(seat, pauses[who], now, |_| true);
            if due[who] > now {
                turn.keep_for(seat, due[who], now);
            } else {
                turn.begin(seat, pauses[who], now);
                (ends, due[who]) = (Some((now + took, pauses[who])), now + took + pauses[who]);
                log.push((who, now));
            }
        }
        for &[(before, began), (after, next)] in log.array_windows() {
            assert!(next >= began + took + pauses[before].max(pauses[after]));
        }
        assert!((0..3).all(|who| log.iter().filter(|(own, _)| *own == who).count() > 50), "{log:?}");
    }

    #[test]
    fn a_harvest_that_died_in_a_request_is_owed_its_pause_from_when_that_is_noticed() {
        let mut turn = Turn::default();
        turn.begin(1, 500, 1_000);
        assert_eq!(turn.free_at(2, 100, 9_000, |_| false), 9_500);
        assert_eq!(turn.free_at(2, 100, 9_500, |_| false), 9_500);
    }
}
