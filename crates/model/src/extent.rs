//! A page, a folder, a site or a domain: the URLs that an erasure means.
//!
//! What it takes in is destroyed, so unlike an index key it tells upper case from lower.

use std::str::FromStr;

use percent_encoding::percent_decode_str;
use url::Url;

use crate::names::{site_name, with_parents};
use crate::volatile::{is_file, is_noise, is_session};

#[derive(Clone, Debug)]
pub struct Extent {
    site: String,
    /// Only if one was named.
    port: Option<u16>,
    path: Vec<u8>,
    reach: Reach,
}

#[derive(Clone, Debug, PartialEq)]
enum Reach {
    /// With these arguments.
    Page(Vec<Vec<u8>>),
    Folder,
    Domain,
}

fn path_of(url: &Url) -> Vec<u8> {
    let parts = url.path().split(';').filter(|part| !is_session(&part.to_ascii_lowercase()));
    percent_decode_str(&Vec::from_iter(parts).join(";")).collect()
}

/// Those that choose the content, sorted.
fn arguments_of(url: &Url) -> Vec<Vec<u8>> {
    let is_idle = |it: &&str| is_noise(it, is_file(url.path())) || is_session(&it.to_ascii_lowercase());
    let telling = url.query().unwrap_or_default().split('&').filter(|it| !is_idle(it));
    let mut all =
        Vec::from_iter(telling.map(|it| percent_decode_str(&it.replace('+', " ")).collect::<Vec<_>>()));
    all.sort();
    all
}

impl FromStr for Extent {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        const FORMS: &str = "name a page, a folder with its final slash, a site, or *.domain";
        let text = text.trim();
        let rest = match text.split_once("://").filter(|(scheme, _)| !scheme.contains(['/', '?'])) {
            Some((scheme, rest)) if ["http", "https"].contains(&&*scheme.to_ascii_lowercase()) => rest,
            Some(_) => return Err(FORMS),
            None => text,
        };
        let (is_domain, rest) = rest.strip_prefix("*.").map_or((false, rest), |rest| (true, rest));
        let url = Url::parse(&format!("http://{rest}")).map_err(|_| FORMS)?;
        let is_name = site_name(&url).contains(['.', ':']) || site_name(&url) == "localhost";
        if !is_name
            || rest.starts_with(['/', '.'])
            || !url.username().is_empty()
            || site_name(&url).contains('*')
        {
            return Err(FORMS);
        } else if url.path().ends_with('*') {
            return Err("there are no patterns; a folder with its final slash takes in all below it");
        }
        let reach = match url.path() {
            "/" if is_domain && url.query().is_none() => Reach::Domain,
            _ if is_domain => return Err("*. takes only a domain; name each site that has this path"),
            path if path.ends_with('/') && url.query().is_none() => Reach::Folder,
            _ => Reach::Page(arguments_of(&url)),
        };
        let port = url.port().filter(|port| *port != 443);
        Ok(Self { site: site_name(&url).to_owned(), port, path: path_of(&url), reach })
    }
}

impl Extent {
    /// A folder's own page, without what lies below it.
    pub fn alone(self) -> Self {
        if matches!(self.reach, Reach::Page(_)) {
            self
        } else {
            Self { reach: Reach::Page(Vec::new()), ..self }
        }
    }

    /// Or its domain.
    pub fn site(&self) -> &str {
        &self.site
    }

    pub fn covers(&self, url: &Url) -> bool {
        if !self.has_site_of(url) {
            return false;
        }
        let path = path_of(url);
        match &self.reach {
            Reach::Page(arguments) => path == self.path && arguments_of(url) == *arguments,
            _ => path.starts_with(&self.path) || self.path.strip_suffix(b"/") == Some(&path),
        }
    }

    /// Whether it differs only by case, by its query or by a final slash, and so may be the same page.
    pub fn resembles(&self, url: &Url) -> bool {
        let plain = |path: &[u8]| path.strip_suffix(b"/").unwrap_or(path).to_ascii_lowercase();
        self.has_site_of(url) && plain(&path_of(url)) == plain(&self.path) && !self.covers(url)
    }

    fn has_site_of(&self, url: &Url) -> bool {
        let reached = if self.reach == Reach::Domain { usize::MAX } else { 1 };
        with_parents(site_name(url)).take(reached).any(|name| name == self.site)
            && self.port.is_none_or(|port| url.port() == Some(port))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_covers_other_spellings_and_no_neighbour() {
        for (typed, covered, spared) in [
            ("a.test/m/17", "https://www.a.test:81/m/%317?utm_source=x", "http://a.test/m/170"),
            ("a.test/m/17", "http://a.test/m/17;JSESSIONID=1?PHPSESSID=2", "http://a.test/M/17"),
            ("HTTP://A.test/?p=7&q=a+b", "http://a.test/?q=a%20b&p=7", "http://a.test/?p=70&q=a+b"),
            ("a.test/m/", "http://a.test/m", "http://a.test/members"),
            ("a.test:81", "http://a.test:81/x", "http://a.test/x"),
            (" https://blåbær.test ", "http://xn--blbr-roah.test/x?y", "http://b.xn--blbr-roah.test/"),
            ("*.a.test", "http://b.a.test/x", "http://ba.test/"),
        ] {
            let extent: Extent = typed.parse().unwrap();
            assert!(extent.covers(&covered.parse().unwrap()), "{typed}");
            assert!(!extent.covers(&spared.parse().unwrap()), "{typed}");
        }
        assert!(!"a.test/".parse::<Extent>().unwrap().alone().covers(&"http://a.test/x".parse().unwrap()));
        for typed in ["", "/m/", "members", "*.test/x", "a.test/m*", "ftp://a.test/", "*", "*.pt"] {
            assert!(typed.parse::<Extent>().is_err(), "{typed}");
        }
    }
}
