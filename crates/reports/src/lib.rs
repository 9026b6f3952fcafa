//! What people read of a collection: a harvest's reports, and the answers of `status`, `why`, `verify`, `seeds` and
//! `requests`. All but the reports can be asked while a harvest runs.

mod error;
mod files;
mod gaps;
mod next_seeds;
mod requests;
mod sites;
mod status;
mod summary;
mod verify;
mod why;

pub use error::Error;
pub use files::as_text;
pub use gaps::{GapRow, Missed, gaps_of};
pub use next_seeds::{candidates, next_seeds};
pub use requests::{Request, requests_to};
pub use sites::{Preview, caveats, each_account, harvest_dates, preview_block, site_outlook};
pub use status::{State, Status, WorkerStatus, status};
pub use summary::write_reports;
pub use verify::{Finding, Verification, verify};
pub use why::{Why, why, why_in_any};
