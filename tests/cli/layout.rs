//! The crates form rows, and no crate's top-level modules form a circle.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use regex::Regex;

/// A crate uses only those of earlier rows. `docs/architecture.md` has the same table.
const ROWS: [&str; 14] = [
    "model",
    "warc fetch extract bucket seeds listener",
    "browser",
    "courtesy judge",
    "job",
    "collection",
    "frontier text",
    "store search",
    "history",
    "harvest replay export",
    "reports erasure",
    "home",
    "audit heritrix console",
    "bench",
];
/// A script can hold HTML or JSON, which can hold a script.
const NESTED_FORMATS: [(&str, &str, &str); 2] =
    [("extract", "nested", "html"), ("extract", "nested", "json")];

fn children(folder: &Path) -> Vec<PathBuf> {
    fs::read_dir(folder).unwrap().map(|child| child.unwrap().path()).collect()
}

fn name_of(path: &Path) -> String {
    path.file_stem().unwrap().to_string_lossy().into_owned()
}

fn product_crates() -> Vec<PathBuf> {
    let mut crates = children(&Path::new(env!("CARGO_MANIFEST_DIR")).join("crates"));
    crates.retain(|folder| name_of(folder) != "testweb");
    crates
}

#[test]
fn a_crate_uses_only_those_of_earlier_rows() {
    let row = |name: &str| {
        let row = ROWS.iter().position(|row| row.split(' ').any(|known| known == name));
        row.unwrap_or_else(|| panic!("{name} has no row"))
    };
    let mut wrong = Vec::new();
    for folder in product_crates() {
        let manifest: toml::Table = fs::read_to_string(folder.join("Cargo.toml")).unwrap().parse().unwrap();
        let used = manifest["dependencies"].as_table().unwrap().keys();
        let (name, used) = (name_of(&folder), used.filter_map(|name| name.strip_prefix("messor-")));
        let is_wrong =
            |used: &&str| if *used == "testweb" { name != "bench" } else { row(used) >= row(&name) };
        wrong.extend(used.filter(is_wrong).map(|used| format!("{name} uses {used}")));
    }
    assert!(wrong.is_empty(), "{wrong:#?}");
}

/// The source at or under `path`, without comments and tests.
fn code_in(path: &Path) -> String {
    if name_of(path) == "tests" {
        return String::new();
    } else if path.is_dir() {
        return children(path).iter().map(|child| code_in(child)).collect();
    } else if path.extension().is_none_or(|extension| extension != "rs") {
        return String::new();
    }
    let text = fs::read_to_string(path).unwrap();
    let lines = text.split("#[cfg(test)]\nmod tests {").next().unwrap().lines();
    lines.filter(|line| !line.trim_start().starts_with("//")).collect::<Vec<_>>().join("\n")
}

/// For each top-level module, the others that it names, also by way of the crate's exports.
fn uses_within(source: &Path) -> BTreeMap<String, BTreeSet<String>> {
    let [word, export, path] = [r"\w+", r"use (\w+)::([^;]+);", r"\bcrate::(\w+|\{[^;]+;)"];
    let [word, export, path] = [word, export, path].map(|pattern| Regex::new(pattern).unwrap());
    let words = |text: &str| word.find_iter(text).map(|word| word.as_str().to_owned()).collect::<Vec<_>>();
    let mut modules = children(source);
    modules.retain(|module| !["lib", "main", "tests"].contains(&&*name_of(module)));
    let mut owners: BTreeMap<_, _> =
        modules.iter().map(|module| (name_of(module), name_of(module))).collect();
    let root = ["lib.rs", "main.rs"].map(|name| source.join(name)).into_iter().find(|root| root.exists());
    for export in export.captures_iter(&code_in(&root.unwrap())) {
        for name in words(&export[2]) {
            owners.entry(name).or_insert_with(|| export[1].to_owned());
        }
    }
    let used_by = |module: &PathBuf| {
        let code = code_in(module);
        let named = path.captures_iter(&code).flat_map(|path| words(&path[1]));
        named.filter_map(|name| owners.get(&name).cloned()).filter(|used| *used != name_of(module)).collect()
    };
    modules.iter().map(|module| (name_of(module), used_by(module))).collect()
}

#[test]
fn no_top_level_modules_form_a_circle() {
    let mut circles = Vec::new();
    for folder in product_crates() {
        let (name, mut uses) = (name_of(&folder), uses_within(&folder.join("src")));
        for (_, from, to) in NESTED_FORMATS.into_iter().filter(|(of, ..)| *of == name) {
            assert!(uses.get_mut(from).unwrap().remove(to), "{from} no longer uses {to}");
        }
        // What uses nothing that is left, or is used by nothing, is in no circle.
        loop {
            let before = uses.clone();
            uses.values_mut().for_each(|used| used.retain(|module| before.contains_key(module)));
            uses.retain(|module, used| !used.is_empty() && before.values().any(|used| used.contains(module)));
            if uses == before {
                break;
            }
        }
        circles.extend(uses.iter().map(|(module, used)| format!("{name}: {module} uses {used:?}")));
    }
    assert!(circles.is_empty(), "{circles:#?}");
}
