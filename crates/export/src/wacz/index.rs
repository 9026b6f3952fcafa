//! A WACZ's index: sorted lines in gzipped blocks, and a short list of the blocks to search first.

use std::fs::File;
use std::io::{self, BufRead, BufReader, BufWriter, Seek, Write};
use std::path::Path;

use flate2::Compression;
use flate2::write::GzEncoder;
use itertools::Itertools;
use messor_warc::LineSorter;
use serde_json::json;
use sha2::{Digest, Sha256};

use super::Container;
use super::package::label;

const LINES_PER_BLOCK: usize = 3000;

/// The sorter's lines, from a temporary file.
pub(super) fn sorted_lines(
    sorter: LineSorter,
    scratch: &Path,
) -> io::Result<impl Iterator<Item = io::Result<String>> + use<>> {
    let mut file = tempfile::tempfile_in(scratch)?;
    sorter.finish(&file)?;
    file.rewind()?;
    Ok(BufReader::new(file).lines())
}

pub(super) fn rewound(file: BufWriter<File>) -> io::Result<File> {
    let mut file = file.into_inner()?;
    file.rewind()?;
    Ok(file)
}

pub(super) fn add(package: &mut dyn Container, lines: LineSorter, scratch: &Path) -> io::Result<()> {
    let temporary = || tempfile::tempfile_in(scratch).map(BufWriter::new);
    let (mut blocks, mut list, mut offset) = (temporary()?, temporary()?, 0);
    writeln!(list, r#"!meta 0 {{"format": "cdxj-gzip-1.0", "filename": "index.cdx.gz"}}"#)?;
    for lines in &sorted_lines(lines, scratch)?.chunks(LINES_PER_BLOCK) {
        let (mut block, mut start) = (GzEncoder::new(Vec::new(), Compression::default()), None);
        for line in lines {
            let line = line?;
            start.get_or_insert_with(|| line.split(' ').take(2).join(" "));
            writeln!(block, "{line}")?;
        }
        let block = block.finish()?;
        let place = json!({ "offset": offset, "length": block.len(), "digest": label(Sha256::new_with_prefix(&block)) });
        writeln!(list, "{} {place}", start.unwrap_or_default())?;
        blocks.write_all(&block)?;
        offset += block.len();
    }
    package.add("indexes/index.cdx.gz", &mut rewound(blocks)?)?;
    package.add("indexes/index.idx", &mut rewound(list)?)
}
