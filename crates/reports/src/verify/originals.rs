//! Checks that each revisit can be replayed, or has its original in another archive.

use std::path::{Path, PathBuf};

use hashbrown::HashSet;
use messor_collection::{Access, Archive, Capture, Collection, Context, Orphan};
use messor_harvest::in_cluster;
use messor_history::{History, parse_digest};
use messor_warc::IndexEntry;

use super::Verification;
use crate::error::Result;

/// Revisits without an original that are named one by one.
const NAMED: usize = 100;

/// The checked files that hold revisits.
#[derive(Default)]
pub(super) struct Revisits(HashSet<PathBuf>);

impl Revisits {
    pub(super) fn note(&mut self, warc: &Path, entry: &IndexEntry) {
        if entry.mime.as_deref() == Some("warc/revisit") && !self.0.contains(warc) {
            self.0.insert(warc.to_owned());
        }
    }

    pub(super) fn check(self, collection: &Collection, result: &mut Verification) -> Result<()> {
        if self.0.is_empty() {
            return Ok(());
        }
        let root = &collection.root;
        // Damage has been named already.
        let catalog =
            Archive::open(root, Access::unrestricted(), |_| {})?.view().catalog().cannot("read", root)?;
        let file_of = |revisit: &Capture| self.0.get(&catalog.warcs.get(revisit.filename())?.path);
        let history =
            collection.is_harvested().then(|| History::read(collection).unwrap_or_default()).flatten();
        let shared = collection.harvests()?.into_iter().rfind(|known| known.cluster.is_some());
        let (worker, mut has_asked_cluster) = (shared.as_ref().map(|last| &*last.tag), false);
        let mut missing = 0;
        for orphan in catalog.orphans(|revisit| file_of(revisit).is_some()).cannot("read", root)? {
            let Orphan { revisit, unreadable } = orphan.cannot("read", root)?;
            if !std::mem::replace(&mut has_asked_cluster, true)
                && let Some((history, last)) = history.as_ref().zip(shared.as_ref())
            {
                in_cluster(last)?.into_iter().for_each(|(database, _)| history.share(database));
            }
            let digest = revisit.field("digest");
            if let Some((history, digest)) = history.as_ref().zip(parse_digest(digest))
                && history.is_elsewhere(digest.into(), worker)?
            {
                result.originals_elsewhere += 1;
                continue;
            }
            missing += 1;
            if let Some(file) = file_of(&revisit).filter(|_| missing <= NAMED) {
                let lack = match unreadable {
                    Some(error) => format!(" that can be read: {error}"),
                    None if digest.is_empty() => String::new(),
                    None => format!(" with the digest {digest} under the URL that it refers to"),
                };
                let (offset, url) = (revisit.offset, revisit.url());
                result.find(file, format!("offset {offset}: the revisit of {url} has no original{lack}"));
            }
        }
        if missing > NAMED {
            result.find(root, format!("{} more revisits have no original", missing - NAMED));
        }
        Ok(())
    }
}
