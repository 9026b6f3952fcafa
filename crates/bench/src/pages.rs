//! What the benchmarks' sites serve.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::Path;

use crate::Result;
use crate::server::Content;

pub(crate) const DOCUMENTATION: [&str; 3] =
    ["/usr/share/doc/python3.11/html", "/usr/share/doc/postgresql-doc-15/html", "/usr/share/doc/sqlite3"];

pub(crate) fn check_documentation() -> Result<()> {
    if let Some(missing) = DOCUMENTATION.iter().find(|root| !Path::new(root).is_dir()) {
        return Err(format!(
            "{missing} is missing; install python3.11-doc, postgresql-doc-15 and sqlite3-doc"
        )
        .into());
    }
    Ok(())
}

pub(crate) fn without_query(target: &str) -> &str {
    target.split_once('?').map_or(target, |(path, _)| path)
}

/// Host `s7.test` serves the documentation site number 7, counted round.
pub(crate) fn documentation() -> Box<Content> {
    Box::new(|host, target| {
        let number: usize = host.trim_start_matches('s').split('.').next()?.parse().ok()?;
        let path = percent_encoding::percent_decode_str(without_query(target))
            .decode_utf8()
            .ok()
            .filter(|path| !path.contains(".."))?;
        let file = Path::new(DOCUMENTATION[number % DOCUMENTATION.len()]).join(path.trim_start_matches('/'));
        let file = if file.is_dir() { file.join("index.html") } else { file };
        let media_type = match file.extension().and_then(|extension| extension.to_str()).unwrap_or_default() {
            "html" => "text/html",
            "css" => "text/css",
            "js" => "application/javascript",
            "svg" => "image/svg+xml",
            "txt" => "text/plain",
            _ => "application/octet-stream",
        };
        Some((media_type, std::fs::read(file).ok()?))
    })
}

/// Every host has a home page and `pages` more, of at least `size` bytes. Each links to the next ten,
/// and to `far_links` hosts outside the scope.
pub(crate) fn synthetic(pages: usize, size: usize, far_links: usize) -> Box<Content> {
    let mut rng = fastrand::Rng::with_seed(1);
    let words: Vec<String> =
        (0..1 << 14).map(|_| (0..rng.usize(2..10)).map(|_| rng.lowercase()).collect()).collect();
    Box::new(move |host, path| {
        let next = if path == "/" { 0 } else { path.strip_prefix("/page/")?.parse::<usize>().ok()? + 1 };
        let mut seed = DefaultHasher::new();
        (host, path).hash(&mut seed);
        let mut rng = fastrand::Rng::with_seed(seed.finish());
        // Few words are common and most are rare, as in real text.
        let mut word = || {
            let rarity = rng.u32(1..=14);
            &words[rng.usize(..1 << rarity)]
        };
        let mut html = format!("<!doctype html><title>{host}</title>");
        html.extend(
            (next..next + 10).map(|page| format!("<a href=\"/page/{}\">{}</a> ", page % pages, word())),
        );
        html.extend(
            (0..far_links)
                .map(|_| format!("<a href=\"https://{}.example/{}/{}\">more</a> ", word(), word(), word())),
        );
        loop {
            html.push_str("<div class=\"block\"><div class=\"block-body text\"><p>");
            (0..30).for_each(|_| html.extend([word(), " "]));
            html.push_str("</p></div></div>\n");
            if html.len() >= size {
                return Some(("text/html", html.into_bytes()));
            }
        }
    })
}
