//! Tells when a site that has granted access asks for a login all the same.

use hashbrown::HashSet;
use messor_extract::{Demand, PageSummary};
use url::{Position, Url};
use xxhash_rust::xxh3::xxh3_64;

const MOST_KEPT: usize = 100;

/// What one domain has shown.
#[derive(Default)]
pub(super) struct Doorway {
    /// Its login pages without their queries, on whichever site.
    addresses: HashSet<String>,
    has_shown_open_page: bool,
    /// A hash of the last page's text, if that had a field for a password.
    last_asking: Option<u64>,
    pub(super) has_stored_one: bool,
}

impl Doorway {
    pub(super) fn leads_there(&self, target: &Url) -> bool {
        self.addresses.contains(&target[..Position::AfterPath])
    }

    /// A field for a password is not enough, since some sites have one on every page.
    pub(super) fn is_login_page(&mut self, url: &Url, page: &PageSummary, is_redirected_to: bool) -> bool {
        let asking = (page.demand == Demand::Password).then(|| xxh3_64(&page.text));
        let before = std::mem::replace(&mut self.last_asking, asking);
        if asking.is_none() {
            self.has_shown_open_page = true;
            return false;
        }
        let is_login = messor_judge::is_bare(&page.text)
            || before == asking
            || self.has_shown_open_page && (is_redirected_to || before.is_some());
        if is_login && is_redirected_to && self.addresses.len() < MOST_KEPT {
            self.addresses.insert(url[..Position::AfterPath].to_owned());
        }
        is_login
    }
}
