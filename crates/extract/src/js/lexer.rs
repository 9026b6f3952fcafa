//! Splits JavaScript into coarse tokens without parsing it. It never fails and never recurses.
//!
//! Whether a slash starts a regular expression is judged by what precedes it, which is right for all
//! but contrived code.
//!
//! `oxc` gives tokens only by parsing: it has none for a script that is cut or has a syntax error, and
//! deep nesting, which these tokens measure beforehand, overflows its stack.

use std::ops::Range;

use memchr::{memchr2, memchr3, memmem};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Kind {
    /// A name, a keyword or a number.
    Word,
    String,
    /// A stretch of a template literal, which `closes` one substitution and `opens` the next.
    Template {
        closes: bool,
        opens: bool,
    },
    Regex,
    /// A comment, or white space beyond ASCII.
    Comment,
    Punctuation(u8),
    /// The start of a string or template that does not end.
    Unterminated,
}

pub(super) struct Token {
    pub(super) kind: Kind,
    pub(super) span: Range<usize>,
}

#[derive(PartialEq)]
enum Opened {
    /// The parenthesis after `if`, `for`, `while` or `with`, which a statement follows.
    Condition,
    Substitution,
    Other,
}

pub(super) struct Lexer<'a> {
    source: &'a str,
    position: usize,
    open: Vec<Opened>,
    expects_operand: bool,
    expects_condition: bool,
    after_dot: bool,
    at_line_start: bool,
    /// No regular expression ends before here, so a line of slashes is not searched again and again.
    no_regex_before: usize,
}

impl<'a> Lexer<'a> {
    pub(super) fn new(source: &'a str) -> Self {
        Self {
            source,
            position: 0,
            open: Vec::new(),
            expects_operand: true,
            expects_condition: false,
            after_dot: false,
            at_line_start: true,
            no_regex_before: 0,
        }
    }

    /// The kind and length of the token that `rest` starts with.
    fn measure(&mut self, rest: &str) -> (Kind, usize) {
        let bytes = rest.as_bytes();
        let line = || memchr2(b'\n', b'\r', bytes).unwrap_or(bytes.len());
        match *bytes {
            [b'/', b'/', ..] | [b'<', b'!', b'-', b'-', ..] => (Kind::Comment, line()),
            [b'-', b'-', b'>', ..] | [b'#', b'!', ..] if self.at_line_start => (Kind::Comment, line()),
            [b'/', b'*', ..] => {
                (Kind::Comment, memmem::find(&bytes[2..], b"*/").map_or(bytes.len(), |at| at + 4))
            }
            [b'/', ..] if self.expects_operand && self.position >= self.no_regex_before => {
                match regex_length(bytes) {
                    Ok(length) => (Kind::Regex, length),
                    Err(searched) => {
                        self.no_regex_before = self.position + searched;
                        (Kind::Punctuation(b'/'), 1)
                    }
                }
            }
            [b'"' | b'\'', ..] => string(bytes),
            [b'`', ..] => template(bytes, false),
            [b'}', ..] if self.open.last() == Some(&Opened::Substitution) => template(bytes, true),
            [first, ..] if first.is_ascii() && !is_word(first.into()) => (Kind::Punctuation(first), 1),
            _ => match rest.find(|c| !is_word(c)).unwrap_or(rest.len()) {
                0 => (Kind::Comment, rest.chars().next().map_or(1, char::len_utf8)),
                length => (Kind::Word, length),
            },
        }
    }

    fn remember(&mut self, kind: Kind, text: &str) {
        let keyword = if kind == Kind::Word && !self.after_dot { text } else { "" };
        self.expects_operand = match kind {
            Kind::Word => precedes_operand(keyword),
            Kind::Template { closes, opens } => {
                self.open.truncate(self.open.len() - usize::from(closes));
                self.open.extend(opens.then_some(Opened::Substitution));
                opens
            }
            Kind::Punctuation(b'(' | b'[' | b'{') => {
                self.open.push(if self.expects_condition && text == "(" {
                    Opened::Condition
                } else {
                    Opened::Other
                });
                true
            }
            Kind::Punctuation(closer @ (b')' | b']' | b'}')) => {
                self.open.pop() == Some(Opened::Condition) || closer == b'}'
            }
            // After `a++` a slash divides.
            Kind::Punctuation(sign @ (b'+' | b'-')) => {
                !self.source.as_bytes()[..self.position].ends_with(&[sign, sign])
            }
            Kind::Punctuation(_) => true,
            _ => false,
        };
        self.expects_condition = matches!(keyword, "if" | "for" | "while" | "with");
        self.after_dot = text == ".";
        self.at_line_start = false;
    }
}

impl Iterator for Lexer<'_> {
    type Item = Token;

    fn next(&mut self) -> Option<Token> {
        let source = self.source;
        while let byte @ ..=b' ' = *source.as_bytes().get(self.position)? {
            self.at_line_start |= matches!(byte, b'\n' | b'\r');
            self.position += 1;
        }
        let start = self.position;
        let (kind, length) = self.measure(&source[start..]);
        self.position += length;
        if kind != Kind::Comment {
            self.remember(kind, &source[start..self.position]);
        }
        Some(Token { kind, span: start..self.position })
    }
}

fn is_word(c: char) -> bool {
    match c {
        'a'..='z' | 'A'..='Z' | '0'..='9' | '_' | '$' | '#' | '\\' => true,
        '\0'..='\x7f' | '\u{feff}' => false,
        _ => !c.is_whitespace(),
    }
}

pub(super) fn precedes_operand(word: &str) -> bool {
    matches!(
        word,
        "return" | "typeof" | "case" | "in" | "void" | "delete" | "throw" | "else" | "do" | "yield" | "await"
    )
}

fn string(bytes: &[u8]) -> (Kind, usize) {
    let mut at = 1;
    loop {
        match bytes.get(at..).unwrap_or_default() {
            [] | [b'\n' | b'\r', ..] => return (Kind::Unterminated, at.min(bytes.len())),
            [b'\\', b'\r', b'\n', ..] => at += 3,
            [b'\\', ..] => at += 2,
            [byte, ..] if *byte == bytes[0] => return (Kind::String, at + 1),
            _ => at += 1,
        }
    }
}

fn template(bytes: &[u8], closes: bool) -> (Kind, usize) {
    let mut at = 1;
    while let Some(offset) = bytes.get(at..).and_then(|rest| memchr3(b'`', b'$', b'\\', rest)) {
        at += offset;
        match bytes[at..] {
            [b'`', ..] => return (Kind::Template { closes, opens: false }, at + 1),
            [b'$', b'{', ..] => return (Kind::Template { closes, opens: true }, at + 2),
            [b'\\', ..] => at += 2,
            _ => at += 1,
        }
    }
    (Kind::Unterminated, bytes.len())
}

/// With its flags. The error is how far the line reaches.
fn regex_length(bytes: &[u8]) -> Result<usize, usize> {
    let (mut at, mut in_class) = (1, false);
    loop {
        match bytes.get(at) {
            None | Some(b'\n' | b'\r') => return Err(at),
            Some(b'\\') => at += 1,
            Some(b'[') => in_class = true,
            Some(b']') => in_class = false,
            Some(b'/') if !in_class => {
                return Ok(at
                    + 1
                    + bytes[at + 1..].iter().take_while(|flag| flag.is_ascii_alphabetic()).count());
            }
            _ => {}
        }
        at += 1;
    }
}
