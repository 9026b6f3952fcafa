//! Resolves the references that scanners report, and keeps each URL once with its strongest kind.
//!
//! A reference already seen against the same base is not resolved again. References that inherit the
//! base's path have an allowance apart from the others, so a long base cannot crowd those out.

use std::collections::hash_map::Entry;
use std::hash::BuildHasher;
use std::ops::Range;

use foldhash::quality::RandomState;
use foldhash::{HashMap, HashSet};
use messor_model::{LONGEST_URL, is_route, route_of};
use url::{Position, Url};

use crate::allowance::{self, Allowance};
use crate::reference::{Base, DELETING, MAX_URL, UNKNOWN, Use, is_path_relative};
use crate::{Extracted, Found, Kind, Role, ascii, hooks};

const MAX_LINKS: usize = 2_000_000;
const MAX_OTHER_LINKS: usize = 1000;
const TOO_MANY: &str = "too-many-links";

#[derive(Default)]
pub(crate) struct Collector {
    pub(crate) result: Extracted,
    pub(crate) robots_agent: String,
    pub(crate) finds_hooks: bool,
    pub(crate) allowance: Allowance,
    pub(crate) document_url_length: usize,
    /// If present, it takes every reference as it stands, and none is resolved.
    pub(crate) mentions: Option<Vec<(Range<usize>, String)>>,
    /// Which of the links the last `<a>` or `<link>` named.
    pub(crate) last_href: Option<usize>,
    /// Those that may hold a document, until they are scanned.
    pub(crate) data_urls: Vec<String>,
    /// How many tiles its pictures have given, repeats included.
    pub(crate) tiles: usize,
    hasher: RandomState,
    /// Indexes into the links, by randomly keyed hashes so that no text is copied.
    by_reference: HashMap<u64, Option<usize>>,
    by_url: HashMap<u64, usize>,
    /// URLs that are known to be posted to or to be only the start of a URL.
    not_guessed: HashSet<u64>,
    /// What references that start at a root have cost, and what those that inherit a path have.
    resolved_bytes: [usize; 2],
}

impl Collector {
    pub(crate) fn add(&mut self, reference: &str, span: Range<usize>, base: &Base, usage: Use) {
        if let Some(mentions) = &mut self.mentions {
            return mentions.push((span, reference.to_owned()));
        }
        let whole = reference.trim_ascii();
        if let Some(content) = ascii::strip_prefix(whole, "data:") {
            let is_document = ["text/", "image/svg", "application/x", "application/j"];
            let is_wanted = usage.kind != Kind::Guess
                && is_document.iter().any(|start| ascii::starts_with(content, start));
            return self.data_urls.extend(is_wanted.then(|| whole.to_owned()));
        }
        let reference = without_fragment(reference);
        // These only tell a reader's browser which program is to fetch the address.
        if let Some(rest) = ["webcal://", "webcals://", "feed://", "itpc://"]
            .iter()
            .find_map(|start| ascii::strip_prefix(reference, start))
        {
            return self.add(&format!("{}://{rest}", base.url.scheme()), span, base, usage);
        } else if reference.is_empty() {
            return;
        }
        let relative = base.is_document_path && is_path_relative(reference);
        let key = self.hasher.hash_one((base.id, reference));
        let index = match self.by_reference.get(&key) {
            Some(&index) => index,
            None if self.is_full_for(reference) => return self.note(TOO_MANY),
            None => {
                let index = self.resolve(reference, base).map(|url| self.insert(url, span.clone(), usage));
                self.by_reference.insert(key, index);
                if index.is_none() && usage.kind != Kind::Guess && reference.contains("://") {
                    self.add_other(reference, base, |url| {
                        url.has_host() && !url.scheme().starts_with("http")
                    });
                }
                index
            }
        };
        let Some(index) = index else { return };
        if usage.kind == Kind::Link && whole.split_once('#').is_some_and(|(_, fragment)| is_route(fragment)) {
            self.add_other(whole, base, |url| route_of(url).is_some());
        }
        if matches!(usage.context, "a/@href" | "link/@href") {
            self.last_href = Some(index);
        }
        let found = &mut self.result.links[index];
        found.relative &= relative;
        if usage.kind != Kind::Guess || found.kind == Kind::Guess {
            found.nofollow &= usage.nofollow;
        }
        // What is also a link may well be a page.
        let is_link = |kind| matches!(kind, Kind::Link | Kind::Listed);
        found.role = match (found.role, usage.role) {
            (Role::Any, Role::Data) if is_link(found.kind) => Role::Any,
            (Role::Data, Role::Any) if is_link(usage.kind) => Role::Any,
            (Role::Any, role) | (role, _) => role,
        };
        let is_plain_too = found.context == DELETING && usage.kind == Kind::Link;
        if strength(usage.kind) > strength(found.kind) || is_plain_too {
            (found.kind, found.context, found.span) = (usage.kind, usage.context, span);
            found.nofollow = usage.nofollow;
        }
    }

    fn add_other(&mut self, reference: &str, base: &Base, is_wanted: fn(&Url) -> bool) {
        if self.result.other_links.len() < MAX_OTHER_LINKS
            && reference.len() + base.url.as_str().len() <= MAX_URL
            && let Some(mut url) = base.join(reference).filter(is_wanted)
        {
            let _ = (url.set_password(None), url.set_username(""));
            self.result.other_links.push(url);
        }
    }

    pub(crate) fn never_guess(&mut self, reference: &str, base: &Base) {
        if !self.is_full_for(reference)
            && let Some(url) = self.resolve(without_fragment(reference), base)
        {
            self.not_guessed.insert(self.hasher.hash_one(url.as_str()));
        }
    }

    pub(crate) fn note(&mut self, note: &'static str) {
        if !self.result.notes.contains(&note) {
            self.result.notes.push(note);
        }
    }

    /// Forgets every link but the first `count`.
    pub(crate) fn truncate(&mut self, count: usize) {
        self.result.links.truncate(count);
        self.result.other_links.clear();
        self.result.behind_forms.clear();
        self.data_urls.clear();
        self.tiles = 0;
        self.by_reference.clear();
        self.by_url.retain(|_, index| *index < count);
        self.not_guessed.clear();
        self.resolved_bytes = [0; 2];
        self.result.notes.retain(|note| *note != TOO_MANY);
    }

    pub(crate) fn finish(mut self) -> Extracted {
        self.result.links.retain(|found| {
            found.kind != Kind::Guess || !self.not_guessed.contains(&self.hasher.hash_one(found.url.as_str()))
        });
        let own = self.result.page.as_ref().map_or(&[][..], |page| &page.hooks);
        self.result.sought = hooks::still_sought(&self.result.sought, own);
        self.result
    }

    fn is_full_for(&self, reference: &str) -> bool {
        self.by_reference.len() >= MAX_LINKS
            || self.resolved_bytes[usize::from(is_path_relative(reference))] > self.allowance.url_bytes
    }

    fn resolve(&mut self, reference: &str, base: &Base) -> Option<Url> {
        if is_unfilled_template(reference) {
            return None;
        }
        let inherits_path = is_path_relative(reference);
        let inherited = if inherits_path { base.url.as_str() } else { &base.url[..Position::BeforePath] };
        let url = base.join(reference).filter(|url| matches!(url.scheme(), "http" | "https"));
        // Dots can make it shorter than what it was joined from, and escapes longer.
        let length = url.as_ref().map_or(0, |url| url.as_str().len()).max(reference.len() + inherited.len());
        self.resolved_bytes[usize::from(inherits_path)] += allowance::cost(length, self.document_url_length);
        let mut url = url?;
        url.set_fragment(None);
        if !url.username().is_empty() || url.password().is_some() {
            url.set_password(None).ok()?;
            url.set_username("").ok()?;
        }
        if url.as_str().len() > LONGEST_URL {
            self.note("url-too-long");
            return None;
        }
        Some(url)
    }

    fn insert(&mut self, url: Url, span: Range<usize>, usage: Use) -> usize {
        match self.by_url.entry(self.hasher.hash_one(url.as_str())) {
            Entry::Occupied(known) => *known.get(),
            Entry::Vacant(free) => {
                let Use { kind, context, role, nofollow } = usage;
                let found = Found {
                    url,
                    kind,
                    context,
                    span,
                    relative: true,
                    nofollow,
                    role,
                    label: 0,
                    referrer: None,
                };
                self.result.links.push(found);
                *free.insert(self.result.links.len() - 1)
            }
        }
    }
}

fn strength(kind: Kind) -> u8 {
    match kind {
        Kind::Guess => 0,
        Kind::Link => 1,
        Kind::Listed => 2,
        Kind::Embed => 3,
        Kind::Sitemap => 4,
        Kind::Redirect => 5,
    }
}

fn without_fragment(reference: &str) -> &str {
    let reference = reference.trim_matches(|c| c <= ' ');
    match memchr::memchr(b'#', reference.as_bytes()) {
        // A space before the fragment belongs to the URL, so the parser must not see it last.
        Some(at) if reference[..at].ends_with(' ') => &reference[..=at],
        Some(at) => &reference[..at],
        None => reference,
    }
}

/// Whether a template engine or a script has yet to fill in a part, as in `/user/{{id}}`.
fn is_unfilled_template(reference: &str) -> bool {
    memchr::memchr3(b'{', b'<', 0xef, reference.as_bytes()).is_some()
        && (reference.contains(UNKNOWN)
            || ["{{", "${", "{%", "<%", "<?"].iter().any(|mark| reference.contains(mark)))
}
