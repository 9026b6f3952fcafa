//! How far a page in replay is from the picture and the text that its harvest stored.

use std::io::Cursor;

use itertools::Itertools;
use png::{Decoder, Transformations};
use serde::Serialize;

/// Pictures are compared in squares of this side.
const SQUARE: usize = 16;
/// Less than this in a colour, and fewer pixels in a square, come of smoothing.
const TOLERANCE: u8 = 32;
const STRAY_PIXELS: usize = 4;
const MOST_PIXELS: u64 = 16 << 20;
const WORDS_SHOWN: usize = 30;

/// Each part is `None` if there was nothing to compare.
#[derive(Clone, Serialize)]
pub(super) struct Difference {
    /// The percentage of the first screen that has changed, of all that is not background.
    pub(super) picture: Option<u8>,
    /// The percentage of the words that only one of the two texts has.
    pub(super) text: Option<u8>,
    /// The first of those that the page has lost.
    pub(super) lost_words: Vec<String>,
}

impl Difference {
    /// Each pair has the harvest's first. `has_more_text` says that the replay was not scrolled to its end.
    pub(super) fn between(
        pictures: Option<(&[u8], &[u8])>,
        texts: Option<(&str, &str)>,
        has_more_text: bool,
    ) -> Option<Self> {
        let picture = pictures.and_then(|(then, now)| Picture::read(then)?.difference(&Picture::read(now)?));
        let (text, lost_words) = texts.map(|(then, now)| of_texts(then, now, has_more_text)).unzip();
        picture.or(text).map(|_| Self { picture, text, lost_words: lost_words.unwrap_or_default() })
    }

    pub(super) fn percent(&self) -> u8 {
        self.picture.max(self.text).unwrap_or_default()
    }
}

/// Only what is the same gets 0.
fn percent(part: usize, whole: usize) -> u8 {
    (100 * part).div_ceil(whole.max(1)) as u8
}

/// Where words are not set apart, as in Chinese, each character counts as one.
fn words(text: &str) -> Vec<&str> {
    let is_unspaced = |c: char| matches!(c, '\u{e00}'..='\u{eff}' | '\u{3040}'..='\u{9fff}');
    text.split(|c: char| !c.is_alphanumeric()).flat_map(|run| run.split_inclusive(is_unspaced)).collect()
}

fn of_texts(then: &str, now: &str, has_more_text: bool) -> (u8, Vec<String>) {
    let (mut then, now) = (words(then), words(now));
    // A harvest scrolls much further down a feed than a check does.
    if has_more_text {
        then.truncate(now.len());
    }
    let mut unmatched = now.iter().copied().counts();
    let mut is_lost =
        |word: &str| unmatched.get_mut(word).filter(|left| **left > 0).map(|left| *left -= 1).is_none();
    let lost: Vec<&str> = then.iter().filter(|word| is_lost(word)).copied().collect();
    let gained = now.len() - (then.len() - lost.len());
    let shown = lost.iter().take(WORDS_SHOWN).map(|word| word.chars().take(40).collect()).collect();
    (percent(lost.len() + gained, then.len() + now.len()), shown)
}

type Colour = [u8; 3];

struct Picture {
    width: usize,
    pixels: Vec<Colour>,
}

fn differ(one: Colour, other: Colour) -> bool {
    one != other && (0..3).any(|at| one[at].abs_diff(other[at]) > TOLERANCE)
}

impl Picture {
    /// `None` unless it is a PNG of a screen's size.
    fn read(png: &[u8]) -> Option<Self> {
        let mut decoder = Decoder::new(Cursor::new(png));
        decoder.set_transformations(Transformations::normalize_to_color8());
        let mut reader = decoder.read_info().ok()?;
        let (width, height) = reader.info().size();
        let size =
            reader.output_buffer_size().filter(|_| u64::from(width) * u64::from(height) <= MOST_PIXELS)?;
        let mut bytes = vec![0; size];
        let samples = reader.next_frame(&mut bytes).ok()?.color_type.samples();
        let colour = |pixel: &[u8]| if samples < 3 { [pixel[0]; 3] } else { [pixel[0], pixel[1], pixel[2]] };
        Some(Self { width: width as usize, pixels: bytes.chunks_exact(samples).map(colour).collect() })
    }

    /// The commonest colour of a sample.
    fn background(&self) -> Colour {
        let counts = self.pixels.iter().step_by(61).counts();
        counts
            .into_iter()
            .max_by_key(|(colour, count)| (*count, *colour))
            .map_or([0; 3], |(colour, _)| *colour)
    }

    /// Background does not count, or a short page that has lost all its text would hardly differ.
    /// `None` if they are of different screens.
    fn difference(&self, other: &Self) -> Option<u8> {
        if (self.width, self.pixels.len()) != (other.width, other.pixels.len()) {
            return None;
        }
        let (background, across) = (self.background(), self.width.div_ceil(SQUARE));
        let down = (self.pixels.len() / self.width).div_ceil(SQUARE);
        // For each square, the pixels that have changed and those that showed something.
        let mut squares = vec![(0, 0); across * down];
        for (at, (&then, &now)) in self.pixels.iter().zip(&other.pixels).enumerate() {
            let square = &mut squares[at / self.width / SQUARE * across + at % self.width / SQUARE];
            square.0 += usize::from(differ(then, now));
            square.1 += usize::from(differ(then, background));
        }
        let changed = squares.iter().filter(|square| square.0 > STRAY_PIXELS).count();
        let used = squares.iter().filter(|square| square.0.max(square.1) > STRAY_PIXELS).count();
        Some(percent(changed, used))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A white strip of ten squares, of which the first so many have this shade.
    fn strip(filled: usize, shade: u8) -> Vec<u8> {
        let mut png = Vec::new();
        let row = (0..10 * SQUARE).map(|x| if x < filled * SQUARE { shade } else { 255 }).collect_vec();
        let mut writer = png::Encoder::new(&mut png, row.len() as u32, SQUARE as u32).write_header().unwrap();
        writer.write_image_data(&row.repeat(SQUARE)).unwrap();
        writer.finish().unwrap();
        png
    }

    #[test]
    fn a_picture_differs_by_the_share_of_what_it_showed() {
        let of = |now: &[u8]| Some(Difference::between(Some((&strip(4, 0), now)), None, false)?.percent());
        assert_eq!([strip(4, 10), strip(3, 0), strip(0, 0)].map(|now| of(&now)), [0, 25, 100].map(Some));
        assert_eq!(of(&strip(4, 0)[..60]), None);
    }

    #[test]
    fn a_text_differs_by_its_words_as_far_as_it_was_scrolled() {
        assert_eq!(of_texts("one two, two three", "three one\ntwo two", false), (0, vec![]));
        assert_eq!(of_texts("one two two", "two", false), (50, vec!["one".into(), "two".into()]));
        assert_eq!(of_texts("one two three four", "one two", true).0, 0);
        assert_eq!(of_texts("图书馆", "图书室", false), (34, vec!["馆".into()]));
        assert_eq!([of_texts("", "", false).0, of_texts("one", "", false).0], [0, 100]);
    }
}
