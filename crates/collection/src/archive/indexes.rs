//! The files in `indexes/`, as few sorted files however many harvests wrote one.
//!
//! The largest are searched where they lie. The rest are merged into temporary files, each of which is
//! at least twice as large as the next, so a new harvest is merged only with other recent ones.

use std::cmp::Reverse;
use std::collections::HashMap;
use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, ErrorKind};
use std::path::{Path, PathBuf};

use itertools::Itertools;
use messor_warc::LineSorter;

use super::changes::Changes;
use crate::index::{Capture, SortedFile};
use crate::io_context::IoContext;
use crate::layout::{collections_in, writer_of};
use crate::stamp::Stamp;
use crate::version::Version;

/// This many are searched in place, whatever their size.
const FEW: usize = 8;
/// A file of this size is not worth copying at each start, as long as files can be kept open.
const LARGE: u64 = 32 << 20;
/// A quarter of the usual limit on open files.
const MAX_OPEN: usize = 256;

type Source = (PathBuf, Version);

#[derive(Default)]
pub(super) struct Indexes {
    in_place: Vec<(Source, SortedFile)>,
    merged: Vec<(Vec<Source>, SortedFile)>,
}

impl Indexes {
    pub(super) fn files(&self) -> impl Iterator<Item = SortedFile> {
        let in_place = self.in_place.iter().map(|(_, file)| file);
        in_place.chain(self.merged.iter().map(|(_, file)| file)).cloned()
    }

    /// Reads only the files that are new, or that were merged with one that has changed.
    pub(super) fn refresh(&mut self, root: &Path, changes: &mut Changes) -> io::Result<()> {
        let collections = collections_in(root).map_err(io::Error::other)?;
        // A harvest may merge its files into one just after they were listed.
        loop {
            let mut listed = HashMap::new();
            for folder in collections.iter().map(|collection| collection.join("indexes")) {
                changes.watch(&folder, Version::at(&folder));
                listed.extend(list(&folder)?);
            }
            match self.take_in(listed) {
                Err(error) if error.kind() == ErrorKind::NotFound => {}
                outcome => break outcome?,
            }
        }
        self.in_place.iter().for_each(|((path, version), _)| changes.watch(path, Some(*version)));
        Ok(())
    }

    fn take_in(&mut self, mut listed: HashMap<PathBuf, Version>) -> io::Result<()> {
        let stands = |(path, version): &Source| listed.get(path) == Some(version);
        self.in_place.retain(|(source, _)| stands(source));
        self.merged.retain(|(sources, _)| sources.iter().all(stands));
        let merged = self.merged.iter().flat_map(|(sources, _)| sources);
        for (path, _) in self.in_place.iter().map(|(source, _)| source).chain(merged) {
            listed.remove(path);
        }
        let mut pending = Vec::new();
        for source in listed.into_iter().sorted_by_key(|(_, version)| Reverse(version.size)) {
            if self.in_place.len() < if source.1.size < LARGE { FEW } else { MAX_OPEN } {
                let root = source.0.ancestors().nth(2).unwrap_or(Path::new(""));
                let file = SortedFile::starting(open(&source.0)?, harvest_start(root, &source.0))?;
                self.in_place.push((source, file));
            } else {
                pending.push(source);
            }
        }
        let size = |sources: &[Source]| sources.iter().map(|(_, version)| version.size).sum::<u64>();
        while let Some((sources, _)) = self.merged.pop_if(|(last, _)| size(last) < 2 * size(&pending)) {
            pending.extend(sources);
        }
        if !pending.is_empty() {
            let file = merge(&pending)?;
            self.merged.push((pending, file));
        }
        Ok(())
    }
}

fn list(folder: &Path) -> io::Result<HashMap<PathBuf, Version>> {
    let mut files = HashMap::new();
    if !folder.is_dir() {
        return Ok(files);
    }
    for entry in fs::read_dir(folder).cannot("list", folder.display())? {
        let path = entry.cannot("list", folder.display())?.path();
        if path.extension().is_some_and(|extension| extension == "cdxj") {
            match fs::metadata(&path) {
                Err(error) if has_gone(&error, &path) => return list(folder),
                file => files.insert(path.clone(), Version::of(&file.cannot("read", path.display())?)),
            };
        }
    }
    Ok(files)
}

fn has_gone(error: &io::Error, path: &Path) -> bool {
    error.kind() == ErrorKind::NotFound && !path.is_symlink()
}

/// Only a file that has gone gives `NotFound`.
fn open(path: &Path) -> io::Result<File> {
    match File::open(path) {
        Err(error) if has_gone(&error, path) => Err(error),
        file => file.cannot("read", path.display()),
    }
}

fn merge(sources: &[Source]) -> io::Result<SortedFile> {
    let (mut sorter, mut line) = (LineSorter::new(&std::env::temp_dir()), Vec::new());
    for (path, _) in sources {
        let mut lines = BufReader::new(open(path)?);
        while lines.read_until(b'\n', &mut line).cannot("read", path.display())? > 0 {
            sorter.push(&line).cannot("write", "a temporary index")?;
            line.clear();
        }
    }
    let file = tempfile::tempfile().and_then(|file| sorter.finish(&file).map(|()| file));
    SortedFile::new(file.cannot("write", "a temporary index")?)
}

/// When the harvest that wrote this index began. Its first line must bear that out.
fn harvest_start(root: &Path, index: &Path) -> Option<Stamp> {
    let stem = index.file_stem()?.to_str()?;
    let name = writer_of(stem).map_or(stem.split('-').next()?, |(name, _)| name);
    let start = Stamp::start_of(name).filter(|_| root.join("harvests").join(name).is_dir())?;
    let first = BufReader::new(File::open(index).ok()?).split(b'\n').next()?.ok()?;
    (Capture::parse(&first)?.stamp >= start).then_some(start)
}
