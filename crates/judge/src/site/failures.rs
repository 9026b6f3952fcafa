//! A failure speaks for its own folder, until a page that worked before fails too.

use url::Url;
use xxhash_rust::xxh3::xxh3_64;

use super::Judge;
use crate::family::folder;
use crate::kind::{BRED, Class, Kind, Yield};
use crate::kinds::Draw;
use crate::novelty::RICH;
use crate::provenance::Lineage;
use crate::signs::Sign;

/// Failures in a row after which a folder waits behind all else.
const TO_WAIT: u32 = 3;

/// How a request failed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Failure {
    /// The server gave up on this URL. That says nothing of the next.
    Error,
    /// No answer, or a 503. More requests would only burden the site.
    Refusal,
    Block,
}

fn id_of_folder(url: &Url) -> u32 {
    xxh3_64(folder(url).as_bytes()) as u32 & !BRED | 16
}

impl Judge {
    fn failing_folder(&self, url: &Url) -> Option<&Kind> {
        let has_any = self.kinds.all.iter().any(|kind| kind.class == Class::Failing);
        self.kinds.get(has_any.then(|| id_of_folder(url))?).filter(|kind| kind.class == Class::Failing)
    }

    pub fn note_failure(&mut self, url: &Url, failure: Failure) {
        if !self.is_down {
            let id = id_of_folder(url);
            let folder = self.kinds.enter(Kind { id, class: Class::Failing, group: id, ..Kind::default() });
            folder.note(Yield::Barren { repeats: failure != Failure::Error }, Sign::None, false);
            folder.is_blocked = failure == Failure::Block;
        }
    }

    /// For any other answer. `is_page` is whether it can later tell if the site is up.
    pub fn note_answer(&mut self, url: &Url, is_page: bool) {
        self.is_down = false;
        if is_page {
            url.as_str().clone_into(&mut self.witness);
        }
        if let Some(folder) =
            self.failing_folder(url).map(|kind| kind.id).and_then(|id| self.kinds.get_mut(id))
        {
            folder.note(Yield::Real(RICH), Sign::None, false);
        }
    }

    /// The last page that worked, unless it has failed since.
    pub fn witness(&self) -> Option<Url> {
        self.witness.parse().ok().filter(|_| !self.is_down)
    }

    /// The witness has failed, so no folder is to blame.
    pub fn note_site_is_down(&mut self) {
        self.is_down = true;
        for folder in self.kinds.all.iter_mut().filter(|kind| kind.class == Class::Failing) {
            (folder.run, folder.repeats) = (0, 0);
        }
    }

    /// Whether a URL's folder keeps refusing, so that even its retries must wait.
    pub fn is_refused(&self, url: &Url) -> bool {
        self.failing_folder(url).is_some_and(|folder| folder.repeats >= TO_WAIT)
    }

    /// The lineage under which a URL waits, if its folder fails and it was not drawn as a sample of that.
    pub fn defer_if_failing(&self, lineage: Lineage, url: &Url, draw: Option<Draw>) -> Option<Lineage> {
        let folder = self.failing_folder(url).filter(|folder| folder.run >= TO_WAIT)?;
        draw.is_none_or(|draw| draw.kind != folder.id).then_some(Lineage { kind: folder.id, ..lineage })
    }
}
