//! An index of the records that no index file lists, kept in temporary files and extended as WARCs grow.

use std::collections::{HashMap, HashSet};
use std::io::{self, BufWriter, Write};

use messor_warc::{Damage, LineSorter, Reader, index_records, surt};

use super::Warcs;
use crate::index::{self, SortedFile};
use crate::io_context::IoContext;
use crate::wacz::Package;

/// Each part is less than half the size of the one before, so there are few.
#[derive(Default)]
pub(super) struct ScratchIndex {
    pub(super) parts: Vec<SortedFile>,
    pending: Option<LineSorter>,
}

impl ScratchIndex {
    /// Takes in a file from `offset` on. Gives the end of its last sound record, and the first damage.
    pub(super) fn scan(
        &mut self,
        warcs: &Warcs,
        name: &str,
        offset: u64,
    ) -> io::Result<(u64, Option<Damage>)> {
        let (mut end, mut damage, mut line) = (offset, None, Vec::new());
        for entry in index_records(Reader::starting_at(warcs.read(name, offset..u64::MAX)?, offset)) {
            match entry {
                Ok(Some(entry)) => {
                    end = entry.offset + entry.length;
                    line.clear();
                    entry.write_line(name, &mut line);
                    self.push(&line)?;
                }
                Ok(None) => {}
                Err(found) => damage = damage.or(Some(found)),
            }
        }
        Ok((end, damage))
    }

    /// Takes in a package's index. `names` has ours for its WARCs' own, and those that it lists are given back.
    pub(super) fn copy<'a>(
        &mut self,
        package: &Package,
        names: &HashMap<String, &'a str>,
    ) -> io::Result<HashSet<&'a str>> {
        let mut listed = HashSet::new();
        package.read_index(|mut capture| {
            let base = capture.filename().rsplit('/').next().unwrap_or_default();
            let Some(&name) = names.get(base) else { return Ok(()) };
            listed.insert(name);
            capture.fields.insert("filename".into(), name.into());
            // Tools differ in their keys, but only a POST's says more than its URL.
            if !capture.key.contains("__wb_method=") {
                capture.key = surt(capture.url());
            }
            self.push(capture.line().as_bytes())
        })?;
        Ok(listed)
    }

    fn push(&mut self, line: &[u8]) -> io::Result<()> {
        let sorter = self.pending.get_or_insert_with(|| LineSorter::new(&std::env::temp_dir()));
        sorter.push(line).cannot("write", "a temporary index")
    }

    /// Makes what was scanned searchable.
    pub(super) fn publish(&mut self) -> io::Result<()> {
        let Some(sorter) = self.pending.take() else { return Ok(()) };
        let file = tempfile::tempfile()?;
        sorter.finish(&file)?;
        self.parts.push(SortedFile::new(file)?);
        while let [.., older, newer] = &self.parts[..]
            && older.length() < 2 * newer.length()
        {
            let mut out = BufWriter::new(tempfile::tempfile()?);
            for line in index::merge(vec![older.lines_from(0), newer.lines_from(0)], |a, b| a < b) {
                out.write_all(&line?)?;
                out.write_all(b"\n")?;
            }
            let merged = SortedFile::new(out.into_inner()?)?;
            self.parts.splice(self.parts.len() - 2.., [merged]);
        }
        Ok(())
    }
}
