//! How much a request says of the page that caused it, by the Referrer Policy standard.

use url::{Position, Url};

/// The variants' order is stored.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum ReferrerPolicy {
    #[default]
    StrictOriginWhenCrossOrigin,
    NoReferrer,
    NoReferrerWhenDowngrade,
    SameOrigin,
    Origin,
    StrictOrigin,
    OriginWhenCrossOrigin,
    UnsafeUrl,
}

use ReferrerPolicy::*;

impl ReferrerPolicy {
    pub const ALL: [Self; 8] = [
        StrictOriginWhenCrossOrigin,
        NoReferrer,
        NoReferrerWhenDowngrade,
        SameOrigin,
        Origin,
        StrictOrigin,
        OriginWhenCrossOrigin,
        UnsafeUrl,
    ];

    /// The last policy in a list that is known, with the older names that a `<meta>` may have.
    pub fn parse(list: &str) -> Option<Self> {
        list.rsplit(',').find_map(|name| match name.trim().to_ascii_lowercase().as_str() {
            "strict-origin-when-cross-origin" | "default" => Some(StrictOriginWhenCrossOrigin),
            "no-referrer" | "never" => Some(NoReferrer),
            "no-referrer-when-downgrade" => Some(NoReferrerWhenDowngrade),
            "same-origin" => Some(SameOrigin),
            "origin" => Some(Origin),
            "strict-origin" => Some(StrictOrigin),
            "origin-when-cross-origin" | "origin-when-crossorigin" => Some(OriginWhenCrossOrigin),
            "unsafe-url" | "always" => Some(UnsafeUrl),
            _ => None,
        })
    }

    /// The transport withholds any of these from an http server if the page is https.
    pub fn referer(self, page: &str, target: &Url) -> Option<String> {
        let origin = &target[..Position::BeforePath];
        let is_same_origin = page.strip_prefix(origin).is_some_and(|path| path.starts_with('/'));
        let its_origin = || Some(format!("{}/", &Url::parse(page).ok()?[..Position::BeforePath]));
        match (self, is_same_origin) {
            (NoReferrer, _) | (SameOrigin, false) => None,
            (Origin | StrictOrigin, _) | (StrictOriginWhenCrossOrigin | OriginWhenCrossOrigin, false) => {
                its_origin()
            }
            _ => Some(page.to_owned()),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_policy_tells_what_the_standard_lets_it() {
        let (page, origin) = (Some("http://a.test/p?q"), Some("http://a.test/"));
        for (name, at_home, abroad) in [
            ("", page, origin),
            ("No-Referrer", None, None),
            ("same-origin", page, None),
            ("unsafe-url, origin, novel", origin, origin),
            ("no-referrer-when-downgrade", page, page),
        ] {
            let policy = ReferrerPolicy::parse(name).unwrap_or_default();
            let to = |url: &str| policy.referer(page.unwrap(), &url.parse().unwrap());
            assert_eq!(to("http://a.test/x").as_deref(), at_home, "{name}");
            assert_eq!(to("http://a.test:81/x").as_deref(), abroad, "{name}");
            assert_eq!(to("http://a.tes/x").as_deref(), abroad, "{name}");
        }
    }
}
