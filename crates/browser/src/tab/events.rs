//! What the browser tells a tab unasked. A new frame is held until our scripts are in it.

use messor_model::names_an_age;
use serde_json::{Value, json};

use super::{Realm, Tab};
use crate::Ended;
use crate::devtools::{BROWSER, text};

const FRAME_SCRIPT: &str = concat!(
    include_str!("../../page/chance.js"),
    include_str!("../../page/clock.js"),
    include_str!("../../page/places.js"),
    include_str!("../../page/restless.js"),
    include_str!("../../page/addresses.js"),
    include_str!("../../page/watch.js"),
    include_str!("../../page/forms.js"),
    include_str!("../../page/guard.js"),
    include_str!("../../page/storage.js"),
    include_str!("../../page/locale.js"),
    include_str!("../../page/setting.js"),
    include_str!("../../page/doors.js"),
    include_str!("../../page/listeners.js"),
    include_str!("../../page/calls.js"),
    include_str!("../../page/mouse.js"),
    include_str!("../../page/webgl.js"),
    include_str!("../../page/fullscreen.js"),
    include_str!("../../page/menus.js"),
    include_str!("../../page/dialogs.js"),
    include_str!("../../page/gestures.js"),
    include_str!("../../page/charts.js"),
    include_str!("../../page/shapes.js"),
    include_str!("../../page/delegates.js"),
    include_str!("../../page/controls.js"),
    include_str!("../../page/scroll.js"),
    include_str!("../../page/main.js"),
);

/// Taken before a page's scripts run, since old libraries have classes of their own under such names.
const BUILT_INS: &str = "CSS, Element, Event, FocusEvent, FormData, KeyboardEvent, Map, MouseEvent, Node, PointerEvent, \
                         Promise, Reflect, Set, Touch, TouchEvent, URLSearchParams, WeakMap, WeakSet, WheelEvent";

const INSPECTION_SCRIPT: &str =
    concat!(include_str!("../../page/sight.js"), include_str!("../../page/inspect.js"));

const TOUR_SCRIPT: &str = concat!(
    include_str!("../../page/zoom.js"),
    include_str!("../../page/search.js"),
    include_str!("../../page/onward.js"),
);

impl Tab<'_> {
    pub(super) fn handle(&mut self, session: &str, method: &str, event: &Value) -> Result<(), Ended> {
        match method {
            "Fetch.requestPaused" => self.route(event),
            "Network.requestWillBeSent" if text(&event["request"]["url"]).starts_with("http") => {
                if event["type"] == "Image" && event["initiator"]["type"] != "parser" {
                    self.traffic.traces.note_scripted_picture(text(&event["request"]["url"]));
                }
                self.loads.insert(text(&event["requestId"]).to_owned());
                self.stir();
            }
            "Network.loadingFinished" | "Network.loadingFailed"
                if self.loads.remove(text(&event["requestId"])) =>
            {
                self.stir();
            }
            "Target.attachedToTarget" => self.attach(text(&event["sessionId"]), &event["targetInfo"]),
            "Target.detachedFromTarget" if self.session().is_ok_and(|main| event["sessionId"] == main) => {
                return Err(Ended::Crashed);
            }
            "Target.detachedFromTarget" => self.realms.retain(|realm| event["sessionId"] != realm.session),
            "Inspector.targetCrashed" if self.session().is_ok_and(|main| main == session) => {
                return Err(Ended::Crashed);
            }
            "Inspector.targetCrashed" | "Runtime.executionContextsCleared" => {
                self.realms.retain(|realm| realm.session != session);
            }
            "Runtime.executionContextCreated" if event["context"]["auxData"]["isDefault"] != false => {
                let context = &event["context"];
                self.realms.push(Realm {
                    session: session.to_owned(),
                    context: context["id"].as_u64().unwrap_or_default(),
                    frame: text(&context["auxData"]["frameId"]).to_owned(),
                    origin: text(&context["origin"]).to_owned(),
                });
                self.stir();
            }
            "Runtime.executionContextDestroyed" => {
                self.realms
                    .retain(|realm| realm.session != session || event["executionContextId"] != realm.context);
            }
            "Runtime.bindingCalled" => {
                let sightings: Vec<[String; 3]> =
                    serde_json::from_str(text(&event["payload"])).unwrap_or_default();
                // A page can call the binding too, and must set no other origin's cookies.
                let is_caller =
                    |realm: &&Realm| realm.session == session && event["executionContextId"] == realm.context;
                let own = self.realms.iter().find(is_caller).map(|realm| format!("{}/", realm.origin));
                let may_tell = |[url, how, _]: &&[String; 3]| {
                    how != "cookie" || own.as_ref().is_some_and(|own| url.starts_with(own))
                };
                for [url, how, detail] in sightings.iter().filter(may_tell) {
                    match how.as_str() {
                        "worker" => self.has_workers = true,
                        _ => self.traffic.sight(url, how, detail),
                    }
                }
            }
            "Runtime.exceptionThrown" => {
                let details = &event["exceptionDetails"];
                let message = details["exception"]["description"].as_str().unwrap_or(text(&details["text"]));
                self.traffic.findings.note_error(message);
            }
            "Page.javascriptDialogOpening" => {
                // Leave when we reload, and agree to nothing else but a gate: one that the page puts up by itself,
                // or one that asks for an age.
                let question = text(&event["message"]);
                let is_gate = event["type"] == "confirm"
                    && (!std::mem::replace(&mut self.traffic.findings.prompted, true)
                        || self.traffic.traces.door.is_some_and(|door| door.stands_alone)
                            && names_an_age(question));
                let accept = event["type"] == "beforeunload" || is_gate;
                self.devtools.send(session, "Page.handleJavaScriptDialog", json!({ "accept": accept }));
            }
            "Page.frameRequestedNavigation" if text(&event["reason"]).starts_with("formSubmission") => {
                self.traffic.expect_form(text(&event["url"]));
            }
            "Page.windowOpen" => self.traffic.sight(text(&event["url"]), "window", ""),
            "Network.webSocketCreated" => self.traffic.findings.note_other_protocol(text(&event["url"])),
            "Browser.downloadWillBegin" => self.traffic.sight(text(&event["url"]), "download", ""),
            _ => {}
        }
        Ok(())
    }

    fn route(&mut self, paused: &Value) {
        self.stir();
        let frame = &paused["frameId"];
        let is_window = paused["resourceType"] == "Document" && self.windows.contains_key(text(frame));
        if !is_window {
            self.traffic.request(self.devtools, paused, false);
        } else if !self.is_main_frame(frame) {
            self.traffic.cancel(self.devtools, paused, "window");
        } else if std::mem::take(&mut self.navigating) || paused["redirectedRequestId"].is_string() {
            self.traffic.request(self.devtools, paused, true);
        } else {
            self.traffic.cancel(self.devtools, paused, "navigation");
        }
    }

    fn attach(&mut self, session: &str, target: &Value) {
        let id = text(&target["targetId"]);
        match text(&target["type"]) {
            "page" if self.target.is_empty() => {
                id.clone_into(&mut self.target);
                self.windows.insert(id.to_owned(), session.to_owned());
                self.prepare_frame(session);
            }
            "page" => {
                self.windows.insert(id.to_owned(), session.to_owned());
                self.devtools.send(BROWSER, "Target.closeTarget", json!({ "targetId": id }));
            }
            "iframe" => self.prepare_frame(session),
            "worker" | "service_worker" | "shared_worker" => self.has_workers = true,
            _ => {}
        }
        self.devtools.send(session, "Runtime.runIfWaitingForDebugger", json!({}));
        self.stir();
    }

    fn prepare_frame(&mut self, session: &str) {
        let extras =
            [(self.inspects, (INSPECTION_SCRIPT, "inspectPage,")), (self.tours, (TOUR_SCRIPT, "tourPage,"))];
        let (more, names): (String, String) =
            extras.into_iter().filter_map(|(is_wanted, extra)| is_wanted.then_some(extra)).unzip();
        let script = format!(
            "(({{ {BUILT_INS} }}) => {{ {FRAME_SCRIPT} {more} startFrame({}, {}, {{ {names} }}) }})(globalThis)",
            self.epoch, self.posts_back
        );
        self.devtools.send(session, "Page.enable", json!({}));
        if self.runs_scripts {
            self.devtools.send(session, "Page.addScriptToEvaluateOnNewDocument", json!({ "source": script }));
        } else {
            self.devtools.send(session, "Emulation.setScriptExecutionDisabled", json!({ "value": true }));
        }
        if self.tours {
            self.devtools.send(session, "Emulation.setFocusEmulationEnabled", json!({ "enabled": true }));
        }
        self.observe(session);
        self.devtools.send(session, "Runtime.addBinding", json!({ "name": "__messorReport" }));
    }

    fn observe(&mut self, session: &str) {
        let attach = json!({ "autoAttach": true, "waitForDebuggerOnStart": true, "flatten": true });
        let no_bodies = json!({ "maxTotalBufferSize": 1, "maxResourceBufferSize": 1 });
        self.devtools.send(session, "Runtime.enable", json!({}));
        self.devtools.send(session, "Network.enable", no_bodies);
        self.devtools.send(session, "Target.setAutoAttach", attach);
    }
}
