//! Reads on in one index file, leaping over the long stretches that the access rules hide.

use std::io::{self, BufRead, BufReader};
use std::ops::Range;
use std::sync::Arc;

use super::ages::number;
use super::capture::key_and_time;
use super::sorted::BLOCK;
use super::{Line, SortedFile, of_key, starting_with};
use crate::access::Rules;
use crate::reader_at::ReaderAt;
use crate::stamp::Stamp;

/// A search costs about as much as reading this many lines.
const WORTH_A_LEAP: usize = 32;

/// This only saves work: what it gives may still be hidden.
pub(super) struct ShownLines {
    file: SortedFile,
    reader: BufReader<ReaderAt>,
    offset: u64,
    end: String,
    /// Where `end` falls in the file, once that has been needed.
    end_offset: Option<u64>,
    rules: Arc<Rules>,
    newest: u64,
}

impl ShownLines {
    pub(super) fn new(
        file: SortedFile,
        range: &Range<String>,
        rules: Arc<Rules>,
        newest: Stamp,
    ) -> io::Result<Self> {
        let offset = file.seek(range.start.as_bytes())?;
        let (reader, end) = (file.reader_at(offset, BLOCK), range.end.clone());
        Ok(Self { file, reader, offset, end, end_offset: None, rules, newest: newest.number() })
    }

    fn read(&mut self) -> io::Result<Option<Vec<u8>>> {
        let (mut line, mut hidden, mut last_until) = (Vec::new(), 0, String::new());
        loop {
            line.clear();
            self.offset += self.reader.read_until(b'\n', &mut line)? as u64;
            if line.is_empty() || line[..] >= *self.end.as_bytes() {
                return Ok(None);
            }
            line.pop_if(|byte| *byte == b'\n');
            let Some((until, is_young)) = self.hidden_until(&line) else { return Ok(Some(line)) };
            hidden += 1;
            if hidden % WORTH_A_LEAP == 0 {
                self.leap(Some(&*until).filter(|until| *until == last_until), is_young)?;
            }
            last_until = until;
        }
    }

    /// Goes on at `until`, and past any stretches that are all too young.
    fn leap(&mut self, until: Option<&str>, is_young: bool) -> io::Result<()> {
        let mut offset = until.map_or(Ok(0), |until| self.file.seek(until.as_bytes()))?.max(self.offset);
        if is_young {
            let end = self.end_offset.map_or_else(|| self.file.seek(self.end.as_bytes()), Ok)?;
            self.end_offset = Some(end);
            offset = self.file.past_younger(offset, end, self.newest)?.min(end.max(offset));
        }
        if offset != self.offset {
            (self.offset, self.reader) = (offset, self.file.reader_at(offset, BLOCK));
        }
        Ok(())
    }

    /// What all the lines hidden with this one sort before, and whether it is the embargo that hides it.
    fn hidden_until(&self, line: &[u8]) -> Option<(String, bool)> {
        if self.rules.is_empty() {
            return None;
        }
        let (key, time) = key_and_time(line);
        let key = str::from_utf8(key).ok()?;
        match self.rules.blocked_start(key) {
            Some(start) => Some((starting_with(&start).end, false)),
            None => (number(time) > self.newest).then(|| (of_key(key).end, true)),
        }
    }
}

impl Iterator for ShownLines {
    type Item = Line;

    fn next(&mut self) -> Option<Line> {
        self.read().transpose()
    }
}
