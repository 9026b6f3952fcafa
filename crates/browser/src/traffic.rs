//! A page's requests, from the browser through their admission to the caller, and the answers back.
//!
//! The caller is asked once for each thing, as long as the answers fit in memory.

use std::collections::{HashMap, HashSet};
use std::time::Duration;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use messor_model::{
    Call, Method, ReferrerPolicy, UnsentPost, names_a_consent, names_a_deletion, names_an_act, path_and_query,
};
use serde_json::Value;
use url::Url;

use crate::admission::Admission;
use crate::choice::Control;
use crate::devtools::{DevTools, text};
use crate::findings::{Findings, web_url};
use crate::posts::{Purpose, purpose_of};
use crate::replies::{acknowledgement, fulfil, fulfilment, preflight_answer};
use crate::traces::{Stored, Traces};
use crate::{Act, Answer, Ended, FoundKind, Links, Network, Options, Reason, Request, RequestKind};

const MAX_REMEMBERED: usize = 128 << 20;

/// The URL, what tells the calls to it apart, and its kind on a tour or if a script asks: the answer may depend on that.
type Identity = (Url, Option<Vec<u8>>, Option<RequestKind>);

enum Exchange {
    /// The browser's requests that wait for the caller.
    Open(Vec<String>),
    /// The parameters that fulfil a request.
    Answered(Value),
    Failed,
}

pub(crate) struct Traffic<'a> {
    network: &'a mut dyn Network,
    last_id: &'a mut u64,
    pub(crate) admission: Admission,
    exchanges: HashMap<Identity, Exchange>,
    asked: HashMap<u64, (Identity, RequestKind)>,
    remembered: usize,
    /// Where forms were about to be sent.
    form_targets: HashSet<Url>,
    pub(crate) findings: Findings,
    pub(crate) incomplete: bool,
    pub(crate) traces: Traces,
}

impl<'a> Traffic<'a> {
    pub(crate) fn new(network: &'a mut dyn Network, options: &Options, last_id: &'a mut u64) -> Self {
        Self {
            network,
            last_id,
            admission: Admission::new(options),
            exchanges: HashMap::new(),
            asked: HashMap::new(),
            remembered: 0,
            form_targets: HashSet::new(),
            findings: Findings::default(),
            incomplete: false,
            traces: Traces::default(),
        }
    }

    pub(crate) fn awaits_caller(&self) -> bool {
        !self.asked.is_empty()
    }

    /// Records a URL that was seen and not requested. `detail` is `embed`, `confirmed`, a form's method, or what was stored.
    pub(crate) fn sight(&mut self, url: &str, how: &str, detail: &str) {
        const HOWS: [&str; 6] = ["dom", "media", "navigation", "window", "history", "download"];
        let Some(url) = web_url(url) else { return self.findings.note_other_protocol(url) };
        if how == "navigation" {
            self.traces.destination = Some(url.clone());
        }
        if matches!(how, "cookie" | "storage") {
            let stored = Stored { page: url, text: detail.to_owned(), is_cookie: how == "cookie" };
            let is_assent =
                |door: Control| stored.assent() > 0 && !stored.is_a_choice() && stored.answers(&door);
            if !self.findings.prompted || self.traces.door.is_some_and(is_assent) {
                self.keep(&stored);
            }
            self.traces.note(stored);
        } else if how == "picture" {
            self.traces.note_scripted_picture(url.as_str());
            self.traces.asks_about_screen |= !self.findings.prompted;
        } else if how == "screen" {
            self.traces.asks_about_screen = true;
        } else if matches!(how, "action" | "fields") {
            self.traces.form = ((how == "action").then_some(url), detail.to_owned());
        } else if matches!(how, "posting" | "menu" | "search") {
            self.note_submission(url, how, detail);
        } else if how == "form" || self.traces.is_the_forms(&url) || self.form_targets.contains(&url) {
            self.findings.refuse(url, if detail == "POST" { detail } else { "GET" }, Reason::Form);
        } else if self.admission.shuns(&url) {
            self.findings.refuse(url, "GET", Reason::Tracker);
        } else if detail == "confirmed"
            && !self.admission.allow_acts
            && names_a_deletion(path_and_query(&url))
        {
            self.findings.refuse(url, "GET", Reason::Act);
        } else if let Some(how) = HOWS.into_iter().find(|known| *known == how) {
            self.admission.cursors.note_progress();
            self.findings.find(url, if detail == "embed" { FoundKind::Embed } else { FoundKind::Link }, how);
        }
    }

    /// For a form that a click would have sent. `detail` is its page and its fields, parted by a space.
    fn note_submission(&mut self, mut url: Url, how: &str, detail: &str) {
        let (page, fields) = detail.split_once(' ').unwrap_or_default();
        if how != "posting" {
            url.set_query(Some(fields));
        }
        let call = Call::post("", if how == "posting" { fields.into() } else { Vec::new() });
        let purpose = purpose_of(&url, &call, web_url(page).as_ref(), self.traces.is_at_pager);
        let is_paging = purpose == Purpose::Paging;
        let acts = purpose == Purpose::Acting || names_an_act(path_and_query(&url));
        if how == "posting" {
            self.findings.unsent.extend(is_paging.then_some(UnsentPost::FurtherPage));
        } else if (how == "menu" && (!self.traces.is_at_pager || self.traces.is_at_year) || is_paging)
            && !acts
            && !fields.is_empty()
        {
            self.findings.find(url, FoundKind::Form, "form");
        }
    }

    pub(crate) fn keep(&mut self, stored: &Stored) {
        if stored.is_cookie && self.traces.may_keep() {
            self.network.keep_cookie(&stored.page, &stored.text);
        }
    }

    pub(crate) fn begin(&mut self, act: &Act) {
        self.traces.begin_click(None);
        self.network.begin(act);
    }

    pub(crate) fn choose(&mut self, kind: Links, links: &[Url]) -> Option<usize> {
        self.network.choose(kind, links)
    }

    /// Notes a submission that got past the page's own guard.
    pub(crate) fn expect_form(&mut self, url: &str) {
        self.form_targets.extend(web_url(url));
    }

    /// Cancels a request that would replace the page or fill a new window.
    pub(crate) fn cancel(&mut self, devtools: &mut DevTools, paused: &Value, how: &str) {
        let method = text(&paused["request"]["method"]);
        self.sight(text(&paused["request"]["url"]), if method == "GET" { how } else { "form" }, method);
        devtools.fail_request(text(&paused["requestId"]));
    }

    /// Takes a `Fetch.requestPaused` event.
    pub(crate) fn request(&mut self, devtools: &mut DevTools, paused: &Value, is_page: bool) {
        let id = text(&paused["requestId"]);
        let Some(request) = self.read(paused, is_page) else { return devtools.fail_request(id) };
        if let Some(permission) = preflight_answer(&paused["request"]) {
            return fulfil(devtools, id, permission);
        }
        if request.is_form && !self.admission.admits_all {
            return self.cancel(devtools, paused, "form");
        }
        let method = text(&paused["request"]["method"]);
        if request.other_method.is_some() && !self.admission.admits_all {
            let reason = if self.admission.shuns(&request.url) { Reason::Tracker } else { Reason::Method };
            self.findings.refuse(request.url, method, reason);
            return devtools.fail_request(id);
        }
        let distinction = |call: &Call| [method.as_bytes(), &call.distinction()].concat();
        let kind = (self.admission.admits_all || request.kind == RequestKind::Data).then_some(request.kind);
        let identity = (request.url.clone(), request.call.as_ref().map(distinction), kind);
        match self.exchanges.get_mut(&identity) {
            Some(Exchange::Open(waiting)) => waiting.push(id.to_owned()),
            Some(Exchange::Answered(response)) => fulfil(devtools, id, response.clone()),
            Some(Exchange::Failed) => devtools.fail_request(id),
            None => {
                let post = request.call.as_ref().filter(|call| call.method == Method::Post);
                let purpose = post.map_or(Purpose::Unknown, |call| {
                    purpose_of(&request.url, call, request.referrer.1.as_ref(), self.traces.is_at_pager)
                });
                if let Err(reason) = self.admission.admit(&request, purpose) {
                    if reason == Reason::Method && request.kind == RequestKind::Data {
                        self.findings.withhold(purpose);
                    }
                    // A tab must still open when it is clicked yet again.
                    let is_repeat = request.prompted && reason == Reason::Polling;
                    let first = is_repeat.then(|| self.admission.repeated_by(&request.url)).flatten();
                    let earlier = first.and_then(|url| self.exchanges.get(&(url.clone(), identity.1, kind)));
                    // A dialog may wait until its answer is recorded.
                    let records_consent = reason == Reason::Method
                        && self.traces.door.is_some()
                        && names_a_consent(request.url.path());
                    self.findings.refuse(request.url, method, reason);
                    return match earlier {
                        // An error may take the page's content with it.
                        _ if reason == Reason::LongPoll => {}
                        _ if records_consent => fulfil(devtools, id, acknowledgement(&paused["request"])),
                        Some(Exchange::Answered(response)) => fulfil(devtools, id, response.clone()),
                        _ => devtools.fail_request(id),
                    };
                }
                if request.kind != RequestKind::Data {
                    self.admission.cursors.note_progress();
                }
                *self.last_id += 1;
                self.network.ask(*self.last_id, &request);
                self.asked.insert(*self.last_id, (identity.clone(), request.kind));
                self.exchanges.insert(identity, Exchange::Open(vec![id.to_owned()]));
                // A map loads its symbols so, for the screen's density.
                let is_picture = request.kind == RequestKind::Data && request.url.path().ends_with(".png");
                self.traces.asks_about_screen |= is_picture && !request.prompted;
                if request.method() == Method::Get && !is_page {
                    if self.admission.repeated_by(&request.url).is_some() {
                        self.findings.repeats.insert(request.url.clone());
                    }
                    self.findings.find(request.url, FoundKind::Embed, "request");
                }
            }
        }
    }

    fn read(&self, paused: &Value, is_page: bool) -> Option<Request> {
        let request = &paused["request"];
        let url = web_url(text(&request["url"]))?;
        let kind = match text(&paused["resourceType"]) {
            "Document" if is_page => RequestKind::Document,
            "Document" => RequestKind::Frame,
            "Script" => RequestKind::Script,
            "Stylesheet" => RequestKind::Style,
            "Image" => RequestKind::Image,
            "Media" | "TextTrack" => RequestKind::Media,
            "Font" => RequestKind::Font,
            "XHR" | "Fetch" | "EventSource" => RequestKind::Data,
            // The browser's own guess, which the page did not ask for.
            "Other" if url.path() == "/favicon.ico" => return None,
            _ => RequestKind::Other,
        };
        let parts = request["postDataEntries"].as_array().into_iter().flatten();
        let body = parts.flat_map(|part| BASE64_STANDARD.decode(text(&part["bytes"]))).flatten().collect();
        // Only a script chooses headers.
        let is_scripts = kind == RequestKind::Data && request["headers"]["Sec-Purpose"].is_null();
        let headers = request["headers"].as_object().filter(|_| is_scripts).into_iter().flatten();
        let headers = headers.map(|(name, value)| (name.as_str(), text(value)));
        let name = text(&request["method"]);
        let method = Method::named(name);
        let call = Call::new(method.unwrap_or(Method::Post), headers, body);
        let other_method = method.is_none().then(|| name.to_owned());
        let is_form = kind == RequestKind::Frame && self.form_targets.contains(&url)
            || !is_page && method == Some(Method::Get) && self.traces.is_the_forms(&url);
        let policy = ReferrerPolicy::parse(text(&request["referrerPolicy"])).unwrap_or_default();
        let referer = web_url(text(&request["headers"]["Referer"]));
        Some(Request {
            url,
            call,
            other_method,
            is_form,
            kind,
            prompted: self.findings.prompted,
            makes_a_choice: self.traces.is_at_locale && !is_page,
            follows_cookie: self.traces.has_kept(),
            referrer: (policy, referer),
        })
    }

    /// Passes the caller's answers on to the browser.
    pub(crate) fn deliver(&mut self, devtools: &mut DevTools, wait: Duration) -> Result<(), Ended> {
        for (id, answer) in self.network.answers(wait) {
            if answer == Answer::Abort {
                return Err(Ended::Aborted);
            }
            let Some((identity, kind)) = self.asked.remove(&id) else { continue };
            let Some(Exchange::Open(waiting)) = self.exchanges.remove(&identity) else { continue };
            self.incomplete |= answer == Answer::Later;
            if let Answer::Response { headers, body, .. } = &answer {
                let gist = self.findings.note_body(&identity.0, body);
                let cookies = headers.iter().filter(|(name, _)| name.eq_ignore_ascii_case("set-cookie"));
                let cookies = Vec::from_iter(cookies.map(|(_, cookie)| cookie.as_str()));
                self.admission.acts.learn(&identity.0, body, gist, &cookies);
                self.admission.cursors.learn(&identity.0, body);
                // A gate's script may leave it to the server to set the cookie.
                for cookie in cookies.into_iter().filter(|_| kind == RequestKind::Data) {
                    self.traces.note(Stored {
                        page: identity.0.clone(),
                        text: cookie.into(),
                        is_cookie: true,
                    });
                }
            }
            let Some(response) = fulfilment(answer, kind) else {
                waiting.iter().for_each(|request| devtools.fail_request(request));
                self.exchanges.insert(identity, Exchange::Failed);
                continue;
            };
            waiting.iter().for_each(|request| fulfil(devtools, request, response.clone()));
            let remembered = self.remembered + text(&response["body"]).len();
            if remembered <= MAX_REMEMBERED {
                self.remembered = remembered;
                self.exchanges.insert(identity, Exchange::Answered(response));
            }
        }
        Ok(())
    }
}
