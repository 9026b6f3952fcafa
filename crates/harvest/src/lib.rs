//! The harvest loop: schedule, fetch, extract, write, commit. Also recovery, and what can be asked of a
//! collection afterwards.

mod archive;
mod capture;
mod collection;
mod disk;
mod error;
mod examiner;
mod history;
mod inspect;
mod job;
mod network;
mod render;
mod reports;
mod run;
mod seed_list;

pub use error::Error;
pub use examiner::Examiner;
pub use history::{Primed, prime};
pub use inspect::{
    Finding, State, Status, Summary, Verification, Why, candidates, next_seeds, status, verify, why,
};
pub use job::{Settings, Terms};
pub use reports::as_text;
pub use run::{Observer, Snapshot, crawl, crawl_on_schedule};
