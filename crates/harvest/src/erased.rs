//! Keeps a harvest from fetching again what was erased.

use messor_collection::{Collection, Disk, Erased, Erasures, Stamp};
use messor_frontier::Veto;
use messor_model::Outcome;
use messor_store::Database;
use parking_lot::RwLock;
use url::Url;

use crate::error::Result;

/// Makes a worker's collection and its cluster know one another's orders, so that they bind any other worker.
pub fn share_erasures(database: &mut Database, collection: &Collection, disk: &Disk) -> Result<()> {
    database.exclusively(|database| {
        let news = Erasures::of(&collection.root).exchange(disk, &database.erasures()?)?;
        Ok(news.iter().try_for_each(|line| database.add_erasure(line))?)
    })
}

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
