//! Sorts and merges lines bytewise in bounded memory, writing identical lines once.
//!
//! Sorted runs lie end to end in one anonymous file, so their number costs no file handles and a
//! crash leaves nothing behind.

use std::cmp::Reverse;
use std::collections::{BinaryHeap, binary_heap::PeekMut};
use std::fs::File;
use std::io::{self, BufRead, BufReader, BufWriter, Read, Seek, SeekFrom, Write};
use std::ops::Range;
use std::path::{Path, PathBuf};

/// A harvest's reports fill several sorters at once.
const MEMORY: usize = 4 << 20;
/// With the file of runs and the caller's output, this makes 32 open files.
const FAN_IN: usize = 30;
const BUFFER: usize = 64 << 10;

/// Sorts any number of lines in about 6 MB of memory. Identical lines come out once.
pub struct LineSorter {
    memory: usize,
    text: Vec<u8>,
    lines: Vec<Range<usize>>,
    scratch: PathBuf,
    runs: Option<Runs>,
}

impl LineSorter {
    /// What does not fit in memory goes to an anonymous file in the folder `scratch`.
    pub fn new(scratch: &Path) -> Self {
        Self { memory: MEMORY, text: Vec::new(), lines: Vec::new(), scratch: scratch.to_owned(), runs: None }
    }

    /// Adds one line, with or without its newline, or several. Empty lines are dropped.
    pub fn push(&mut self, line: &[u8]) -> io::Result<()> {
        let mut start = 0;
        for end in memchr::memchr_iter(b'\n', line).chain([line.len()]) {
            if end > start {
                if self.text.len() + size_of_val(&self.lines[..]) + (end - start) > self.memory {
                    self.spill()?;
                }
                self.lines.push(self.text.len()..self.text.len() + end - start);
                self.text.extend_from_slice(&line[start..end]);
            }
            start = end + 1;
        }
        Ok(())
    }

    /// Writes the lines in order, each with a newline, and flushes `out`.
    pub fn finish(mut self, out: impl Write) -> io::Result<()> {
        if self.runs.is_some() {
            self.spill()?;
        }
        match self.runs {
            Some(runs) => runs.merge_into(&self.scratch, out),
            None => write_sorted(&self.text, &mut self.lines, out),
        }
    }

    fn spill(&mut self) -> io::Result<()> {
        let runs = match &mut self.runs {
            Some(runs) => runs,
            none => none.insert(Runs::new(&self.scratch)?),
        };
        runs.add(|file| write_sorted(&self.text, &mut self.lines, file))?;
        self.text.clear();
        self.lines.clear();
        Ok(())
    }
}

fn write_sorted(text: &[u8], lines: &mut Vec<Range<usize>>, out: impl Write) -> io::Result<()> {
    lines.sort_unstable_by_key(|line| &text[line.clone()]);
    lines.dedup_by_key(|line| &text[line.clone()]);
    let mut out = BufWriter::with_capacity(BUFFER, out);
    for line in lines {
        out.write_all(&text[line.clone()])?;
        out.write_all(b"\n")?;
    }
    out.flush()
}

/// Merges any number of sorted files, with at most 32 files open, and flushes `out`. Identical lines
/// come out once. A file that is not sorted is an error that names it.
pub fn merge_sorted(files: &[PathBuf], scratch: &Path, out: impl Write) -> io::Result<()> {
    if files.len() <= FAN_IN {
        return merge_files(files, out);
    }
    let mut runs = Runs::new(scratch)?;
    for group in files.chunks(FAN_IN) {
        runs.add(|file| merge_files(group, file))?;
    }
    runs.merge_into(scratch, out)
}

fn merge_files(files: &[PathBuf], out: impl Write) -> io::Result<()> {
    let open =
        |path| Ok((Path::new(path), File::open(path).map_err(|error| naming(Path::new(path), error))?));
    merge(files.iter().map(open).collect::<io::Result<Vec<_>>>()?, out)
}

fn naming(path: &Path, error: io::Error) -> io::Error {
    io::Error::new(error.kind(), format!("{}: {error}", path.display()))
}

fn merge<'a>(inputs: impl IntoIterator<Item = (&'a Path, impl Read)>, out: impl Write) -> io::Result<()> {
    let mut inputs: Vec<_> =
        inputs.into_iter().map(|(path, input)| (path, BufReader::with_capacity(BUFFER, input))).collect();
    let mut out = BufWriter::with_capacity(BUFFER, out);
    // Every input starts at an empty line, which counts as written already.
    let mut heads: BinaryHeap<_> = (0..inputs.len()).map(|input| Reverse((Vec::new(), input))).collect();
    let mut written = Vec::new();
    while let Some(mut least) = heads.peek_mut() {
        let Reverse((line, input)) = &mut *least;
        let (path, input) = &mut inputs[*input];
        if !line.is_empty() && *line != written {
            if *line < written {
                return Err(naming(path, io::Error::new(io::ErrorKind::InvalidData, "not sorted")));
            }
            out.write_all(line)?;
            out.write_all(b"\n")?;
            std::mem::swap(line, &mut written);
        }
        line.clear();
        if input.read_until(b'\n', line).map_err(|error| naming(path, error))? == 0 {
            PeekMut::pop(least);
        } else {
            line.pop_if(|byte| *byte == b'\n');
        }
    }
    out.flush()
}

struct Runs {
    file: File,
    spans: Vec<Range<u64>>,
}

impl Runs {
    fn new(scratch: &Path) -> io::Result<Self> {
        let file = tempfile::tempfile_in(scratch).map_err(|error| naming(scratch, error))?;
        Ok(Self { file, spans: Vec::new() })
    }

    fn add(&mut self, write: impl FnOnce(&File) -> io::Result<()>) -> io::Result<()> {
        let start = self.file.stream_position()?;
        write(&self.file)?;
        self.spans.push(start..self.file.stream_position()?);
        Ok(())
    }

    fn merge_into(mut self, scratch: &Path, out: impl Write) -> io::Result<()> {
        while self.spans.len() > FAN_IN {
            let mut longer = Self::new(scratch)?;
            for group in self.spans.chunks(FAN_IN) {
                longer.add(|file| self.merge_spans(group, scratch, file))?;
            }
            self = longer;
        }
        self.merge_spans(&self.spans, scratch, out)
    }

    fn merge_spans(&self, spans: &[Range<u64>], scratch: &Path, out: impl Write) -> io::Result<()> {
        merge(spans.iter().map(|span| (scratch, Run { file: &self.file, unread: span.clone() })), out)
    }
}

struct Run<'a> {
    file: &'a File,
    unread: Range<u64>,
}

impl Read for Run<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.file.seek(SeekFrom::Start(self.unread.start))?;
        let count = self.file.take(self.unread.end - self.unread.start).read(buffer)?;
        self.unread.start += count as u64;
        Ok(count)
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use proptest::{prelude::*, test_runner::RngSeed};

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 60, ..Default::default() })]

        #[test]
        fn any_amount_of_memory_gives_the_same_order(
            lines in prop::collection::vec("[ab\té]{1,5}\n?", 0..200),
            memory in prop::sample::select(vec![1, 50, 500, MEMORY]),
        ) {
            let mut sorter = LineSorter { memory, ..LineSorter::new(&std::env::temp_dir()) };
            for line in &lines {
                sorter.push(line.as_bytes())?;
            }
            let mut out = Vec::new();
            sorter.finish(&mut out)?;
            let sorted: BTreeSet<_> = lines.iter().map(|line| line.trim_end_matches('\n')).collect();
            prop_assert_eq!(String::from_utf8(out)?, sorted.iter().flat_map(|line| [line, "\n"]).collect::<String>());
        }
    }
}
