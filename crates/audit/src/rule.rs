//! The rules by name, and how grave a finding can be.

use clap::ValueEnum;
use serde::Serialize;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, ValueEnum, Serialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Rule {
    CrawlerBlocked,
    BlockedResource,
    ScriptOnlyContent,
    ScriptOnlyLink,
    HiddenMedia,
    FormOnlyContent,
    CompiledContent,
    CrawlerTrap,
    SitemapMissing,
    SitemapBroken,
    SitemapIncomplete,
    SitemapNotInRobots,
    ThirdPartyEmbed,
    OffSiteResource,
    BrokenLink,
    #[value(name = "soft-404")]
    #[serde(rename = "soft-404")]
    Soft404,
    ClientSideDate,
    HiddenLink,
    FeedMissing,
    FeedNotInSitemap,
    InvalidHtml,
    DomainRetention,
}

impl Rule {
    /// Whether its resources are lost because of it, and not merely lost as well.
    pub(crate) fn explains_loss(self) -> bool {
        use Rule::{BlockedResource, CrawlerBlocked, HiddenMedia, ScriptOnlyContent, ScriptOnlyLink};
        matches!(self, CrawlerBlocked | BlockedResource | ScriptOnlyContent | ScriptOnlyLink | HiddenMedia)
    }
}

impl std::fmt::Display for Rule {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        self.to_possible_value().iter().try_for_each(|value| formatter.pad(value.get_name()))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Severity {
    Info,
    Warning,
    Error,
}

impl std::fmt::Display for Severity {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.pad(["info", "warning", "error"][*self as usize])
    }
}
