//! The frontier's side of the browser. Whatever a page asks for is an embed like any other, so scope,
//! robots.txt, courtesy and quotas all hold for it, and nothing is fetched twice.

use std::collections::HashMap;
use std::time::Duration;

use url::Url;

use messor_judge::{Features, Lineage, TemplateId, seen_key, steady_part};
use messor_model::{Call, Discovery, Outcome, Relation, Role, Stage, Want, site_key, site_name};

use super::Frontier;
use super::follow::{Parent, step};
use crate::entry::{Entry, key_of};
use crate::order::Answer;
use crate::policy::BrowserPolicy;
use crate::renders::{AWAITED_EMBEDS, Candidate, Place, Ticket, Visit};
use crate::shelf::{Result, Shelf};
use crate::site::Site;

/// Whether the browser can have a URL.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Supply {
    Stored(Place),
    /// It is fetched, and the next commit places it.
    Uncommitted,
    /// It is queued on a site with this pause, or this long a wait ahead.
    Coming(Duration),
    Refused,
    /// Its site is another worker's.
    Elsewhere,
}

/// What a visit showed.
#[derive(Debug, Default)]
pub struct Sighting {
    /// Each URL with how it was found.
    pub found: Vec<(Discovery, &'static str)>,
    /// Requests that the browser would not send, each with the reason.
    pub refused: Vec<(Url, String)>,
    /// The size and hash of the bodies that the page loaded.
    pub bodies: HashMap<Ticket, (usize, u64)>,
    /// The visible text.
    pub text: String,
}

impl Ticket {
    pub(crate) fn of(url: &Url, call: Option<&Call>) -> Self {
        Self { site: site_key(site_name(url)), key: key_of(url, call) }
    }
}

impl<S: Shelf> Frontier<S> {
    /// Notes where a committed capture lies.
    pub fn place(&mut self, ticket: Ticket, place: Place) {
        ticket.place(&mut self.shelf, place);
    }

    /// Whether any site may have pages waiting for the browser, apart from visits that are out.
    pub fn has_visits(&self) -> bool {
        self.policy.browser != BrowserPolicy::Never && !self.renders.is_empty()
    }

    /// The next page to render. `None` does not mean that there is none: ask `has_visits`.
    pub fn next_visit(&mut self) -> Result<Option<Visit>> {
        self.renders.next(&mut self.shelf, self.policy.browser == BrowserPolicy::Always)
    }

    /// Gives the visit back, unless it is a starved page's and nothing that the page lacked has come.
    pub fn unless_futile(&mut self, visit: Visit) -> Result<Option<Visit>> {
        for &ticket in visit.page.embeds.iter().filter(|_| visit.was_starved) {
            if self.supply(ticket)? != Supply::Refused {
                return Ok(Some(visit));
            }
        }
        match visit.was_starved {
            true => self.renders.pass_over(&mut self.shelf, visit).map(|()| None),
            false => Ok(Some(visit)),
        }
    }

    pub(super) fn note_scripted(&mut self, site: &Site, entry: &Entry, url: &Url, answer: &Answer) {
        let is_ours = entry.outside == 0 && entry.call.is_none() && entry.want != Want::Sitemap;
        let Some((scripts, date)) =
            answer.scripted.filter(|_| is_ours && self.policy.browser != BrowserPolicy::Never)
        else {
            return;
        };
        let embeds = answer.found.iter().filter(|found| found.relation == Relation::Embed);
        let is_open = |ticket: &Ticket| {
            ticket.site != site.key
                || site.seen.get(ticket.key).is_some_and(|standing| standing.stage == Stage::Queued)
        };
        let embeds =
            embeds.map(|found| Ticket::of(&found.url, None)).filter(is_open).take(AWAITED_EMBEDS).collect();
        let page = Candidate { entry: entry.clone(), template: TemplateId::new(scripts, url), date, embeds };
        self.renders.add(&mut self.shelf, site.key, &page);
    }

    /// Whether a URL can be had, without asking for it.
    pub fn supply(&mut self, ticket: Ticket) -> Result<Supply> {
        Ok(self.supply_if_known(ticket)?.unwrap_or(Supply::Refused))
    }

    fn supply_if_known(&mut self, ticket: Ticket) -> Result<Option<Supply>> {
        if !self.policy.territory.has(ticket.site) {
            return Ok(Some(Supply::Elsewhere));
        } else if self.roster.work(ticket.site).is_none() {
            return Ok(None);
        }
        let place = self.renders.places.find(&mut self.shelf, ticket)?;
        if self.residents.get(ticket.site).is_none_or(|site| site.inbox_unread) {
            if let Some(place) = place {
                return Ok(Some(Supply::Stored(place)));
            }
            self.residents.make_room(&mut self.shelf);
            let mut site = self.take(ticket.site)?;
            while site.inbox_unread {
                self.read_inbox(&mut site)?;
            }
            self.residents.put(site);
        }
        let Some(site) = self.residents.get(ticket.site) else { return Ok(None) };
        Ok(site.seen.get(ticket.key).map(|standing| match standing.stage {
            Stage::Archived => place.map_or(Supply::Uncommitted, Supply::Stored),
            stage if stage == Stage::Queued || site.record.has_reopened_urls() => {
                let pause = site.pause(&self.policy, &self.policy.limits_of(&site.record.name));
                let alarm = site.record.alarm.map_or(site.record.pace.not_before(), |alarm| alarm.at);
                Supply::Coming(pause.max(alarm.since(self.outcomes.totals.now)))
            }
            _ => Supply::Refused,
        }))
    }

    /// Asks for something that a page needs.
    pub fn demand(
        &mut self,
        visit: &mut Visit,
        url: &Url,
        role: Role,
        call: Option<Call>,
    ) -> Result<(Ticket, Supply)> {
        let ticket = Ticket::of(url, call.as_ref());
        let before = self.supply_if_known(ticket)?;
        if let Some(supply @ (Supply::Stored(_) | Supply::Uncommitted)) = before {
            return Ok((ticket, supply));
        }
        let found =
            Discovery { url: url.clone(), relation: Relation::Embed, role, relative: false, nofollow: false };
        let parent = Parent { how: "request", call, ..Parent::new(visit.entry(), Lineage::default(), false) };
        let mut site = self.take(visit.site)?;
        self.consider(&mut site, &parent, &found, &step(&parent, &found), |_| {})?;
        self.wake(&mut site);
        self.residents.put(site);
        let supply = self.supply(ticket)?;
        let is_unforeseen = supply == Supply::Elsewhere && !visit.page.embeds.contains(&ticket);
        if before.is_none() && supply != Supply::Refused || is_unforeseen {
            visit.fresh.push((url.clone(), ticket));
        }
        Ok((ticket, supply))
    }

    /// Queues what a visit found, and learns from it whether such pages are worth the browser.
    pub fn end_visit(&mut self, mut visit: Visit, sighting: &Sighting) -> Result<()> {
        let mut site = self.take(visit.site)?;
        let entry = visit.page.entry.clone();
        let mut lineage = Lineage::default();
        if !self.policy.limits_of(&site.record.name).ignore_traps {
            let found: Vec<Discovery> = sighting.found.iter().map(|(found, _)| found.clone()).collect();
            let features = Features::of_page(&visit.url, sighting.text.as_bytes(), true, &found);
            lineage = site.traps.get_or_insert_default().learn_rendered(
                entry.provenance(),
                &visit.url,
                &features,
                self.trap_room(),
            );
        }
        for (url, reason) in &sighting.refused {
            let refused = Entry { how: "request".into(), ..entry.child(url, 'E', Want::Embed) };
            let outcome = Outcome::NotSent(reason.clone());
            if self.recent.is_new(!seen_key(url)) {
                self.outcomes.turn_away(&mut self.shelf, refused, seen_key(url), outcome);
            }
        }
        let is_refused = |url: &Url| sighting.refused.iter().any(|(refused, _)| refused == url);
        for (found, how) in
            sighting.found.iter().filter(|(found, how)| *how != "request" && !is_refused(&found.url))
        {
            let parent = Parent { how, ..Parent::new(&entry, lineage, false) };
            let (ticket, queued) = (Ticket::of(&found.url, None), self.outcomes.totals.count(Stage::Queued));
            // Whether a shelved site knows the URL is not worth loading it for.
            let can_tell = ticket.site == site.key
                || self.residents.get(ticket.site).is_some()
                || self.roster.work(ticket.site).is_none();
            let is_unseen = ticket.site != site.key || site.seen.get(ticket.key).is_none();
            self.consider(&mut site, &parent, found, &step(&parent, found), |_| {})?;
            if can_tell && is_unseen && self.outcomes.totals.count(Stage::Queued) > queued {
                visit.fresh.push((found.url.clone(), ticket));
            }
        }
        let mut gained = false;
        for (url, ticket) in &visit.fresh {
            let steady = steady_part(url);
            let is_disguised = steady != *url && site.seen.get(seen_key(&steady)).is_some();
            let body = sighting.bodies.get(ticket).copied();
            // Further views of a page that shows nothing new only lead deeper into a trap.
            let is_idle_view = lineage.barren && body.is_none() && url.path() == visit.url.path();
            gained |= visit.state.templates.is_gain(url, body) && !is_disguised && !is_idle_view;
        }
        // What a starved page brings is known already, since its first render asked for it.
        gained |= visit.was_starved;
        self.outcomes.totals.rendered += 1;
        self.outcomes.totals.found_by_browser += visit.fresh.len() as u64;
        self.wake(&mut site);
        self.residents.put(site);
        self.renders.end(&mut self.shelf, visit, gained)
    }
}
