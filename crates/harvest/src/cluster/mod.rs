//! What passes between a cluster's workers.

mod member;
mod remote_captures;
mod requeue;

pub(crate) use member::{Member, WorkerMessage};
pub(crate) use remote_captures::{Offer, RemoteCaptures};
pub use requeue::requeue;
