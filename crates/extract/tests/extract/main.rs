//! Tests of the public interface. A table's row is a body and all that it must yield, in order:
//! each URL as its kind's letter, a colon, and its path if it is on the document's host.

mod amplification;
mod charsets;
mod compiled;
mod data;
mod flash;
mod forms;
mod html;
mod limits;
mod response;
mod script;
mod streams;
mod tiles;

use messor_extract::{Document, Extracted, Kind, Options, Role, extract};
use url::Url;

#[derive(Clone, Copy)]
struct Response<'a> {
    path: &'a str,
    status: u16,
    media_type: &'a str,
    headers: &'a [(&'a str, &'a [u8])],
    role: Role,
    page: Option<&'a str>,
    all_renditions: bool,
    robots_agent: &'a str,
}

fn of_type(media_type: &str) -> Response<'_> {
    Response {
        path: "/d/doc",
        status: 200,
        media_type,
        headers: &[],
        role: Role::Any,
        page: None,
        all_renditions: false,
        robots_agent: "messor",
    }
}

fn url(path: &str) -> Url {
    Url::parse("http://a.test/").unwrap().join(path).unwrap()
}

impl Response<'_> {
    fn extract(&self, body: impl AsRef<[u8]>) -> Extracted {
        let headers = [&[("Content-Type", self.media_type.as_bytes())], self.headers].concat();
        let (own, page) = (url(self.path), self.page.map(url));
        let document = Document {
            url: &own,
            status: self.status,
            headers: &headers,
            body: body.as_ref(),
            role: self.role,
            page: page.as_ref(),
        };
        let options = Options {
            all_renditions: self.all_renditions,
            robots_agent: self.robots_agent.into(),
            finds_hooks: true,
        };
        extract(&document, &options)
    }

    fn urls(&self, body: impl AsRef<[u8]>) -> String {
        listed(&self.extract(body))
    }

    #[track_caller]
    fn check(&self, rows: &[(&str, &str)]) {
        let results = rows.iter().map(|(body, wanted)| (body, wanted, self.urls(body)));
        let wrong: Vec<_> = results
            .filter(|(_, wanted, found)| *wanted != found)
            .map(|(body, wanted, found)| format!("{body}\n  wanted {wanted}\n  found  {found}"))
            .collect();
        assert!(wrong.is_empty(), "\n{}", wrong.join("\n"));
    }
}

fn listed(extracted: &Extracted) -> String {
    let entries = extracted.links.iter().map(|found| {
        let letter = match found.kind {
            Kind::Link => 'L',
            Kind::Embed => 'E',
            Kind::Guess => 'G',
            Kind::Redirect => 'R',
            Kind::Listed => 'P',
            Kind::Sitemap => 'S',
        };
        format!("{letter}:{}", found.url.as_str().trim_start_matches("http://a.test"))
    });
    entries.collect::<Vec<_>>().join(" ")
}

fn gzip(bytes: impl AsRef<[u8]>) -> Vec<u8> {
    read_all(flate2::read::GzEncoder::new(bytes.as_ref(), flate2::Compression::fast()))
}

fn zlib(bytes: impl AsRef<[u8]>) -> Vec<u8> {
    read_all(flate2::read::ZlibEncoder::new(bytes.as_ref(), flate2::Compression::fast()))
}

fn read_all(mut reader: impl std::io::Read) -> Vec<u8> {
    let mut bytes = Vec::new();
    reader.read_to_end(&mut bytes).unwrap();
    bytes
}
