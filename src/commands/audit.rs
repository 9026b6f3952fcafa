//! `messor audit`.

use std::process::ExitCode;
use std::sync::atomic::Ordering;

use messor_audit::Settings;

use crate::progress::Display;

pub(crate) fn run(settings: &Settings) -> super::Result {
    let signal = super::crawl::watch_signals()?;
    let report = messor_audit::audit(settings, &Display::new(signal.clone()));
    if let Ok(report) = &report {
        super::print(report)?;
    }
    match signal.load(Ordering::Relaxed) {
        0 => Ok(ExitCode::from(u8::from(report?.fails()))),
        number => Ok(ExitCode::from(128 + number as u8)),
    }
}
