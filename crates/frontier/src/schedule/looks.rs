//! One look at the home page of each site outside the scope that is linked to, for its language.

use messor_judge::seen_key;
use messor_model::{Relation, Want, site_name};
use url::Url;

use super::Frontier;
use crate::entry::Entry;
use crate::order::Answer;
use crate::shelf::{Result, Shelf};
use crate::site::Site;

/// To https, to `www.` and to a language's folder.
const MOST_REDIRECTS: usize = 3;

impl<S: Shelf> Frontier<S> {
    pub(super) fn look_at(&mut self, linker: &Site, from: &Entry, url: &Url) -> Result<()> {
        let is_wanted = !self.policy.languages.is_empty() && !linker.record.portrait.generates();
        match url.join("/").ok().filter(|home| is_wanted && self.scope.exclusion(home).is_none()) {
            Some(home) => {
                self.send(Entry { outside: 1, ..from.child(&home, 'I', Want::Look) }, &home, !seen_key(&home))
            }
            None => Ok(()),
        }
    }

    pub(super) fn learn_from_look(&mut self, site: &mut Site, entry: &Entry, url: &Url, answer: &Answer) {
        let onward = answer.found.iter().find(|found| found.relation == Relation::Redirect || found.forwards);
        match onward.map(|found| &found.url).filter(|next| site_name(next) == site.record.name) {
            Some(next) if entry.redirects.len() < MOST_REDIRECTS => {
                let redirects = [&entry.redirects[..], &[seen_key(url)]].concat();
                self.admit(
                    site,
                    Entry { outside: 1, redirects, ..entry.child(next, 'R', Want::Look) },
                    next,
                    0,
                );
            }
            _ if answer.status == 200 && answer.block.is_none() => {
                answer.language.inspect(|code| site.record.portrait.note_language(code));
                site.record.portrait.title.clone_from(&answer.title);
            }
            _ => {}
        }
    }
}
