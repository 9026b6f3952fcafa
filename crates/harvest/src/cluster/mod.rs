//! What passes between a cluster's workers.

pub(crate) mod member;
pub(crate) mod remote_captures;
mod requeue;

pub(crate) use member::{Member, WorkerMessage};
pub(crate) use remote_captures::{Offer, RemoteCaptures};
pub use requeue::requeue;
