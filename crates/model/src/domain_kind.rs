//! What a site or a domain is to a national harvest.

/// A domain has the first of these that one of its sites has.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum DomainKind {
    Ordinary,
    /// It makes up pages or hosts, which multiply one another.
    Farm,
    ForSale,
    /// Another site under this name.
    Alias,
    /// A foreign platform or dealer, to whose front page a seed redirects.
    Platform,
    /// It redirects to a name with the same ending.
    Moved,
    MovedAbroad,
    /// It gave no page to judge by, for instance since it blocks crawlers.
    #[default]
    Unknown,
    Dead,
}

impl DomainKind {
    pub fn name(self) -> &'static str {
        match self {
            Self::Ordinary => "ordinary",
            Self::Farm => "farm",
            Self::ForSale => "for-sale",
            Self::Alias => "alias",
            Self::Platform => "platform",
            Self::Moved => "moved",
            Self::MovedAbroad => "moved-abroad",
            Self::Unknown => "unknown",
            Self::Dead => "dead",
        }
    }

    /// Whether a harvest takes only a sample of it.
    pub fn is_sampled(self) -> bool {
        matches!(self, Self::Farm | Self::ForSale | Self::Alias | Self::Platform)
    }
}
