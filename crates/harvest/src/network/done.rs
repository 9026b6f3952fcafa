//! What the network's threads and the workers tell the loop, once for each order.

use std::sync::Arc;

use messor_fetch::Addresses;
use messor_frontier::{Fault, Order};
use messor_model::Cause;

use crate::capture::{Processed, failure_line};
use crate::error::Error;
use crate::exchange::{Fetched, Timing};

/// Tells whether anybody still listens.
pub(crate) type Tell = Arc<dyn Fn(Done) -> bool + Send + Sync>;

pub(crate) enum Done {
    Resolved(Box<Order>, Addresses),
    Processed(Box<Order>, Box<Processed>, Arc<Fetched>, Timing),
    /// With its status for the site's list of requests, if it may have been sent.
    Failed(Box<Order>, Fault, Option<i32>, Timing),
    Fatal(Error),
}

impl Done {
    pub(crate) fn failed(order: Box<Order>, cause: Cause, timing: Timing) -> Self {
        let status = (!order.ips.is_empty()).then(|| failure_line(&cause).status);
        Self::Failed(order, Fault::Site(cause), status, timing)
    }
}
