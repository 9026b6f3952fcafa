//! The harvest loop: schedule, fetch, extract, write, commit. Also recovery, and what can be asked of a
//! collection afterwards.

mod archive;
mod capture;
mod cluster;
mod collection;
mod disk;
mod error;
mod examiner;
mod history;
mod inspect;
mod job;
mod network;
mod patch;
mod pauses;
mod render;
mod reports;
mod rereading;
mod run;
mod seed_list;
mod steer;
mod upload;

pub use cluster::requeue;
pub use error::Error;
pub use examiner::Examiner;
pub use history::{Primed, prime};
pub use inspect::{
    Finding, Preview, Request, State, Status, Summary, Verification, Why, WorkerStatus, candidates,
    each_account, harvest_dates, next_seeds, preview_block, requests_to, site_outlook, status, verify, why,
};
pub use job::{Listeners, Settings, Terms};
pub use messor_bucket::Location;
pub use messor_frontier::{Account, Condition};
pub use patch::Patch;
pub use reports::as_text;
pub use run::{Messenger, Observer, Snapshot, crawl, crawl_on_schedule};
pub use steer::{Action, Journal, Taken, actions, caveats, owners_block, site_named, steer};
pub use upload::{UploadReport, upload};
