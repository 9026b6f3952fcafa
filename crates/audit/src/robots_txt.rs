//! Works out edits to a robots.txt. The longest matching rule wins, and `Allow` wins a tie (RFC 9309).
//!
//! No edit deletes a group's last rule alone, since its `User-agent` lines would then join the next group.

use itertools::Itertools;
use messor_courtesy::Robots;
use url::{Position, Url};

use crate::change::Change;
use crate::site::Kind;
use crate::text::excerpt;

/// A run of `User-agent` lines with the rules below it.
#[derive(Default)]
struct Group {
    /// Each line, with the name in it in lower case.
    agents: Vec<(u32, String)>,
    rules: Vec<u32>,
    delays: Vec<u32>,
}

pub(crate) struct RobotsTxt {
    pub(crate) url: Url,
    lines: Vec<String>,
    groups: Vec<Group>,
}

impl RobotsTxt {
    pub(crate) fn new((url, text): (Url, &[u8])) -> Self {
        let text = String::from_utf8_lossy(&text[..text.len().min(Robots::MAX_SIZE)]);
        let lines = text.trim_start_matches('\u{feff}').lines().flat_map(|line| line.split('\r'));
        let (lines, mut groups) = (lines.map(str::to_owned).collect_vec(), Vec::<Group>::new());
        for (number, line) in (1..).zip(&lines) {
            if let Some(found) = pattern!(r"(?i)^\s*user[- ]?agent[\s:]+(\*|[a-z_-]*)").captures(line) {
                let mut group = groups.pop_if(|group| group.rules.is_empty()).unwrap_or_default();
                group.agents.push((number, found[1].to_ascii_lowercase()));
                groups.push(group);
            } else if let Some(group) = groups.last_mut() {
                group
                    .rules
                    .extend(pattern!(r"(?i)^\s*(allow|diss?all?ow)[\s:]").is_match(line).then_some(number));
                group.delays.extend(pattern!(r"(?i)^\s*crawl-delay").is_match(line).then_some(number));
            }
        }
        Self { url, lines, groups }
    }

    fn naming(&self, agent: &str) -> impl Iterator<Item = &Group> {
        self.groups
            .iter()
            .filter(move |group| group.agents.iter().any(|each| each.1.eq_ignore_ascii_case(agent)))
    }

    fn delete(&self, line: u32) -> Change {
        Change::delete(&self.url, line, excerpt(&self.lines[line as usize - 1], 200))
    }

    /// Deletes the `Sitemap` lines with this value.
    pub(crate) fn forget_sitemap(&self, value: &str) -> Vec<Change> {
        let names = |line: &str| {
            pattern!(r"(?i)^\s*sitemap[\s:]+([^#]*)")
                .captures(line)
                .is_some_and(|found| found[1].trim() == value)
        };
        (1..)
            .zip(&self.lines)
            .filter(|(_, line)| names(line))
            .map(|(number, _)| self.delete(number))
            .collect()
    }

    /// Adds a rule to those that `agent` follows.
    pub(crate) fn forbid(&self, agent: &str, pattern: &str) -> Change {
        let group = self.naming(agent).chain(self.naming("*")).next();
        match group.and_then(|group| group.rules.first()) {
            Some(&line) => Change::insert(&self.url, line, format!("Disallow: {pattern}")),
            None => Change::add(&self.url, format!("User-agent: *\nDisallow: {pattern}")),
        }
    }

    /// Has these crawlers, each a token and a name, follow the same rules as `agent`.
    pub(crate) fn treat_like(&self, agent: &str, crawlers: &[(&str, &str)]) -> Vec<Change> {
        let is_meant = |each: &&(u32, String)| crawlers.iter().any(|(token, _)| *token == each.1);
        let ours = self.naming(agent).map(|group| group.agents[0].0).collect_vec();
        let mut changes = Vec::new();
        for group in &self.groups {
            let first = group.agents[0].0;
            if ours.contains(&first) {
                let absent =
                    crawlers.iter().filter(|(token, _)| group.agents.iter().all(|each| each.1 != *token));
                changes.extend(
                    absent.map(|(_, name)| Change::insert(&self.url, first, format!("User-agent: {name}"))),
                );
                continue;
            }
            let mut lines = group.agents.iter().filter(is_meant).map(|each| each.0).collect_vec();
            if lines.len() == group.agents.len() {
                lines.extend(group.rules.iter().chain(&group.delays));
            }
            changes.extend(lines.into_iter().sorted().map(|line| self.delete(line)));
        }
        changes
    }
}

/// A path or a query as a pattern that matches only itself.
pub(crate) fn literal(text: &str) -> String {
    text.replace('*', "%2A").replace('$', "%24")
}

/// A pattern for one URL, which still holds when its version or time stamp changes.
pub(crate) fn pattern_for(url: &Url) -> String {
    // Older crawlers know no `$`, and a file's name needs none.
    if Kind::by_name(url) != Kind::Other {
        return literal(url.path());
    }
    let whole = &url[Position::BeforePath..Position::AfterQuery];
    match pattern!(r"^([^?]*\?(.*?[&=])??)(0\.)?[0-9]{10}").captures(whole) {
        Some(found) => literal(&found[1]),
        None => literal(whole) + "$",
    }
}

/// An `Allow` line for `pattern` that wins over the `Disallow` line for `rule`.
pub(crate) fn allow(pattern: &str, rule: &str) -> String {
    // Lengths are compared after needless escapes are undone.
    let needless = pattern!("(?i)%(2[de]|3[0-9]|[46][1-9a-f]|[57][0-9a]|5f|7e)").find_iter(pattern).count();
    let padding = "*".repeat(rule.len().saturating_sub(pattern.len() - 2 * needless));
    match pattern.strip_suffix('$') {
        Some(start) => format!("Allow: {start}{padding}$"),
        None => format!("Allow: {pattern}{padding}"),
    }
}

/// The rules of a file with only this `Disallow` line.
pub(crate) fn only(rule: &str) -> Robots {
    Robots::parse(format!("User-agent: *\nDisallow: {rule}").as_bytes(), "")
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::change::Action;

    #[test]
    fn an_exception_wins_over_its_rule_and_opens_no_more() {
        // A rule, a URL that is needed, its later spelling, and a URL that stays forbidden.
        let cases = [
            ("/*.css$", "/a.css", "/a.css", "/b.css"),
            ("/*?version=", "/a.js?version=1", "/a.js?version=2", "/?version=1"),
            ("/api", "/api", "/api", "/api/keys"),
            ("/w.php?", "/w.php?title=Skin", "/w.php?title=Skin", "/w.php?title=Secret"),
            ("/d", "/d?a=1&_=1700000000000", "/d?a=1&_=1800000000000", "/d?a=2"),
            ("/*/*/*$", "/a*/$/c", "/a*/$/c", "/ab/$/c"),
            ("/***~a.js", "/%7Ea.js", "/~a.js", "/b~a.js"),
        ];
        for (rule, needed, later, other) in cases {
            assert!(!only(rule).allows(needed), "{rule}");
            let line = allow(&pattern_for(&format!("http://a.test{needed}").parse().unwrap()), rule);
            let robots = only(&format!("{rule}\n{line}"));
            assert!(robots.allows(needed) && robots.allows(later) && !robots.allows(other), "{rule} {line}");
        }
    }

    #[test]
    fn letting_a_crawler_in_leaves_the_others_as_they_were() {
        let cases = [
            "User-agent: *\nDisallow: /p\n\nUser-agent: heritrix\nDisallow: /\nUser-agent: bad\nDisallow: /",
            "User-agent: bad\r\nUser-agent: Heritrix/3\r\nDisallow: /\r\nUser-agent: *\r\nDisallow: /p",
            "User-agent: *\rDisallow: /\rUser-agent: messor\rDisallow: /p",
        ];
        for text in cases {
            let file = RobotsTxt::new(("http://a.test/robots.txt".parse().unwrap(), text.as_bytes()));
            let mut lines = file.lines.clone();
            for change in file.treat_like("messor", &[("heritrix", "heritrix")]) {
                let line = &mut lines[change.line.unwrap() as usize - 1];
                *line = if change.action == Action::Insert {
                    format!("{}\n{line}", change.text)
                } else {
                    String::new()
                };
            }
            let verdicts = |agent| {
                let robots = Robots::parse(lines.join("\n").as_bytes(), agent);
                (robots.allows("/"), robots.allows("/p"))
            };
            assert_eq!(
                ["heritrix", "messor", "bad"].map(verdicts),
                [(true, false), (true, false), (false, false)]
            );
        }
    }
}
