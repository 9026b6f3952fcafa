//! The signs that a link acts on a page or only shows one again.
//!
//! None is proof. Each says how many answers with that sign, and with nothing new, are.

use messor_model::{Discovery, Relation};
use percent_encoding::percent_decode_str;
use url::Url;

use crate::features::{Features, Form, REPEATED};
use crate::provenance::Provenance;

/// The doubt that ends a kind.
pub(crate) const PROOF: u32 = 240;

/// What one answer adds to the doubt of its kind.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Sign {
    #[default]
    None = 0,
    /// One hint, which real pages give too: 20 answers.
    Hint = 12,
    /// The site says in two ways that it is no page of its own: 4 answers.
    View = 60,
    /// It has changed something: 3 answers.
    Action = 80,
}

/// What the site's ordinary pages do too, and so tells nothing.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Habits {
    pub(crate) sets_cookies: bool,
    pub(crate) is_unindexed: bool,
}

/// An answer to one of a template's links.
pub(crate) struct Clues<'a> {
    pub(crate) named: Provenance<'a>,
    pub(crate) url: &'a Url,
    pub(crate) habits: Habits,
    pub(crate) has_repeated_label: bool,
    pub(crate) sets_cookie: bool,
}

impl Clues<'_> {
    fn changes_state(&self) -> bool {
        let is_button = self.has_repeated_label || self.named.lineage.is_sidelined;
        self.sets_cookie && !self.habits.sets_cookies && is_button
    }

    /// Whether it has the address of the page that named it for a value, as a link to log in and return does.
    fn has_way_back(&self) -> bool {
        let Ok(via) = Url::parse(self.named.via) else { return false };
        let plain = |text: &str| percent_decode_str(text).decode_utf8_lossy().into_owned();
        let back = plain(via.path());
        back.len() > 1 && self.url.query_pairs().any(|(_, value)| plain(&value).contains(&back))
    }

    /// `is_copy` is whether it has the content of the site's other pages.
    pub(crate) fn of_response(&self, page: &Features, found: &[Discovery], is_copy: bool) -> Sign {
        let (marks, is_sidelined) = (page.marks, self.named.lineage.is_sidelined);
        let returns = found.iter().any(|found| found.is_refresh && found.url.as_str() == self.named.via);
        if self.changes_state() || returns || page.own_label_count >= usize::from(REPEATED) {
            return Sign::Action;
        }
        let is_unindexed = (marks.noindex || marks.is_alias) && !self.habits.is_unindexed;
        let is_closed = is_sidelined || is_unindexed && marks.nofollow;
        let is_for_programs = page.form == Form::Data && self.named.lineage.label == 0;
        match (is_unindexed, is_closed) {
            _ if self.has_way_back() => Sign::View,
            (true, true) => Sign::View,
            (false, true) if is_copy || is_for_programs => Sign::View,
            (false, false) => Sign::None,
            _ => Sign::Hint,
        }
    }

    /// For a redirect to a URL that is known. `from_other_page` is whether the kind's last link stood elsewhere.
    pub(crate) fn of_redirect(&self, found: &[Discovery], from_other_page: bool) -> Sign {
        let Some(target) = found.iter().find(|found| found.relation == Relation::Redirect) else {
            return Sign::None;
        };
        // Dead links are sent to the home page, or back to their index.
        let is_home = target.url.path() == "/" && target.url.query().is_none();
        let returns = target.url.as_str() == self.named.via;
        match self.named.lineage.is_sidelined {
            _ if self.changes_state() || returns && from_other_page => Sign::Action,
            true if returns || !is_home && self.has_repeated_label => Sign::Action,
            true => Sign::Hint,
            false if returns || !is_home && self.has_repeated_label => Sign::Hint,
            false => Sign::None,
        }
    }
}
