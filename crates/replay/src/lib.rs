//! Replays and checks a folder of WARC files, whichever tool wrote them.
//!
//! Nothing here changes the archive or reaches the live web. Look-ups search sorted indexes on disk,
//! so memory does not grow with the collection.

mod absence;
mod check;
mod error;
mod lookup;
mod pages;
mod rewrite;
mod server;
mod site;
mod typed_url;
mod words;

pub use absence::{Absence, Explain, MainUrl};
pub use check::{CheckOptions, Checker, Remedy, Report};
pub use error::Error;
pub use server::{Listen, Server};
pub use site::{SiteOptions, plays_flash};
