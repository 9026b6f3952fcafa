//! Keeps a harvest from fetching again what was erased.

use messor_collection::{Collection, Erased, Stamp};
use messor_frontier::Veto;
use messor_model::Outcome;
use parking_lot::RwLock;
use url::Url;

use crate::error::Result;

#[derive(Debug)]
pub(crate) struct ErasedUrls(RwLock<Erased>);

impl ErasedUrls {
    pub(crate) fn of(collection: &Collection) -> Result<Self> {
        Ok(Self(RwLock::new(Erased::of(collection)?)))
    }

    pub(crate) fn read_on(&self) -> Result<()> {
        Ok(self.0.write().read_on()?)
    }
}

impl Veto for ErasedUrls {
    fn against(&self, url: &Url) -> Option<Outcome> {
        self.0.read().day(url, Stamp::now).map(|_| Outcome::Erased)
    }
}
