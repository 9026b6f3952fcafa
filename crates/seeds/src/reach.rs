//! How far one seed reaches: its scope, its depth and its quota, in the words that curators use for them.

use crate::problem::Problem;
use crate::seed::{Seed, SeedScope};

/// What a row or a line can set for its seed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Setting {
    Scope,
    Depth,
    Quota,
}

impl Setting {
    /// Reads a word such as `depth=2`.
    pub(crate) fn in_word(word: &str) -> Option<(Self, &str)> {
        let (key, value) = word.split_once('=')?;
        let keys = [("scope", Self::Scope), ("depth", Self::Depth), ("quota", Self::Quota)];
        keys.into_iter().find(|(name, _)| key.eq_ignore_ascii_case(name)).map(|(_, setting)| (setting, value))
    }

    /// A value that says nothing, or is not understood, leaves the seed as it is.
    pub(crate) fn apply(self, value: &str, seed: &mut Seed) -> Result<(), Problem> {
        if says_nothing(value) {
            return Ok(());
        }
        match self {
            Self::Scope => seed.scope = Some(scope(value).ok_or(Problem::UnknownScope)?),
            Self::Depth => seed.depth = Some(depth(value).ok_or(Problem::UnknownDepth)?),
            Self::Quota => seed.quota = Some(quota(value).ok_or(Problem::UnknownQuota)?),
        }
        Ok(())
    }
}

/// The text before the settings that it ends in, and those.
pub(crate) fn split_settings(text: &str) -> (&str, &str) {
    let (mut rest, has_pairs) = (text, text.contains('='));
    while has_pairs
        && let Some((before, word)) = rest.rsplit_once(char::is_whitespace)
        && Setting::in_word(word).is_some()
    {
        rest = before.trim_end();
    }
    text.split_at(rest.len())
}

pub(crate) fn says_nothing(value: &str) -> bool {
    let value = crate::address::visible(value).to_lowercase();
    matches!(&*value, "" | "-" | "--" | "–" | "—" | "n/a" | "na" | "#n/a" | "null" | "default")
}

/// In lower case, and with `maxHops` and `max_hops` as two words each.
pub(crate) fn words(text: &str) -> Vec<String> {
    let mut spaced = String::new();
    let mut after_small = false;
    for c in text.chars() {
        spaced.extend((after_small && c.is_uppercase()).then_some(' '));
        spaced.extend(c.to_lowercase());
        after_small = c.is_lowercase();
    }
    spaced.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).map(str::to_owned).collect()
}

pub(crate) fn is_among(word: &str, list: &str) -> bool {
    list.split_ascii_whitespace().any(|known| known == word)
}

/// The words that carry the meaning, run together, so that `Whole web site` is `site`.
fn gist(value: &str) -> String {
    let padding = "the this its only just single one whole entire full complete all web same and with plus \
                   including incl scope";
    words(value).into_iter().filter(|word| !is_among(word, padding)).collect()
}

fn scope(value: &str) -> Option<SeedScope> {
    // Archive-It's `One Page+` takes linked pages too, which no scope here does.
    if value.trim_end().ends_with('+') {
        return None;
    }
    let names = [
        (
            SeedScope::Page,
            "page 1page onepage singlepage pageonly webpage homepage frontpage pagespa url resource document \
             página pagina seite",
        ),
        (
            SeedScope::Prefix,
            "prefix urlprefix pathprefix path subpath folder subfolder subfolders foldersubfolders directory \
             subdirectory subdirectories dir section standard prefixo prefijo préfixe pasta carpeta dossier \
             verzeichnis",
        ),
        (SeedScope::Below, "below pagebelow"),
        (SeedScope::Site, "site website wholesite fullsite host hostname sítio sitio sito"),
        (
            SeedScope::Domain,
            "domain subdomains domainsubdomains sitesubdomains websitesubdomains hostsubdomains domínio \
             dominio domaine domäne domæne",
        ),
        (SeedScope::DomainOrPrefix, "domainorprefix prefixordomain domainorpath domainprefix"),
    ];
    let gist = gist(value);
    let is_single = || words(value) == ["single"];
    let named = names.into_iter().find(|(_, names)| is_among(&gist, names));
    named.map(|(scope, _)| scope).or_else(|| is_single().then_some(SeedScope::Page))
}

fn depth(value: &str) -> Option<u16> {
    let value = crate::address::visible(value).to_lowercase();
    let value = value.trim_start_matches(['\'', '+']);
    let (digits, rest) = value.split_at(value.find(|c: char| !c.is_ascii_digit()).unwrap_or(value.len()));
    if !digits.is_empty() {
        // A spreadsheet may write 2 as `2.0` or `2,00`. `2.000` could be two thousand.
        let rest =
            [".00", ",00", ".0", ",0"].iter().find_map(|zeros| rest.strip_prefix(zeros)).unwrap_or(rest);
        let units = "hop hops link links click clicks level levels step steps deep";
        let is_count = rest.split_whitespace().all(|word| is_among(word, units));
        return is_count.then(|| digits.parse().unwrap_or(Seed::UNLIMITED_DEPTH));
    }
    match scope(value) {
        _ if is_unlimited(value) => Some(Seed::UNLIMITED_DEPTH),
        Some(SeedScope::Page) => Some(0),
        Some(SeedScope::Site) => Some(Seed::UNLIMITED_DEPTH),
        _ => None,
    }
}

/// `none` is what the options call it, and `-1` what other crawlers do.
fn is_unlimited(value: &str) -> bool {
    let names = "-1 ∞ * unlimited nolimit none infinite infinity inf all full max maximum any everything";
    is_among(&value.replace([' ', '_'], ""), names)
}

/// A quota is whole, so `2.000` is two thousand. 0 is no limit to some and no captures to others.
fn quota(value: &str) -> Option<u64> {
    let value = crate::address::visible(value).to_lowercase();
    let value = value.trim_start_matches(['\'', '+']);
    if is_unlimited(value) {
        return Some(Seed::UNLIMITED_QUOTA);
    }
    let (number, unit) = value.split_at(value.find(char::is_alphabetic).unwrap_or(value.len()));
    let number = number.trim_end();
    let number =
        [".00", ",00", ".0", ",0"].iter().find_map(|zeros| number.strip_suffix(zeros)).unwrap_or(number);
    let groups: Vec<&str> = number.split(|c: char| c.is_whitespace() || ".,'’_".contains(c)).collect();
    let is_grouped =
        groups.len() == 1 || groups[0].len() <= 3 && groups[1..].iter().all(|group| group.len() == 3);
    let factor = match unit {
        "k" => 1000,
        _ if unit.is_empty()
            || is_among(unit, "page pages url urls capture captures documents objects files") =>
        {
            1
        }
        _ => return None,
    };
    groups.concat().parse::<u64>().ok().filter(|count| is_grouped && *count > 0)?.checked_mul(factor)
}
