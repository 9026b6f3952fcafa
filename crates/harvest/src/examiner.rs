//! Lets an audit watch a harvest and add requests to it.

use messor_fetch::Exchange;
use messor_frontier::{Answer, Entry, Frontier, Order, Remarks, ShelfError};
use messor_model::Outcome;
use messor_store::Store;

/// It is called on the loop's thread, which waits for it.
pub trait Examiner {
    /// May queue requests. The harvest does not end while this says that more may come.
    fn turn(&self, frontier: &mut Frontier<Store>) -> Result<bool, ShelfError>;
    /// Every URL has its outcome.
    fn rest(&self);
    /// May change a request before it is made.
    fn amend(&self, order: &mut Order);
    /// Sees a response, and may take URLs out of those that will be followed.
    fn see(&self, order: &Order, exchange: &Exchange, answer: &mut Answer);
    /// Hears what the frontier made of that response.
    fn hear(&self, order: &Order, remarks: &Remarks);
    /// A URL has ended without a capture.
    fn leave_out(&self, entry: &Entry, outcome: &Outcome);
}
