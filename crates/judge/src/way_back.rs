//! Links that carry the address of their page, so that a reader can return there: a login's, or those of a list's items.
//!
//! What they lead to is told by the rest of their address. So each rest is a page, and a second link to it a copy.

use std::borrow::Cow;

use base64::Engine;
use base64::prelude::{BASE64_STANDARD_NO_PAD, BASE64_URL_SAFE_NO_PAD};
use percent_encoding::percent_decode;
use url::{Position, Url};
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

/// How a path and a whole URL start in base64.
const BASE64_STARTS: [&str; 2] = ["L", "aHR0"];
const MOST_WAYS: usize = 4;

fn plain(text: &[u8]) -> Cow<'_, [u8]> {
    percent_decode(text).into()
}

fn from_base64(value: &[u8]) -> Option<Vec<u8>> {
    let is_encoded = BASE64_STARTS.iter().any(|start| value.starts_with(start.as_bytes()));
    let unpadded = value.split(|byte| *byte == b'=').next().filter(|_| is_encoded)?;
    BASE64_STANDARD_NO_PAD.decode(unpadded).or_else(|_| BASE64_URL_SAFE_NO_PAD.decode(unpadded)).ok()
}

/// A parameter's value as a reader would write it. An address within an address is encoded once more.
fn readable(value: &str) -> Vec<u8> {
    let value = plain(&plain(value.as_bytes())).into_owned();
    let address = from_base64(&value).filter(|address| address.contains(&b'/'));
    address.map_or(value, |address| plain(&address).into_owned())
}

/// The values in a query that are addresses or have one within them.
fn addresses_in(url: &Url) -> impl Iterator<Item = Vec<u8>> {
    url.query_pairs().map(|(_, value)| readable(&value)).filter(|value| value.contains(&b'/'))
}

/// Whether a URL's query has the path of `page` anywhere, or passes on an address that the query of that has.
pub fn carries_way_back(url: &Url, page: &str) -> bool {
    let Some(page) = url.query().and_then(|_| Url::parse(page).ok()) else { return false };
    let ways =
        Vec::from_iter(addresses_in(&page).take(MOST_WAYS).chain([plain(page.path().as_bytes()).into()]));
    addresses_in(url).any(|own| ways.iter().any(|way| memchr::memmem::find(&own, way).is_some()))
}

/// A hash of a URL without the way back to `page`, if it has that.
pub(crate) fn rest_of(url: &Url, page: &str) -> Option<u32> {
    let query = url.query()?;
    let page = page.split('?').next()?;
    let (start, _) = page.match_indices('/').nth(2).filter(|(at, _)| at + 1 < page.len())?;
    let back = plain(&page.as_bytes()[start..]);
    let is_back = |address: &[u8]| {
        address.split(|byte| b"?#".contains(byte)).next().is_some_and(|path| path.ends_with(&back))
    };
    let leads_back = |pair: &str| {
        pair.split_once('=').is_some_and(|(_, value)| value.len() >= back.len() && is_back(&readable(value)))
    };
    let way = query.split('&').position(leads_back)?;
    let others = query.split('&').enumerate().filter(|(at, _)| *at != way);
    let start = xxh3_64(url[..Position::AfterPath].as_bytes());
    Some(others.fold(start, |hash, (_, pair)| xxh3_64_with_seed(pair.as_bytes(), hash)) as u32)
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_rest_is_the_same_from_any_page() {
        let rest = |path: &str, page: &str| {
            super::rest_of(&format!("http://a.test{path}").parse().unwrap(), &format!("http://a.test{page}"))
        };
        let first = rest("/item?id=1&back=/list/", "/list/");
        assert!(first.is_some());
        assert_eq!(rest("/item?to=http%3A%2F%2Fa.test%2Fnew%3Fp%3D2&id=1", "/new?p=2"), first);
        assert_eq!(rest("/item?id=1&to=L25ldw==", "/new"), first);
        assert_ne!(rest("/item?id=2&back=/list/", "/list/"), first);
        assert_eq!([rest("/view?file=/list/a.pdf", "/list/"), rest("/item?back=/", "/")], [None; 2]);
    }
}
