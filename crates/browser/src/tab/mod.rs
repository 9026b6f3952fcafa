//! One open page: running commands in its frames and waiting until it is quiet.
//!
//! Every wait serves the page's requests meanwhile, and ends by the page's own time (see `watchdog`),
//! which stands still while the caller owes an answer.

mod events;
mod watchdog;

use std::collections::{HashMap, HashSet};
use std::time::{Duration, Instant, UNIX_EPOCH};

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use url::Url;

use self::watchdog::Watchdog;
use crate::devtools::{BROWSER, DevTools, text};
use crate::process::Process;
use crate::traces::tokens_in;
use crate::traffic::Traffic;
use crate::{Ended, Options, Reason, Refused, Rendering, cursors};

/// How long a page may stay silent, or its time budget if that is less.
const HANG: Duration = Duration::from_secs(10);
/// How long an inner frame may stay silent before it is left to itself.
const SIDE_HANG: Duration = Duration::from_secs(2);
/// Some loads are never reported as finished, such as those of a body that nobody reads.
const LOAD_GRACE: Duration = Duration::from_millis(250);
/// Workers start and talk out of sight.
const WORKER_GRACE: Duration = Duration::from_millis(200);
/// How much of the page's time a grace may take while Chromium is still at work.
const BUSY_GRACE: Duration = Duration::from_millis(750);
const MAX_MEMORY: u64 = 2 << 30;
const POLL: Duration = Duration::from_millis(20);
const BRIEFLY: Duration = Duration::from_millis(4);

/// Where scripts run: a frame's document.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct Realm {
    session: String,
    context: u64,
    frame: String,
    pub(crate) origin: String,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Screen {
    /// In CSS pixels.
    pub(crate) width: u32,
    pub(crate) height: u32,
    /// The device's pixels to one of those.
    pub(crate) density: u32,
    pub(crate) is_dark: bool,
}

impl Screen {
    pub(crate) const USUAL: Self = Self { width: 1280, height: 1024, density: 1, is_dark: false };
}

pub(crate) struct Tab<'a> {
    devtools: &'a mut DevTools,
    process: &'a Process,
    pub(crate) traffic: Traffic<'a>,
    /// Where the page's clock starts, in milliseconds.
    epoch: u128,
    budget: Duration,
    inspects: bool,
    tours: bool,
    posts_back: bool,
    runs_scripts: bool,
    /// The cookies that the page has from the start, by name.
    tokens: Vec<(String, String)>,
    watchdog: Watchdog<'a>,
    counted_until: Instant,
    /// The id of both the target and its main frame.
    target: String,
    /// The sessions of this page and of the windows that it opened, by target.
    windows: HashMap<String, String>,
    /// Whether the main frame may load a document: only when we ask it to.
    navigating: bool,
    realms: Vec<Realm>,
    /// Loads that the page has begun and not finished.
    loads: HashSet<String>,
    has_workers: bool,
    /// The real time and the page's time at the last sign of life, and the number of such signs.
    last_stir: (Instant, Duration),
    stirs: u64,
    awaited: HashMap<u64, Option<Value>>,
}

impl<'a> Tab<'a> {
    pub(crate) fn new(
        devtools: &'a mut DevTools,
        process: &'a Process,
        traffic: Traffic<'a>,
        options: &Options,
    ) -> Self {
        Self {
            devtools,
            process,
            traffic,
            epoch: options.clock.duration_since(UNIX_EPOCH).unwrap_or_default().as_millis(),
            budget: options.time_budget,
            inspects: options.inspect,
            tours: options.tour,
            posts_back: options.allow_paging_posts,
            runs_scripts: options.scripts,
            tokens: tokens_in(&options.cookies),
            watchdog: Watchdog::new(process),
            counted_until: Instant::now(),
            target: String::new(),
            windows: HashMap::new(),
            navigating: false,
            realms: Vec::new(),
            loads: HashSet::new(),
            has_workers: false,
            last_stir: (Instant::now(), Duration::ZERO),
            stirs: 0,
            awaited: HashMap::new(),
        }
    }

    /// Opens an empty page in a browser context.
    pub(crate) fn open(&mut self, context: &Value) -> Result<(), Ended> {
        let context = &context["browserContextId"];
        let deny = json!({ "behavior": "deny", "browserContextId": context, "eventsEnabled": true });
        self.devtools.send(BROWSER, "Browser.setDownloadBehavior", deny);
        let blank = json!({ "url": "about:blank", "browserContextId": context, "width": 200, "height": 200 });
        let id = self.devtools.send(BROWSER, "Target.createTarget", blank);
        self.reply(id, HANG)?.ok_or(Ended::Hung)?;
        self.use_screen(Screen::USUAL)?;
        // Our scripts pass to the next document only once this one has taken them in.
        let id = self.devtools.send(&self.session()?, "Runtime.evaluate", json!({ "expression": "0" }));
        self.reply(id, HANG)?.ok_or(Ended::Hung)?;
        self.watchdog = Watchdog::new(self.process);
        self.stir();
        Ok(())
    }

    /// The window is drawn in software, so it is tiny, and the page is told of a larger one.
    pub(crate) fn use_screen(&mut self, screen: Screen) -> Result<(), Ended> {
        let Screen { width, height, density, is_dark } = screen;
        let scheme =
            json!({ "name": "prefers-color-scheme", "value": if is_dark { "dark" } else { "light" } });
        self.devtools.send(&self.session()?, "Emulation.setEmulatedMedia", json!({ "features": [scheme] }));
        let screen = json!({
            "width": width, "height": height, "screenWidth": width, "screenHeight": height,
            "deviceScaleFactor": density, "mobile": false, "dontSetVisibleSize": true,
        });
        self.devtools.send(&self.session()?, "Emulation.setDeviceMetricsOverride", screen);
        Ok(())
    }

    /// Removes the cookies, and what the frames have stored.
    pub(crate) fn forget_visit(&mut self) -> Result<(), Ended> {
        self.frames().iter().try_for_each(|frame| self.run::<()>(frame, "forget()").map(drop))?;
        self.call(&self.session()?, "Network.clearBrowserCookies", json!({})).map(drop)
    }

    fn session(&self) -> Result<String, Ended> {
        self.windows.get(&self.target).cloned().ok_or(Ended::Crashed)
    }

    /// Loads a document, and says whether there is one.
    pub(crate) fn navigate(&mut self, url: &Url) -> Result<bool, Ended> {
        let session = self.session()?;
        for (name, value) in &self.tokens {
            let cookie = json!({ "name": name, "value": value, "url": url.as_str(), "path": "/" });
            self.devtools.send(&session, "Network.setCookie", cookie);
        }
        self.navigating = true;
        // Otherwise a URL with a fragment would only move within the document that is there.
        if self.traffic.findings.prompted && url.fragment().is_some() {
            self.call(&session, "Page.navigate", json!({ "url": "about:blank" }))?;
            // A navigation that begins while the last one is still being committed may never be answered.
            self.await_document(&session)?;
            self.navigating = true;
        }
        let outcome = self.call(&session, "Page.navigate", json!({ "url": url.as_str() }))?;
        self.navigating = false;
        if let Some(error) = outcome["errorText"].as_str() {
            self.traffic.findings.note_error(&format!("the page did not load: {error}"));
            return Ok(false);
        }
        self.await_document(&session)?;
        Ok(true)
    }

    /// The page answers this only once its new document is in place.
    fn await_document(&mut self, session: &str) -> Result<(), Ended> {
        self.call(session, "Runtime.evaluate", json!({ "expression": "0" })).map(drop)
    }

    pub(crate) fn main_frame(&self) -> Option<Realm> {
        self.realms.iter().find(|realm| realm.frame == self.target).cloned()
    }

    pub(crate) fn frames(&self) -> Vec<Realm> {
        self.realms.clone()
    }

    pub(crate) fn spent(&self) -> Duration {
        self.watchdog.spent
    }

    /// Gives the page so much more time, whatever it has spent.
    pub(crate) fn allow(&mut self, time: Duration) {
        self.budget = self.spent() + time;
    }

    /// Runs one of the commands in `page/main.js`. Gives nothing if it failed or the realm is gone.
    pub(crate) fn run<T: DeserializeOwned>(
        &mut self,
        realm: &Realm,
        command: &str,
    ) -> Result<Option<T>, Ended> {
        if !self.realms.contains(realm) {
            return Ok(None);
        }
        let expression = format!("__messor.{command}");
        let params = json!({ "expression": expression, "contextId": realm.context, "awaitPromise": true, "returnByValue": true });
        let id = self.devtools.send(&realm.session, "Runtime.evaluate", params);
        let is_main = realm.frame == self.target;
        self.awaited.insert(id, None);
        let deadline = self.spent() + if is_main { self.budget.clamp(SIDE_HANG, HANG) } else { SIDE_HANG };
        while self.awaited[&id].is_none() && self.spent() < deadline && self.realms.contains(realm) {
            self.pump(POLL)?;
        }
        match self.awaited.remove(&id).flatten() {
            Some(mut reply) => Ok(serde_json::from_value(reply["result"]["value"].take()).ok()),
            None if is_main && self.spent() >= deadline => Err(Ended::Hung),
            None => {
                self.realms.retain(|other| other != realm);
                Ok(None)
            }
        }
    }

    /// Waits until nothing is loading and no timer is due within `span` of the page's clock.
    pub(crate) fn settle(&mut self, span: Duration) -> Result<(), Ended> {
        let mut begun = HashSet::new();
        loop {
            self.await_loads()?;
            let stirs = self.stirs;
            if !self.runs_scripts {
                if self.has_rested(LOAD_GRACE) {
                    return Ok(());
                }
                self.pump(POLL)?;
                continue;
            }
            let (mut quiet, mut working) = (true, false);
            for realm in self.realms.clone() {
                let span = if begun.insert(realm.clone()) { span.as_millis() } else { 0 };
                let mood: Option<String> = self.run(&realm, &format!("advance({span})"))?;
                quiet &= matches!(mood.as_deref(), None | Some("quiet"));
                working |= mood.as_deref() == Some("working");
            }
            if quiet && stirs == self.stirs {
                if !self.has_workers || self.has_rested(WORKER_GRACE) {
                    return Ok(());
                }
                self.pump(POLL)?;
            } else if working {
                self.pump(BRIEFLY)?;
            }
        }
    }

    /// Waits until Chromium has been idle for a while, or for as long as a page may be silent.
    pub(crate) fn await_workers(&mut self) -> Result<(), Ended> {
        let (deadline, mut last_busy) = (self.spent() + HANG, Instant::now());
        while self.has_workers && last_busy.elapsed() < WORKER_GRACE && self.spent() < deadline {
            self.pump(POLL)?;
            if self.traffic.awaits_caller() || self.process.is_busy() {
                last_busy = Instant::now();
            }
        }
        Ok(())
    }

    fn await_loads(&mut self) -> Result<(), Ended> {
        loop {
            if self.spent() >= self.budget {
                return Err(Ended::TimeBudget);
            }
            if !self.traffic.awaits_caller() && (self.loads.is_empty() || self.has_rested(LOAD_GRACE)) {
                self.loads.clear();
                return Ok(());
            }
            self.pump(POLL)?;
        }
    }

    pub(crate) fn screenshot(&mut self) -> Result<Option<Vec<u8>>, Ended> {
        self.draw(true)?;
        let format = match self.inspects {
            true => json!({ "format": "jpeg", "quality": 60 }),
            false => json!({ "optimizeForSpeed": true }),
        };
        let picture = self.call(&self.session()?, "Page.captureScreenshot", format)?;
        self.draw(false)?;
        Ok(picture["data"].as_str().and_then(|data| BASE64_STANDARD.decode(data).ok()))
    }

    fn draw(&mut self, drawn: bool) -> Result<(), Ended> {
        self.frames().iter().try_for_each(|frame| self.run::<()>(frame, &format!("draw({drawn})")).map(drop))
    }

    pub(crate) fn finish(self, rendering: &mut Rendering) {
        let may_be_list =
            |refused: &Refused| refused.reason == Reason::LongPoll && !cursors::is_named(&refused.url);
        rendering.has_more_to_try |=
            self.traffic.admission.is_spent() || self.traffic.findings.refused.iter().any(may_be_list);
        rendering.found = self.traffic.findings.found;
        rendering.on_other_protocols = self.traffic.findings.on_other_protocols;
        rendering.refused = self.traffic.findings.refused;
        rendering.unsent = self.traffic.findings.unsent;
        rendering.forwards_to = self.traffic.findings.forwards_to;
        rendering.errors = self.traffic.findings.errors;
        rendering.incomplete = self.traffic.incomplete;
    }

    fn call(&mut self, session: &str, method: &str, params: Value) -> Result<Value, Ended> {
        let id = self.devtools.send(session, method, params);
        self.reply(id, self.budget.clamp(SIDE_HANG, HANG))?.ok_or(Ended::Hung)
    }

    fn reply(&mut self, id: u64, patience: Duration) -> Result<Option<Value>, Ended> {
        let deadline = self.spent() + patience;
        self.awaited.insert(id, None);
        while self.awaited[&id].is_none() && self.spent() < deadline {
            self.pump(POLL)?;
        }
        Ok(self.awaited.remove(&id).flatten())
    }

    /// Handles a message of the browser's and the caller's answers, waiting up to `wait` for either.
    fn pump(&mut self, wait: Duration) -> Result<(), Ended> {
        let callers_turn = self.traffic.awaits_caller();
        let message = self.devtools.receive(if callers_turn { Duration::ZERO } else { wait })?;
        let pages_turn = !callers_turn || message.is_some();
        self.watchdog.count(if pages_turn { self.counted_until.elapsed() } else { Duration::ZERO });
        let wait = if callers_turn && message.is_none() { wait } else { Duration::ZERO };
        if let Some(message) = message {
            match message.id.map(|id| self.awaited.get_mut(&id)) {
                Some(Some(slot)) => *slot = Some(message.result),
                Some(None) => {}
                None => self.handle(&message.session_id, &message.method, &message.params)?,
            }
        }
        self.traffic.deliver(self.devtools, wait)?;
        if callers_turn {
            self.last_stir = (Instant::now(), self.spent());
        }
        self.counted_until = Instant::now();
        if self.watchdog.memory > MAX_MEMORY {
            self.traffic.findings.note_error("the page took more than 2 GiB of memory");
            return Err(Ended::Crashed);
        }
        Ok(())
    }

    /// Whether nothing has happened for a while, and not merely because Chromium is waiting for a core.
    fn has_rested(&self, grace: Duration) -> bool {
        let (when, spent) = self.last_stir;
        when.elapsed() >= grace && (self.spent() >= spent + BUSY_GRACE || !self.process.is_busy())
    }

    fn stir(&mut self) {
        self.last_stir = (Instant::now(), self.spent());
        self.stirs += 1;
    }

    fn is_main_frame(&self, id: &Value) -> bool {
        text(id) == self.target
    }
}
