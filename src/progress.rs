//! Shows a running harvest on standard error: one live line on a terminal, plain lines elsewhere.

use std::cell::RefCell;
use std::collections::VecDeque;
use std::io::{IsTerminal, Write};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, Instant};

use bytesize::ByteSize;
use indicatif::{HumanCount, HumanDuration, ProgressBar, ProgressFinish, ProgressStyle};
use messor_console::Console;
use messor_frontier::Account;
use messor_harvest::{Observer, Run, Snapshot};
use messor_job::LogFormat;

use crate::commands::print_if_read;
use crate::log;
use crate::outlet::{ERR, OUT};

/// The rate is taken over this long.
const WINDOW: Duration = Duration::from_secs(30);
/// Plain lines start often and thin out, so that a log of weeks stays small.
const FIRST_LINE: Duration = Duration::from_secs(2);
const RAREST_LINES: Duration = Duration::from_secs(60);

pub(crate) struct Display {
    /// The number of the signal that asked to stop; 0 if none has.
    signal: Arc<AtomicUsize>,
    bar: Option<ProgressBar>,
    started: Instant,
    next_line: RefCell<Instant>,
    captures: RefCell<VecDeque<(Instant, u64)>>,
    /// It is shown all that the terminal is.
    pub(crate) console: Option<Console>,
}

impl Display {
    pub(crate) fn new(signal: Arc<AtomicUsize>) -> Self {
        Self::in_format(signal, LogFormat::Text)
    }

    pub(crate) fn in_format(signal: Arc<AtomicUsize>, format: LogFormat) -> Self {
        let bar = (format == LogFormat::Text && std::io::stderr().is_terminal()).then(|| {
            let style = ProgressStyle::with_template("{spinner} {wide_msg}").expect("the template is valid");
            ProgressBar::new_spinner()
                .with_style(style)
                .with_message("Starting")
                .with_finish(ProgressFinish::AndClear)
        });
        bar.iter().for_each(|bar| bar.enable_steady_tick(Duration::from_millis(200)));
        log::set_bar(bar.clone());
        let started = Instant::now();
        Self {
            signal,
            bar,
            started,
            next_line: RefCell::new(started + FIRST_LINE),
            captures: RefCell::default(),
            console: None,
        }
    }

    /// Prints the summary of a harvest that another will follow.
    pub(crate) fn conclude(&self, summary: &Run) {
        self.captures.borrow_mut().clear();
        let text = format!("{summary}\n");
        match self.bar.clone() {
            Some(bar) => log::beside_bar(move || {
                OUT.send(move |_| drop(std::io::stdout().write_all(text.as_bytes())));
                OUT.flush();
                ERR.send(move |_| bar.set_message("Waiting for the next harvest"));
            }),
            None => print_if_read(text),
        }
    }

    fn rate(&self, now: Instant, captures: u64) -> f64 {
        let mut history = self.captures.borrow_mut();
        history.retain(|(at, _)| now - *at <= WINDOW);
        history.push_back((now, captures));
        let (since, before) = history[0];
        (captures - before) as f64 / (now - since).as_secs_f64().max(0.1)
    }
}

impl Drop for Display {
    /// Clearing the bar is a write too.
    fn drop(&mut self) {
        let bar = self.bar.take();
        ERR.send(move |_| drop(bar));
        log::set_bar(None);
    }
}

/// A narrow terminal cuts the end off, so what matters most comes first.
fn line(snapshot: &Snapshot, rate: f64) -> String {
    let Snapshot { captures, queued, failed, bytes, sites, busy_sites, .. } = *snapshot;
    let outlook = match (&snapshot.paused, snapshot.time_left(rate)) {
        (Some(reason), _) => {
            return format!(
                "paused: {reason} | {} stored | {} queued",
                HumanCount(captures),
                HumanCount(queued)
            );
        }
        _ if queued == 0 && snapshot.is_rendering => "in the browser".to_owned(),
        (None, Some(left)) => format!("{:#} left, or more", HumanDuration(left)),
        (None, None) if snapshot.is_rendering => "waiting for the browser, a pause or a retry".to_owned(),
        (None, None) => "waiting for a pause or a retry".to_owned(),
    };
    let [failed, rendered] = [(failed, "failed"), (snapshot.rendered, "rendered")].map(|(count, what)| {
        if count > 0 { format!(" | {} {what}", HumanCount(count)) } else { String::new() }
    });
    format!(
        "{} stored, {}, {rate:.1}/s | {} queued | {outlook}{failed}{rendered} | {}/{} sites",
        HumanCount(captures),
        ByteSize(bytes).display().si(),
        HumanCount(queued),
        HumanCount(busy_sites as u64),
        HumanCount(sites),
    )
}

impl Observer for Display {
    fn wants_stop(&self) -> bool {
        self.signal.load(Ordering::Relaxed) != 0
    }

    fn show(&self, snapshot: &Snapshot) {
        self.console.iter().for_each(|console| console.show(snapshot));
        let now = Instant::now();
        let line = line(snapshot, self.rate(now, snapshot.captures));
        if let Some(bar) = self.bar.clone() {
            ERR.send(move |_| bar.set_message(line));
        } else if now >= *self.next_line.borrow() {
            self.next_line.replace(now + (now - self.started).min(RAREST_LINES));
            let Snapshot { captures, queued, failed, bytes, sites, rendered, .. } = *snapshot;
            tracing::info!(
                harvest = snapshot.harvest,
                captures,
                queued,
                failed,
                bytes,
                sites,
                rendered,
                "{line}"
            );
        }
    }

    fn wants_accounts(&self) -> bool {
        self.console.as_ref().is_some_and(Console::wants_accounts)
    }

    fn note_accounts(&self, accounts: Vec<Account>) {
        if let Some(console) = &self.console {
            console.note_accounts(accounts);
        }
    }
}
