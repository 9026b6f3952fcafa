//! The course of an audit: a plain harvest, then the browser, then a few requests to compare.

mod bodies;
mod browsing;
mod choice;
mod clocks;
mod comparing;
mod trials;

use std::collections::HashMap;
use std::time::Duration;

use crossbeam_channel::RecvTimeoutError;
use messor_job::Terms;
use messor_model::{Relation, Want};
use messor_reports::Error;

use crate::relay::{HarvestEvent, Line, Wish};
use crate::report::Coverage;
use crate::site::{Id, Site};
use crate::{Result, Settings, cannot};
use bodies::Bodies;
use trials::Trial;

struct Survey {
    line: Line,
    site: Site,
    bodies: Bodies,
    wishes: u64,
    /// How many wishes the harvest had dealt with when it last came to rest.
    rested_at: Option<u64>,
    /// The harvest has ended, so no wish is granted any more.
    is_stopped: bool,
    failure: Option<Error>,
    requests: u64,
    /// The requests that may still follow what scripts reveal.
    allowance: Option<u64>,
    /// Resources whose scripted mentions have not been asked for yet.
    unfollowed: Vec<Id>,
    trials: HashMap<u32, Trial>,
    last_trial: u32,
}

pub(crate) fn survey(line: Line, terms: &Terms, settings: &Settings) -> Result<(Site, Coverage)> {
    let mut survey = Survey {
        line,
        site: Site::new(&terms.robots_agent),
        bodies: Bodies::new().map_err(cannot("create a file in", &std::env::temp_dir()))?,
        wishes: 0,
        rested_at: None,
        is_stopped: false,
        failure: None,
        requests: 0,
        allowance: terms.max_per_site,
        unfollowed: Vec::new(),
        trials: HashMap::new(),
        last_trial: 0,
    };
    survey.await_rest();
    if survey.site.seed.is_none() {
        return Err(Error::Failed(format!("the audit ended before {} was fetched", settings.url)));
    }
    let mut coverage = Coverage { page_budget: settings.page_budget, ..Coverage::default() };
    let home = survey.site.home();
    if survey.site[home].is_ok() {
        if let Ok(sitemap) = survey.site.folder().join("sitemap.xml") {
            let sitemap = survey.site.id(&sitemap);
            survey.wish(Wish::Allow(survey.allowance));
            survey.ask(home, sitemap, Relation::Sitemap);
        }
        survey.follow_scripts();
        survey.probe_missing_pages();
        coverage.browser_problem = match &terms.browser {
            Some(_) if settings.page_budget == 0 => Some("the page budget is 0".into()),
            Some(_) if survey.is_stopped => Some("the audit was stopped first".into()),
            Some((program, options)) => match survey.browse(program, options, settings.page_budget) {
                Err(error) if terms.needs_browser => return Err(Error::Failed(error.to_string())),
                outcome => outcome.err().map(|error| error.to_string()),
            },
            None if terms.refuses_browser => Some("--browser never turned Chromium off".into()),
            None => Some("Chromium is not installed".into()),
        };
    }
    survey.compare_agents();
    if settings.check_external_links {
        survey.site.checks_other_sites = true;
        coverage.external_links_checked = survey.check_external_links(terms.max_per_site);
    }
    let Survey { mut site, failure, is_stopped, requests, .. } = survey;
    failure.map_or(Ok(()), Err)?;
    (site.is_partial, coverage.stopped, coverage.requests) = (is_stopped, is_stopped, requests);
    site.conclude();
    Ok((site, coverage))
}

impl Survey {
    fn wish(&mut self, wish: Wish) {
        self.wishes += 1;
        // `listen` notices if the harvest has ended.
        let _ = self.line.wishes.send(wish);
    }

    /// Has the harvest fetch something for the sake of a page.
    fn ask(&mut self, page: Id, wanted: Id, relation: Relation) {
        if let Some(entry) = self.site[page].entry.clone().filter(|_| self.site[wanted].status.is_none()) {
            self.wish(Wish::Named(entry, self.site[wanted].url.clone(), relation));
        }
    }

    fn is_at_rest(&self) -> bool {
        self.is_stopped || self.rested_at == Some(self.wishes)
    }

    fn await_rest(&mut self) {
        while !self.is_at_rest() {
            self.listen(Duration::from_secs(1));
        }
    }

    /// Takes in one piece of news, if any comes in time.
    fn listen(&mut self, wait: Duration) {
        match self.line.news.recv_timeout(wait) {
            Ok(HarvestEvent::Rest(wishes)) => self.rested_at = Some(wishes),
            Ok(HarvestEvent::Unread) => self.requests += 1,
            Ok(HarvestEvent::Barren(url)) => {
                let id = self.site.id(&url);
                self.site[id].is_barren = true;
            }
            Ok(HarvestEvent::LeftOut(entry, outcome)) => match entry.want {
                Want::Trial(number) => drop(self.trials.insert(number, Err(outcome))),
                _ => self.site.leave_out(entry, outcome),
            },
            Ok(HarvestEvent::Response(entry, response)) => {
                self.requests += 1;
                match entry.want {
                    Want::Trial(number) => drop(self.trials.insert(number, Ok(trials::Reply::of(&response)))),
                    Want::Robots => self.site.robots.note(*response),
                    _ => {
                        let id = self.site.read(entry, &response);
                        self.unfollowed.push(id);
                        if let Err(error) = self.bodies.keep(id, self.site[id].kind, *response) {
                            self.fail(error);
                        }
                    }
                }
            }
            Err(RecvTimeoutError::Timeout) => {}
            Err(RecvTimeoutError::Disconnected) => self.is_stopped = true,
        }
    }

    fn fail(&mut self, error: std::io::Error) {
        self.failure.get_or_insert(cannot("keep responses in", &std::env::temp_dir())(error));
        self.is_stopped = true;
    }

    /// Fetches what only scripts name, and all that lies behind it.
    fn follow_scripts(&mut self) {
        let before = self.requests;
        self.wish(Wish::Allow(self.allowance));
        loop {
            for page in std::mem::take(&mut self.unfollowed) {
                let scripted = self.site[page].mentions.iter().filter(|each| each.trigger.is_some());
                let unknown = scripted.filter(|each| self.site[each.to].entry.is_none());
                for (wanted, embeds) in unknown.map(|each| (each.to, each.way.embeds())).collect::<Vec<_>>() {
                    self.ask(page, wanted, if embeds { Relation::Embed } else { Relation::Link });
                }
            }
            self.await_rest();
            if self.unfollowed.is_empty() {
                break;
            }
        }
        self.allowance = self.allowance.map(|left| left.saturating_sub(self.requests - before));
    }
}
