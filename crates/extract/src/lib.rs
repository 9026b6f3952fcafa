//! Bytes in, URLs out: finds what an HTTP response links to and embeds, with a module per format.
//!
//! Nothing here does I/O or reads a clock. Any input gives a result: a malformed file costs only its
//! own links, and each limit that was hit leaves a note. Scanners report every occurrence of a URL
//! with its span, and the collector alone drops repeats.

mod allowance;
mod ascii;
mod charset;
mod collect;
mod css;
mod decode;
mod format;
mod guess;
mod headers;
mod html;
mod js;
mod json;
mod markup;
mod nested;
mod office;
mod pdf;
mod playlist;
mod reference;
mod relation;
mod robots;
mod sink;
pub mod spans;
mod srcset;
mod text;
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
use reference::Base;
use sink::Sink;
pub use types::{Document, Extracted, Found, Headers, Kind, Options, PageSummary, Role};

/// A stack on which [`extract`] seldom has to map another for a script. Any thread's default is safe.
pub const STACK_SIZE: usize = 64 << 20;

/// Finds the URLs in a response's headers and body.
pub fn extract(document: &Document, options: &Options) -> Extracted {
    let mut collector = Collector::default();
    collector.robots_agent.clone_from(&options.robots_agent);
    collector.document_url_length = document.url.as_str().len();
    let mut sink = Sink::new(&mut collector, Base::of_document(document.url));
    let redirects = headers::scan(document, &mut sink);
    if !redirects && catch_unwind(AssertUnwindSafe(|| scan_body(document, options, &mut sink))).is_err() {
        sink.note("parser-failed");
    }
    collector.finish()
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

fn scan_as(format: Format, body: &[u8], document: &Document, options: &Options, sink: &mut Sink) {
    let encoding = || charset::of(format.charset_declaration(), document.url, document.headers, body);
    match format {
        Format::Html | Format::Xhtml => {
            let page = html::scan_page(body, encoding(), format == Format::Xhtml, sink);
            sink.result().page = Some(page);
        }
        Format::Css => sink.decoded(body, encoding(), css::scan),
        Format::Json(dialect) => {
            sink.decoded(body, encoding(), |text, sink| json::scan_file(text, dialect, document, sink));
        }
        Format::Xml => sink.decoded(body, encoding(), |text, sink| xml::scan(text, document, options, sink)),
        Format::Text if document.role == Role::Sitemap => sink.decoded(body, encoding(), text::scan_sitemap),
        Format::Text => sink.decoded(body, encoding(), |text, sink| text::scan(text, "text", sink)),
        Format::Playlist => sink.decoded(body, encoding(), |text, sink| playlist::scan(text, options, sink)),
        Format::Script => {
            sink.decoded(body, encoding(), |text, sink| js::scan_file(text, document.page, sink))
        }
        Format::Pdf => pdf::scan(body, sink),
        Format::Package => office::scan_package(body, &mut sink.unplaced()),
        Format::OldOffice => office::scan_old(body, sink),
        Format::Glb => json::scan_glb(body, sink),
        // Gzip is unpacked once only.
        Format::Gzip => {}
    }
}
