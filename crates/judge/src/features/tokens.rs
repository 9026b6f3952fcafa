//! Cuts text into words and figures. Every byte of a harvest's visible text passes through here.

use std::borrow::Cow;

const LETTER: u8 = 1;
const DIGIT: u8 = 2;
const WIDE: u8 = 4;

const CLASSES: [u8; 256] = {
    let mut classes = [0; 256];
    let mut byte = 0;
    while byte < 256 {
        classes[byte] = match byte as u8 {
            b'a'..=b'z' | b'A'..=b'Z' => LETTER,
            b'0'..=b'9' => DIGIT,
            128.. => WIDE,
            _ => 0,
        };
        byte += 1;
    }
    classes
};

/// The zeros of the decimal digits that Unicode has for scripts in daily use.
const ZEROS: [u32; 19] = [
    0x660, 0x6f0, 0x7c0, 0x966, 0x9e6, 0xa66, 0xae6, 0xb66, 0xbe6, 0xc66, 0xce6, 0xd66, 0xde6, 0xe50, 0xed0,
    0xf20, 0x1040, 0x17e0, 0xff10,
];

/// The lowest and the highest bit of each of sixteen bytes.
const LOW: u128 = u128::MAX / 255;
const HIGH: u128 = LOW << 7;

pub(crate) fn mix(a: u64, b: u64) -> u64 {
    let product = u128::from(a ^ 0x243f_6a88_85a3_08d3) * u128::from(b ^ 0x9e37_79b9_7f4a_7c15);
    product as u64 ^ (product >> 64) as u64
}

#[derive(Debug, PartialEq, Eq)]
pub(super) enum Token<'a> {
    /// Letters of any script, and their hash, whatever their case in ASCII.
    Word(&'a [u8], u64),
    /// Digits with the signs between them, such as `12.50` or `2-1`; or a jumble of digits and letters.
    Figure(&'a [u8]),
}

fn class_of(byte: u8) -> u8 {
    CLASSES[usize::from(byte)]
}

fn hash_of(letters: u128) -> u64 {
    mix(letters as u64, (letters >> 64) as u64)
}

fn length_of(text: &[u8], classes: u8) -> usize {
    text.iter().position(|&byte| class_of(byte) & classes == 0).unwrap_or(text.len())
}

impl<'a> Token<'a> {
    fn at_start_of(run: &'a [u8]) -> Self {
        let plain = &run[..length_of(run, LETTER | DIGIT)];
        let changes = plain.windows(2).filter(|two| class_of(two[0]) != class_of(two[1])).count();
        if changes > 1 || changes == 1 && plain.len() > 8 && plain.iter().all(u8::is_ascii_hexdigit) {
            return Self::Figure(plain);
        }
        let mut end = length_of(run, DIGIT);
        if end > 0 {
            while let [b'.' | b',' | b':' | b'/' | b'-', b'0'..=b'9', ..] = run[end..] {
                end += 1 + length_of(&run[end + 1..], DIGIT);
            }
            return Self::Figure(&run[..end]);
        }
        let text = &run[..length_of(run, LETTER | WIDE)];
        let hash = text.chunks(16).fold(0, |hash, chunk| {
            let mut letters = [0; 16];
            letters[..chunk.len()].copy_from_slice(chunk);
            letters.make_ascii_lowercase();
            hash_of(u128::from_le_bytes(letters) ^ u128::from(hash))
        });
        Self::Word(text, hash)
    }

    /// The same for a short word. It takes all bytes at once, since no processor can predict where a loop
    /// over them would end.
    #[inline(always)]
    fn short_word(run: &'a [u8]) -> Option<Self> {
        let bytes = u128::from_le_bytes(*run.first_chunk()?);
        let (wide, lower) = (bytes & HIGH, bytes & !HIGH | (LOW * 0x20));
        let at_least = |byte: u8| lower + LOW * u128::from(0x80 - byte);
        let ascii = at_least(b'a') & !at_least(b'z' + 1) & !wide & HIGH;
        let others = !(ascii | wide) & HIGH;
        let (text, after) = run.split_at(others.trailing_zeros() as usize / 8);
        if others == 0 || after[0].is_ascii_digit() {
            return None;
        }
        let in_word = ((others - 1) & !others) >> 7;
        Some(Self::Word(text, hash_of((bytes | ascii >> 2) & in_word)))
    }
}

/// The tokens of a text, and the ends of its lines as `None`.
pub(super) struct Tokens<'a> {
    text: &'a [u8],
    pub(super) position: usize,
}

pub(super) fn tokens(text: &[u8]) -> Tokens<'_> {
    Tokens { text, position: 0 }
}

impl<'a> Iterator for Tokens<'a> {
    type Item = Option<Token<'a>>;

    #[inline(always)]
    fn next(&mut self) -> Option<Self::Item> {
        loop {
            match *self.text.get(self.position)? {
                byte if class_of(byte) != 0 => break,
                b'\n' => {
                    self.position += 1;
                    return Some(None);
                }
                // The letter of an escape would make a new word of the next one.
                b'\\' if self.text.get(self.position + 1) != Some(&b'\n') => self.position += 2,
                _ => self.position += 1,
            }
        }
        let rest = &self.text[self.position..];
        let token = Token::short_word(rest).unwrap_or_else(|| Token::at_start_of(rest));
        let (Token::Word(text, _) | Token::Figure(text)) = token;
        self.position += text.len();
        Some(Some(token))
    }
}

/// What stands for a sign in ASCII, if it is a digit, or one that would make a new word of the word beside it.
fn plain_form(sign: char) -> Option<u8> {
    match sign {
        '‐'..='―' => Some(b'-'),
        '\u{a0}' | '«' | '»' | '‘'..='…' | '‹' | '›' | '〈'..='】' => Some(b' '),
        _ => ZEROS
            .iter()
            .map(|zero| u32::from(sign).wrapping_sub(*zero))
            .find(|digit| *digit < 10)
            .map(|digit| b'0' + digit as u8),
    }
}

/// The text with the digits, dashes and quotation marks of all scripts as ASCII's, however they are written.
pub(super) fn with_plain_signs(text: &[u8]) -> Cow<'_, [u8]> {
    let text = without_numbered_signs(text);
    with_ascii_signs(&text).map_or(text, Cow::Owned)
}

/// Such a sign is no figure. Each line is decoded alone, so that it reads the same on any page and stays one line.
fn without_numbered_signs(text: &[u8]) -> Cow<'_, [u8]> {
    let (mut plain, mut rest) = (Vec::new(), text);
    while let Some(start) = memchr::memmem::find(rest, b"&#") {
        let end = memchr::memchr(b'\n', &rest[start..]).map_or(rest.len(), |length| start + length);
        let decoded = htmlize::unescape_bytes_in(&rest[start..end], htmlize::Context::General);
        plain.extend_from_slice(&rest[..start]);
        plain.extend(decoded.iter().map(|byte| b' '.max(*byte)));
        rest = &rest[end..];
    }
    if plain.is_empty() { text.into() } else { [&plain, rest].concat().into() }
}

/// `None` if it has no others.
fn with_ascii_signs(text: &[u8]) -> Option<Vec<u8>> {
    const STRETCH: usize = 64;
    let (mut plain, mut copied) = (Vec::new(), 0);
    let may_begin_one = |at: &usize| {
        matches!(text[*at..], [0xc2 | 0xd9 | 0xdb | 0xdf..=0xe1 | 0xef, ..] | [0xe2 | 0xe3, 0x80, ..])
    };
    let wide = text.chunks(STRETCH).zip((0..).step_by(STRETCH)).filter(|(stretch, _)| !stretch.is_ascii());
    for at in wide.flat_map(|(stretch, start)| start..start + stretch.len()).filter(may_begin_one) {
        let length = if text[at] < 0xe0 { 2 } else { 3 };
        let sign = text.get(at..at + length).and_then(|bytes| str::from_utf8(bytes).ok()?.chars().next());
        if let Some(byte) = sign.and_then(plain_form) {
            plain.reserve(text.len() - copied);
            plain.extend_from_slice(&text[copied..at]);
            plain.push(byte);
            copied = at + length;
        }
    }
    (copied > 0).then(|| {
        plain.extend_from_slice(&text[copied..]);
        plain
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_numbered_sign_is_read_as_the_sign() {
        let plain =
            with_plain_signs(b"&#1076;&#X430; &#x663;&#8211;4&#10;&#; &#x; &#99999999; &#&#65;&#7\n&amp;");
        assert_eq!(str::from_utf8(&plain), Ok("да 3-4 &#; &#x; \u{fffd} &#A \n&amp;"));
    }

    #[test]
    fn both_ways_of_reading_a_word_agree() {
        let (mut rng, mut short_words) = (fastrand::Rng::with_seed(1), 0);
        for _ in 0..50_000 {
            let mut byte = || if rng.u8(..4) == 0 { rng.u8(..) } else { rng.alphabetic() as u8 };
            let run: Vec<u8> = (0..20).map(|_| byte()).collect();
            if let Some(token) = Token::short_word(&run).filter(|_| class_of(run[0]) != 0) {
                assert_eq!(token, Token::at_start_of(&run), "{run:?}");
                short_words += 1;
            }
            assert!(tokens(&with_plain_signs(&run)).count() <= run.len());
        }
        assert!(short_words > 10_000);
    }

    #[test]
    fn figures_are_told_from_words_in_any_script() {
        let cases = [
            ("€412.35, 2-1", "w f f"),
            ("2026年11月", "f w f w"),
            ("آذار ٢٠٢٦", "w f"),
            ("23rd 9f3ab2c1", "f w f"),
            ("one\\ntwo", "w w"),
            ("„one”«two» 2026–27", "w w f"),
        ];
        for (text, expected) in cases {
            let text = with_plain_signs(text.as_bytes());
            let letter = |token| if matches!(token, Token::Word(..)) { "w" } else { "f" };
            assert_eq!(tokens(&text).flatten().map(letter).collect::<Vec<_>>().join(" "), expected);
        }
    }
}
