//! Blocked URLs. They are compared as index keys, so that case, escapes, scheme and `www.` make no
//! difference, and a URL is blocked if it is only a longer spelling of a blocked one.

use std::collections::{BTreeSet, HashMap, HashSet};

use itertools::Itertools;
use messor_model::volatile::{is_file, is_noise, is_session};
use messor_warc::surt;
use url::{Host, Url};

use super::sessions::{shorter_paths, without_sessions};

const NO_URL: &str = "is no block; one reads like \"example.org/private/\" or \"*.example.org\"";
const NO_HOST: &str = "does not start with a site, as \"example.org/private/\" does \
    (a host name without a dot needs its http://)";
const NO_PATTERN: &str = "is a pattern, and a block is the start of a URL, or \"*.\" and a domain";
const NO_SPACE: &str = "has a space; give each URL its own quotes, and write a space in one as %20";

/// The start of a key, in the two parts between which a port may come.
#[derive(Clone, Debug)]
pub(crate) struct Aim {
    pub(crate) host: String,
    /// `None` for a whole domain.
    pub(crate) path: Option<String>,
}

/// One entry. `site` is a key's host, with a port if only that one is meant.
#[derive(Debug)]
pub(super) enum Block {
    Domain(String),
    Folder { site: String, path: String },
    Start { site: String, path: String },
    Page { site: String, path: String, query: Query },
}

/// The arguments that a blocked page has, among any others and in any order.
#[derive(Debug)]
pub(super) struct Query {
    whole: Vec<String>,
    /// A block is the start of a URL, so its last argument may go on.
    begun: Option<String>,
}

impl Block {
    /// An address in a web archive stands for the captured URL too, which comes last.
    pub(super) fn parse(text: &str) -> Result<Vec<Self>, &'static str> {
        let text = text.trim();
        let is_time = |time: &str| time.starts_with(|c: char| c.is_ascii_digit() || c == '*');
        let captured = text.split_once("/web/").and_then(|(_, rest)| rest.split_once('/'));
        let captured = captured.filter(|(time, url)| is_time(time) && url.starts_with("http"));
        let captured = captured.and_then(|(_, url)| Self::parse_one(url).ok());
        Ok([Self::parse_one(text)?].into_iter().chain(captured).collect())
    }

    fn parse_one(text: &str) -> Result<Self, &'static str> {
        let text = text.split('#').next().unwrap_or_default().trim_end_matches('*');
        let scheme = text
            .split_once("//")
            .filter(|(start, _)| start.is_empty() || start.ends_with(':') && !start.contains(['/', '?']));
        let rest = scheme.map_or(text, |(_, rest)| rest);
        let domain = rest.strip_prefix("*.").or(rest.strip_prefix('.'));
        let rest = domain.unwrap_or(rest);
        if text.contains(char::is_whitespace) {
            return Err(NO_SPACE);
        } else if rest.contains(['*', '\\']) || text.starts_with('^') || text.ends_with('$') {
            return Err(NO_PATTERN);
        } else if rest.starts_with('/') {
            return Err(NO_HOST);
        }
        let mut url = Url::parse(&format!("http://{rest}")).map_err(|_| NO_URL)?;
        if let Some(Host::Domain(name)) = url.host() {
            let is_label = |label: &str| {
                !label.is_empty() && label.bytes().all(|b| b.is_ascii_alphanumeric() || b"-_".contains(&b))
            };
            if !name.trim_end_matches('.').split('.').all(is_label) || !url.username().is_empty() {
                return Err(NO_URL);
            }
        }
        // A number alone is taken for an address.
        let has_site = rest.split(['/', '?']).next().is_some_and(|site| site.contains(['.', ':']));
        let is_scheme = matches!(url.host_str(), Some("http" | "https"));
        if is_scheme
            || !has_site && scheme.is_none() && domain.is_none() && url.host_str() != Some("localhost")
        {
            return Err(NO_HOST);
        }
        // A key does not have its scheme's own port.
        if url.port() == Some(443) {
            url.set_port(None).map_err(|()| NO_URL)?;
        }
        let (written, is_folder) = (url.query().unwrap_or_default().to_owned(), url.path().ends_with('/'));
        url.set_query(None);
        let key = surt(url.as_str());
        let (site, path) = key.split_once(')').ok_or(NO_URL)?;
        let (site, path) = (site.to_owned(), without_sessions(path));
        Ok(match domain {
            Some(_) if path == "/" && written.is_empty() && url.port().is_none() => Self::Domain(site),
            Some(_) => return Err("has more than a domain after \"*.\"; name each site that has this path"),
            None if !written.is_empty() => Self::Page { query: Query::parse(&written, &path), site, path },
            None if is_folder && path != "/" => Self::Folder { site, path },
            None => Self::Start { site, path },
        })
    }

    pub(super) fn aim(&self) -> Aim {
        match self {
            Self::Domain(host) => Aim { host: host.clone(), path: None },
            Self::Folder { site, path } | Self::Start { site, path } | Self::Page { site, path, .. } => {
                Aim { host: site.clone(), path: Some(path.clone()) }
            }
        }
    }
}

impl Query {
    /// What a near match would ignore is left out, or the page could be had by changing it.
    fn parse(written: &str, path: &str) -> Self {
        let counts = |argument: &String| !is_session(argument) && !is_noise(argument, is_file(path));
        let mut whole = arguments(written);
        let begun = whole.pop().filter(counts);
        whole.retain(counts);
        Self { whole, begun }
    }

    fn is_among(&self, arguments: &[String]) -> bool {
        self.whole.iter().all(|argument| arguments.contains(argument))
            && self.begun.iter().all(|start| arguments.iter().any(|argument| argument.starts_with(start)))
    }
}

/// Each as a key would spell it, if it had no notion of session ids.
fn arguments(query: &str) -> Vec<String> {
    let mut bytes = query.as_bytes().to_vec();
    while let std::borrow::Cow::Owned(decoded) = percent_encoding::percent_decode(&bytes).into() {
        bytes = decoded;
    }
    let spelled = |argument: &[u8]| {
        let escaped = percent_encoding::percent_encode(argument, percent_encoding::CONTROLS);
        escaped.to_string().to_ascii_lowercase().replace(' ', "+")
    };
    bytes.split(|byte| b"&;".contains(byte)).map(spelled).collect()
}

#[derive(Debug, Default)]
pub(super) struct Blocks {
    /// The starts of blocked keys, with a space for a key's end.
    starts: HashSet<String>,
    /// Their lengths, so that a key costs the same however many there are.
    lengths: BTreeSet<usize>,
    /// By the key up to its query, and then by one of the arguments, for the same reason.
    pages: HashMap<String, HashMap<String, Vec<Query>>>,
}

impl Blocks {
    pub(super) fn add(&mut self, block: Block) {
        let (start, endings): (String, &[&str]) = match block {
            Block::Domain(host) => (host, &[")", ",", ":"]),
            // A key has no final slash, and a folder must not take in its neighbours.
            Block::Folder { site, path } => (format!("{site}){path}"), &["/", "?", " "]),
            Block::Start { site, path } => (format!("{site}){path}"), &[""]),
            Block::Page { site, path, query } => {
                let page = format!("{site}){path}");
                // Where a key starts with these arguments, a whole stretch of an index can be passed over.
                let start = match &query.begun {
                    Some(begun) => format!("{page}?{}", query.whole.iter().chain([begun]).join("&")),
                    None if query.whole.is_empty() => format!("{page}?"),
                    None => format!("{page}?{}&", query.whole.join("&")),
                };
                let mark = query.begun.iter().chain(&query.whole).next().cloned().unwrap_or_default();
                self.pages.entry(page).or_default().entry(mark).or_default().push(query);
                (start, &[""])
            }
        };
        for ending in endings {
            self.lengths.insert(start.len() + ending.len());
            self.starts.insert(format!("{start}{ending}"));
        }
    }

    pub(super) fn is_empty(&self) -> bool {
        self.starts.is_empty()
    }

    /// The shortest start of `key` that is blocked as it is spelled.
    pub(super) fn start_of(&self, key: &str) -> Option<String> {
        let (authority, rest) = key.split_once(')').filter(|_| !self.is_empty())?;
        sites(authority).find_map(|site| {
            let line = format!("{site}){rest} ");
            let is_blocked =
                |length: &&usize| line.get(..**length).is_some_and(|it| self.starts.contains(it));
            let length = *self.lengths.range(..=line.len()).find(is_blocked)?;
            let port = if length > site.len() { authority.len() - site.len() } else { 0 };
            Some(format!("{key} ")[..length + port].to_owned())
        })
    }

    pub(super) fn cover(&self, key: &str, url: &str) -> bool {
        if let Some(page) = page_behind(url) {
            return self.cover(&surt(page), page);
        }
        if self.start_of(key).is_some() {
            return true;
        }
        let Some((authority, rest)) = key.split_once(')') else { return false };
        let (path, query) = rest.split_once('?').unwrap_or((rest, ""));
        let shorter = shorter_paths(path);
        let has_blocked_query = |path: &str| {
            sites(authority).filter_map(|site| self.pages.get(&format!("{site}){path}"))).any(|queries| {
                let written = url.split('#').next().and_then(|url| url.split_once('?')).unwrap_or_default().1;
                let given = [arguments(query), arguments(written)].concat();
                let marks = given.iter().flat_map(|it| (0..=it.len()).filter_map(|end| it.get(..end)));
                marks.filter_map(|mark| queries.get(mark)).flatten().any(|query| query.is_among(&given))
            })
        };
        shorter.iter().any(|path| self.start_of(&format!("{authority}){path}")).is_some())
            || !self.pages.is_empty()
                && shorter.iter().map(String::as_str).chain([path]).any(has_blocked_query)
    }
}

/// With its port, and without.
fn sites(authority: &str) -> impl Iterator<Item = &str> {
    [authority].into_iter().chain(authority.rsplit_once(':').map(|(host, _)| host))
}

/// Screenshots, texts and the like are filed as `urn:view:URL` or `thumbnail:URL`.
pub fn page_behind(url: &str) -> Option<&str> {
    let (schemes, _) = url.split_once("://").filter(|(schemes, _)| !schemes.contains(['/', '?']))?;
    Some(&url[schemes.rfind(':')? + 1..])
}
