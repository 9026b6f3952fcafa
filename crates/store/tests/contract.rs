//! Both stores must behave as the in-memory shelf does, across commits, folds and reopening.

use std::collections::HashSet;
use std::time::Duration;

use messor_frontier::{MemoryShelf, Shelf};
use messor_model::Key;
use messor_store::{Address, Database, Error, Lease, Remembered, Store, Writer};
use messor_testweb::Postgres;

const KEYS: [Key; 4] = [Key(0), Key(7), Key(1 << 40), Key(u64::MAX)];
/// A lane and the inbox, which a file keeps in different blocks.
const STREAMS: [u8; 2] = [0, 8];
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
        let length = match rng.usize(..150) {
            0 => 150_000,
            1..10 => 0,
            _ => rng.usize(..300),
        };
        let mut bytes = vec![0; length];
        rng.fill(&mut bytes);
        for shelf in [&mut *store as &mut dyn Shelf, model] {
            match action {
                0 | 1 => shelf.append(key, STREAMS[action], &bytes),
                // Logs have no slots.
                2 if key.is_log() => {}
                2 => shelf.put(key, SLOT, &bytes),
                _ => shelf.mark(key, work),
            }
        }
    }
}

fn keeps_the_contract(rounds: u8, open: impl Fn() -> (Store, Writer), look: impl Fn() -> Store) {
    let mut rng = fastrand::Rng::with_seed(3);
    let (mut store, mut writer) = open();
    let mut model = MemoryShelf::default();
    for round in 0..rounds {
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
            let mut snapshot = look();
            snapshot.expect(&KEYS[2..], &[STREAMS[0], SLOT]).unwrap();
            assert_same(&mut snapshot, &mut committed, &mut rng);
            drop((store, writer));
            (store, writer) = open();
            assert_eq!(store.checkpoint(), [round]);
            model = committed;
        }
    }
}

#[test]
fn a_file_keeps_the_contract() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("state");
    keeps_the_contract(200, || Store::open(&path).unwrap(), || Store::snapshot(&path).unwrap().unwrap());
}

fn new_harvest(server: &Postgres) -> (Address, Database, i32) {
    let address = Address::parse(&server.url()).unwrap();
    let mut database = Database::connect(&address).unwrap();
    let harvest = database.exclusively(|database| database.begin("", "", &[])).unwrap();
    (address, database, harvest)
}

const LONG: Duration = Duration::from_secs(600);

#[test]
fn postgres_keeps_the_contract() {
    let server = Postgres::start("fsync = off");
    let (address, mut database, harvest) = new_harvest(&server);
    let worker = database.enlist(harvest, "one", "here").unwrap();
    let mut lease = Lease::take(&address, &worker, LONG).unwrap();
    let hand = lease.deal().unwrap();
    let look = || Store::overlook(Database::connect(&address).unwrap(), harvest).unwrap();
    std::thread::scope(|scope| {
        let open = || Store::join(&address, &worker, &hand.shards).unwrap();
        let work = scope.spawn(move || keeps_the_contract(100, open, look));
        while !work.is_finished() {
            merge_all(&mut database, harvest);
            std::thread::sleep(Duration::from_millis(20));
        }
    });
}

fn merge_all(database: &mut Database, harvest: i32) {
    let mut next = Some(i64::MIN);
    while let Some(first) = next {
        next = database.merge_some(harvest, first).unwrap();
    }
}

fn sql(server: &Postgres, text: &str) -> String {
    let ran = std::process::Command::new("psql").args([&server.url(), "-Atc", text]).output().unwrap();
    assert!(ran.status.success(), "{ran:?}");
    String::from_utf8(ran.stdout).unwrap()
}

#[test]
fn rows_are_merged_under_a_reader_who_is_half_way_through() {
    let server = Postgres::start("fsync = off");
    let (address, mut database, harvest) = new_harvest(&server);
    let worker = database.enlist(harvest, "one", "here").unwrap();
    let mut lease = Lease::take(&address, &worker, LONG).unwrap();
    let (mut store, mut writer) = Store::join(&address, &worker, &lease.deal().unwrap().shards).unwrap();
    let lines = Vec::from_iter((0..700).map(|number| format!("{number:>99}\n")));
    let keys = Vec::from_iter(KEYS.into_iter().chain((0..12).map(|key| Key((2 << 40) + key))));
    for line in &lines {
        keys.iter().for_each(|key| store.append(*key, 0, line.as_bytes()));
        writer.commit(Some(store.take_batch(false)), &[]).unwrap();
        store.committed();
    }
    let first = store.read(KEYS[1], 0, 0, 150).unwrap();
    merge_all(&mut database, harvest);
    assert!([first, store.read(KEYS[1], 0, 150, usize::MAX).unwrap()].concat() == lines.concat().as_bytes());
    for key in keys {
        assert!(store.read(key, 0, 32_000, 40_000).unwrap() == lines.concat().as_bytes()[32_000..]);
    }
    let rows = "SELECT (SELECT count(*) FROM messor.log), (SELECT count(*) FROM messor.stream)";
    assert_eq!(sql(&server, rows), "6|42\n");
}

#[test]
fn shards_are_dealt_evenly_and_an_old_token_commits_nothing() {
    let server = Postgres::start("fsync = off");
    let (address, mut database, harvest) = new_harvest(&server);
    let workers = ["a", "b", "c"].map(|tag| database.enlist(harvest, tag, "here").unwrap());
    let mut first = Lease::take(&address, &workers[0], LONG).unwrap();
    assert_eq!(first.deal().unwrap().shards.len(), 1024);
    let mut others = [1, 2].map(|at| Lease::take(&address, &workers[at], LONG).unwrap());
    assert!(others[0].deal().unwrap().shards.is_empty());
    let hands = [first.deal().unwrap(), others[0].deal().unwrap(), others[1].deal().unwrap()];
    assert_eq!(hands.each_ref().map(|hand| hand.shards.len()), [342, 341, 341]);
    assert_eq!(hands.iter().flat_map(|hand| &hand.shards).collect::<HashSet<_>>().len(), 1024);

    let (mut store, mut writer) = Store::join(&address, &workers[0], &hands[0].shards).unwrap();
    store.put(KEYS[2], SLOT, b"late");
    database.enlist(harvest, "a", "here again").unwrap();
    assert!(matches!(writer.commit(Some(store.take_batch(false)), b"late"), Err(Error::Lost(_))));
    assert_eq!(Store::overlook(database, harvest).unwrap().read(KEYS[2], SLOT, 0, 9).unwrap(), b"");
}

#[test]
fn version_2_is_read_as_it_stands_and_marked_for_writing() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("state");
    let (mut rng, mut model) = (fastrand::Rng::with_seed(5), MemoryShelf::default());
    let mut work_on = |model: &mut MemoryShelf| {
        let (mut store, mut writer) = Store::open(&path).unwrap();
        // The last sixteen folds bring nothing, and move all additions to the directory.
        for fold in 0..24 {
            if fold < 8 {
                change(&mut store, model, &mut rng);
            }
            writer.commit(Some(store.take_batch(true)), &[]).unwrap();
            store.committed();
            assert_same(&mut store, model, &mut rng);
        }
        drop(store);
        writer.close();
    };
    work_on(&mut model);
    rusqlite::Connection::open(&path).unwrap().execute_batch("PRAGMA user_version = 2").unwrap();

    let before = std::fs::read(&path).unwrap();
    assert_same(&mut Store::snapshot(&path).unwrap().unwrap(), &mut model, &mut fastrand::Rng::with_seed(6));
    assert!(std::fs::read(&path).unwrap() == before);
    work_on(&mut model);
    let version =
        rusqlite::Connection::open(&path).unwrap().pragma_query_value(None, "user_version", |row| row.get(0));
    assert_eq!(version, Ok(3));
}

#[test]
fn a_newer_format_is_refused() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("state");
    rusqlite::Connection::open(&path).unwrap().execute_batch("PRAGMA user_version = 99").unwrap();
    assert!(matches!(Store::open(&path), Err(Error::Version(99))));
}

#[test]
fn a_harvest_of_schema_1_is_packed_once_it_is_closed_and_reads_the_same() {
    let server = Postgres::start("fsync = off");
    let (address, mut database, harvest) = new_harvest(&server);
    let sql = |text: &str| sql(&server, text);
    let (mut rng, mut model) = (fastrand::Rng::with_seed(7), MemoryShelf::default());
    let worker = database.enlist(harvest, "one", "here").unwrap();
    let mut lease = Lease::take(&address, &worker, LONG).unwrap();
    let (mut store, mut writer) = Store::join(&address, &worker, &lease.deal().unwrap().shards).unwrap();
    for round in 0..150 {
        change(&mut store, &mut model, &mut rng);
        // Enough rows for several steps.
        (0..50).for_each(|key| store.append(Key((2 << 40) + 50 * round + key), 0, b"other"));
        writer.commit(Some(store.take_batch(false)), &[]).unwrap();
        store.committed();
    }
    sql("DROP TABLE messor.packed, messor.memory, messor.erasure; UPDATE messor.version SET number = 1;
         CREATE TABLE messor.memory (key bigint PRIMARY KEY, warc text NOT NULL, bytes bytea NOT NULL)");
    let look = || Store::overlook(Database::connect(&address).unwrap(), harvest).unwrap();
    assert_same(&mut look(), &mut model, &mut rng);
    database.end(harvest, 0).unwrap();
    database.exclusively(|database| database.begin("", "", &[])).unwrap();
    assert!(!database.pack_some().unwrap(), "a store that looks only at rows is open");

    drop(store);
    let (mut later, began) = (look(), std::time::Instant::now());
    while sql(
        "SELECT (SELECT count(*) FROM messor.stream) + (SELECT count(*) FROM messor.slot) + (SELECT count(*) FROM messor.log)",
    ) != "0\n"
    {
        database.pack_some().unwrap();
        (0..20).for_each(|_| assert_same(&mut later, &mut model, &mut rng));
        assert!(began.elapsed() < LONG);
    }
    assert_eq!(later.read(Key((2 << 40) + 7000), 0, 1, 99).unwrap(), b"ther");
}

#[test]
fn the_history_of_schema_1_is_read_before_and_after_its_upgrade() {
    let server = Postgres::start("fsync = off");
    sql(&server, include_str!("../src/postgres/version_1.sql"));
    sql(&server, "INSERT INTO messor.memory VALUES (1, 'w', 'old'), (100, 'w', 'old')");
    let mut reader = Database::connect(&Address::parse(&server.url()).unwrap()).unwrap();
    let mut under = |key| {
        let mut all = Vec::from_iter(reader.past_captures(key).unwrap().into_iter().map(|past| past.bytes));
        all.sort();
        String::from_utf8(all.join(&b' ')).unwrap()
    };
    assert_eq!([1, 100].map(&mut under), ["old", "old"]);

    let (address, mut database, harvest) = new_harvest(&server);
    let worker = database.enlist(harvest, "one", "here").unwrap();
    let (_, mut writer) = Store::join(&address, &worker, &[]).unwrap();
    let mut commit = |rows: &[(u64, Option<u64>, &str)]| {
        for &(key, payload, text) in rows {
            let capture = Remembered { warc: "w".into(), bytes: text.into() };
            writer.shared().unwrap().remember(key, payload, capture);
        }
        writer.commit(None, &[]).unwrap();
    };
    commit(&[(1, Some(101), "first"), (2, Some(102), "other"), (2, None, "again"), (2, None, "last")]);
    assert_eq!([1, 2, 100, 101, 102].map(&mut under), ["first", "last", "old", "first", "other"]);
    commit(&[(1, None, "revisit"), (3, Some(101), "twin")]);
    assert_eq!([1, 101].map(&mut under), ["revisit", "first twin"]);
    database.forget_captures("w", |bytes| bytes == b"first").unwrap();
    assert_eq!(under(101), "twin");
    assert_eq!(sql(&server, "SELECT count(*) FROM messor.memory"), "5\n");
}
