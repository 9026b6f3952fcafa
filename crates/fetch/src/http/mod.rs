//! HTTP/1.1 without I/O: requests written strictly, responses read as leniently as browsers do.
//!
//! What is made of a response depends on its bytes and on how it ended, never on how it was split.

mod body;
mod check;
mod chunks;
mod head;
mod request;
#[cfg(test)]
mod tests;

pub use body::Truncation;
pub(crate) use body::{Body, Layout, Wait};
pub use check::check_framing;
pub(crate) use chunks::Dechunked;
pub use head::Head;
pub(crate) use head::{HeadFinder, LONGEST_HEAD};
pub use request::{Credentials, Request};

/// Why no more bytes are read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Ending {
    Close,
    Reset,
    Silence,
    Deadline,
}
