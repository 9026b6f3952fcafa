//! What is counted of each site while it is harvested.

use messor_model::{Outcome, Quota, Stage, or_default, origin_name};
use serde::{Deserialize, Serialize};
use url::Url;

use crate::entry::Entry;

/// How a capture's payload is stored.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Novelty {
    #[default]
    Novel,
    /// The collection had it already.
    SamePayload,
    /// The server said that it had not changed.
    NotModified,
}

/// Captures, and the bytes received for them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Amount {
    pub urls: u64,
    pub bytes: u64,
}

impl Amount {
    pub fn add(&mut self, other: Self) {
        (self.urls, self.bytes) = (self.urls + other.urls, self.bytes + other.bytes);
    }
}

/// The layout is part of the stored format.
#[derive(Debug, Default, Serialize, Deserialize)]
pub(crate) struct Census {
    /// By [`Novelty`].
    pub(crate) captures: [Amount; 3],
    pub(crate) stages: [u32; Stage::ALL.len()],
    /// An origin on which a URL in scope answered 2xx; the home page's, if that did.
    pub(crate) home: Option<Box<str>>,
    /// Whether all of the site is in scope.
    pub(crate) is_whole: bool,
    pub(crate) quota: Option<Quota>,
    /// The other site to which a seed or the home page redirects.
    pub(crate) moved_to: Option<Box<str>>,
    #[serde(deserialize_with = "or_default")]
    pub(crate) answers: Answers,
}

/// The stored answers for URLs that a seed or a page named, without redirects and block pages.
#[derive(Debug, Default, Serialize, Deserialize)]
pub(crate) struct Answers {
    pub(crate) successes: u32,
    /// 404 and 410, which any site has for some of its links.
    pub(crate) missing: u32,
    pub(crate) errors: u32,
    pub(crate) last_error: u16,
}

impl Answers {
    pub(crate) fn note(&mut self, status: u16, is_broken: bool) {
        match status {
            ..300 if !is_broken => self.successes += 1,
            300..400 if !is_broken => {}
            404 | 410 => self.missing += 1,
            _ => (self.errors, self.last_error) = (self.errors + 1, status),
        }
    }

    /// For a URL that is asked for again.
    pub(crate) fn take_back_error(&mut self) {
        self.errors = self.errors.saturating_sub(1);
    }
}

impl Census {
    pub(crate) fn shift(&mut self, from: Option<Stage>, to: Stage) {
        if let Some(from) = from {
            self.stages[from as usize] = self.stages[from as usize].saturating_sub(1);
        }
        self.stages[to as usize] = self.stages[to as usize].saturating_add(1);
    }

    pub(crate) fn note_success(&mut self, url: &Url, is_whole: impl FnOnce() -> bool) {
        if self.home.is_none() || url.path() == "/" && url.scheme() == "https" {
            (self.home, self.is_whole) = (Some(origin_name(url).into()), is_whole());
        }
    }

    pub(crate) fn count(&self, stage: Stage) -> u64 {
        self.stages[stage as usize].into()
    }
}

/// What became of a seed, or of a URL that one redirects to. The layout is part of the stored format.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct SeedFate {
    pub url: String,
    pub outcome: Outcome,
    pub redirect: Option<String>,
    /// Whether the seed list has it.
    pub is_listed: bool,
}

impl SeedFate {
    pub(crate) fn of(entry: &Entry, outcome: Outcome) -> Self {
        Self { url: entry.url.clone(), outcome, redirect: None, is_listed: entry.hop_count() == 0 }
    }
}
