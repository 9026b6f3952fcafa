//! One URL, and what became of it.

use messor_frontier::Entry;
use messor_model::{Cause, Outcome};
use url::Url;

use super::{Id, Mention, Visit, sitemaps};
use crate::page::{ParsedPage, Way};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    Other,
    Html,
    Sitemap,
    Feed,
    Media,
    Image,
    Style,
    Script,
    Font,
    Document,
}

/// Why a URL that answers is no page of its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Sham {
    Trap,
    Soft404,
    Copy,
    Beacon,
}

pub(crate) struct Resource {
    /// With no session id.
    pub(crate) url: Url,
    /// How the harvest came to it, once it has an outcome.
    pub(crate) entry: Option<Box<Entry>>,
    pub(crate) status: Option<u16>,
    /// Why there is no response.
    pub(crate) outcome: Option<Outcome>,
    pub(crate) block: Option<&'static str>,
    pub(crate) kind: Kind,
    pub(crate) mentions: Vec<Mention>,
    /// What its markup names once more, how, and in which line. Sorted by what is named.
    pub(crate) repeats: Vec<(Id, Way, u32)>,
    /// The first URL of each path that its forms lead to.
    pub(crate) behind_forms: Vec<Url>,
    pub(crate) page: Option<Box<ParsedPage>>,
    pub(crate) visit: Option<Box<Visit>>,
    pub(crate) sham: Option<Sham>,
    pub(crate) is_barren: bool,
    pub(crate) is_noindex: bool,
    pub(crate) is_linked: bool,
    pub(crate) is_framed: bool,
    pub(crate) is_listed: bool,
    /// Markup or a style sheet embeds it.
    pub(crate) is_plainly_embedded: bool,
    /// The browser asked for it.
    pub(crate) is_loaded: bool,
    /// A script put it in the address bar without leaving the page.
    pub(crate) is_route: bool,
    pub(crate) is_icon: bool,
    /// Why no reader sees the links to it.
    pub(crate) obstacle: Option<String>,
    /// Why robots.txt forbids it, and the number and pattern of the line that does.
    pub(crate) objection: Option<String>,
    pub(crate) forbidding: Option<(u32, String)>,
    /// How the server treats a crawler worse than a browser here.
    pub(crate) discrimination: Option<String>,
    /// Its `<lastmod>`.
    pub(crate) changed: Option<String>,
    /// For a sitemap: what is wrong with the file.
    pub(crate) faults: Vec<sitemaps::Fault>,
    /// For a sitemap that lists pages and can be read.
    pub(crate) notation: Option<sitemaps::Notation>,
}

impl Resource {
    pub(super) fn new(url: Url) -> Self {
        Self {
            url,
            entry: None,
            status: None,
            outcome: None,
            block: None,
            kind: Kind::Other,
            mentions: Vec::new(),
            repeats: Vec::new(),
            behind_forms: Vec::new(),
            page: None,
            visit: None,
            sham: None,
            is_barren: false,
            is_noindex: false,
            is_linked: false,
            is_framed: false,
            is_listed: false,
            is_plainly_embedded: false,
            is_loaded: false,
            is_route: false,
            is_icon: false,
            obstacle: None,
            objection: None,
            forbidding: None,
            discrimination: None,
            changed: None,
            faults: Vec::new(),
            notation: None,
        }
    }

    pub(crate) fn is_ok(&self) -> bool {
        matches!(self.status, Some(200..300)) && self.block.is_none()
    }

    /// Whether it was left unfetched for a limit of the audit's.
    pub(crate) fn is_unchecked(&self) -> bool {
        self.status.is_none() && matches!(self.outcome, Some(Outcome::Quota(_) | Outcome::MaxHops(_)))
    }

    pub(crate) fn is_in_scope(&self) -> bool {
        self.entry.as_ref().is_some_and(|entry| entry.is_in_scope())
    }

    /// Its markup, if it is one of the site's pages and not a fragment that a script fetches.
    pub(crate) fn own_page(&self) -> Option<&ParsedPage> {
        self.page
            .as_deref()
            .filter(|_| self.is_ok() && self.is_in_scope() && (self.is_linked || self.is_framed))
    }

    pub(crate) fn redirect(&self) -> Option<Id> {
        self.mentions.iter().find(|mention| mention.way == Way::Redirect).map(|mention| mention.to)
    }

    /// What shows that it is dead. A demand to log in or to slow down does not.
    pub(crate) fn death(&self) -> Option<String> {
        match (self.status, &self.outcome) {
            _ if self.discrimination.is_some() || self.block.is_some() => None,
            (Some(401 | 402 | 403 | 405 | 407 | 429 | 451), _) => None,
            (Some(status @ 400..600), _) => Some(format!("answers with status {status}")),
            (None, Some(Outcome::Failed { cause, .. } | Outcome::Unreached(cause))) => match cause {
                Cause::NoSuchHost
                | Cause::Connect(_)
                | Cause::Lost(_)
                | Cause::Timeout
                | Cause::RedirectChain => Some(format!("cannot be fetched: {cause}")),
                _ => None,
            },
            _ => None,
        }
    }
}
