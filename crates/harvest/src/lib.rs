//! A harvest as a library call: schedule, fetch, extract, write, commit, and recover.
//!
//! It does not own the process. It takes [`Settings`](messor_job::Settings), is stopped through its [`Observer`],
//! says what it has to say through `tracing`, and leaves the reports to its caller's [`Reporter`].

mod archive;
mod capture;
mod cluster;
mod defaults;
mod dry_run;
mod erased;
mod error;
mod examiner;
mod exchange;
mod granted;
mod jars;
mod legacy;
mod network;
mod observer;
mod pauses;
mod render;
mod rereading;
mod rules;
mod run;
mod seed_details;
mod seed_list;
mod state;
mod steer;
mod stored;
mod turns;
mod upload;

pub use capture::code_of;
pub use cluster::requeue;
pub use defaults::defaults_of;
pub use dry_run::{DryRun, dry_run};
pub use erased::share_erasures;
pub use error::{ActionError, Error, Misfit, SeedError, StartError};
pub use examiner::Examiner;
pub use observer::{Conclusion, Observer, Reporter, Snapshot, Surroundings};
pub use run::{Patch, Patched, Run, crawl, crawl_on_schedule};
pub use seed_list::lines as stored_seed_lines;
pub use state::{Ending, Figures, RunState, Sent, in_cluster, read_requests, snapshot};
pub use steer::{
    Action, Missing, Source, Steered, Taken, actions, actions_binding, actions_so_far, owners_block,
    policy_in_force, regex, restraints_in, site_named, steer,
};
pub use upload::{UploadReport, replace_copy, upload, uploaded_copies};
