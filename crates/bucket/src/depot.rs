//! A bucket or a vault.

use std::fs::File;
use std::io::{self, Read};
use std::ops::Range;
use std::sync::atomic::AtomicBool;

use crate::client::{Bucket, is_refusal};
use crate::location::Location;
use crate::vault::Vault;

/// Bytes of a stored file.
pub type Download = Box<dyn Read + Send>;

#[derive(Clone)]
enum Kind {
    Bucket(Box<Bucket>),
    Vault(Vault),
}

/// A [`Location`] with the means to reach it. Paths are relative to it.
#[derive(Clone)]
pub struct Depot {
    location: Location,
    kind: Kind,
}

impl Depot {
    /// For a bucket it reads the `AWS_*` variables. It sends nothing yet.
    pub fn new(location: &Location) -> io::Result<Self> {
        let kind = match location {
            Location::Bucket { name, prefix } => Kind::Bucket(Box::new(Bucket::new(name, prefix)?)),
            Location::Vault(folder) => Kind::Vault(Vault(folder.clone())),
        };
        Ok(Self { location: location.clone(), kind })
    }

    pub fn location(&self) -> &Location {
        &self.location
    }

    /// Whether `path` can hold a copy of this file. `was_used` is whether other files have gone to its folder.
    pub fn check(&self, path: &str, file: &File, was_used: bool) -> io::Result<()> {
        if let Kind::Vault(vault) = &self.kind { vault.check(path, file, was_used) } else { Ok(()) }
    }

    /// Gives up on a large file once `stop` is set.
    pub fn send(&self, path: &str, file: &File, stop: &AtomicBool) -> io::Result<()> {
        match &self.kind {
            Kind::Bucket(bucket) => bucket.send(path, file, stop),
            Kind::Vault(vault) => vault.send(path, file, stop),
        }
    }

    /// The file must have `size` bytes, and `range` is cut to that.
    pub fn read(&self, path: &str, size: u64, range: Range<u64>) -> io::Result<Download> {
        Ok(match &self.kind {
            Kind::Bucket(bucket) => Box::new(bucket.read(path, size, range)?),
            Kind::Vault(vault) => Box::new(vault.read(path, size, range)?),
        })
    }

    /// All of a file, or `None` if there is none of this size for us.
    pub fn find(&self, path: &str, size: u64) -> io::Result<Option<Download>> {
        match self.read(path, size, 0..size) {
            // To those who may not list a bucket, Amazon says 403 for a missing object.
            Err(error) if is_refusal(&error) => Ok(None),
            result => result.map(Some),
        }
    }
}
