//! An edit that the owner can make just as it is written.

use serde::Serialize;
use url::Url;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Action {
    /// To a page's markup, among a sitemap's entries, or at the end of robots.txt.
    Add,
    /// Above a line.
    Insert,
    /// A line.
    Delete,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize)]
pub(crate) struct Change {
    pub(crate) action: Action,
    /// The page or file to edit.
    pub(crate) url: String,
    /// Counted in the file as it was audited.
    pub(crate) line: Option<u32>,
    pub(crate) text: String,
}

impl Change {
    pub(crate) fn add(url: &Url, text: impl Into<String>) -> Self {
        Self { action: Action::Add, url: url.to_string(), line: None, text: text.into() }
    }

    pub(crate) fn insert(url: &Url, line: u32, text: impl Into<String>) -> Self {
        Self { action: Action::Insert, line: Some(line), ..Self::add(url, text) }
    }

    pub(crate) fn delete(url: &Url, line: u32, text: impl Into<String>) -> Self {
        Self { action: Action::Delete, line: Some(line), ..Self::add(url, text) }
    }

    /// What to do with the text, as in `Add to https://example.org/`.
    pub(crate) fn instruction(&self) -> String {
        let (url, line) = (&self.url, self.line.unwrap_or_default());
        match self.action {
            Action::Add => format!("Add to {url}"),
            Action::Insert => format!("Insert above line {line} of {url}"),
            Action::Delete => format!("Delete line {line} of {url}"),
        }
    }
}
