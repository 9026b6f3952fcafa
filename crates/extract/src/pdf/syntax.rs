//! Reads one PDF object, within limits on depth and size. The position only moves forwards.

use std::ops::Range;

use lopdf::{Dictionary, Object};

const MAX_DEPTH: usize = 64;
/// The items of one object that are kept, in all.
const MAX_ITEMS: usize = 100_000;

pub(super) struct Reader<'a> {
    bytes: &'a [u8],
    pub(super) position: usize,
    items: usize,
    /// The last string read after a `/URI` key, without its delimiters.
    pub(super) uri: Option<Range<usize>>,
}

impl<'a> Reader<'a> {
    pub(super) fn at(bytes: &'a [u8], position: usize) -> Self {
        Self { bytes, position, items: 0, uri: None }
    }

    pub(super) fn object(&mut self) -> Option<Object> {
        self.nested(0)
    }

    /// Steps over `word` if it comes next.
    pub(super) fn take(&mut self, word: &[u8]) -> bool {
        let is_next = self.skip_space().starts_with(word);
        self.position += if is_next { word.len() } else { 0 };
        is_next
    }

    pub(super) fn integer(&mut self) -> Option<i64> {
        self.skip_space();
        std::str::from_utf8(self.word()).ok()?.parse().ok()
    }

    fn nested(&mut self, depth: usize) -> Option<Object> {
        self.items += 1;
        match self.skip_space() {
            _ if depth > MAX_DEPTH => None,
            [b'<', b'<', ..] => self.dictionary(depth).map(Object::Dictionary),
            [b'<', rest @ ..] => {
                let digits = rest.split(|&byte| byte == b'>').next()?;
                self.position = (self.position + digits.len() + 2).min(self.bytes.len());
                Some(Object::string_literal(from_hex(digits)))
            }
            [b'(', ..] => self.literal().map(Object::string_literal),
            [b'/', ..] => Some(Object::Name(self.name())),
            [b'[', ..] => {
                self.position += 1;
                let mut items = Vec::new();
                while !self.take(b"]") {
                    let item = self.nested(depth + 1)?;
                    items.extend((self.items <= MAX_ITEMS).then_some(item));
                }
                Some(Object::Array(items))
            }
            _ => match self.word() {
                b"" | b"endobj" | b"obj" => None,
                word @ (b"true" | b"false") => Some(Object::Boolean(word == b"true")),
                word => Some(
                    std::str::from_utf8(word)
                        .ok()?
                        .parse()
                        .map_or(Object::Null, |n| self.number_or_reference(n)),
                ),
            },
        }
    }

    fn dictionary(&mut self, depth: usize) -> Option<Dictionary> {
        self.position += 2;
        let mut dictionary = Dictionary::new();
        while !self.take(b">>") {
            let Object::Name(key) = self.nested(depth + 1)? else { continue };
            let is_string = matches!(self.skip_space(), [b'(', ..]);
            let start = self.position;
            let value = self.nested(depth + 1)?;
            if is_string && key == b"URI" {
                self.uri = Some(start + 1..self.position - 1);
            }
            if self.items <= MAX_ITEMS {
                dictionary.set(key, value);
            }
        }
        Some(dictionary)
    }

    fn number_or_reference(&mut self, number: i64) -> Object {
        let end = self.position;
        let generation = self.integer().and_then(|generation| u16::try_from(generation).ok());
        match (u32::try_from(number), generation) {
            (Ok(number), Some(generation)) if self.take(b"R") => Object::Reference((number, generation)),
            _ => {
                self.position = end;
                Object::Integer(number)
            }
        }
    }

    fn name(&mut self) -> Vec<u8> {
        self.position += 1;
        let mut parts = self.word().split(|&byte| byte == b'#');
        let mut name = parts.next().unwrap_or_default().to_vec();
        for (escape, rest) in parts.map(|part| part.split_at(part.len().min(2))) {
            name.extend(from_hex(escape).iter().chain(rest));
        }
        name
    }

    fn literal(&mut self) -> Option<Vec<u8>> {
        self.position += 1;
        let (mut text, mut depth) = (Vec::new(), 0_usize);
        loop {
            let byte = match self.next_if(|_| true)? {
                b')' if depth == 0 => return Some(text),
                b'\\' => match self.next_if(|_| true)? {
                    b'n' => b'\n',
                    b'r' => b'\r',
                    b't' => b'\t',
                    b'b' => 8,
                    b'f' => 12,
                    b'\n' => continue,
                    b'\r' => {
                        self.next_if(|byte| byte == b'\n');
                        continue;
                    }
                    first @ b'0'..=b'7' => {
                        let more = (0..2).map_while(|_| self.next_if(|byte| matches!(byte, b'0'..=b'7')));
                        more.fold(first - b'0', |code, digit| code << 3 | (digit - b'0'))
                    }
                    other => other,
                },
                other => {
                    depth = depth + usize::from(other == b'(') - usize::from(other == b')');
                    other
                }
            };
            text.push(byte);
        }
    }

    fn next_if(&mut self, accept: fn(u8) -> bool) -> Option<u8> {
        let byte = self.bytes.get(self.position).copied().filter(|&byte| accept(byte))?;
        self.position += 1;
        Some(byte)
    }

    fn word(&mut self) -> &'a [u8] {
        let start = self.position;
        while self.next_if(|byte| byte > b' ' && !b"()<>[]{}/%".contains(&byte)).is_some() {}
        &self.bytes[start..self.position]
    }

    /// Steps over white space and comments, and returns what follows.
    fn skip_space(&mut self) -> &'a [u8] {
        while let Some(byte) = self.next_if(|byte| byte <= b' ' || byte == b'%') {
            while byte == b'%' && self.next_if(|byte| !matches!(byte, b'\n' | b'\r')).is_some() {}
        }
        &self.bytes[self.position..]
    }
}

fn from_hex(text: &[u8]) -> Vec<u8> {
    let digits: Vec<_> =
        text.iter().filter_map(|&byte| char::from(byte).to_digit(16)).map(|digit| digit as u8).collect();
    digits.chunks(2).map(|pair| pair[0] << 4 | pair.get(1).unwrap_or(&0)).collect()
}
