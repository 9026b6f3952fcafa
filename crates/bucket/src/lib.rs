//! Sends files to S3-compatible storage, and reads a collection's WARCs back from there.
//!
//! A signed URL is a secret, and a store's error page may quote it, so no error holds either.

mod client;
mod download;
mod environment;
mod location;
mod send;
mod uploads;

pub use client::Bucket;
pub use download::Download;
pub use location::Location;
pub use uploads::{RECEIPTS, Receipt, Receipts, Uploads};
