//! The words of the reader's pages, from the files in `messages/`.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::sync::LazyLock;

use messor_collection::Stamp;

type Messages = BTreeMap<String, String>;

/// The first is for readers who ask for none of the others.
const FILES: [(&str, &str); 3] = [
    ("en", include_str!("../messages/en.toml")),
    ("pt", include_str!("../messages/pt.toml")),
    ("da", include_str!("../messages/da.toml")),
];

static MESSAGES: LazyLock<[Messages; FILES.len()]> =
    LazyLock::new(|| FILES.map(|(_, text)| toml::from_str(text).expect("a test reads each file")));

/// A language, by its place among the files.
#[derive(Clone, Copy, Default)]
pub(crate) struct Words(usize);

impl Words {
    /// From an `Accept-Language` header.
    pub(crate) fn preferred(header: &str) -> Self {
        let known = header.split(',').filter_map(|choice| {
            let (tag, weight) = choice.split_once(';').unwrap_or((choice, "q=1"));
            let weight: f32 = weight.trim().strip_prefix("q=")?.parse().ok()?;
            let language = tag.trim().split('-').next()?;
            let at = FILES.iter().position(|(own, _)| own.eq_ignore_ascii_case(language))?;
            (weight > 0.0).then_some((weight, Self(at)))
        });
        known.min_by(|a, b| b.0.total_cmp(&a.0)).map(|(_, words)| words).unwrap_or_default()
    }

    pub(crate) fn language(self) -> &'static str {
        FILES[self.0].0
    }

    /// Empty if there is no such message.
    pub(crate) fn say(self, name: &str) -> &'static str {
        MESSAGES[self.0].get(name).map_or("", String::as_str)
    }

    /// With `value` in place of `{}`.
    pub(crate) fn fill(self, name: &str, value: impl Display) -> String {
        self.say(name).replacen("{}", &value.to_string(), 1)
    }

    pub(crate) fn count(self, name: &str, number: &u64) -> String {
        self.fill(&format!("{name}-{}", if *number == 1 { "one" } else { "other" }), number)
    }

    pub(crate) fn months(self) -> impl Iterator<Item = &'static str> {
        self.say("months").split(' ')
    }

    pub(crate) fn day(self, stamp: &Stamp) -> String {
        let month = self.months().nth(stamp.month() as usize - 1).unwrap_or_default();
        let with_day = self.say("date").replace("{day}", &stamp.day().to_string());
        with_day.replace("{month}", month).replace("{year}", &stamp.year().to_string())
    }

    pub(crate) fn hour(self, stamp: &Stamp) -> String {
        stamp.timestamp().strftime("%H:%M:%S UTC").to_string()
    }

    pub(crate) fn time(self, stamp: &Stamp) -> String {
        format!("{}, {}", self.day(stamp), self.hour(stamp))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_language_has_every_message_with_the_same_gaps() {
        let shape = |messages: &Messages| -> Vec<_> {
            messages.iter().map(|(name, text)| (name.clone(), text.matches('{').count())).collect()
        };
        for (at, messages) in MESSAGES.iter().enumerate() {
            assert_eq!(shape(messages), shape(&MESSAGES[0]), "{}", FILES[at].0);
            assert_eq!(Words(at).months().count(), 12);
        }
    }

    #[test]
    fn every_message_that_a_template_names_is_there() {
        let named = regex::Regex::new(r#"words\.(?:say|fill)\("([^"]+)""#).unwrap();
        let mut count = 0;
        for file in std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/templates")).unwrap() {
            for found in named.captures_iter(&std::fs::read_to_string(file.unwrap().path()).unwrap()) {
                assert_ne!(Words::default().say(&found[1]), "", "{}", &found[1]);
                count += 1;
            }
        }
        assert!(count > 30);
    }

    #[test]
    fn the_language_is_the_one_that_the_reader_weighs_most() {
        for (header, language) in [
            ("", "en"),
            ("pt-BR,pt;q=0.9,en;q=0.8", "pt"),
            ("sv, en;q=0.5, DA;q=0.7", "da"),
            ("da;q=0, fr", "en"),
            ("en,da", "en"),
            (";;,q=,da;q=x", "en"),
        ] {
            assert_eq!(Words::preferred(header).language(), language, "{header}");
        }
    }
}
