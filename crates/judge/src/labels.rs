//! Tells a template's links from the content's. "Edit", "Reply" or "Add to basket" leads to ever new URLs under
//! one label, in any language, while a story's link has a label of its own.

use hashbrown::HashMap;
use messor_extract::OWN_LABEL;

use crate::features::REPEATED;

const MOST_REPEATED: usize = 256;
/// Other labels are counted among so many, so that a name which comes up now and then is forgotten.
const MOST_COUNTED: usize = 512;

#[derive(Debug, Default)]
pub(crate) struct Labels {
    /// Sorted.
    pub(crate) repeated: Vec<u32>,
    pub(crate) counts: HashMap<u32, u8>,
}

impl Labels {
    /// For a link to a URL that is new.
    pub(crate) fn note(&mut self, label: u32) {
        let Err(place) = self.repeated.binary_search(&label) else { return };
        if matches!(label, 0 | OWN_LABEL) || self.repeated.len() >= MOST_REPEATED {
            return;
        }
        if self.counts.len() >= MOST_COUNTED {
            self.counts.retain(|_, count| std::mem::replace(count, 1) > 1);
        }
        let count = self.counts.entry(label).or_default();
        *count += 1;
        if *count >= REPEATED {
            self.repeated.insert(place, label);
        }
    }

    pub(crate) fn is_repeated(&self, label: u32) -> bool {
        self.repeated.binary_search(&label).is_ok()
    }
}
