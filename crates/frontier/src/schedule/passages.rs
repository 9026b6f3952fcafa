//! Which pages are asked for again after the answer to a gate. Most banners change nothing, so a sample must show that it pays.

use messor_judge::TemplateId;
use messor_model::{Want, url_key};
use url::Url;

use super::Frontier;
use super::doors::{FIRST_TURN, MOST_ANSWERS};
use super::visits::Sighting;
use crate::order::Answer;
use crate::renders::{Candidate, Visit};
use crate::shelf::{Result, Shelf, part, records};
use crate::site::Site;

/// Of the pages that came before the answer.
const SAMPLE: usize = 8;
/// The mark of a page in that, and of its site.
const SAMPLED: &str = "sampled";
/// That of a site whose earlier pages were all asked for again.
const SWEPT: &str = "swept";
/// A site's marks: a page was asked for again although its gate did not reload; one such page has brought URLs; more have.
const PROBED: &str = "probed";
const PAID_ONCE: &str = "paid once";
const PAYS: &str = "pays";
/// The key under which a site's turns to compare a page with its first capture are counted.
const COMPARISONS: u64 = 2;

impl<S: Shelf> Frontier<S> {
    /// Tells whether a gate has led to a page that is asked for again.
    pub(super) fn note_passage(
        &mut self,
        site: &mut Site,
        visit: &Visit,
        sighting: &Sighting,
    ) -> Result<bool> {
        let Some((destination, cookies)) = &sighting.passage else { return Ok(false) };
        match destination {
            Some(url) if site.seen.has_mark(0, PAYS) || self.take_turn(site, url_key(cookies)) => {
                self.fetch_past_gate(site, visit.entry(), url, cookies)
            }
            None if visit.url.fragment().is_none()
                && site.seen.mark(&mut self.shelf, site.key, 0, PROBED) =>
            {
                self.fetch_past_gate(site, visit.entry(), &visit.url, cookies).map(|_| false)
            }
            _ => Ok(false),
        }
    }

    /// For any page that has come. `has_paid` is whether it has brought text or URLs that the harvest lacked.
    pub(super) fn note_past_gate(
        &mut self,
        site: &mut Site,
        url: &Url,
        key: u64,
        answer: &Answer,
        has_paid: bool,
    ) -> Result<()> {
        if site.seen.has_mark(key, SAMPLED) {
            if has_paid && site.seen.mark(&mut self.shelf, site.key, 0, SWEPT) {
                site.seen.mark(&mut self.shelf, site.key, 0, PAYS);
                self.ask_for_earlier_pages(site, usize::MAX)?;
            }
        } else if site.seen.has_mark(key, FIRST_TURN) {
            // The first may only bring the script of a counter.
            if has_paid && !site.seen.mark(&mut self.shelf, site.key, 0, PAID_ONCE) {
                site.seen.mark(&mut self.shelf, site.key, 0, PAYS);
            }
            if !site.seen.has_mark(0, SAMPLED)
                && self.take_turn(site, COMPARISONS)
                && self.is_entrance_rebuilt(site, url, answer)?
            {
                site.seen.mark(&mut self.shelf, site.key, 0, SAMPLED);
                self.ask_for_earlier_pages(site, SAMPLE)?;
            }
        }
        Ok(())
    }

    /// The first few thousand.
    fn scripted_pages(&mut self, site: &Site) -> Result<Vec<Candidate>> {
        let pages = records(&mut self.shelf, (site.key, part::SCRIPTED_PAGES), &mut 0)?;
        Ok(pages.into_iter().map(|(_, page)| page).collect())
    }

    /// Whether it is one of its site's first pages, and is built differently now. The server then heeds the answer.
    fn is_entrance_rebuilt(&mut self, site: &Site, url: &Url, answer: &Answer) -> Result<bool> {
        let template = answer.scripted.map(|(scripts, _)| TemplateId::new(scripts, url)).unwrap_or_default();
        let mut entrances = self.scripted_pages(site)?.into_iter().take(MOST_ANSWERS as usize);
        Ok(entrances
            .find(|page| page.entry.url == url.as_str())
            .is_some_and(|first| first.template != template))
    }

    /// For so many at most, spread evenly.
    fn ask_for_earlier_pages(&mut self, site: &mut Site, most: usize) -> Result<()> {
        let mut pages = self.scripted_pages(site)?;
        pages.retain(|Candidate { entry, .. }| {
            matches!(entry.want, Want::Seed | Want::Link) && !entry.manner.is_view && !entry.manner.is_apart
        });
        let stride = pages.len().div_ceil(most).max(1);
        for Candidate { entry, .. } in pages.into_iter().step_by(stride) {
            let key = entry.key(&entry.parsed()?);
            if !site.seen.has_mark(key, FIRST_TURN) && self.reopen_once(site, key) {
                site.seen.mark(&mut self.shelf, site.key, key, SAMPLED);
                self.ask_again(site, entry, key);
            }
        }
        Ok(())
    }
}
