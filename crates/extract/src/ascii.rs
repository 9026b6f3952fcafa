//! Text helpers that ignore ASCII case, and the place of a slice within its text.

use std::ops::Range;

pub(crate) fn starts_with(text: impl AsRef<[u8]>, prefix: &str) -> bool {
    text.as_ref().get(..prefix.len()).is_some_and(|start| start.eq_ignore_ascii_case(prefix.as_bytes()))
}

pub(crate) fn ends_with(text: impl AsRef<[u8]>, suffix: &str) -> bool {
    let text = text.as_ref();
    text.len().checked_sub(suffix.len()).is_some_and(|at| text[at..].eq_ignore_ascii_case(suffix.as_bytes()))
}

pub(crate) fn strip_prefix<'a>(text: &'a str, prefix: &str) -> Option<&'a str> {
    starts_with(text, prefix).then(|| &text[prefix.len()..])
}

pub(crate) fn find(text: impl AsRef<[u8]>, needle: &str) -> Option<usize> {
    let (text, first) = (text.as_ref(), *needle.as_bytes().first()?);
    memchr::memchr2_iter(first.to_ascii_lowercase(), first.to_ascii_uppercase(), text)
        .find(|&at| starts_with(&text[at..], needle))
}

pub(crate) fn contains(text: impl AsRef<[u8]>, needle: &str) -> bool {
    find(text, needle).is_some()
}

/// Whether `word` is one of the space-separated `words`. A space at their start stands for the empty word.
pub(crate) fn is_one_of(word: impl AsRef<[u8]>, words: &str) -> bool {
    let (word, words) = (word.as_ref(), words.as_bytes());
    let Some(first) = word.first().filter(|_| !word.contains(&b' ')) else {
        return word.is_empty() && words.starts_with(b" ");
    };
    memchr::memchr2_iter(first.to_ascii_lowercase(), first.to_ascii_uppercase(), words).any(|at| {
        (at == 0 || words[at - 1] == b' ')
            && words.get(at + word.len()).is_none_or(|&after| after == b' ')
            && words.get(at..at + word.len()).is_some_and(|listed| listed.eq_ignore_ascii_case(word))
    })
}

/// Where `part`, which must be a slice of `whole`, lies in it.
pub(crate) fn span_of(part: &str, whole: &str) -> Range<usize> {
    let start = part.as_ptr().addr() - whole.as_ptr().addr();
    start..start + part.len()
}
