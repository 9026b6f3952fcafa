//! One Chromium at a time, replaced whenever it can no longer be trusted.

use std::cell::Cell;
use std::time::Duration;

use serde_json::{Value, json};
use url::Url;

use crate::devtools::DevTools;
use crate::memory::Memory;
use crate::process::Process;
use crate::tab::Tab;
use crate::traffic::Traffic;
use crate::{Ended, Error, Network, Options, Rendering, Settings, explore};

/// Chromium grows as it works, so it is replaced after this many pages.
const PAGES_PER_PROCESS: u32 = 200;
const START_WAIT: Duration = Duration::from_secs(60);
const COMMAND_WAIT: Duration = Duration::from_secs(10);

/// A headless Chromium with no network. Dropping it ends its processes and removes its profile.
pub struct Browser {
    settings: Settings,
    running: Option<Running>,
    /// The CPU time of the Chromiums before this one.
    retired_cpu: Duration,
    /// The highest reading so far: a process that is just being reaped can be missed.
    known_cpu: Cell<Duration>,
    last_request: u64,
    memory: Memory,
}

struct Running {
    process: Process,
    devtools: DevTools,
    pages: u32,
}

impl Running {
    fn start(settings: &Settings) -> Result<Self, Error> {
        let (process, commands, messages) = Process::start(settings)?;
        let mut devtools = DevTools::new(commands, messages);
        // Set on the browser as a whole, interception covers every frame, worker and window.
        let attach = json!({ "autoAttach": true, "waitForDebuggerOnStart": true, "flatten": true });
        devtools
            .call("Fetch.enable", json!({}), START_WAIT)
            .and_then(|_| devtools.call("Target.setAutoAttach", attach, START_WAIT))
            .map_err(|_| launch_error(settings, &process))?;
        Ok(Self { process, devtools, pages: 0 })
    }

    fn new_context(&mut self) -> Option<Value> {
        self.devtools.call("Target.createBrowserContext", json!({}), COMMAND_WAIT).ok()
    }
}

fn launch_error(settings: &Settings, process: &Process) -> Error {
    let reason = format!("it does not answer as Chromium does. {}", process.last_words());
    Error::Launch { program: settings.program.clone(), reason: reason.trim_end().to_owned() }
}

impl Browser {
    /// Starts Chromium and waits until it answers.
    pub fn launch(settings: &Settings) -> Result<Self, Error> {
        Ok(Self {
            settings: settings.clone(),
            running: Some(Running::start(settings)?),
            retired_cpu: Duration::ZERO,
            known_cpu: Cell::default(),
            last_request: 0,
            memory: Memory::default(),
        })
    }

    /// Loads and explores one page, with no cookies or storage from any other.
    ///
    /// A page that hangs or crashes is no error: see [`Rendering::ended`].
    pub fn render(
        &mut self,
        url: &Url,
        options: &Options,
        network: &mut dyn Network,
    ) -> Result<Rendering, Error> {
        if !matches!(url.scheme(), "http" | "https") {
            return Err(Error::Scheme(url.to_string()));
        }
        let (mut running, context) = self.ready()?;
        let mut traffic = Traffic::new(network, options, &mut self.last_request);
        traffic.admission.acts = std::mem::take(&mut self.memory.habits(url).acts);
        let mut tab = Tab::new(&mut running.devtools, &running.process, traffic, options);
        let mut rendering = Rendering::default();
        let explored = tab
            .open(&context)
            .and_then(|()| explore::explore(&mut tab, url, options, &mut self.memory, &mut rendering));
        rendering.ended = explored.err().unwrap_or(Ended::Explored);
        self.memory.habits(url).acts = std::mem::take(&mut tab.traffic.admission.acts);
        tab.finish(&mut rendering);

        running.pages += 1;
        let reusable = !matches!(rendering.ended, Ended::Hung | Ended::Crashed | Ended::Aborted)
            && running.pages < PAGES_PER_PROCESS
            && running.devtools.call("Target.disposeBrowserContext", context, COMMAND_WAIT).is_ok();
        if reusable {
            self.running = Some(running);
        } else {
            self.retire(running);
        }
        Ok(rendering)
    }

    /// The CPU time that Chromium's processes have used since [`launch`](Self::launch), ended ones included.
    /// It is read from `/proc`, and stays zero on a system without that.
    pub fn cpu_time(&self) -> Duration {
        let current = self.running.as_ref().map(|running| running.process.usage().cpu).unwrap_or_default();
        self.known_cpu.set(self.known_cpu.get().max(self.retired_cpu + current));
        self.known_cpu.get()
    }

    /// A Chromium that answers, and a fresh context in it.
    fn ready(&mut self) -> Result<(Running, Value), Error> {
        if let Some(mut running) = self.running.take() {
            match running.new_context() {
                Some(context) => return Ok((running, context)),
                None => self.retire(running),
            }
        }
        let mut running = Running::start(&self.settings)?;
        let context = running.new_context().ok_or_else(|| launch_error(&self.settings, &running.process))?;
        Ok((running, context))
    }

    fn retire(&mut self, running: Running) {
        self.retired_cpu = self.known_cpu.get().max(self.retired_cpu + running.process.usage().cpu);
    }
}
