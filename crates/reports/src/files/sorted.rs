//! A report whose lines are sorted on disk.

use std::io::{self, Write};
use std::path::Path;

use messor_model::as_text;
use messor_warc::LineSorter;

/// Each line is sorted by a prefix that ends at the first tab.
pub(super) struct Sorted(pub(super) LineSorter);

impl Sorted {
    pub(super) fn new(scratch: &Path) -> Self {
        Self(LineSorter::new(scratch))
    }

    pub(super) fn push_by_size(&mut self, size: u64, line: &[u8]) -> io::Result<()> {
        self.0.push(&[format!("{:016x}\t", !size).as_bytes(), line].concat())
    }

    pub(super) fn finish(self, heading: &str, out: &mut impl Write) -> io::Result<()> {
        writeln!(out, "{heading}")?;
        self.0.finish(WithoutPrefix { out, is_in_prefix: true })
    }
}

struct WithoutPrefix<W> {
    out: W,
    is_in_prefix: bool,
}

impl<W: Write> Write for WithoutPrefix<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let end = memchr::memchr(if self.is_in_prefix { b'\t' } else { b'\n' }, bytes);
        let length = end.map_or(bytes.len(), |end| end + 1);
        if !self.is_in_prefix {
            self.out.write_all(&bytes[..length])?;
        }
        self.is_in_prefix ^= end.is_some();
        Ok(length)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.out.flush()
    }
}

/// One line, in which no cell is a formula.
pub(super) fn csv_line<'a>(cells: impl IntoIterator<Item = &'a str>) -> io::Result<Vec<u8>> {
    let mut line = csv::WriterBuilder::new().buffer_capacity(256).from_writer(Vec::new());
    line.write_record(cells.into_iter().map(|cell| as_text(cell).replace(['\r', '\n'], " ")))?;
    line.into_inner().map_err(|error| error.into_error())
}
