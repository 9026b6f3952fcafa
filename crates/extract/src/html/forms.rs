//! Gathers a page's forms with their fields and buttons.

use std::borrow::Cow;

use encoding_rs::Encoding;
use messor_model::UnsentPost;

use super::element::Element;
use super::sending::{Button, Choice, Form, Input, MOST_URLS};
use crate::Demand;
use crate::sink::Sink;

const MOST_FIELDS: usize = 100;

/// A form that is still being read.
#[derive(Default)]
struct Draft {
    id: String,
    form: Form,
    demand: Demand,
    /// The open `<select>`, and whether its last option waits for its text.
    menu: Option<(usize, bool)>,
}

#[derive(Default)]
pub(super) struct Forms {
    open: Option<Draft>,
    /// Those with an id, which fields further on may name.
    named: Vec<Draft>,
    /// The one of those that the last field outside a form has named.
    adopting: Option<usize>,
    pub(super) demand: Demand,
    pub(super) post: Option<UnsentPost>,
}

impl Forms {
    pub(super) fn is_in_menu(&self) -> bool {
        let adopting = self.adopting.and_then(|at| self.named.get(at));
        self.open.as_ref().or(adopting).is_some_and(|draft| draft.menu.is_some())
    }

    fn current(&mut self) -> Option<&mut Draft> {
        self.open.as_mut().or_else(|| self.named.get_mut(self.adopting?))
    }

    #[inline]
    pub(super) fn open(&mut self, element: &Element) {
        if self.open.is_none() && element.name == b"form" {
            self.open = Draft::of(element);
            return;
        } else if !self.named.is_empty()
            && matches!(element.name, b"select" | b"input" | b"button" | b"textarea")
        {
            self.adopting =
                element.get("form").and_then(|id| self.named.iter().position(|draft| draft.id == id));
        }
        if let Some(draft) = self.current() {
            draft.demand = draft.add(element).max(draft.demand);
        }
    }

    #[inline]
    pub(super) fn read<'a>(&mut self, text: impl FnOnce() -> Cow<'a, str>) {
        if let Some(Draft { menu: Some((at, waits @ true)), form, .. }) = self.current()
            && let Some(value) = form.choices[*at].values.last_mut()
        {
            (*value, *waits) = (text().split_ascii_whitespace().collect::<Vec<_>>().join(" "), false);
        }
    }

    pub(super) fn close(&mut self, encoding: &'static Encoding, sink: &mut Sink) {
        match self.open.take() {
            Some(draft) if !draft.id.is_empty() && self.named.len() < MOST_FIELDS => self.named.push(draft),
            Some(draft) => self.report(draft, encoding, sink),
            None => {}
        }
    }

    /// At the page's end.
    pub(super) fn finish(&mut self, encoding: &'static Encoding, sink: &mut Sink) {
        for draft in std::mem::take(&mut self.named).into_iter().chain(self.open.take()) {
            self.report(draft, encoding, sink);
        }
    }

    fn report(&mut self, Draft { form, demand, .. }: Draft, encoding: &'static Encoding, sink: &mut Sink) {
        let contributes = demand == Demand::Answer && form.takes_a_contribution();
        self.demand = self.demand.max(if contributes { Demand::Contribution } else { demand });
        self.post = self.post.into_iter().chain(form.report(encoding, sink)).min();
    }
}

impl Draft {
    fn of(element: &Element) -> Option<Self> {
        let [id, action, method] =
            ["id", "action", "method"].map(|name| element.get(name).unwrap_or_default().into_owned());
        let input = if element.asks_first() { Input::Consent } else { Input::Choices };
        let form = Form { action, is_posted: method.eq_ignore_ascii_case("post"), input, ..Form::default() };
        (!method.eq_ignore_ascii_case("dialog")).then_some(Self { id, form, ..Self::default() })
    }

    fn ask_for(&mut self, input: Input) {
        self.form.input = self.form.input.max(input);
    }

    fn choice(&mut self, element: &Element, is_radio: bool) -> Option<usize> {
        let name =
            element.get("name").filter(|name| !name.is_empty() && element.get("disabled").is_none())?;
        let choices = &mut self.form.choices;
        let known = choices.iter().position(|choice| is_radio && choice.name == name);
        if known.is_none() && choices.len() < MOST_FIELDS {
            choices.push(Choice { name: name.into_owned(), ..Choice::default() });
            return Some(choices.len() - 1);
        } else if known.is_none() {
            self.ask_for(Input::Consent);
        }
        known
    }

    fn offer(&mut self, at: usize, value: Cow<str>, is_preset: bool) {
        let choice = &mut self.form.choices[at];
        if choice.values.len() < MOST_URLS {
            choice.preset = if is_preset { choice.values.len() } else { choice.preset };
            choice.values.push(value.into_owned());
        }
    }

    fn add_button(&mut self, element: &Element, is_picture: bool) -> Demand {
        let method = element.get("formmethod").map(|method| method.to_ascii_lowercase());
        let posts = method.as_ref().map_or(self.form.is_posted, |method| method == "post");
        let fields = match element.get("name").filter(|name| !name.is_empty()) {
            Some(name) if is_picture => ["x", "y"].map(|side| (format!("{name}.{side}"), "0".into())).into(),
            Some(name) => vec![(name.into_owned(), element.get("value").unwrap_or_default().into_owned())],
            None => Vec::new(),
        };
        let button = Button { fields, action: element.get("formaction").map(Cow::into_owned), posts };
        let buttons = &mut self.form.buttons;
        if method.is_some_and(|method| method == "dialog") || element.asks_first() {
            self.form.has_other_button = true;
        } else if element.get("disabled").is_some() {
            self.form.has_other_button |= button != Button::default();
        } else if buttons.len() < MOST_FIELDS && !buttons.contains(&button) {
            buttons.push(button);
        }
        if posts { Demand::Answer } else { Demand::Nothing }
    }

    fn add_input(&mut self, element: &Element, kind: &str) -> Demand {
        match kind {
            "submit" | "image" => return self.add_button(element, kind == "image"),
            "button" | "reset" => return Demand::Nothing,
            "password" => {
                self.ask_for(Input::Consent);
                return Demand::Password;
            }
            "email" | "tel" | "file" => self.ask_for(Input::Message),
            "hidden" | "radio" => {}
            _ => self.ask_for(Input::Words),
        }
        let is_checked = element.get("checked").is_some();
        if (is_checked || kind != "checkbox")
            && let Some(at) = self.choice(element, kind == "radio")
        {
            self.offer(
                at,
                element.get("value").unwrap_or(if is_checked { "on" } else { "" }.into()),
                is_checked,
            );
        }
        Demand::Nothing
    }

    fn add(&mut self, element: &Element) -> Demand {
        match element.name {
            b"select" => self.menu = self.choice(element, false).map(|at| (at, false)),
            b"option" if element.get("disabled").is_none() => {
                if let Some((at, _)) = self.menu {
                    let value = element.get("value");
                    self.menu = Some((at, value.is_none()));
                    self.offer(at, value.unwrap_or_default(), element.get("selected").is_some());
                }
            }
            b"textarea" => self.ask_for(Input::Message),
            b"input" | b"button" => {
                self.menu = None;
                let usual = if element.name == b"button" { "submit" } else { "text" };
                let kind = element.get("type").map_or(usual.into(), |kind| kind.to_ascii_lowercase());
                return self.add_input(element, &kind);
            }
            _ => {}
        }
        Demand::Nothing
    }
}
