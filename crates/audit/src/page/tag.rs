//! An element as evidence.

use std::rc::Rc;

use itertools::Itertools;

use super::dom::Dom;
use crate::text::excerpt;

const MAX_MARKUP: usize = 400;
const MAX_TEXT: usize = 100;

#[derive(Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Tag {
    pub(crate) name: String,
    /// The start tag, with the text if that is short, exactly as the page's source has it. Empty if it does not.
    pub(crate) markup: String,
    /// Where that begins; 0 if it is not known.
    pub(crate) line: u32,
    /// Shared by the elements that one line of a template makes.
    pub(crate) shape: String,
    pub(crate) label: String,
}

impl Tag {
    fn new(name: &str, class: Option<&str>, text: &str, within: &str) -> Self {
        let name = excerpt(name, 40);
        let class = class.map(|names| excerpt(names.split_whitespace().next().unwrap_or_default(), 120));
        let mut shape = [format!("{within}>{name}")].into_iter().chain(class).join(".");
        shape.retain(|letter| !letter.is_ascii_digit());
        Self { name, shape, label: excerpt(text, 60), ..Self::default() }
    }

    pub(super) fn of_node(dom: &Dom, at: usize) -> Self {
        let node = &dom.nodes[at];
        Self::new(node.name(), node.get("class"), &dom.label(at), &within(dom, at)).written_at(dom, at)
    }

    /// `origin` is the element of the source that it began as.
    pub(super) fn of_live(element: &messor_browser::Element, origin: Option<(&Dom, usize)>) -> Self {
        let class = element.attributes.iter().find(|(name, _)| name == "class").map(|(_, names)| &**names);
        let tag = Self::new(&element.name, class, &element.text, &excerpt(&element.within, 100));
        origin.into_iter().fold(tag, |tag, (dom, at)| tag.written_at(dom, at))
    }

    /// For a URL of which only the kind of place is known, such as `css/url`.
    pub(crate) fn of_context(context: &str) -> Rc<Self> {
        Rc::new(Self { shape: context.to_owned(), ..Self::default() })
    }

    /// How to know it on the page, and whether the source has it.
    pub(crate) fn description(&self) -> String {
        let what = match (&*self.name, &*self.label) {
            ("", _) => return self.shape.clone(),
            (name, "") => format!("the <{name}> element"),
            (_, label) => format!("“{label}”"),
        };
        if self.markup.is_empty() { what + ", which seems to be made by a script," } else { what }
    }

    fn written_at(self, dom: &Dom, at: usize) -> Self {
        let last_line = dom.nodes[at].line;
        let Some(span) = dom.start_tag(at) else { return Self { line: last_line, ..self } };
        let line = last_line.saturating_sub(dom.html[span.clone()].matches('\n').count() as u32);
        let (after, end_tag) = (&dom.html.as_bytes()[span.end..], format!("</{}>", self.name));
        let text = after.iter().take(MAX_TEXT).position(|&byte| byte == b'<').filter(|&length| {
            after[length..]
                .get(..end_tag.len())
                .is_some_and(|next| next.eq_ignore_ascii_case(end_tag.as_bytes()))
        });
        let whole = &dom.html[span.start..span.end + text.map_or(0, |length| length + end_tag.len())];
        let is_printable = |letter: &char| !letter.is_control() || "\t\n\r".contains(*letter);
        let mut markup: String = whole.chars().take(MAX_MARKUP).take_while(is_printable).collect();
        markup.extend((markup.len() < whole.len()).then_some('…'));
        Self { markup, line, ..self }
    }
}

/// The parent's name and first class, as in `li.next`.
pub(super) fn within(dom: &Dom, at: usize) -> String {
    let parent = &dom.nodes[dom.nodes[at].parent];
    let class = parent.get("class").and_then(|names| names.split_whitespace().next());
    [parent.name()].into_iter().chain(class).join(".")
}
