//! What a page's scripts have left behind, beside URLs. All of it comes from the page, untrusted.

use messor_model::{assent_of, names_a_consent, stores_a_choice};
use url::{Position, Url};

use crate::choice::Control;

const MOST_STORED: usize = 50;
const MOST_KEPT: u32 = 200;

/// A cookie as it was set, or `=` and a value in the web storage.
#[derive(Clone)]
pub(crate) struct Stored {
    pub(crate) page: Url,
    pub(crate) text: String,
    pub(crate) is_cookie: bool,
}

impl Stored {
    /// Whether it is a gate's answer, and no choice of a language or a filter, which would change other pages.
    pub(crate) fn answers(&self, door: &Control) -> bool {
        // A toolbar stores `USD` or `compact`.
        let value = self.pair().1;
        let is_setting =
            value.len() > 2 && value.bytes().all(|byte| byte.is_ascii_alphabetic()) && self.assent() == 0;
        let is_asked = door.is_at_gate || door.is_in_dialog && !is_setting || names_a_consent(self.name());
        door.stands_alone || is_asked && !self.is_a_choice()
    }

    /// Whether it says yes under a name that a gate would use.
    pub(crate) fn is_a_consent(&self) -> bool {
        names_a_consent(self.name()) && self.assent() > 0 && !self.is_a_choice()
    }

    pub(crate) fn name(&self) -> &str {
        self.pair().0
    }

    pub(crate) fn is_a_choice(&self) -> bool {
        let (name, value) = self.pair();
        stores_a_choice(name, value)
    }

    pub(crate) fn assent(&self) -> i32 {
        assent_of(self.pair().1)
    }

    fn pair(&self) -> (&str, &str) {
        let pair = self.text.split(';').next().unwrap_or_default();
        pair.split_once('=').map_or((pair, ""), |(name, value)| (name.trim(), value.trim()))
    }
}

/// The cookies of a `Cookie` header that scripts copy into their requests. A server may set one with its first page only.
pub(crate) fn tokens_in(header: &str) -> Vec<(String, String)> {
    let is_token = |name: &str| ["csrf", "xsrf"].iter().any(|word| name.to_ascii_lowercase().contains(word));
    let pairs = header.split(';').filter_map(|pair| pair.trim().split_once('='));
    pairs.filter(|(name, _)| is_token(name)).map(|(name, value)| (name.into(), value.into())).collect()
}

#[derive(Default)]
pub(crate) struct Traces {
    /// Since the last click: what was stored, and where the page wanted to go.
    pub(crate) stored: Vec<Stored>,
    pub(crate) destination: Option<Url>,
    /// The action of the form in which it was, and that form's fields as a query.
    pub(crate) form: (Option<Url>, String),
    /// The control of that click, if it may have been at a gate.
    pub(crate) door: Option<Control>,
    /// Whether it chose a language or a region.
    pub(crate) is_at_locale: bool,
    /// Whether it was on a number or an arrow.
    pub(crate) is_at_pager: bool,
    /// Whether that number is a year. Any other may be a score, a seat or a row's id.
    pub(crate) is_at_year: bool,
    /// Whether a script has asked for a picture with what may be its width in the URL.
    pub(crate) has_sized_picture: bool,
    /// Whether one has asked how wide or how dark the screen is, or has chosen a picture by itself.
    pub(crate) asks_about_screen: bool,
    kept: u32,
}

impl Traces {
    pub(crate) fn begin_click(&mut self, control: Option<&Control>) {
        (self.form, self.stored, self.destination) = Default::default();
        self.door = control.copied().filter(|control| control.is_door);
        self.is_at_locale = control.is_some_and(|control| control.offers_locale);
        self.is_at_pager = control.is_some_and(Control::looks_like_a_pagers);
        self.is_at_year = control.is_some_and(Control::shows_a_year);
    }

    pub(crate) fn note(&mut self, stored: Stored) {
        self.stored.extend((self.stored.len() < MOST_STORED).then_some(stored));
    }

    /// Whether a script is sending that form by itself.
    pub(crate) fn is_the_forms(&self, url: &Url) -> bool {
        let (action, fields) = &self.form;
        let is_action =
            action.as_ref().is_some_and(|action| action[..Position::AfterPath] == url[..Position::AfterPath]);
        url.query().is_some_and(|query| is_action || query == fields && !fields.is_empty())
    }

    pub(crate) fn may_keep(&mut self) -> bool {
        self.kept += 1;
        self.kept <= MOST_KEPT
    }

    pub(crate) fn has_kept(&self) -> bool {
        self.kept > 0
    }

    pub(crate) fn note_scripted_picture(&mut self, url: &str) {
        let path = url.splitn(4, '/').nth(3).unwrap_or_default();
        let mut numbers = path.split(|c: char| !c.is_ascii_digit()).flat_map(str::parse::<u32>);
        // Those between are years.
        self.has_sized_picture |= numbers.any(|number| matches!(number, 200..=1920 | 2040..=5120 | 2000));
    }
}
