//! Cuts text into tokens, and hashes their letters. Every word of a harvest's pages passes through here.

pub(super) const LETTER: u8 = 1;
pub(super) const DIGIT: u8 = 2;
pub(super) const WIDE: u8 = 4;
pub(super) const SLASH: u8 = 8;
const MARK: u8 = 16;
const BREAK: u8 = 0;

const CLASSES: [u8; 256] = {
    let mut classes = [MARK; 256];
    let mut byte = 0;
    while byte < 256 {
        classes[byte] = match byte as u8 {
            b'a'..=b'z' | b'A'..=b'Z' => LETTER,
            b'0'..=b'9' => DIGIT,
            b'/' => SLASH,
            0..=b' ' | b'"' | b'&' | b';' | b'<' | b'>' | b'(' | b')' | b'[' | b']' | b'{' | b'}' | b'|' => {
                BREAK
            }
            128.. => WIDE,
            _ => MARK,
        };
        byte += 1;
    }
    classes
};

/// The lowest and the highest bit of each of sixteen bytes.
const LOW: u128 = u128::MAX / 255;
const HIGH: u128 = LOW << 7;

pub(super) fn mix(a: u64, b: u64) -> u64 {
    let product = u128::from(a ^ 0x243f_6a88_85a3_08d3) * u128::from(b ^ 0x9e37_79b9_7f4a_7c15);
    product as u64 ^ (product >> 64) as u64
}

/// A stretch of text between breaks.
#[derive(Debug, PartialEq, Eq)]
pub(super) struct Token<'a> {
    pub(super) text: &'a [u8],
    pub(super) classes: u8,
    /// A hash of its letters alone, whatever their case in ASCII.
    pub(super) word: u64,
}

fn class_of(byte: u8) -> u8 {
    CLASSES[usize::from(byte)]
}

fn hash_of(letters: u128) -> u64 {
    mix(letters as u64, (letters >> 64) as u64)
}

impl<'a> Token<'a> {
    fn at_start_of(run: &'a [u8]) -> Self {
        let text = run.split(|&byte| class_of(byte) == BREAK).next().unwrap_or_default();
        let (mut classes, mut letters, mut shift) = (0, 0_u128, 0);
        for &byte in text {
            classes |= class_of(byte);
            if class_of(byte) & (LETTER | WIDE) != 0 {
                if shift == u128::BITS {
                    (letters, shift) = (hash_of(letters).into(), u64::BITS);
                }
                letters |= u128::from(byte.to_ascii_lowercase()) << shift;
                shift += 8;
            }
        }
        Self { text, classes, word: hash_of(letters) }
    }

    /// The same for a short word of letters alone. It takes all bytes at once, since no processor can predict
    /// where a loop over them would end.
    #[inline(always)]
    fn plain_word(run: &'a [u8]) -> Option<Self> {
        let bytes = u128::from_le_bytes(*run.first_chunk()?);
        let (wide, lower) = (bytes & HIGH, bytes & !HIGH | (LOW * 0x20));
        let at_least = |byte: u8| lower + LOW * u128::from(0x80 - byte);
        let ascii = at_least(b'a') & !at_least(b'z' + 1) & !wide & HIGH;
        let others = !(ascii | wide) & HIGH;
        let (text, after) = run.split_at(others.trailing_zeros() as usize / 8);
        if others == 0 || class_of(after[0]) != BREAK {
            return None;
        }
        let in_word = ((others - 1) & !others) >> 7;
        let classes = u8::from(ascii & in_word != 0) * LETTER + u8::from(wide & in_word != 0) * WIDE;
        Some(Self { text, classes, word: hash_of((bytes | ascii >> 2) & in_word) })
    }
}

pub(super) struct Tokens<'a>(&'a [u8]);

pub(super) fn tokens(run: &[u8]) -> Tokens<'_> {
    Tokens(run)
}

impl<'a> Iterator for Tokens<'a> {
    type Item = Token<'a>;

    #[inline(always)]
    fn next(&mut self) -> Option<Token<'a>> {
        let run = &self.0[self.0.iter().position(|&byte| class_of(byte) != BREAK)?..];
        let token = Token::plain_word(run).unwrap_or_else(|| Token::at_start_of(run));
        self.0 = &run[token.text.len()..];
        Some(token)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn both_ways_of_reading_a_word_agree() {
        let (mut rng, mut plain_words) = (fastrand::Rng::with_seed(1), 0);
        for _ in 0..50_000 {
            let mut byte = || if rng.u8(..4) == 0 { rng.u8(..) } else { rng.alphabetic() as u8 };
            let run: Vec<u8> = (0..20).map(|_| byte()).collect();
            if let Some(token) = Token::plain_word(&run) {
                assert_eq!(token, Token::at_start_of(&run), "{run:?}");
                plain_words += 1;
            }
        }
        assert!(plain_words > 10_000);
    }

    #[test]
    fn a_word_is_its_letters() {
        let word = |text: &str| tokens(text.as_bytes()).next().unwrap().word;
        assert_eq!(word("Ação and many more words"), word(" (ação)"));
        assert_eq!(word("e-mail,"), word("email"));
        let long = "donaudampfschifffahrtsgesellschaft";
        for at in 0..long.len() {
            assert_ne!(word(long), word(&format!("{}x{}", &long[..at], &long[at + 1..])));
        }
    }
}
