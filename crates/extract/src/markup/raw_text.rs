//! Finds the end of an element whose content is not markup.

use memchr::{memchr_iter, memchr2_iter};

use super::starts_with_name;

#[inline]
pub(super) fn is_element(name: &[u8]) -> bool {
    matches!(
        name,
        b"script"
            | b"style"
            | b"title"
            | b"textarea"
            | b"iframe"
            | b"noembed"
            | b"noframes"
            | b"xmp"
            | b"plaintext"
    )
}

/// How much of `text` is the content of the element `name`.
pub(super) fn length(name: &[u8], text: &[u8]) -> usize {
    let end = match name {
        b"plaintext" => None,
        b"script" => script_end(text),
        _ => memchr_iter(b'<', text).find(|&at| closes(&text[at..], name)),
    };
    end.unwrap_or(text.len())
}

fn closes(text: &[u8], name: &[u8]) -> bool {
    text.strip_prefix(b"</").is_some_and(|rest| starts_with_name(rest, name))
}

/// After `<!--`, a `<script>` hides the next `</script>`, until `-->`.
fn script_end(text: &[u8]) -> Option<usize> {
    enum State {
        Plain,
        Escaped,
        DoubleEscaped,
    }
    let mut state = State::Plain;
    for at in memchr2_iter(b'<', b'>', text) {
        let rest = &text[at..];
        state = match state {
            _ if rest[0] == b'>' && text[..at].ends_with(b"--") => State::Plain,
            State::Plain | State::Escaped if closes(rest, b"script") => return Some(at),
            State::DoubleEscaped if closes(rest, b"script") => State::Escaped,
            State::Plain if rest.starts_with(b"<!--") => State::Escaped,
            State::Escaped if starts_with_name(rest, b"<script") => State::DoubleEscaped,
            unchanged => unchanged,
        };
    }
    None
}
