//! Cuts the power before each write, sync, rename and commit of a harvest or an erasure in turn, and again during the
//! recovery. Whatever was not synced is dropped in part or whole. SQLite's own transactions are trusted.

use std::collections::{HashMap, HashSet};
use std::fs::{self, File};
use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use messor_collection::{Disk, Erasures, Event, Order, Step, names_in};
use messor_erasure::erase;
use messor_harvest::{Observer, Snapshot, Surroundings, crawl};
use messor_job::Settings;
use messor_reports::{Verification, status, verify, write_reports};
use messor_testweb::{Reply, Web};
use parking_lot::Mutex;

const PAGES: usize = 3;

struct Silent;

impl Observer for Silent {
    fn wants_stop(&self) -> bool {
        false
    }
    fn show(&self, _: &Snapshot) {}
}

/// A file's identity, which outlasts renaming. Inode numbers alone are used again.
type FileId = (u64, Option<std::time::SystemTime>);

fn id_of(path: &Path) -> FileId {
    let file = fs::metadata(path).unwrap();
    (file.ino(), file.created().ok())
}

fn files_under(folder: &Path) -> Vec<PathBuf> {
    let paths = names_in(folder)
        .unwrap()
        .into_iter()
        .filter(|name| !name.contains(".sqlite"))
        .map(|name| folder.join(name));
    paths.flat_map(|path| if path.is_dir() { files_under(&path) } else { vec![path] }).collect()
}

/// What would survive a power cut.
#[derive(Default)]
struct Durable {
    steps_left: usize,
    is_cut: bool,
    lengths: HashMap<FileId, u64>,
    /// Files whose folder has been synced since they were made.
    named: HashSet<FileId>,
    renamed: Vec<(PathBuf, PathBuf)>,
    removed: Vec<(PathBuf, Vec<u8>)>,
}

impl Durable {
    fn step(&mut self, step: Step) -> io::Result<()> {
        self.is_cut |= self.steps_left == 0;
        if self.is_cut {
            return Err(io::Error::other("the power is cut"));
        }
        self.steps_left -= 1;
        match step {
            Step::Sync(path) => drop(self.lengths.insert(id_of(path), fs::metadata(path)?.len())),
            Step::SyncFolder(folder) => {
                self.named.extend(
                    files_under(folder)
                        .iter()
                        .filter(|path| path.parent() == Some(folder))
                        .map(|path| id_of(path)),
                );
                self.renamed.retain(|(_, to)| to.parent() != Some(folder));
                self.removed.retain(|(path, _)| path.parent() != Some(folder));
            }
            Step::Rename(from, to) => {
                self.renamed.push((from.to_owned(), to.to_owned()));
                self.removed.extend(fs::read(to).ok().map(|replaced| (to.to_owned(), replaced)));
            }
            Step::Remove(path) => self.removed.push((path.to_owned(), fs::read(path)?)),
            Step::Write | Step::Commit => {}
        }
        Ok(())
    }

    fn drop_the_rest(&self, root: &Path, rng: &mut fastrand::Rng) {
        for path in files_under(root) {
            let (synced, length) =
                (self.lengths.get(&id_of(&path)).copied().unwrap_or(0), fs::metadata(&path).unwrap().len());
            let was_renamed = self.renamed.iter().any(|(_, to)| *to == path);
            if !self.named.contains(&id_of(&path)) && !was_renamed && rng.bool() {
                fs::remove_file(&path).unwrap();
            } else if synced < length {
                let kept = [synced, rng.u64(synced..=length), length][rng.usize(..3)];
                File::options().write(true).open(&path).unwrap().set_len(kept).unwrap();
            }
        }
        for (from, to) in self.renamed.iter().filter(|(_, to)| to.exists() && rng.bool()) {
            fs::rename(to, from).unwrap();
        }
        for (path, content) in self.removed.iter().filter(|(path, _)| !path.exists()) {
            fs::write(path, content).unwrap();
        }
    }
}

/// Works until the power is cut after `steps`, and tells whether it came to that. `work` tells whether it ended well.
fn work_until(steps: usize, root: &Path, rng: &mut fastrand::Rng, work: impl FnOnce(Disk) -> bool) -> bool {
    let mut durable = Durable { steps_left: steps, ..Durable::default() };
    for path in files_under(root) {
        durable.lengths.insert(id_of(&path), fs::metadata(&path).unwrap().len());
        durable.named.insert(id_of(&path));
    }
    let durable = Arc::new(Mutex::new(durable));
    let watched = durable.clone();
    let has_ended_well = work(Disk(Some(Arc::new(move |step| watched.lock().step(step)))));
    let durable = durable.lock();
    assert_ne!(has_ended_well, durable.is_cut);
    durable.drop_the_rest(root, rng);
    durable.is_cut
}

fn crawl_until(steps: usize, settings: &Settings, root: &Path, rng: &mut fastrand::Rng) -> bool {
    work_until(steps, root, rng, |disk| {
        let commit_every = std::time::Duration::from_millis(1);
        let surroundings = Surroundings { reporter: write_reports, disk, commit_every, history_batch: 6 };
        crawl(settings, &surroundings, &Silent).inspect_err(|error| println!("{error}")).is_ok()
    })
}

fn check(root: &Path, web: &Web) {
    let mut result = Verification::default();
    verify(root, &Default::default(), &mut result).unwrap();
    assert!(result.findings.is_empty() && result.unfinished.is_empty(), "{result:?}");
    let mut stored = Vec::new();
    for warc in files_under(&root.join("archive")) {
        messor_warc::index_file(&warc, |entry| stored.push(entry.url)).unwrap();
    }
    let harvests = names_in(&root.join("harvests")).unwrap();
    assert_eq!(harvests.len(), 1);
    let log = fs::read_to_string(root.join("harvests").join(&harvests[0]).join("crawl.log")).unwrap();
    let mut logged: Vec<&str> = log.lines().map(|line| line.split_whitespace().nth(3).unwrap()).collect();
    let paths = (0..PAGES)
        .flat_map(|page| [format!("/{page}"), format!("/{page}.gif")])
        .chain(["/robots.txt".into(), "/sitemap.xml".into()]);
    let mut expected: Vec<String> = paths.map(|path| web.url("a.test", &path).to_string()).collect();
    expected.sort();
    stored.sort();
    logged.sort();
    assert_eq!(stored, expected);
    assert_eq!(logged, expected);
    let status = status(root).unwrap();
    assert_eq!((status.captures, status.revisits), (expected.len() as u64, PAGES as u64 - 1));
}

fn pages() -> Web {
    let web = Web::start();
    for page in 0..PAGES {
        let markup = format!("<p>word{page}<a href=/{}>next</a><img src=/{page}.gif>", (page + 1) % PAGES);
        web.route("a.test", &format!("/{page}"), Reply::html(markup));
        // All but the first become revisits.
        web.route("a.test", &format!("/{page}.gif"), Reply::bytes("image/gif", "GIF89a"));
    }
    web
}

fn job_in(folder: &Path, web: &Web) -> (PathBuf, Settings) {
    let options = "resolve = '*.test=127.0.0.1'\ndelay = '1ms'\nwarc-size = '4kB'\nmin-free-space = 0\ntraps = 'off'\nbrowser = 'never'";
    let job = folder.join("job.toml");
    fs::write(&job, format!("urls = '{}'\nout = 'out'\n{options}", web.url("a.test", "/0"))).unwrap();
    (folder.join("out"), Settings { config: Some(job), ..Settings::default() })
}

#[test]
fn an_erasure_that_is_cut_short_leaves_whole_files_and_the_same_order_finishes_it() {
    let (web, folder, mut rng) = (pages(), tempfile::tempdir().unwrap(), fastrand::Rng::with_seed(6));
    let (original, settings) = job_in(folder.path(), &web);
    crawl(&settings, &Surroundings::new(write_reports), &Silent).unwrap();
    let order = Order {
        replaces: false,
        url: "a.test/0.gif".into(),
        exact: false,
        from: None,
        to: None,
        reason: "".into(),
        by: "".into(),
    };
    for steps in 0.. {
        let root = folder.path().join(steps.to_string());
        assert!(
            std::process::Command::new("cp").arg("-a").args([&original, &root]).status().unwrap().success()
        );
        let mut erase_until = |steps| {
            let work = |disk| erase(&root, &order, &disk).is_ok_and(|erasure| erasure.unfinished.is_empty());
            let was_cut = work_until(steps, &root, &mut rng, work);
            for warc in files_under(&root.join("archive"))
                .iter()
                .filter(|path| path.extension().is_some_and(|it| it == "gz"))
            {
                assert!(messor_warc::verify_file(warc, |_| {}).unwrap().damage.is_empty(), "{steps}");
            }
            was_cut
        };
        let was_cut = erase_until(steps);
        assert!(!was_cut || !erase_until(steps * 7 % 40) || !erase_until(usize::MAX));
        let (mut result, mut pictures) = (Verification::default(), Vec::new());
        verify(&root, &Default::default(), &mut result).unwrap();
        assert!(result.findings.is_empty(), "{steps}: {result:?}");
        for warc in files_under(&root.join("archive")) {
            messor_warc::index_file(&warc, |entry| {
                pictures.extend(entry.url.ends_with(".gif").then_some(entry.mime))
            })
            .unwrap();
        }
        assert_eq!(pictures, vec![Some("image/gif".into()); PAGES - 1], "{steps}");
        let events = Erasures::of(&root).events().unwrap();
        let erased = events
            .iter()
            .map(|event| if let Event::Rewritten(done) = event { done.records_erased } else { 0 });
        assert_eq!(erased.sum::<u64>(), 3, "{steps}");
        if !was_cut {
            return assert!(steps > 50, "the erasure had only {steps} steps");
        }
    }
}

#[test]
fn a_power_cut_at_any_point_loses_nothing_and_stores_nothing_twice() {
    let (web, mut rng) = (pages(), fastrand::Rng::with_seed(5));
    for steps in 0.. {
        let folder = tempfile::tempdir().unwrap();
        let (root, settings) = job_in(folder.path(), &web);
        println!("the power is cut after {steps} steps");
        let was_cut = crawl_until(steps, &settings, &root, &mut rng);
        if was_cut && crawl_until(rng.usize(..40), &settings, &root, &mut rng) {
            assert!(!crawl_until(usize::MAX, &settings, &root, &mut rng));
        }
        check(&root, &web);
        if !was_cut {
            return assert!(steps > 100, "the harvest had only {steps} steps");
        }
    }
}
