//! Chromium's processes: finding, starting, measuring and ending them.
//!
//! They form one process group. A small shell, in a group of its own, waits for a pipe from this
//! process to close, however that comes about, and then kills the group and removes the profile.

use std::fs::{self, File};
use std::io::{self, PipeReader, PipeWriter, Write};
use std::os::unix::process::CommandExt;
use std::path::{self, Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use command_fds::{CommandFdExt, FdMapping};

use crate::{Error, Settings};

const NAMES: [&str; 5] =
    ["chromium-headless-shell", "chromium", "chromium-browser", "google-chrome-stable", "google-chrome"];

/// The profile is removed twice if a dying process was still writing to it.
const KEEPER: &str = r#"trap '' HUP INT TERM
read -r group && { read -r _; kill -s KILL -- "-$group"; }
rm -rf -- "$1" || { sleep 1; rm -rf -- "$1"; }"#;

const FLAGS: &[&str] = &[
    "--headless",
    "--remote-debugging-pipe",
    "--no-startup-window",
    "--no-first-run",
    "--password-store=basic",
    // No name or address resolves, and all traffic is meant for a proxy that has neither.
    "--host-resolver-rules=MAP * ~NOTFOUND",
    "--proxy-server=http://nowhere.invalid",
    "--proxy-bypass-list=<-loopback>",
    "--webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--force-webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--disable-quic",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-domain-reliability",
    "--disable-sync",
    "--no-pings",
    // Consent dialogs hide from `navigator.webdriver`. Servers still see the harvest's own name.
    "--disable-blink-features=AutomationControlled",
    // Without a mouse, pages take the screen for a phone's and leave out what a hover shows.
    "--blink-settings=primaryHoverType=2,availableHoverTypes=2,primaryPointerType=4,availablePointerTypes=4",
    // It would take real time.
    "--disable-smooth-scrolling",
    // Nothing that a harvest has no use for.
    "--disable-gpu",
    "--disable-software-rasterizer",
    "--disable-extensions",
    "--disable-component-extensions-with-background-pages",
    "--disable-default-apps",
    "--disable-breakpad",
    "--disable-notifications",
    "--deny-permission-prompts",
    "--mute-audio",
    "--autoplay-policy=user-gesture-required",
    "--disable-backgrounding-occluded-windows",
    "--disable-renderer-backgrounding",
    "--disable-background-timer-throttling",
    "--disable-ipc-flooding-protection",
    "--js-flags=--max-old-space-size=512",
];

const DISABLED_FEATURES: &[&str] = &[
    "AutofillServerCommunication",
    "BackForwardCache",
    "DialMediaRouteProvider",
    "HttpsFirstBalancedModeAutoEnable",
    "HttpsUpgrades",
    "LocalNetworkAccessChecks",
    "MediaRouter",
    "OptimizationHints",
    "PaintHolding",
    "Prerender2",
    "SpareRendererForSitePerProcess",
    "Translate",
    "WebRtcHideLocalIpsWithMdns",
    "WebUIOmniboxAimPopup",
    "WebUIOmniboxPopup",
];

/// The browser that `setting` names, by path or by name, or else the first one on `PATH`.
pub fn find_chromium(setting: Option<&Path>) -> Option<PathBuf> {
    match setting {
        Some(program) => which::which(program).ok(),
        None => NAMES.iter().find_map(|name| which::which(name).ok()),
    }
}

/// Whether Chromium will run without its sandbox, which it must do to start as root.
pub fn runs_without_sandbox() -> bool {
    rustix::process::geteuid().is_root()
}

/// How many Chromiums this machine can run beside a harvest: one for each core and each 4 GiB, and 8 at most.
pub fn usual_tabs() -> usize {
    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    let memory = fs::read_to_string("/proc/meminfo").unwrap_or_default();
    let kilobytes = memory.split_whitespace().nth(1).and_then(|total| total.parse::<usize>().ok());
    cores.min(kilobytes.unwrap_or_default() >> 22).clamp(1, 8)
}

/// A running Chromium, which ends when this is dropped.
pub(crate) struct Process {
    chromium: Child,
    keeper: Keeper,
    profile: PathBuf,
}

struct Keeper(Child);

impl Keeper {
    fn clean_up(&mut self) {
        // Waiting closes its standard input, which is its cue.
        let _ = self.0.wait();
    }
}

impl Drop for Keeper {
    fn drop(&mut self) {
        self.clean_up();
    }
}

/// What the process group has used.
#[derive(Default)]
pub(crate) struct Usage {
    pub(crate) cpu: Duration,
    /// Resident bytes that no file backs.
    pub(crate) memory: u64,
}

impl Process {
    /// Starts Chromium, and gives the two ends of its DevTools pipe.
    pub(crate) fn start(settings: &Settings) -> Result<(Self, PipeWriter, PipeReader), Error> {
        let profile = fs::create_dir_all(&settings.scratch)
            .and_then(|()| path::absolute(&settings.scratch))
            .and_then(|scratch| tempfile::Builder::new().prefix("chromium-").tempdir_in(scratch))
            .map_err(|source| Error::Profile { folder: settings.scratch.clone(), source })?;
        let started = Self::spawn(settings, profile.path()).map_err(|error| Error::Launch {
            program: settings.program.clone(),
            reason: error.to_string(),
        })?;
        let _removed_by_the_keeper = profile.keep();
        Ok(started)
    }

    fn spawn(settings: &Settings, profile: &Path) -> io::Result<(Self, PipeWriter, PipeReader)> {
        let mut shell = Command::new("/bin/sh");
        shell.args(["-c", KEEPER, "messor-browser-keeper"]).arg(profile).process_group(0);
        let keeper = Keeper(shell.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null()).spawn()?);

        let (their_input, commands) = io::pipe()?;
        let (messages, their_output) = io::pipe()?;
        let chromium = Command::new(which::which(&settings.program).map_err(io::Error::other)?)
            .args(FLAGS)
            .args(runs_without_sandbox().then_some("--no-sandbox"))
            .arg(format!("--disable-features={}", DISABLED_FEATURES.join(",")))
            .arg(format!("--user-agent={}", settings.user_agent))
            .arg(format!("--user-data-dir={}", profile.display()))
            .current_dir(profile)
            // Relative, because Chromium puts a socket there, whose path has to be short.
            .env("TMPDIR", ".")
            .envs(["XDG_CONFIG_HOME", "XDG_CACHE_HOME", "XDG_DATA_HOME"].map(|name| (name, profile)))
            .envs(["DBUS_SESSION_BUS_ADDRESS", "DBUS_SYSTEM_BUS_ADDRESS"].map(|name| (name, "disabled:")))
            .stdin(Stdio::null())
            .stdout(Stdio::null())
            .stderr(File::create(profile.join("stderr"))?)
            .process_group(0)
            .fd_mappings(vec![
                FdMapping { parent_fd: their_input.into(), child_fd: 3 },
                FdMapping { parent_fd: their_output.into(), child_fd: 4 },
            ])
            .map_err(io::Error::other)?
            .spawn()?;
        let mut process = Self { chromium, keeper, profile: profile.to_owned() };
        if let Some(cue) = &mut process.keeper.0.stdin {
            writeln!(cue, "{}", process.chromium.id())?;
        }
        Ok((process, commands, messages))
    }

    /// The end of what Chromium wrote to standard error.
    pub(crate) fn last_words(&self) -> String {
        let log = fs::read(self.profile.join("stderr")).unwrap_or_default();
        String::from_utf8_lossy(&log[log.len().saturating_sub(1000)..]).trim().to_owned()
    }

    /// The folders in `/proc` of the group's processes.
    fn members(&self) -> impl Iterator<Item = PathBuf> {
        let group = self.chromium.id().to_string();
        fs::read_dir("/proc").into_iter().flatten().flatten().filter_map(move |entry| {
            entry.file_name().to_str()?.parse::<u32>().ok()?;
            (fields(&entry.path().join("stat")).split(' ').nth(2)? == group).then(|| entry.path())
        })
    }

    /// A process that has exited is counted in the time of the parent that waited for it.
    pub(crate) fn usage(&self) -> Usage {
        let numbers = |file: PathBuf| -> Vec<u64> {
            fields(&file).split_whitespace().map(|field| field.parse().unwrap_or(0)).collect()
        };
        let (mut ticks, mut pages) = (0, 0);
        for process in self.members() {
            ticks += numbers(process.join("stat")).iter().skip(11).take(4).sum::<u64>();
            if let [_, resident, shared, ..] = numbers(process.join("statm"))[..] {
                pages += resident.saturating_sub(shared);
            }
        }
        Usage {
            cpu: Duration::from_millis(ticks * 1000 / rustix::param::clock_ticks_per_second()),
            memory: pages * rustix::param::page_size() as u64,
        }
    }

    /// Whether any of its threads is running, or waiting for a core or a disk.
    pub(crate) fn is_busy(&self) -> bool {
        self.members()
            .flat_map(|process| fs::read_dir(process.join("task")).into_iter().flatten().flatten())
            .any(|thread| fields(&thread.path().join("stat")).starts_with(['R', 'D']))
    }
}

/// The fields of a file in `/proc` that follow the command's name, if it has one.
fn fields(file: &Path) -> String {
    let text = fs::read_to_string(file).unwrap_or_default();
    text.rsplit(')').next().unwrap_or_default().trim_start().to_owned()
}

impl Drop for Process {
    fn drop(&mut self) {
        // Chromium is reaped last, so that its group's number cannot pass to another before the kill.
        self.keeper.clean_up();
        let _ = self.chromium.kill();
        let _ = self.chromium.wait();
    }
}
