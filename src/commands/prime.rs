//! `messor prime`.

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use messor_harvest::Primed;

use crate::progress::Display;

pub(crate) fn run(dir: &Path, indexes: &[PathBuf]) -> super::Result {
    let Primed { originals, passed_over, bad_lines } =
        messor_harvest::prime(dir, indexes, &Display::new(Default::default()))?;
    super::print(format_args!(
        "Captures taken as originals: {originals}. Other lines: {passed_over}. Bad lines: {bad_lines}.\n"
    ))?;
    Ok(ExitCode::SUCCESS)
}
