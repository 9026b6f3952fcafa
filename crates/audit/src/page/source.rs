//! Traces an element of the live page back to the source, which is all that its owner can search.
//!
//! A wrong match would send the owner to the wrong line, so in doubt there is none.

use std::cmp::Reverse;
use std::collections::HashMap;
use std::rc::Rc;

use messor_browser::Element;

use super::dom::{Dom, Node};
use super::tag::{Tag, within};

/// Pairs of elements that are compared for one page.
const MAX_COMPARISONS: usize = 5_000_000;
/// The browser reports only the start of a text or a value, and at least this much.
const LETTERS_COMPARED: usize = 40;
const LONG_VALUE: usize = 190;

pub(crate) struct Source {
    dom: Dom,
    /// By name: each element, with the start of its text.
    elements: HashMap<String, Vec<(usize, String)>>,
    comparisons: usize,
}

impl Source {
    pub(crate) fn new(html: &str) -> Self {
        Self { dom: Dom::parse(html), elements: HashMap::new(), comparisons: 0 }
    }

    /// The element as evidence. It has markup only if the source has the element.
    pub(crate) fn tag(&mut self, live: &Element) -> Rc<Tag> {
        let origin = self.origin(live);
        Rc::new(Tag::of_live(live, origin.map(|at| (&self.dom, at))))
    }

    fn origin(&mut self, live: &Element) -> Option<usize> {
        let dom = &self.dom;
        let candidates = self.elements.entry(live.name.clone()).or_insert_with(|| {
            let named = dom.within(0).filter(|(_, node)| node.name() == live.name);
            named.map(|(at, _)| (at, letters(&dom.label(at)))).collect()
        });
        self.comparisons += candidates.len();
        if self.comparisons > MAX_COMPARISONS {
            return None;
        }
        let live_text = letters(&live.text);
        let score = |(at, text): &(usize, String)| {
            let Likeness { marks, traits } = likeness(&dom.nodes[*at], live)?;
            let (has_text, has_parent) = (*text == live_text, within(dom, *at) == live.within);
            // With neither text nor a mark of its own, only its place can tell.
            let is_bare_twin = has_parent && (traits > 0 || dom.nodes[*at].attributes.is_empty());
            let is_same =
                marks > 0 || has_text && (is_bare_twin || !text.is_empty() && (has_parent || traits > 0));
            is_same.then_some(((marks, has_text, traits, has_parent), Reverse(*at)))
        };
        candidates.iter().filter_map(score).max().map(|(_, Reverse(at))| at)
    }
}

fn letters(text: &str) -> String {
    text.chars().filter(|letter| !letter.is_whitespace()).take(LETTERS_COMPARED).collect()
}

/// What two elements share: attributes that single an element out, and those that many have.
#[derive(Default)]
struct Likeness {
    marks: usize,
    traits: usize,
}

/// `None` if they differ in something that scripts do not usually change.
fn likeness(written: &Node, live: &Element) -> Option<Likeness> {
    let live_value =
        |name: &str| live.attributes.iter().find(|each| each.0 == name).map(|(_, value)| value.trim());
    if let Some(id) = written.get("id") {
        return (live_value("id") == Some(id)).then_some(Likeness { marks: usize::MAX, traits: 0 });
    }
    let (mut likeness, mut has_other_file) = (Likeness::default(), false);
    for attribute in &written.attributes {
        let (name, value) = (&*attribute.name.local, attribute.value.trim());
        let is_stand_in =
            matches!(value, "" | "#") || value.starts_with("javascript:void") || value.starts_with("data:");
        let is_equal = |now: &str| now == value || now.len() >= LONG_VALUE && value.starts_with(now);
        let is_mark =
            matches!(name, "href" | "src" | "data" | "name" | "onclick") || name.starts_with("data-");
        match live_value(name) {
            Some(now) if name == "class" => {
                let is_kept = |class: &&str| now.split_whitespace().any(|each| each == *class);
                likeness.traits += value.split_whitespace().filter(is_kept).count();
            }
            Some(now) if is_equal(now) && is_mark && !is_stand_in => likeness.marks += 1,
            Some(now) if is_equal(now) => likeness.traits += 1,
            // A lazy loader moves the address into `src`.
            None if !is_stand_in && live_value("src") == Some(value) => likeness.marks += 1,
            None if matches!(name, "href" | "src") && !is_stand_in => return None,
            Some(_) if name == "src" && !is_stand_in => has_other_file = true,
            Some(_) if is_mark && !is_stand_in => return None,
            _ => {}
        }
    }
    (likeness.marks > 0 || !has_other_file).then_some(likeness)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_live_element_is_quoted_as_it_was_written_or_not_at_all() {
        let mut source = Source::new(
            "<button class=btn>Join</button>\n<button class='btn off'\n disabled>Load <b>more</b></button>\n\
             <a id=go href=#>Next</a><a class=row href=/1>Read</a><a class=dl href=#>Get</a>\n\
             <img class=p src=/a.png><img class=lazy src=/wait.gif data-full=/b.png>",
        );
        let cases = [
            ("button", "class=btn aria-busy=false", "Load more", "<button class='btn off'\n disabled>", 2),
            ("a", "id=go href=/2 class=ready", "Page 2", "<a id=go href=#>Next</a>", 4),
            ("a", "class=dl href=/f.pdf", "Get", "<a class=dl href=#>Get</a>", 4),
            ("img", "class=done src=/b.png", "", "<img class=lazy src=/wait.gif data-full=/b.png>", 5),
            ("button", "class=btn", "Older", "", 0),
            ("a", "class=row href=/2", "Read", "", 0),
            ("img", "class=p src=/c.png", "", "", 0),
        ];
        for (name, attributes, text, markup, line) in cases {
            let pairs = attributes.split(' ').filter_map(|pair| pair.split_once('='));
            let attributes = pairs.map(|(name, value)| (name.into(), value.into())).collect();
            let live = Element { name: name.into(), attributes, text: text.into(), within: "body".into() };
            let tag = source.tag(&live);
            assert_eq!((&*tag.markup, tag.line), (markup, line), "{live:?}");
        }
    }
}
