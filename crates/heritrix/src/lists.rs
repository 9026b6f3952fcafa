//! Lists of seeds and of SURT prefixes, within the job or in files beside it.

use std::net::Ipv4Addr;

use messor_seeds::{Line, Prefix, Seed};

use crate::files;
use crate::spring::{Bean, Beans, Place, Setting, UNFILLED, has_placeholder, shortened};

pub(crate) const WHOLE_LABEL: &str = "taken as if it ended in a comma; Heritrix also matches longer labels";

enum Source<'a> {
    Text(Setting<'a>),
    File(Setting<'a>),
}

/// The seeds of a job.
#[derive(Default)]
pub(crate) struct Seeds {
    /// Each with whether it was typed as a host alone, with no slash after it.
    pub(crate) listed: Vec<(Seed, bool)>,
    /// The `+` and `-` lines among them.
    pub(crate) included: Prefixes,
    pub(crate) excluded: Prefixes,
    pub(crate) file: Option<String>,
}

#[derive(Default)]
pub(crate) struct Prefixes {
    pub(crate) list: Vec<Prefix>,
    pub(crate) has_whole_web: bool,
}

impl Prefixes {
    fn add(&mut self, text: &str) -> Result<(), String> {
        if is_whole_web(text) {
            self.has_whole_web = true;
            return Ok(());
        }
        self.list.push(prefix(text)?);
        if ends_within_label(text) { Err(WHOLE_LABEL.into()) } else { Ok(()) }
    }

    pub(crate) fn extend(&mut self, other: Self) {
        self.list.extend(other.list);
        self.has_whole_web |= other.has_whole_web;
    }
}

pub(crate) fn is_whole_web(prefix: &str) -> bool {
    ["http://", "http://(", "https://", "https://("].contains(&prefix)
}

pub(crate) fn ends_within_label(prefix: &str) -> bool {
    prefix.contains("://(") && !prefix.contains(')') && !prefix.ends_with(',')
}

pub(crate) fn prefix(text: &str) -> Result<Prefix, String> {
    match format!("+{text}").parse().map_err(|problem| format!("left out: {problem}"))? {
        // The start of an address, such as 10.1., would be read as a whole one.
        Line::Include(Prefix { host, .. }) if host.parse::<Ipv4Addr>().is_ok() && !text.contains(&host) => {
            Err("left out, since messor takes only whole addresses".into())
        }
        Line::Include(prefix) if !prefix.host.contains([',', ';', '*']) => Ok(without_www_tree(prefix)),
        _ => Err("left out, since it is no SURT prefix".into()),
    }
}

/// messor takes `www.example.org` for `example.org`, so the hosts below it would be the whole domain.
fn without_www_tree(prefix: Prefix) -> Prefix {
    Prefix { subdomains: prefix.subdomains && !prefix.host.starts_with("www."), ..prefix }
}

fn source<'a>(owner: Bean<'a>, name: &str) -> Option<Source<'a>> {
    let setting = owner.get(name)?;
    if setting.raw().is_some() {
        return Some(if name.ends_with("File") { Source::File(setting) } else { Source::Text(setting) });
    }
    let bean = setting.bean()?;
    bean.claim();
    match bean.class() {
        "ConfigString" => bean.get("value").map(Source::Text),
        "ConfigFile" | "ConfigPath" => bean.get("path").map(Source::File),
        _ => setting.refuse("left out, since only ConfigString and ConfigFile are read"),
    }
}

/// Gives `take` each line that is not blank or a comment, and reports what it objects to.
fn each_entry(beans: &Beans, text: &str, start: &Place, mut take: impl FnMut(&str) -> Result<(), String>) {
    for (number, line) in text.lines().map(str::trim).enumerate() {
        if line.is_empty() || line.starts_with('#') && !line.starts_with("#{") {
            continue;
        }
        let comment = line.match_indices('#').find(|&(at, _)| line[..at].ends_with(char::is_whitespace));
        let entry = comment.map_or(line, |(at, _)| line[..at].trim_end());
        if let Err(problem) = if has_placeholder(entry) { Err(UNFILLED.into()) } else { take(entry) } {
            beans.remark(&start.below(number), format!("{}: {problem}", shortened(entry, 200)));
        }
    }
}

pub(crate) fn seeds(beans: &Beans) -> Seeds {
    let mut seeds = Seeds::default();
    match beans.the("seeds", "SeedModule").and_then(|module| source(module, "textSource")) {
        Some(Source::File(setting)) => seeds.file = seed_file(beans, setting),
        Some(Source::Text(setting)) => {
            let text = setting.raw().or_else(|| setting.text()).unwrap_or_default();
            each_entry(beans, text, setting.place(), |entry| seeds.add(entry));
        }
        None => {}
    }
    seeds
}

impl Seeds {
    fn add(&mut self, entry: &str) -> Result<(), String> {
        match entry.split_at_checked(1) {
            Some(("+", prefix)) => return self.included.add(prefix.trim_start()),
            Some(("-", prefix)) if is_whole_web(prefix) => {
                return Err("left out, since it rejects every URL".into());
            }
            Some(("-", prefix)) => return self.excluded.add(prefix.trim_start()),
            _ => {}
        }
        if entry.contains(char::is_whitespace) {
            return Err("left out, since a line holds one seed and no spaces".into());
        }
        // Heritrix tries any name as http, also one with an ending that nobody knows.
        let as_http = |problem| match entry.contains('.') && !entry.contains(['@', ':']) {
            true => format!("http://{entry}").parse().or(Err(problem)),
            false => Err(problem),
        };
        let Line::Seed(seed) =
            entry.parse().or_else(as_http).map_err(|problem| format!("left out: {problem}"))?
        else {
            return Err("left out, since it is no seed".into());
        };
        let rest = entry.split_once("://").map_or(entry, |(_, rest)| rest);
        self.listed.push((seed, !rest.contains('/')));
        match rest.split('/').next().is_some_and(|authority| authority.contains('@')) {
            true => Err("taken without its login, since messor sends none".into()),
            false => Ok(()),
        }
    }
}

/// The list stays where it is, so that it can go on being kept there.
fn seed_file(beans: &Beans, setting: Setting) -> Option<String> {
    let name = setting.text()?;
    let path = beans.locate(name);
    if let Some(path) =
        path.to_str().filter(|path| !path.contains("://") && std::path::Path::new(path).is_file())
    {
        return Some(path.to_owned());
    }
    if name == "-" || name.contains("://") {
        return setting.refuse("left out, since there is no such file");
    }
    setting.remark("this file was not found; a relative path is now taken from the new job file's folder");
    Some(name.to_owned())
}

/// The prefixes that a SURT rule lists itself.
pub(crate) fn prefixes_of(beans: &Beans, rule: Bean) -> Prefixes {
    let mut prefixes = Prefixes::default();
    let mut take = |entry: &str| prefixes.add(entry.strip_prefix('+').unwrap_or(entry).trim_start());
    for source in ["surtsSource", "surtsSourceFile"].into_iter().filter_map(|name| source(rule, name)) {
        match source {
            Source::Text(setting) => {
                each_entry(
                    beans,
                    setting.raw().or_else(|| setting.text()).unwrap_or_default(),
                    setting.place(),
                    &mut take,
                );
            }
            Source::File(setting) => {
                match setting.text().map(|name| (name, files::read_named(&beans.locate(name)))) {
                    Some((name, Ok(text))) => each_entry(beans, &text, &Place::start_of(name), &mut take),
                    Some((_, Err(problem))) => {
                        setting.remark(format_args!("its prefixes are missing here; {problem}"))
                    }
                    None => {}
                }
            }
        }
    }
    prefixes
}
