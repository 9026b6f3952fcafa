//! Sites that make up their pages or their hosts, and multiply one another.

use std::net::IpAddr;
use std::time::Duration;

use hashbrown::HashMap;
use messor_judge::domains::{Conduct, Links, Ties, made_up_host, made_up_page};
use messor_judge::seen_key;
use messor_model::{DomainKind, Key, Moment, Relation, Want, domain_key, domain_name, site_key, site_name};
use url::Url;
use xxhash_rust::xxh3::xxh3_64;

use super::{Ruling, is_subdomain};
use crate::entry::Entry;
use crate::order::Answer;
use crate::schedule::Frontier;
use crate::shelf::{Result, Shelf};
use crate::site::{Record, Site};
use crate::votes;

const MOST_KNOWN: usize = 10_000;
/// A count is kept for so long at least, and for this part of the time that the harvest has run.
const LIFE: (Duration, u32) = (Duration::from_millis(20), 1000);
/// After so many pages a site is not tried any more, however it goes on.
const WATCHED_PAGES: u32 = 256;

/// The last count of each suspect's ties, and until when it holds.
#[derive(Debug, Default)]
pub(crate) struct KnownTies(HashMap<Key, (Ties, Moment)>);

/// One machine has a whole network of IPv6 addresses.
fn hash_of(ip: IpAddr) -> u32 {
    let bits = match ip {
        IpAddr::V4(ip) => ip.to_bits().into(),
        IpAddr::V6(ip) => ip.to_bits() >> 64,
    };
    xxh3_64(&bits.to_le_bytes()) as u32 | 1
}

impl<S: Shelf> Frontier<S> {
    pub(super) fn note_for_farms(
        &mut self,
        site: &mut Site,
        entry: &Entry,
        url: &Url,
        answer: &Answer,
        is_page: bool,
    ) -> Result<()> {
        if let Some(ip) = answer.ip.filter(|_| site.record.portrait.address == 0) {
            site.record.portrait.address = hash_of(ip);
        }
        if is_subdomain(site) || site.record.portrait.generates() {
            self.tell_domain(
                site,
                Conduct { captures: 1, address: site.record.portrait.address, ..Conduct::default() },
            )?;
        }
        if let Some(page) = answer
            .glimpse
            .as_deref()
            .filter(|_| is_page && site.record.portrait.pages == 1 && is_subdomain(site))
        {
            let known = self.conducts.get(&mut self.shelf, site.domain, self.outcomes.totals.now)?;
            if known.second_hand > 0 && known.made_up_hosts.len() < 2 && known.wants_usual_phrases() {
                self.tell_domain(site, Conduct { usual: page.phrases().to_vec(), ..Conduct::default() })?;
            }
        }
        if !is_page
            || site.record.portrait.generates() && site.record.portrait.has_told_generating
            || site.record.portrait.pages > WATCHED_PAGES
        {
            return Ok(());
        }
        let (mut links, mut model) = (Links::default(), url);
        for found in answer.found.iter().filter(|found| found.relation == Relation::Link) {
            let name = site_name(&found.url);
            if name == site.record.name {
                let is_new = site.seen.get(seen_key(&found.url)).is_none();
                (links.own, links.own_and_new) = (links.own + 1, links.own_and_new + u32::from(is_new));
                model = if is_new { &found.url } else { model };
            } else if self.scope.contains(&found.url) {
                let hash = site_key(name).0 as u32;
                links.others = links.others.wrapping_add(hash) | 1;
                links.subdomains =
                    links.subdomains.wrapping_add(if domain_name(name) == name { 0 } else { hash });
            }
        }
        let is_found_host = is_subdomain(site) && !site.record.portrait.is_seeded;
        if site.record.portrait.note_links(links, is_found_host) {
            self.begin_trial(site, entry, model);
        }
        self.tell_of_conduct(site, false)
    }

    /// Tells whether the site was not tried before.
    pub(super) fn begin_trial(&mut self, site: &mut Site, cause: &Entry, model: &Url) -> bool {
        let is_new = site.record.portrait.begin_trial();
        if is_new {
            let url = made_up_page(model, 0);
            self.admit(
                site,
                Entry { page: model.to_string(), ..cause.child(&url, 'I', Want::MadeUp) },
                &url,
                0,
            );
        }
        is_new
    }

    /// Takes in the answer to a made-up URL; `None` if there was none.
    pub(crate) fn learn_from_made_up(
        &mut self,
        site: &mut Site,
        entry: &Entry,
        url: &Url,
        answer: Option<&Answer>,
    ) -> Result<()> {
        let page = answer
            .filter(|answer| answer.status == 200 && answer.block.is_none())
            .and_then(|answer| answer.glimpse.as_deref());
        let portrait = &mut site.record.portrait;
        if !portrait.is_made_up {
            portrait.note_made_up(page);
            if let Some((variant, model)) = portrait.trial.awaited().zip(entry.page.parse().ok()) {
                let next = made_up_page(&model, variant);
                self.admit(site, Entry { url: next.to_string(), ..entry.clone() }, &next, 0);
            }
            return self.tell_of_conduct(site, false);
        }
        let Some(print) = portrait.note_made_up_home(page) else {
            self.admit(site, entry.clone(), url, 0);
            return Ok(());
        };
        portrait.has_told_conduct = true;
        let notice = page.map(|page| page.phrases().to_vec()).unwrap_or_default();
        self.tell_domain(site, Conduct { made_up_hosts: vec![print], notice, ..Conduct::default() })?;
        // A portal answers any name too, but with the same page.
        if print != 0 && entry.redirects.is_empty() {
            self.try_host_beside(&Entry { redirects: vec![0], ..entry.clone() }, url)?;
        }
        Ok(())
    }

    fn try_host_beside(&mut self, cause: &Entry, url: &Url) -> Result<()> {
        let Some(host) = made_up_host(url) else { return Ok(()) };
        let probe =
            Entry { outside: 1, redirects: cause.redirects.clone(), ..cause.child(&host, 'I', Want::MadeUp) };
        self.send(probe, &host, seen_key(&host))
    }

    /// Tells a site's domain, once, whether it makes up its pages. `is_over` is whether it has nothing more to fetch.
    pub(super) fn tell_of_conduct(&mut self, site: &mut Site, is_over: bool) -> Result<()> {
        let (portrait, mut news) = (&site.record.portrait, Conduct::default());
        match portrait.is_made_up {
            _ if portrait.has_told_conduct && (portrait.has_told_generating || !portrait.generates()) => {
                return Ok(());
            }
            true if is_over => news.made_up_hosts.push(0),
            false if portrait.generates() => {
                (news.generators, news.address) = (1, site.record.portrait.address);
                news.captures = if is_subdomain(site) { 0 } else { portrait.pages.into() };
            }
            false
                if is_subdomain(site)
                    && portrait.pages > 0
                    && (portrait.is_sound() || is_over && site.record.has_left_nothing()) =>
            {
                news.sound = 1
            }
            _ => return Ok(()),
        }
        (site.record.portrait.has_told_conduct, site.record.portrait.has_told_generating) =
            (true, news.generators > 0);
        if let Some(namer) = site.record.portrait.named_by.filter(|_| news.generators > 0) {
            let news = Conduct { offspring: 1, ..Conduct::default() };
            self.conducts.tell(&mut self.shelf, namer, &news, self.outcomes.totals.now)?;
        }
        self.tell_domain(site, news).map(drop)
    }

    pub(super) fn rule_on_farm(
        &mut self,
        site: &mut Site,
        entry: &Entry,
        url: &Url,
        may_wait: bool,
    ) -> Result<Ruling> {
        let portrait = &site.record.portrait;
        if !portrait.has_begun && !portrait.is_seeded && !portrait.generates() {
            let ruling = self.receive_newcomer(site, entry, url, may_wait)?;
            if !matches!(ruling, Ruling::Free) {
                return Ok(ruling);
            }
        }
        let portrait = &site.record.portrait;
        let is_like_the_rest =
            portrait.sprawls() || is_subdomain(site) && !portrait.is_seeded && portrait.is_on_probation();
        let is_suspect = portrait.generates()
            || is_like_the_rest
                && self
                    .conducts
                    .get(&mut self.shelf, site.domain, self.outcomes.totals.now)?
                    .is_made_up_throughout();
        Ok(match is_suspect.then(|| self.hold_to_budget(site)).transpose()? {
            // Its namer is about to be judged by it, and then it by its namer.
            Some(Ruling::Free)
                if site.record.portrait.named_by.is_some() && site.record.portrait.pages == 0 =>
            {
                Ruling::Wait
            }
            ruling => ruling.unwrap_or(Ruling::Free),
        })
    }

    /// For the first URL of a site that a link has led to. A farm must not outrun the judgement of its first hosts.
    fn receive_newcomer(
        &mut self,
        site: &mut Site,
        entry: &Entry,
        url: &Url,
        may_wait: bool,
    ) -> Result<Ruling> {
        let via = Url::parse(&entry.via).ok();
        let namer = via.as_ref().map_or("", site_name);
        let is_second_hand = is_subdomain(site) && domain_name(namer) != namer;
        let known = |Record { portrait, queued, .. }: &Record| {
            [portrait.generates(), portrait.sprawls(), portrait.is_on_probation() && *queued > 0]
        };
        let [namer_generates, namer_sprawls, is_namer_in_doubt] =
            self.glance_at(site_key(namer), known)?.unwrap_or_default();
        let conduct = match is_subdomain(site) {
            true => self.conducts.get(&mut self.shelf, site.domain, self.outcomes.totals.now)?.clone(),
            false => Conduct::default(),
        };
        let is_of_doubtful_birth = namer_generates || namer_sprawls || is_namer_in_doubt || is_second_hand;
        if is_of_doubtful_birth
            && conduct.is_made_up_throughout()
            && let ruling @ Ruling::Sampled(..) = self.hold_to_budget(site)?
        {
            return Ok(ruling);
        }
        let awaits_evidence = match is_subdomain(site) {
            true => {
                (namer_generates || is_namer_in_doubt) && conduct.awaits_first_hosts()
                    || is_second_hand && conduct.awaits_host_trial()
            }
            false => is_namer_in_doubt,
        };
        if may_wait && awaits_evidence {
            return Ok(Ruling::Wait);
        }
        site.record.portrait.named_by =
            Some(domain_key(namer)).filter(|namer| namer_generates && *namer != site.domain);
        site.record.portrait.has_begun = true;
        if is_subdomain(site) {
            let news = Conduct { hosts: 1, second_hand: is_second_hand.into(), ..Conduct::default() };
            if self.tell_domain(site, news)?.wants_host_tried() {
                self.tell_domain(site, Conduct { is_host_tried: true, ..Conduct::default() })?;
                self.try_host_beside(&Entry { redirects: Vec::new(), ..entry.clone() }, url)?;
            }
        }
        // Its page would name further hosts, so its trial comes first.
        Ok(if namer_generates && self.begin_trial(site, entry, url) { Ruling::Probe } else { Ruling::Free })
    }

    fn hold_to_budget(&mut self, site: &mut Site) -> Result<Ruling> {
        let (ties, now) = (self.ties_of(site.domain)?, self.outcomes.totals.now);
        let conduct = self.conducts.get(&mut self.shelf, site.domain, now)?;
        if !conduct.is_spent(ties) {
            return Ok(Ruling::Free);
        }
        let evidence = conduct.evidence(ties);
        if conduct.farm.is_none() {
            self.tell_domain(site, Conduct { farm: Some(ties), ..Conduct::default() })?;
        }
        Ok(Ruling::Sampled(DomainKind::Farm, evidence))
    }

    /// Links are weighed now, and not when they were met, since a farm's first pages look like any others.
    fn ties_of(&mut self, domain: Key) -> Result<Ties> {
        let now = self.outcomes.totals.now;
        if let Some((ties, _)) = self.ties.0.get(&domain).filter(|(_, until)| *until > now) {
            return Ok(*ties);
        }
        let (mut ties, mut addresses) =
            (Ties::default(), vec![0, self.conducts.get(&mut self.shelf, domain, now)?.address]);
        for voter in votes::voters(&mut self.shelf, domain)? {
            let known = |voter: &Record| {
                let is_trusted = !voter.portrait.generates()
                    && (voter.portrait.is_sound() || voter.queued == 0 && voter.has_left_nothing());
                (domain_key(&voter.name), voter.portrait.address, is_trusted)
            };
            let Some((theirs, address, is_trusted)) = self.glance_at(voter, known)? else { continue };
            let conduct = self.conducts.get(&mut self.shelf, theirs, now)?;
            if conduct.is_suspect() {
                ties.accomplices += u32::from(conduct.generators > 0) + u32::from(conduct.farm.is_some());
            } else if is_trusted && !addresses.contains(&address) {
                addresses.push(address);
                ties.votes += 1;
            }
            if ties.votes == Ties::MOST_VOTES {
                break;
            }
        }
        if self.ties.0.len() >= MOST_KNOWN {
            self.ties.0.clear();
        }
        self.ties.0.insert(domain, (ties, now + LIFE.0.max(now.since(Moment::default()) / LIFE.1)));
        Ok(ties)
    }
}
