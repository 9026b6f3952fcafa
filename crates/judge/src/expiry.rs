//! Tells the links that will soon stop working: those that are signed until a time.

use url::Url;

/// In seconds. A link that lasts longer can wait for its turn.
const SOON: i64 = 7 * 24 * 3600;
const SHORTEST_SIGNATURE: usize = 16;

/// `now` is in seconds since 1970.
pub fn expires_soon(url: &Url, now: i64) -> bool {
    let is_soon = |text: &str| match (text.len(), text.parse::<i64>()) {
        (10, Ok(seconds)) => (now..now + SOON).contains(&seconds),
        (13, Ok(milliseconds)) => (now..now + SOON).contains(&(milliseconds / 1000)),
        (8, _) => i64::from_str_radix(text, 16).is_ok_and(|seconds| (now..now + SOON).contains(&seconds)),
        _ => false,
    };
    let folders = || url.path().split(['/', ',']);
    let is_hash = |name: &str| {
        name.len() >= SHORTEST_SIGNATURE
            && !name.contains('.')
            && name.contains(|c: char| c.is_uppercase() || c.is_numeric())
    };
    let is_signed_in_path = folders().any(|name| name.len() == 10 && is_soon(name)) && folders().any(is_hash);
    let Some(query) = url.query().filter(|_| !is_signed_in_path) else { return is_signed_in_path };
    let pairs = || query.split(['&', ';', '~']).filter_map(|pair| pair.rsplit_once('='));
    // A calendar's link has a time too, but neither of these.
    let is_signed = || pairs().any(|(_, value)| value.len() >= SHORTEST_SIGNATURE);
    let is_named = |name: &str| name.as_bytes().windows(3).any(|part| part.eq_ignore_ascii_case(b"exp"));
    // S3, Google's storage and Azure's give a span or a date, and CloudFront's may hide it.
    let has_term = |name: &str| name.ends_with("-Expires") || matches!(name, "se" | "Key-Pair-Id");
    let is_web_token = |value: &str| value.starts_with("eyJ") && value.matches('.').count() == 2;
    pairs().any(|(name, value)| {
        is_soon(value) && (is_named(name) || is_signed())
            || has_term(name) && is_signed()
            || is_web_token(value)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_time_counts_only_if_it_is_near_and_ends_the_link() {
        for (query, expected) in [
            ("Expires=1800000300&Signature=abc", true),
            ("md5=Zm9vYmFyZm9vYmFyZm9v&e=1800000300", true),
            ("ex=6b49d32c&hm=0123456789abcdef0123", true),
            ("hdnts=exp=1800000300~acl=/*", true),
            ("X-Amz-Expires=300&X-Amz-Signature=0123456789abcdef0123", true),
            ("Policy=0123456789abcdef0123&Key-Pair-Id=K2", true),
            ("token=eyJhbGciOi.eyJleHAiOj.c2ln", true),
            ("Expires=1900000300&Signature=abc", false),
            ("Expires=1700000300&Signature=abc", false),
            ("day=1800000300", false),
        ] {
            let url = format!("http://a.test/f?{query}").parse().unwrap();
            assert_eq!(expires_soon(&url, 1_800_000_000), expected, "{query}");
        }
        let in_path =
            |path: &str| expires_soon(&format!("http://a.test/{path}").parse().unwrap(), 1_800_000_000);
        assert_eq!(
            ["s/Zm9vYmFyZm9vYmFyZm9v/1800000300/a.pdf", "events/1800000300/"].map(in_path),
            [true, false]
        );
    }
}
