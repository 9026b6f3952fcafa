//! What a form would ask for. One that only offers choices by GET is a menu of URLs, and so is the pager in a search's form.

use std::borrow::Cow;

use encoding_rs::Encoding;
use messor_model::{Submission, UnsentPost, is_listed, names_an_act, words_in};
use url::form_urlencoded::Serializer;

use crate::charset;
use crate::reference::MAX_URL;
use crate::sink::Sink;

/// For all forms of a page. A form with more combinations has each choice made once, with the others as they stand.
pub(super) const MOST_URLS: usize = 1000;

/// Words in the names of drop-downs that pick a part of an archive, and of what asks for a file.
const PARTS: &str = "archive cat category edition issue month volume year";
const DOWNLOADS: &str = "download export file pdf";

type Field<'a> = (&'a str, &'a str);

/// The fields of one name, of which one is sent.
#[derive(Default)]
pub(super) struct Choice {
    pub(super) name: String,
    pub(super) values: Vec<String>,
    /// Which is sent if nobody chooses.
    pub(super) preset: usize,
}

#[derive(Default, PartialEq)]
pub(super) struct Button {
    /// None without a name, and two for a picture.
    pub(super) fields: Vec<(String, String)>,
    pub(super) action: Option<String>,
    pub(super) posts: bool,
}

impl Button {
    fn shows_number_or_arrow(&self) -> bool {
        let is_sign = |text: &str| {
            let text = text.trim_end_matches(".x").trim_matches([' ', '[', ']']);
            text.parse::<u32>().is_ok() || text.ends_with(['>', '»', '›', '→'])
        };
        match &self.fields[..] {
            [(name, value)] => is_sign(value) || is_sign(name),
            [(name, _), _] => is_sign(name),
            _ => false,
        }
    }
}

/// The most that a form's fields ask of a reader.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Input {
    #[default]
    Choices,
    /// Words or ticks, as a search does.
    Words,
    /// A message or an address.
    Message,
    /// A password or a confirmation, or more fields than are read.
    Consent,
}

#[derive(Default)]
pub(super) struct Form {
    pub(super) action: String,
    pub(super) is_posted: bool,
    pub(super) input: Input,
    pub(super) choices: Vec<Choice>,
    pub(super) buttons: Vec<Button>,
    /// Whether a button that is left out of those asks first, closes a dialog, or is disabled and has a use of its own.
    pub(super) has_other_button: bool,
}

impl Form {
    /// Notes the URLs that it leads to, and tells what content it would post for.
    pub(super) fn report(mut self, encoding: &'static Encoding, sink: &mut Sink) -> Option<UnsentPost> {
        self.choices.retain(|choice| !choice.values.is_empty());
        if self.input == Input::Consent {
            return None;
        }
        let is_pagers = Vec::from_iter(self.buttons.iter().map(|button| self.turns_page(button, sink)));
        if self.input == Input::Choices {
            self.drop_caption();
        }
        for (button, &is_pagers) in self.buttons.iter().zip(&is_pagers).filter(|(button, _)| !button.posts) {
            match self.input {
                Input::Choices => self.report_each(button, self.picks(), encoding, sink),
                Input::Words if is_pagers => {
                    self.report_each(button, std::iter::once(self.presets()), encoding, sink)
                }
                _ => {}
            }
        }
        // A script sends it.
        let has_none = self.buttons.is_empty() && !self.has_other_button && !self.choices.is_empty();
        if has_none && !self.is_posted && self.input == Input::Choices {
            self.report_each(&Button::default(), self.picks(), encoding, sink);
        }
        match self.buttons.iter().zip(is_pagers).any(|(button, is_pagers)| button.posts && is_pagers) {
            true => Some(UnsentPost::FurtherPage),
            false => self.posts_a_choice().then_some(UnsentPost::Choice),
        }
    }

    /// Whether it sends a message, an address, a vote or the like, which opens no site.
    pub(super) fn takes_a_contribution(&self) -> bool {
        self.input == Input::Message || self.acts(&Button::default())
    }

    /// Other choices are rather a shop's or a poll's.
    fn posts_a_choice(&self) -> bool {
        let has_any = |name: &str, list| words_in(name).any(|word| is_listed(word, list));
        let is_year = |value: &String| value.parse().is_ok_and(|year: u32| (1800..2100).contains(&year));
        let is_menu = |Choice { name, values, .. }: &Choice| {
            values.len() > 1
                && (has_any(name, PARTS) || values.iter().filter(|value| is_year(value)).count() > 1)
        };
        let mut names = self.choices.iter().map(|choice| &choice.name).chain([&self.action]);
        self.is_posted
            && self.input == Input::Choices
            && (self.choices.iter().any(is_menu) || names.any(|name| has_any(name, DOWNLOADS)))
            && !self.buttons.iter().chain([&Button::default()]).any(|button| self.acts(button))
    }

    /// A lone menu's empty option is one.
    fn drop_caption(&mut self) {
        let mut menus = self.choices.iter_mut().filter(|choice| choice.values.len() > 1);
        if let (Some(menu), None) = (menus.next(), menus.next()) {
            menu.values.retain(|value| !value.is_empty());
            menu.preset = 0;
        }
    }

    /// Without its query, which a GET replaces.
    fn action_of<'a>(&'a self, button: &'a Button) -> &'a str {
        let action = button.action.as_ref().unwrap_or(&self.action);
        action.split(['?', '#']).next().unwrap_or_default().trim_ascii()
    }

    fn fields<'a>(&'a self, picks: &[usize], button: &'a Button) -> Vec<Field<'a>> {
        let chosen = self.choices.iter().zip(picks);
        let chosen = chosen.filter_map(|(choice, at)| Some((&*choice.name, &**choice.values.get(*at)?)));
        chosen.chain(button.fields.iter().map(|(name, value)| (&**name, &**value))).collect()
    }

    fn turns_page(&self, button: &Button, sink: &Sink) -> bool {
        let is_at_pager = button.shows_number_or_arrow();
        if !button.posts && (is_at_pager || button.fields.is_empty()) {
            return is_at_pager;
        }
        let [own, target] = ["", self.action_of(button)].map(|action| sink.base.join(action));
        let (Some(own), Some(target)) = (own, target) else { return false };
        let fields = &self.fields(&self.presets(), button);
        let returns = target.path() == own.path();
        Submission { path: target.path(), fields, is_at_pager, returns }.asks_for_a_page()
    }

    fn acts(&self, button: &Button) -> bool {
        // A hidden field may say what is to be done, but a path in one is only the way back.
        let fixed = self.choices.iter().filter_map(|choice| match &choice.values[..] {
            [value] if !value.contains('/') => Some(value),
            _ => None,
        });
        let pressed = button.fields.iter().flat_map(|(name, value)| [name, value]);
        let names = self.choices.iter().map(|choice| &choice.name).chain(fixed).chain(pressed);
        let mut names = names.map(String::as_str).chain([self.action_of(button)]);
        names.any(names_an_act)
    }

    fn report_each(
        &self,
        button: &Button,
        ways: impl Iterator<Item = Vec<usize>>,
        encoding: &'static Encoding,
        sink: &mut Sink,
    ) {
        if self.acts(button) {
            return;
        }
        let action = self.action_of(button);
        let encode: &dyn Fn(&str) -> Cow<[u8]> =
            &|text| charset::encode_query(text, encoding.output_encoding());
        for picks in ways.take(MOST_URLS.saturating_sub(sink.result().behind_forms.len())) {
            let mut query = Serializer::new(String::new());
            let query =
                query.encoding_override(Some(encode)).extend_pairs(self.fields(&picks, button)).finish();
            let url = match query.as_str() {
                "" if action.is_empty() => None,
                "" => sink.base.join(action),
                query => sink.base.join(&format!("{action}?{query}")),
            };
            match url.filter(|url| url.scheme().starts_with("http") && url.as_str().len() <= MAX_URL) {
                Some(url) => sink.result().behind_forms.push(url),
                None => return,
            }
        }
    }

    /// The value that each choice has if nobody chooses.
    fn presets(&self) -> Vec<usize> {
        self.choices.iter().map(|choice| choice.preset).collect()
    }

    /// For each way to send it, the value that each choice has.
    fn picks(&self) -> impl Iterator<Item = Vec<usize>> {
        let sizes = move || self.choices.iter().map(|choice| choice.values.len().max(1));
        let count = Some(sizes().fold(1, usize::saturating_mul))
            .filter(|count| count.saturating_mul(self.buttons.len().max(1)) <= MOST_URLS);
        let combination = move |mut number: usize| {
            sizes()
                .map(|size| {
                    let pick = number % size;
                    number /= size;
                    pick
                })
                .collect()
        };
        let singles = sizes()
            .enumerate()
            .filter(move |_| count.is_none())
            .flat_map(|(varied, size)| (0..size).map(move |pick| (varied, pick)));
        let single = |(varied, pick): (usize, usize)| {
            let mut picks = self.presets();
            picks[varied] = pick;
            picks
        };
        (0..count.unwrap_or_default()).map(combination).chain(singles.map(single))
    }
}
