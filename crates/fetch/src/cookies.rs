//! Cookies by RFC 6265, for one registrable domain. Bytes outside ASCII go back as they came.
//!
//! Stored form: the line `cookies 1`, then a line per cookie, oldest first, of tab-separated
//! `host` or `domain`, the domain, the path, `secure` or `any`, the expiry in Unix seconds or `-`,
//! and `name=value`.

use std::cmp::Reverse;
use std::collections::HashMap;
use std::time::SystemTime;

use cookie_store::{CookieDomain, CookieExpiration, CookiePath};
use messor_model::{assent_of, names_a_consent};
use url::Url;

const LONGEST_SET_COOKIE: usize = 5000;
const MOST_PER_RESPONSE: usize = 100;
const MOST_PER_DOMAIN: usize = 180;
const MOST_PER_JAR: usize = 1000;
const LARGEST_JAR: usize = 128 * 1024;
/// Apache and nginx refuse a header line over 8 kB.
const LONGEST_HEADER: usize = 8000;
const SHORTEST_SESSION_ID: usize = 16;
const FORMAT_LINE: &str = "cookies 1";
/// Bytes outside ASCII become private-use characters, which the parser neither trims nor rejects.
const PRIVATE_USE: u32 = 0xE000;

#[derive(Clone, Debug, PartialEq)]
struct Cookie {
    domain: CookieDomain,
    path: CookiePath,
    secure: bool,
    expires: Option<i64>,
    name: String,
    value: String,
}

impl Cookie {
    fn parse(url: &Url, set_cookie: &[u8]) -> Option<Cookie> {
        if set_cookie.len() > LONGEST_SET_COOKIE {
            return None;
        }
        let mut text = to_text(set_cookie);
        // Browsers keep a cookie that is only a value, which the parser refuses.
        let pair = text.split(';').next()?.trim_ascii();
        let is_nameless = !pair.is_empty() && !pair.contains('=');
        text.insert_str(0, if is_nameless { "_=" } else { "" });
        let parsed = cookie_store::Cookie::parse(&*text, url).ok()?;
        let domain = match &parsed.domain {
            CookieDomain::Suffix(domain) if psl::domain_str(domain).is_none() => {
                parsed.domain.host_is_identical(url).then(|| CookieDomain::HostOnly(domain.clone()))?
            }
            domain => domain.clone(),
        };
        let (name, value) = parsed.name_value();
        let printable = ![name, value, &parsed.path].iter().any(|text| text.contains(char::is_control));
        printable.then_some(Cookie {
            domain,
            path: CookiePath::parse(&parsed.path)?,
            secure: parsed.secure().unwrap_or(false),
            expires: match parsed.expires {
                CookieExpiration::AtUtc(time) if parsed.max_age().is_some() => Some(time.unix_timestamp()),
                _ => crate::cookie_date::expiry(&text),
            },
            name: if is_nameless { String::new() } else { name.to_owned() },
            value: value.to_owned(),
        })
    }

    fn domain_name(&self) -> &str {
        match &self.domain {
            CookieDomain::HostOnly(name) | CookieDomain::Suffix(name) => name,
            CookieDomain::NotPresent | CookieDomain::Empty => "",
        }
    }

    fn replaces(&self, other: &Cookie) -> bool {
        self.name == other.name && self.domain_name() == other.domain_name() && self.path == other.path
    }

    fn is_live(&self, now: i64) -> bool {
        self.expires.is_none_or(|expires| expires > now)
    }

    fn goes_to(&self, url: &Url) -> bool {
        self.domain.matches(url) && self.path.matches(url) && (!self.secure || url.scheme() == "https")
    }

    fn size(&self) -> usize {
        self.name.len() + self.value.len() + self.path.len() + self.domain_name().len()
    }

    fn to_line(&self) -> String {
        let Cookie { name, value, .. } = self;
        let reach = if matches!(self.domain, CookieDomain::Suffix(_)) { "domain" } else { "host" };
        let channel = if self.secure { "secure" } else { "any" };
        let expires = self.expires.map_or("-".to_owned(), |seconds| seconds.to_string());
        format!("{reach}\t{}\t{}\t{channel}\t{expires}\t{name}={value}\n", self.domain_name(), &*self.path)
    }

    fn from_line(line: &str) -> Option<Cookie> {
        let [reach, domain, path, channel, expires, pair] =
            line.split('\t').collect::<Vec<_>>().try_into().ok()?;
        let (name, value) = pair.split_once('=')?;
        let reach = if reach == "domain" { CookieDomain::Suffix } else { CookieDomain::HostOnly };
        Some(Cookie {
            domain: reach(domain.to_owned()),
            path: CookiePath::parse(path)?,
            secure: channel == "secure",
            expires: expires.parse().ok(),
            name: name.to_owned(),
            value: value.to_owned(),
        })
    }
}

/// The cookies of one registrable domain. When it is full, the oldest of its fullest host go.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct CookieJar {
    /// In order of creation.
    cookies: Vec<Cookie>,
}

impl CookieJar {
    /// The value of the `Cookie` header for `url`.
    pub fn header(&self, url: &Url) -> Option<Vec<u8>> {
        let now = unix_now();
        let mut room = LONGEST_HEADER;
        let mut chosen = Vec::new();
        for cookie in self.cookies.iter().rev().filter(|cookie| cookie.is_live(now) && cookie.goes_to(url)) {
            let pair = from_text(format!("{}={}", cookie.name, cookie.value).trim_start_matches('='));
            if let Some(left) = room.checked_sub(pair.len() + "; ".len()) {
                room = left;
                chosen.push((cookie.path.len(), pair));
            }
        }
        chosen.reverse();
        chosen.sort_by_key(|&(path_len, _)| Reverse(path_len));
        let pairs: Vec<Vec<u8>> = chosen.into_iter().map(|(_, pair)| pair).collect();
        (!pairs.is_empty()).then(|| pairs.join(&b"; "[..]))
    }

    /// Takes the `Set-Cookie` values of a response from `url`. True if the jar changed.
    pub fn store<'a>(&mut self, url: &Url, set_cookie: impl Iterator<Item = &'a [u8]>) -> bool {
        let mut changed = false;
        for cookie in set_cookie.take(MOST_PER_RESPONSE).filter_map(|value| Cookie::parse(url, value)) {
            changed |= self.insert(cookie, unix_now());
        }
        changed
    }

    fn insert(&mut self, mut cookie: Cookie, now: i64) -> bool {
        // A reader would give the same answer again, and a harvest may last for weeks.
        if cookie.is_live(now) && names_a_consent(&cookie.name) && assent_of(&cookie.value) > 0 {
            cookie.expires = cookie.expires.and(Some(i64::MAX));
        }
        self.cookies.retain(|old| old.is_live(now));
        match (self.cookies.iter().position(|old| cookie.replaces(old)), cookie.is_live(now)) {
            (None, false) => return false,
            (Some(index), false) => drop(self.cookies.remove(index)),
            (Some(index), true) if self.cookies[index] == cookie => return false,
            (Some(index), true) => self.cookies[index] = cookie,
            (None, true) => {
                let same_domain = |old: &Cookie| old.domain_name() == cookie.domain_name();
                if self.cookies.iter().filter(|old| same_domain(old)).count() >= MOST_PER_DOMAIN {
                    self.cookies.extract_if(.., |old| same_domain(old)).next();
                }
                self.cookies.push(cookie);
            }
        }
        let mut size: usize = self.cookies.iter().map(Cookie::size).sum();
        while self.cookies.len() > MOST_PER_JAR || size > LARGEST_JAR {
            size -= self.cookies.remove(self.oldest_of_the_fullest()).size();
        }
        true
    }

    /// So that one host's flood costs the others nothing.
    fn oldest_of_the_fullest(&self) -> usize {
        let mut sizes = HashMap::<&str, usize>::new();
        self.cookies
            .iter()
            .for_each(|cookie| *sizes.entry(cookie.domain_name()).or_default() += cookie.size());
        (0..self.cookies.len()).min_by_key(|&at| Reverse(sizes[self.cookies[at].domain_name()])).unwrap_or(0)
    }

    /// A copy without what looks like a session's id, so that the server starts another.
    pub fn without_sessions(&self) -> CookieJar {
        let is_kept = |cookie: &&Cookie| cookie.expires.is_some() || cookie.value.len() < SHORTEST_SESSION_ID;
        CookieJar { cookies: self.cookies.iter().filter(is_kept).cloned().collect() }
    }

    /// The jar in its stored form, session cookies included.
    pub fn to_bytes(&self) -> Vec<u8> {
        let lines: String = self.cookies.iter().map(Cookie::to_line).collect();
        from_text(&format!("{FORMAT_LINE}\n{lines}"))
    }

    /// The jar that [`to_bytes`](Self::to_bytes) wrote. What cannot be read is left out: sites set it again.
    pub fn from_bytes(bytes: &[u8]) -> CookieJar {
        let text = to_text(bytes);
        let lines =
            text.strip_prefix(FORMAT_LINE).and_then(|rest| rest.strip_prefix('\n')).unwrap_or_default();
        CookieJar { cookies: lines.lines().filter_map(Cookie::from_line).take(MOST_PER_JAR).collect() }
    }
}

fn to_text(bytes: &[u8]) -> String {
    let code = |&byte: &u8| u32::from(byte) + if byte.is_ascii() { 0 } else { PRIVATE_USE };
    bytes.iter().map(code).filter_map(char::from_u32).collect()
}

fn from_text(text: &str) -> Vec<u8> {
    text.chars().map(|character| character as u8).collect()
}

fn unix_now() -> i64 {
    SystemTime::UNIX_EPOCH.elapsed().map_or(0, |elapsed| elapsed.as_secs() as i64)
}
