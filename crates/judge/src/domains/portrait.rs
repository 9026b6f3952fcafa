//! What one site's first pages show of its kind.

use messor_model::{Key, path_and_query, site_name};
use thin_vec::ThinVec;
use url::Url;
use xxhash_rust::xxh3::xxh3_64;

use super::crowd::{CROWD, Member};
use super::{Crowd, Glimpse, Trial, is_file};
use crate::features::mix;

/// Pages whose prints are kept.
const PRINTS: usize = 48;
/// Equal pages that prove an alias: if they name the main site; if they are the same to the letter; and if they show
/// their host's name, as the sites of a chain of shops might.
const TO_MATCH: [usize; 3] = [8, 16, 32];
/// The pictures and the files whose prints are kept, and the files that an alias must show.
const EMBEDS: usize = 16;
const FILES: usize = 8;
const FILES_TO_MATCH: usize = 4;
/// The pages of a full sample of what may be parked, and how many different ones a parked name may have.
const FULL_SAMPLE: u32 = 12;
const PARKED_PAGES: usize = 4;
/// What a page that names new pages and other sites adds to a site's streak: if those sites keep changing, and if not.
const STEPS: [u8; 2] = [8, 1];
const STREAK_TO_TRY: u8 = 32;
/// Pages in a row that name little but new pages and new hosts. No blog has so many.
const SPRAWL: u8 = 16;
/// A site that has done nothing suspect in so many pages is trusted.
const PROBATION: u32 = 8;

/// What a page's links were to the harvest.
#[derive(Clone, Copy, Debug, Default)]
pub struct Links {
    pub own: u32,
    pub own_and_new: u32,
    /// Hashes of the other sites in scope that it names, and of those among them that are subdomains; 0 for none.
    pub others: u32,
    pub subdomains: u32,
}

/// How a site compares with one that it may be an alias of.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Likeness {
    Differs,
    /// This many pages are equal, which is too few. `is_ahead` if more of its own would not help.
    SoFar {
        pages: usize,
        is_ahead: bool,
    },
    Proven {
        pages: usize,
    },
}

/// Every site in memory has one, and most of its lists are empty.
#[derive(Clone, Debug, Default)]
pub struct Portrait {
    /// Its pages so far, up to some millions.
    pub pages: u32,
    /// The hash of each of the first pages' paths, with its print.
    pub(super) prints: ThinVec<(u32, u32)>,
    /// The same for the content of its first pictures, and of the first files that it links to.
    pub(super) embeds: ThinVec<(u32, u32)>,
    pub(super) files: ThinVec<(u32, u32)>,
    /// Those of its home page; 0 if it has none, or none that could be parked.
    pub(super) home_print: u64,
    pub(super) home_template: u64,
    pub(super) link_count: u32,
    pub(super) link_shapes: u32,
    pub(super) shows_host: bool,
    /// The other site that its home page names as its own place.
    pub canonical: Option<Box<str>>,
    /// For a home page that could be parked: the answers to its links, and the other pages among them.
    pub(super) sample: u32,
    pub(super) other_pages: ThinVec<u32>,
    pub(super) has_content: bool,
    /// Whether it is among the first of its crowd, and has told that of its sample, and of its content.
    pub(super) is_pioneer: bool,
    pub(super) has_told_sample: bool,
    pub(super) has_told_content: bool,
    pub trial: Trial,
    /// The phrases that its made-up pages share.
    pub(super) notice: ThinVec<u32>,
    pub(super) streak: u8,
    pub(super) sprawl: u8,
    pub(super) last_others: (u32, u32),
    pub has_begun: bool,
    pub is_seeded: bool,
    /// Whether its domain knows how its trial, or its probation, has ended.
    pub has_told_conduct: bool,
    pub has_told_generating: bool,
    /// A hash of its address; 0 until it has answered.
    pub address: u32,
    /// The domain of the site that named it, if that makes up its pages.
    pub named_by: Option<Key>,
    /// Whether its name is made up for a trial.
    pub is_made_up: bool,
    /// Whether it is in scope only since a seed of another name redirects to its front page, or to another page; and
    /// whether it is a seed that leads to such a front page, or to any page abroad.
    pub is_guest: bool,
    pub has_lodger: bool,
    pub leads_to_guest: bool,
    pub leads_abroad: bool,
    /// How often it has waited for other sites' evidence.
    pub waits: u8,
    /// The language of most of its pages, and by how many that leads.
    pub language: String,
    pub(super) language_lead: u32,
    /// For a site outside the scope: whether its home page is asked for, and the title of that.
    pub is_looked_at: bool,
    pub title: String,
}

impl Portrait {
    pub fn wants_glimpses(&self) -> bool {
        self.prints.len() < PRINTS && self.pages < 4 * PRINTS as u32
            || matches!(self.trial, Trial::AwaitsLikeness(_))
    }

    pub fn note_language(&mut self, code: &str) {
        if self.language_lead == 0 {
            code.clone_into(&mut self.language);
        }
        self.language_lead =
            if self.language == code { self.language_lead.saturating_add(1) } else { self.language_lead - 1 };
    }

    pub fn has_home(&self) -> bool {
        self.home_print != 0
    }

    /// The key of the sites with the very same home page.
    pub fn twins(&self) -> Option<Key> {
        self.has_home().then_some(Key(self.home_print))
    }

    /// That of the domains whose home pages differ from it by their names at most, while it may be parked.
    pub fn lookalikes(&self) -> Option<Key> {
        (self.home_template != 0).then_some(Key(self.home_template))
    }

    /// Gives what its twins and its lookalikes are to learn. Only a domain's own name can be parked.
    pub fn note_home(&mut self, url: &Url, page: &Glimpse, is_domain: bool) -> [Crowd; 2] {
        let site = site_name(url);
        self.home_print = page.print | 1 << 32;
        self.home_template = if page.is_small && is_domain { mix(page.template, 1) | 1 << 32 } else { 0 };
        (self.link_count, self.link_shapes, self.shows_host) =
            (page.link_count, page.link_shapes, page.shows_host);
        self.has_content |= page.links_to_files;
        self.canonical = page.canonical.clone().filter(|other| **other != *site);
        let claim =
            if page.canonical.is_some() { 0 } else { 2 - u8::from(page.shows_label || page.shows_host) };
        let main = Member { claim, length: site.len() as u8, site: site.to_owned() };
        let home = |is_named: bool| Crowd { homes: 1, named_homes: is_named.into(), ..Crowd::default() };
        let twin = Crowd { main: Some(main).filter(|_| self.canonical.is_none()), ..home(page.shows_host) };
        [twin, home(page.shows_host || page.shows_label)]
    }

    /// `lookalikes` counts it already.
    pub fn join(&mut self, lookalikes: &Crowd) {
        self.is_pioneer = lookalikes.homes <= CROWD + 1;
    }

    /// For the answer to a link or a seed; `None` is an error or a redirect. Only its own links make its sample.
    pub fn note_page(&mut self, url: &Url, page: Option<&Glimpse>, is_own_link: bool) {
        self.sample += u32::from(self.has_home() && is_own_link);
        let Some(page) = page else { return };
        self.trial = self.trial.after_real(self.notice.iter().all(|phrase| page.phrases.contains(phrase)));
        if self.prints.len() < PRINTS {
            self.prints.push((xxh3_64(path_and_query(url).as_bytes()) as u32, page.print as u32));
        }
        let other = mix(page.template, page.figures) as u32;
        let is_other = self.has_home() && mix(page.template, 1) | 1 << 32 != self.home_template;
        if self.home_template != 0 && !self.has_content && is_other && !self.other_pages.contains(&other) {
            self.other_pages.push(other);
        }
        self.has_content |= page.links_to_files || self.other_pages.len() > PARKED_PAGES;
    }

    /// Sites from one program may differ in nothing but their pictures and files. Code may differ by a host's name alone.
    pub fn note_file(&mut self, url: &Url, digest: u32, is_linked: bool) {
        let is_code = [".css", ".js", ".mjs", ".json", ".xml", ".webmanifest"]
            .iter()
            .any(|ending| url.path().ends_with(ending));
        let (kept, most) = if is_linked { (&mut self.files, FILES) } else { (&mut self.embeds, EMBEDS) };
        if kept.len() < most && is_file(url) && !is_code {
            kept.push((xxh3_64(path_and_query(url).as_bytes()) as u32, digest));
        }
    }

    pub fn lacks_files_to_compare(&self) -> bool {
        self.files.len() < FILES_TO_MATCH
    }

    /// For a file that a link leads to, a sitemap, or what a script has fetched.
    pub fn note_content(&mut self) {
        self.has_content = true;
    }

    /// What its lookalikes have yet to learn of it. `is_over` is whether it has nothing more to fetch.
    pub fn take_news(&mut self, lookalikes: &Crowd, is_over: bool) -> Option<Crowd> {
        let is_odd =
            lookalikes.sampled >= CROWD && !self.other_pages.iter().all(|page| lookalikes.shares(*page));
        if self.has_content || is_odd && !self.has_told_sample {
            self.has_content = true;
            let is_news = !std::mem::replace(&mut self.has_told_content, true);
            return is_news.then(|| Crowd { real: 1, ..Crowd::default() });
        }
        let is_due = (is_over || self.sample >= FULL_SAMPLE) && lookalikes.sampled < CROWD;
        (is_due && !std::mem::replace(&mut self.has_told_sample, true)).then(|| Crowd {
            sampled: 1,
            link_shapes: self.link_shapes,
            pages: self.other_pages.iter().map(|page| (*page, 1)).collect(),
            ..Crowd::default()
        })
    }

    pub fn may_be_parked(&self) -> bool {
        self.home_template != 0 && !self.has_told_content
    }

    pub fn is_parked(&self, lookalikes: &Crowd) -> bool {
        lookalikes.is_parked() && self.is_like(lookalikes)
    }

    /// Whether it has shown nothing that they lack.
    pub fn is_like(&self, lookalikes: &Crowd) -> bool {
        !self.has_content
            && lookalikes.sampled >= CROWD
            && self.other_pages.iter().all(|page| lookalikes.shares(*page))
    }

    /// Whether enough of its links were tried. A check will do only for those that led nowhere on the sampled sites: an
    /// owner may have filled any one page of a template. Dead links are a template's too, since those of a parking page work.
    pub fn has_sample(&self, lookalikes: &Crowd, has_dead_links: bool) -> bool {
        let is_known = (lookalikes.sampled == 0 || lookalikes.link_shapes == self.link_shapes)
            && lookalikes.pages.is_empty()
            && !has_dead_links;
        self.sample >= if is_known { FULL_SAMPLE.min(1 + self.link_count / 8) } else { FULL_SAMPLE }
    }

    /// Whether it should leave it to the first of its crowd to show what they have.
    pub fn awaits(&self, lookalikes: &Crowd) -> bool {
        let has_done_its_part =
            if self.is_pioneer { self.has_told_sample } else { self.has_sample(lookalikes, false) };
        lookalikes.homes >= CROWD && lookalikes.is_being_sampled() && has_done_its_part && !self.has_content
    }

    /// Whether a site that is too small for a sample, and has no other pages than its twins, is one with them.
    /// Unrelated apps share a shell.
    pub fn is_telling(&self, twins: &Crowd) -> bool {
        self.canonical.is_some()
            || twins.has_owner()
            || self.prints.iter().any(|(_, print)| *print != self.home_print as u32)
    }

    pub fn has_enough_to_compare(&self) -> bool {
        self.prints.len() >= TO_MATCH[0]
    }

    pub fn compare(&self, main: &Self) -> Likeness {
        let differ = |own: &[(u32, u32)], theirs: &[(u32, u32)]| {
            own.iter().any(|own| theirs.iter().any(|other| other.0 == own.0 && other.1 != own.1))
        };
        if differ(&self.embeds, &main.embeds) || differ(&self.files, &main.files) {
            return Likeness::Differs;
        }
        let mut pages = 0;
        for (path, print) in &self.prints {
            match main.prints.iter().find(|(other, _)| other == path) {
                Some((_, other)) if other != print => return Likeness::Differs,
                found => pages += usize::from(found.is_some()),
            }
        }
        let needed = TO_MATCH[if self.canonical.is_some() { 0 } else { 1 + usize::from(self.shows_host) }];
        match pages {
            _ if main.canonical.is_some() || main.has_home() && main.home_print != self.home_print => {
                Likeness::Differs
            }
            _ if pages >= needed => Likeness::Proven { pages },
            _ if !self.wants_glimpses() && !main.wants_glimpses() => Likeness::Differs,
            _ => Likeness::SoFar { pages, is_ahead: self.prints.len() >= needed.max(main.prints.len() + 1) },
        }
    }

    /// Tells whether a trial is due. `is_subdomain` is whether it is one that was found by a link.
    pub fn note_links(&mut self, links: Links, is_subdomain: bool) -> bool {
        let last = std::mem::replace(&mut self.last_others, (links.others, links.subdomains));
        self.streak = match links.own_and_new > 0 && links.others != 0 {
            true => self.streak.saturating_add(STEPS[usize::from(links.others == last.0)]),
            false => self.streak / 2,
        };
        let sprawls = links.own_and_new >= 2
            && links.own_and_new * 4 >= links.own * 3
            && ![0, last.1].contains(&links.subdomains);
        self.sprawl = if sprawls { self.sprawl.saturating_add(1) } else { 0 };
        if self.sprawls() && is_subdomain {
            self.trial = Trial::Generates;
        }
        self.streak >= STREAK_TO_TRY
    }

    /// Tells whether it was not tried before.
    pub fn begin_trial(&mut self) -> bool {
        let is_new = self.trial == Trial::Untried;
        self.trial = if is_new { Trial::AwaitsFirst } else { self.trial };
        is_new
    }

    pub fn note_made_up(&mut self, page: Option<&Glimpse>) {
        let phrases = page.map_or(&[][..], Glimpse::phrases);
        match self.trial {
            Trial::AwaitsFirst => self.notice = phrases[..].into(),
            Trial::AwaitsSecond(_) | Trial::AwaitsFirstAgain(_) => {
                self.notice.retain(|phrase| phrases.contains(phrase))
            }
            _ => return,
        }
        self.trial = match self.trial.after(page) {
            Trial::Generates if !self.notice.is_empty() => Trial::AwaitsLikeness(0),
            trial => trial,
        };
    }

    /// For the home page of a made-up host, which is asked for twice. Gives what its domain is to learn, once that is known.
    pub fn note_made_up_home(&mut self, page: Option<&Glimpse>) -> Option<u32> {
        let print = page
            .filter(|page| page.other_sites != 0)
            .map_or(0, |page| mix(page.template, page.other_sites.into()) | 1);
        match std::mem::replace(&mut self.home_print, print) {
            0 if print != 0 => None,
            first => Some(if first == print { print as u32 } else { 0 }),
        }
    }

    /// A directory of sites may do so too, so it counts only where the hosts that it names do the same.
    pub fn sprawls(&self) -> bool {
        self.sprawl >= SPRAWL
    }

    pub fn generates(&self) -> bool {
        self.trial == Trial::Generates
    }

    /// Whether it may yet turn out to make up its pages.
    pub fn is_on_probation(&self) -> bool {
        let is_tried = (self.trial.awaited().is_some() || matches!(self.trial, Trial::AwaitsLikeness(_)))
            && self.pages < 4 * PROBATION;
        !self.generates()
            && (is_tried
                || self.sprawl > 1
                || self.trial == Trial::Untried && self.streak > 0 && self.pages < PROBATION)
    }

    /// Whether it has shown enough to be trusted, although it has more to fetch.
    pub fn is_sound(&self) -> bool {
        !self.generates()
            && !self.is_on_probation()
            && (self.pages >= PROBATION || self.trial == Trial::Sound)
    }
}
