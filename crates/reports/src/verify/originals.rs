//! Checks that each revisit record of a collection has its original, in bounded memory.

use std::io::{self, BufRead, BufReader, BufWriter, Seek};

use messor_collection::{Collection, Context};
use messor_harvest::in_cluster;
use messor_history::{History, parse_digest};
use messor_warc::{IndexEntry, LineSorter};

use super::Finding;
use crate::error::Result;

/// Revisits without an original that are named one by one.
const NAMED: usize = 100;

/// Lines that sort each payload's originals ahead of its revisits.
pub(super) struct Payloads(io::Result<LineSorter>);

impl Payloads {
    pub(super) fn new() -> Self {
        Self(Ok(LineSorter::new(&std::env::temp_dir())))
    }

    pub(super) fn add(&mut self, warc: &str, entry: &IndexEntry) {
        let (Ok(sorter), Some(digest)) = (&mut self.0, &entry.digest) else { return };
        let line = match entry.mime.as_deref() {
            Some("warc/revisit") => format!("{digest} {} {} {warc}\n", entry.offset, entry.url),
            _ => format!("{digest}\n"),
        };
        if let Err(error) = sorter.push(line.as_bytes()) {
            self.0 = Err(error);
        }
    }

    /// Gives the revisits that lack an original, and the number whose original is in another archive.
    pub(super) fn check(self, collection: &Collection) -> Result<(Vec<Finding>, u64)> {
        let scratch = std::env::temp_dir();
        let sort = || {
            let mut file = BufWriter::new(tempfile::tempfile()?);
            self.0?.finish(&mut file)?;
            let mut file = file.into_inner()?;
            file.rewind().map(|()| BufReader::new(file))
        };
        let history = History::read(collection).unwrap_or_default();
        let shared = collection.harvests()?.into_iter().rfind(|known| known.cluster.is_some());
        let (worker, mut has_asked_cluster) = (shared.as_ref().map(|last| &*last.tag), false);
        let (mut findings, mut missing, mut elsewhere, mut stored) = (Vec::new(), 0, 0, String::new());
        for line in sort().cannot("sort in", &scratch)?.lines() {
            let line = line.cannot("sort in", &scratch)?;
            let [digest, offset, url, warc] = line.splitn(4, ' ').collect::<Vec<_>>()[..] else {
                stored = line;
                continue;
            };
            if digest == stored {
                continue;
            }
            if !std::mem::replace(&mut has_asked_cluster, true)
                && let Some((history, last)) = history.as_ref().zip(shared.as_ref())
            {
                in_cluster(&last)?.into_iter().for_each(|(database, _)| history.share(database));
            }
            let known = history.as_ref().zip(parse_digest(digest));
            if known.map(|(history, digest)| history.is_elsewhere(digest.into(), worker)).transpose()?
                == Some(true)
            {
                elsewhere += 1;
                continue;
            }
            missing += 1;
            findings.extend((missing <= NAMED).then(|| Finding {
                file: collection.archive().join(warc),
                problem: format!(
                    "offset {offset}: the revisit of {url} has no original with the digest {digest}"
                ),
            }));
        }
        findings.extend((missing > NAMED).then(|| Finding {
            file: collection.archive(),
            problem: format!("{} more revisits have no original", missing - NAMED),
        }));
        Ok((findings, elsewhere))
    }
}
