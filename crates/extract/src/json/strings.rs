//! Walks the string values of a JSON text with the keys that lead to them.
//!
//! It builds no tree and does not recurse, and reads on past any error, so cut files, JSON Lines and
//! trailing commas all give their strings.

use std::borrow::Cow;
use std::ops::Range;

/// Keys deeper than this are not told apart.
const MAX_DEPTH: usize = 256;

pub(super) struct Strings<'a> {
    json: &'a str,
    position: usize,
    /// For each open array or object, its current key, which is empty for an array.
    open: Vec<&'a str>,
    beyond_limit: usize,
}

pub(super) struct Value<'a> {
    /// Still escaped, without quotes.
    pub(super) raw: &'a str,
    pub(super) span: Range<usize>,
}

impl<'a> Strings<'a> {
    pub(super) fn new(json: &'a str) -> Self {
        Self { json, position: 0, open: Vec::new(), beyond_limit: 0 }
    }

    /// The keys of the last value, innermost first.
    pub(super) fn keys(&self) -> impl Iterator<Item = &'a str> {
        self.open.iter().rev().copied().filter(|key| !key.is_empty())
    }

    pub(super) fn next(&mut self) -> Option<Value<'a>> {
        let bytes = self.json.as_bytes();
        loop {
            self.position += 1;
            match bytes.get(self.position - 1)? {
                b'{' | b'[' if self.open.len() == MAX_DEPTH => self.beyond_limit += 1,
                b'{' | b'[' => self.open.push(""),
                b'}' | b']' if self.beyond_limit > 0 => self.beyond_limit -= 1,
                b'}' | b']' => drop(self.open.pop()),
                b'"' => {
                    let span = self.position..string_end(bytes, self.position)?;
                    self.position = span.end + 1;
                    let raw = &self.json[span.clone()];
                    match self.open.last_mut() {
                        Some(key) if bytes[self.position..].trim_ascii_start().starts_with(b":") => {
                            *key = raw
                        }
                        _ => return Some(Value { raw, span }),
                    }
                }
                _ => {}
            }
        }
    }

    pub(super) fn unescape(&self, value: &Value<'a>) -> Option<Cow<'a, str>> {
        if !value.raw.contains('\\') {
            return Some(value.raw.into());
        }
        serde_json::from_str::<String>(&self.json[value.span.start - 1..=value.span.end]).ok().map(Cow::Owned)
    }
}

fn string_end(bytes: &[u8], mut at: usize) -> Option<usize> {
    loop {
        at += memchr::memchr2(b'"', b'\\', bytes.get(at..)?)?;
        if bytes[at] == b'"' {
            return Some(at);
        }
        at += 2;
    }
}
