//! What a visitor's stored answer says. Programs store these words whatever language their readers see.

const CHOICES: &str =
    "lang language locale lng hl idioma theme skin style font fontsize textsize contrast currency";
const VERBS: [&str; 5] = ["set", "switch", "change", "select", "use"];
const YES: &str =
    "1 true yes y ok on all accept accepted agree agreed allow allowed granted confirmed verified";
const NO: &str =
    "0 false no n off none reject rejected refuse refused deny denied decline declined necessary essential";

/// Above 0 for a yes, and below for a no.
pub fn assent_of(value: &str) -> i32 {
    let is_in =
        |list: &str, word: &str| i32::from(list.split(' ').any(|known| known.eq_ignore_ascii_case(word)));
    let value = percent_encoding::percent_decode_str(value).decode_utf8_lossy();
    value.split(|c: char| !c.is_ascii_alphanumeric()).map(|word| is_in(YES, word) - is_in(NO, word)).sum()
}

/// Whether a parameter or a cookie of this name holds a language or a look.
pub fn names_a_choice(name: &str) -> bool {
    let name = name.to_ascii_lowercase().replace(['_', '-'], "");
    let name = VERBS.iter().find_map(|verb| name.strip_prefix(verb)).unwrap_or(&name);
    CHOICES.split(' ').any(|choice| choice == name.trim_end_matches(".php"))
}
