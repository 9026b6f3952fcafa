//! Many sorted CDXJ files, read as one. What the access rules hide never comes out of it.

mod capture;
mod sorted;

use std::io;
use std::ops::Range;
use std::sync::Arc;

use itertools::Itertools;

use crate::access::Rules;
use crate::stamp::Stamp;
pub(crate) use capture::Capture;
pub(crate) use sorted::SortedFile;

pub(crate) trait Captures: Iterator<Item = io::Result<Capture>> + Send + 'static {}
impl<T: Iterator<Item = io::Result<Capture>> + Send + 'static> Captures for T {}

type Line = io::Result<Vec<u8>>;

/// Sorts after every line.
pub(crate) const END: &str = "\u{10ffff}";

/// The lines that start with `start`.
pub(crate) fn starting_with(start: &str) -> Range<String> {
    start.to_owned()..format!("{start}{END}")
}

/// The lines of one key.
pub(crate) fn of_key(key: &str) -> Range<String> {
    starting_with(&format!("{key} "))
}

#[derive(Clone, Default)]
pub(crate) struct Index {
    files: Arc<[SortedFile]>,
    rules: Arc<Rules>,
}

impl Index {
    pub(crate) fn new(files: impl IntoIterator<Item = SortedFile>) -> Self {
        Self { files: files.into_iter().collect(), rules: Arc::default() }
    }

    pub(crate) fn under(&self, rules: Arc<Rules>) -> Self {
        Self { files: self.files.clone(), rules }
    }

    pub(crate) fn rules(&self) -> &Rules {
        &self.rules
    }

    pub(crate) fn forward(&self, range: Range<String>) -> io::Result<impl Captures + use<>> {
        let from = |file: &SortedFile| Ok(file.lines_from(file.seek(range.start.as_bytes())?));
        let lines = merge(self.files.iter().map(from).collect::<io::Result<_>>()?, |a, b| a < b);
        Ok(self.captures(lines, range))
    }

    pub(crate) fn backward(&self, range: Range<String>) -> io::Result<impl Captures + use<>> {
        let before = |file: &SortedFile| Ok(file.lines_before(file.seek(range.end.as_bytes())?));
        let lines = merge(self.files.iter().map(before).collect::<io::Result<_>>()?, |a, b| a > b);
        Ok(self.captures(lines, range))
    }

    /// The captures of a key before `stamp`, the latest first.
    pub(crate) fn earlier(&self, key: &str, stamp: Stamp) -> io::Result<impl Captures + use<>> {
        self.backward(of_key(key).start..format!("{key} {stamp}"))
    }

    /// The captures of a key from `stamp` on.
    pub(crate) fn since(&self, key: &str, stamp: Stamp) -> io::Result<impl Captures + use<>> {
        self.forward(format!("{key} {stamp}")..of_key(key).end)
    }

    /// The captures of a key, the nearest in time first.
    pub(crate) fn nearest(&self, key: &str, stamp: Stamp) -> io::Result<impl Captures + use<>> {
        let distance = move |capture: &io::Result<Capture>| {
            capture.as_ref().map_or(0, |capture| capture.stamp.seconds_from(stamp))
        };
        Ok(self
            .earlier(key, stamp)?
            .merge_by(self.since(key, stamp)?, move |a, b| distance(a) <= distance(b)))
    }

    fn captures<L>(&self, lines: L, range: Range<String>) -> impl Captures + use<L>
    where
        L: Iterator<Item = Line> + Send + 'static,
    {
        let (rules, newest) = (self.rules.clone(), self.rules.newest_shown());
        let range = range.start.into_bytes()..range.end.into_bytes();
        let is_shown = move |(key, stamp, _): (&str, Stamp, &str)| stamp <= newest && !rules.blocks(key);
        lines
            .take_while(move |line| line.as_ref().map_or(true, |line| range.contains(line)))
            .filter_ok(move |line| capture::split(line).is_some_and(&is_shown))
            .filter_map_ok(|line| Capture::parse(&line))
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
