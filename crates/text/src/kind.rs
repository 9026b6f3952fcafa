//! Kinds of content, under the names that warc-indexer gives them.

use messor_model::volatile::{extension, is_one_of};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Html,
    Text,
    Pdf,
    Word,
    Excel,
    Powerpoint,
    Image,
    Audio,
    Video,
    Other,
}

/// Each with its name and the endings of its files, and with parts of its media types.
const KINDS: [(Kind, &str, &str); 10] = [
    (Kind::Html, "html htm xhtml", "text/html xhtml+xml"),
    (Kind::Text, "text txt plain csv", "text/plain text/markdown text/csv"),
    (Kind::Pdf, "pdf", "pdf"),
    (Kind::Word, "word doc docx odt rtf epub msword", "msword wordprocessingml opendocument.text rtf epub"),
    (Kind::Excel, "excel xls xlsx ods", "ms-excel spreadsheet"),
    (Kind::Powerpoint, "powerpoint ppt pptx odp", "ms-powerpoint presentation"),
    (Kind::Image, "image images picture pictures", "image/"),
    (Kind::Audio, "audio", "audio/"),
    (Kind::Video, "video", "video/"),
    (Kind::Other, "other", "/"),
];

fn is_vague(media_type: &str) -> bool {
    !media_type.contains('/')
        || ["octet-stream", "download", "application/zip"].iter().any(|it| media_type.contains(it))
}

impl Kind {
    /// Also if only its bytes can tell.
    pub fn may_have_text(media_type: &str, url: &str) -> bool {
        let kind = Self::of(media_type, url);
        kind.has_text() || kind == Self::Other && is_vague(media_type)
    }

    /// By a file's first few kilobytes.
    pub(crate) fn of_start(start: &[u8]) -> Option<Self> {
        let has = |part: &str| memchr::memmem::find(start, part.as_bytes()).is_some();
        let packaged = [("word/", Self::Word), ("xl/", Self::Excel), ("ppt/", Self::Powerpoint)];
        match start.trim_ascii_start() {
            [b'%', b'P', b'D', b'F', ..] => Some(Self::Pdf),
            [b'<', ..] => Some(Self::Html),
            [b'P', b'K', ..] if has("mimetypeapplication/") => {
                let label = String::from_utf8_lossy(start.get(..100)?);
                KINDS
                    .iter()
                    .find(|(_, _, parts)| parts.split(' ').any(|part| label.contains(part)))
                    .map(|(kind, ..)| *kind)
            }
            [b'P', b'K', ..] if has(".xml") => {
                packaged.into_iter().find(|(folder, _)| has(folder)).map(|(_, kind)| kind)
            }
            _ => None,
        }
    }

    /// Where the label says nothing, the URL's ending does.
    pub fn of(media_type: &str, url: &str) -> Self {
        let media_type = media_type.to_ascii_lowercase();
        let ending = || extension(url.split(['?', '#']).next().unwrap_or_default()).to_ascii_lowercase();
        let by_label = || {
            KINDS
                .iter()
                .find(|(_, _, parts)| parts.split(' ').any(|part| media_type.contains(part)))
                .map(|(kind, ..)| *kind)
        };
        if is_vague(&media_type) { Self::named(&ending()) } else { by_label() }.unwrap_or(Self::Other)
    }

    /// By its name, a file's ending or a media type.
    pub fn named(text: &str) -> Option<Self> {
        let text = text.trim().trim_start_matches('.').to_ascii_lowercase();
        let by_name = KINDS.iter().find(|(_, names, _)| is_one_of(&text, names)).map(|(kind, ..)| *kind);
        by_name.or_else(|| {
            (text.contains('/') && !text.contains('.'))
                .then(|| Self::of(&text, ""))
                .filter(|kind| *kind != Self::Other)
        })
    }

    pub fn name(self) -> &'static str {
        KINDS[self as usize].1.split(' ').next().unwrap_or_default()
    }

    pub fn has_text(self) -> bool {
        (self as usize) < Self::Image as usize
    }
}
