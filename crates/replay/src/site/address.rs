//! What follows `/web/`: a time, a manner and a URL.

use messor_collection::Stamp;
use url::Url;

use crate::typed_url::typed_url;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Manner {
    /// What a reader opens: a browser gets the banner, and the page in a frame.
    Framed,
    /// The rewritten capture alone.
    Bare,
    /// The payload as captured.
    Raw,
}

#[derive(Debug, PartialEq)]
pub(super) enum Address {
    Capture(Stamp, Manner, Url),
    TimeGate(Url),
    TimeMap(Url),
    /// The captures up to a time.
    Timeline(Stamp, Url),
    Search(String),
}

impl Address {
    pub(super) fn parse(text: &str) -> Option<Self> {
        if let Some(url) = text.strip_prefix("timemap/link/") {
            return typed_url(url).map(Self::TimeMap);
        }
        let (first, rest) = text.split_once('/').unwrap_or((text, ""));
        let (digits, manner) = first.split_at(first.bytes().take_while(u8::is_ascii_digit).count());
        let manner = match (Stamp::end_of(digits), manner.as_bytes()) {
            (_, b"*") if rest.ends_with('*') => return Some(Self::Search(rest.to_owned())),
            (stamp, b"*") => return Some(Self::Timeline(stamp.unwrap_or(Stamp::LATEST), typed_url(rest)?)),
            (Some(_), b"") => Manner::Framed,
            (Some(_), b"id_") => Manner::Raw,
            // Other tools' hints, such as `im_` and `js_`, mean the same here as `mp_`.
            (Some(_), [b'a'..=b'z', b'a'..=b'z', b'_']) => Manner::Bare,
            _ => return typed_url(text).map(Self::TimeGate),
        };
        Some(Self::Capture(Stamp::end_of(digits)?, manner, typed_url(rest)?))
    }
}

/// What a URL follows in the archive.
pub(crate) fn prefix(stamp: Stamp, manner: Manner) -> String {
    let manner = match manner {
        Manner::Framed => "",
        Manner::Bare => "mp_",
        Manner::Raw => "id_",
    };
    format!("/web/{stamp}{manner}/")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn addresses_are_read_in_all_their_spellings() {
        let (url, stamp) = (|text| Url::parse(text).unwrap(), Stamp::end_of("2024").unwrap());
        let page = || url("http://a.test/b?c=http://d/");
        for (text, address) in [
            ("2024/http://a.test/b?c=http://d/", Address::Capture(stamp, Manner::Framed, page())),
            ("2024id_/http:/a.test/b?c=http://d/", Address::Capture(stamp, Manner::Raw, page())),
            ("2024im_/a.test/b?c=http://d/", Address::Capture(stamp, Manner::Bare, page())),
            ("http%3A%2F%2Fa.test%2Fb%3Fc=http://d/", Address::TimeGate(page())),
            ("127.0.0.1:81/x", Address::TimeGate(url("http://127.0.0.1:81/x"))),
            ("2024*/a.test", Address::Timeline(stamp, url("http://a.test/"))),
            ("*/a.test/b*", Address::Search("a.test/b*".into())),
        ] {
            assert_eq!(Address::parse(text), Some(address), "{text}");
        }
        assert_eq!(
            [Address::parse(""), Address::parse("2024/"), Address::parse("2024/http://[")],
            [None, None, None]
        );
    }
}
