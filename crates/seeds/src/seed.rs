//! A seed, and what it brings into scope.

use std::fmt;

use url::Url;

/// A URL to start from.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Seed {
    /// An http or https URL, without credentials, and with no fragment but what may be a route.
    pub url: Url,
    /// It was typed without a scheme; `url` then has `http`.
    pub bare: bool,
    /// What it brings into scope, in place of the harvest's own rule.
    pub scope: Option<SeedScope>,
    /// How many links are followed from it, in place of the harvest's own limit.
    pub depth: Option<u16>,
    /// The captures that its site may have, in place of the harvest's own limit.
    pub quota: Option<u64>,
    /// The other cells of its row, but for passwords, each with its column's name. They are no part of its line.
    pub details: Vec<(String, String)>,
}

impl Seed {
    /// The depth that stands for no limit. It is the largest.
    pub const UNLIMITED_DEPTH: u16 = u16::MAX;
    pub const UNLIMITED_QUOTA: u64 = u64::MAX;

    /// With no settings of its own.
    pub fn new(url: Url, bare: bool) -> Self {
        Self { url, bare, scope: None, depth: None, quota: None, details: Vec::new() }
    }
}

/// What a seed brings into scope, as `--scope` has it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum SeedScope {
    /// The page alone, with what it embeds.
    Page,
    /// The page, and what lies under its path.
    Below,
    /// Its folder.
    Prefix,
    /// Its site.
    Site,
    /// Its domain, with all subdomains.
    Domain,
    /// `Prefix` for a seed with a path, and otherwise `Domain`.
    DomainOrPrefix,
}

impl fmt::Display for SeedScope {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Page => "page",
            Self::Below => "below",
            Self::Prefix => "prefix",
            Self::Site => "site",
            Self::Domain => "domain",
            Self::DomainOrPrefix => "domain-or-prefix",
        })
    }
}
