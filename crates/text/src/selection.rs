//! A part of an archive, by site, period and type.

use std::io;

use messor_collection::{Capture, Catalog, Period, Resolved, Stamp, page_behind};
use messor_model::Extent;
use url::Url;

use crate::kind::Kind;

/// The default is all.
#[derive(Clone, Debug, Default)]
pub struct Selection {
    pub sites: Vec<Extent>,
    pub period: Period,
    pub kinds: Vec<Kind>,
}

/// The media type and the status. For a revisit, the index has neither for certain.
pub fn media_type_of(
    catalog: &Catalog,
    capture: &Capture,
    last: &mut Resolved,
) -> io::Result<(String, Option<u16>)> {
    if !capture.is_revisit() {
        *last = Resolved::default();
        return Ok((capture.field("mime").to_ascii_lowercase(), capture.status()));
    }
    let stored = catalog.stored_after(capture.clone(), last)?;
    Ok(stored.map_or((String::new(), capture.status()), |stored| (stored.media_type(), Some(stored.status))))
}

impl Selection {
    pub fn is_all(&self) -> bool {
        self.sites.is_empty() && self.period.is_all_time() && self.kinds.is_empty()
    }

    /// By site and period.
    pub fn may_have(&self, target: &str, stamp: Stamp) -> bool {
        let is_on_a_site = || {
            Url::parse(page_behind(target).unwrap_or(target))
                .is_ok_and(|url| self.sites.iter().any(|site| site.covers(&url)))
        };
        self.period.contains(stamp) && (self.sites.is_empty() || is_on_a_site())
    }

    pub fn has_kind(&self, kind: Kind) -> bool {
        self.kinds.is_empty() || self.kinds.contains(&kind)
    }

    pub fn has(&self, catalog: &Catalog, capture: &Capture, last: &mut Resolved) -> io::Result<bool> {
        Ok(self.may_have(capture.url(), capture.stamp)
            && (self.kinds.is_empty()
                || self.has_kind(Kind::of(&media_type_of(catalog, capture, last)?.0, capture.url()))))
    }
}
