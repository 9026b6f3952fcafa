//! An element as evidence.

use std::rc::Rc;

use itertools::Itertools;

use super::dom::Dom;
use crate::text::excerpt;

#[derive(Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Tag {
    pub(crate) name: String,
    /// The start tag, with the text if that is short.
    pub(crate) markup: String,
    /// Shared by the elements that one line of a template makes.
    pub(crate) shape: String,
    pub(crate) label: String,
}

impl Tag {
    fn new<'a>(
        name: &str,
        attributes: impl Iterator<Item = (&'a str, &'a str)>,
        text: &str,
        within: &str,
    ) -> Rc<Self> {
        let (name, label) = (excerpt(name, 40), excerpt(text, 60));
        let (mut markup, mut shape) = (format!("<{name}"), format!("{within}>{name}"));
        for (attribute, value) in attributes.take(12) {
            let value = excerpt(value, 120);
            if attribute == "class" {
                shape.extend([".", value.split(' ').next().unwrap_or_default()]);
            }
            let quote = if value.contains('"') { '\'' } else { '"' };
            markup += &format!(" {}", excerpt(attribute, 40));
            if !value.is_empty() {
                markup += &format!("={quote}{value}{quote}");
            }
        }
        markup.push('>');
        if !label.is_empty() && name != "form" {
            markup += &format!("{label}</{name}>");
        }
        shape.retain(|letter| !letter.is_ascii_digit());
        Rc::new(Self { name, markup, shape, label })
    }

    pub(super) fn of_node(dom: &Dom, at: usize) -> Rc<Self> {
        let (node, parent) = (&dom.nodes[at], &dom.nodes[dom.nodes[at].parent]);
        let class = parent.get("class").and_then(|names| names.split_whitespace().next());
        let within = [parent.name()].into_iter().chain(class).join(".");
        let attributes = node.attributes.iter().map(|each| (&*each.name.local, &*each.value));
        Self::new(node.name(), attributes, &dom.label(at), &within)
    }

    pub(crate) fn of_live(element: &messor_browser::Element) -> Rc<Self> {
        let attributes = element.attributes.iter().map(|(name, value)| (name.as_str(), value.as_str()));
        Self::new(&element.name, attributes, &element.text, &excerpt(&element.within, 100))
    }

    /// For a URL of which only the kind of place is known, such as `css/url`.
    pub(crate) fn of_context(context: &str) -> Rc<Self> {
        Rc::new(Self { shape: context.to_owned(), ..Self::default() })
    }
}
