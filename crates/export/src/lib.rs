//! Packages a collection for others, without what its access rules withhold.

mod error;
mod wacz;

pub use error::Error;
pub use wacz::{ExportOptions, Exported, export_wacz};
