//! Searches a file of sorted lines, and reads on from there in either direction.

use std::fs::File;
use std::io::{self, BufRead, BufReader};
use std::os::unix::fs::FileExt;
use std::sync::Arc;

use super::ages::Ages;
use crate::reader_at::ReaderAt;
use crate::stamp::Stamp;

/// What is read at a time, and the stretch in which halving gives way to reading on.
pub(super) const BLOCK: usize = 4096;

/// Copies share the file, and may be used at once by many threads.
#[derive(Clone)]
pub(crate) struct SortedFile {
    file: Arc<File>,
    length: u64,
    pub(super) ages: Arc<Ages>,
}

impl SortedFile {
    pub(crate) fn new(file: File) -> io::Result<Self> {
        Self::starting(file, None)
    }

    /// No capture in it is older than `start`.
    pub(crate) fn starting(file: File, start: Option<Stamp>) -> io::Result<Self> {
        let length = file.metadata()?.len();
        Ok(Self { length, file: Arc::new(file), ages: Arc::new(Ages::new(length, start)) })
    }

    pub(crate) fn length(&self) -> u64 {
        self.length
    }

    /// The offset of the first line that is not less than `target`.
    pub(super) fn seek(&self, target: &[u8]) -> io::Result<u64> {
        let (mut low, mut high, mut line) = (0, self.length, Vec::new());
        while low + (BLOCK as u64) < high {
            let middle = low.midpoint(high);
            let mut reader = self.reader_at(middle, BLOCK / 4);
            line.clear();
            let passed = reader.skip_until(b'\n')? + reader.read_until(b'\n', &mut line)?;
            if line.is_empty() || line.trim_ascii_end() >= target {
                high = middle;
            } else {
                low = middle + passed as u64;
            }
        }
        let mut reader = self.reader_at(low, BLOCK);
        loop {
            line.clear();
            if reader.read_until(b'\n', &mut line)? == 0 || line.trim_ascii_end() >= target {
                return Ok(low);
            }
            low += line.len() as u64;
        }
    }

    pub(crate) fn lines_from(&self, offset: u64) -> impl Iterator<Item = io::Result<Vec<u8>>> + use<> {
        self.reader_at(offset, BLOCK).split(b'\n')
    }

    /// The lines that end before `offset`, the last first.
    pub(super) fn lines_before(&self, mut offset: u64) -> impl Iterator<Item = io::Result<Vec<u8>>> + use<> {
        let (file, mut unread) = (self.file.clone(), Vec::new());
        std::iter::from_fn(move || {
            loop {
                unread.pop_if(|byte| *byte == b'\n');
                match memchr::memrchr(b'\n', &unread) {
                    Some(end) => return Some(Ok(unread.split_off(end + 1))),
                    None if offset == 0 => {
                        return (!unread.is_empty()).then(|| Ok(std::mem::take(&mut unread)));
                    }
                    None => {}
                }
                let mut block = vec![0; offset.min(BLOCK.max(unread.len()) as u64) as usize];
                offset -= block.len() as u64;
                if let Err(error) = file.read_exact_at(&mut block, offset) {
                    return Some(Err(error));
                }
                unread.splice(..0, block);
            }
        })
    }

    pub(super) fn reader_at(&self, offset: u64, capacity: usize) -> BufReader<ReaderAt> {
        BufReader::with_capacity(capacity, ReaderAt { file: self.file.clone(), offset })
    }
}

#[cfg(test)]
mod tests {
    use std::io::Write;

    use proptest::{prelude::*, test_runner::RngSeed};

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 100, ..Default::default() })]

        #[test]
        fn a_search_splits_the_lines_at_its_target(
            lines in prop::collection::vec(("[a-c]{1,5}", prop::sample::select(vec![0, 9, 300, 9000])), 0..80),
            target in "[a-d]{0,4}",
            last_line_end in "\n?",
        ) {
            let mut lines: Vec<_> = lines.into_iter().map(|(key, size)| key + &"!".repeat(size)).collect();
            lines.sort();
            let mut file = tempfile::tempfile()?;
            if !lines.is_empty() {
                write!(file, "{}{last_line_end}", lines.join("\n"))?;
            }
            let file = SortedFile::new(file)?;
            let offset = file.seek(target.as_bytes())?;
            let text = |line: io::Result<Vec<u8>>| String::from_utf8(line.unwrap()).unwrap();
            let (before, from) = lines.split_at(lines.partition_point(|line| *line < target));
            prop_assert!(file.lines_from(offset).map(text).eq(from.iter().cloned()));
            prop_assert!(file.lines_before(offset).map(text).eq(before.iter().rev().cloned()));
        }
    }
}
