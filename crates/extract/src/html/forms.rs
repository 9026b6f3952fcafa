//! What a page's forms would ask for. A GET form that only offers choices is a menu of URLs.

use std::borrow::Cow;

use encoding_rs::Encoding;
use messor_model::{acts_in, names_a_deletion};
use url::form_urlencoded::Serializer;

use super::element::Element;
use crate::reference::MAX_URL;
use crate::sink::Sink;
use crate::{Demand, charset};

/// For all forms of a page. A form with more combinations has each choice made once, with the others as they stand.
const MOST_URLS: usize = 1000;
const MOST_FIELDS: usize = 100;

/// The fields of one name, of which one is sent.
#[derive(Default)]
struct Choice {
    name: String,
    values: Vec<String>,
    /// Which is sent if nobody chooses.
    preset: usize,
    is_of_buttons: bool,
}

#[derive(Default)]
struct Form {
    id: String,
    action: String,
    /// Those that its buttons name.
    other_actions: Vec<String>,
    uses_own_action: bool,
    has_nameless_button: bool,
    /// Whether a button posts it or asks first.
    has_acting_button: bool,
    is_posted: bool,
    is_typed_in: bool,
    asks_first: bool,
    choices: Vec<Choice>,
    /// The open `<select>`, and whether its last option waits for its text.
    menu: Option<(usize, bool)>,
}

#[derive(Default)]
pub(super) struct Forms {
    open: Option<Form>,
    /// Those with an id, which fields further on may name.
    named: Vec<Form>,
    /// The one of those that the last field outside a form has named.
    adopting: Option<usize>,
    pub(super) demand: Demand,
}

impl Forms {
    pub(super) fn is_in_menu(&self) -> bool {
        let adopting = self.adopting.and_then(|at| self.named.get(at));
        self.open.as_ref().or(adopting).is_some_and(|form| form.menu.is_some())
    }

    fn current(&mut self) -> Option<&mut Form> {
        self.open.as_mut().or_else(|| self.named.get_mut(self.adopting?))
    }

    #[inline]
    pub(super) fn open(&mut self, element: &Element) {
        if self.open.is_none() && element.name == b"form" {
            self.open = Form::of(element);
            return;
        } else if !self.named.is_empty()
            && matches!(element.name, b"select" | b"input" | b"button" | b"textarea")
        {
            self.adopting =
                element.get("form").and_then(|id| self.named.iter().position(|form| form.id == id));
        }
        let demand = self.current().map(|form| form.add(element)).unwrap_or_default();
        self.demand = self.demand.max(demand);
    }

    #[inline]
    pub(super) fn read<'a>(&mut self, text: impl FnOnce() -> Cow<'a, str>) {
        if let Some(Form { menu: Some((at, waits @ true)), choices, .. }) = self.current()
            && let Some(value) = choices[*at].values.last_mut()
        {
            (*value, *waits) = (text().split_ascii_whitespace().collect::<Vec<_>>().join(" "), false);
        }
    }

    pub(super) fn close(&mut self, encoding: &'static Encoding, sink: &mut Sink) {
        match self.open.take() {
            Some(form) if !form.id.is_empty() && self.named.len() < MOST_FIELDS => self.named.push(form),
            Some(form) => form.report(encoding, sink),
            None => {}
        }
    }

    /// At the page's end.
    pub(super) fn finish(&mut self, encoding: &'static Encoding, sink: &mut Sink) {
        self.named.drain(..).chain(self.open.take()).for_each(|form| form.report(encoding, sink));
    }
}

impl Form {
    fn of(element: &Element) -> Option<Self> {
        let [id, action, method] =
            ["id", "action", "method"].map(|name| element.get(name).unwrap_or_default().into_owned());
        let (is_posted, asks_first) = (method.eq_ignore_ascii_case("post"), element.asks_first());
        (!method.eq_ignore_ascii_case("dialog")).then(|| Self {
            id,
            action,
            is_posted,
            asks_first,
            ..Self::default()
        })
    }

    fn report(mut self, encoding: &'static Encoding, sink: &mut Sink) {
        let has_getting_button = self.uses_own_action || !self.other_actions.is_empty();
        let only_acts = (self.is_posted || self.has_acting_button) && !has_getting_button;
        if self.is_typed_in || self.asks_first || only_acts {
            return;
        }
        self.choices.retain(|choice| !choice.values.is_empty());
        // A lone menu's empty option is its caption.
        if let [menu] =
            &mut self.choices.iter_mut().filter(|choice| choice.values.len() > 1).collect::<Vec<_>>()[..]
        {
            menu.values.retain(|value| !value.is_empty());
            menu.preset = 0;
        }
        let own = (self.uses_own_action || self.other_actions.is_empty()).then_some(&self.action);
        own.into_iter().chain(&self.other_actions).for_each(|action| self.report_to(action, encoding, sink));
    }

    fn report_to(&self, action: &str, encoding: &'static Encoding, sink: &mut Sink) {
        let action = action.split(['?', '#']).next().unwrap_or_default().trim_ascii();
        // A hidden field may say what is to be done, but a path in one is only the way back.
        let fixed = self.choices.iter().filter_map(|choice| match &choice.values[..] {
            [value] if !value.contains('/') => Some(value),
            _ => None,
        });
        let mut names =
            self.choices.iter().map(|choice| &choice.name).chain(fixed).map(String::as_str).chain([action]);
        if names.any(|name| acts_in(name) > 0 || names_a_deletion(name)) {
            return;
        }
        for picks in self.picks().take(MOST_URLS.saturating_sub(sink.result().behind_forms.len())) {
            let pairs = self
                .choices
                .iter()
                .zip(picks)
                .filter_map(|(choice, at)| Some((&choice.name, choice.values.get(at)?)));
            let encode: &dyn Fn(&str) -> Cow<[u8]> =
                &|text| charset::encode_query(text, encoding.output_encoding());
            let query =
                Serializer::new(String::new()).encoding_override(Some(encode)).extend_pairs(pairs).finish();
            let url = sink.base.join(&format!("{action}?{query}"));
            match url.filter(|url| {
                url.scheme().starts_with("http") && url.as_str().len() <= MAX_URL && !query.is_empty()
            }) {
                Some(url) => sink.result().behind_forms.push(url),
                None => return,
            }
        }
    }

    fn choice(&mut self, element: &Element) -> Option<usize> {
        let name =
            element.get("name").filter(|name| !name.is_empty() && element.get("disabled").is_none())?;
        let is_exclusive = element.name != b"select"
            && element.get("type").is_none_or(|kind| !kind.eq_ignore_ascii_case("hidden"));
        let known = self.choices.iter().position(|choice| choice.name == name).filter(|_| is_exclusive);
        self.is_typed_in |= self.choices.len() >= MOST_FIELDS;
        if known.is_none() && !self.is_typed_in {
            self.choices.push(Choice { name: name.into_owned(), ..Choice::default() });
            return Some(self.choices.len() - 1);
        }
        known
    }

    fn offer(&mut self, at: usize, element: &Element, is_preset: bool) {
        let choice = &mut self.choices[at];
        if choice.values.len() < MOST_URLS {
            choice.preset = if is_preset { choice.values.len() } else { choice.preset };
            choice.values.push(element.get("value").unwrap_or_default().into_owned());
        }
    }

    fn add_button(&mut self, button: &Element) -> Demand {
        let method = button.get("formmethod").map(|method| method.to_ascii_lowercase());
        let posts = method.as_ref().map_or(self.is_posted, |method| method == "post");
        if posts || method.is_some_and(|method| method == "dialog") || button.asks_first() {
            self.has_acting_button = true;
            return if posts { Demand::Answer } else { Demand::Nothing };
        }
        match button.get("formaction") {
            Some(_) if button.get("disabled").is_some() => return Demand::Nothing,
            Some(action) if self.other_actions.len() < MOST_FIELDS => {
                self.other_actions.push(action.into_owned())
            }
            _ => self.uses_own_action = true,
        }
        match self.choice(button) {
            Some(at) => {
                self.choices[at].is_of_buttons = true;
                self.offer(at, button, false);
            }
            None => self.has_nameless_button = true,
        }
        Demand::Nothing
    }

    fn add(&mut self, element: &Element) -> Demand {
        match element.name {
            b"select" => self.menu = self.choice(element).map(|at| (at, false)),
            b"option" if element.get("disabled").is_none() => {
                if let Some((at, _)) = self.menu {
                    self.offer(at, element, element.get("selected").is_some());
                    self.menu = Some((at, element.get("value").is_none()));
                }
            }
            b"textarea" => self.is_typed_in = true,
            b"input" | b"button" => {
                self.menu = None;
                let usual = if element.name == b"button" { "submit" } else { "text" };
                let kind = element.get("type").map_or(usual.into(), |kind| kind.to_ascii_lowercase());
                match kind.as_str() {
                    "submit" => return self.add_button(element),
                    "image" if self.is_posted => return Demand::Answer,
                    "hidden" | "radio" => {
                        self.choice(element)
                            .inspect(|&at| self.offer(at, element, element.get("checked").is_some()));
                    }
                    "button" | "reset" | "image" => {}
                    kind => {
                        self.is_typed_in = true;
                        return if kind == "password" { Demand::Password } else { Demand::Nothing };
                    }
                }
            }
            _ => {}
        }
        Demand::Nothing
    }

    /// For each way to send it, the value that each choice has.
    fn picks(&self) -> impl Iterator<Item = Vec<usize>> {
        // One past its values stands for none, as when another button is pressed.
        let size = move |choice: &Choice| {
            choice.values.len().max(1) + usize::from(choice.is_of_buttons && self.has_nameless_button)
        };
        let sizes = move || self.choices.iter().map(size);
        let count = Some(sizes().fold(1, usize::saturating_mul)).filter(|count| *count <= MOST_URLS);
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
        let single = |(varied, pick)| {
            self.choices
                .iter()
                .enumerate()
                .map(|(at, choice)| if at == varied { pick } else { choice.preset })
                .collect()
        };
        (0..count.unwrap_or_default()).map(combination).chain(singles.map(single))
    }
}
