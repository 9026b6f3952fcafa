//! What a request is for, as far as the browser tells.

use http::HeaderMap;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Purpose {
    /// A tab's own document.
    Top,
    Frame,
    /// One of those two: over plain HTTP, browsers say which to `localhost` only.
    Navigation,
    Script,
    Style,
    /// A picture, a font or media.
    Picture,
    /// Any other request of a page's.
    Data,
    /// Not a browser's.
    Unknown,
}

impl Purpose {
    pub(super) fn of(headers: &HeaderMap) -> Self {
        match headers.get("sec-fetch-dest").map(|purpose| purpose.as_bytes()) {
            Some(b"document") => Self::Top,
            Some(b"iframe" | b"frame" | b"object" | b"embed") => Self::Frame,
            Some(b"script" | b"worker" | b"sharedworker") => Self::Script,
            Some(b"style") => Self::Style,
            Some(b"image" | b"font" | b"audio" | b"video" | b"track") => Self::Picture,
            Some(_) => Self::Data,
            None if headers.contains_key("upgrade-insecure-requests") => Self::Navigation,
            None if headers.contains_key("referer") || headers.contains_key("origin") => Self::Data,
            None => Self::Unknown,
        }
    }

    pub(super) fn is_document(self) -> bool {
        matches!(self, Self::Top | Self::Frame | Self::Navigation)
    }

    pub(super) fn is_from_a_page(self) -> bool {
        matches!(self, Self::Frame | Self::Script | Self::Style | Self::Picture)
    }
}
