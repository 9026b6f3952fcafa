//! How one URL leads to another, and what that one is then wanted as.

use url::Url;

use crate::ReferrerPolicy;

/// How a URL was named.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Relation {
    Link,
    Embed,
    Guess,
    Redirect,
    /// A page in a sitemap.
    Listed,
    /// A sitemap in an index.
    Sitemap,
    /// What a form of drop-downs and radio buttons would ask for.
    Form,
}

/// A URL that a response names. It has no credentials, and no fragment but a [route](crate::route_of).
#[derive(Clone, Debug)]
pub struct Discovery {
    pub url: Url,
    pub relation: Relation,
    pub role: Role,
    /// Whether it depends on the path of the page that names it.
    pub relative: bool,
    /// Whether the link or its page says `nofollow`.
    pub nofollow: bool,
    /// Whether the page keeps it apart from its content: the link itself says `nofollow`, no reader sees it, or it
    /// is only printed.
    pub sidelined: bool,
    /// Equal for links that a reader sees alike; 0 if it is no `<a>`.
    pub label: u32,
    pub referrer: ReferrerPolicy,
    /// Whether it belongs to the file that names it, as a font does to a style sheet or a segment to a stream.
    pub is_part: bool,
    /// Whether the page does nothing but send its reader there.
    pub forwards: bool,
    /// Whether the page sends its reader there after a moment, whatever else it shows.
    pub is_refresh: bool,
    /// Whether it is named as a deletion, and its reader is first asked to confirm.
    pub deletes: bool,
}

impl Discovery {
    pub fn new(url: Url, relation: Relation) -> Self {
        Self {
            url,
            relation,
            role: Role::Any,
            relative: false,
            nofollow: false,
            sidelined: false,
            label: 0,
            referrer: ReferrerPolicy::default(),
            is_part: false,
            forwards: false,
            is_refresh: false,
            deletes: false,
        }
    }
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
    /// A page once more, to learn what changes in it by itself.
    SecondLook,
    /// A page that worked before, to learn whether all of its site fails.
    Witness,
    /// No request, but word to a page's site that something which it named on another site was real.
    Credit,
    /// A URL like a site's own that it cannot have, to learn whether it makes up a page for any.
    MadeUp,
    /// The home page of a site outside the scope, to learn its language.
    Look,
}

impl Want {
    /// Whether it is asked for only to learn something of its site, and is neither stored nor followed.
    pub fn is_probe(self) -> bool {
        self.is_harvests_probe() || matches!(self, Self::Trial(_))
    }

    /// The same, apart from an audit's.
    pub fn is_harvests_probe(self) -> bool {
        matches!(
            self,
            Self::MissingPage
                | Self::RootOf(_)
                | Self::SecondLook
                | Self::Witness
                | Self::MadeUp
                | Self::Look
        )
    }
}

/// What the page that named a URL takes it for. It is asked for as that, and read as that if it is labelled wrongly.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Role {
    #[default]
    Any,
    Style,
    Script,
    /// Of any media type: XML, plain text or a feed, perhaps gzipped.
    Sitemap,
    Picture,
    /// What a script fetches.
    Data,
    /// One of all the tiles of a zoomable picture.
    Tile,
    /// A tile of a map, so many steps of panning or zooming from its first view.
    MapTile(u8),
}

impl Role {
    /// The steps within which a map's tiles are fetched.
    pub const MAP_STEPS: u8 = 2;

    /// The `Accept` of the Fetch Standard, unless it is a page's. It names no newer format, so originals come.
    pub fn accept(self) -> Option<&'static str> {
        match self {
            Self::Any | Self::Sitemap => None,
            Self::Style => Some("text/css,*/*;q=0.1"),
            Self::Script | Self::Data => Some("*/*"),
            Self::Picture | Self::Tile | Self::MapTile(_) => {
                Some("image/png,image/svg+xml,image/*;q=0.8,*/*;q=0.5")
            }
        }
    }

    pub fn is_code(self) -> bool {
        matches!(self, Self::Style | Self::Script)
    }

    /// Whether no browser would show a page that came in its place.
    pub fn is_never_a_page(self) -> bool {
        !matches!(self, Self::Any | Self::Data | Self::Sitemap)
    }
}
