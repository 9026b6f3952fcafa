//! What a visitor's stored answer says. Programs store these words whatever language their readers see.

use crate::words::{is_listed, words_in};

const CHOICES: &str = "lang language locale lng hl culture idioma langue lingua sprache sprog taal \
    theme skin style dark darkmode nightmode mobile font fontsize textsize contrast kontrast currency";
const LOCALES: &str = "lang language locale lng idioma i18n region country market currency";
/// Two letters that are far more often an answer than a language or a country.
const SHORT_ANSWERS: &str = "ja si da ne nu";
/// A record of consent is longer, and may well note the language in which it was given.
const LONGEST_CHOICE: usize = 64;
const VERBS: [&str; 7] = ["set", "switch", "toggle", "change", "select", "update", "use"];
const YES: &str =
    "1 true yes y ok on all accept accepted agree agreed allow allowed granted confirmed verified";
const NO: &str =
    "0 false no n off none reject rejected refuse refused deny denied decline declined necessary essential";

const CONSENTS: &str = "accept accepted adult age agegate agree allow av cc disclaimer dismiss \
    enter gdpr legal notice ok over privacy terms verified verify warning";

/// Whether a cookie or an address has a word for what a gate asks.
pub fn names_a_consent(name: &str) -> bool {
    let is_long_part =
        |word: &str| ["consent", "cookie"].iter().any(|part| word.to_ascii_lowercase().contains(part));
    words_in(name)
        .any(|word| is_listed(word.trim_end_matches(char::is_numeric), CONSENTS) || is_long_part(word))
}

/// Above 0 for a yes, and below for a no.
pub fn assent_of(value: &str) -> i32 {
    let is_in =
        |list: &str, word: &str| i32::from(list.split(' ').any(|known| known.eq_ignore_ascii_case(word)));
    let value = percent_encoding::percent_decode_str(value).decode_utf8_lossy();
    value.split(|c: char| !c.is_ascii_alphanumeric()).map(|word| is_in(YES, word) - is_in(NO, word)).sum()
}

/// Whether a question has one of the ages at which laws let people in, and no other number.
pub fn names_an_age(question: &str) -> bool {
    let mut numbers = question.split(|c: char| !c.is_ascii_digit()).flat_map(str::parse::<u32>).peekable();
    numbers.peek().is_some() && numbers.all(|number| matches!(number, 16 | 18..=21))
}

/// Whether a parameter or a cookie of this name holds a language or a look.
pub fn names_a_choice(name: &str) -> bool {
    let name = name.to_ascii_lowercase().replace(['_', '-'], "");
    let name = VERBS.iter().find_map(|verb| name.strip_prefix(verb)).unwrap_or(&name);
    CHOICES.split(' ').any(|choice| choice == name.trim_end_matches(".php"))
}

/// Whether a cookie or an item of the web storage holds a language, a region or a look.
pub fn stores_a_choice(name: &str, value: &str) -> bool {
    let value = percent_encoding::percent_decode_str(value).decode_utf8_lossy();
    names_a_choice(name)
        || mentions_a_locale(name)
        || is_locale_code(value.trim_matches('"'))
        || value.len() <= LONGEST_CHOICE && mentions_a_locale(&value)
}

/// In any word of `snake_case`, `kebab-case` or `camelCase`.
fn mentions_a_locale(text: &str) -> bool {
    words_in(text).any(|word| is_listed(word, LOCALES))
}

/// Such as `de`, `CH` or `pt_BR`.
fn is_locale_code(value: &str) -> bool {
    let is_answer =
        assent_of(value) != 0 || SHORT_ANSWERS.split(' ').any(|word| word.eq_ignore_ascii_case(value));
    let is_code = |part: &str| part.len() == 2 && part.bytes().all(|byte| byte.is_ascii_alphabetic());
    value.splitn(2, ['-', '_']).all(is_code) && (value.len() > 2 || !is_answer)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_choice_is_known_by_its_name_or_its_value() {
        let choices = r#"theme=dark site_lang=2 preferredLocale=x shop-country=276 e=de e=nb-NO e=%22CH%22 p={"lang":1}"#;
        let answers = "adult=ja adult=no consent=ok flange=1 theme_consent=all seen=1 seen=";
        for (pairs, expected) in [(choices, true), (answers, false)] {
            for (name, value) in pairs.split(' ').filter_map(|pair| pair.split_once('=')) {
                assert_eq!(stores_a_choice(name, value), expected, "{name}={value}");
            }
        }
    }
}
