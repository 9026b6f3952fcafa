//! `messor requests`.

use std::path::Path;

pub(crate) fn run(dir: &Path, site: &str) -> super::Result {
    let (record, written) = messor_console::write_requests(dir, site, std::io::stdout().lock())?;
    super::complain(record);
    super::written(written)
}
