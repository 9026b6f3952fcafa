//! How URLs enter a site's queue, and how they leave it with an outcome.

use messor_judge::domains::Conduct;
use messor_judge::{Lineage, Sample, seen_key};
use messor_model::{Outcome, Quota, Stage, Want, domain_key, site_key, site_name, url_key};
use url::{Position, Url};

use super::Frontier;
use super::residence::UNSURVEYED;
use crate::census::SeedFate;
use crate::entry::{Entry, HOPS_SHOWN, Rank};
use crate::lane::Lane;
use crate::ledger::Charge;
use crate::peers::Content;
use crate::policy::RobotsPolicy;
use crate::progress::Incident;
use crate::shelf::{Result, Shelf, append_record, part, records};
use crate::site::Site;

/// After a bare host name as typed: https, `www.` with both schemes, then the first again with retries.
pub(super) const SPELLINGS: u8 = 4;

impl<S: Shelf> Frontier<S> {
    /// Queues a seed, unless it is known. `bare` is whether it was typed without a scheme.
    pub fn add_seed(&mut self, url: &Url, bare: bool) -> Result<()> {
        let spellings = if bare { SPELLINGS } else { 0 };
        let entry = Entry { url: url.as_str().to_owned(), want: Want::Seed, spellings, ..Entry::default() };
        self.send(entry, url, seen_key(url))
    }

    /// Queues a feed that an earlier harvest met, if it is in scope.
    pub fn add_feed(&mut self, url: &Url) -> Result<()> {
        if !self.scope.contains(url) {
            return Ok(());
        }
        self.send(Entry { links: 1, ..Entry::default().child(url, 'M', Want::Link) }, url, seen_key(url))
    }

    /// Queues a URL that an earlier harvest met on the page `via`, `links` hops from a seed. It must be in
    /// scope, or be an embed of a page that is, or of an embed.
    pub fn add_earlier(&mut self, url: &Url, via: &Url, links: u16, embed_hops: u8) -> Result<()> {
        let (is_inside, is_embed) = (self.scope.contains(url), embed_hops > 0);
        let is_needed = embed_hops > 1 || is_embed && self.scope.contains(via);
        if !(is_inside || is_needed && self.policy.max_embed_hops > 0) {
            return Ok(());
        }
        let hops = "L".repeat(usize::from(links - u16::from(links > 0 && !is_embed)).min(HOPS_SHOWN));
        let page = Entry { url: via.to_string(), hops, links, ..Entry::default() };
        let entry = match is_embed {
            false => page.child(url, 'L', Want::Link),
            true => Entry {
                outside: u8::from(!is_inside),
                since_link: 1,
                payer: Some(site_name(via))
                    .filter(|payer| *payer != site_name(url))
                    .unwrap_or_default()
                    .into(),
                ..page.child(url, 'E', Want::Embed)
            },
        };
        self.send(entry, url, seen_key(url))
    }

    /// Hands an entry to its site, which may be the one in hand.
    pub(super) fn offer(&mut self, in_hand: &mut Site, entry: Entry, url: &Url, key: u64) -> Result<()> {
        if site_name(url) == in_hand.record.name {
            return self.take_in(in_hand, entry, url, key).map(drop);
        }
        self.send(entry, url, key)
    }

    /// Hands an entry to a site that is not in hand.
    pub(super) fn send(&mut self, entry: Entry, url: &Url, key: u64) -> Result<()> {
        let name = site_name(url);
        let site_id = site_key(name);
        if let Some(mut site) = self.residents.take(site_id) {
            let wanted = self.take_in(&mut site, entry, url, key)?;
            if wanted {
                self.wake(&mut site);
                self.residents.put(site);
            } else {
                self.residents.put_unchanged(site);
            }
            return Ok(());
        }
        let is_seed = entry.want == Want::Seed;
        if !is_seed && entry.redirects.is_empty() && !self.recent.is_new(key ^ self.novelty(&entry)) {
            return Ok(());
        }
        if !self.policy.territory.has(site_id) {
            self.peers.send(Content::Entry(entry));
            return Ok(());
        }
        let work = self.roster.work(site_id);
        if work.is_none()
            && !is_seed
            && entry.payer.is_empty()
            && !matches!(entry.want, Want::Look | Want::MadeUp)
        {
            let domain = domain_key(name);
            if let Some(limit) = self.policy.max_sites_per_domain
                && self.ledger.current(&mut self.shelf, domain, self.outcomes.totals.now)?.count >= limit
            {
                let (news, now) =
                    (Conduct { turned_away: 1, ..Conduct::default() }, self.outcomes.totals.now);
                if self.conducts.tell(&mut self.shelf, domain, &news, now)?.turned_away == 1 {
                    self.outcomes.notice(&mut self.shelf, &Incident::TooManySites { url: entry.url.clone() });
                }
                self.outcomes.turn_away(
                    &mut self.shelf,
                    entry,
                    key,
                    Outcome::Quota(Quota::SitesPerDomain(limit)),
                );
                return Ok(());
            }
            self.ledger.charge(&mut self.shelf, domain, Charge { count: 1, ..Charge::default() })?;
        }
        let can_wait = work == Some(0) && entry.want == Want::Link;
        let work = work.unwrap_or_default().saturating_add(1).max(if is_seed { UNSURVEYED } else { 0 });
        append_record(&mut self.shelf, site_id, part::INBOX, &entry);
        self.shelf.mark(site_id, work);
        if can_wait {
            self.roster.defer(site_id);
        } else {
            self.enrol(site_id, work);
        }
        self.outcomes.totals.posted += 1;
        Ok(())
    }

    /// A hash of all that could make an entry matter although its URL was posted before.
    fn novelty(&self, entry: &Entry) -> u64 {
        let route = entry.url.split_once('#').map_or("", |(_, route)| route);
        let counts_hops = self.policy.has_hop_limits();
        let traits = u64::from(entry.links) * u64::from(counts_hops) * 16
            + entry.rank as u64 * 4
            + entry.lineage.backing() as u64;
        (traits + 1).wrapping_mul(0x9e37_79b9_7f4a_7c15) ^ site_key(&entry.payer).0 ^ url_key(route)
    }

    /// Moves a batch from the inbox to the queue.
    pub(super) fn read_inbox(&mut self, site: &mut Site) -> Result<()> {
        let batch = records::<Entry>(&mut self.shelf, (site.key, part::INBOX), &mut site.record.inbox_read)?;
        site.inbox_unread = !batch.is_empty();
        for (_, entry) in batch {
            self.outcomes.totals.posted -= 1;
            let url = entry.parsed()?;
            let key = entry.key(&url);
            self.take_in(site, entry, &url, key)?;
        }
        Ok(())
    }

    /// Like `admit`, for an entry that an answer has named.
    fn take_in(&mut self, site: &mut Site, entry: Entry, url: &Url, key: u64) -> Result<bool> {
        let is_back = entry.may_return_from_gate()
            && site.seen.get(key).is_some_and(|old| old.stage == Stage::Archived);
        if is_back {
            self.probe_detours(site)?;
        }
        Ok(self.admit(site, entry, url, key) || is_back)
    }

    /// Queues an entry if its URL is new, or if it makes a better case than the last one did.
    /// Tells whether the site changed.
    pub(super) fn admit(&mut self, site: &mut Site, mut entry: Entry, url: &Url, key: u64) -> bool {
        if entry.want == Want::Credit {
            site.record.judge.credit(entry.lineage);
            return true;
        } else if entry.is_probe() {
            let portrait = &mut site.record.portrait;
            portrait.is_made_up |= entry.want == Want::MadeUp && entry.outside > 0;
            if entry.want == Want::Look
                && entry.redirects.is_empty()
                && std::mem::replace(&mut portrait.is_looked_at, true)
            {
                return false;
            }
            site.record.lanes.push(&mut self.shelf, site.key, Lane::Probes, &entry);
            return true;
        }
        if let Some(route) = url.fragment() {
            self.note_route(site, &entry, url, key, route);
            entry.url = url[..Position::AfterQuery].to_owned();
        }
        let new_embedder = !entry.payer.is_empty() && site.note_embedder(&entry.payer);
        let may_stand_by = !entry.payer.is_empty()
            && self.policy.has_quotas()
            && self.recent.is_new(!key ^ site_key(&entry.payer).0);
        site.record.in_scope |= entry.outside == 0 && entry.want != Want::Sitemap;
        let known = site.seen.get(key);
        if !self.policy.limits_of(&site.record.name).ignore_traps {
            entry.lineage = site.record.judge.note_link(entry.provenance(), url, known.is_none());
        }
        if known.is_none() && entry.manner.is_by_form && !self.policy.follows_forms {
            self.outcomes.leave_out(&mut self.shelf, site, entry, key, (Outcome::Form, Sample::default()));
            return true;
        }
        if let Some(old) = known {
            if entry.want == Want::Seed && self.was_only_met_outside(site, key) {
                // An entry that still waits for it has another rank, and is passed over.
                entry.rank = if old.rank == Rank::Sure { Rank::Urgent } else { Rank::Sure };
                self.outcomes.enqueue(&mut self.shelf, site, &entry, key);
                self.outcomes.note_seed(&mut self.shelf, site, &SeedFate::of(&entry, Outcome::Queued));
                return true;
            }
            let limits = self.policy.limits_of(&site.record.name);
            let nearer = limits.max_hops.is_some() && entry.links < u16::from(old.links);
            let (sooner, surer) = (entry.rank < old.rank, entry.lineage.backing() > old.backing);
            let better = match old.stage {
                Stage::Queued => sooner || nearer || surer && entry.rank == old.rank,
                Stage::Archived => entry.redirects.contains(&key),
                Stage::MaxHops => limits.max_hops.is_none_or(|limit| entry.links <= limit),
                Stage::Trap => sooner || surer,
                Stage::Robots => sooner && entry.want == Want::Embed && limits.robots == RobotsPolicy::Embeds,
                Stage::Quota => {
                    !entry.payer.is_empty()
                        && self.spent_quota(site, &entry).is_ok_and(|spent| spent.is_none())
                }
                // Only a form had led to it.
                Stage::Excluded => sooner && old.rank == Rank::Guessed,
                Stage::Unknown => true,
                _ => false,
            };
            if !better {
                let stands_by = old.stage == Stage::Queued && may_stand_by;
                if stands_by {
                    entry.standby = true;
                    site.record.lanes.push(&mut self.shelf, site.key, Lane::of(&entry), &entry);
                }
                return new_embedder || stands_by;
            }
            if old.stage == Stage::Queued {
                entry.rank = entry.rank.min(old.rank);
                entry.links =
                    if old.links < u8::MAX { entry.links.min(old.links.into()) } else { entry.links };
            }
        }
        self.outcomes.enqueue(&mut self.shelf, site, &entry, key);
        if entry.want == Want::Seed {
            self.outcomes.note_seed(&mut self.shelf, site, &SeedFate::of(&entry, Outcome::Queued));
        }
        true
    }

    /// In doubt it was, since that costs one request.
    fn was_only_met_outside(&mut self, site: &mut Site, key: u64) -> bool {
        site.seeds
            .get_or_insert_default()
            .was_only_met_outside(&mut self.shelf, site.key, key)
            .unwrap_or(true)
    }

    /// Replaces a bare seed by its next spelling.
    pub(super) fn respell(&mut self, site: &mut Site, entry: Entry, url: &Url, key: u64) {
        let host = url.host_str().unwrap_or_default();
        let takes_www = url.domain().is_some() && host.contains('.') && !host.starts_with("www.");
        let (scheme, host, spellings) = match entry.spellings {
            left @ (SPELLINGS | 2) => ("https", host.to_owned(), left - 1),
            3 if takes_www => ("http", format!("www.{host}"), 2),
            3 => ("http", host.to_owned(), 0),
            _ => ("http", host.strip_prefix("www.").unwrap_or(host).to_owned(), 0),
        };
        let mut next = url.clone();
        // Neither can fail between http and https and with a host that parsed before.
        let _ = (next.set_scheme(scheme), next.set_host(Some(&host)));
        let respelled = Entry {
            url: next.as_str().to_owned(),
            spellings,
            tries: 0,
            lineage: Lineage::default(),
            ..entry.clone()
        };
        let outcome = Outcome::Respelled(respelled.url.clone());
        self.outcomes.leave_out(&mut self.shelf, site, entry, key, (outcome, Sample::default()));
        self.admit(site, respelled, &next, seen_key(&next));
    }
}
