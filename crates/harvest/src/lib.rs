//! The harvest loop: schedule, fetch, extract, write, commit. Also recovery, and what can be asked of a
//! collection afterwards.

mod archive;
mod capture;
mod collection;
mod disk;
mod error;
mod inspect;
mod job;
mod network;
mod render;
mod run;
mod seed_list;

pub use error::Error;
pub use inspect::{Finding, State, Status, Summary, Verification, Why, status, verify, why};
pub use job::Settings;
pub use run::{Observer, Snapshot, crawl};
