//! `messor verify`.

use std::path::PathBuf;
use std::process::ExitCode;

use messor_collection::collections_in;
use messor_reports::{Error, Upkeep, Verification, verify};

use super::{complain, counted, print};

#[derive(clap::Args)]
pub(crate) struct Arguments {
    /// Collections, or WARC, ARC and WACZ files from any tool
    #[arg(required = true, value_name = "DIR|FILE")]
    paths: Vec<PathBuf>,
    /// Check only the WARCs that have gone unchecked longest, with this share of a collection's bytes, such as 5%
    #[arg(long, value_name = "PERCENT", value_parser = percentage)]
    share: Option<f64>,
    /// Check uploaded copies too, and restore a damaged or missing file from a good one
    #[arg(long)]
    mend: bool,
    /// The same, and also from this copy of the collection or folder of WARCs. Repeatable
    #[arg(long, value_name = "DIR")]
    mend_from: Vec<PathBuf>,
}

fn percentage(text: &str) -> Result<f64, &'static str> {
    let number = text.trim().strip_suffix('%').and_then(|number| number.trim().parse().ok());
    number
        .filter(|share| 0.0 < *share && *share <= 100.0)
        .ok_or("write a percentage of at most 100 with its sign, such as 5%")
}

pub(crate) fn run(Arguments { paths, share, mend, mend_from }: &Arguments) -> super::Result {
    if let Some(folder) = mend_from.iter().find(|folder| !folder.is_dir()) {
        return Err(Error::Usage(format!("--mend-from {}: there is no such folder", folder.display())));
    }
    let upkeep =
        Upkeep { share: *share, mend_from: (*mend || !mend_from.is_empty()).then(|| mend_from.clone()) };
    let mut result = Verification::default();
    let mut unreadable = 0;
    let paths = paths.iter().map(|path| collections_in(path)).collect::<Result<Vec<_>, _>>()?.concat();
    for path in &paths {
        if let Err(error) = verify(path, &upkeep, &mut result) {
            complain(format_args!("error: {error}"));
            unreadable += 1;
        }
    }
    for file in &result.mended {
        print(format_args!("{file}: mended from a good copy\n"))?;
    }
    for finding in &result.findings {
        print(format_args!("{finding}\n"))?;
    }
    for path in &result.unfinished {
        print(format_args!("{}: not checked, since its harvest has yet to finish it\n", path.display()))?;
    }
    if result.originals_elsewhere > 0 {
        let revisits = counted(result.originals_elsewhere, "revisit");
        print(format_args!("The originals of {revisits} are in another archive, or with other workers.\n"))?;
    }
    if result.away > 0 {
        print(format_args!(
            "With no local copy, and read where it was uploaded: {}.\n",
            counted(result.away, "file")
        ))?;
    }
    if result.not_due > 0 {
        print(format_args!("Left for later runs: {}.\n", counted(result.not_due, "file")))?;
    }
    let problems = result.findings.len() as u64 + unreadable;
    let verdict = match (problems, result.files) {
        (0, 0) => "there is no finished file yet".to_owned(),
        (0, _) => "all sound".to_owned(),
        _ => counted(problems, "problem"),
    };
    print(format_args!(
        "Checked {} in {}: {verdict}.\n",
        counted(result.records, "record"),
        counted(result.files, "file")
    ))?;
    Ok(ExitCode::from(u8::from(problems > 0)))
}
