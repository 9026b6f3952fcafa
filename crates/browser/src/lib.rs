//! Explores a page in Chromium as a reader would, while the caller answers its requests.
//!
//! Chromium has no network of its own, and is never allowed to change anything on a site. Whatever a
//! page does costs that page only. No process or profile outlives the caller.

mod acts;
mod admission;
mod api;
mod browser;
mod choice;
mod cursors;
mod devtools;
mod explore;
mod findings;
mod inspection;
mod memory;
mod posts;
mod process;
mod replies;
mod tab;
mod tour;
mod traces;
mod traffic;

pub use admission::is_tracker;
pub use api::{
    Answer, Ended, Error, Found, FoundKind, Network, Options, Passage, Reason, Refused, Rendering, Request,
    RequestKind, Settings,
};
pub use browser::Browser;
pub use inspection::{Action, Bearer, Canvas, Element, Step, Survey};
pub use process::{find_chromium, runs_without_sandbox, usual_tabs};
pub use tour::{Act, Links};
