//! What people read of a collection: a harvest's reports, and the answers of `status`, `why`, `verify`, `seeds`,
//! `stats` and `requests`. All but the reports can be asked while a harvest runs.

mod aliases;
mod bars;
mod candidates;
mod error;
mod files;
mod gaps;
mod next_seeds;
mod requests;
mod sites;
mod stats;
mod status;
mod summary;
mod verify;
mod why;

pub use aliases::Aliases;
pub use candidates::{Candidate, Choice, candidates, decide};
pub use error::Error;
pub use files::find_account;
pub use gaps::{GapRow, Missed, gaps_of};
pub use next_seeds::next_seeds;
pub use requests::{Request, requests_to};
pub use sites::{Preview, caveats, each_account, harvest_dates, preview_block, site_outlook};
pub use stats::{Dates, Stats, stats};
pub use status::{State, Status, WorkerStatus, status, status_of};
pub use summary::write_reports;
pub use verify::{Finding, Upkeep, Verification, verify};
pub use why::{Why, why, why_in_any, why_in_harvest};
