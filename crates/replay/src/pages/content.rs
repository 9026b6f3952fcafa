//! What a capture says, for comparing it with another.

use std::io;

use messor_collection::Stored;
use messor_extract::decode;
use messor_extract::spans::{Language, paragraphs};

#[derive(Hash)]
pub(super) enum Content {
    Text(Vec<String>),
    /// Without their content coding.
    Bytes(Vec<u8>),
}

impl Content {
    /// `None` if it has more than `limit` bytes.
    pub(super) fn of(mut stored: Stored, limit: usize) -> io::Result<Option<Self>> {
        let mut packed = Vec::new();
        if stored.payload.length() > Some(limit as u64) || !stored.read_up_to(limit, &mut packed)? {
            return Ok(None);
        }
        let (headers, media_type) = (stored.borrowed_headers(), stored.media_type());
        let body = decode(&headers, &packed, limit).0;
        let text = |language: Language| language.decode(&stored.url, &headers, &body);
        let is_text = media_type.starts_with("text/")
            || ["json", "xml", "script"].iter().any(|end| media_type.ends_with(end));
        Ok(match &*media_type {
            _ if body.len() == limit => None,
            "text/html" | "application/xhtml+xml" => {
                Some(Self::Text(paragraphs(text(Language::Html).as_str())))
            }
            _ if is_text => {
                Some(Self::Text(text(Language::Script).as_str().lines().map(str::to_owned).collect()))
            }
            _ => Some(Self::Bytes(body.into_owned())),
        })
    }
}
