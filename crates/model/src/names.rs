//! Sites, domains and origins.

use std::net::Ipv4Addr;

use url::{Position, Url};

/// In bytes, of one that is fetched: twice what the usual servers take for a whole request line.
pub const LONGEST_URL: usize = 16 << 10;

/// A URL's host without a leading `www.` or a final dot.
pub fn site_name(url: &Url) -> &str {
    site_of_host(url.host_str().unwrap_or_default())
}

pub fn site_of_host(host: &str) -> &str {
    let host = host.strip_suffix('.').unwrap_or(host);
    host.strip_prefix("www.").filter(|rest| rest.contains('.')).unwrap_or(host)
}

/// A site's registrable domain.
pub fn domain_name(site: &str) -> &str {
    if site.starts_with('[') || site.parse::<Ipv4Addr>().is_ok() {
        return site;
    }
    psl::domain_str(site).unwrap_or(site)
}

/// A name, then each name that it lies under: `a.b.c`, `b.c`, `c`.
pub fn with_parents(name: &str) -> impl Iterator<Item = &str> {
    std::iter::successors(Some(name), |name| Some(name.split_once('.')?.1))
}

pub fn origin_name(url: &Url) -> &str {
    &url[..Position::BeforePath]
}

pub fn path_and_query(url: &Url) -> &str {
    &url[Position::BeforePath..Position::AfterQuery]
}

/// Whether a site's name is `pattern`, or lies under a `*.name`.
pub fn site_matches(pattern: &str, site: &str) -> bool {
    pattern.strip_prefix("*.").map_or(pattern == site, |top| with_parents(site).any(|name| name == top))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sites_and_domains() {
        assert_eq!(site_of_host("www.a.co.uk."), "a.co.uk");
        assert_eq!(site_of_host("www.pt"), "www.pt");
        assert_eq!(domain_name("b.a.co.uk"), "a.co.uk");
        assert_eq!(domain_name("127.0.0.1"), "127.0.0.1");
    }
}
