//! Leaves traps by what their pages bring, and tells soft 404s from pages.
//!
//! Losing a real page is worse than wasting a request, so a URL is dropped only if its own family is
//! barren, only barren pages name it, and all of the site's other work is done and has not revived the
//! family; or if it is a captured page under another session id. What is learnt of a site's text is not
//! stored: after a restart it is learnt again.

mod family;
pub(crate) mod guesses;
mod sessions;

use std::collections::VecDeque;

use hashbrown::{HashMap, HashSet};
use messor_model::{Discovery, Trap, Want};
use url::{Position, Url};
use xxhash_rust::xxh3::xxh3_64;

use crate::features::{ENOUGH, Features, Form, Table, weight_of};
use crate::provenance::{Lineage, Provenance};
pub use family::name as family_name;
pub use guesses::Guesses;
use sessions::Sessions;

/// Barren pages in a row that end a family; one that has been fruitful is given longer.
const PATIENCE: std::ops::RangeInclusive<u32> = 28..=90;
/// A family swells once its pages have named this many more of its kind, and half again as many as were fetched.
const SWELLING_FROM: u32 = 40;
/// After this many fruitful pages in a row, only one in so many of a family's long pages is read.
const TRUST: u32 = 8;
const DEEP_TRUST: u32 = 24;
const MAX_FAMILIES: usize = 512;
const OTHER_FAMILY: u32 = 1;
/// Pages that are compared for answering alike.
const RECENT_PAGES: usize = 16;
const MAX_PROBES: usize = 3;

/// What is stored of a site's judgements.
#[derive(Debug, Default)]
pub struct Verdicts {
    /// The top folders in which a missing page was asked for, and the likenesses of those that answered.
    pub(crate) probed: Vec<u32>,
    pub(crate) soft_404: Vec<u32>,
    pub(crate) home: u32,
    pub guesses: Guesses,
}

impl Verdicts {
    pub fn is_soft_404(&self, likeness: u32) -> bool {
        likeness != 0 && self.soft_404.contains(&likeness)
    }

    /// The page's likeness, or 0 if it can never be a soft 404.
    pub fn likeness_of(&mut self, named: Provenance, url: &Url, features: &Features) -> u32 {
        let Form::Page { likeness, scripted } = features.form else { return 0 };
        if named.want == Want::Seed || is_home(url) {
            self.home = likeness;
            return 0;
        }
        // A scripted app answers every route with its home page.
        if scripted && likeness == self.home { 0 } else { likeness }
    }

    pub fn note_soft_404(&mut self, likeness: u32) -> bool {
        let new = likeness != 0 && !self.soft_404.contains(&likeness);
        self.soft_404.extend(new.then_some(likeness));
        new
    }

    /// A URL beside `url` that no site has, unless its folder was tried already.
    pub fn probe_beside(&mut self, url: &Url) -> Option<Url> {
        let top = url.path()[1..].split_once('/').map_or("", |(top, _)| top);
        let folder = xxh3_64(top.as_bytes()) as u32;
        if self.probed.len() >= MAX_PROBES || self.probed.contains(&folder) {
            return None;
        }
        self.probed.push(folder);
        url.join(&format!("messor-missing-page-{:08x}", xxh3_64(url.as_str().as_bytes()) as u32)).ok()
    }
}

fn without_index(path: &str) -> &str {
    let (folder, file) = path.rsplit_once('/').unwrap_or_default();
    if file.is_empty() || file.starts_with("index.") || file.starts_with("default.") { folder } else { path }
}

fn is_home(url: &Url) -> bool {
    url.query().is_none() && without_index(url.path()).is_empty()
}

/// Whether a page named this URL as another view of itself: an action, a revision, a filter.
fn is_view(named: Provenance, url: &Url) -> bool {
    url.query().is_some_and(|query| query.contains(['&', ';']))
        && named.via.split('?').next() == Some(&url[..Position::AfterPath])
}

fn is_view_of_barren(named: Provenance, url: &Url) -> bool {
    named.lineage.barren && is_view(named, url)
}

#[derive(Debug, Default)]
struct Family {
    fetched: u32,
    fruitful: u32,
    /// Barren pages since the last fruit.
    run: u32,
    /// Fruitful pages in a row.
    streak: u32,
    /// New URLs of this family that its own pages named.
    bred: u32,
    noticed: [bool; 2],
}

/// What to do with a URL whose turn has come.
#[derive(Debug)]
pub enum Judgement {
    Fetch,
    /// `news` is the family's name the first time that this happens to it.
    PutBack {
        swelling: bool,
        news: Option<String>,
    },
    Drop(Trap),
}

/// What a site's pages have brought so far.
#[derive(Debug, Default)]
pub struct Traps {
    families: HashMap<u32, Family>,
    /// Features mixed with their family, and addresses without their ids. When `known` is full it becomes
    /// `fading`, and what is not met again before the next turn is forgotten.
    known: HashSet<u32>,
    fading: HashSet<u32>,
    /// The likeness and address of the last pages.
    recent: VecDeque<(u32, u64)>,
    sessions: Sessions,
}

impl Traps {
    fn family_of(&self, url: &Url, want: Want) -> u32 {
        let id = xxh3_64(family::name(url, want == Want::Embed).as_bytes()) as u32 | 2;
        if self.families.len() < MAX_FAMILIES || self.families.contains_key(&id) { id } else { OTHER_FAMILY }
    }

    fn knows(&self, feature: u32) -> bool {
        self.known.contains(&feature) || self.fading.contains(&feature)
    }

    /// Weighs a response against its family, and gives the lineage of the URLs that it names.
    /// `room` is how many features the site may remember.
    pub fn learn(&mut self, named: Provenance, url: &Url, features: &Features, room: usize) -> Lineage {
        self.learn_in(self.family_of(url, named.want), named, url, features, room)
    }

    /// Like `learn`, for a page as the browser shows it. That is weighed against other rendered pages, since
    /// the page's own markup is known already. An app's routes all have the same markup, so this can revive them.
    pub fn learn_rendered(
        &mut self,
        named: Provenance,
        url: &Url,
        features: &Features,
        room: usize,
    ) -> Lineage {
        let id = self.family_of(url, named.want);
        let lineage = Lineage { families: [id, 0], ..self.learn_in(!id, named, url, features, room) };
        if !lineage.barren {
            self.credit(lineage);
        }
        lineage
    }

    fn learn_in(
        &mut self,
        id: u32,
        named: Provenance,
        url: &Url,
        features: &Features,
        room: usize,
    ) -> Lineage {
        if self.known.len() > room.max(features.features.len()) {
            self.fading = std::mem::take(&mut self.known);
        }
        // An old revision founds a family of its own, but only repeats the page that it is a view of.
        let source =
            Some(named.lineage.families[0]).filter(|&source| source != id && is_view_of_barren(named, url));
        let mut news = 0;
        self.known.reserve(features.features.len() / 2);
        for &feature in &features.features {
            if self.known.insert(feature ^ id)
                && !self.fading.contains(&(feature ^ id))
                && source.is_none_or(|source| !self.knows(feature ^ source))
            {
                news += weight_of(feature);
            }
        }
        if let Some(Table { rows, pairs }) = &features.table {
            // Among other rows, other figures are only another selection from one list.
            let has_same_rows = !self.known.insert(rows ^ id);
            let new_pairs = pairs.iter().filter(|&pair| self.known.insert(pair ^ id));
            news += new_pairs.map(|&pair| weight_of(pair)).sum::<u32>() * u32::from(has_same_rows);
        }
        let fruitful = news >= ENOUGH || features.form == Form::Trusted;
        let family = self.families.entry(id).or_default();
        family.fetched += 1;
        family.streak = if fruitful { family.streak + 1 } else { 0 };
        if fruitful {
            (family.fruitful, family.run) = (family.fruitful + 1, 0);
            self.credit(named.lineage);
        } else if features.form != Form::File {
            family.run += 1;
        }
        let [parent, grandparent] = named.lineage.families;
        Lineage {
            families: [id, if parent == id { grandparent } else { parent }],
            barren: !fruitful,
            ..Lineage::default()
        }
    }

    /// Looks for a session id in the address of a page that was just weighed.
    pub fn learn_session(&mut self, url: &Url, is_barren: bool, found: &[Discovery]) {
        for token in sessions::tokens(url) {
            if !self.known.insert(token.page()) || self.fading.contains(&token.page()) {
                self.sessions.note_repeat(&token, is_barren, found);
            }
        }
    }

    /// Where a URL has a session id, if its page was already fetched under another.
    fn copy_by_session<'a>(&self, url: &'a Url) -> Option<&'a str> {
        if self.sessions.is_empty() {
            return None;
        }
        let copy =
            sessions::tokens(url).find(|token| self.sessions.is_known(token) && self.knows(token.page()));
        copy.map(|token| token.place)
    }

    /// Whether a long page at this URL may be taken for fruitful unread, which saves a tenth of the CPU time.
    /// Never with a query: filters are found out only if all that they select from was read.
    pub fn trusts(&self, named: Provenance, url: &Url) -> bool {
        let family = || self.families.get(&self.family_of(url, named.want));
        let passes = |streak: u32| {
            streak > TRUST && !streak.is_multiple_of(if streak > DEEP_TRUST { DEEP_TRUST } else { TRUST })
        };
        url.query().is_none() && family().is_some_and(|family| passes(family.streak))
    }

    /// Revives the families whose pages led to something new.
    pub fn credit(&mut self, lineage: Lineage) {
        for id in lineage.families {
            if let Some(family) = self.families.get_mut(&id) {
                family.run = 0;
            }
        }
    }

    pub fn note_queued(&mut self, named: Provenance, url: &Url) {
        let id = self.family_of(url, named.want);
        if let Some(family) = self.families.get_mut(&id).filter(|_| named.lineage.families[0] == id) {
            family.bred += 1;
        }
    }

    /// Whether another URL has lately given a page of this likeness.
    pub fn answered_alike(&mut self, url: &Url, likeness: u32) -> bool {
        let address = xxh3_64(without_index(url.path()).as_bytes())
            ^ url.query().map_or(0, |query| xxh3_64(query.as_bytes()));
        let alike = self.recent.iter().any(|&(other, at)| other == likeness && at != address);
        self.recent.truncate(RECENT_PAGES - 1);
        self.recent.push_front((likeness, address));
        alike
    }

    pub fn judge(&mut self, named: Provenance, url: &Url, vouched: bool, was_put_back: bool) -> Judgement {
        if let Some(place) = self.copy_by_session(url) {
            return Judgement::Drop(Trap::Session { after: place.chars().take(100).collect() });
        }
        let id = self.family_of(url, named.want);
        let Some(family) = self.families.get_mut(&id) else { return Judgement::Fetch };
        let name = || family::name(url, named.want == Want::Embed);
        let barren = family.run >= (16 + family.fruitful).clamp(*PATIENCE.start(), *PATIENCE.end());
        // Views count whichever family named them, or those of old revisions would overtake the real pages.
        let swelling = (named.lineage.families[0] == id || is_view(named, url))
            && family.bred >= SWELLING_FROM.max(family.fetched * 3 / 2);
        if was_put_back && barren && !vouched {
            Judgement::Drop(Trap::Barren { family: name(), run: family.run })
        } else if !was_put_back && (barren || swelling && named.want != Want::Embed) {
            let noticed = std::mem::replace(&mut family.noticed[usize::from(barren)], true);
            Judgement::PutBack { swelling: !barren, news: (!noticed).then(name) }
        } else if !was_put_back && !vouched && is_view_of_barren(named, url) {
            // Or each real page of the family would revive the views of all the others.
            Judgement::PutBack { swelling: false, news: None }
        } else {
            Judgement::Fetch
        }
    }

    pub fn weight(&self) -> usize {
        400 + self.families.allocation_size() + self.known.allocation_size() + self.fading.allocation_size()
    }
}
