//! `messor upload`.

use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::atomic::Ordering;

use messor_bucket::Location;
use messor_reports::Error;

use crate::progress::Display;

#[derive(clap::Args)]
pub(crate) struct Arguments {
    /// The collection's folder
    dir: PathBuf,
    /// Such as s3://bucket/prefix. The AWS_* variables give the server and the keys [default: the last
    /// harvest's --upload]
    #[arg(long, value_name = "URL")]
    to: Option<Location>,
    /// Delete each local WARC once its uploaded copy is checked
    #[arg(long)]
    delete_uploaded: bool,
}

pub(crate) fn run(Arguments { dir, to, delete_uploaded }: &Arguments) -> super::Result {
    let signal = super::crawl::watch_signals()?;
    let report = messor_harvest::upload(dir, to.as_ref(), *delete_uploaded, &Display::new(signal.clone()))?;
    super::print(&report)?;
    match (report.shortfall(), signal.load(Ordering::Relaxed)) {
        (None, _) => Ok(ExitCode::SUCCESS),
        (Some(shortfall), 0) => Err(Error::Failed(shortfall)),
        (Some(_), signal) => Ok(ExitCode::from(128 + signal as u8)),
    }
}
