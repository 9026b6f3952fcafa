//! What the page tells of a control, and of a click on it.

use serde::Deserialize;

/// See `page/controls.js`.
#[derive(Clone, Copy, Deserialize)]
pub(crate) struct Control {
    pub(crate) group: u32,
    pub(super) shape: u32,
    pub(super) label: u32,
    pub(crate) name: u32,
    pub(crate) key: u32,
    pub(super) own: u32,
    pub(super) row: Option<u32>,
    pub(super) set: u32,
    pub(super) number: Option<u32>,
    #[serde(rename = "fresh")]
    pub(super) is_new: bool,
    #[serde(rename = "restless")]
    is_restless: bool,
    #[serde(rename = "arrow")]
    pub(super) has_arrow: bool,
    pub(crate) link: bool,
    pub(crate) visible: bool,
    pub(crate) navigation: bool,
    #[serde(rename = "modal")]
    pub(super) is_in_modal: bool,
    #[serde(rename = "closer")]
    pub(super) is_closer: bool,
    #[serde(default, rename = "door")]
    pub(crate) is_door: bool,
    #[serde(default, rename = "alone")]
    pub(crate) stands_alone: bool,
    #[serde(default, rename = "dialog")]
    pub(crate) is_in_dialog: bool,
    #[serde(default, rename = "gate")]
    pub(crate) is_at_gate: bool,
    #[serde(default, rename = "locale")]
    pub(crate) offers_locale: bool,
}

pub(super) type Identity = (u32, u32);

impl Control {
    /// A pager's window slides, so its numbers are known by what they show.
    pub(super) fn identity(&self) -> Identity {
        self.number.map_or((self.name, 0), |number| (self.set, number))
    }

    /// Whether it belongs to a state of the page.
    pub(super) fn is_mapped(&self) -> bool {
        !self.link && !self.is_restless
    }

    pub(crate) fn looks_like_a_pagers(&self) -> bool {
        self.number.is_some() || self.has_arrow
    }

    pub(crate) fn shows_a_year(&self) -> bool {
        self.number.is_some_and(|number| (1800..2100).contains(&number))
    }
}

/// What a click did.
pub(crate) struct Effect {
    pub(crate) new_urls: bool,
    pub(crate) new_text: bool,
    /// It brought text, a link, or an answer unlike the earlier ones.
    pub(crate) shows_more: bool,
    /// It changed the look of an element that had not changed before.
    pub(crate) turned: bool,
    /// It changed the page, and the change is still there.
    pub(crate) lasting: bool,
    /// It led to another route, from which we came back.
    pub(crate) left: bool,
    /// Hashes of what the page showed before and after.
    pub(crate) states: (u32, u32),
}
