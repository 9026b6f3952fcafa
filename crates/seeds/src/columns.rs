//! What a table's header says about the columns beside the URLs.

use crate::reach::{Setting, is_among, words};
use crate::secrets::names_secret;

const SCOPE: &str = "scope âmbito ambito ámbito escopo alcance portée périmètre umfang omfang";
const DEPTH: &str = "depth hops hop profundidade profundidad profondeur profondità tiefe dybde djup diepte";
const QUOTA: &str = "quota kvote kvot cuota cota kontingent";
/// A limit on one of these is a quota too.
const COUNTED: &str = "pages page urls captures capture documents document objects";
/// These add nothing to `Scope` or `Depth`.
const QUALIFIERS: &str = "crawl crawling harvest harvesting capture seed url site link links click clicks \
    max maximum limit level levels type mode of de da recolha";
/// A column with one of these in its name looks as if it steered a harvest.
const STEERING: &str = "active inactive enabled enable disabled paused status skip ignore block blocked \
    frequency freq schedule interval recurrence repeat start end until expires priority quota budget limit \
    limits max maximum levels include includes exclude excludes excluded exclusion exclusions filter regex \
    delay robots agent browser javascript subdomains ativo activo actif aktiv frequência frecuencia fréquence \
    periodicidade frekvens";

/// The columns that are not only for people to read.
#[derive(Default)]
pub(crate) struct Columns {
    /// The first column of each setting.
    pub(crate) settings: Vec<(Setting, usize)>,
    /// The names of those that seem meant to steer a harvest, and do not.
    pub(crate) unheeded: Vec<String>,
    /// No cell from here on may be shown, since a split cell moves the rest to the right.
    pub(crate) first_secret: Option<usize>,
    /// Those that are kept with a seed.
    pub(crate) details: Vec<usize>,
}

impl Columns {
    pub(crate) fn of(header: &[String], url_column: usize) -> Self {
        let mut columns = Self::default();
        for (index, name) in header.iter().enumerate().filter(|(index, _)| *index != url_column) {
            let words = words(name);
            let is_secret = names_secret(name)
                || words.iter().any(|word| names_secret(word) || is_among(word, "login auth passwords"));
            columns.first_secret = columns.first_secret.or(is_secret.then_some(index));
            match setting_named(name) {
                Some(setting) if columns.settings.iter().all(|(known, _)| *known != setting) => {
                    columns.settings.push((setting, index));
                }
                setting if setting.is_some() || is_secret || steers(&words) => {
                    columns.unheeded.push(name.clone());
                }
                _ => {}
            }
            columns.details.extend((!is_secret).then_some(index));
        }
        // Spaces separate no columns, so what stands under these is taken for a note.
        if let [only] = header
            && let Some((first, rest)) = only.split_once(char::is_whitespace)
            && is_among(&first.to_lowercase(), "url seed site website")
        {
            let names = rest.split_whitespace().filter(|name| setting_named(name).is_some());
            columns.unheeded.extend(names.map(str::to_owned));
        }
        columns
    }
}

pub(crate) fn setting_named(header: &str) -> Option<Setting> {
    // Brackets explain, as in `Depth (0 = this page)`.
    let words = words(header.split(['(', '[']).next().unwrap_or_default());
    let names = |list| {
        let is_name = |word: &str| {
            is_among(word, list)
                || QUALIFIERS
                    .split(' ')
                    .filter_map(|start| word.strip_prefix(start))
                    .any(|w| is_among(w, list))
        };
        words.iter().any(|word| is_name(word))
            && words.iter().all(|word| is_name(word) || is_among(word, QUALIFIERS))
    };
    // `Seed type` is Archive-It's name.
    if names(SCOPE) || words == ["seed", "type"] || words == ["scopetype"] {
        Some(Setting::Scope)
    } else if names(DEPTH) {
        Some(Setting::Depth)
    } else {
        let has = |list| words.iter().any(|word| is_among(word, list));
        let is_limit = has(COUNTED) && has("max maximum limit") || words == ["max", "per", "site"];
        let is_plain = |word: &String| {
            [QUOTA, COUNTED, QUALIFIERS, "per number"].iter().any(|list| is_among(word, list))
        };
        // A unit in brackets may make it a size.
        let is_size = self::words(header).iter().any(|word| is_among(word, "kb mb gb tb kib mib gib bytes"));
        ((has(QUOTA) || is_limit) && words.iter().all(is_plain) && !is_size).then_some(Setting::Quota)
    }
}

fn steers(words: &[String]) -> bool {
    let has = |list| words.iter().any(|word| is_among(word, list));
    let is_question = matches!(words, [only] if is_among(only, "crawl harvest"));
    is_question || ((has(STEERING) || has(SCOPE) || has(DEPTH)) && !has("note notes comment comments"))
}

/// `scope`, `depth` or `quota`, if a column's name stands for one of them.
pub fn names_setting(header: &str) -> Option<&'static str> {
    setting_named(header).map(|setting| match setting {
        Setting::Scope => "scope",
        Setting::Depth => "depth",
        Setting::Quota => "quota",
    })
}
