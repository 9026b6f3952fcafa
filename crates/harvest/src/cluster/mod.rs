//! What passes between a cluster's workers.

mod loans;
mod member;
mod requeue;

pub(crate) use loans::{Loans, Offer};
pub(crate) use member::{Member, Note};
pub use requeue::requeue;
