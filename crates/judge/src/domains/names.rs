//! What a host's name says, and names that nobody has.

use messor_model::domain_name;
use url::Url;
use xxhash_rust::xxh3::xxh3_64_with_seed;

/// Shorter names turn up in any text by chance.
pub(super) const TELLING: usize = 4;

pub(super) fn is_letter(byte: u8) -> bool {
    byte.is_ascii_alphabetic() || !byte.is_ascii()
}

/// In lower case as far as they are ASCII's.
pub(super) fn letters(text: &[u8]) -> impl Iterator<Item = u8> {
    text.iter().copied().filter(|byte| is_letter(*byte)).map(|byte| byte.to_ascii_lowercase())
}

/// What somebody chose to register: `example` of `shop.example.co.uk`.
pub(super) fn label_of(site: &str) -> &str {
    domain_name(site).split('.').next().unwrap_or_default()
}

/// Whether a site abroad bears the name of the one that redirects to it, as a firm's own does.
pub fn are_related(from: &str, to: &str) -> bool {
    let plain = |name: &str| name.replace('-', "");
    let (own, theirs) = (plain(label_of(from)), plain(label_of(to)));
    let is_in = |part: &str, whole: &str| part == whole || part.len() >= TELLING && whole.contains(part);
    to.split('.').any(|label| is_in(&own, &plain(label))) || is_in(&theirs, &own)
}

/// `name` with more digits than any site counts to, after its last number or else at its end.
fn lengthened(name: &str, variant: u64) -> String {
    let at = name.rfind(|c: char| c.is_ascii_digit()).map_or(name.len(), |at| at + 1);
    let digits = 100_000_000_000 + xxh3_64_with_seed(name.as_bytes(), variant) % 900_000_000_000;
    format!("{}{digits}{}", &name[..at], &name[at..])
}

/// A URL of the same shape, so that a program which makes up pages takes it for one of its own.
pub fn made_up_page(like: &Url, variant: u64) -> Url {
    let mut url = like.clone();
    match like.query().filter(|query| query.contains(|c: char| c.is_ascii_digit()) && !query.contains('%')) {
        Some(query) => url.set_query(Some(&lengthened(query, variant))),
        None => {
            let path = like.path().trim_end_matches('/');
            let (folder, file) = path.rsplit_once('/').unwrap_or_default();
            let (stem, extension) = file.split_at(file.rfind('.').unwrap_or(file.len()));
            let slash = if path.is_empty() { "" } else { &like.path()[path.len()..] };
            url.set_path(&format!("{folder}/{}{extension}{slash}", lengthened(stem, variant)));
        }
    }
    url
}

/// The home page of a host beside this one.
pub fn made_up_host(like: &Url) -> Option<Url> {
    let (label, parent) = messor_model::site_name(like).split_once('.')?;
    let mut url = like.join("/").ok()?;
    let label = label.trim_start_matches("xn--");
    url.set_host(Some(&format!("{}.{parent}", lengthened(label.get(..label.len().min(32))?, 0)))).ok()?;
    Some(url)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_firm_abroad_is_known_by_its_name() {
        for (from, to) in [
            ("baker.test", "the-baker.example"),
            ("ab.test", "ab.sites.example"),
            ("bakerltd.test", "baker.example"),
        ] {
            assert!(are_related(from, to), "{from} {to}");
        }
        assert!(!are_related("art.test", "smart.example") && !are_related("club.test", "social.example"));
    }

    #[test]
    fn what_is_made_up_keeps_its_shape() {
        let cases = [
            ("/", "/#"),
            ("/a/b-12.html", "/a/b-#.html"),
            ("/a/b/", "/a/b#/"),
            ("/p.php?id=3&x=y", "/p.php?id=#&x=y"),
        ];
        for (path, shape) in cases {
            let like = Url::parse("http://w1.a.test").unwrap().join(path).unwrap();
            let made_up = made_up_page(&like, 0);
            let (before, after) = shape.split_once('#').unwrap();
            let digits = messor_model::path_and_query(&made_up)
                .strip_prefix(before)
                .and_then(|rest| rest.strip_suffix(after));
            assert!(
                digits.is_some_and(|digits| digits.len() >= 12 && digits.parse::<u64>().is_ok()),
                "{made_up}"
            );
            assert_ne!(made_up, made_up_page(&like, 1));
            assert!(made_up_host(&like).unwrap().as_str().ends_with(".a.test/"));
        }
    }
}
