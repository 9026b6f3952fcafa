//! `messor crawl`.

use std::io::{self, BufWriter, Write};
use std::process::ExitCode;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};

use messor_console::Console;
use messor_harvest::Surroundings;
use messor_job::{LogFormat, Settings};
use messor_reports::{Error, write_reports};
use signal_hook::consts::{SIGINT, SIGTERM, SIGXFSZ};
use signal_hook::flag;

use crate::progress::Display;

/// The first signal asks for a clean stop, and a second ends the process, which is as safe.
pub(super) fn watch_signals() -> Result<Arc<AtomicUsize>, Error> {
    register_signals().map_err(|error| Error::Failed(format!("cannot watch for signals: {error}")))
}

fn register_signals() -> std::io::Result<Arc<AtomicUsize>> {
    let (signal, stopping) = (Arc::new(AtomicUsize::new(0)), Arc::new(AtomicBool::new(false)));
    for number in [SIGINT, SIGTERM] {
        flag::register_conditional_shutdown(number, 128 + number, stopping.clone())?;
        flag::register(number, stopping.clone())?;
        flag::register_usize(number, signal.clone(), number as usize)?;
    }
    // With a handler, a limit on file size becomes a failed write that can be reported.
    flag::register(SIGXFSZ, Arc::default())?;
    Ok(signal)
}

pub(crate) fn run(settings: &Settings, log_format: LogFormat) -> super::Result {
    if settings.with_job_file()?.dry_run == Some(true) {
        let (plan, mut out) = (messor_harvest::dry_run(settings)?, BufWriter::new(io::stdout().lock()));
        crate::outlet::ERR.flush();
        return super::written(write!(out, "{plan}").and_then(|()| out.flush()));
    }
    let signal = watch_signals()?;
    let console = settings.listeners()?.map(|listeners| Console::start(&listeners)).transpose()?;
    console.iter().flat_map(Console::addresses).for_each(super::complain);
    let mut display = Display::in_format(signal.clone(), log_format);
    display.console = console;
    let last = messor_harvest::crawl_on_schedule(
        settings,
        &Surroundings::new(write_reports),
        &display,
        |summary| display.conclude(summary),
    )?;
    drop(display);
    last.iter().for_each(super::print_if_read);
    let Some(summary) = last.filter(|run| run.is_finished) else {
        return Ok(ExitCode::from(128 + signal.load(Ordering::Relaxed) as u8));
    };
    if summary.is_failure {
        return Err(Error::Failed("no seed could be fetched".into()));
    }
    match summary.shortfall() {
        Some(shortfall) => Err(Error::Failed(format!("the harvest is finished, but leaves {shortfall}"))),
        None => Ok(ExitCode::SUCCESS),
    }
}
