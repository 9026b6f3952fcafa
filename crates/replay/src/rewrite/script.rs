//! Routes the few expressions that cannot be intercepted at run time through our script.
//!
//! Each becomes the argument of a call, in place. No scope is added, and no line moves.

use messor_extract::spans::{self, ScriptPart};

use super::{Edits, Links, escape};

pub(super) fn rewrite(source: &str, links: &Links) -> Edits {
    let mut edits = Edits::default();
    // The calls that have been opened, with where and how each closes.
    let mut open: Vec<(usize, String)> = Vec::new();
    for (span, part) in spans::in_script(source) {
        while let Some((end, closing)) = open.pop_if(|(end, _)| *end <= span.start) {
            edits.insert(end, closing);
        }
        let Some(text) = source.get(span.clone()) else { continue };
        let (function, closing) = match part {
            ScriptPart::Specifier => {
                if let Some(url) = links.rewrite(text) {
                    edits.replace(span, quoted(&url));
                }
                continue;
            }
            ScriptPart::Shorthand => {
                edits.replace(span, format!("{text}:__replay.value({text})"));
                continue;
            }
            ScriptPart::Constructor => {
                edits.insert(span.start, "(");
                open.push((span.end, ")".to_owned()));
                continue;
            }
            ScriptPart::Global => ("value", ")".to_owned()),
            ScriptPart::Holder => ("holder", ")".to_owned()),
            ScriptPart::Destination => ("destination", ",location)".to_owned()),
            ScriptPart::Audience => ("audience", ")".to_owned()),
            ScriptPart::Code => ("code", ")".to_owned()),
            ScriptPart::Meta => ("meta", ")".to_owned()),
            ScriptPart::Import => ("module", format!(",'{}')", quoted(links.base().as_str()))),
        };
        // As in `return(a).location`.
        let follows_word = source[..span.start].ends_with(|c: char| c.is_ascii_alphabetic());
        edits.insert(span.start, format!("{}__replay.{function}(", if follows_word { " " } else { "" }));
        open.push((span.end, closing));
    }
    open.into_iter().rev().for_each(|(end, closing)| edits.insert(end, closing));
    edits
}

/// For a `javascript:` URL.
pub(super) fn rewrite_link(url: &str, links: &Links) -> Edits {
    let mut edits = Edits::default();
    if let Some((scheme, code)) = url.split_once(':')
        && scheme.trim().eq_ignore_ascii_case("javascript")
    {
        edits.include(scheme.len() + 1, rewrite(code, links), |text| text);
    }
    edits
}

/// The inside of a string literal that is also safe in a `<script>`.
fn quoted(text: &str) -> String {
    escape(text, |c| c.is_ascii_control() || "\"'\\<".contains(c), |code| format!("\\x{code:02x}"))
}
