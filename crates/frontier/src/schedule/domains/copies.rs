//! Sites that only show what others do: parked names and aliases.

use messor_judge::domains::{Likeness, Portrait};
use messor_judge::seen_key;
use messor_model::{DomainKind, Role, Want, site_key};
use url::{Position, Url};

use super::{Ruling, is_subdomain};
use crate::entry::Entry;
use crate::evidence::alias_evidence;
use crate::order::Answer;
use crate::policy::Limits;
use crate::schedule::Frontier;
use crate::shelf::{Result, Shelf};
use crate::site::{Original, Site};

/// Whether a limit is no tighter than another.
fn allows<T: Ord>(limit: Option<T>, other: Option<T>) -> bool {
    limit.is_none() || other.is_some() && limit >= other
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
                portrait.note_page(url, page, home.is_some());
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
        self.tell_lookalikes(site, false)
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
        // What only a script or a sitemap names is no part of a parking page.
        let is_plain_link = entry.how.is_empty() && entry.redirects.is_empty();
        if let Some(key) = portrait.lookalikes().filter(|_| portrait.may_be_parked() && is_plain_link)
            && !self.crowds.get(&mut self.shelf, twins, now)?.has_owner()
        {
            let lookalikes = self.crowds.get(&mut self.shelf, key, now)?;
            if portrait.is_parked(lookalikes) && portrait.has_sample(lookalikes) {
                return Ok(Ruling::Sampled(DomainKind::ForSale, lookalikes.evidence()));
            } else if portrait.awaits(lookalikes) {
                return Ok(Ruling::Wait);
            }
        }
        if site.original.is_none() && self.look_for_original(site, limits)? {
            return Ok(Ruling::Wait);
        }
        let Some(Original::Proven { origin, evidence }) = site.original.as_deref() else {
            return Ok(Ruling::Free);
        };
        // The main site may have no link to it.
        if let Ok(there) = Url::parse(&format!("{origin}{}", &url[Position::BeforePath..])) {
            self.send(
                Entry { url: there.to_string(), lineage: Default::default(), ..entry.clone() },
                &there,
                seen_key(&there),
            )?;
        }
        Ok(Ruling::Sampled(DomainKind::Alias, evidence.clone()))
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
            (Likeness::Proven { pages }, Some(origin)) if gets_as_much => {
                Original::Proven { origin, evidence: alias_evidence(&main, pages) }
            }
            (Likeness::SoFar { is_ahead, .. }, _) if gets_as_much => return Ok(is_ahead),
            _ => Original::None,
        };
        site.original = Some(Box::new(original));
        Ok(false)
    }
}
