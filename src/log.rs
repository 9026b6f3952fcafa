//! Writes what `tracing` is told to standard error: for people, or as one JSON object a line.

use std::fmt;
use std::io::{self, Write};
use std::sync::{Mutex, PoisonError};

use indicatif::ProgressBar;
use messor_job::LogFormat;
use tracing::{Event, Level, Subscriber};
use tracing_subscriber::filter::Targets;
use tracing_subscriber::fmt::format::Writer;
use tracing_subscriber::fmt::{FmtContext, FormatEvent, FormatFields, layer};
use tracing_subscriber::prelude::*;
use tracing_subscriber::registry::LookupSpan;

use crate::outlet::ERR;

/// The live line on the terminal, which makes way for each message. Only the outlet's thread locks it.
static BAR: Mutex<Option<ProgressBar>> = Mutex::new(None);

pub(crate) fn start(format: LogFormat) {
    let lines = layer().with_writer(|| Line);
    let lines = match format {
        LogFormat::Text => lines.event_format(Plain).boxed(),
        LogFormat::Json => lines.json().flatten_event(true).with_target(false).boxed(),
    };
    tracing_subscriber::registry().with(lines).with(Targets::new().with_target("messor", Level::INFO)).init();
}

/// Shows a live line, or clears the last one.
pub(crate) fn set_bar(bar: Option<ProgressBar>) {
    ERR.send(move |_| *BAR.lock().unwrap_or_else(PoisonError::into_inner) = bar);
}

/// Runs `write` in its turn, with the live line out of the way.
pub(crate) fn beside_bar(write: impl FnOnce() + Send + 'static) {
    ERR.send(move |dropped| {
        let write = || {
            write();
            if dropped > 0 {
                tracing::warn!("{dropped} lines were dropped while nobody read them");
            }
        };
        match &*BAR.lock().unwrap_or_else(PoisonError::into_inner) {
            Some(bar) => bar.suspend(write),
            None => write(),
        }
    });
}

/// Writes to standard error in its turn. A terminal that has gone must not end a harvest.
pub(crate) fn write_line(line: Vec<u8>) {
    beside_bar(move || drop(io::stderr().write_all(&line)));
}

struct Line;

impl Write for Line {
    fn write(&mut self, line: &[u8]) -> io::Result<usize> {
        write_line(line.to_vec());
        Ok(line.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// The message alone. Other fields repeat it for programs.
struct Plain;

impl<S: Subscriber + for<'a> LookupSpan<'a>, N: for<'a> FormatFields<'a> + 'static> FormatEvent<S, N>
    for Plain
{
    fn format_event(&self, _: &FmtContext<S, N>, mut out: Writer, event: &Event) -> fmt::Result {
        let mut written = match *event.metadata().level() {
            Level::ERROR => write!(out, "error: "),
            Level::WARN => write!(out, "warning: "),
            _ => Ok(()),
        };
        event.record(&mut |field: &tracing::field::Field, value: &dyn fmt::Debug| {
            if field.name() == "message" {
                written = written.and(writeln!(out, "{value:?}"));
            }
        });
        written
    }
}
