//! `messor seeds`.

use std::fmt::Display;
use std::io::{self, BufWriter, Write};
use std::path::PathBuf;

use messor_reports::Choice;

#[derive(clap::Args)]
pub(crate) struct Arguments {
    /// The collection's folder
    dir: PathBuf,
    /// List sites outside the scope instead: those in a --language of the harvest first, then those that most
    /// domains in scope link to
    #[arg(long, conflicts_with_all = ["accept", "reject"])]
    candidates: bool,
    /// Make these candidates seeds from now on, as the console does
    #[arg(long, value_name = "URL", num_args = 1.., conflicts_with = "reject")]
    accept: Vec<String>,
    /// Never list these candidates again
    #[arg(long, value_name = "URL", num_args = 1..)]
    reject: Vec<String>,
}

fn print_lines(lines: &[impl Display]) -> super::Result {
    let mut out = BufWriter::new(io::stdout().lock());
    super::written(lines.iter().try_for_each(|line| writeln!(out, "{line}")).and_then(|()| out.flush()))
}

pub(crate) fn run(Arguments { dir, candidates, accept, reject }: &Arguments) -> super::Result {
    let choices = [(accept, Choice::Accepted, "Accepted"), (reject, Choice::Rejected, "Rejected")];
    match choices.into_iter().find(|(sites, ..)| !sites.is_empty()) {
        Some((sites, choice, done)) => {
            messor_reports::decide(dir, sites, choice, super::own_source())?;
            super::print(format_args!("{done} {}.\n", super::counted(sites.len() as u64, "site")))
        }
        None if *candidates => print_lines(&messor_reports::candidates(dir, usize::MAX)?.0),
        None => print_lines(&messor_reports::next_seeds(dir)?),
    }
}
