//! Runs the scripts in `readers/`.

use std::path::Path;
use std::process::Command;
use std::sync::atomic::{AtomicBool, Ordering};

use crate::Result;

static INSTALLED: AtomicBool = AtomicBool::new(false);

/// Gives what the script prints. The first call installs the locked packages.
pub(super) fn node(arguments: &[&str]) -> Result<String> {
    if !INSTALLED.swap(true, Ordering::Relaxed) {
        run("npm", &["ci", "--ignore-scripts", "--no-audit", "--no-fund"])?;
    }
    run("node", arguments)
}

fn run(program: &str, arguments: &[&str]) -> Result<String> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("readers");
    let run = Command::new(program).args(arguments).current_dir(&folder).output();
    let run = run.map_err(|error| format!("cannot run {program} in {}: {error}", folder.display()))?;
    if !run.status.success() {
        eprint!("{}", String::from_utf8_lossy(&run.stderr));
        return Err(format!("{program} {} failed", arguments.join(" ")).into());
    }
    Ok(String::from_utf8(run.stdout)?)
}
