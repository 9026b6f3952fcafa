//! The revisits that cannot be replayed.

use std::io;

use itertools::Itertools;

use super::{Catalog, Resolved};
use crate::index::{Capture, END};

/// A revisit that leads to no payload.
pub struct Orphan {
    pub revisit: Capture,
    /// `None` if no original is listed at all.
    pub unreadable: Option<io::Error>,
}

impl Catalog {
    /// Resolves, as replay does, each revisit that `is_wanted`, and gives those for which that fails.
    pub fn orphans(
        &self,
        is_wanted: impl Fn(&Capture) -> bool,
    ) -> io::Result<impl Iterator<Item = io::Result<Orphan>>> {
        let mut last = Resolved::default();
        Ok(self.index.forward(String::new()..END.into())?.filter_map_ok(move |revisit| {
            if !revisit.is_revisit() {
                last = Resolved::default();
                return None;
            }
            match is_wanted(&revisit).then(|| self.stored_after(revisit.clone(), &mut last))? {
                Ok(Some(_)) => None,
                failed => Some(Orphan { revisit, unreadable: failed.err() }),
            }
        }))
    }
}
