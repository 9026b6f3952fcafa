//! The browser's queue. It is durable, and sites take turns by their chance of gain.
//!
//! Every scripted page is appended to its site's stream, and so is any other whose picture or text is wanted.
//! Whether it is explored is decided only when its turn comes, by what is known then. A site has one visit out at
//! a time, and its page stays in the stream until that visit is ended, so a crash costs the render and nothing else.

pub(crate) mod needs;
mod newcomers;
pub(crate) mod places;
pub(crate) mod starved;

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use hashbrown::{HashMap, HashSet};
use messor_judge::{Hooks, PassedOver, TemplateId, Templates};
use messor_model::Key;
use url::Url;

use crate::entry::Entry;
use crate::policy::{BrowserPolicy, Policy};
use crate::shelf::{
    Result, Shelf, append_record, first_record, get_value, part, put_value, read_whole_records, records,
    scan, unpack,
};
use crate::territory::Territory;
use newcomers::Newcomers;
pub(crate) use places::Places;
pub use places::{Place, Ticket};
#[cfg(test)]
pub(crate) use starved::StarvedCursor;

/// Sites looked at in one call, and the bytes of each one's stream.
const SITES_AT_ONCE: usize = 32;
const READ_AT_ONCE: usize = 64 << 10;
const EVEN_CHANCE: u16 = 500;
/// The embeds that a render waits for. Any others are waited for when the page asks.
pub(crate) const AWAITED_EMBEDS: usize = 64;

/// A page for the browser.
#[derive(Clone, Debug)]
pub(crate) struct Candidate {
    pub(crate) entry: Entry,
    /// The default one if it has no script.
    pub(crate) template: TemplateId,
    /// When it was captured, in seconds since 1970.
    pub(crate) date: i64,
    /// Its known embeds that were not stored yet.
    pub(crate) embeds: Vec<Ticket>,
    /// What it has of all that its site's scripts look for.
    pub(crate) hooks: Vec<u32>,
}

impl Candidate {
    pub(crate) fn is_plain(&self) -> bool {
        self.template == TemplateId::default()
    }
}

#[derive(Debug, Default)]
pub(crate) struct SiteRenders {
    pub(crate) read: u64,
    pub(crate) templates: Templates,
    pub(crate) passed: PassedOver,
    pub(crate) hooks: Hooks,
}

/// A page's turn in the browser. It may take several renders, each going further with what the last asked for.
#[derive(Debug)]
pub struct Visit {
    pub url: Url,
    /// What must be fetched, or given up, before the next render.
    pub awaits: Vec<Ticket>,
    /// Whether it is not explored, but only loaded for its picture and its text.
    pub only_depicts: bool,
    pub(crate) site: Key,
    pub(crate) page: Candidate,
    pub(crate) state: SiteRenders,
    /// URLs that the harvest did not know before this visit asked for them.
    pub(crate) fresh: Vec<(Url, Ticket)>,
    /// What it needed and was refused.
    lacks: Vec<Ticket>,
    /// Whether it was rendered before, and lacked its `embeds` then.
    pub(crate) was_starved: bool,
    /// Whether its template alone would have been passed over.
    is_for_hooks: bool,
    size: u64,
}

impl Visit {
    fn new(site: Key, page: Candidate, state: SiteRenders, size: u64) -> Result<Self> {
        let (url, awaits) = (page.entry.parsed()?, page.embeds.clone());
        Ok(Self {
            url,
            awaits,
            only_depicts: page.is_plain(),
            site,
            page,
            state,
            fresh: Vec::new(),
            lacks: Vec::new(),
            was_starved: false,
            is_for_hooks: false,
            size,
        })
    }

    /// Notes that the page was refused something that could change what it does.
    pub fn go_without(&mut self, ticket: Ticket) {
        if self.lacks.len() < AWAITED_EMBEDS && !self.lacks.contains(&ticket) {
            self.lacks.push(ticket);
        }
    }

    pub fn entry(&self) -> &Entry {
        &self.page.entry
    }

    /// When the page was captured, in seconds since 1970.
    pub fn date(&self) -> i64 {
        self.page.date
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Turn {
    None,
    Waiting,
    /// A visit is out.
    Taken,
}

#[derive(Debug, Default)]
pub(crate) struct Renders {
    sites: HashMap<Key, (Turn, u16)>,
    line: BinaryHeap<(u16, Reverse<u64>, Key)>,
    arrivals: u64,
    pub(crate) is_running: bool,
    /// For each site in the line: the pages that it has added since it last had none.
    owed: HashMap<Key, u64>,
    /// The sites that wait for the browser, and those that need to no longer.
    awaited: HashSet<Key>,
    pub(crate) released: Vec<Key>,
    pub(crate) newcomers: Newcomers,
    pub(crate) places: Places,
}

impl Renders {
    pub(crate) fn open(shelf: &mut impl Shelf, territory: &Territory) -> Result<Self> {
        let mut renders = Self::default();
        scan(shelf, (Key::HARVEST, part::SCRIPTED_SITES), 0, |_, site| {
            if territory.has(site) {
                renders.line_up(site, EVEN_CHANCE);
            }
        })?;
        Ok(renders)
    }

    fn line_up(&mut self, site: Key, promise: u16) {
        self.sites.insert(site, (Turn::Waiting, promise));
        self.arrivals += 1;
        self.line.push((
            if self.awaited.contains(&site) { u16::MAX } else { promise },
            Reverse(self.arrivals),
            site,
        ));
    }

    pub(crate) fn owed(&self, site: Key) -> u64 {
        if self.is_running { self.owed.get(&site).copied().unwrap_or_default() } else { 0 }
    }

    pub(crate) fn waiting_sites(&self) -> usize {
        self.owed.len()
    }

    pub(crate) fn is_awaited(&self) -> bool {
        !self.awaited.is_empty()
    }

    /// Puts a site first until it has no page left.
    pub(crate) fn hurry(&mut self, site: Key) {
        if self.awaited.insert(site)
            && let Some(&(Turn::Waiting, promise)) = self.sites.get(&site)
        {
            self.line_up(site, promise);
        }
    }

    pub(crate) fn add(&mut self, shelf: &mut impl Shelf, site: Key, page: &Candidate) {
        append_record(shelf, site, part::SCRIPTED_PAGES, page);
        *self.owed.entry(site).or_default() += 1;
        match self.sites.get(&site) {
            None => {
                append_record(shelf, Key::HARVEST, part::SCRIPTED_SITES, &site);
                self.line_up(site, EVEN_CHANCE);
            }
            Some(&(Turn::None, promise)) => self.line_up(site, promise),
            Some(_) => {}
        }
    }

    pub(crate) fn has(&self, site: Key) -> bool {
        self.sites.contains_key(&site)
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.line.is_empty()
    }

    /// The next page to render, if one turns up within a bounded search.
    pub(crate) fn next(&mut self, shelf: &mut impl Shelf, policy: &Policy) -> Result<Option<Visit>> {
        let renders_all = |url: &str| match policy.overrides.is_empty() {
            true => policy.browser == BrowserPolicy::Always,
            false => url
                .parse()
                .is_ok_and(|url| policy.browser_of(messor_model::site_name(&url)) == BrowserPolicy::Always),
        };
        for _ in 0..SITES_AT_ONCE {
            let Some((_, _, site)) = self.line.pop() else { break };
            // One that was hurried stands in the line twice.
            if self.sites.get(&site).is_none_or(|(turn, _)| *turn != Turn::Waiting) {
                continue;
            }
            let mut state: SiteRenders = get_value(shelf, site, part::RENDERS)?.unwrap_or_default();
            if let Some((page, size)) = starved::first_due(shelf, site)? {
                self.sites.insert(site, (Turn::Taken, 0));
                return Ok(Some(Visit { was_starved: true, ..Visit::new(site, page, state, size)? }));
            }
            let is_due = |templates: &mut Templates, page: &Candidate| {
                !page.is_plain() && (renders_all(&page.entry.url) || templates.wants(page.template))
            };
            if let Some(page) = self.newcomers.take(site, |page| is_due(&mut state.templates, page)) {
                self.sites.insert(site, (Turn::Taken, 0));
                return Visit::new(site, page, state, 0).map(Some);
            }
            if state.passed.pages > 0 && renders_all(&state.passed.first.1) {
                state = SiteRenders { read: state.passed.first.0, ..SiteRenders::default() };
            }
            let bytes = read_whole_records(shelf, (site, part::SCRIPTED_PAGES), state.read, READ_AT_ONCE)?;
            let mut rest = bytes.as_slice();
            while let Some((value, size)) = first_record(rest) {
                let page: Candidate = unpack(value)?;
                if self.newcomers.has_gone_ahead(&page) {
                    (state.read, rest) = (state.read + size as u64, &rest[size..]);
                    continue;
                }
                let SiteRenders { read, templates, passed, hooks } = &mut state;
                let is_due = is_due(templates, &page);
                let is_for_hooks = !is_due && hooks.wants(&page.hooks);
                let explores = is_due
                    || is_for_hooks
                    || !page.is_plain() && templates.draws(page.template, *read, &page.entry.url, passed);
                if explores || policy.depicts_all {
                    self.sites.insert(site, (Turn::Taken, 0));
                    return Ok(Some(Visit {
                        only_depicts: !explores,
                        is_for_hooks,
                        ..Visit::new(site, page, state, size as u64)?
                    }));
                }
                (state.read, rest) = (state.read + size as u64, &rest[size..]);
            }
            if !bytes.is_empty() {
                put_value(shelf, site, part::RENDERS, &state);
            }
            if bytes.len() >= READ_AT_ONCE {
                self.line_up(site, state.templates.promise());
            } else {
                self.sites.insert(site, (Turn::None, state.templates.promise()));
                self.owed.remove(&site);
                self.released.extend(self.awaited.take(&site));
            }
        }
        Ok(None)
    }

    pub(crate) fn end(&mut self, shelf: &mut impl Shelf, mut visit: Visit, gained: bool) -> Result<()> {
        // Without clicks, a lack of gain says nothing of its template.
        if visit.only_depicts {
            return self.put_back(shelf, visit);
        }
        let (stream, state) = ((visit.site, part::SCRIPTED_PAGES), &mut visit.state);
        if !gained {
            state.hooks.note_idle(&visit.page.hooks);
        } else if visit.is_for_hooks {
            state.hooks.note_gain(&visit.page.hooks);
            return self.put_back(shelf, visit);
        }
        // A template that pays after all gets back the pages that were passed over.
        let mut from =
            state.templates.note(visit.page.template, gained, &mut state.passed).unwrap_or(state.read);
        while from < state.read {
            let pages = records::<Candidate>(shelf, stream, &mut from)?;
            for (_, page) in
                pages.iter().filter(|(at, page)| *at < state.read && page.template == visit.page.template)
            {
                append_record(shelf, stream.0, stream.1, page);
            }
        }
        self.put_back(shelf, visit)
    }

    /// Ends a starved page's visit without a render, since it would lack the same again.
    pub(crate) fn pass_over(&mut self, shelf: &mut impl Shelf, visit: Visit) -> Result<()> {
        self.put_back(shelf, Visit { lacks: visit.page.embeds.clone(), ..visit })
    }

    fn put_back(&mut self, shelf: &mut impl Shelf, visit: Visit) -> Result<()> {
        let Visit { site, page, mut state, lacks, was_starved, size, .. } = visit;
        if was_starved {
            starved::advance(shelf, site, size)?;
        } else {
            state.read += size;
        }
        if !lacks.is_empty() {
            starved::add(shelf, site, &Candidate { embeds: lacks, ..page })?;
        }
        put_value(shelf, site, part::RENDERS, &state);
        self.line_up(site, state.templates.promise());
        Ok(())
    }

    /// Gives a site's starved pages another turn.
    pub(crate) fn release_starved(&mut self, shelf: &mut impl Shelf, site: Key) -> Result<()> {
        // Only a site with scripted pages is known here.
        if let Some(&(turn, promise)) = self.sites.get(&site)
            && starved::release(shelf, site)?
            && turn == Turn::None
        {
            self.line_up(site, promise);
        }
        Ok(())
    }
}
