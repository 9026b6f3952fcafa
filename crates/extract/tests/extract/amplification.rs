//! A small document cannot give a huge result, and a large one loses nothing.

use messor_extract::{Document, Extracted, Role, dated_pages, url_allowance};

use crate::{Response, gzip, listed, of_type, url};

const GZIPPED: &[(&str, &[u8])] = &[("Content-Encoding", b"gzip")];

fn numbered(count: usize, each: impl Fn(usize) -> String) -> String {
    (0..count).map(each).collect()
}

fn url_bytes(extracted: &Extracted) -> usize {
    extracted.links.iter().map(|found| found.url.as_str().len()).sum()
}

#[test]
fn short_references_to_long_urls_are_bounded() {
    let long = "a".repeat(8000);
    let folder = format!("/{long}/");
    let links = numbered(6000, |n| format!("<a href={n}>"));
    let dash = "<MPD mediaPresentationDuration='PT6000S'><Period><AdaptationSet><Representation>";
    let cases = [
        (&*folder, "text/html", links.clone()),
        ("/", "text/html", format!("{links}<base href={folder}>")),
        (&folder, "text/html", format!("<img srcset='{}'>", numbered(6000, |n| format!("{n} 1x,")))),
        (&folder, "text/html", links.replace('=', "=/")),
        (&folder, "text/css", numbered(6000, |n| format!("url({n})"))),
        ("/", "text/xml", format!("{dash}<SegmentTemplate duration='1' media='{long}$Number$'/>")),
        (&folder, "", format!("#EXTM3U\n#EXT-X-VERSION:3\n{}", numbered(6000, |n| format!("{n}\n")))),
        (
            &folder,
            "text/javascript",
            format!("({{{}}})[id]+'.js'", numbered(6000, |n| format!("{n}:'c{n}',"))),
        ),
    ];
    for (path, media_type, body) in cases {
        let extracted = Response { path, ..of_type(media_type) }.extract(&body);
        assert_eq!(extracted.notes, ["too-many-links"], "{}", &body[..30]);
        assert!(url_bytes(&extracted) < url_allowance(body.len()) + 9000, "{}", &body[..30]);
    }
    let page = Response { path: &folder, ..of_type("text/html") }.extract(links + "<a href=/next>");
    assert_eq!(page.links.last().unwrap().url, url("/next"));

    let feed = format!("<rss>{}", numbered(6000, |n| format!("<item><link>{n}</link><date>1</date></item>")));
    let (url, body) = (&url(&folder), feed.as_bytes());
    let dated = dated_pages(&Document { url, status: 200, headers: &[], body, role: Role::Any, page: None });
    assert!((2000..3000).contains(&dated.len()));
}

#[test]
fn compression_earns_no_allowance() {
    let padding = " ".repeat(3 << 20);
    let page = format!("<base href=/{}/>{}", "a".repeat(8000), numbered(6000, |n| format!("<a href={n}>")));
    let extracted = Response { headers: GZIPPED, ..of_type("text/html") }.extract(gzip(page + &padding));
    assert!(url_bytes(&extracted) < 32 << 20 && extracted.notes == ["too-many-links"]);

    let script = zstd::encode_all(format!("fetch('/a');{padding}").as_bytes(), 1).unwrap();
    let extracted =
        Response { headers: &[("Content-Encoding", b"zstd")], ..of_type("text/javascript") }.extract(script);
    assert_eq!((listed(&extracted).as_str(), &extracted.notes[..]), ("E:/a", &["script-too-large"][..]));
}

#[test]
fn a_full_sitemap_and_a_long_listing_are_whole() {
    let folder = "/collections/newspapers".repeat(15) + "/";
    let entries = numbered(50_000, |n| format!("<url><loc>http://a.test{folder}{n}</loc></url>"));
    let sitemap = Response { role: Role::Sitemap, ..of_type("") }.extract(gzip(format!("<urlset>{entries}")));
    assert_eq!((sitemap.links.len(), &sitemap.notes[..]), (50_000, &[][..]));

    let listing = numbered(50_000, |n| format!("<a href={n}.pdf>{n}</a>"));
    let page = Response { path: &folder, headers: GZIPPED, ..of_type("text/html") }.extract(gzip(listing));
    assert_eq!((page.links.len(), &page.notes[..]), (50_000, &[][..]));
}

#[test]
fn a_pdf_keeps_only_what_bears_on_links() {
    let bulk = numbered(20, |n| format!("{n} 0 obj<</URI 99 0 R/K[{}]>>", "<</A 1>>".repeat(10_000)));
    let extracted = of_type("").extract(format!("%PDF-{bulk}99 0 obj(/a.pdf)"));
    assert_eq!((listed(&extracted).as_str(), &extracted.notes[..]), ("L:/a.pdf", &[][..]));
}

#[test]
fn only_a_source_map_is_passed_over() {
    of_type("application/json").check(&[
        (r#"{"sources":["/a/b.js"],"mappings":"AAAA,CA+B;"}"#, ""),
        (r#"{"sources":["/a/b.mp4"],"mappings":{"hd":"b"}}"#, "G:/a/b.mp4"),
    ]);
}
