//! Which records an order means.

use messor_collection::{Capture, Order, Period, Stamp, page_behind};
use messor_model::Extent;
use messor_warc::Fields;
use url::Url;

use crate::error::{Error, Result};

pub(crate) struct Aim {
    pub(crate) extent: Extent,
    pub(crate) period: Period,
}

/// The page that a record is of; also for its screenshot or its text.
pub(crate) fn page_of(target: &str) -> Option<Url> {
    let target = target.trim_matches(['<', '>']);
    Url::parse(page_behind(target).unwrap_or(target)).ok()
}

impl Aim {
    pub(crate) fn of(order: &Order) -> Result<Self> {
        order.parse().map(|(extent, period)| Self { extent, period }).map_err(Error::Usage)
    }

    pub(crate) fn names(&self, target: &str) -> bool {
        // Most URLs need no parsing.
        target.contains(self.extent.site()) && page_of(target).is_some_and(|url| self.extent.covers(&url))
    }

    pub(crate) fn takes(&self, target: &str, stamp: Stamp) -> bool {
        self.period.contains(stamp) && self.names(target)
    }

    pub(crate) fn takes_capture(&self, capture: &Capture) -> bool {
        self.takes(capture.url(), capture.stamp)
    }

    pub(crate) fn takes_record(&self, fields: &Fields) -> bool {
        fields
            .get("WARC-Target-URI")
            .zip(fields.date())
            .is_some_and(|(target, date)| self.takes(target, Stamp::at(date)))
    }
}
