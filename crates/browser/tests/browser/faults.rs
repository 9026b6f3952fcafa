//! A fault costs one page, and nothing outlives the caller.

use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Duration;
use std::{env, fs, thread};

use messor_browser::{Answer, Browser, Ended, Error, Network, Options, Request, Settings, find_chromium};
use rustix::process::{Pid, Signal, kill_process};

use crate::site::{Site, assert_found, launch, response, settings, url};

/// The live processes that name the folder or work in it.
fn processes_using(scratch: &Path) -> Vec<Pid> {
    let uses = |entry: &fs::DirEntry| {
        let line = fs::read(entry.path().join("cmdline")).unwrap_or_default();
        String::from_utf8_lossy(&line).contains(scratch.to_str().unwrap())
            || fs::read_link(entry.path().join("cwd")).is_ok_and(|folder| folder.starts_with(scratch))
    };
    let entries = fs::read_dir("/proc").unwrap().flatten().filter(uses);
    entries.filter_map(|entry| Pid::from_raw(entry.file_name().to_str()?.parse().ok()?)).collect()
}

fn assert_nothing_is_left(scratch: &Path) {
    let left = || (processes_using(scratch).len(), fs::read_dir(scratch).unwrap().count());
    for _ in 0..300 {
        if left() == (0, 0) {
            return;
        }
        thread::sleep(Duration::from_millis(50));
    }
    panic!("processes and profiles left: {:?}", left());
}

fn assert_works(browser: &mut Browser) {
    assert_found(&Site::new("", "show(1)").render(browser), "/item/7");
}

#[test]
fn a_page_that_spins_or_hogs_memory_costs_only_itself() {
    let mut browser = launch();
    // Whether a hog runs out of memory or out of time first depends on the machine.
    let either = [Ended::Crashed, Ended::Hung];
    for (code, seconds, endings) in [
        ("for (;;) {}", 2, &[Ended::Hung][..]),
        ("for (const heap = [];;) heap.push(new Array(1e6).fill(0.5))", 4, &either),
        (
            "for (const all = []; all.length < 30;) all.push(new Uint8Array(1e8).fill(1)); for (;;) {}",
            30,
            &[Ended::Crashed],
        ),
        (
            "(function again() { fetch('/api/1').then(() => fetch('data:,' + n++)).then(again) })()",
            1,
            &[Ended::TimeBudget],
        ),
    ] {
        let cpu = browser.cpu_time();
        let options = Options { time_budget: Duration::from_secs(seconds), ..Options::default() };
        let ended = Site::new("", code).render_with(&mut browser, &options).ended;
        assert!(endings.contains(&ended), "{code}: {ended:?}");
        assert!(browser.cpu_time() > cpu);
    }
    assert_works(&mut browser);
}

#[test]
fn dialogs_downloads_and_a_spinning_worker_do_not_stop_exploring() {
    let code = "alert(1); prompt(); print(); onbeforeunload = e => e.preventDefault();
        new Worker(URL.createObjectURL(new Blob(['for (;;) {}'])));
        add('<b>a</b>').onclick = () => confirm('Delete?') ? fetch('/deleted') : location = '/away';
        add('<i>b</i>').onclick = () => { close(); show(1) }";
    let attachment = response(200, &[("Content-Disposition", "attachment")], "data");
    let mut browser = launch();
    let mut site = Site::new("<iframe src=/file></iframe>", code).with("/file", attachment.clone());
    let rendering = site.render(&mut browser);
    assert_found(&rendering, "/away /item/7 /file");
    assert_eq!((rendering.ended, site.request("/deleted")), (Ended::Explored, None));
    assert_eq!(Site::default().with("/", attachment).render(&mut browser).ended, Ended::Explored);
    assert_works(&mut browser);
}

/// Kills the browser that the test started as soon as it asks for anything.
struct Killer<'a>(&'a Path);

impl Killer<'_> {
    fn strike(&self) {
        let is_chromium = |pid: &Pid| {
            let line = fs::read(format!("/proc/{}/cmdline", pid.as_raw_nonzero())).unwrap_or_default();
            String::from_utf8_lossy(&line).contains("--remote-debugging-pipe")
        };
        let killed = processes_using(self.0).into_iter().filter(is_chromium);
        assert!(killed.filter(|&pid| kill_process(pid, Signal::KILL).is_ok()).count() > 0);
    }
}

impl Network for Killer<'_> {
    fn ask(&mut self, _: u64, _: &Request) {
        self.strike();
    }

    fn answers(&mut self, wait: Duration) -> Vec<(u64, Answer)> {
        thread::sleep(wait);
        Vec::new()
    }
}

#[test]
fn a_killed_browser_is_replaced() {
    let scratch = tempfile::tempdir().unwrap();
    let mut browser = Browser::launch(&settings(scratch.path())).unwrap();
    let mut killer = Killer(scratch.path());
    assert_eq!(browser.render(&url("/"), &Options::default(), &mut killer).unwrap().ended, Ended::Crashed);
    assert_works(&mut browser);
    killer.strike();
    assert_works(&mut browser);
    drop(browser);
    assert_nothing_is_left(scratch.path());
}

/// Runs itself a second time, as the caller that is killed.
#[test]
fn nothing_outlives_a_killed_caller() {
    const SCRATCH: &str = "MESSOR_TEST_DOOMED_SCRATCH";
    if let Some(scratch) = env::var_os(SCRATCH) {
        let mut browser = Browser::launch(&settings(scratch.as_ref())).unwrap();
        assert_works(&mut browser);
        println!("rendering");
        Site::new("", "for (;;) {}").render(&mut browser);
        return;
    }
    let scratch = tempfile::tempdir().unwrap();
    let mut caller = Command::new(env::current_exe().unwrap())
        .args(["--exact", "faults::nothing_outlives_a_killed_caller", "--nocapture"])
        .env(SCRATCH, scratch.path())
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    let mut lines = BufReader::new(caller.stdout.take().unwrap()).lines();
    let ready = lines.any(|line| line.unwrap().ends_with("rendering"));
    thread::sleep(Duration::from_millis(700));
    let running = processes_using(scratch.path()).len();
    caller.kill().and_then(|()| caller.wait()).unwrap();
    assert!(ready && running > 2);
    assert_nothing_is_left(scratch.path());
}

#[test]
fn a_wrong_program_or_url_is_a_clear_error() {
    assert_eq!(find_chromium(Some(Path::new("/no/such/chromium"))), None);
    let scratch = tempfile::tempdir().unwrap();
    for program in ["/no/such/chromium", "/bin/false"] {
        let error =
            Browser::launch(&Settings { program: program.into(), ..settings(scratch.path()) }).err().unwrap();
        assert!(error.to_string().starts_with(&format!("cannot start {program}: ")), "{error}");
    }
    assert_nothing_is_left(scratch.path());
    let rendered = launch().render(&url("about:blank"), &Options::default(), &mut Site::default());
    assert!(matches!(rendered, Err(Error::Scheme(_))));
}
