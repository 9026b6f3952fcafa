//! The signs that a link acts on a page or only shows one again.
//!
//! None is proof. Each says how many answers with that sign, and with nothing new, are.

use messor_model::{
    Discovery, Relation, acts_in, is_listed, may_name_an_act, names_a_command, path_and_query, words_in,
};
use url::Url;

use crate::features::{Features, Form, REPEATED};
use crate::provenance::Provenance;
use crate::switches::is_named_as_switch;
use crate::way_back::rest_of;

/// The doubt that ends a kind.
pub(crate) const PROOF: u32 = 240;

/// Programmers' names for a page that asks for a password, and for what takes one.
const MEMBERS_ACTS: &str =
    "login logon signin signup edit newreply quote reblog reply reserve sendmessage share";

/// Those for where a login begins, here or at another's.
const LOGINS: &str = "authorize login logon oauth saml signin sso";

/// Those for a link to an item's file, which leads elsewhere if it has none.
const DOWNLOADS: &str = "attachment download file fulltext pdf";

pub fn names_a_login(url: &Url) -> bool {
    has_name_of(url.path(), LOGINS)
}

/// Whether a list has one of the words of an address, or two in a row, as of `sign-in`.
fn has_name_of(address: &str, list: &str) -> bool {
    let words = Vec::from_iter(words_in(address));
    words.chunks(1).chain(words.windows(2)).any(|name| is_listed(&name.concat(), list))
}

/// What one answer adds to the doubt of its kind.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Sign {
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
    pub(crate) is_dated: bool,
    pub(crate) habits: Habits,
    pub(crate) has_repeated_label: bool,
    pub(crate) may_record_act: bool,
    pub(crate) is_copy_by_way_back: bool,
    /// Whether the page that has the link has a box to log in.
    pub(crate) has_login_box: bool,
}

impl Clues<'_> {
    fn changes_state(&self) -> bool {
        let is_button = self.has_repeated_label || self.named.lineage.is_sidelined;
        // A calendar remembers its day, and a counter notes the way through it.
        let may_be_content = self.is_dated || self.named.is_redirected();
        let is_named = || self.is_named_as_act() || may_name_an_act(self.link());
        self.may_record_act && !self.habits.sets_cookies && is_button && (!may_be_content || is_named())
    }

    /// The path and query of the link itself, if they are known. Any later step on the way to a login may be named as one.
    fn link(&self) -> &str {
        match self.named.redirects {
            0 => path_and_query(self.url),
            1 => self.named.via.splitn(4, '/').nth(3).unwrap_or_default(),
            _ => "",
        }
    }

    fn is_named_as_act(&self) -> bool {
        may_name_an_act(path_and_query(self.url))
    }

    /// Whether the link has led to a login in another place, as it may for all but an archive's open items.
    pub(crate) fn is_sent_to_login(&self, page: &Features) -> bool {
        page.marks.asks_password && self.named.is_redirected()
    }

    /// Whether it asks for a password, and its link is named as a login or as what a member does.
    fn is_members_act(&self, page: &Features) -> bool {
        let is_named = || may_name_an_act(self.link()) || has_name_of(self.link(), MEMBERS_ACTS);
        page.marks.asks_password && (self.has_repeated_label || self.named.lineage.is_sidelined) && is_named()
    }

    /// What an answer tells by leading to a login or back to its page, if it does.
    pub(crate) fn of_login(&self, page: &Features) -> Option<Sign> {
        if self.is_members_act(page) {
            Some(if self.has_login_box { Sign::Hint } else { Sign::Action })
        } else if self.is_sent_to_login(page) {
            Some(if self.named.lineage.is_sidelined { Sign::Hint } else { Sign::None })
        } else {
            self.has_way_back(page).then_some(Sign::View)
        }
    }

    /// Whether it only differs from page to page by the way back, as a link to log in and return does.
    fn has_way_back(&self, page: &Features) -> bool {
        self.is_copy_by_way_back
            || (page.marks.asks_password && !self.has_login_box || self.is_named_as_act())
                && rest_of(self.url, self.named.via).is_some()
    }

    /// Whether an empty answer may be a tab's that has something for other items.
    pub(crate) fn may_fill(&self, page: &Features) -> bool {
        page.form == Form::Page
            && !self.named.lineage.is_unseen()
            && !self.is_named_as_act()
            && !self.has_way_back(page)
    }

    /// `is_copy` is whether it has the content of the site's other pages.
    pub(crate) fn of_response(&self, page: &Features, found: &[Discovery], is_copy: bool) -> Sign {
        let (marks, is_sidelined) = (page.marks, self.named.lineage.is_sidelined);
        let returns = found.iter().any(|found| found.is_refresh && found.url.as_str() == self.named.via);
        // A list comes back with all its buttons. But a month's page has each year's link to that month too.
        let is_among_its_like = page.own_label_count >= usize::from(REPEATED) && !self.is_dated;
        let is_button = is_among_its_like && (is_sidelined || self.is_named_as_act());
        let login = self.of_login(page);
        // A login's own cookies and marks say nothing of the link that was sent there.
        if let Some(sign) = login.filter(|_| self.is_sent_to_login(page)) {
            return sign;
        } else if self.changes_state() || returns || is_button || names_a_command(self.link()) {
            return Sign::Action;
        } else if let Some(sign) = login {
            return sign;
        }
        let is_unindexed = (marks.noindex || marks.is_alias) && !self.habits.is_unindexed;
        let is_closed = is_sidelined || is_unindexed && marks.nofollow;
        let is_for_programs = page.form == Form::Data && self.named.lineage.label == 0;
        match (is_unindexed, is_closed) {
            _ if self.named.is_counter() => Sign::View,
            (false, false) if is_among_its_like && self.named.is_variant(self.url) => Sign::Hint,
            (false, false) => Sign::None,
            (true, true) if self.is_named_as_act() => Sign::Action,
            (true, true) => Sign::View,
            (false, true) if self.has_repeated_label && acts_in(path_and_query(self.url)) > 0 => Sign::Action,
            (false, true) if is_copy || is_for_programs => Sign::View,
            _ => Sign::Hint,
        }
    }

    /// For a redirect to a URL that is known.
    pub(crate) fn of_redirect(&self, found: &[Discovery]) -> Sign {
        let Some(target) = found.iter().find(|found| found.relation == Relation::Redirect) else {
            return Sign::None;
        };
        // Dead links are sent to the home page, or back to their index.
        let is_home = target.url.path() == "/" && target.url.query().is_none();
        let returns = target.url.as_str() == self.named.via;
        let address = path_and_query(self.url);
        let acts = acts_in(address) + acts_in(path_and_query(&target.url));
        match self.named.lineage.is_sidelined {
            _ if names_a_command(address) || (returns || acts > 1) && self.is_named_as_act() => Sign::Action,
            // "Full text" returns too, where there is none. So does a translation, but not a program that switches.
            _ if has_name_of(address, DOWNLOADS) => Sign::Hint,
            _ if self.changes_state() || returns && is_named_as_switch(self.url) => Sign::Action,
            true if self.is_named_as_act() && !is_home && self.has_repeated_label => Sign::Action,
            true if returns => Sign::Action,
            true => Sign::Hint,
            false if returns || !is_home && self.has_repeated_label => Sign::Hint,
            false => Sign::None,
        }
    }
}
