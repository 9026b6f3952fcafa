//! Packages a collection for others, without what its access rules withhold.

mod bag;
mod error;
mod wacz;

pub use bag::{Bagged, export_bag};
pub use error::Error;
pub use wacz::{ExportOptions, Exported, export_wacz};
