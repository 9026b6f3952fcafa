//! Arguments that a page's own scripts read, such as a word to highlight. The server has no say in those, so
//! the page that was kept without them answers.

use std::io;
use std::sync::LazyLock;

use itertools::Itertools;
use messor_collection::{Catalog, Stored, starting_with};
use messor_extract::decode;
use messor_extract::spans::{self, Language, MarkupPart};
use messor_warc::surt;
use regex::Regex;

use super::near::MAX_SCANNED;
use super::{Need, Wanted, best_of};
use crate::rewrite::pattern;

const MAX_ARGUMENTS: usize = 4;
const MAX_SCRIPTS: usize = 16;
const MAX_SCRIPT: usize = 4 << 20;
/// How far before a `get` its `URLSearchParams` may stand, in bytes.
const REACH: usize = 300;

pub(super) fn page_without(catalog: &Catalog, key: &str, wanted: Wanted) -> io::Result<Option<Stored>> {
    let Some((path, query)) = key.split_once('?').filter(|_| wanted.need == Need::Page) else {
        return Ok(None);
    };
    let arguments = query.split('&').collect_vec();
    if arguments.len() > MAX_ARGUMENTS {
        return Ok(None);
    }
    for dropped in arguments.iter().copied().powerset().skip(1) {
        let pairs =
            dropped.iter().map(|argument| argument.split_once('=').unwrap_or((argument, ""))).collect_vec();
        // A number is that of a page or a record, whoever else reads it.
        if pairs.iter().any(|(_, value)| value.parse::<u64>().is_ok()) {
            continue;
        }
        let kept = arguments.iter().filter(|argument| !dropped.contains(argument)).join("&");
        let rest = if kept.is_empty() { path.to_owned() } else { format!("{path}?{kept}") };
        let page =
            || io::Result::Ok(best_of(catalog, &rest, wanted, &mut Vec::new())?.filter(Stored::is_page));
        let Some(found) = page()? else { continue };
        let names = pairs.iter().map(|(name, _)| *name).collect_vec();
        if !server_heeds(catalog, path, &names, &rest)? {
            let read = read_by_scripts(catalog, found, wanted)?;
            if names.iter().all(|name| read.iter().any(|read| read == name)) {
                return page();
            }
        }
    }
    Ok(None)
}

/// Whether any capture with one of these arguments has content that the page without them never had.
fn server_heeds(catalog: &Catalog, path: &str, names: &[&str], plain: &str) -> io::Result<bool> {
    let lines =
        |start: String| io::Result::Ok(catalog.index.forward(starting_with(&start))?.take(MAX_SCANNED));
    let known: Vec<String> =
        lines(format!("{plain} "))?.map_ok(|capture| capture.digest().to_owned()).try_collect()?;
    lines(format!("{path}?"))?.process_results(|mut others| {
        others.any(|other| {
            let mut own =
                other.key[path.len() + 1..].split('&').filter_map(|argument| argument.split('=').next());
            own.any(|name| names.contains(&name)) && !known.iter().any(|digest| digest == other.digest())
        })
    })
}

/// The names of arguments, in lower case as keys have them.
fn read_by_scripts(catalog: &Catalog, mut page: Stored, wanted: Wanted) -> io::Result<Vec<String>> {
    let html = text_of(&mut page, Language::Html)?;
    let mut names = names_in(&html);
    let is_script = |at: usize| {
        let tag = html[..at].rfind('<').and_then(|start| html.get(start..start + "<script".len()));
        tag.is_some_and(|tag| tag.eq_ignore_ascii_case("<script"))
    };
    let spans = spans::in_markup(&html, false);
    let sources = spans.iter().filter(|found| found.part == MarkupPart::Url && is_script(found.span.start));
    for url in sources.filter_map(|source| page.url.join(&source.text).ok()).take(MAX_SCRIPTS) {
        let wanted = Wanted { need: Need::File, ..Wanted::new(&url, wanted.stamp) };
        if let Some(mut script) = best_of(catalog, &surt(url.as_str()), wanted, &mut Vec::new())? {
            names.extend(names_in(&text_of(&mut script, Language::Script)?));
        }
    }
    Ok(names)
}

fn text_of(stored: &mut Stored, language: Language) -> io::Result<String> {
    let mut packed = Vec::new();
    stored.read_up_to(MAX_SCRIPT, &mut packed)?;
    let headers = stored.borrowed_headers();
    Ok(language.decode(&stored.url, &headers, &decode(&headers, &packed, MAX_SCRIPT).0).as_str().to_owned())
}

fn names_in(code: &str) -> Vec<String> {
    static READING: LazyLock<Regex> =
        LazyLock::new(|| pattern(r#"\.(?:get|getAll|has)\(\s*["'`]([\w-]{1,40})["'`]\s*\)"#));
    let of_query = READING.captures_iter(code).filter(|found| {
        let at = found.get_match().start();
        memchr::memmem::find(&code.as_bytes()[at.saturating_sub(REACH)..at], b"earchParams").is_some()
    });
    of_query.map(|found| found[1].to_lowercase()).collect()
}
