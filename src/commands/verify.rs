//! `messor verify`.

use std::path::PathBuf;
use std::process::ExitCode;

use messor_collection::collections_in;
use messor_reports::{Verification, verify};

use super::{complain, counted, print};

pub(crate) fn run(paths: &[PathBuf]) -> super::Result {
    let mut result = Verification::default();
    let mut unreadable = 0;
    let paths = paths.iter().map(|path| collections_in(path)).collect::<Result<Vec<_>, _>>()?.concat();
    for path in &paths {
        if let Err(error) = verify(path, &mut result) {
            complain(format_args!("error: {error}"));
            unreadable += 1;
        }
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
