//! A URL on its way through the frontier.

use messor_judge::{Lineage, Provenance, released_key, seen_key};
use messor_model::{Call, Method, Moment, ReferrerPolicy, Role, Want};
use url::Url;
use xxhash_rust::xxh3::xxh3_64_with_seed;

use crate::shelf::{Result, ShelfError};

/// Heritrix's limit on the hops that a log line spells out.
pub(crate) const HOPS_SHOWN: usize = 50;
/// Each entry has a copy of its seed, or of this much of it.
const LONGEST_SEED: usize = 300;

/// How soon a URL is due within its site.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Rank {
    Urgent,
    #[default]
    Sure,
    Guessed,
}

/// Each call to a URL is a request of its own.
pub(crate) fn key_of(url: &Url, call: Option<&Call>) -> u64 {
    let key = seen_key(url);
    call.map_or(key, |call| xxh3_64_with_seed(&call.distinction(), key))
}

/// What else bears on how a URL is asked for.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Manner {
    /// Whether a redirect on the way set a cookie.
    pub(crate) cookie_set: bool,
    pub referrer: ReferrerPolicy,
    pub(crate) is_by_form: bool,
    /// Whether it lies behind a choice of language or look, and so has cookies apart from the site's other pages.
    pub is_apart: bool,
    /// Whether its page had so little else that it may be a gate.
    pub is_from_bare_page: bool,
    /// For a page that awaits the browser: whether it has proved to be an action's or a view.
    pub is_view: bool,
}

/// A URL and how the harvest came to it.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Entry {
    pub url: String,
    /// The URL that named it; empty for a seed.
    pub via: String,
    pub want: Want,
    pub role: Role,
    /// Requests made for it so far.
    pub tries: u8,
    /// How the browser found it; empty if it did not.
    pub how: String,
    pub call: Option<Box<Call>>,
    /// The page that needs it, where that is not `via`, with a playlist's variables for a fragment. For a root's
    /// probe, where the seed moved.
    pub(crate) page: String,
    /// The site whose quotas it counts against, where that is not its own.
    pub(crate) payer: String,
    /// Its last hops, and after a space the seed that they start from.
    pub(crate) hops: String,
    pub(crate) hops_dropped: u32,
    pub(crate) links: u16,
    /// Hops since the last link, and how many of those were outside the scope.
    pub(crate) since_link: u8,
    pub(crate) outside: u8,
    /// The keys of the redirects that led straight here.
    pub(crate) redirects: Vec<u64>,
    pub manner: Manner,
    /// For a bare host name: how many spellings are left to try.
    pub(crate) spellings: u8,
    pub(crate) rank: Rank,
    pub(crate) lineage: Lineage,
    pub(crate) not_before: Moment,
    /// Whether an earlier try brought part of it.
    pub(crate) partial: bool,
    /// Whether it stands behind another site's entry for the same embed, in case that site cannot pay.
    pub(crate) standby: bool,
}

impl Entry {
    /// The way from the seed in Heritrix's letters; empty for a seed.
    pub fn hop_path(&self) -> String {
        match self.hops_dropped {
            0 => self.last_hops().to_owned(),
            dropped => format!("{dropped}+{}", self.last_hops()),
        }
    }

    pub(crate) fn last_hops(&self) -> &str {
        self.hops.split_once(' ').map_or(&self.hops, |(hops, _)| hops)
    }

    /// Whether it is a page far back in a calendar, which nothing has named.
    pub(crate) fn is_leap(&self) -> bool {
        self.want == Want::Link && self.last_hops().ends_with('I')
    }

    /// The seed that it was reached from; empty if none is known.
    pub fn seed(&self) -> &str {
        match self.hops.split_once(' ') {
            Some((_, seed)) => seed,
            None if self.hops.is_empty() && self.want == Want::Seed => {
                self.url.get(..LONGEST_SEED).unwrap_or(&self.url)
            }
            None => "",
        }
    }

    /// The page against which a script's URLs resolve; empty for a seed.
    pub fn page(&self) -> &str {
        if self.page.is_empty() { &self.via } else { &self.page }
    }

    /// Whether a Flash movie names it, which loads its files through its page.
    pub(crate) fn is_from_movie(&self) -> bool {
        self.via.split('?').next().is_some_and(|path| path.ends_with(".swf") || path.ends_with(".SWF"))
    }

    pub fn method(&self) -> Method {
        Call::method_of(self.call.as_deref())
    }

    pub(crate) fn provenance(&self) -> Provenance<'_> {
        Provenance {
            want: self.want,
            via: &self.via,
            role: self.role,
            is_urgent: self.rank == Rank::Urgent,
            redirects: self.redirects.len(),
            lineage: self.lineage,
        }
    }

    pub(crate) fn hop_count(&self) -> u32 {
        self.hops_dropped.saturating_add(self.last_hops().len() as u32)
    }

    pub(crate) fn key(&self, url: &Url) -> u64 {
        match (self.lineage.has_released_key, self.call.as_deref()) {
            (false, call) => key_of(url, call),
            (true, None) => released_key(url),
            (true, Some(post)) => xxh3_64_with_seed(&post.body, released_key(url)),
        }
    }

    pub(crate) fn parsed(&self) -> Result<Url> {
        Url::parse(&self.url).map_err(|error| ShelfError(format!("{:?} is queued: {error}", self.url)))
    }

    /// The entry for a URL that this one names, with no limit counted yet.
    pub(crate) fn child(&self, url: &Url, hop: char, want: Want) -> Self {
        let (last, seed) = (self.last_hops(), self.seed());
        let dropped = (last.len() + 1).saturating_sub(HOPS_SHOWN);
        let mut hops = String::with_capacity(last.len() + 2 + seed.len());
        hops.push_str(&last[dropped..]);
        hops.push(hop);
        hops.extend((!seed.is_empty()).then_some([" ", seed]).into_iter().flatten());
        Self {
            url: url.as_str().to_owned(),
            via: self.url.clone(),
            want,
            hops,
            hops_dropped: self.hops_dropped.saturating_add(dropped as u32),
            links: self.links,
            manner: Manner { is_apart: self.manner.is_apart, ..Manner::default() },
            ..Self::default()
        }
    }

    /// A copy whose URLs end after `length` bytes, with a mark that no whole URL has.
    pub(crate) fn abridged(&self, length: usize) -> Self {
        let cut = |url: &str| match url.get(..length) {
            Some(start) if url.len() > length => format!("{start}#cut"),
            _ => url.to_owned(),
        };
        Self { url: cut(&self.url), via: cut(&self.via), page: cut(&self.page), ..self.clone() }
    }

    /// An entry for the log alone, about something that was done with this one.
    pub fn aside(&self, name: String) -> Self {
        Self {
            url: name,
            via: self.url.clone(),
            hops: format!("{}I {}", self.hop_path(), self.seed()),
            ..Self::default()
        }
    }

    pub(crate) fn is_probe(&self) -> bool {
        self.want.is_probe()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_hop_path_is_shortened_as_heritrix_does() {
        let url = Url::parse("http://a.test/").unwrap();
        let last = (0..61).fold(Entry::default(), |entry, _| entry.child(&url, 'L', Want::Link));
        assert_eq!(last.child(&url, 'E', Want::Embed).hop_path(), format!("12+{}E", "L".repeat(49)));
    }
}
