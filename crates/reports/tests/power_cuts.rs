//! Cuts the power before each write, sync, rename and commit of a harvest in turn, and again during the
//! recovery. Whatever was not synced is dropped in part or whole. SQLite's own transactions are trusted.

use std::collections::{HashMap, HashSet};
use std::fs::{self, File};
use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use messor_collection::{Disk, Step, names_in};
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

/// Crawls until the power is cut after `steps`, and tells whether it came to that.
fn crawl_until(steps: usize, settings: &Settings, root: &Path, rng: &mut fastrand::Rng) -> bool {
    let mut durable = Durable { steps_left: steps, ..Durable::default() };
    for path in files_under(root) {
        durable.lengths.insert(id_of(&path), fs::metadata(&path).unwrap().len());
        durable.named.insert(id_of(&path));
    }
    let durable = Arc::new(Mutex::new(durable));
    let watched = durable.clone();
    let surroundings = Surroundings {
        reporter: write_reports,
        disk: Disk(Some(Arc::new(move |step| watched.lock().step(step)))),
        commit_every: std::time::Duration::from_millis(1),
        history_batch: 6,
    };
    let result = crawl(settings, &surroundings, &Silent);
    let durable = durable.lock();
    assert_eq!(result.is_err(), durable.is_cut, "{result:?}");
    durable.drop_the_rest(root, rng);
    durable.is_cut
}

fn check(root: &Path, web: &Web) {
    let mut result = Verification::default();
    verify(root, &mut result).unwrap();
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

#[test]
fn a_power_cut_at_any_point_loses_nothing_and_stores_nothing_twice() {
    let web = Web::start();
    for page in 0..PAGES {
        web.route(
            "a.test",
            &format!("/{page}"),
            Reply::html(format!(
                "<p>word{page}<a href=/{}>next</a><img src=/{page}.gif>",
                (page + 1) % PAGES
            )),
        );
        // All but the first become revisits.
        web.route("a.test", &format!("/{page}.gif"), Reply::bytes("image/gif", "GIF89a"));
    }
    let mut rng = fastrand::Rng::with_seed(5);
    for steps in 0.. {
        let folder = tempfile::tempdir().unwrap();
        let (root, job) = (folder.path().join("out"), folder.path().join("job.toml"));
        let options = "resolve = '*.test=127.0.0.1'\ndelay = '1ms'\nwarc-size = '4kB'\nmin-free-space = 0\ntraps = 'off'\nbrowser = 'never'";
        fs::write(&job, format!("urls = '{}'\nout = 'out'\n{options}", web.url("a.test", "/0"))).unwrap();
        let settings = Settings { config: Some(job), ..Settings::default() };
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
