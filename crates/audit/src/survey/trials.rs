//! Single requests beside the harvest: for pages that cannot exist, and for links to other sites.

use itertools::Itertools;
use messor_extract::Role;
use messor_model::{Cause, Outcome};
use url::Url;

use super::Survey;
use crate::page::{ParsedPage, Way};
use crate::relay::{Response, Wish};

const MAX_REDIRECTS: usize = 8;
const PROBED_FOLDERS: usize = 2;

pub(super) struct Reply {
    pub(super) url: Url,
    pub(super) status: u16,
    pub(super) block: Option<&'static str>,
    /// Those of a page.
    pub(super) words: Option<String>,
    redirect: Option<Url>,
}

pub(super) type Trial = Result<Reply, Outcome>;

impl Reply {
    pub(super) fn of(response: &Response) -> Self {
        let seen = response.extract(Role::Any, None, &Default::default()).page;
        let words = seen.map(|seen| ParsedPage::read(response, seen).0.words);
        let Response { url, status, block, redirect, .. } = response;
        Self { url: url.clone(), status: *status, block: *block, words, redirect: redirect.clone() }
    }

    pub(super) fn is_ok(&self) -> bool {
        (200..300).contains(&self.status) && self.block.is_none()
    }
}

impl Survey {
    /// Asks for each URL and follows its redirects. `agent` replaces our own.
    pub(super) fn try_all(&mut self, urls: Vec<Url>, agent: Option<&'static str>) -> Vec<Trial> {
        let mut results =
            urls.iter().map(|_| Err(Outcome::Failed { cause: Cause::RedirectChain, tries: 1 })).collect_vec();
        let mut open = urls.into_iter().enumerate().collect_vec();
        self.wish(Wish::Allow(None));
        for _ in 0..MAX_REDIRECTS {
            let mut numbers = Vec::new();
            for (at, url) in open.drain(..) {
                self.last_trial += 1;
                numbers.push((at, self.last_trial));
                self.wish(Wish::Trial(url, self.last_trial, agent));
            }
            self.await_rest();
            for (at, number) in numbers {
                match self.trials.remove(&number).unwrap_or(Err(Outcome::Unknown)) {
                    Ok(Reply { redirect: Some(next), .. }) => open.push((at, next)),
                    result => results[at] = result,
                }
            }
        }
        results
    }

    /// Makes up a URL in the audited folder, in its fullest subfolders, and for a script that serves pages by name.
    pub(super) fn probe_missing_pages(&mut self) {
        self.site.find_traps();
        let (site, top) = (&self.site, self.site.folder());
        let name = messor_judge::made_up_name(&top);
        let below = || {
            site.pages()
                .filter(|(id, _)| site[*id].sham.is_none())
                .filter_map(|(id, _)| site[id].url.as_str().strip_prefix(top.as_str()))
        };
        let commonest = |places: Vec<String>, most| {
            let counts = places.into_iter().counts().into_iter().filter(|(_, pages)| *pages >= 3);
            counts.sorted_by(|a, b| b.1.cmp(&a.1).then(a.0.cmp(&b.0))).take(most).map(|(place, _)| place)
        };
        let starts = |pattern: &regex::Regex| {
            below().filter_map(|rest| Some(pattern.find(rest)?.as_str().to_owned())).collect_vec()
        };
        let places = [String::new()]
            .into_iter()
            .chain(commonest(starts(pattern!("^[^/?]+/")), PROBED_FOLDERS))
            .chain(commonest(starts(pattern!(r"^[^?]*\?(id|title|article)=")), 1));
        let probes = places.filter_map(|place| Url::parse(&format!("{top}{place}{name}")).ok()).collect_vec();
        for (probe, trial) in probes.clone().into_iter().zip(self.try_all(probes, None)) {
            if let Some(reply) = trial.ok().filter(|reply| reply.is_ok() && reply.status == 200) {
                self.site.answered_probes.push((probe, reply.url, reply.words.unwrap_or_default()));
            }
        }
    }

    /// Gives how many were checked.
    pub(super) fn check_external_links(&mut self, limit: Option<u64>) -> usize {
        let site = &self.site;
        let mentions =
            site.pages().filter(|(id, _)| site[*id].sham.is_none()).flat_map(|(id, _)| &site[id].mentions);
        let targets = mentions
            .filter(|each| each.way == Way::Link && site[each.to].entry.is_none())
            .map(|each| each.to);
        let targets = targets.unique().take(limit.map_or(usize::MAX, |limit| limit as usize)).collect_vec();
        let urls = targets.iter().map(|&id| site[id].url.clone()).collect();
        let mut checked = 0;
        for (id, trial) in targets.into_iter().zip(self.try_all(urls, None)) {
            checked += usize::from(matches!(
                trial,
                Ok(_)
                    | Err(Outcome::Failed { .. } | Outcome::Unreached(Cause::NoSuchHost | Cause::Connect(_)))
            ));
            match trial {
                // Another site's pages are no part of the figure.
                Ok(reply) if reply.status < 400 => {}
                Ok(reply) => (self.site[id].status, self.site[id].block) = (Some(reply.status), reply.block),
                Err(outcome) => self.site[id].outcome = Some(outcome),
            }
        }
        checked
    }
}
