//! Keeps the hooks that a site's scripts look for in its pages. They have a slot of their own, since they seldom change.

use messor_model::{Hook, Sought, site_key, site_name};
use url::Url;

use super::Frontier;
use crate::entry::Entry;
use crate::order::Answer;
use crate::shelf::{Result, Shelf, get_value, part, put_value};
use crate::site::Site;

const MOST_SOUGHT: usize = 2048;
const MOST_OF_A_PAGE: usize = 256;

impl Site {
    /// Adds to those that are sought, and gives them all, sorted.
    fn seek(&mut self, shelf: &mut impl Shelf, more: &[Sought]) -> Result<&[(u32, u32)]> {
        let sought = match self.sought.take() {
            Some(sought) => sought,
            None => get_value(shelf, self.key, part::SOUGHT)?.unwrap_or_default(),
        };
        let (before, sought) = (sought.len(), self.sought.insert(sought));
        for &Sought { name, purpose } in more {
            if let Err(at) = sought.binary_search(&(name, purpose))
                && sought.len() < MOST_SOUGHT
            {
                sought.insert(at, (name, purpose));
            }
        }
        if sought.len() > before {
            put_value(shelf, self.key, part::SOUGHT, sought);
        }
        Ok(sought)
    }

    /// Those of a page's that are sought.
    pub(super) fn hooks_of(&mut self, shelf: &mut impl Shelf, page: &Answer) -> Result<Vec<u32>> {
        let sought = self.seek(shelf, &page.sought)?;
        let mut hooks = Vec::new();
        for &Hook { id, sought_as } in &page.hooks {
            let Some(name) = sought_as else {
                hooks.push(id);
                continue;
            };
            let seekers = sought[sought.partition_point(|(own, _)| *own < name)..].iter();
            // One that is sought by its start stands for itself.
            let purposes = seekers.take_while(|(own, _)| *own == name);
            hooks.extend(purposes.map(|&(_, purpose)| if id == name { purpose } else { id }));
        }
        hooks.sort_unstable();
        hooks.dedup();
        hooks.truncate(MOST_OF_A_PAGE);
        Ok(hooks)
    }
}

impl<S: Shelf> Frontier<S> {
    /// For a script's file, which may lie on another site than its page.
    pub(super) fn note_script(&mut self, site: &mut Site, script: &Entry, sought: &[Sought]) -> Result<()> {
        let Ok(page) = Url::parse(script.page()) else { return Ok(()) };
        let key = site_key(site_name(&page));
        let owner = if key == site.key { Some(site) } else { self.residents.get_mut(key) };
        owner.map_or(Ok(()), |owner| owner.seek(&mut self.shelf, sought).map(drop))
    }
}
