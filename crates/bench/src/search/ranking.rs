//! Looks up terms from the documentation sites' own indexes, which are kept out of what is searched.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

use messor_collection::{Access, Archive, END};
use messor_text::text_of;
use regex::Regex;
use rusqlite::Connection;

use crate::Result;
use crate::crawls::{ON_LOOPBACK, crawl, write_seeds};
use crate::pages::{self, DOCUMENTATION};
use crate::replay::Replayer;
use crate::server::{Manner, Server};

/// For each site: its index, and the pattern of an entry at its top level, with a term and what holds its links.
const INDEXES: [(&str, &str); 3] = [
    ("genindex-all.html", r#"(?m)^ {6}<li>(?<links><a href="[^"]+">(?<term>[^<]+)</a>.*)"#),
    ("bookindex.html", r#"<dt id="ientry[^>]*>(?<term>[^<]+), (?<links><a .*?)</dt>"#),
    ("keyword_index.html", r#"<li> (?<links><a href="[^"]+">(?<term>[^<]+)</a>)"#),
];
/// Those indexes and what is made from them, and copies of the pages as text.
const LEFT_OUT: &str = r"genindex|modindex|bookindex|keyword_index|crossref|/sitemap\.html|_sources|\.py$";
const FIRST: usize = 3;

/// Each term that has a word, with the paths that its entries name.
fn terms_of(site: usize) -> Result<BTreeMap<String, BTreeSet<String>>> {
    let (index, pattern) = INDEXES[site];
    let (page, link) =
        (fs::read_to_string(Path::new(DOCUMENTATION[site]).join(index))?, Regex::new(r##"href="([^"#]+)"##)?);
    let (entity, mut terms) = (Regex::new(r"&#?\w+;")?, BTreeMap::<_, BTreeSet<_>>::new());
    for entry in Regex::new(pattern)?.captures_iter(&page) {
        // What follows in brackets says where the term is, and is not part of it.
        let term =
            entity.replace_all(entry["term"].split(" (").next().unwrap_or_default(), " ").replace('"', " ");
        let paths = link.captures_iter(&entry["links"]).map(|found| format!("/{}", &found[1]));
        let paths =
            Vec::from_iter(paths.filter(|path| Path::new(DOCUMENTATION[site]).join(&path[1..]).exists()));
        if term.contains(char::is_alphanumeric) && !paths.is_empty() {
            terms
                .entry(
                    Vec::from_iter(term.split_whitespace().map(|word| word.trim_start_matches('-')))
                        .join(" "),
                )
                .or_default()
                .extend(paths);
        }
    }
    Ok(terms)
}

/// The same text in FTS5, and the bytes of HTML that it is from.
fn fts5(collection: &Path) -> Result<(Connection, u64)> {
    let (database, mut bytes) = (Connection::open_in_memory()?, 0);
    database.execute_batch("CREATE VIRTUAL TABLE page USING fts5(title, text, site UNINDEXED, path UNINDEXED, tokenize = porter)")?;
    let catalog = Archive::open(collection, Access::unrestricted(), |_| {})?.view().catalog()?;
    for capture in catalog.index.forward(String::new()..END.into())? {
        let capture = capture?;
        let Some(Ok(text)) =
            capture.may_be_page().then(|| text_of(&catalog, &capture, None)).transpose()?.flatten()
        else {
            continue;
        };
        let (url, prose) = (url::Url::parse(capture.url())?, text.prose);
        database.execute(
            "INSERT INTO page VALUES (?, ?, ?, ?)",
            (prose.title, prose.main + &prose.menus, url.host_str(), url.path()),
        )?;
        bytes += text.bytes;
    }
    Ok((database, bytes))
}

pub(crate) fn run(work: &Path, sample: usize) -> Result<bool> {
    pages::check_documentation()?;
    let sites = Server::start(Manner::default(), pages::documentation())?;
    write_seeds(work, DOCUMENTATION.len(), |site| format!("http://s{site}.test:{}/", sites.port))?;
    crawl(work, &format!("{ON_LOOPBACK} --delay 0 --max-embed-hops 0 --browser never --exclude {LEFT_OUT}"))?;
    let (database, bytes) = fts5(&work.join("out"))?;
    let (speed, memory) = super::index(work, bytes)?;
    let server = Replayer::messor(work, "out")?;
    let mut theirs =
        database.prepare("SELECT path FROM page(?) WHERE site = ? ORDER BY bm25(page, 10) LIMIT 3")?;
    let (client, mut passed) = (server.client(), speed >= 20.0 && memory < 500.0);
    let shown = Regex::new(r#"<h2 dir="auto"><a href="/web/\d+/http://[^/]+([^"?]*)"#)?;
    for (site, name) in DOCUMENTATION.iter().enumerate() {
        let (host, mut terms, mut found) = (format!("s{site}.test"), Vec::from_iter(terms_of(site)?), [0; 3]);
        fastrand::Rng::with_seed(1).shuffle(&mut terms);
        terms.truncate(sample);
        for (term, paths) in &terms {
            let answer = super::ask(
                &server,
                &client,
                &[("q", term), ("siteSearch", &host), ("maxItems", &FIRST.to_string())],
            )?;
            let urls = answer["response_items"]
                .as_array()
                .into_iter()
                .flatten()
                .filter_map(|item| url::Url::parse(item["originalURL"].as_str()?).ok());
            found[0] += usize::from(urls.into_iter().any(|url| paths.contains(url.path())));
            let mut page =
                client.get(server.address("/search")).query("q", term).query("site", &host).call()?;
            let page = page.body_mut().read_to_string()?;
            found[2] +=
                usize::from(shown.captures_iter(&page).take(FIRST).any(|hit| paths.contains(&hit[1])));
            let words = term
                .split(' ')
                .filter(|word| word.contains(char::is_alphanumeric))
                .map(|word| format!("\"{word}\" "));
            found[1] += usize::from(
                theirs
                    .query_map((String::from_iter(words), &host), |row| row.get::<_, String>(0))?
                    .flatten()
                    .any(|path| paths.contains(&path)),
            );
        }
        let [exact, fts5, ours] = found.map(|found| 100.0 * found as f64 / terms.len() as f64);
        println!(
            "  {name}: among the first {FIRST} for {ours:.1}% of {} terms; by the API, which mends no spelling, {exact:.1}%; FTS5 {fts5:.1}%",
            terms.len()
        );
        passed &= ours >= 90.0;
    }
    Ok(passed)
}
