//! Reads the running harvest's captures back, for the browser.

use std::sync::Arc;

use messor_collection::{Collection, Harvest};
use messor_frontier::Place;
use messor_history::History;
use messor_warc::StoredResponse;

#[derive(Clone)]
pub(crate) struct Captures {
    collection: Collection,
    harvest: Harvest,
    pub(crate) history: Option<Arc<History>>,
}

impl Captures {
    pub(crate) fn new(collection: &Collection, harvest: &Harvest, history: Option<Arc<History>>) -> Self {
        Self { collection: collection.clone(), harvest: harvest.clone(), history }
    }

    pub(crate) fn read(&self, place: Place, limit: usize) -> Option<StoredResponse> {
        let name = self.harvest.warc_name(place.serial);
        let bytes = self.collection.read_warc(&name, place.offset).ok()?;
        let response = StoredResponse::read(bytes, place.offset, limit).ok();
        response.or_else(|| self.history.as_ref()?.revisited(&name, place.offset, limit))
    }
}
