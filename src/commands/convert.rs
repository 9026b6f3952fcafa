//! `messor convert`.

use std::path::Path;

use messor_reports::Error;

pub(crate) fn run(file: &Path) -> super::Result {
    super::print(messor_heritrix::convert(file).map_err(|error| Error::Usage(error.to_string()))?)
}
