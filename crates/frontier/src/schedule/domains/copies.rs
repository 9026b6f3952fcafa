//! Sites that only show what others do: parked names and aliases.

use messor_judge::domains::{Likeness, Portrait, is_file};
use messor_judge::seen_key;
use messor_model::{DomainKind, Role, Stage, Want, site_key, site_name};
use url::{Position, Url};

use super::{Ruling, is_subdomain};
use crate::entry::Entry;
use crate::evidence::alias_evidence;
use crate::order::Answer;
use crate::policy::Limits;
use crate::schedule::Frontier;
use crate::shelf::{Result, Shelf};
use crate::site::{Original, Record, Site};

/// Whether a limit is no tighter than another.
fn allows<T: Ord>(limit: Option<T>, other: Option<T>) -> bool {
    limit.is_none() || other.is_some() && limit >= other
}

fn is_from_elsewhere(entry: &Entry, url: &Url) -> bool {
    Url::parse(&entry.via).is_ok_and(|via| site_name(&via) != site_name(url))
}

impl<S: Shelf> Frontier<S> {
    pub(super) fn note_for_crowds(
        &mut self,
        site: &mut Site,
        entry: &Entry,
        url: &Url,
        answer: &Answer,
    ) -> Result<()> {
        let (now, is_domain) = (self.outcomes.totals.now, !is_subdomain(site));
        let portrait = &mut site.record.portrait;
        let page = answer.glimpse.as_deref().filter(|_| answer.status == 200);
        if matches!(entry.want, Want::Seed | Want::Link) && entry.call.is_none() {
            // A door shows nothing of what lies behind it.
            let is_root = entry.want == Want::Seed || url.path() == "/" && url.query().is_none();
            let home = page.filter(|_| {
                is_root && !portrait.has_home() && answer.door.is_none() && self.scope.has_whole_site(url)
            });
            if let Some(home) = home {
                let news = portrait.note_home(url, home, is_domain);
                for (key, news) in [portrait.twins(), portrait.lookalikes()].into_iter().zip(&news) {
                    let Some(key) = key else { continue };
                    portrait.join(self.crowds.tell(&mut self.shelf, key, news, now)?);
                }
            }
            if answer.status >= 300 || page.is_some() {
                portrait.note_page(url, page, home.is_none() && !is_from_elsewhere(entry, url));
            }
        }
        let is_wanted_for_itself =
            matches!(entry.want, Want::Link | Want::Sitemap) || entry.role == Role::Data;
        if answer.status == 200
            && !answer.is_page
            && is_wanted_for_itself
            && (entry.want != Want::Sitemap || !answer.found.is_empty())
        {
            portrait.note_content();
        }
        if answer.status == 200
            && !answer.is_page
            && !answer.truncated
            && matches!(entry.want, Want::Link | Want::Embed)
        {
            portrait.note_file(url, answer.digest, entry.want == Want::Link);
            self.check_alias(site)?;
        }
        self.tell_lookalikes(site, false)
    }

    /// Takes back the verdict on an alias that has shown something of its own after all.
    fn check_alias(&mut self, site: &mut Site) -> Result<()> {
        let Some(Original::Proven { main, .. }) = site.original.as_deref() else { return Ok(()) };
        if self.glance_at(*main, |main| site.record.portrait.compare(&main.portrait))?
            == Some(Likeness::Differs)
        {
            site.original = Some(Box::new(Original::None));
            Self::take_back_verdict(site);
        }
        Ok(())
    }

    pub(super) fn tell_lookalikes(&mut self, site: &mut Site, is_over: bool) -> Result<()> {
        let (portrait, now) = (&mut site.record.portrait, self.outcomes.totals.now);
        let Some(key) = portrait.lookalikes().filter(|_| portrait.may_be_parked()) else { return Ok(()) };
        if let Some(news) = portrait.take_news(self.crowds.get(&mut self.shelf, key, now)?, is_over) {
            self.crowds.tell(&mut self.shelf, key, &news, now)?;
            if !portrait.may_be_parked() {
                Self::take_back_verdict(site);
            }
        }
        Ok(())
    }

    pub(super) fn rule_on_copy(
        &mut self,
        site: &mut Site,
        limits: &Limits,
        entry: &Entry,
        url: &Url,
    ) -> Result<Ruling> {
        let (portrait, now) = (&site.record.portrait, self.outcomes.totals.now);
        let Some(twins) = portrait.twins() else { return Ok(Ruling::Free) };
        // What only a script or another site names is no part of a parking page.
        let is_plain_link =
            || entry.how.is_empty() && entry.redirects.is_empty() && !is_from_elsewhere(entry, url);
        if let Some(key) = portrait.lookalikes().filter(|_| portrait.may_be_parked() && is_plain_link())
            && !self.crowds.get(&mut self.shelf, twins, now)?.has_owner()
        {
            let lookalikes = self.crowds.get(&mut self.shelf, key, now)?;
            if portrait.is_parked(lookalikes)
                && portrait.has_sample(lookalikes, site.record.census.answers.missing > 0)
            {
                return Ok(Ruling::Sampled(DomainKind::ForSale, lookalikes.evidence()));
            } else if portrait.awaits(lookalikes) {
                return Ok(Ruling::Wait);
            }
        }
        if site.original.is_none() && self.look_for_original(site, limits)? {
            return Ok(Ruling::Wait);
        }
        self.rule_on_alias(site, url)
    }

    /// An alias leaves out only what its main site has got, or has met and left out by rules that are the alias's too.
    fn rule_on_alias(&mut self, site: &mut Site, url: &Url) -> Result<Ruling> {
        let Some(Original::Proven { main, origin, evidence, seen }) = site.original.as_deref_mut() else {
            return Ok(Ruling::Free);
        };
        let Ok(there) = Url::parse(&format!("{origin}{}", &url[Position::BeforePath..])) else {
            return Ok(Ruling::Free);
        };
        let health = |main: &Record| (main.blocks == 0 && main.halted.is_none(), main.queued > 0);
        let (is_well, is_at_work) = self.glance_at(*main, health)?.unwrap_or_default();
        let standing = match self.residents.get(*main) {
            Some(main) => main.seen.get(seen_key(&there)),
            None => seen.of(&mut self.shelf, *main)?.get(seen_key(&there)),
        };
        Ok(match standing.map(|standing| standing.stage) {
            _ if !is_well => Ruling::Free,
            None | Some(Stage::Queued) if is_at_work => Ruling::Wait,
            Some(Stage::Archived) if is_file(url) && site.record.portrait.lacks_files_to_compare() => {
                Ruling::Free
            }
            Some(Stage::Archived | Stage::Trap | Stage::Quota) => {
                site.record.portrait.waits = 0;
                Ruling::Sampled(DomainKind::Alias, evidence.clone())
            }
            _ => Ruling::Free,
        })
    }

    /// Tells whether the site is ahead of one that it may be an alias of.
    fn look_for_original(&mut self, site: &mut Site, limits: &Limits) -> Result<bool> {
        let (portrait, now) = (&site.record.portrait, self.outcomes.totals.now);
        let Some(twins) = portrait.twins().filter(|_| portrait.has_enough_to_compare()) else {
            return Ok(false);
        };
        let main = portrait.canonical.as_deref().or(self.crowds.get(&mut self.shelf, twins, now)?.main());
        let Some(main) = main.filter(|main| *main != site.record.name).map(str::to_owned) else {
            return Ok(false);
        };
        let theirs = self.policy.limits_of(&main);
        let gets_as_much = self.scope.has_all_of(&main)
            && !theirs.restraints.is_blocked
            && allows(theirs.max_hops, limits.max_hops)
            && allows(theirs.max_per_site, limits.max_per_site)
            && allows(theirs.max_bytes_per_domain, limits.max_bytes_per_domain);
        let compared = self.glance_at(site_key(&main), |other| {
            let has_failed = other.halted.is_some() || other.queued == 0 && !other.portrait.has_home();
            (
                if has_failed { Likeness::Differs } else { portrait.compare(&other.portrait) },
                other.census.home.clone(),
            )
        })?;
        let original = match compared.unwrap_or_else(|| (portrait.compare(&Portrait::default()), None)) {
            (Likeness::Proven { pages }, Some(origin)) if gets_as_much => Original::Proven {
                main: site_key(&main),
                origin,
                evidence: alias_evidence(&main, pages),
                seen: Default::default(),
            },
            (Likeness::SoFar { is_ahead, .. }, _) if gets_as_much => return Ok(is_ahead),
            _ => Original::None,
        };
        site.original = Some(Box::new(original));
        Ok(false)
    }
}
