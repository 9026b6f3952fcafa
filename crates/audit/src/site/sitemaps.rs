//! Checks a sitemap file against the protocol at sitemaps.org.

use roxmltree::{Document, ParsingOptions};
use url::Url;

use crate::relay::Response;
use crate::text::{escaped, excerpt, number};

pub(crate) const NAMESPACE: &str = "http://www.sitemaps.org/schemas/sitemap/0.9";
pub(crate) const MAX_ENTRIES: usize = 50_000;
pub(crate) const MAX_BYTES: usize = 52_428_800;
pub(crate) const MAX_URL: usize = 2047;
const MAX_FAULTS: usize = 100;
/// Eighty for each entry of a full sitemap.
const MAX_NODES: u32 = 4_000_000;

#[derive(Debug)]
pub(crate) struct Fault {
    pub(crate) problem: String,
    /// Whether a crawler may miss pages over it.
    pub(crate) loses: bool,
}

#[derive(Clone, Copy)]
pub(crate) enum Notation {
    Xml,
    Text,
}

impl Notation {
    pub(crate) fn entry(self, url: &Url) -> String {
        match self {
            Self::Xml => format!("<url><loc>{}</loc></url>", location(url)),
            Self::Text => url.to_string(),
        }
    }
}

/// Browsers leave some characters as they are that RFC 3986, and so a sitemap, does not allow.
pub(crate) fn location(url: &Url) -> String {
    let (origin, rest) = url.as_str().split_at(url[..url::Position::BeforePath].len());
    let rest = pattern!(r"[\[\]{}|^`\\]")
        .replace_all(rest, |found: &regex::Captures| format!("%{:02X}", found[0].as_bytes()[0]));
    escaped(&format!("{origin}{rest}")).replace('\'', "&apos;")
}

#[derive(Default)]
pub(super) struct Checked {
    pub(super) notation: Option<Notation>,
    pub(super) faults: Vec<Fault>,
    pub(super) dates: Vec<(Url, String)>,
}

impl Checked {
    fn fault(&mut self, loses: bool, problem: impl FnOnce() -> String) {
        if self.faults.iter().filter(|fault| fault.loses == loses).count() < MAX_FAULTS {
            self.faults.push(Fault { problem: problem(), loses });
        }
    }

    fn address(&mut self, text: &str, line: impl FnOnce() -> usize) -> Option<Url> {
        let url = Url::parse(text).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
        if url.is_none() {
            self.fault(true, || {
                format!("has “{}” in line {}, which is not a full URL", excerpt(text, 80), line())
            });
        } else if text.len() > MAX_URL {
            self.fault(true, || {
                format!("has a URL of more than {} characters in line {}", number(MAX_URL), line())
            });
        }
        url
    }

    fn xml(&mut self, text: &str) -> usize {
        // Entities can make a small file endless.
        let allow_dtd = !text.contains("<!ENTITY");
        let document = match Document::parse_with_options(
            text,
            ParsingOptions { allow_dtd, nodes_limit: MAX_NODES, ..Default::default() },
        ) {
            Ok(document) => document,
            Err(roxmltree::Error::DtdDetected) => {
                self.fault(false, || "declares entities, which crawlers do not expand".into());
                return 0;
            }
            Err(roxmltree::Error::NodesLimitReached) => {
                self.fault(false, || "has too many elements to be checked".into());
                return 0;
            }
            Err(error) => {
                let place = Some(error.pos()).filter(|at| (at.row, at.col) != (1, 1));
                let line = place.map(|at| format!(" in line {}", at.row)).unwrap_or_default();
                self.fault(true, || {
                    format!("is not well-formed XML{line}: {}", excerpt(&error.to_string(), 120))
                });
                return 0;
            }
        };
        let root = document.root_element();
        match root.tag_name().name() {
            "rss" | "feed" | "RDF" => return 0,
            "urlset" => self.notation = Some(Notation::Xml),
            "sitemapindex" => {}
            name => self.fault(true, || {
                format!("begins with <{}>, not <urlset> or <sitemapindex>", excerpt(name, 40))
            }),
        }
        if root.tag_name().namespace() != Some(NAMESPACE) {
            self.fault(false, || format!("does not declare xmlns=\"{NAMESPACE}\""));
        }
        let entries = root.children().filter(|node| matches!(node.tag_name().name(), "url" | "sitemap"));
        for entry in entries.clone() {
            let line = || document.text_pos_at(entry.range().start).row as usize;
            let value = |name| {
                entry
                    .children()
                    .find(|node| node.tag_name().name() == name)
                    .map(|node| node.text().unwrap_or_default().trim())
            };
            let url = self.address(value("loc").unwrap_or_default(), line);
            let Some(date) = value("lastmod") else { continue };
            if pattern!(r"^[0-9]{4}(-[0-9]{2}(-[0-9]{2}(T[0-9:.]{5,20}(Z|[+-][0-9]{2}:[0-9]{2})?)?)?)?$")
                .is_match(date)
            {
                self.dates.extend(url.map(|url| (url, date.to_owned())));
            } else {
                self.fault(false, || {
                    format!(
                        "has “{}” in line {}, which is no date like 2026-01-31",
                        excerpt(date, 40),
                        line()
                    )
                });
            }
        }
        entries.count()
    }
}

/// `notes` are the extractor's on the same response.
pub(super) fn check(response: &Response, notes: &[&str]) -> Checked {
    let mut checked = Checked::default();
    let packing = [("content-encoding", &b"gzip"[..])];
    let is_packed = response.body.starts_with(b"\x1f\x8b");
    let (body, _) =
        messor_extract::decode(if is_packed { &packing } else { &[] }, &response.body, MAX_BYTES + 1);
    let text = String::from_utf8_lossy(body.strip_prefix(b"\xef\xbb\xbf").unwrap_or(&body));
    let mut entries = 0;
    if body.len() > MAX_BYTES {
        checked.fault(true, || "is larger than the limit of 50 MiB".into());
    } else if notes.contains(&"xml-too-deep") {
        checked.fault(true, || "nests its elements far too deeply".into());
    } else if notes.contains(&"too-many-attributes") {
        checked.fault(true, || "has an element with far too many attributes".into());
    } else if text.trim().is_empty() {
        checked.fault(true, || "is empty".into());
    } else if text.trim_start().starts_with('<') {
        if text.trim_start().starts_with("<?xml") && !text.starts_with('<') {
            checked.fault(false, || "has white space before <?xml, which strict parsers refuse".into());
        }
        entries = checked.xml(text.trim_start());
    } else {
        checked.notation = Some(Notation::Text);
        for (index, line) in text.lines().map(str::trim).enumerate().filter(|(_, line)| !line.is_empty()) {
            checked.address(line, || index + 1);
            entries += 1;
        }
    }
    if entries > MAX_ENTRIES {
        checked.fault(true, || {
            format!("has {} entries, and the limit is {}", number(entries), number(MAX_ENTRIES))
        });
    }
    checked
}

#[cfg(test)]
mod tests {
    use super::*;

    fn problems(body: &str) -> Vec<String> {
        let (url, body) = ("http://a.test/sitemap.xml".parse().unwrap(), body.into());
        let response = Response {
            url,
            status: 200,
            headers: Vec::new(),
            body,
            is_cut: false,
            block: None,
            redirect: None,
        };
        let notes = response.extract(messor_extract::Role::Any, None, &Default::default()).notes;
        check(&response, &notes).faults.into_iter().map(|fault| fault.problem).collect()
    }

    #[test]
    fn a_location_is_a_valid_uri_and_valid_xml() {
        let url = Url::parse("http://[::1]/a b's|?x[]=1&y=æ").unwrap();
        assert_eq!(location(&url), "http://[::1]/a%20b&apos;s%7C?x%5B%5D=1&amp;y=%C3%A6");
    }

    #[test]
    fn each_breach_of_the_protocol_is_named() {
        let urlset = |entries: &str| format!("<urlset xmlns=\"{NAMESPACE}\">\n{entries}</urlset>");
        let entry = "<url><loc> http://a.test/ </loc><lastmod>2026-01-31T10:00:00+01:00</lastmod></url>";
        assert_eq!(problems(&format!("\u{feff}{}", urlset(entry))), [""; 0]);
        assert_eq!(problems("http://a.test/\r\n\r\nhttp://a.test/b\r\n"), [""; 0]);
        let cases = [
            (urlset("<url><loc>http://a.test/?a&b</loc></url>"), "well-formed XML in line 2"),
            (urlset("<url><loc>/a</loc></url>"), "“/a” in line 2"),
            (urlset("<url><loc>http://a.test/</loc><lastmod>May</lastmod></url>"), "no date"),
            ("http://a.test/\n".repeat(MAX_ENTRIES + 1), "50,001 entries"),
            ("<urlset></urlset>".into(), "xmlns"),
            (format!("<!DOCTYPE urlset [<!ENTITY a 'b'>]>{}", urlset("&a;")), "entities"),
            (String::new(), "empty"),
        ];
        for (body, problem) in cases {
            assert!(
                matches!(&problems(&body)[..], [only] if only.contains(problem)),
                "{:?}",
                problems(&body)
            );
        }
    }
}
