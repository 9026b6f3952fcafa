//! Replays, checks and packages a folder of WARC files, whichever tool wrote them.
//!
//! Nothing here changes the archive or reaches the live web. Look-ups search sorted indexes on disk,
//! so memory does not grow with the collection.

mod access;
mod archive;
mod check;
mod error;
mod index;
mod lookup;
mod pages;
mod rewrite;
mod server;
mod site;
mod stamp;
mod version;
mod wacz;

pub use access::AccessFile;
pub use archive::Archive;
pub use check::{CheckOptions, Checker, Report};
pub use error::Error;
pub use server::{Listen, Server};
pub use site::{Absence, Explain, SiteOptions};
pub use wacz::{ExportOptions, Exported, export_wacz};

/// Tells the operator of something that does not stop the work.
pub type Warn = fn(&str);
