//! The table through which a home's harvests take turns at each site and address.
//!
//! It is a file of fixed buckets under one lock, which the system frees when a process dies. So no harvest depends on
//! another, or on the service. Its times are those since the machine started, which no one can set.

use std::fs::{self, File};
use std::io;
use std::net::IpAddr;
use std::os::unix::fs::FileExt;
use std::path::PathBuf;
use std::time::Duration;

use messor_collection::{Context, Home};
use messor_courtesy::{Neighbours, Seat, Turn};
use messor_model::Key;
use rustix::time::{ClockId, clock_gettime};
use xxhash_rust::xxh3::xxh3_64;

use crate::error::Result;

const BOOT_ID: &str = "/proc/sys/kernel/random/boot_id";
/// Room for some hundred thousand running pauses. The file is sparse.
const BUCKETS: u64 = 1 << 16;
const SLOTS: usize = 10;
const SLOT: usize = 48;
/// A page of memory holds whole buckets, so a kill cannot tear one.
const BUCKET: usize = 512;
/// That of the longest `Retry-After` that is honoured.
const OLD: Duration = Duration::from_secs(7 * 24 * 3600);

#[derive(Debug)]
pub(crate) struct Turns {
    table: File,
    folder: PathBuf,
    seat: Seat,
    /// Locked for as long as this harvest runs.
    _seat_file: File,
}

/// A turn, and where it is kept.
struct Slot {
    key: u64,
    offset: u64,
    turn: Turn,
}

fn now() -> u64 {
    let time = clock_gettime(ClockId::Boottime);
    time.tv_sec as u64 * 1_000_000 + time.tv_nsec as u64 / 1000
}

fn micros(time: Duration) -> u64 {
    u64::try_from(time.as_nanos().div_ceil(1000)).unwrap_or(u64::MAX)
}

fn decode(slot: &[u8; SLOT]) -> (u64, Turn) {
    let words = slot.as_chunks::<8>().0;
    let [key, seats, is_under_way, since, rest, kept_until] =
        std::array::from_fn(|at| u64::from_le_bytes(words[at]));
    (
        key,
        Turn {
            last: seats as Seat,
            next: (seats >> 32) as Seat,
            is_under_way: is_under_way != 0,
            since,
            rest,
            kept_until,
        },
    )
}

impl Turns {
    pub(crate) fn join(home: &Home) -> Result<Self> {
        // Machines that share a home over the network have neither clock nor locks in common.
        let boot = fs::read_to_string(BOOT_ID).cannot("read", BOOT_ID.as_ref())?;
        let (all, name) = (home.state().join("turns"), boot.trim());
        let folder = all.join(name);
        fs::create_dir_all(&folder).cannot("create", &folder)?;
        let path = folder.join("table");
        let table = File::options()
            .read(true)
            .write(true)
            .create(true)
            .truncate(false)
            .open(&path)
            .cannot("open", &path)?;
        let sit_down = || {
            table.lock()?;
            table.set_len(BUCKETS * BUCKET as u64)?;
            let seats = fs::read_dir(&folder)?.flatten().map(|seat| seat.path()).filter(|seat| *seat != path);
            seats.filter(|seat| !is_locked(seat)).try_for_each(fs::remove_file)?;
            let seat = fastrand::u32(1..);
            let file = File::create_new(folder.join(seat.to_string()))?;
            file.lock().and_then(|()| table.unlock()).map(|()| (seat, file))
        };
        let (seat, _seat_file) = sit_down().cannot("join", &path)?;
        for other in fs::read_dir(&all)
            .into_iter()
            .flatten()
            .flatten()
            .map(|other| other.path())
            .filter(|other| *other != folder)
        {
            let age =
                other.join("table").metadata().and_then(|table| table.modified()).map(|time| time.elapsed());
            if matches!(age, Ok(Ok(age)) if age > OLD) {
                // It only takes room.
                let _ = fs::remove_dir_all(other);
            }
        }
        Ok(Self { table, folder, seat, _seat_file })
    }

    fn is_alive(&self, seat: Seat) -> bool {
        seat == self.seat || is_locked(&self.folder.join(seat.to_string()))
    }

    /// The key's slot, or the one that matters least. If all of its bucket matter, the key shares that one's turn.
    fn read(&self, key: u64, now: u64) -> io::Result<Slot> {
        let (mut bucket, start) = ([0; SLOTS * SLOT], key % BUCKETS * BUCKET as u64);
        self.table.read_exact_at(&mut bucket, start)?;
        let slots = || bucket.as_chunks::<SLOT>().0.iter().map(decode).zip((start..).step_by(SLOT));
        if let Some(((_, turn), offset)) = slots().find(|((own, _), _)| *own == key) {
            return Ok(Slot { key, offset, turn });
        }
        let weight = |turn: &Turn| (turn.is_under_way && self.is_alive(turn.last), turn.matters_until());
        let ((other, turn), offset) = slots().min_by_key(|((_, turn), _)| weight(turn)).unwrap_or_default();
        Ok(if weight(&turn) <= (false, now) {
            Slot { key, offset, turn: Turn::default() }
        } else {
            Slot { key: other, offset, turn }
        })
    }

    fn write(&self, Slot { key, offset, turn }: &Slot) -> io::Result<()> {
        let seats = u64::from(turn.last) | u64::from(turn.next) << 32;
        let words = [*key, seats, turn.is_under_way.into(), turn.since, turn.rest, turn.kept_until];
        self.table.write_all_at(words.map(u64::to_le_bytes).as_flattened(), *offset)
    }

    fn locked<T>(&self, work: impl FnOnce(u64) -> io::Result<T>) -> io::Result<T> {
        self.table.lock()?;
        let result = work(now());
        self.table.unlock().and(result)
    }

    /// Takes an address's turn, or tells when to come again.
    fn enter(&self, ip: IpAddr, interval: u64, now: u64) -> io::Result<u64> {
        let mut address = self.read(xxh3_64(ip.to_string().as_bytes()), now)?;
        let free_at = address.turn.free_at(self.seat, interval, now, |seat| self.is_alive(seat));
        if free_at > now {
            address.turn.keep_for(self.seat, free_at, now);
        } else {
            address.turn.begin(self.seat, interval, now);
            address.turn.end(interval, now);
        }
        self.write(&address).map(|()| free_at)
    }
}

fn is_locked(seat: &std::path::Path) -> bool {
    // In doubt it is, which only makes others wait.
    File::open(seat)
        .map_or_else(|error| error.kind() != io::ErrorKind::NotFound, |file| file.try_lock_shared().is_err())
}

impl Neighbours for Turns {
    fn begin(
        &mut self,
        site: Key,
        pause: Duration,
        address: Option<(IpAddr, Duration)>,
    ) -> io::Result<Option<Duration>> {
        self.locked(|now| {
            let mut slot = self.read(site.0, now)?;
            let mut free_at = slot.turn.free_at(self.seat, micros(pause), now, |seat| self.is_alive(seat));
            let shares_ours = slot.key != site.0 && slot.turn.last == self.seat;
            if shares_ours {
                free_at = free_at.max(slot.turn.matters_until().max(now + micros(pause).max(1000)));
            } else if let Some((ip, interval)) = address.filter(|_| free_at <= now) {
                // The address may take the very slot that the site was to have.
                slot.turn.keep_for(self.seat, now, now);
                self.write(&slot)?;
                free_at = self.enter(ip, micros(interval), now)?;
            }
            if free_at <= now {
                slot.key = site.0;
                slot.turn.begin(self.seat, micros(pause), now);
            } else if slot.key == site.0 {
                slot.turn.keep_for(self.seat, free_at, now);
            }
            self.write(&slot)?;
            Ok((free_at > now).then(|| Duration::from_micros(free_at - now)))
        })
    }

    fn end(&mut self, site: Key, rest: Duration) -> io::Result<()> {
        self.locked(|now| {
            let mut slot = self.read(site.0, now)?;
            if slot.key == site.0 && slot.turn.last == self.seat {
                slot.turn.end(micros(rest), now);
                self.write(&slot)?;
            }
            Ok(())
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const HOUR: Duration = Duration::from_secs(3600);

    #[test]
    fn harvests_share_sites_and_addresses_and_outlive_one_another() {
        let folder = tempfile::tempdir().unwrap();
        let join = || Turns::join(&Home { root: folder.path().to_owned() }).unwrap();
        let (mut first, mut second, address) = (join(), join(), Some(([192, 0, 2, 1].into(), HOUR)));
        assert_eq!(first.begin(Key(1), HOUR, address).unwrap(), None);
        assert!(
            second
                .begin(Key(1), Duration::ZERO, None)
                .unwrap()
                .is_some_and(|wait| wait <= Duration::from_secs(1))
        );
        assert!(second.begin(Key(2), Duration::ZERO, address).unwrap() > Some(HOUR / 2));
        assert_eq!(second.begin(Key(3), Duration::ZERO, None).unwrap(), None);
        drop(first);
        assert!(join().begin(Key(1), Duration::ZERO, None).unwrap() > Some(HOUR / 2));
    }

    #[test]
    fn a_full_bucket_makes_a_site_wait_and_forgets_no_pause() {
        let folder = tempfile::tempdir().unwrap();
        let [mut first, mut second] =
            [(); 2].map(|()| Turns::join(&Home { root: folder.path().to_owned() }).unwrap());
        let site = |n: usize| Key(7 + n as u64 * BUCKETS);
        for n in 0..SLOTS {
            assert_eq!(first.begin(site(n), HOUR, None).unwrap(), None);
            first.end(site(n), HOUR).unwrap();
        }
        assert!(first.begin(site(SLOTS), Duration::ZERO, None).unwrap().is_some());
        assert!((0..=SLOTS).all(|n| second.begin(site(n), Duration::ZERO, None).unwrap() > Some(HOUR / 2)));
    }
}
