//! `messor seeds`.

use std::io::{self, BufWriter, Write};
use std::path::Path;

pub(crate) fn run(dir: &Path, candidates: bool) -> super::Result {
    let lines = if candidates {
        let line =
            |(home, sites)| format!("{home} # linked from {sites} site{}", if sites == 1 { "" } else { "s" });
        messor_reports::candidates(dir)?.into_iter().map(line).collect()
    } else {
        messor_reports::next_seeds(dir)?
    };
    let mut out = BufWriter::new(io::stdout().lock());
    super::written(lines.iter().try_for_each(|line| writeln!(out, "{line}")).and_then(|()| out.flush()))
}
