//! Reads the running harvest's captures back, for the browser.

use std::path::PathBuf;
use std::sync::Arc;

use messor_frontier::Place;
use messor_warc::StoredResponse;

use crate::collection::{Collection, Harvest};
use crate::history::History;

#[derive(Clone)]
pub(crate) struct Captures {
    /// The path of the harvest's WARC files, up to their serial number.
    archive: PathBuf,
    pub(super) history: Option<Arc<History>>,
}

impl Captures {
    pub(crate) fn new(collection: &Collection, harvest: &Harvest, history: Option<Arc<History>>) -> Self {
        Self { archive: collection.archive().join(harvest.warc_prefix()), history }
    }

    pub(crate) fn read(&self, place: Place, limit: usize) -> Option<StoredResponse> {
        let mut name = self.archive.clone().into_os_string();
        name.push(format!("{:05}.warc.gz", place.serial));
        let closed = PathBuf::from(name);
        // The file may be renamed between the two tries, but only this way round.
        [closed.with_added_extension("open"), closed].into_iter().find_map(|path| {
            let response = messor_warc::read_response(&path, place.offset, limit).ok();
            response.or_else(|| self.history.as_ref()?.revisited(&path, place.offset, limit))
        })
    }
}
