//! The commands. Results go to standard output, and all else to standard error.

pub(crate) mod audit;
pub(crate) mod check;
pub(crate) mod convert;
pub(crate) mod crawl;
pub(crate) mod demo;
pub(crate) mod erase;
pub(crate) mod export;
pub(crate) mod home;
pub(crate) mod index;
pub(crate) mod prime;
pub(crate) mod requests;
pub(crate) mod search;
pub(crate) mod seeds;
pub(crate) mod serve;
pub(crate) mod service;
pub(crate) mod stats;
pub(crate) mod steer;
pub(crate) mod upload;
pub(crate) mod verify;

use std::fmt::Display;
use std::io::{self, Write};
use std::process::ExitCode;

use messor_reports::Error;

use crate::outlet::{ERR, OUT};

type Result = std::result::Result<ExitCode, Error>;

/// A reader that has left, as `head` does, is no error.
fn written(result: io::Result<()>) -> Result {
    match result {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            Err(Error::Failed(format!("cannot write the output: {error}")))
        }
        _ => Ok(ExitCode::SUCCESS),
    }
}

pub(crate) fn print(text: impl Display) -> Result {
    ERR.flush();
    written(write!(io::stdout(), "{text}"))
}

pub(crate) fn answer(answer: &(impl Display + serde::Serialize), as_json: bool) -> Result {
    if !as_json {
        return print(answer);
    }
    print(serde_json::to_string(answer).map_err(|error| Error::Failed(error.to_string()))? + "\n")
}

/// The account that runs this command, for the record of who changed what.
fn own_name() -> String {
    let name = ["SUDO_USER", "USER", "LOGNAME"].into_iter().find_map(|name| std::env::var(name).ok());
    format!(
        "{} (command line)",
        name.unwrap_or_else(|| format!("user {}", rustix::process::getuid().as_raw()))
    )
}

fn own_source() -> messor_harvest::Source {
    messor_harvest::Source { by: own_name(), ..Default::default() }
}

fn counted(number: u64, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// Prints what a report holds too, without waiting for a reader who has stopped reading.
pub(crate) fn print_if_read(text: impl Display) {
    let text = text.to_string();
    ERR.flush();
    OUT.send(move |_| drop(io::stdout().write_all(text.as_bytes())));
    OUT.flush();
}

/// Writes a line to standard error, in its turn.
pub(crate) fn complain(line: impl Display) {
    tracing::info!("{line}");
}
