//! Routes the few expressions that cannot be intercepted at run time through our script.
//!
//! Each becomes the argument of a call, in place. No scope is added, and no line moves.

use messor_extract::spans::{self, ScriptPart};

use super::{Edited, Links, escape};

pub(super) fn rewrite(source: &str, links: &Links) -> Option<String> {
    let mut edited = Edited::new(source);
    // The calls that have been opened, with where and how each closes.
    let mut open: Vec<(usize, String)> = Vec::new();
    for (span, part) in spans::in_script(source) {
        while let Some((end, closing)) = open.pop_if(|(end, _)| *end <= span.start) {
            edited.insert(end, &closing);
        }
        let Some(text) = source.get(span.clone()) else { continue };
        let (function, closing) = match part {
            ScriptPart::Specifier => {
                links.rewrite(text).inspect(|url| edited.replace(span, &quoted(url)));
                continue;
            }
            ScriptPart::Shorthand => {
                edited.replace(span, &format!("{text}:__replay.value({text})"));
                continue;
            }
            ScriptPart::Global => ("value", ")".to_owned()),
            ScriptPart::Holder => ("holder", ")".to_owned()),
            ScriptPart::Destination => ("destination", ",location)".to_owned()),
            ScriptPart::Audience => ("audience", ")".to_owned()),
            ScriptPart::Import => ("module", format!(",'{}')", quoted(links.base().as_str()))),
        };
        // As in `return(a).location`.
        let follows_word = source[..span.start].ends_with(|c: char| c.is_ascii_alphabetic());
        edited.insert(span.start, &format!("{}__replay.{function}(", if follows_word { " " } else { "" }));
        open.push((span.end, closing));
    }
    open.iter().rev().for_each(|(end, closing)| edited.insert(*end, closing));
    edited.finish()
}

/// For a `javascript:` URL.
pub(super) fn rewrite_link(url: &str, links: &Links) -> Option<String> {
    let (scheme, code) =
        url.split_once(':').filter(|(scheme, _)| scheme.trim().eq_ignore_ascii_case("javascript"))?;
    Some(format!("{scheme}:{}", rewrite(code, links)?))
}

/// The inside of a string literal that is also safe in a `<script>`.
fn quoted(text: &str) -> String {
    escape(text, |c| c.is_ascii_control() || "\"'\\<".contains(c), |code| format!("\\x{code:02x}"))
}
