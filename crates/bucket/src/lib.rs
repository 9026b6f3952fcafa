//! Sends files to S3-compatible storage or a mounted vault, and reads a collection's WARCs back from there.
//!
//! A signed URL is a secret, and a store's error page may quote it, so no error holds either.

mod client;
mod depot;
mod download;
mod environment;
mod location;
mod send;
mod uploads;
mod vault;

pub use depot::{Depot, Download};
pub use location::Location;
pub use uploads::{RECEIPTS, Receipt, Receipts, Uploads};
