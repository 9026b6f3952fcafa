//! The frontier's side of the browser. Whatever a page asks for is an embed like any other, so scope,
//! robots.txt, courtesy and quotas all hold for it, and nothing is fetched twice.

use std::collections::{BTreeSet, HashMap};
use std::time::Duration;

use messor_judge::{
    Backing, Features, Lesson, Lineage, Marks, Sample, TemplateId, has_few_links, is_bare, seen_key,
    steady_part,
};
use messor_model::{
    Call, Discovery, Key, Outcome, Relation, Role, Stage, UnsentPost, Want, domain_key, site_key, site_name,
};
use url::Url;

use super::Frontier;
use super::follow::{Parent, step};
use super::whole_pages::has_retries;
use crate::entry::{Entry, Manner, key_of};
use crate::gaps::Reason;
use crate::order::Answer;
use crate::policy::BrowserPolicy;
use crate::renders::{AWAITED_EMBEDS, Candidate, Place, Ticket, Visit};
use crate::shelf::{Result, Shelf};
use crate::site::{Phase, Site};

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

/// How a page asks for a URL.
#[derive(Debug, Default)]
pub struct Asking {
    pub call: Option<Call>,
    /// The document that asks, if that is not the page.
    pub frame: Option<String>,
    pub makes_a_choice: bool,
    /// Whether a script has set a cookie before.
    pub follows_cookie: bool,
}

/// What a visit showed.
#[derive(Debug, Default)]
pub struct Sighting {
    /// Each URL with how it was found.
    pub found: Vec<(Discovery, &'static str)>,
    /// Requests that the browser would not send, each with the reason.
    pub refused: Vec<(Url, String)>,
    /// Those of them that were taken for actions.
    pub acts: Vec<Url>,
    /// What those that were POSTs asked for.
    pub unsent_posts: BTreeSet<UnsentPost>,
    /// The size and hash of the bodies that the page loaded.
    pub bodies: HashMap<Ticket, (usize, u64)>,
    /// The visible text.
    pub text: String,
    /// Where a gate led, if anywhere, and the names of the cookies that it set.
    pub passage: Option<(Option<Url>, String)>,
    /// Whether it shows little but what takes a form.
    pub is_barred: bool,
    /// Whether a dialog that takes one covers it.
    pub is_covered: bool,
    /// Whether a budget or a fault has left any of its controls untried.
    pub is_cut_short: bool,
}

impl Ticket {
    pub(crate) fn of(url: &Url, call: Option<&Call>) -> Self {
        Self { site: site_key(site_name(url)), key: key_of(url, call) }
    }
}

impl<S: Shelf> Frontier<S> {
    /// The key of a URL's cookie jar, if this worker has it.
    pub fn jar_of(&self, url: &Url) -> Option<Key> {
        let (site, territory) = (site_key(site_name(url)), &self.policy.territory);
        if territory.is_shared() {
            territory.has(site).then_some(site)
        } else {
            Some(domain_key(site_name(url)))
        }
    }

    /// Notes where a committed capture lies.
    pub fn place(&mut self, ticket: Ticket, place: Place) {
        ticket.place(&mut self.shelf, place);
    }

    /// Whether any site may have pages waiting for the browser, apart from visits that are out.
    pub fn has_visits(&self) -> bool {
        !self.renders.is_empty() && self.policy.renders_any()
    }

    /// The next page to render. `None` does not mean that there is none: ask `has_visits`.
    pub fn next_visit(&mut self) -> Result<Option<Visit>> {
        let visit = self.renders.next(&mut self.shelf, &self.policy)?;
        for key in self.renders.released.drain(..) {
            if let Some(site) = self.residents.get_mut(key) {
                self.timetable.wake(site, self.outcomes.totals.now);
            }
        }
        Ok(visit)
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

    /// Whether the URL that a visit's route belongs to is stored. `None` for a visit without a route.
    pub fn supply_behind_route(&mut self, visit: &Visit) -> Result<Option<Supply>> {
        visit.url.fragment().map(|_| self.supply(Ticket::of(&visit.url, None))).transpose()
    }

    /// Whether the rules for traps and actions are off for a page.
    pub fn takes_all_of(&self, page: &Url) -> bool {
        self.policy.limits_of(site_name(page)).ignore_traps
    }

    /// Ends a visit that needs no render.
    pub fn skip_visit(&mut self, visit: Visit) -> Result<()> {
        self.renders.end(&mut self.shelf, visit, false)
    }

    pub(super) fn note_for_browser(
        &mut self,
        site: &mut Site,
        entry: &Entry,
        url: &Url,
        answer: &Answer,
        is_view: bool,
    ) -> Result<()> {
        if !answer.is_page && !answer.sought.is_empty() {
            return self.note_script(site, entry, &answer.sought);
        }
        let is_ours = (entry.outside == 0 || site.is_tried_gate(entry, url) && has_few_links(&answer.found))
            && entry.call.is_none()
            && entry.want != Want::Sitemap;
        let scripted = answer.scripted.map(|(scripts, date)| (TemplateId::new(scripts, url), date));
        let page = scripted.or(answer.plain.map(|date| (TemplateId::default(), date)));
        let browser = self.policy.browser_of(&site.record.name);
        let Some((template, date)) = page.filter(|_| is_ours && browser != BrowserPolicy::Never) else {
            return Ok(());
        };
        let embeds =
            answer.found.iter().filter(|found| found.relation == Relation::Embed && found.role != Role::Tile);
        let is_open = |ticket: &Ticket| {
            ticket.site != site.key
                || site.seen.get(ticket.key).is_some_and(|standing| {
                    standing.stage == Stage::Queued && standing.backing != Backing::Doubtful
                })
        };
        let embeds =
            embeds.map(|found| Ticket::of(&found.url, None)).filter(is_open).take(AWAITED_EMBEDS).collect();
        let is_view = is_view && browser == BrowserPolicy::Auto;
        let entry = Entry { manner: Manner { is_view, ..entry.manner }, ..entry.clone() };
        // A view is not clicked, so it would show nothing of its hooks.
        let hooks = if is_view { Vec::new() } else { site.hooks_of(&mut self.shelf, answer)? };
        let page = Candidate { entry, template, date, embeds, hooks };
        self.renders.add(&mut self.shelf, site.key, &page);
        self.hurry_if_newcomer(site, page);
        Ok(())
    }

    /// Has a page rendered at a route in its fragment too. All its routes are one template.
    pub(super) fn note_route(&mut self, site: &mut Site, entry: &Entry, url: &Url, key: u64, route: &str) {
        if self.policy.browser_of(&site.record.name) != BrowserPolicy::Never
            && site.seen.mark(&mut self.shelf, site.key, key, route)
        {
            let (template, date) = (TemplateId::new(key, url), self.seconds_since_1970());
            let page = Candidate {
                entry: entry.clone(),
                template,
                date,
                embeds: vec![Ticket::of(url, None)],
                hooks: Vec::new(),
            };
            self.renders.add(&mut self.shelf, site.key, &page);
        }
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
            // It stands behind a page that waits for the browser.
            _ if site.awaits_browser && site.phase == Phase::Asleep && !has_retries(site) => Supply::Refused,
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
        mut found: Discovery,
        asking: Asking,
    ) -> Result<(Ticket, Supply)> {
        let Asking { mut call, frame, makes_a_choice, follows_cookie } = asking;
        let plain = Ticket::of(&found.url, None);
        if call.is_none()
            && let Some(mut site) = self.residents.take(plain.site)
        {
            call = self.fit_to_link(&mut site, plain.key, &mut found);
            match self.reopen_if_refused(&mut site, plain.key, &found, follows_cookie) || call.is_some() {
                true => self.residents.put(site),
                false => self.residents.put_unchanged(site),
            }
        }
        let (found, url, ticket) = (&found, &found.url, Ticket::of(&found.url, call.as_ref()));
        let before = self.supply_if_known(ticket)?;
        if let Some(supply @ (Supply::Stored(_) | Supply::Uncommitted)) = before {
            return Ok((ticket, supply));
        }
        let parent = Parent { how: "request", call, ..Parent::new(visit.entry(), Lineage::default(), false) };
        let mut site = self.take(visit.site)?;
        self.consider(&mut site, &parent, found, &step(&parent, found), |entry| {
            entry.page = frame.unwrap_or_default();
            entry.manner.is_apart |= makes_a_choice;
        })?;
        self.wake(&mut site);
        self.residents.put(site);
        let supply = self.supply(ticket)?;
        let is_unforeseen = supply == Supply::Elsewhere && !visit.page.embeds.contains(&ticket);
        if before.is_none() && supply != Supply::Refused || is_unforeseen {
            visit.fresh.push((url.clone(), ticket));
        }
        Ok((ticket, supply))
    }

    /// Once, although both a page's markup and its render may name it.
    pub(super) fn note_unsent_act(&mut self, site: &mut Site, url: &Url) {
        if site.seen.mark(&mut self.shelf, site.key, seen_key(url), Reason::Action.name()) {
            site.record.gaps.add_for(Reason::Action, url.as_str(), None, Sample::default());
        }
    }

    /// Counts a page once.
    pub(super) fn note_unsent_post(&mut self, site: &mut Site, page: &Url, post: UnsentPost) {
        let id = post as u32;
        if site.seen.mark(&mut self.shelf, site.key, seen_key(page), &format!("post {id}")) {
            site.record.gaps.add_for(Reason::Form, page.as_str(), None, Sample { id, ..Sample::default() });
        }
    }

    /// Queues what a visit found, and learns from it whether such pages are worth the browser.
    pub fn end_visit(&mut self, mut visit: Visit, sighting: &Sighting) -> Result<()> {
        // Its markup has told all, and must not be judged twice.
        if visit.page.is_plain() {
            self.outcomes.totals.rendered += 1;
            return self.renders.end(&mut self.shelf, visit, false);
        }
        let mut site = self.take(visit.site)?;
        site.needs.note(visit.fresh.len() as u64);
        let entry = visit.page.entry.clone();
        let mut lesson = Lesson::default();
        if !self.policy.limits_of(&site.record.name).ignore_traps {
            let found: Vec<Discovery> = sighting.found.iter().map(|(found, _)| found.clone()).collect();
            let page = Features::of_page(&visit.url, sighting.text.as_bytes(), Marks::default(), &found);
            lesson =
                site.record.judge.learn_rendered(entry.provenance(), &visit.url, &page, self.text_room());
        }
        for (url, reason) in &sighting.refused {
            let refused = Entry { how: "request".into(), ..entry.child(url, 'E', Want::Embed) };
            let outcome = Outcome::NotSent(reason.clone());
            if self.recent.is_new(!seen_key(url)) {
                self.outcomes.turn_away(&mut self.shelf, refused, seen_key(url), outcome);
                if sighting.acts.contains(url) {
                    self.note_unsent_act(&mut site, url);
                }
            }
        }
        let (is_bare, is_gate) = (is_bare(sighting.text.as_bytes()), site.is_tried_gate(&entry, &visit.url));
        let is_refused = |url: &Url| sighting.refused.iter().any(|(refused, _)| refused == url);
        for (found, how) in
            sighting.found.iter().filter(|(found, how)| *how != "request" && !is_refused(&found.url))
        {
            let parent = Parent { how, ..Parent::new(&entry, lesson.lineage_of(found), false) };
            let (ticket, queued) = (Ticket::of(&found.url, None), self.outcomes.totals.count(Stage::Queued));
            // Whether a shelved site knows the URL is not worth loading it for.
            let can_tell = ticket.site == site.key
                || self.residents.get(ticket.site).is_some()
                || self.roster.work(ticket.site).is_none();
            let is_unseen = ticket.site != site.key || site.seen.get(ticket.key).is_none();
            if !(is_bare && self.follow_forward(&mut site, &parent, found)?) {
                let (mut step, is_navigation) = (step(&parent, found), *how == "navigation");
                step.hurry_if_signed(found, self.seconds_since_1970());
                if is_gate && is_navigation {
                    step.answer_gate(&visit.url, found);
                }
                self.consider(&mut site, &parent, found, &step, |entry| {
                    entry.manner.is_from_bare_page = is_navigation && (is_bare || is_gate);
                })?;
            }
            if can_tell && is_unseen && self.outcomes.totals.count(Stage::Queued) > queued {
                visit.fresh.push((found.url.clone(), ticket));
            }
        }
        if std::mem::take(&mut site.may_have_gate)
            && sighting.is_barred
            && !sighting.unsent_posts.contains(&UnsentPost::FurtherPage)
            && sighting.found.iter().all(|(found, _)| found.relation != Relation::Form)
            && visit.fresh.is_empty()
            || sighting.is_covered && site.seen.mark(&mut self.shelf, site.key, 0, Reason::Gate.name())
        {
            site.record.gaps.add_for(Reason::Gate, &entry.url, None, Sample::default());
        }
        for &post in &sighting.unsent_posts {
            self.note_unsent_post(&mut site, &visit.url, post);
        }
        if sighting.is_cut_short {
            site.record.gaps.add_for(Reason::PageBudget, &entry.url, None, Sample::default());
        }
        let mut gained = self.note_passage(&mut site, &visit, sighting)?;
        for (url, ticket) in &visit.fresh {
            let steady = steady_part(url);
            let is_disguised = steady != *url && site.seen.get(seen_key(&steady)).is_some();
            let body = sighting.bodies.get(ticket).copied();
            // Further views of a page that shows nothing new only lead deeper into a trap.
            let is_idle_view = body.is_none()
                && (entry.manner.is_view || lesson.is_barren && url.path() == visit.url.path());
            gained |= visit.state.templates.is_gain(url, body) && !is_disguised && !is_idle_view;
        }
        gained &= self.spent_quota(&site, &entry)?.is_none();
        // What a starved page brings is known already, since its first render asked for it.
        gained |= visit.was_starved;
        self.outcomes.totals.rendered += 1;
        self.outcomes.totals.found_by_browser += visit.fresh.len() as u64;
        self.wake(&mut site);
        self.residents.put(site);
        self.renders.end(&mut self.shelf, visit, gained)
    }
}
