//! What a check does after exploring, as its caller is told of it.

use url::Url;

/// One thing that the reader does. The requests and errors that follow it, up to the next, are its own.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Act {
    /// Opens the page again, with all that it has stored.
    Return,
    /// Zooms into its viewers.
    Zoom,
    /// Enters its search box.
    EnterSearch,
    /// Types this word, and presses Enter if that shows no result.
    Search(String),
    /// The search would send a form here by POST, and ends.
    PostSearch(Url),
    /// Follows a search result.
    OpenResult(Url),
    /// Follows a link.
    OpenLink(Url),
}

/// What a list of links is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Links {
    /// Those that a search has brought up.
    Results,
    /// Those that the page shows.
    OfPage,
}
