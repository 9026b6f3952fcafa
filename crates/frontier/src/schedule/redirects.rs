//! Follows redirects, and widens the scope to where a seed has moved.

use messor_judge::{Backing, seen_key};
use messor_model::{Cause, Discovery, Key, Method, Outcome, Relation, Want, site_name};
use url::Url;

use super::Frontier;
use super::follow::{Parent, step};
use crate::census::SeedFate;
use crate::entry::{Entry, key_of};
use crate::order::Answer;
use crate::peers::Content;
use crate::progress::Incident;
use crate::scope::{Breadth, Move};
use crate::shelf::{Result, Shelf, append_record, part};
use crate::site::Site;

/// As many as browsers follow.
const MAX_REDIRECTS: usize = 20;
/// How often a redirect chain may come back to a URL with a new cookie or session id.
const MAX_RETURNS: usize = 2;

impl<S: Shelf> Frontier<S> {
    pub(super) fn note_redirect(&mut self, site: &mut Site, from: &Entry, url: &Url, status: u16, to: &Url) {
        if (from.want == Want::Seed || url.path() == "/") && site_name(to) != site.record.name {
            site.record.census.moved_to = Some(site_name(to).into());
        }
        if from.want == Want::Seed {
            let outcome = Outcome::Archived { status, truncated: false, likeness: 0 };
            self.outcomes.note_seed(
                &mut self.shelf,
                site,
                &SeedFate { redirect: Some(to.to_string()), ..SeedFate::of(from, outcome) },
            );
        }
    }

    pub(super) fn follow_redirect(
        &mut self,
        site: &mut Site,
        from: &Entry,
        url: &Url,
        found: &Discovery,
        answer: &Answer,
    ) -> Result<()> {
        // As in browsers, a POST goes on as a GET.
        let call = from.call.as_deref().filter(|call| call.method != Method::Post).cloned();
        let (own_key, key) = (from.key(url), key_of(&found.url, call.as_ref()));
        let chain = [&from.redirects[..], &[own_key]].concat();
        let cookie_set = from.manner.cookie_set || answer.sets_cookie;
        let returns = chain.iter().filter(|&&earlier| earlier == key).count();
        let may_differ = cookie_set || key == own_key && found.url != *url;
        let endless = Outcome::Failed { cause: Cause::RedirectChain, tries: 0 };
        if returns > if may_differ { MAX_RETURNS } else { 0 } {
            site.record.census.answers.errors += 1;
            self.outcomes.notice_failed_seed(&mut self.shelf, from, &endless);
            return Ok(());
        }
        if chain.len() > MAX_REDIRECTS {
            self.outcomes.turn_away(&mut self.shelf, from.child(&found.url, 'R', from.want), key, endless);
            return Ok(());
        }
        if from.want == Want::Seed && self.scope.exclusion(&found.url).is_none() {
            self.move_seed(site, from, &found.url, key)?;
        }
        if returns == 0 && self.returns_through_gate(site, from, found, answer)? {
            return Ok(());
        }
        if let Some(reason) = site
            .wall_at(key)
            .filter(|_| from.want == Want::Link && from.lineage.backing() > Backing::Doubtful)
        {
            self.note_wall(site, from, url, reason);
        }
        let parent = Parent { call, ..Parent::new(from, from.lineage.redirected(), false) };
        let found = Discovery { role: from.role, relative: false, ..found.clone() };
        self.consider(site, &parent, &found, &step(&parent, &found), |entry| {
            (entry.redirects, entry.manner.cookie_set) = (chain, cookie_set);
            entry.manner.is_from_bare_page = from.manner.is_from_bare_page;
        })
    }

    /// Widens the scope to where a seed has moved.
    pub(super) fn move_seed(&mut self, site: &mut Site, from: &Entry, target: &Url, key: u64) -> Result<()> {
        if self.scope.has_only_pages_of(&site.record.name) {
            self.scope.add_seed_as(target, Breadth::Page);
            return Ok(());
        }
        // A guest's own redirects, as to https, give it no more rights.
        let is_within_guest = site_name(target) == site.record.name && self.scope.has_as_guest(target);
        let Some(moved) = self.scope.move_to(target).filter(|_| !is_within_guest) else { return Ok(()) };
        if let Some(depth) =
            self.policy.depth_of(&site.record.name).filter(|_| site_name(target) != site.record.name)
        {
            self.policy.allow_depth(site_name(target), depth);
            append_record(&mut self.shelf, Key::HARVEST, part::MOVED_DEPTHS, &(site_name(target), depth));
        }
        let moved = self.admit_as(moved, &site.record.name, site_name(target))?;
        site.record.portrait.leads_to_guest |= matches!(moved, Move::Guest(_));
        site.record.portrait.leads_abroad |= self.policy.judges_domains
            && matches!(moved, Move::Guest(_) | Move::Below(..))
            && site_name(target) != site.record.name;
        self.widen_scope(&moved, &from.url, target);
        if site_name(target) != site.record.name && matches!(moved, Move::Below(..)) {
            let mut root = target.clone();
            root.set_path("/");
            root.set_query(None);
            // The chain of redirects lets it past the filter for URLs that were lately posted.
            let probe = Entry {
                redirects: vec![key],
                page: target.to_string(),
                ..from.child(&root, 'I', Want::RootOf(key))
            };
            self.offer(site, probe, &root, seen_key(&root))?;
        }
        Ok(())
    }

    /// Admits a whole site if its root redirects to where a seed moved.
    pub(super) fn follow_root(
        &mut self,
        site: &mut Site,
        entry: &Entry,
        url: &Url,
        answer: &Answer,
        target: u64,
    ) -> Result<()> {
        let next = answer.found.iter().find(|found| found.relation == Relation::Redirect);
        let Some(next) = next.map(|found| &found.url).filter(|next| site_name(next) == site_name(url)) else {
            return Ok(());
        };
        let key = seen_key(next);
        // What the move admitted covers the same place under another scheme, `www.` or final slash.
        if key == target || Url::parse(&entry.page).is_ok_and(|to| Move::to(&to).covers(next.path())) {
            let (seed, name) = (Url::parse(&entry.via).ok(), &site.record.name);
            let moved = self.admit_as(Move::Site(name.clone()), seed.as_ref().map_or("", site_name), name)?;
            self.widen_scope(&moved, &entry.via, next);
        } else if entry.redirects.len() < 5 {
            let redirects = [&entry.redirects[..], &[key]].concat();
            let probe = Entry {
                redirects,
                via: entry.via.clone(),
                page: entry.page.clone(),
                ..entry.child(next, 'R', entry.want)
            };
            self.admit(site, probe, next, key);
        }
        Ok(())
    }

    fn widen_scope(&mut self, moved: &Move, from: &str, to: &Url) {
        self.scope.apply(moved);
        match self.policy.territory.is_shared() {
            true => self.peers.send(Content::Move(moved.clone())),
            false => drop(append_record(&mut self.shelf, Key::HARVEST, part::MOVES, moved)),
        }
        let admitted = match moved {
            Move::Site(site) => format!("all of {site}"),
            Move::Guest(site) => format!("all of {site}, unless that proves to be a platform"),
            Move::Below(site, path) => format!("{site}{path}"),
        };
        self.outcomes.notice(
            &mut self.shelf,
            &Incident::Moved { from: from.to_owned(), to: to.to_string(), admitted },
        );
    }
}
