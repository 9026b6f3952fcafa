//! Continues a harvest: what was left out, or has failed, gets another hearing.

use messor_judge::domains::Conduct;
use messor_model::{Key, Outcome, Stage, Want, domain_key, site_name};

use super::Frontier;
use crate::entry::Entry;
use crate::outcomes::TurnedAway;
use crate::progress::Reopening;
use crate::shelf::{Result, Shelf, append_record, part, records};
use crate::site::Site;

impl<S: Shelf> Frontier<S> {
    /// Continues a harvest under new rules: all that was left out is judged again. Call it before the
    /// first `poll`, and then `reconsider` for each step that it gives.
    pub fn reopen(&mut self, what: Reopening) -> std::ops::Range<u64> {
        self.outcomes.totals.reopen(what);
        for key in self.roster.all() {
            let work = self.roster.work(key).unwrap_or_default().max(1);
            self.roster.set(key, work);
            self.shelf.mark(key, work);
        }
        self.announce_reopening(what)
    }

    /// Queues those turned-away URLs of one step that the scope and rules now admit.
    pub fn reconsider(&mut self, step: u64) -> Result<()> {
        let log = (Key::of_partition(step), part::TURNED_AWAY);
        let mut latest = std::collections::BTreeMap::new();
        let mut from = 0;
        while let batch @ [_, ..] = records::<TurnedAway>(&mut self.shelf, log, &mut from)?.as_slice() {
            for (_, TurnedAway { key, outcome, entry }) in batch {
                if *outcome == Outcome::Queued {
                    latest.remove(key);
                } else if self.now_admits(entry, outcome)? {
                    latest.entry(*key).or_insert_with(|| (outcome.stage(), entry.clone()));
                }
            }
        }
        for (key, (stage, entry)) in latest {
            self.outcomes.totals.shift(Some(stage), Stage::Unknown);
            if stage == Stage::Quota {
                let (domain, news) = (
                    domain_key(site_name(&entry.parsed()?)),
                    Conduct { turned_away: -1, ..Conduct::default() },
                );
                self.conducts.tell(&mut self.shelf, domain, &news, self.outcomes.totals.now)?;
            }
            let record = TurnedAway { key, outcome: Outcome::Queued, entry };
            append_record(&mut self.shelf, log.0, log.1, &record);
            let url = record.entry.parsed()?;
            self.send(record.entry, &url, u64::from_le_bytes(key))?;
        }
        Ok(())
    }

    fn now_admits(&self, entry: &Entry, outcome: &Outcome) -> Result<bool> {
        let url = entry.parsed()?;
        let within_reach =
            entry.want == Want::Seed || (1..=self.policy.max_embed_hops).contains(&entry.outside);
        Ok(self.scope.exclusion(&url).is_none()
            && !(*outcome == Outcome::Nofollow && self.policy.obey_nofollow)
            && outcome.stage() != Stage::Failed
            && !matches!(outcome, Outcome::NotSent(_) | Outcome::TooLong(_))
            && entry.since_link <= super::follow::MAX_EMBED_DEPTH
            && (within_reach || self.scope.contains(&url)))
    }

    pub(super) fn reopen_site(&mut self, site: &mut Site) -> Result<()> {
        site.release_stalled();
        self.renders.release_starved(&mut self.shelf, site.key)?;
        let record = &mut site.record;
        let last_epoch = std::mem::replace(&mut record.epoch, self.outcomes.totals.epoch);
        record.reopen_held(last_epoch < self.outcomes.totals.trap_epoch);
        (record.halted, record.blocks) = (None, 0);
        for origin in &mut record.origins {
            origin.trouble = None;
            origin.clear_record();
        }
        while last_epoch < self.outcomes.totals.retry_epoch
            && let batch @ [_, ..] = &*records::<Entry>(
                &mut self.shelf,
                (site.key, part::FAILURES),
                &mut site.record.failures_read,
            )?
        {
            for (_, entry) in batch {
                let key = entry.key(&entry.parsed()?);
                if site.seen.get(key).is_some_and(|standing| standing.stage == Stage::Archived) {
                    site.record.census.answers.take_back_error();
                    site.record.gaps.take_back(&entry.url, Stage::Archived);
                }
                self.outcomes.enqueue(
                    &mut self.shelf,
                    site,
                    &Entry { tries: 0, partial: false, ..entry.clone() },
                    key,
                );
            }
        }
        Ok(())
    }
}
