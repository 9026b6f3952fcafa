//! Access rules: an embargo, and blocked URL prefixes. They work on index keys, so no other spelling
//! of a URL gets past them.

use std::collections::HashSet;
use std::fs;
use std::path::Path;
use std::time::Duration;

use jiff::Timestamp;
use messor_warc::surt;
use serde::Deserialize;
use toml::Spanned;
use url::Url;

use crate::Error;
use crate::stamp::Stamp;

const MAX_SIZE: u64 = 64 << 20;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct RulesFile {
    embargo: Option<Spanned<String>>,
    #[serde(default)]
    block: Vec<Spanned<String>>,
}

#[derive(Debug, Default)]
pub(crate) struct Rules {
    embargo: Option<(Duration, String)>,
    /// The starts of blocked keys, with a space for a key's end.
    blocked: HashSet<String>,
    /// Their lengths, so that a key costs the same however many there are.
    lengths: Vec<usize>,
}

impl Rules {
    pub(crate) fn read(path: &Path) -> Result<Self, Error> {
        let wrong = |problem: String| Error::Usage(format!("{}: {problem}", path.display()));
        if fs::metadata(path).is_ok_and(|file| file.len() > MAX_SIZE) {
            return Err(wrong("access rules may have 64 MiB at most".into()));
        }
        let bytes = fs::read(path).map_err(|error| wrong(error.to_string()))?;
        Self::parse(&encoding_rs::UTF_8.decode(&bytes).0).map_err(wrong)
    }

    fn parse(text: &str) -> Result<Self, String> {
        let at = |offset: usize, problem: &str| {
            format!("line {}: {problem}", memchr::memchr_iter(b'\n', &text.as_bytes()[..offset]).count() + 1)
        };
        let file: RulesFile = toml::from_str(text)
            .map_err(|error| at(error.span().map_or(0, |span| span.start), error.message()))?;
        let mut rules = Self::default();
        if let Some(embargo) = file.embargo {
            let words = embargo.get_ref().trim();
            let period = humantime::parse_duration(words)
                .map_err(|_| at(embargo.span().start, "an embargo reads like \"30 days\" or \"1 year\""))?;
            rules.embargo = Some((period, words.to_owned())).filter(|_| !period.is_zero());
        }
        for prefix in file.block {
            let problem = "a prefix reads like \"example.org/private/\" or \"*.example.org\"";
            rules
                .blocked
                .extend(key_starts(prefix.get_ref()).ok_or_else(|| at(prefix.span().start, problem))?);
        }
        rules.lengths = rules.blocked.iter().map(String::len).collect::<HashSet<_>>().into_iter().collect();
        Ok(rules)
    }

    /// The period as the operator wrote it.
    pub(crate) fn embargo(&self) -> Option<&str> {
        self.embargo.as_ref().map(|(_, words)| words.as_str())
    }

    pub(crate) fn newest_shown(&self) -> Stamp {
        let limit = |period| Stamp::at(Timestamp::now().checked_sub(period).unwrap_or(Timestamp::MIN));
        self.embargo.as_ref().map_or(Stamp::LATEST, |(period, _)| limit(*period))
    }

    pub(crate) fn blocks(&self, key: &str) -> bool {
        if self.blocked.is_empty() {
            return false;
        }
        // Screenshots and texts of pages are filed as `urn:view:URL` and the like.
        if let Some((_, page)) = key.strip_prefix("urn:").and_then(|rest| rest.split_once(':')) {
            return !page.starts_with("urn:") && self.blocks(&surt(page));
        }
        let Some((authority, path)) = key.split_once(')') else { return false };
        let host = authority.rsplit_once(':').map_or(authority, |(host, _)| host);
        [authority, host].iter().any(|authority| {
            let key = format!("{authority}){path} ");
            self.lengths
                .iter()
                .filter_map(|&length| key.get(..length))
                .any(|start| self.blocked.contains(start))
        })
    }
}

fn key_starts(prefix: &str) -> Option<Vec<String>> {
    let prefix = prefix.trim().trim_end_matches('*');
    let rest =
        prefix.split_once("://").filter(|(scheme, _)| !scheme.contains('/')).map_or(prefix, |split| split.1);
    let domain = rest.strip_prefix("*.");
    let url = Url::parse(&format!("http://{}", domain.unwrap_or(rest))).ok()?;
    let key = surt(if prefix.starts_with("https:") && domain.is_none() { prefix } else { url.as_str() });
    let endings: &[&str] = match (domain, key.strip_suffix(")/")) {
        _ if url.as_str().contains('*') => return None,
        (Some(_), Some(host)) => return Some(vec![format!("{host})"), format!("{host},")]),
        (Some(_), None) => return None,
        // A key has no final slash, and a folder must not take in its neighbours.
        (None, None) if prefix.ends_with('/') && url.query().is_none() => &["/", "?", " "],
        (None, _) => &[""],
    };
    Some(endings.iter().map(|ending| format!("{key}{ending}")).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_prefix_blocks_every_spelling_and_no_neighbour() {
        let rules =
            "block = [' https://a.test/private/ ', '*.b.test', 'c.test', 'd.test/draft*', 'e.test:81/']";
        let rules = Rules::parse(rules).unwrap();
        let blocked = "http://a.test/private https://WWW.a.test:8443/x/../Private/%61 http://a.test/private/?x \
            urn:view:https://a.test/private/a http://b.test/ http://x.y.b.test:81/z http://c.test/x \
            http://d.test/drafts http://e.test:81/x";
        let open =
            "http://a.test/private-view http://a.test/ http://bb.test/ http://x.c.test/ http://e.test/";
        blocked.split(' ').for_each(|url| assert!(rules.blocks(&surt(url)), "{url}"));
        open.split(' ').for_each(|url| assert!(!rules.blocks(&surt(url)), "{url}"));
    }

    #[test]
    fn a_mistake_is_named_with_its_line() {
        for (text, start) in [
            ("\nembargo = 'soon'", "line 2: an embargo"),
            ("block = [\n'a.test',\n'',\n]", "line 3: a prefix"),
            ("block = ['a.test/*/x']", "line 1: a prefix"),
            ("\n\nblocked = []", "line 3: unknown field"),
        ] {
            let message = Rules::parse(text).unwrap_err();
            assert!(message.starts_with(start), "{message}");
        }
    }
}
