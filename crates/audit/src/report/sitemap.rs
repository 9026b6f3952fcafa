//! Writes a sitemap of all that was found, under an index if one file cannot hold it.

use std::path::Path;

use itertools::Itertools;
use serde::Serialize;
use url::Url;

use crate::Result;
use crate::site::{MAX_BYTES, MAX_ENTRIES, MAX_URL, NAMESPACE, Reach, Site, location};
use crate::text::{counted, escaped};

/// Room for what stands around the entries.
const FRAME_BYTES: usize = 1000;
const PARTIAL: &str =
    "<!-- Partial: the audit did not fetch or explore every page, so some may be missing. -->\n";

#[derive(Debug, Serialize)]
pub(super) struct Written {
    pub(super) urls: usize,
    pub(super) files: Vec<String>,
    pub(super) partial: bool,
    /// Where on the site the files belong.
    pub(super) folder: String,
    pub(super) robots_line: String,
}

impl Written {
    pub(super) fn size(&self) -> String {
        counted(self.urls, "URL")
    }
}

/// `None` if there is nothing to list, since a sitemap may not be empty.
pub(super) fn write(site: &Site, reach: &Reach, partial: bool, out: &Path) -> Result<Option<Written>> {
    let folder = site.folder();
    // The protocol allows only URLs on the sitemap's own scheme, host and port.
    let listed =
        site.worth_listing(reach).map(|id| &site[id]).filter(|each| each.url.origin() == folder.origin());
    let listed = listed
        .map(|each| (location(&each.url), each.changed.as_deref()))
        .filter(|(url, _)| url.len() <= MAX_URL);
    let entries = listed.sorted().map(|(url, changed)| {
        let date = changed.map(|date| format!("<lastmod>{}</lastmod>", escaped(date))).unwrap_or_default();
        format!("<url><loc>{url}</loc>{date}</url>\n")
    });
    let entries = entries.collect_vec();
    if entries.is_empty() {
        return Ok(None);
    }
    let files = files(&entries, &folder, partial);
    files.iter().try_for_each(|(name, text)| super::write(&out.join(name), text))?;
    Ok(Some(Written {
        urls: entries.len(),
        files: files.into_iter().map(|(name, _)| name).collect(),
        partial,
        robots_line: format!("Sitemap: {folder}sitemap.xml"),
        folder: folder.into(),
    }))
}

fn files(entries: &[String], folder: &Url, partial: bool) -> Vec<(String, String)> {
    let document = |root: &str, body: &str| {
        let note = if partial { PARTIAL } else { "" };
        format!(
            "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n{note}<{root} xmlns=\"{NAMESPACE}\">\n{body}</{root}>\n"
        )
    };
    let mut parts: Vec<(usize, String)> = Vec::new();
    for entry in entries {
        match parts.last_mut() {
            Some((count, body))
                if *count < MAX_ENTRIES && body.len() + entry.len() + FRAME_BYTES <= MAX_BYTES =>
            {
                *count += 1;
                body.push_str(entry);
            }
            _ => parts.push((1, entry.clone())),
        }
    }
    if let [(_, body)] = &parts[..] {
        return vec![("sitemap.xml".into(), document("urlset", body))];
    }
    let parts = (1..)
        .zip(parts)
        .map(|(number, (_, body))| (format!("sitemap-{number}.xml"), document("urlset", &body)))
        .collect_vec();
    let index = parts
        .iter()
        .map(|(name, _)| format!("<sitemap><loc>{}{name}</loc></sitemap>\n", location(folder)))
        .join("");
    [("sitemap.xml".into(), document("sitemapindex", &index))].into_iter().chain(parts).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_sitemap_is_split_at_either_limit() {
        let folder = Url::parse("http://a.test/docs/").unwrap();
        let split = |entry: &str, count| files(&vec![entry.to_owned(); count], &folder, false);
        assert_eq!(split("<url/>", MAX_ENTRIES).len(), 1);
        let many = split("<url/>", MAX_ENTRIES + 1);
        assert_eq!(
            many.iter().map(|(_, text)| text.matches("<url/>").count()).collect_vec(),
            [0, MAX_ENTRIES, 1]
        );
        let index = roxmltree::Document::parse(&many[0].1).unwrap();
        let named = index
            .descendants()
            .filter(|node| node.has_tag_name((NAMESPACE, "loc")))
            .filter_map(|node| node.text());
        assert_eq!(
            named.collect_vec(),
            ["http://a.test/docs/sitemap-1.xml", "http://a.test/docs/sitemap-2.xml"]
        );
        let long = split(&"x".repeat(2000), 30_000);
        assert!(long.len() == 3 && long.iter().all(|(_, text)| text.len() <= MAX_BYTES));
    }
}
