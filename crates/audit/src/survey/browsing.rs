//! Explores pages as a reader. The browser's requests go through the harvest, each only once.

use std::collections::HashMap;
use std::time::Duration;

use itertools::Itertools;
use messor_browser::{Answer, Browser, Error, Network, Options, Rendering, Request, RequestKind};
use messor_model::Relation;

use super::Survey;
use super::choice::Choice;
use super::clocks::Clocks;
use crate::page::{Source, Way};
use crate::relay::Wish;
use crate::site::{Id, Kind, Trigger};
use crate::text;

/// The new requests that one page may cause.
const REQUESTS_OF_A_PAGE: u64 = 500;
const PICTURED_PAGES: usize = 4;
const MAX_DATA_READ: usize = 4 << 20;

/// What a page asked for.
pub(super) type Requests = HashMap<Id, RequestKind>;

struct Tab<'a> {
    survey: &'a mut Survey,
    page: Id,
    /// For a render that must ask the site for nothing: the requests of the page's first.
    earlier: Option<&'a Requests>,
    requests: Requests,
    open: Vec<(u64, Id)>,
    ready: Vec<(u64, Answer)>,
}

impl Network for Tab<'_> {
    fn ask(&mut self, number: u64, request: &Request) {
        let site = &mut self.survey.site;
        if request.kind == RequestKind::Frame && site.is_off_site(&request.url) {
            let headers = vec![("Content-Type".into(), "text/html".into())];
            return self.ready.push((number, Answer::Response { status: 200, headers, body: Vec::new() }));
        }
        let id = match (site.find(&request.url).filter(|&id| site[id].status.is_some()), self.earlier) {
            (Some(id), _) => id,
            (None, None) => {
                let id = site.id(&request.url);
                self.survey.ask(self.page, id, Relation::Embed);
                id
            }
            // The same request, with another time in its query.
            (None, Some(earlier)) => {
                let alike = earlier.keys().filter(|&&id| site[id].url.path() == request.url.path());
                let shared = |id: Id| {
                    site[id].url.query_pairs().filter(|pair| request.url.query_pairs().contains(pair)).count()
                };
                match alike.copied().max_by_key(|&id| (shared(id), id)) {
                    Some(id) => id,
                    None => return self.ready.push((number, Answer::Refused)),
                }
            }
        };
        self.requests.entry(id).or_insert(request.kind);
        self.open.push((number, id));
    }

    fn answers(&mut self, wait: Duration) -> Vec<(u64, Answer)> {
        let survey = &mut *self.survey;
        let is_settled = |survey: &Survey, id: Id| survey.site[id].status.is_some() || survey.is_at_rest();
        let can_answer = !self.ready.is_empty() || self.open.iter().any(|&(_, id)| is_settled(survey, id));
        survey.listen(if can_answer { Duration::ZERO } else { wait });
        if survey.is_stopped {
            return vec![(0, Answer::Abort)];
        }
        // A few at a time, since each holds a whole body.
        for (number, id) in self.open.extract_if(.., |(_, id)| is_settled(survey, *id)).take(8).collect_vec()
        {
            match survey.bodies.answer(id) {
                Ok(answer) => self.ready.push((number, answer)),
                Err(error) => survey.fail(error),
            }
        }
        std::mem::take(&mut self.ready)
    }
}

impl Survey {
    pub(super) fn browse(
        &mut self,
        program: &messor_browser::Settings,
        options: &Options,
        budget: usize,
    ) -> Result<(), Error> {
        if messor_browser::runs_without_sandbox() {
            self.wish(Wish::Warn(
                "messor runs as root, so Chromium runs without its sandbox; use another account".into(),
            ));
        }
        let options = Options { inspect: true, ..options.clone() };
        let mut browser = Browser::launch(program)?;
        self.site.has_browser = true;
        let requests = self.explore(&mut browser, &options, budget)?;
        self.take_pictures(&mut browser, &options, &requests)
    }

    pub(super) fn render(
        &mut self,
        browser: &mut Browser,
        page: Id,
        options: &Options,
        earlier: Option<&Requests>,
    ) -> Result<(Rendering, Requests), Error> {
        let url = self.site[page].url.clone();
        let mut tab = Tab {
            survey: self,
            page,
            earlier,
            requests: HashMap::new(),
            open: Vec::new(),
            ready: Vec::new(),
        };
        let rendering = browser.render(&url, options, &mut tab)?;
        Ok((rendering, tab.requests))
    }

    /// Gives the requests of each page.
    fn explore(
        &mut self,
        browser: &mut Browser,
        options: &Options,
        budget: usize,
    ) -> Result<HashMap<Id, Requests>, Error> {
        let (mut choice, mut visits, mut judged_at) = (Choice::default(), HashMap::new(), 0);
        let mut clocks = Clocks::default();
        while visits.len() < budget && !self.is_stopped {
            if std::mem::replace(&mut judged_at, self.requests) != self.requests {
                self.site.find_shams();
            }
            let Some(page) = choice.next(&self.site) else { break };
            self.wish(Wish::Allow(Some(REQUESTS_OF_A_PAGE)));
            let (rendering, requests) = self.render(browser, page, options, None)?;
            self.await_rest();
            let data =
                requests.iter().filter(|(_, kind)| **kind == RequestKind::Data).map(|(&id, _)| id).sorted();
            let data = data.filter_map(|id| Some((id, self.words_of(id)?))).collect_vec();
            let mut source = self.source_of(page);
            self.site.note_visit(page, &rendering, &requests, &data, &mut source);
            if clocks.are_in_doubt(&self.site[page], &rendering) {
                let dated = self.compare_clocks(browser, page, options, &rendering, &requests)?;
                clocks.learn(&self.site[page], dated.is_some());
                self.site[page].visit.iter_mut().for_each(|visit| visit.dated.clone_from(&dated));
            }

            let mut mentions = self.site[page].mentions.iter().filter(|each| each.trigger.is_some());
            let has_gained = mentions.any(|each| {
                self.site[each.to].entry.is_none() && !self.site.is_off_site(&self.site[each.to].url)
            }) || self.site[page]
                .visit
                .iter()
                .flat_map(|visit| &visit.passages)
                .any(|each| each.source.is_some());
            choice.learn(&self.site, page, has_gained);
            visits.insert(page, requests);
            self.wish(Wish::Rendered(visits.len() as u64));
            self.unfollowed.push(page);
            self.follow_scripts();
        }
        Ok(visits)
    }

    fn source_of(&self, page: Id) -> Source {
        let Ok(Answer::Response { headers, body, .. }) = self.bodies.answer(page) else {
            return Source::new("");
        };
        let headers = headers.iter().map(|(name, value)| (name.as_str(), value.as_bytes())).collect_vec();
        Source::new(&messor_extract::page_source(&self.site[page].url, &headers, &body))
    }

    fn words_of(&self, id: Id) -> Option<String> {
        if let Some(page) = &self.site[id].page {
            return Some(page.words.clone());
        }
        let Ok(Answer::Response { status: 200, body, .. }) = self.bodies.answer(id) else { return None };
        let body = &body[..body.len().min(MAX_DATA_READ)];
        // Writing JSON anew resolves its escapes.
        let text = serde_json::from_slice::<serde_json::Value>(body).map_or_else(
            |_| String::from_utf8_lossy(body).into_owned(),
            |json| json.to_string().replace("\\n", " "),
        );
        (self.site[id].kind != Kind::Media).then(|| text::words(&text))
    }

    /// Of the home page, and of the templates that scripts change most.
    fn take_pictures(
        &mut self,
        browser: &mut Browser,
        options: &Options,
        visits: &HashMap<Id, Requests>,
    ) -> Result<(), Error> {
        let (site, home) = (&self.site, self.site.home());
        let change = |id: Id| {
            let passages = site[id].visit.iter().flat_map(|visit| &visit.passages);
            let words: usize = passages
                .filter(|each| each.trigger == Trigger::Load)
                .map(|each| text::count(&each.words))
                .sum();
            let added =
                site[id].mentions.iter().filter(|each| each.trigger.is_some() && each.way != Way::Embed);
            words
                + 10 * added
                    .filter(|each| site[each.to].is_ok() && !site[each.to].is_plainly_embedded)
                    .count()
        };
        let pages =
            visits.keys().copied().filter(|&id| id == home || site[id].sham.is_none() && change(id) >= 10);
        let pages = pages.sorted_by_cached_key(|&id| (id != home, std::cmp::Reverse(change(id)), id));
        let pages = pages
            .unique_by(|&id| site[id].page.as_ref().map(|page| page.template))
            .take(PICTURED_PAGES)
            .collect_vec();
        for page in pages {
            if self.is_stopped {
                break;
            }
            let mut picture = |scripts| {
                let options = Options { scripts, screenshot: true, action_budget: 0, ..options.clone() };
                self.render(browser, page, &options, visits.get(&page))
                    .map(|(rendering, _)| rendering.screenshot)
            };
            if let (Some(with), Some(without)) = (picture(true)?, picture(false)?) {
                self.site.pictures.push((page, [with, without]));
            }
        }
        Ok(())
    }
}
