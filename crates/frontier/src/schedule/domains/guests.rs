//! Foreign sites that are in scope only since a seed of another name redirects to their front page.

use messor_judge::domains::{Conduct, are_related};
use messor_model::{DomainKind, Relation, domain_key, site_name};
use url::Url;

use super::Ruling;
use crate::entry::Entry;
use crate::evidence::{arrivals_key, platform_evidence};
use crate::order::Answer;
use crate::schedule::Frontier;
use crate::scope::Move;
use crate::shelf::{Result, Shelf};
use crate::site::Site;

impl<S: Shelf> Frontier<S> {
    /// What a seed's move from one site to another admits. Only a firm's own name makes all of a foreign site national.
    pub(crate) fn admit_as(&mut self, moved: Move, from: &str, to: &str) -> Result<Move> {
        if !self.policy.judges_domains || domain_key(from) == domain_key(to) || are_related(from, to) {
            return Ok(moved);
        }
        let news = Conduct { arrivals: 1, ..Conduct::default() };
        self.conducts.tell(&mut self.shelf, arrivals_key(to), &news, self.outcomes.totals.now)?;
        Ok(if let Move::Site(site) = moved { Move::Guest(site) } else { moved })
    }

    /// For a page that a seed has led to.
    pub(super) fn note_guest(&mut self, site: &mut Site, entry: &Entry, url: &Url, answer: &Answer) {
        site.record.portrait.has_lodger |= !entry.via.is_empty() && !self.scope.has_whole_site(url);
        if self.scope.has_as_guest(url) {
            site.record.portrait.is_guest = true;
            let mut links = answer.found.iter().filter(|found| found.relation == Relation::Link);
            if let Some(own) = links.rfind(|found| site_name(&found.url) == site.record.name) {
                self.begin_trial(site, entry, &own.url);
            }
        }
    }

    pub(super) fn rule_on_guest(&mut self, site: &mut Site, url: &Url) -> Result<Ruling> {
        if !self.scope.has_as_guest(url) {
            return Ok(Ruling::Free);
        }
        site.record.portrait.is_guest = true;
        let arrivals = self
            .conducts
            .get(&mut self.shelf, arrivals_key(&site.record.name), self.outcomes.totals.now)?
            .arrivals;
        let evidence = platform_evidence(&site.record, arrivals, &self.policy);
        Ok(evidence.map_or(Ruling::Free, |evidence| Ruling::Sampled(DomainKind::Platform, evidence)))
    }
}
