//! Starts programs and measures what they cost.

use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Instant;

use rustix::process::{
    Pid, Resource, Rlimit, WaitOptions, getpid, getrlimit, set_child_subreaper, setrlimit, waitpid,
};
use wait4::Wait4;

use crate::Result;

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Cost {
    pub(crate) wall: f64,
    pub(crate) cpu: f64,
    pub(crate) peak_mb: f64,
}

pub(crate) fn raise_file_limit() -> Result<()> {
    let Rlimit { maximum, .. } = getrlimit(Resource::Nofile);
    Ok(setrlimit(Resource::Nofile, Rlimit { current: maximum, maximum })?)
}

/// `messor` with these arguments, run in `work`.
pub(crate) fn messor(work: &Path, arguments: &str) -> Result<Command> {
    program("messor", work, arguments)
}

/// The same for any program that lies beside this one.
pub(crate) fn program(name: &str, work: &Path, arguments: &str) -> Result<Command> {
    let mut command = Command::new(std::env::current_exe()?.with_file_name(name));
    command.args(arguments.split_whitespace()).current_dir(work).stderr(Stdio::null());
    Ok(command)
}

/// Runs commands side by side. `is_fine` judges their exit codes.
pub(crate) fn measure(commands: Vec<Command>, is_fine: fn(i32) -> bool) -> Result<Cost> {
    let (start, mut cost, mut running) = (Instant::now(), Cost::default(), Vec::new());
    for mut command in commands {
        let child = command.stdout(Stdio::null()).spawn();
        running.push(child.map_err(|error| format!("cannot run {:?}: {error}", command.get_program()))?);
    }
    for mut child in running {
        let used = child.wait4()?;
        if !used.status.code().is_some_and(is_fine) {
            return Err(format!("a crawler ended with {}", used.status).into());
        }
        cost.cpu += (used.rusage.utime + used.rusage.stime).as_secs_f64();
        cost.peak_mb = cost.peak_mb.max(used.rusage.maxrss as f64 / 1e6);
    }
    Ok(Cost { wall: start.elapsed().as_secs_f64(), ..cost })
}

/// Runs one command, and counts the CPU of all its descendants. Chromium's processes are killed together,
/// so nobody waits for most of them and `wait4` leaves them out. Here they pass to this process instead.
pub(crate) fn measure_with_orphans(command: Command) -> Result<Cost> {
    set_child_subreaper(Some(getpid()))?;
    // A server may be among them, which does not end with the command.
    let (before, others) = (cpu_of("self")?[1], children()?);
    let cost = measure(vec![command], |code| code == 0)?;
    while let Some(orphan) = children()?.into_iter().find(|child| !others.contains(child)) {
        waitpid(Some(orphan), WaitOptions::empty())?;
    }
    Ok(Cost { cpu: cpu_of("self")?[1] - before, ..cost })
}

fn children() -> Result<Vec<Pid>> {
    let own = std::process::id().to_string();
    let child = |process: std::fs::DirEntry| {
        let pid = Pid::from_raw(process.file_name().to_str()?.parse().ok()?)?;
        let stat = std::fs::read_to_string(process.path().join("stat")).ok()?;
        (stat.rsplit(')').next()?.split_whitespace().nth(1)? == own).then_some(pid)
    };
    Ok(std::fs::read_dir("/proc")?.flatten().filter_map(child).collect())
}

/// The CPU seconds of a process, and of the children that it has waited for; see proc_pid_stat(5).
pub(crate) fn cpu_of(process: &str) -> Result<[f64; 2]> {
    let stat = std::fs::read_to_string(format!("/proc/{process}/stat"))?;
    let after_name = stat.rsplit(')').next().unwrap_or_default().split_whitespace();
    let ticks = after_name.skip(11).take(4).map(str::parse).collect::<std::result::Result<Vec<f64>, _>>()?;
    Ok([0, 2].map(|at| (ticks[at] + ticks[at + 1]) / rustix::param::clock_ticks_per_second() as f64))
}

/// The first number after `label` in one of this process's files under `/proc`.
pub(crate) fn own_figure(file: &str, label: &str) -> Result<f64> {
    let text = std::fs::read_to_string(Path::new("/proc/self").join(file))?;
    let line = text.lines().find_map(|line| line.strip_prefix(label)).ok_or("/proc lacks a figure")?;
    Ok(line.split_whitespace().next().unwrap_or_default().parse()?)
}

/// Runs two jobs at once, since a machine's speed drifts by more than the difference between them.
pub(crate) fn side_by_side<A: Send, B>(
    one: impl FnOnce() -> Result<A> + Send,
    other: impl FnOnce() -> Result<B>,
) -> Result<(A, B)> {
    let (one, other) = std::thread::scope(|scope| {
        let one = scope.spawn(|| one().map_err(|error| error.to_string()));
        let other = other();
        (one.join(), other)
    });
    Ok((one.map_err(|_| "a harvest failed")??, other?))
}
