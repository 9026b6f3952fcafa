//! Bytes in, URLs out: finds what an HTTP response links to and embeds, with a module per format.
//!
//! Nothing here does I/O or reads a clock. Any input gives a result: a malformed file costs only its
//! own links, and each limit that was hit leaves a note. Scanners report every occurrence of a URL
//! with its span, and the collector alone drops repeats.

mod allowance;
mod ascii;
mod charset;
mod collect;
mod compiled;
mod css;
mod decode;
mod flash;
mod format;
mod guess;
mod headers;
mod hooks;
mod html;
mod js;
mod json;
mod language;
mod markup;
mod nested;
mod office;
mod pdf;
mod playlist;
mod prose;
mod reference;
mod relation;
mod robots;
mod sink;
pub mod spans;
mod srcset;
mod text;
pub mod tiles;
mod types;
mod xml;

use std::panic::{AssertUnwindSafe, catch_unwind};

use url::Url;

use allowance::Allowance;
pub use allowance::{MAX_BODY, url_allowance};
use charset::Declaration;
use collect::Collector;
pub use decode::{CORRUPT, decode};
use format::Format;
pub use html::COUNTER;
pub use language::language_code;
pub use prose::{MAX_TEXT, Prose, Reading, read_prose};
use reference::Base;
pub use reference::DELETING;
use sink::{Sink, Trust};
pub use text::PRINTED;
pub use types::{
    Demand, Document, Extracted, Found, Headers, Kind, OWN_LABEL, Options, PageSummary, Role, Unseen,
};

/// A stack on which [`extract`] seldom has to map another for a script. Any thread's default is safe.
pub const STACK_SIZE: usize = 64 << 20;

/// Finds the URLs in a response's headers and body.
pub fn extract(document: &Document, options: &Options) -> Extracted {
    let mut collector = Collector::default();
    collector.robots_agent.clone_from(&options.robots_agent);
    collector.finds_hooks = options.finds_hooks;
    collector.document_url_length = document.url.as_str().len();
    let mut sink = Sink::new(&mut collector, Base::of_document(document.url));
    let redirects = headers::scan(document, &mut sink);
    let scan = || {
        scan_body(document, options, &mut sink);
        scan_data_urls(document, options, &mut sink);
    };
    if !redirects && catch_unwind(AssertUnwindSafe(scan)).is_err() {
        sink.note("parser-failed");
    }
    collector.finish()
}

/// The URLs that the forms in some HTML lead to, as [`Extracted::behind_forms`] has them.
pub fn urls_behind_forms(base: &Url, markup: &str) -> Vec<Url> {
    let headers = &[("content-type", &b"text/html; charset=utf-8"[..])];
    let document =
        Document { url: base, status: 200, headers, body: markup.as_bytes(), role: Role::Any, page: None };
    extract(&document, &Options::default()).behind_forms
}

/// Whether a body that starts with `first_bytes`, still content-encoded, can hold URLs.
/// A kilobyte is enough to tell.
pub fn wants_body(headers: &Headers, url: &Url, role: Role, first_bytes: &[u8]) -> bool {
    let (start, note) = decode(headers, first_bytes, format::SNIFFED_BYTES);
    // zstd gives nothing until a whole block has come.
    start.is_empty() && note.is_some() || Format::of(headers, url, role, &start).is_some()
}

/// A content-decoded HTML page as text, in the character set that a browser would read it in.
pub fn page_source<'a>(url: &Url, headers: &Headers, body: &'a [u8]) -> std::borrow::Cow<'a, str> {
    charset::of(Declaration::Meta, url, headers, body).decode(body).0
}

/// The pages of a sitemap or a feed that have a date, each with that date as written.
pub fn dated_pages(document: &Document) -> Vec<(Url, String)> {
    let (mut body, _) = decode(document.headers, document.body, MAX_BODY);
    if Format::of(document.headers, document.url, document.role, &body) == Some(Format::Gzip) {
        body = decode::gunzip(&body, MAX_BODY).0;
    }
    let (mut collector, mut pages) = (Collector::default(), Vec::new());
    let mut room = Allowance::of(document.body.len(), body.len()).url_bytes;
    let each = |reference: &str, date| {
        if room > 0
            && let Ok(url) = document.url.join(reference)
        {
            room = room.saturating_sub(url.as_str().len());
            pages.push((url, date));
        }
    };
    let format = Format::of(document.headers, document.url, document.role, &body);
    let is_json = matches!(format, Some(Format::Json(_)));
    let declaration = if is_json { Declaration::Utf8 } else { Declaration::Xml };
    let encoding = charset::of(declaration, document.url, document.headers, &body);
    Sink::new(&mut collector, Base::of_document(document.url)).decoded(&body, encoding, |text, sink| {
        if is_json { json::dated_items(text, each) } else { xml::dates::scan(text, sink, each) }
    });
    pages
}

fn scan_body(document: &Document, options: &Options, sink: &mut Sink) {
    let &Document { headers, url, role, .. } = document;
    let (body, note) = decode(headers, document.body, MAX_BODY);
    sink.note_if(note);
    sink.collector.allowance = Allowance::of(document.body.len(), body.len());
    match Format::of(headers, url, role, &body) {
        Some(Format::Gzip) => {
            let (unpacked, note) = decode::gunzip(&body, MAX_BODY);
            sink.note_if(note);
            sink.collector.allowance = Allowance::of(document.body.len(), unpacked.len());
            if let Some(format) = Format::of(&[], url, role, &unpacked) {
                scan_as(format, &unpacked, document, options, &mut sink.unplaced());
            }
        }
        Some(format) => scan_as(format, &body, document, options, sink),
        None => {}
    }
}

/// Scans the documents that the body has as `data:` URLs, and those within them.
fn scan_data_urls(document: &Document, options: &Options, sink: &mut Sink) {
    let page = sink.result().page.take();
    for _ in 0..sink::MAX_NESTING {
        for url in std::mem::take(&mut sink.collector.data_urls) {
            let Ok(url) = data_url::DataUrl::process(&url) else { continue };
            let (label, Ok((body, _))) = (url.mime_type().to_string(), url.decode_to_vec()) else { continue };
            let inner =
                Document { headers: &[("content-type", label.as_bytes())], role: Role::Any, ..*document };
            let mut sink = sink.unplaced();
            match Format::of(inner.headers, inner.url, inner.role, &body) {
                // These run in the page. Any other has no address to resolve against.
                Some(Format::Css | Format::Script) => {}
                Some(Format::Html | Format::Xhtml | Format::Xml) => sink.trust = Trust::AbsoluteOnly,
                _ => continue,
            }
            Format::of(inner.headers, inner.url, inner.role, &body)
                .inspect(|format| scan_as(*format, &body, &inner, options, &mut sink));
        }
    }
    sink.result().page = page;
}

fn scan_as(format: Format, body: &[u8], document: &Document, options: &Options, sink: &mut Sink) {
    let encoding = || charset::of(format.charset_declaration(), document.url, document.headers, body);
    match format {
        Format::Html | Format::Xhtml => {
            let encoding = encoding();
            let page = html::scan_page(body, encoding, format == Format::Xhtml, sink);
            text::scan_printed(&page.text, encoding, &mut sink.unplaced());
            sink.result().page = Some(page);
        }
        Format::Css => sink.decoded(body, encoding(), css::scan),
        Format::Json(dialect) => {
            sink.decoded(body, encoding(), |text, sink| json::scan_file(text, dialect, document, sink));
        }
        Format::Xml => sink.decoded(body, encoding(), |text, sink| xml::scan(text, document, options, sink)),
        Format::Text if document.role == Role::Sitemap => sink.decoded(body, encoding(), text::scan_sitemap),
        Format::Text => sink.decoded(body, encoding(), |text, sink| text::scan(text, "text", sink)),
        Format::Playlist => {
            sink.decoded(body, encoding(), |text, sink| playlist::scan(text, document.page, options, sink))
        }
        Format::Script => {
            sink.decoded(body, encoding(), |text, sink| js::scan_file(text, document.page, sink))
        }
        Format::Pdf => pdf::scan(body, sink),
        Format::Package => office::scan_package(body, &mut sink.unplaced()),
        Format::OldOffice => office::scan_old(body, sink),
        Format::Flash => flash::scan(body, document.page, &mut sink.unplaced()),
        Format::Compiled => compiled::scan(body, document.page, &mut sink.unplaced()),
        Format::Scene => sink.decoded(body, encoding(), compiled::scan_scene),
        Format::Glb => json::scan_glb(body, sink),
        // Gzip is unpacked once only.
        Format::Gzip => {}
    }
}
