//! Pages that redirect a new visitor to a gate, which may lie on another site. They are asked for again once it is open.

use messor_judge::{Lineage, carries_way_back, has_few_links};
use messor_model::{Want, domain_key, site_name, url_key};
use url::{Position, Url};

use super::Frontier;
use super::doors::turn_mark;
use crate::entry::{Entry, Rank};
use crate::order::Answer;
use crate::shelf::{Result, Shelf, append_record, part, records, scan};
use crate::site::Site;

const TEMPORARY: [u16; 3] = [302, 303, 307];
/// The mark of a page whose gate has proved open, so that a further answer to that brings nothing.
pub(super) const OPENED: &str = "opened";

fn gate_at(url: &Url) -> u64 {
    url_key(&url[..Position::AfterPath])
}

impl Entry {
    /// Whether a page has sent its reader here, to come back later.
    pub(super) fn is_detour(&self, url: &Url) -> bool {
        let is_sister = || !self.payer.is_empty() && domain_key(&self.payer) == domain_key(site_name(url));
        !self.redirects.is_empty()
            && matches!(self.want, Want::Seed | Want::Link)
            && (carries_way_back(url, self.page()) || is_sister())
    }

    pub(super) fn may_be_gate_of_another(&self, url: &Url, answer: &Answer) -> bool {
        self.is_detour(url) && has_few_links(&answer.found)
    }
}

impl<S: Shelf> Frontier<S> {
    /// For a redirect to `to`.
    pub(super) fn note_detour(&mut self, site: &Site, page: &Entry, status: u16, to: &Url) {
        if TEMPORARY.contains(&status) && matches!(page.want, Want::Seed | Want::Link) && page.outside == 0 {
            append_record(&mut self.shelf, site.key, part::DETOURS, &(gate_at(to), page));
        }
    }

    /// Whether a gate outside the scope is worth the browser. Each page of `entry`'s site may lead to a copy of it.
    pub(super) fn is_untried_gate(
        &mut self,
        site: &mut Site,
        entry: &Entry,
        url: &Url,
        answer: &Answer,
    ) -> bool {
        entry.may_be_gate_of_another(url, answer)
            && self.take_turn(site, gate_at(url) ^ url_key(&entry.payer))
    }

    /// For a page that has come. If it was redirected before a gate was answered, all that went the same way are open too.
    pub(super) fn undo_detours(&mut self, site: &mut Site, page: &Entry, key: u64) -> Result<()> {
        if page.rank != Rank::Urgent || !site.seen.has_mark(key, &turn_mark(0)) || !self.take_turn(site, 0) {
            return Ok(());
        }
        let (stream, mut gate) = ((site.key, part::DETOURS), None);
        let length = scan(&mut self.shelf, stream, 0, |_, (to, entry): (u64, Entry)| {
            gate = gate.or((entry.url == page.url).then_some(to));
        })?;
        let (Some(gate), mut read) = (gate, 0) else { return Ok(()) };
        while read < length {
            for (_, (to, entry)) in records::<(u64, Entry)>(&mut self.shelf, stream, &mut read)? {
                let key = entry.key(&entry.parsed()?);
                let is_opened = to == gate && site.seen.mark(&mut self.shelf, site.key, key, OPENED);
                if is_opened && entry.url != page.url && self.reopen_once(site, key) {
                    // Its kind may have been given up for these redirects.
                    let entry = Entry { lineage: Lineage::listed(), tries: 0, ..entry };
                    self.outcomes.enqueue(&mut self.shelf, site, &entry, key);
                }
            }
        }
        Ok(())
    }
}
