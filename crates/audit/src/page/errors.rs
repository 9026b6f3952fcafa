//! Puts the parser's complaints into words for a site's owner.

use itertools::Itertools;

use super::dom::{Complaint, Dom};
use crate::text::excerpt;

const MAX_KEPT: usize = 100;
const QUOTE_LENGTH: usize = 140;

/// Parts of the parser's messages; the first match decides.
const WORDINGS: [(&str, &str); 16] = [
    ("EOF in state Comment", "a comment is never closed"),
    ("EOF in state Attribute", "an attribute's quotation mark is never closed"),
    ("EOF in state", "the page ends within a tag"),
    ("Duplicate attribute", "an attribute is given twice"),
    ("haracter reference", "a character reference is malformed; write & as &amp;"),
    ("Formatting element not open", "an end tag has no start tag"),
    ("Formatting element", "elements overlap instead of nesting"),
    ("tag to close", "an end tag has no start tag"),
    ("special tag", "an end tag has no start tag, or closes an element too early"),
    ("open element", "an element is not closed"),
    ("open tag", "an element is not closed"),
    ("heading tag", "a heading ends with another level's tag"),
    ("self-closing", "an element that needs an end tag is written with />"),
    ("table", "something stands in a table but outside its cells"),
    ("in state", "a tag or a comment is malformed"),
    ("Unexpected token", "a tag or text stands where it is not allowed"),
];

#[derive(Debug)]
pub(crate) struct MarkupError {
    pub(crate) line: u32,
    pub(crate) problem: String,
    pub(crate) source: String,
    /// Whether the parser took links in the rest of the page for part of something else.
    pub(crate) swallows_links: bool,
}

/// A line, or of a long one the part that leads up to `column`.
fn quote(line: &str, column: usize) -> String {
    match column.min(line.len()).checked_sub(QUOTE_LENGTH).filter(|&beyond| beyond > 0) {
        Some(beyond) => {
            let start = line.floor_char_boundary(beyond + QUOTE_LENGTH / 2);
            format!("…{}", excerpt(&line[start..], QUOTE_LENGTH))
        }
        None => excerpt(line, QUOTE_LENGTH),
    }
}

pub(super) fn explain(dom: &Dom) -> Vec<MarkupError> {
    if dom.errors.is_empty() {
        return Vec::new();
    }
    let html = &dom.html;
    let lines: Vec<&str> = html.split_inclusive('\n').collect();
    let starts = lines.iter().scan(0, |at, line| Some(std::mem::replace(at, *at + line.len()))).collect_vec();
    let error = |line: u32, offset: usize, problem: &str, swallows_links| {
        let index = (line as usize).saturating_sub(1);
        let source = lines.get(index).map(|text| quote(text, offset.saturating_sub(starts[index])));
        let source = source.unwrap_or_default();
        MarkupError { line, problem: problem.to_owned(), source, swallows_links }
    };
    let mut errors = Vec::new();
    // What is never closed is noticed at the page's end, but begins after the last element that was built.
    let last = dom.nodes.iter().rfind(|node| !node.name().is_empty());
    let has_link = |text: &str| pattern!(r"(?i)<a\s[^>]*href").is_match(text);
    // If the page ends within its head, the parser still adds a body.
    let last_written = dom.nodes.iter().enumerate().rfind(|(_, node)| !matches!(node.name(), "" | "body"));
    if let Some((at, raw)) =
        last_written.filter(|(_, node)| matches!(node.name(), "script" | "style" | "textarea" | "title"))
        && !html
            .to_ascii_lowercase()
            .rsplit(&format!("<{}", raw.name()))
            .next()
            .is_some_and(|rest| rest.contains(&format!("</{}", raw.name())))
    {
        let swallowed =
            dom.nodes.iter().rfind(|node| !node.text.is_empty()).is_some_and(|node| has_link(&node.text));
        let offset = dom.start_tag(at).unwrap_or_default().end;
        errors.push(error(raw.line, offset, &format!("<{}> is never closed", raw.name()), swallowed));
    }
    let has_doctype = html
        .get(..html.floor_char_boundary(2000))
        .is_some_and(|start| pattern!("(?i)<!doctype").is_match(start));
    // Older document types are valid by the standard of their time.
    for (index, Complaint { line, offset, message }) in
        dom.errors.iter().filter(|each| !each.message.starts_with("Bad DOCTYPE")).enumerate()
    {
        let wording = WORDINGS
            .iter()
            .find(|(part, _)| message.contains(part))
            .map_or(&**message, |(_, wording)| wording);
        if message.contains("EOF in state") {
            let opened = if message.contains("Comment") { html.rfind("<!--") } else { None };
            let line = opened
                .map_or(last.map_or(1, |node| node.line), |at| html[..at].matches('\n').count() as u32 + 1);
            let swallowed = opened.map_or_else(
                || lines.iter().skip(line as usize).any(|text| has_link(text)),
                |at| has_link(&html[at..]),
            );
            errors.insert(0, error(line, opened.unwrap_or(*offset), wording, swallowed));
        } else if index == 0 && !has_doctype {
            errors.push(error(1, 0, "<!doctype html> is missing", false));
        } else {
            errors.push(error(*line, *offset, &excerpt(wording, 80), false));
        }
    }
    let errors =
        errors.into_iter().unique_by(|error| (error.line, error.problem.clone(), error.source.clone()));
    errors.take(MAX_KEPT).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn errors_have_a_line_and_say_whether_links_are_lost() {
        let cases = [
            ("<p>fine<br><a href='?a=1&b=2'>x</a><svg><path/></svg>", None),
            ("<p id=a id=b>", Some((3, "given twice", false))),
            ("<p>\n</span>", Some((4, "no start tag", false))),
            ("<b><i>x</b></i>", Some((3, "overlap", false))),
            ("<p>\n<!-- old\n<a href=/a>a</a>\n", Some((4, "comment is never closed", true))),
            ("<script src=a.js />\n<a href=/a>a</a>", Some((3, "<script> is never closed", true))),
            ("<p><img alt=\"x>\n<a href=/a>a</a>", Some((3, "quotation mark", true))),
        ];
        for (body, expected) in cases {
            let html = format!("<!doctype html>\n<title>t</title>\n{body}");
            let errors = explain(&Dom::parse(&html));
            let first = errors.first().map(|error| (error.line, error.swallows_links));
            assert_eq!(first, expected.map(|(line, _, swallows)| (line, swallows)), "{body}: {errors:?}");
            assert!(expected.is_none_or(|(_, problem, _)| errors[0].problem.contains(problem)), "{errors:?}");
        }
    }

    #[test]
    fn each_error_of_a_minified_page_is_quoted() {
        let filler = "<p>ærlig</p>".repeat(50);
        let errors = explain(&Dom::parse(&format!("<!doctype html>{filler}<p a a>{filler}<p b b>{filler}")));
        assert!(
            matches!(&errors[..], [a, b] if a.source.contains("<p a a>") && b.source.contains("<p b b>"))
        );
    }
}
