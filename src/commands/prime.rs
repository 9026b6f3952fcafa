//! `messor prime`.

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use messor_history::Primed;

pub(crate) fn run(dir: &Path, indexes: &[PathBuf]) -> super::Result {
    let Primed { originals, passed_over, bad_lines } = messor_history::prime(dir, indexes)?;
    super::print(format_args!(
        "Captures taken as originals: {originals}. Other lines: {passed_over}. Bad lines: {bad_lines}.\n"
    ))?;
    Ok(ExitCode::SUCCESS)
}
