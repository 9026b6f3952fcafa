//! How one URL leads to another, and what that one is then wanted as.

use url::Url;

/// How a URL was named.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Relation {
    Link,
    Embed,
    Guess,
    Redirect,
    /// A page in a sitemap.
    Listed,
    /// A sitemap in an index.
    Sitemap,
}

/// A URL that a response names. It has no fragment and no credentials.
#[derive(Clone, Debug)]
pub struct Discovery {
    pub url: Url,
    pub relation: Relation,
    pub role: Role,
    /// Whether it depends on the path of the page that names it.
    pub relative: bool,
    pub nofollow: bool,
}

/// What a URL is wanted as. A redirect's target is wanted as whatever its source was.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Want {
    Seed,
    #[default]
    Link,
    Embed,
    Guess,
    Sitemap,
    Robots,
    /// A made-up URL, to learn what the site answers for a missing page.
    MissingPage,
    /// A site's root, to learn whether it redirects to the URL with this key, where a seed moved.
    RootOf(u64),
    /// A request of an audit's own, with its number.
    Trial(u32),
}

/// What the page that named a URL takes it for, in case the server labels it wrongly.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Role {
    #[default]
    Any,
    Style,
    Script,
}
