//! Takes in what the browser made of a page.

use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use messor_browser::{Action, Bearer, Ended, Found, FoundKind, Rendering, RequestKind, Step};
use url::Url;

use super::{Id, Mention, Site, Trigger};
use crate::page::{Source, Tag, Way};
use crate::text;

const MAX_PASSAGES: usize = 5000;
const ICON_SIDES: std::ops::RangeInclusive<u32> = 8..=48;

/// Text that a script has put on the page.
pub(crate) struct Passage {
    pub(crate) excerpt: String,
    pub(crate) words: String,
    pub(crate) trigger: Trigger,
    /// The fetched data that it came from.
    pub(crate) source: Option<Id>,
}

#[derive(Default)]
pub(crate) struct Visit {
    pub(crate) passages: Vec<Passage>,
    /// Each with its share of the screen.
    pub(crate) canvases: Vec<(Rc<Tag>, f64)>,
    pub(crate) posts: Vec<(Url, Trigger)>,
    /// What the page says today, and what it says instead under a later clock.
    pub(crate) dated: Option<[Vec<String>; 2]>,
    /// Whether a script has set a cookie, and has then asked for a page anew.
    pub(crate) has_gate: bool,
    /// Whether the page was explored to the end.
    pub(crate) is_whole: bool,
}

fn trigger_of(step: &Step, source: &mut Source) -> Trigger {
    match &step.action {
        Action::Load => Trigger::Load,
        Action::Scroll => Trigger::Scroll,
        Action::Click(control) => Trigger::Click(source.tag(control)),
    }
}

impl Site {
    /// `requests` are those of the page, and `data` the words of what it fetched to read.
    pub(crate) fn note_visit(
        &mut self,
        id: Id,
        rendering: &Rendering,
        requests: &HashMap<Id, RequestKind>,
        data: &[(Id, String)],
        source: &mut Source,
    ) {
        let mut bearers: HashMap<Id, &Bearer> = HashMap::new();
        for bearer in rendering.steps.iter().flat_map(|step| &step.survey.bearers) {
            let Ok(url) = Url::parse(&bearer.url) else { continue };
            let known = bearers.entry(self.id(&url)).or_insert(bearer);
            let is_link = |each: &Bearer| matches!(&*each.element.name, "a" | "area");
            if is_link(bearer)
                && (known.element.name == "link" || is_link(known) && bearer.obstacle.is_none())
            {
                *known = bearer;
            }
        }
        let mut linked = HashSet::new();
        for at in 0..self[id].mentions.len() {
            let Mention { to, way: Way::Link | Way::HiddenLink, trigger: None, .. } = self[id].mentions[at]
            else {
                continue;
            };
            linked.insert(to);
            if let Some(bearer) = bearers.get(&to).filter(|bearer| bearer.element.name == "a") {
                self[id].mentions[at].way =
                    if bearer.obstacle.is_some() { Way::HiddenLink } else { Way::Link };
                self[to].obstacle = bearer
                    .obstacle
                    .as_ref()
                    .map(|reason| text::excerpt(reason, 80))
                    .or(self[to].obstacle.take());
            }
        }
        linked.extend(self[id].mentions.iter().filter(|each| each.way == Way::Link).map(|each| each.to));
        let foreseen: HashSet<Id> =
            self[id].mentions.iter().filter(|each| each.way == Way::LinkTag).map(|each| each.to).collect();
        let has_gate = rendering.passage.as_ref().is_some_and(|passage| passage.destination.is_some());
        let mut visit = Visit { has_gate, is_whole: rendering.ended == Ended::Explored, ..Visit::default() };
        let own: HashSet<u64> = self[id].page.iter().flat_map(|page| text::traces(&page.words)).collect();
        let data: Vec<(Id, HashSet<u64>)> =
            data.iter().map(|(id, words)| (*id, text::traces(words).collect())).collect();
        let ends = rendering.steps.iter().skip(1).map(|step| step.first_found).chain([rendering.found.len()]);
        for (step, end) in rendering.steps.iter().zip(ends) {
            let trigger = trigger_of(step, source);
            for found in &rendering.found[step.first_found..end] {
                let to = self.id(&found.url);
                let in_markup = if found.kind == FoundKind::Link { &linked } else { &foreseen };
                if to != id && !in_markup.contains(&to) {
                    self.note_find(
                        id,
                        found,
                        bearers.get(&to).copied(),
                        requests.get(&to).copied(),
                        &trigger,
                        source,
                    );
                }
            }
            for passage in &step.survey.texts {
                let words = text::words(passage);
                if !text::is_among(&words, &own) && visit.passages.len() < MAX_PASSAGES {
                    let source =
                        data.iter().find(|(_, traces)| text::is_among(&words, traces)).map(|(id, _)| *id);
                    visit.passages.push(Passage {
                        excerpt: text::excerpt(passage, 80),
                        words,
                        trigger: trigger.clone(),
                        source,
                    });
                }
            }
            visit
                .canvases
                .extend(step.survey.canvases.iter().map(|each| (source.tag(&each.element), each.share)));
            visit.posts.extend(
                step.survey.posts.iter().filter_map(|url| Some((url.parse().ok()?, trigger.clone()))),
            );
        }
        requests.keys().for_each(|&loaded| self[loaded].is_loaded = true);
        self[id].visit = Some(Box::new(visit));
    }

    fn note_find(
        &mut self,
        page: Id,
        found: &Found,
        bearer: Option<&Bearer>,
        request: Option<RequestKind>,
        trigger: &Trigger,
        source: &mut Source,
    ) {
        let to = self.id(&found.url);
        let element = bearer.map_or("", |bearer| &bearer.element.name);
        let way = match (found.kind, request) {
            (FoundKind::Link, _) if found.how != "dom" => Way::Link,
            (FoundKind::Link, _)
                if matches!(element, "a" | "area") && bearer.is_some_and(|each| each.obstacle.is_none()) =>
            {
                Way::Link
            }
            (FoundKind::Link | FoundKind::Form, _) => return,
            (FoundKind::Embed, _)
                if self[to].is_plainly_embedded || element == "link" && request.is_none() =>
            {
                return;
            }
            (_, Some(RequestKind::Media)) => Way::Media,
            _ if found.how == "media" && matches!(element, "video" | "audio" | "source") => Way::Media,
            (_, Some(RequestKind::Frame)) => Way::Frame,
            _ if matches!(element, "iframe" | "frame" | "embed" | "object") => Way::Frame,
            (_, Some(RequestKind::Data)) => Way::Data,
            _ => Way::Embed,
        };
        self[to].is_route |= found.how == "history";
        self[to].is_icon |= bearer.is_some_and(|image| ICON_SIDES.contains(&image.side));
        let tag = match (bearer, trigger) {
            (Some(bearer), _) if found.kind == FoundKind::Embed || found.how == "dom" => {
                source.tag(&bearer.element)
            }
            (_, Trigger::Click(control)) if way == Way::Link => control.clone(),
            _ => Tag::of_context("a script"),
        };
        self.mention(page, Mention { to, way, line: tag.line, tag, trigger: Some(trigger.clone()) });
    }
}
