//! Packages a collection for others, without what its access rules withhold.

mod bag;
mod error;
mod staging;
mod tables;
mod wacz;

pub use bag::{Bagged, export_bag, export_part_as_bag};
pub use error::Error;
pub use tables::{Tabled, export_parquet};
pub use wacz::{ExportOptions, Exported, export_wacz};
