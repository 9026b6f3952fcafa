//! A collection's `uploaded.txt`, and reading the WARCs that it lists.
//!
//! Each line has a size in bytes, a space and a URL: `1000 s3://bucket/prefix/archive/NAME.warc.gz`.

use std::collections::BTreeMap;
use std::fmt::{self, Debug, Display};
use std::io::{self, ErrorKind};
use std::ops::Range;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Instant;

use parking_lot::Mutex;

use crate::client::is_refusal;
use crate::{Depot, Download, Location};

/// The file's name in a collection.
pub const RECEIPTS: &str = "uploaded.txt";
/// After a failure the store is left alone for this many times as long as the failure took, so one that
/// hangs holds no reader up for most of its time.
const REST: u32 = 4;

/// Says that a WARC was uploaded and checked.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Receipt {
    pub location: Location,
    pub name: String,
    pub size: u64,
}

/// By the WARC's name.
pub type Receipts = BTreeMap<String, Receipt>;

impl Receipt {
    fn parse(line: &str) -> Option<Self> {
        let (size, url) = line.split_once(char::is_whitespace)?;
        Self::at(url, size.parse().ok()?)
    }

    pub fn at(url: &str, size: u64) -> Option<Self> {
        let (location, name) = url.trim().rsplit_once("/archive/").filter(|(_, name)| !name.contains('/'))?;
        Some(Self { location: location.parse().ok()?, name: name.into(), size })
    }

    /// The object's path under its location.
    pub fn path(&self) -> String {
        format!("archive/{}", self.name)
    }

    pub fn url(&self) -> String {
        format!("{}{}", self.location, self.path())
    }
}

/// Its line.
impl Display for Receipt {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{} {}", self.size, self.url())
    }
}

/// What tells one version of the file from the next.
type Version = (u64, u64, i64, i64);

/// A collection's uploaded WARCs, also while more are added.
#[derive(Default)]
pub struct Uploads {
    path: PathBuf,
    known: Mutex<(Version, Arc<Receipts>)>,
    depots: Mutex<BTreeMap<Location, Depot>>,
    /// Until when the store is left alone, and why.
    outage: Mutex<Option<(Instant, String)>>,
    failed_reads: AtomicU64,
}

impl Debug for Uploads {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_tuple("Uploads").field(&self.path).finish()
    }
}

impl Uploads {
    pub fn of(collection: &Path) -> Self {
        Self { path: collection.join(RECEIPTS), ..Self::default() }
    }

    /// As the file has them now; none if there is no file.
    pub fn receipts(&self) -> io::Result<Arc<Receipts>> {
        let mut known = self.known.lock();
        let version = match self.path.metadata() {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(Arc::default()),
            file => file.map(|file| (file.ino(), file.len(), file.mtime(), file.mtime_nsec()))?,
        };
        if known.0 != version {
            *known = (version, Arc::new(parse(&std::fs::read_to_string(&self.path)?)?));
        }
        Ok(known.1.clone())
    }

    /// Whether this WARC is uploaded, and the store is not known to be failing.
    pub fn offers(&self, name: &str) -> bool {
        self.receipts().is_ok_and(|receipts| receipts.contains_key(name)) && self.outage().is_none()
    }

    /// `None` if the WARC is not uploaded.
    pub fn read(&self, name: &str, range: Range<u64>) -> io::Result<Option<Download>> {
        let receipts = self.receipts()?;
        let Some(receipt) = receipts.get(name) else { return Ok(None) };
        self.download(receipt, range).map(Some).map_err(|error| {
            self.failed_reads.fetch_add(1, Ordering::Relaxed);
            io::Error::other(format!("its only copy is {}: {error}", receipt.url()))
        })
    }

    /// How often `read` has failed.
    pub fn failed_reads(&self) -> u64 {
        self.failed_reads.load(Ordering::Relaxed)
    }

    fn outage(&self) -> Option<String> {
        self.outage.lock().clone().filter(|(until, _)| Instant::now() < *until).map(|(_, cause)| cause)
    }

    fn download(&self, receipt: &Receipt, range: Range<u64>) -> io::Result<Download> {
        if let Some(cause) = self.outage() {
            return Err(io::Error::other(cause));
        }
        let known = self.depots.lock().get(&receipt.location).cloned();
        let depot = known.map_or_else(|| Depot::new(&receipt.location), Ok)?;
        self.depots.lock().insert(receipt.location.clone(), depot.clone());
        let began = Instant::now();
        depot.read(&receipt.path(), receipt.size, range).inspect_err(|error| {
            if !is_refusal(error) {
                *self.outage.lock() = Some((Instant::now() + began.elapsed() * REST, error.to_string()));
            }
        })
    }
}

fn parse(text: &str) -> io::Result<Receipts> {
    let lines = text.trim_start_matches('\u{feff}').lines().map(str::trim).zip(1..);
    let receipt = |(line, number): (&str, u64)| {
        let wrong =
            || io::Error::other(format!("line {number} is not a size and a URL that ends in /archive/NAME"));
        Receipt::parse(line).map(|receipt| (receipt.name.clone(), receipt)).ok_or_else(wrong)
    };
    lines.filter(|(line, _)| !line.is_empty()).map(receipt).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn receipts_read_back_as_written_or_as_an_editor_saves_them() {
        for place in
            ["file:///", "file:///a b/archive", "s3://b", "s3://archive", "s3://b/archive/a b /archive"]
        {
            let receipt = Receipt { location: place.parse().unwrap(), name: "w.warc.gz".into(), size: 7 };
            for text in [format!("{receipt}\n"), format!("\u{feff} {receipt} \r\n\r\n")] {
                assert_eq!(parse(&text).unwrap()["w.warc.gz"], receipt);
            }
        }
        for line in ["7", "x s3://b/archive/w", "7 s3://b/w", "7 s3://b/archive/../w"] {
            assert!(parse(&format!("\n{line}")).unwrap_err().to_string().starts_with("line 2"));
        }
    }
}
