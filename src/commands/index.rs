//! `messor index`.

use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use messor_collection::{Bytes, Package, is_wacz};
use messor_reports::Error;
use messor_warc::{LineSorter, index_from};

/// Damage in one file costs only the records that it hides, and makes the exit status 1.
pub(crate) fn run(files: &[PathBuf]) -> super::Result {
    let scratch = std::env::temp_dir();
    let mut sorter = LineSorter::new(&scratch);
    let (mut sorted, mut is_whole, mut line) = (Ok(()), true, Vec::new());
    let mut index = |path: &Path, bytes: io::Result<Bytes>| {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        let indexed = index_from(bytes, |entry| {
            line.clear();
            entry.write_line(&name, &mut line);
            if sorted.is_ok() {
                sorted = sorter.push(&line);
            }
        });
        indexed
            .inspect_err(|damage| super::complain(format_args!("error: {}: {damage}", path.display())))
            .is_ok()
    };
    for file in files {
        if !is_wacz(file) {
            is_whole &= index(file, File::open(file).map(|file| Box::new(file) as Bytes));
            continue;
        }
        let packages =
            Package::open(file).inspect_err(|error| super::complain(format_args!("error: {error}")));
        is_whole &= packages.is_ok();
        for package in packages.unwrap_or_default() {
            for (name, member) in &package.warcs {
                is_whole &=
                    index(&package.path.join(name), member.read().map(|bytes| Box::new(bytes) as Bytes));
            }
        }
    }
    sorted.map_err(|source| Error::File { action: "sort in", path: scratch.clone(), source })?;
    let mut out = BufWriter::new(io::stdout().lock());
    super::written(sorter.finish(&mut out).and_then(|()| out.flush()))?;
    Ok(ExitCode::from(u8::from(!is_whole)))
}
