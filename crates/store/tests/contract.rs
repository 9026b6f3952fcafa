//! The store must behave as the in-memory shelf does, across commits, folds and reopening.

use messor_frontier::{Key, MemoryShelf, Shelf};
use messor_store::{Error, Store};

const KEYS: [Key; 4] = [Key(0), Key(7), Key(1 << 40), Key(u64::MAX)];
const STREAMS: [u8; 2] = [0, 1];
const SLOT: u8 = 2;

fn sites(shelf: &mut impl Shelf) -> Vec<(Key, u32)> {
    let mut all = Vec::new();
    shelf.sites(&mut |key, work| all.push((key, work))).unwrap();
    all.sort();
    all
}

fn assert_same(store: &mut Store, model: &mut MemoryShelf, rng: &mut fastrand::Rng) {
    for key in KEYS {
        for part in [STREAMS[0], STREAMS[1], SLOT] {
            let length = model.read(key, part, 0, usize::MAX).unwrap().len();
            let (from, limit) = (rng.u64(..=length as u64 + 2), rng.usize(..length + 9));
            assert!(
                store.read(key, part, from, limit).unwrap() == model.read(key, part, from, limit).unwrap()
            );
        }
    }
    assert_eq!(sites(store), sites(model));
}

fn change(store: &mut Store, model: &mut MemoryShelf, rng: &mut fastrand::Rng) {
    for _ in 0..rng.usize(..12) {
        let (key, action, work) = (KEYS[rng.usize(..4)], rng.usize(..4), rng.u32(..3));
        let length = if rng.usize(..150) == 0 { 150_000 } else { rng.usize(..300) };
        let mut bytes = vec![0; length];
        rng.fill(&mut bytes);
        for shelf in [&mut *store as &mut dyn Shelf, model] {
            match action {
                0 | 1 => shelf.append(key, STREAMS[action], &bytes),
                2 => shelf.put(key, SLOT, &bytes),
                _ => shelf.mark(key, work),
            }
        }
    }
}

#[test]
fn reads_agree_with_the_model_and_only_commits_survive() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("state");
    let mut rng = fastrand::Rng::with_seed(3);
    let (mut store, mut writer) = Store::open(&path).unwrap();
    let mut model = MemoryShelf::default();
    for round in 0..200_u8 {
        change(&mut store, &mut model, &mut rng);
        let (batch, mut committed) = (store.take_batch(rng.usize(..3) > 0), model.clone());
        change(&mut store, &mut model, &mut rng);
        if rng.bool() {
            assert_same(&mut store, &mut model, &mut rng);
        }
        writer.commit(Some(batch), &[round]).unwrap();
        assert_same(&mut store, &mut model, &mut rng);
        store.committed();
        assert_same(&mut store, &mut model, &mut rng);
        if rng.usize(..8) == 0 {
            assert_same(&mut Store::snapshot(&path).unwrap().unwrap(), &mut committed, &mut rng);
            drop((store, writer));
            (store, writer) = Store::open(&path).unwrap();
            assert_eq!(store.checkpoint(), [round]);
            model = committed;
        }
    }
}

#[test]
fn a_newer_format_is_refused() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("state");
    rusqlite::Connection::open(&path).unwrap().execute_batch("PRAGMA user_version = 99").unwrap();
    assert!(matches!(Store::open(&path), Err(Error::Version(99))));
}
