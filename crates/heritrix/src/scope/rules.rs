//! Reads decide rules.

use std::collections::HashSet;

use messor_seeds::Prefix;

use crate::java_regex;
use crate::lists::{self, Prefixes, Seeds};
use crate::spring::{Bean, Beans, Setting};

/// What each seed brings into scope, narrowest first.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Reach {
    #[default]
    Nothing,
    Folder,
    /// NetarchiveSuite's: `Subdomains` for a host with no slash after it, and else `Folder`.
    FolderOrSubdomains,
    Host,
    Subdomains,
}

/// The URLs that a rule matches.
#[derive(Default)]
pub(super) struct Urls {
    pub(super) reach: Reach,
    pub(super) prefixes: Prefixes,
    pub(super) patterns: Vec<String>,
}

impl Urls {
    pub(super) fn all() -> Self {
        Self { prefixes: Prefixes { has_whole_web: true, list: Vec::new() }, ..Self::default() }
    }

    pub(super) fn is_all(&self) -> bool {
        self.prefixes.has_whole_web
    }

    pub(super) fn is_empty(&self) -> bool {
        self.reach == Reach::Nothing
            && !self.is_all()
            && self.prefixes.list.is_empty()
            && self.patterns.is_empty()
    }

    pub(super) fn extend(&mut self, other: Self) {
        self.reach = self.reach.max(other.reach);
        self.prefixes.extend(other.prefixes);
        self.patterns.extend(other.patterns);
    }
}

pub(super) enum Rule {
    Accept(Urls),
    Reject(Urls),
    RejectAllBut(Urls),
    AcceptEmbeds(i64),
    RejectFarHops,
}

const FILE_TYPES: [(&str, &str); 4] = [
    ("IMAGES", "bmp|gif|jpe?g|png|svg|tiff?"),
    ("AUDIO", "aac|aiff?|m3u|m4a|midi?|mp[234a]|ogg|ram?|wav|wma"),
    ("VIDEO", "as[fx]|avi|flv|mov|mp4|mpe?g|qt|ram|rm|smil|wmv"),
    ("MISC", "doc|pdf|ppt|swf"),
];

/// The enabled rules in their order, with inner sequences laid flat. The last verdict wins, so a rule that
/// occurs twice counts only the second time.
pub(super) fn in_order(scope: Bean) -> Vec<Bean> {
    let (mut waiting, mut seen, mut rules) = (vec![scope], HashSet::new(), Vec::new());
    while let Some(rule) = waiting.pop() {
        rule.claim();
        if !seen.insert(rule.key()) || !rule.is_enabled() {
            continue;
        }
        if rule.class().ends_with("DecideRuleSequence") {
            waiting.extend(rule.list("rules").into_iter().filter_map(Setting::bean));
        } else {
            rules.push(rule);
        }
    }
    rules.reverse();
    rules
}

/// `None` if the rule adds nothing to the job. A SURT rule takes the seeds' `+` or `-` lines.
pub(super) fn read(beans: &Beans, bean: Bean, seeds: &mut Seeds) -> Option<Rule> {
    let kind = bean.class().strip_suffix("DecideRule").unwrap_or_default();
    let (is_negated, kind) = kind.strip_prefix("Not").map_or((false, kind), |kind| (true, kind));
    let refuse = |why: &str| {
        bean.remark(why);
        None
    };
    let accepts = match bean.get("decision") {
        Some(decision) => match decision.text()? {
            "ACCEPT" => true,
            "REJECT" => false,
            _ => return decision.refuse("the rule is left out, since it neither accepts nor rejects"),
        },
        None => !kind.starts_with("TooMany"),
    };
    let urls = match (kind, accepts) {
        ("Accept", _) => return Some(Rule::Accept(Urls::all())),
        ("Reject", _) => return Some(Rule::Reject(Urls::all())),
        ("PrerequisiteAccept" | "SeedAccept" | "SchemeNotInSet", _) => return None,
        ("Transclusion", true) => return Some(Rule::AcceptEmbeds(bean.number("maxTransHops").unwrap_or(2))),
        ("TooManyHops", false) => return Some(Rule::RejectFarHops),
        ("TooManyPathSegments", false) if bean.peek("maxPathDepth").is_some() => {
            let slashes = u32::from(bean.get("maxPathDepth")?.parse::<u8>()?) + 1;
            matching(vec![format!("^https?://[^/]*(?:/[^/?]*){{{slashes}}}")])
        }
        ("PathologicalPath" | "TooManyPathSegments", _) => {
            return refuse("messor's trap rules take its place");
        }
        ("MatchesRegex", _) => matching(bean.get("regex").and_then(pattern)),
        ("MatchesListRegex", _) => matching(pattern_list(bean)),
        ("MatchesFilePattern", _) => matching(file_pattern(bean)),
        ("SurtPrefixed" | "NASSurtPrefixed" | "OnHosts" | "OnDomains", _) => {
            let mut urls = surts(beans, bean, kind);
            if !is_negated {
                urls.prefixes.extend(std::mem::take(if accepts {
                    &mut seeds.included
                } else {
                    &mut seeds.excluded
                }));
            }
            urls
        }
        _ => return refuse("left out, since messor has no such rule; check what that does to the scope"),
    };
    match (accepts, is_negated) {
        (true, false) => Some(Rule::Accept(urls)),
        (false, false) => Some(Rule::Reject(urls)),
        (false, true) => Some(Rule::RejectAllBut(urls)),
        (true, true) => {
            refuse("left out, since messor cannot accept all URLs but some; the scope is narrower")
        }
    }
}

fn matching(patterns: impl IntoIterator<Item = String>) -> Urls {
    Urls { patterns: patterns.into_iter().collect(), ..Urls::default() }
}

pub(super) fn pattern(setting: Setting) -> Option<String> {
    java_regex::for_whole_url(setting.text()?)
        .map_or_else(|problem| setting.refuse(format_args!("this pattern is left out: {problem}")), Some)
}

fn pattern_list(rule: Bean) -> Vec<String> {
    let items = rule.list("regexList");
    if rule.flag("listLogicalOr") == Some(false) && items.len() > 1 {
        items
            .iter()
            .for_each(|item| item.remark("left out, since messor cannot require all patterns of a list"));
        return Vec::new();
    }
    if !items.is_empty() && rule.peek("decision").is_none() {
        rule.remark("it has no decision, so it accepts; if these patterns are traps, move them to exclude");
    }
    items.into_iter().filter_map(pattern).collect()
}

fn file_pattern(rule: Bean) -> Option<String> {
    let preset = rule.get("usePreset");
    let name = preset.map_or(Some("ALL"), Setting::text)?;
    if name == "CUSTOM" {
        return pattern(rule.get("regex")?);
    }
    let types = FILE_TYPES.iter().filter(|(preset, _)| [*preset, "ALL"].contains(&name));
    match types.map(|(_, endings)| *endings).collect::<Vec<_>>().join("|").as_str() {
        "" => preset?.refuse("left out, since there is no such preset"),
        endings => Some(format!(r"(?i)\.(?:{endings})$")),
    }
}

fn surts(beans: &Beans, rule: Bean, kind: &str) -> Urls {
    let reach = match kind {
        "OnHosts" => Reach::Host,
        "OnDomains" => Reach::Subdomains,
        "NASSurtPrefixed" if rule.flag("allowSubDomainsRewrite") != Some(false) => Reach::FolderOrSubdomains,
        _ => Reach::Folder,
    };
    let mut prefixes = lists::prefixes_of(beans, rule);
    for prefix in &mut prefixes.list {
        match reach {
            Reach::Host => prefix.path = "/".into(),
            Reach::Subdomains => *prefix = with_subdomains(&prefix.host),
            _ => {}
        }
    }
    let reach = if rule.flag("seedsAsSurtPrefixes") == Some(false) { Reach::Nothing } else { reach };
    Urls { reach, prefixes, patterns: Vec::new() }
}

pub(super) fn with_subdomains(host: &str) -> Prefix {
    let host = host.strip_prefix("www.").filter(|rest| rest.contains('.')).unwrap_or(host);
    let subdomains = matches!(url::Host::parse(host), Ok(url::Host::Domain(_)));
    Prefix { host: host.to_owned(), subdomains, path: "/".into() }
}
