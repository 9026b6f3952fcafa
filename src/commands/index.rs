//! `messor index`.

use std::io::{self, BufWriter, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use messor_reports::Error;
use messor_warc::{LineSorter, index_file};

/// Damage in one file costs only the records that it hides, and makes the exit status 1.
pub(crate) fn run(files: &[PathBuf]) -> super::Result {
    let scratch = std::env::temp_dir();
    let mut sorter = LineSorter::new(&scratch);
    let (mut sorted, mut is_whole, mut line) = (Ok(()), true, Vec::new());
    for file in files {
        let name = file.file_name().unwrap_or_default().to_string_lossy();
        let indexed = index_file(file, |entry| {
            line.clear();
            entry.write_line(&name, &mut line);
            if sorted.is_ok() {
                sorted = sorter.push(&line);
            }
        });
        if let Err(damage) = indexed {
            super::complain(format_args!("error: {}: {damage}", file.display()));
            is_whole = false;
        }
    }
    sorted.map_err(|source| Error::File { action: "sort in", path: scratch.clone(), source })?;
    let mut out = BufWriter::new(io::stdout().lock());
    super::written(sorter.finish(&mut out).and_then(|()| out.flush()))?;
    Ok(ExitCode::from(u8::from(!is_whole)))
}
