//! Many sorted CDXJ files, read as one. What the access rules hide never comes out of it.

mod ages;
mod capture;
mod shown;
mod sorted;

use std::io;
use std::ops::Range;
use std::path::PathBuf;
use std::sync::Arc;

use itertools::Itertools;

use crate::access::{Aim, Rules, Subject};
use crate::stamp::Stamp;
pub use capture::{Capture, is_same};
use shown::ShownLines;
pub(crate) use sorted::SortedFile;

pub trait Captures: Iterator<Item = io::Result<Capture>> + Send + 'static {}
impl<T: Iterator<Item = io::Result<Capture>> + Send + 'static> Captures for T {}

type Line = io::Result<Vec<u8>>;

/// Sorts after every line.
pub const END: &str = "\u{10ffff}";

/// The lines that start with `start`.
pub fn starting_with(start: &str) -> Range<String> {
    start.to_owned()..format!("{start}{END}")
}

/// The lines of one key.
pub fn of_key(key: &str) -> Range<String> {
    starting_with(&format!("{key} "))
}

/// For a WARC, the real paths of its collection and of itself.
type Places = Arc<dyn Fn(&str) -> Option<[PathBuf; 2]> + Send + Sync>;

#[derive(Clone, Default)]
pub struct Index {
    files: Arc<[SortedFile]>,
    rules: Arc<Rules>,
    places: Option<Places>,
}

impl Index {
    pub(crate) fn new(files: impl IntoIterator<Item = SortedFile>) -> Self {
        Self { files: files.into_iter().collect(), ..Self::default() }
    }

    pub(crate) fn under(&self, rules: Arc<Rules>, places: Option<Places>) -> Self {
        Self { files: self.files.clone(), rules, places }
    }

    /// With what the rules withhold, for a caller that has to know of it and shows none of it.
    pub fn unrestricted(&self) -> Self {
        self.under(Arc::default(), None)
    }

    pub fn rules(&self) -> &Rules {
        &self.rules
    }

    /// Whether any rule but the embargo of all collections withholds what lies in this WARC.
    pub fn withholds(&self, subject: Subject, warc: &str) -> bool {
        self.rules.withholds(subject, || self.places.as_ref()?(warc))
    }

    /// Whether any capture was made with a secret, and is closed. This reads all of the index.
    pub fn has_closed_grants(&self) -> io::Result<bool> {
        let marked = memchr::memmem::Finder::new(b"\"granted\"");
        let lines =
            self.files.iter().filter(|_| self.rules.closes_granted()).flat_map(|file| file.lines_from(0));
        let captures = lines.filter_map_ok(|line| marked.find(&line).and_then(|_| Capture::parse(&line)));
        captures.process_results(|mut all| {
            all.any(|it| it.is_granted() && self.withholds(it.subject(), it.filename()))
        })
    }

    /// Learns now what an embargo hides, so that no reader has to wait for that.
    pub fn prepare(&self) -> io::Result<()> {
        let has_embargo = self.rules.embargo().is_some();
        self.files.iter().filter(|_| has_embargo).try_for_each(SortedFile::learn_ages)
    }

    /// Names each file's first block that no capture starts like: it is misspelled, or ahead of its harvest.
    pub fn idle_blocks(&self) -> io::Result<Vec<String>> {
        let mut problems = Vec::new();
        for (file, aims) in self.rules.aims() {
            let mut idle: Vec<usize> = Vec::new();
            for (line, aim) in aims {
                idle.extend((!self.has(aim)?).then_some(*line));
            }
            let others =
                if idle.len() > 1 { format!(", nor like {} more", idle.len() - 1) } else { String::new() };
            problems.extend(idle.first().map(|line| {
                format!("{}: line {line}: no capture's URL starts like this block{others}", file.display())
            }));
        }
        Ok(problems)
    }

    /// Whether a block is aimed at any capture, shown or not.
    fn has(&self, Aim { host, path }: &Aim) -> io::Result<bool> {
        let all = self.unrestricted();
        let first = |range| all.forward(range)?.next().transpose();
        let Some(path) = path else {
            let found: Vec<_> = [")", ",", ":"]
                .iter()
                .map(|joint| first(starting_with(&format!("{host}{joint}"))))
                .try_collect()?;
            return Ok(found.iter().any(Option::is_some));
        };
        let (mut site, mut ports) = (host.clone(), starting_with(&format!("{host}:")));
        while first(starting_with(&format!("{site}){path}")))?.is_none() {
            let Some(other) = first(ports.clone())? else { return Ok(false) };
            site = other.key.split(')').next().unwrap_or_default().to_owned();
            ports.start = starting_with(&other.key[..other.key.len().min(site.len() + 1)]).end;
        }
        Ok(true)
    }

    pub fn forward(&self, range: Range<String>) -> io::Result<impl Captures + use<>> {
        let newest = self.rules.newest_shown();
        let from = |file: &SortedFile| ShownLines::new(file.clone(), &range, self.rules.clone(), newest);
        let lines = merge(self.files_until(newest).map(from).collect::<io::Result<_>>()?, |a, b| a < b);
        Ok(self.captures(lines, newest))
    }

    pub fn backward(&self, range: Range<String>) -> io::Result<impl Captures + use<>> {
        let newest = self.rules.newest_shown();
        let before = |file: &SortedFile| Ok(file.lines_before(file.seek(range.end.as_bytes())?));
        let lines = merge(self.files_until(newest).map(before).collect::<io::Result<_>>()?, |a, b| a > b);
        let is_in_range =
            move |line: &Line| !line.as_ref().is_ok_and(|line| line[..] < *range.start.as_bytes());
        Ok(self.captures(lines.take_while(is_in_range), newest))
    }

    fn files_until(&self, newest: Stamp) -> impl Iterator<Item = &SortedFile> {
        self.files.iter().filter(move |file| file.ages.start <= Some(newest))
    }

    /// The captures of a key before `stamp`, the latest first.
    pub fn earlier(&self, key: &str, stamp: Stamp) -> io::Result<impl Captures + use<>> {
        let end = format!("{key} {stamp}").min(format!("{key} {}{END}", self.rules.newest_shown()));
        self.backward(of_key(key).start..end)
    }

    /// The captures of a key from `stamp` on.
    pub fn since(&self, key: &str, stamp: Stamp) -> io::Result<impl Captures + use<>> {
        self.forward(format!("{key} {stamp}")..of_key(key).end)
    }

    /// The captures of a key, the nearest in time first.
    pub fn nearest(&self, key: &str, stamp: Stamp) -> io::Result<impl Captures + use<>> {
        let distance = move |capture: &io::Result<Capture>| {
            capture.as_ref().map_or(0, |capture| capture.stamp.seconds_from(stamp))
        };
        Ok(self
            .earlier(key, stamp)?
            .merge_by(self.since(key, stamp)?, move |a, b| distance(a) <= distance(b)))
    }

    fn captures<L>(&self, lines: L, newest: Stamp) -> impl Captures + use<L>
    where
        L: Iterator<Item = Line> + Send + 'static,
    {
        let index = self.clone();
        lines
            .filter_map_ok(|line| Capture::parse(&line))
            .filter_ok(move |it| it.stamp <= newest && !index.withholds(it.subject(), it.filename()))
            .dedup_by(|a, b| matches!((a, b), (Ok(a), Ok(b)) if a.is_same_record(b)))
    }
}

/// An error comes out as soon as it is met.
pub(crate) fn merge<L: Iterator<Item = Line>>(
    files: Vec<L>,
    precedes: fn(&[u8], &[u8]) -> bool,
) -> impl Iterator<Item = Line> {
    let files = files.into_iter().map(|lines| lines.filter_ok(|line| !line.trim_ascii().is_empty()));
    files.kmerge_by(move |a: &Line, b: &Line| match (a, b) {
        (Ok(a), Ok(b)) => precedes(a, b),
        _ => a.is_err(),
    })
}
