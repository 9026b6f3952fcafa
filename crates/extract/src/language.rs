//! Tells a page's language.
//!
//! Detection costs about as much as all else that is done with a page, so a declared language is believed. English
//! is not, since templates declare it by default.

use encoding_rs::Encoding;
use isolang::Language;
use whatlang::{Detector, Lang};

use crate::PageSummary;

const SAMPLE: usize = 600;
/// Shorter runs are mostly menus and names.
const SENTENCE: usize = 40;
/// A page's text is searched this far for sentences.
const SEARCHED: usize = 16 << 10;
/// No other language has "the" and two of these.
#[rustfmt::skip]
const ENGLISH: [&str; 16] = [
    "and", "that", "with", "this", "you", "from", "which", "are", "not", "when", "it", "if", "or", "be", "of", "can",
];

/// The ISO 639-1 code, or else the three-letter one, of a tag such as `da`, `pt-BR` or `dan`.
pub fn language_code(tag: &str) -> Option<&'static str> {
    let first = tag.trim().split(['-', '_', ',', ' ']).next()?.to_ascii_lowercase();
    let language = match &*first {
        // Sites declare the macrolanguage, and the detector names its commonest member.
        "nb" | "nob" | "nn" | "nno" => Language::Nor,
        "cmn" => Language::Zho,
        "pes" => Language::Fas,
        "und" | "zxx" | "mul" => return None,
        code => Language::from_639_1(code).or_else(|| Language::from_639_3(code))?,
    };
    Some(language.to_639_1().unwrap_or(language.to_639_3()))
}

/// A few decoded sentences of a page's visible text, or whatever it has.
pub(crate) fn sample_of(text: &[u8], encoding: &'static Encoding) -> String {
    let runs = || text[..text.len().min(SEARCHED)].split(|&byte| byte == b'\n');
    let sentences = runs().filter(|run| run.len() >= SENTENCE);
    let mut sample = Vec::new();
    for run in sentences.chain(runs().filter(|run| run.len() < SENTENCE)) {
        sample.extend(run.iter().take(SAMPLE).chain(b" "));
        if sample.len() >= SAMPLE {
            break;
        }
    }
    htmlize::unescape(encoding.decode_without_bom_handling(&sample).0).into_owned()
}

fn is_plainly_english(sample: &str) -> bool {
    let (mut has_article, mut met) = (false, 0_u16);
    for word in sample.split_ascii_whitespace().filter(|word| word.len() <= 5) {
        has_article |= word == "the";
        met |= ENGLISH.iter().position(|known| *known == word).map_or(0, |at| 1 << at);
    }
    has_article && met.count_ones() >= 2
}

/// Whether the detector has both languages, and is sure that the text is in the first and not in the second.
fn rules_out(sample: &str, found: Lang, other: &str) -> Option<bool> {
    let other = Lang::all().iter().copied().find(|known| language_code(known.code()) == Some(other))?;
    let verdict = || Detector::with_allowlist(vec![found, other]).detect(sample);
    Some(other != found && verdict().is_some_and(|verdict| verdict.lang() == found && verdict.is_reliable()))
}

impl PageSummary {
    /// As [`language_code`] gives it. `header` is its `Content-Language`. With `doubts`, the text beats any declaration.
    /// Of languages that the detector cannot tell apart, one that is declared or `likely` is taken.
    pub fn language(
        &self,
        header: Option<&str>,
        doubts: bool,
        likely: &[&'static str],
    ) -> Option<&'static str> {
        let declared = language_code(&self.lang).or_else(|| language_code(header?));
        if declared.is_some_and(|code| code != "en") && !doubts {
            return declared;
        } else if is_plainly_english(&self.sample) {
            return Some("en");
        }
        let Some(found) = whatlang::detect(&self.sample) else { return declared };
        let rules_out = |other: &str| rules_out(&self.sample, found.lang(), other);
        let is_guess = !found.is_reliable() && self.sample.len() < 2 * SENTENCE;
        // It takes a language that it lacks for the nearest one that it has.
        if is_guess || declared.is_some_and(|code| rules_out(code) != Some(true)) {
            return declared;
        }
        let is_possible = |code: &&str| !found.is_reliable() && rules_out(code) == Some(false);
        likely.iter().copied().find(is_possible).or_else(|| language_code(found.lang().code()))
    }
}

#[cfg(test)]
mod tests {
    use crate::{Document, Options, Role, extract};

    const DANISH: &str = "Biblioteket holder åbent hver lørdag, og børnene kan låne så mange bøger, som de har lyst til. \
                          Vi glæder os til at se jer alle sammen igen efter sommerferien.";
    const ENGLISH: &str =
        "The library is open on Saturdays, and you may borrow all that you like from the shelves.";

    fn language(html: &[u8], doubts: bool) -> Option<&'static str> {
        let (url, headers) = ("http://a.test/".parse().unwrap(), [("Content-Type", &b"text/html"[..])]);
        let document =
            Document { url: &url, status: 200, headers: &headers, body: html, role: Role::Any, page: None };
        extract(&document, &Options::default()).page.unwrap().language(None, doubts, &["da"])
    }

    #[test]
    fn the_text_corrects_a_templates_default() {
        let cases = [
            ("", DANISH, false, Some("da")),
            ("en-US", DANISH, false, Some("da")),
            ("DA_dk", ENGLISH, false, Some("da")),
            ("da", ENGLISH, true, Some("en")),
            ("fo", DANISH, true, Some("fo")),
            ("nb", "Hei", true, Some("no")),
            ("{{lang}}", "1 2 3", false, None),
            ("", "図書館は土曜日も開いています。みなさんのお越しをお待ちしております。", false, Some("ja")),
        ];
        for (tag, text, doubts, expected) in cases {
            let html = format!("<html lang='{tag}'><meta charset=utf-8><p>{text}");
            assert_eq!(language(html.as_bytes(), doubts), expected, "{tag} {text}");
        }
        let old = format!("<meta charset=latin1><p>{}", DANISH.replace('ø', "&oslash;"));
        assert_eq!(language(&encoding_rs::WINDOWS_1252.encode(&old).0, false), Some("da"));
    }
}
