//! All that is known of the audited site: a graph of URLs and their mentions.

mod judging;
mod reach;
mod reading;
mod resource;
mod robots;
mod sitemaps;
mod traps;
mod visit;

use std::collections::{HashMap, HashSet};
use std::ops::{Index, IndexMut};
use std::rc::Rc;

use messor_judge::seen_key;
use messor_model::{domain_name, site_name};
use url::{Position, Url};

use crate::page::{Tag, Way};
pub(crate) use reach::Reach;
pub(crate) use resource::{Kind, Resource, Sham};
pub(crate) use robots::RobotsFiles;
pub(crate) use sitemaps::{MAX_BYTES, MAX_ENTRIES, MAX_URL, NAMESPACE, Notation, location};
pub(crate) use traps::Trap;
pub(crate) use visit::{Passage, Visit};

/// A place in [`Site::resources`].
pub(crate) type Id = usize;

/// What makes a script bring something.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Trigger {
    Load,
    Scroll,
    Click(Rc<Tag>),
}

pub(crate) struct Mention {
    pub(crate) to: Id,
    pub(crate) way: Way,
    pub(crate) tag: Rc<Tag>,
    /// 0 if it is not known.
    pub(crate) line: u32,
    /// `None` if a crawler without scripts sees it.
    pub(crate) trigger: Option<Trigger>,
}

#[derive(Default)]
pub(crate) struct Site {
    pub(crate) resources: Vec<Resource>,
    ids: HashMap<u64, Id>,
    tags: HashSet<Rc<Tag>>,
    pub(crate) seed: Option<Id>,
    pub(crate) robots: RobotsFiles,
    /// The name under which robots.txt and `noindex` address the audit.
    pub(crate) agent: String,
    pub(crate) traps: Vec<Trap>,
    /// Pages, each with the first of its links that carries a session id.
    pub(crate) session_links: Vec<(Id, Url)>,
    /// Made-up URLs that were answered with a page, each with where it ended and that page's words.
    pub(crate) answered_probes: Vec<(Url, Url, String)>,
    /// Pages, each with its pictures with and without scripts.
    pub(crate) pictures: Vec<(Id, [Vec<u8>; 2])>,
    /// Whether limits left URLs unfetched.
    pub(crate) is_partial: bool,
    pub(crate) has_browser: bool,
    pub(crate) checks_other_sites: bool,
}

impl Index<Id> for Site {
    type Output = Resource;

    fn index(&self, id: Id) -> &Resource {
        &self.resources[id]
    }
}

impl IndexMut<Id> for Site {
    fn index_mut(&mut self, id: Id) -> &mut Resource {
        &mut self.resources[id]
    }
}

impl Site {
    pub(crate) fn new(agent: &str) -> Self {
        Self { agent: agent.to_owned(), ..Self::default() }
    }

    pub(crate) fn find(&self, url: &Url) -> Option<Id> {
        self.ids.get(&seen_key(url)).copied()
    }

    pub(crate) fn id(&mut self, url: &Url) -> Id {
        *self.ids.entry(seen_key(url)).or_insert_with(|| {
            self.resources.push(Resource::new(traps::without_session(url)));
            self.resources.len() - 1
        })
    }

    pub(crate) fn all(&self) -> impl Iterator<Item = (Id, &Resource)> {
        self.resources.iter().enumerate()
    }

    pub(crate) fn mention(&mut self, from: Id, mut mention: Mention) {
        mention.tag = self.tags.get(&mention.tag).cloned().unwrap_or(mention.tag);
        self.tags.insert(mention.tag.clone());
        let is_redirect = mention.way == Way::Redirect;
        let (source_is_linked, source_is_framed) = (self[from].is_linked, self[from].is_framed);
        let target = &mut self[mention.to];
        target.is_linked |=
            matches!(mention.way, Way::Link | Way::HiddenLink | Way::LinkTag | Way::PagingTag | Way::Listed)
                || is_redirect && source_is_linked;
        target.is_framed |= mention.way == Way::Frame || is_redirect && source_is_framed;
        target.is_plainly_embedded |= mention.trigger.is_none() && (mention.way.embeds() || is_redirect);
        self[from].mentions.push(mention);
    }

    /// Where its redirects end; `None` if they never do.
    pub(crate) fn end_of(&self, id: Id) -> Option<Id> {
        self.chain(id).find(|&at| self[at].redirect().is_none())
    }

    /// The URL, and those that it redirects to in turn.
    pub(crate) fn chain(&self, id: Id) -> impl Iterator<Item = Id> {
        std::iter::successors(Some(id), |&at| self[at].redirect()).take(25)
    }

    pub(crate) fn target(&self, id: Id) -> Id {
        self.end_of(id).unwrap_or(id)
    }

    pub(crate) fn home(&self) -> Id {
        self.target(self.seed.unwrap_or_default())
    }

    /// The folder that is audited.
    pub(crate) fn folder(&self) -> Url {
        let (home, seed) = (&self[self.home()].url, &self[self.seed.unwrap_or_default()].url);
        let path = if site_name(home) == site_name(seed) { seed.path() } else { home.path() };
        let mut folder = home.clone();
        folder.set_path(&path[..=path.rfind('/').unwrap_or_default()]);
        folder.set_query(None);
        folder
    }

    /// Whether the owner marks it as no content, like an editor or a basket. A staging site marks all pages so.
    pub(crate) fn is_sidelined(&self, id: Id) -> bool {
        self[id].is_noindex && !self[self.home()].is_noindex
    }

    pub(crate) fn is_off_site(&self, url: &Url) -> bool {
        domain(url) != domain(&self[self.home()].url)
    }

    /// A URL as the owner would write it.
    pub(crate) fn short<'a>(&self, url: &'a Url) -> &'a str {
        let is_here = url[..Position::BeforePath] == self[self.home()].url[..Position::BeforePath];
        if is_here && !url.path().starts_with("//") { &url[Position::BeforePath..] } else { url.as_str() }
    }

    pub(crate) fn name(&self, id: Id) -> &str {
        self.short(&self[id].url)
    }
}

pub(crate) fn domain(url: &Url) -> &str {
    domain_name(site_name(url))
}
