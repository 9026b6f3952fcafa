//! What a collection already holds: each URL's last capture, and each payload's original.
//!
//! The history only repeats what the WARCs say, and lags behind them. It records how far it has read each,
//! so after a crash, or if it is deleted, it catches up. An original is published only once it has its
//! place in line for the archive, so a revisit is never committed before it.

mod capture;
mod catch_up;
mod error;
mod forget;
mod head;
mod prime;
mod reader;
mod runs;
mod stored;
mod writer;

pub use capture::{BLOCK_FIELD, Listing, NOT_MODIFIED, Original, PastCapture, Validators, parse_digest};
pub use error::Error;
pub use forget::forget;
pub use prime::{Primed, prime};
pub use reader::{History, Precedent, has_saved};
pub use writer::HistoryWriter;
