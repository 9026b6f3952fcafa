//! `messor stats`.

use std::io;
use std::path::PathBuf;

use messor_reports::{Dates, Error};

#[derive(clap::Args)]
pub(crate) struct Arguments {
    /// The collection's folder; or several, such as those of a cluster's workers
    #[arg(required = true, value_name = "DIR")]
    dirs: Vec<PathBuf>,
    /// The first year, month or day of the period, such as 2026 or 2026-03-01, in UTC
    #[arg(long, value_name = "DATE")]
    from: Option<Dates>,
    /// Its last one, which is included
    #[arg(long, value_name = "DATE")]
    to: Option<Dates>,
    /// Also write the figures to this file, as a page with charts
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
}

pub(crate) fn run(Arguments { dirs, from, to, html }: &Arguments) -> super::Result {
    let stats = messor_reports::stats(dirs, *from, *to)?;
    if let Some(path) = html {
        std::fs::write(path, stats.page())
            .map_err(|error| Error::Failed(format!("cannot write {}: {error}", path.display())))?;
    }
    let mut table = Vec::new();
    super::written(stats.write_csv(&mut table).and_then(|()| io::Write::write_all(&mut io::stdout(), &table)))
}
