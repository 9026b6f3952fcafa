//! What one harvest's judges hand on to the next one's.

use hashbrown::HashMap;
use messor_judge::Judge;
use messor_model::Key;

use crate::account::each_record;
use crate::shelf::{Result, Shelf, pack, unpack};

/// Starts the packed form, and changes with its layout.
const VERSION: u8 = 1;

/// By site, a packed [`Judge`].
#[derive(Debug, Default)]
pub struct Legacy(HashMap<Key, Vec<u8>>);

impl Legacy {
    /// Bytes that cannot be read give none, which only costs requests.
    pub fn from_bytes(bytes: &[u8]) -> Self {
        let packed = bytes.strip_prefix(&[VERSION]).unwrap_or_default();
        Self(unpack::<Vec<(Key, Vec<u8>)>>(packed).unwrap_or_default().into_iter().collect())
    }

    pub fn to_bytes(&self) -> Vec<u8> {
        pack(&self.0.iter().collect::<Vec<_>>(), vec![VERSION])
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Replaces what it has of the sites of a finished harvest.
    pub fn update(&mut self, shelf: &mut impl Shelf) -> Result<()> {
        each_record(shelf, |key, record| match record.judge.legacy() {
            Some(judge) => drop(self.0.insert(key, pack(&judge, Vec::new()))),
            None => drop(self.0.remove(&key)),
        })
    }

    pub(crate) fn take(&mut self, site: Key) -> Judge {
        self.0.remove(&site).and_then(|packed| unpack(&packed).ok()).unwrap_or_default()
    }
}
