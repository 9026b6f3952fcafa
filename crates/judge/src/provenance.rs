//! What the rules know of how a harvest came to a URL.

use messor_model::Want;

/// What the trap rules know of the page that named a URL.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Lineage {
    /// The families of that page and of the last one before it in another family.
    pub families: [u32; 2],
    pub barren: bool,
    pub out_of_soft_404: bool,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Provenance<'a> {
    pub want: Want,
    /// The URL that named it.
    pub via: &'a str,
    pub lineage: Lineage,
}
