//! A page's tree as a browser without scripts builds it, with line numbers and the parser's complaints.

use std::borrow::Cow;
use std::cell::{Cell, Ref, RefCell};
use std::ops::Range;

use html5ever::tendril::{StrTendril, TendrilSink};
use html5ever::tree_builder::{ElementFlags, NodeOrText, QuirksMode, TreeBuilderOpts, TreeSink};
use html5ever::{Attribute, ParseOpts, QualName, local_name, ns, parse_document};

/// The parser takes quadratic time over deep nesting and over one tag's attributes, so it stops at these.
const MAX_DEPTH: usize = 512;
const MAX_WORDS_IN_TAG: usize = 100_000;
/// Attributes count too, since the parser copies every unclosed `<b …>` into each new paragraph.
const MAX_NODES: usize = 1_000_000;
const MAX_ERRORS: usize = 200;
const CHUNK: usize = 1 << 10;

pub(super) struct Node {
    /// Empty for text and comments.
    name: QualName,
    pub(super) attributes: Vec<Attribute>,
    pub(super) text: String,
    /// Where its start tag ends.
    pub(super) line: u32,
    /// What the parser had been given since it last built something. The start tag is the end of it.
    read: Range<usize>,
    pub(super) parent: usize,
    children: Vec<usize>,
    depth: usize,
}

impl Node {
    pub(super) fn name(&self) -> &str {
        &self.name.local
    }

    pub(super) fn get(&self, attribute: &str) -> Option<&str> {
        self.attributes.iter().find(|each| &*each.name.local == attribute).map(|each| each.value.trim())
    }

    /// In lower case, and empty if it is missing.
    pub(super) fn keyword(&self, attribute: &str) -> String {
        self.get(attribute).unwrap_or_default().to_ascii_lowercase()
    }
}

pub(super) struct Complaint {
    pub(super) line: u32,
    /// How many bytes of the page had been read.
    pub(super) offset: usize,
    pub(super) message: Cow<'static, str>,
}

pub(super) struct Dom {
    pub(super) html: String,
    /// The first is the document.
    pub(super) nodes: Vec<Node>,
    pub(super) errors: Vec<Complaint>,
    /// Whether a limit ended the parsing.
    pub(super) is_cut: bool,
}

impl Dom {
    pub(super) fn parse(html: &str) -> Self {
        let tree_builder = TreeBuilderOpts { scripting_enabled: false, ..Default::default() };
        let builder = Builder { line: Cell::new(1), ..Builder::default() };
        builder.create(None, Vec::new());
        let mut parser = parse_document(builder, ParseOpts { tree_builder, ..Default::default() });
        let (mut rest, mut words_in_tag, mut is_cut) = (html, 0, false);
        while !rest.is_empty() && !is_cut {
            let chunk;
            (chunk, rest) = rest.split_at(chunk_length(rest));
            parser.tokenizer.sink.sink.given.set(html.len() - rest.len());
            parser.process(chunk.into());
            let builder = &parser.tokenizer.sink.sink;
            words_in_tag = match builder.has_grown.take() {
                true => {
                    // A `<` may finish the text before it, and belongs to what follows.
                    builder.built.set(builder.given.get() - usize::from(chunk == "<"));
                    0
                }
                false => {
                    words_in_tag + chunk.bytes().filter(|byte| b" \t\n\r\x0c/\"'".contains(byte)).count()
                }
            };
            is_cut = builder.deepest.get() > MAX_DEPTH
                || words_in_tag > MAX_WORDS_IN_TAG
                || builder.weight.get() > MAX_NODES;
        }
        let builder = parser.finish();
        let (nodes, errors) = (builder.nodes.into_inner(), builder.errors.into_inner());
        Self { html: html.to_owned(), nodes, errors, is_cut }
    }

    /// Where an element's start tag is written. `None` if the parser made the element up.
    pub(super) fn start_tag(&self, at: usize) -> Option<Range<usize>> {
        let (Range { start, end }, name) = (self.nodes[at].read.clone(), self.nodes[at].name().as_bytes());
        let read = &self.html[start..end];
        let opens = |&offset: &usize| match read.as_bytes()[offset + 1..].split_at_checked(name.len()) {
            Some((written, [next, ..])) => {
                written.eq_ignore_ascii_case(name) && (next.is_ascii_whitespace() || b"/>".contains(next))
            }
            _ => false,
        };
        let offset = read.match_indices('<').map(|(offset, _)| offset).find(opens)?;
        read.ends_with('>').then_some(start + offset..end)
    }

    /// A node and all within it, in document order.
    pub(super) fn within(&self, top: usize) -> impl Iterator<Item = (usize, &Node)> {
        let mut open = vec![top];
        std::iter::from_fn(move || {
            let at = open.pop()?;
            open.extend(self.nodes[at].children.iter().rev());
            Some((at, &self.nodes[at]))
        })
    }

    /// The start of the text within a node.
    pub(super) fn label(&self, at: usize) -> String {
        let texts = self.within(at).take(30).map(|(_, node)| crate::text::excerpt(&node.text, 100));
        crate::text::excerpt(&texts.collect::<Vec<_>>().join(" "), 100)
    }
}

/// The parser tells no offsets, so it is fed in pieces that end wherever a tag may begin or end.
fn chunk_length(rest: &str) -> usize {
    let limit = rest.floor_char_boundary(CHUNK);
    let border =
        rest.as_bytes()[..limit].windows(2).position(|pair| b"<>".contains(&pair[0]) || pair[1] == b'<');
    border.map_or(limit, |at| at + 1)
}

#[derive(Default)]
struct Builder {
    nodes: RefCell<Vec<Node>>,
    errors: RefCell<Vec<Complaint>>,
    /// The bytes that the parser has been given, and that it had when it last built something.
    given: Cell<usize>,
    built: Cell<usize>,
    line: Cell<u32>,
    deepest: Cell<usize>,
    weight: Cell<usize>,
    has_grown: Cell<bool>,
}

impl Builder {
    fn create(&self, name: Option<QualName>, mut attributes: Vec<Attribute>) -> usize {
        self.weight.update(|weight| weight + 1 + attributes.len() / 4);
        if self.weight.get() > MAX_NODES {
            attributes = Vec::new();
        }
        let name = name.unwrap_or_else(|| QualName::new(None, ns!(), local_name!("")));
        let (line, mut nodes) = (self.line.get(), self.nodes.borrow_mut());
        nodes.push(Node {
            name,
            attributes,
            text: String::new(),
            line,
            read: self.built.get()..self.given.get(),
            parent: 0,
            children: Vec::new(),
            depth: 0,
        });
        nodes.len() - 1
    }

    fn insert(&self, parent: usize, before: Option<usize>, child: NodeOrText<usize>) {
        self.has_grown.set(true);
        let (place, previous) = {
            let nodes = self.nodes.borrow();
            let siblings = &nodes[parent].children;
            let place = before.and_then(|next| siblings.iter().rposition(|&each| each == next));
            let place = place.unwrap_or(siblings.len());
            (place, siblings[..place].last().copied().filter(|&last| !nodes[last].text.is_empty()))
        };
        let child = match child {
            NodeOrText::AppendNode(node) => node,
            NodeOrText::AppendText(text) => {
                let node = previous.unwrap_or_else(|| self.create(None, Vec::new()));
                self.nodes.borrow_mut()[node].text.push_str(&text);
                if previous.is_some() {
                    return;
                }
                node
            }
        };
        let mut nodes = self.nodes.borrow_mut();
        nodes[parent].children.insert(place, child);
        (nodes[child].parent, nodes[child].depth) = (parent, nodes[parent].depth + 1);
        self.deepest.update(|deepest| deepest.max(nodes[child].depth));
    }
}

impl TreeSink for Builder {
    type Handle = usize;
    type Output = Self;
    type ElemName<'a> = Ref<'a, QualName>;

    fn finish(self) -> Self {
        self
    }

    fn parse_error(&self, message: Cow<'static, str>) {
        let mut errors = self.errors.borrow_mut();
        if errors.len() < MAX_ERRORS || message.contains("EOF") {
            errors.push(Complaint { line: self.line.get(), offset: self.given.get(), message });
        }
    }

    fn set_current_line(&self, line: u64) {
        self.line.set(line as u32);
    }

    fn get_document(&self) -> usize {
        0
    }

    fn elem_name<'a>(&'a self, target: &'a usize) -> Ref<'a, QualName> {
        Ref::map(self.nodes.borrow(), |nodes| &nodes[*target].name)
    }

    fn create_element(&self, name: QualName, attributes: Vec<Attribute>, _: ElementFlags) -> usize {
        self.create(Some(name), attributes)
    }

    fn create_comment(&self, _: StrTendril) -> usize {
        self.create(None, Vec::new())
    }

    fn create_pi(&self, _: StrTendril, _: StrTendril) -> usize {
        self.create(None, Vec::new())
    }

    fn append(&self, parent: &usize, child: NodeOrText<usize>) {
        self.insert(*parent, None, child);
    }

    fn append_before_sibling(&self, sibling: &usize, child: NodeOrText<usize>) {
        let parent = self.nodes.borrow()[*sibling].parent;
        self.insert(parent, Some(*sibling), child);
    }

    fn append_based_on_parent_node(&self, element: &usize, _: &usize, child: NodeOrText<usize>) {
        self.append_before_sibling(element, child);
    }

    fn append_doctype_to_document(&self, _: StrTendril, _: StrTendril, _: StrTendril) {}

    fn get_template_contents(&self, target: &usize) -> usize {
        *target
    }

    fn same_node(&self, one: &usize, other: &usize) -> bool {
        one == other
    }

    fn set_quirks_mode(&self, _: QuirksMode) {}

    fn add_attrs_if_missing(&self, _: &usize, _: Vec<Attribute>) {}

    fn remove_from_parent(&self, target: &usize) {
        let mut nodes = self.nodes.borrow_mut();
        let parent = std::mem::take(&mut nodes[*target].parent);
        if let Some(place) = nodes[parent].children.iter().rposition(|each| each == target) {
            nodes[parent].children.remove(place);
        }
    }

    fn reparent_children(&self, node: &usize, new_parent: &usize) {
        let children = std::mem::take(&mut self.nodes.borrow_mut()[*node].children);
        children.into_iter().for_each(|child| self.append(new_parent, NodeOrText::AppendNode(child)));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_tag_soup_gives_a_tree_that_keeps_its_text() {
        let pieces: Vec<&str> =
            "<b> </b> <i> </i> <p> </p> <table> <tr> <td> </table> <a> </a> <div> </div> <svg> <li> § §"
                .split(' ')
                .collect();
        let mut rng = fastrand::Rng::with_seed(6);
        for _ in 0..500 {
            let html: String = (0..rng.usize(..40)).map(|_| pieces[rng.usize(..pieces.len())]).collect();
            let dom = Dom::parse(&html);
            let kept: usize = dom.within(0).map(|(_, node)| node.text.matches('§').count()).sum();
            assert_eq!(kept, html.matches('§').count(), "{html}");
            assert!(
                dom.within(0).skip(1).all(|(at, node)| dom.nodes[node.parent].children.contains(&at)),
                "{html}"
            );
        }
    }

    #[test]
    fn start_tags_are_found_as_they_are_written() {
        let tags = ["<A HREF=/1>", "<a\r\n title='a > <a b' href=\"?x&amp;y\">", "<a href=/æ />", "<a>"];
        let around = ["<!-- <a old> -->", "é &amp", "<script>'<a no>'</script>", "<table><td>1 < 2 > 0"];
        let html: String = around.iter().zip(tags).map(|(text, tag)| format!("{text}{tag}</a>")).collect();
        let dom = Dom::parse(&html);
        let written = |name| {
            let elements = dom.within(0).filter(|(_, node)| node.name() == name);
            elements.map(|(at, _)| dom.start_tag(at).map(|span| &html[span])).collect::<Vec<_>>()
        };
        assert_eq!(written("a"), tags.map(Some));
        assert_eq!(written("tbody"), [None]);
    }

    #[test]
    fn parsing_stops_at_endless_nesting() {
        let dom = Dom::parse(&"<div>".repeat(1_000_000));
        assert!(dom.is_cut && dom.nodes.len() < 5000);
        let bold: String = (0..4000).map(|number| format!(" a{number}")).collect();
        let dom = Dom::parse(&format!("<p><b{bold}>{}", "<p>x".repeat(5000)));
        assert!(
            dom.is_cut && dom.nodes.iter().map(|node| node.attributes.len()).sum::<usize>() <= 4 * MAX_NODES
        );
        assert!(!Dom::parse(&"<p>text".repeat(5000)).is_cut);
    }
}
