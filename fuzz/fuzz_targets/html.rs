//! The HTML scanner, and every other extractor: the first byte picks the media type.
#![no_main]

use messor_extract::{Document, Options, Role, STACK_SIZE, extract};
use messor_judge::{Features, Marks, seen_key};

const TYPES: [&str; 12] = [
    "text/html",
    "text/html; charset=shift_jis",
    "text/html; charset=utf-16le",
    "application/xhtml+xml",
    "text/css",
    "text/javascript",
    "application/json",
    "application/xml",
    "text/plain",
    "application/vnd.apple.mpegurl",
    "application/pdf",
    "",
];

fn check(choice: u8, body: &[u8]) {
    let url = url::Url::parse("http://a.test/b/c").expect("it is a URL");
    let headers = [("Content-Type", TYPES[usize::from(choice) % TYPES.len()].as_bytes())];
    let role = if choice >= 240 { Role::Sitemap } else { Role::Any };
    let document = Document { url: &url, status: 200, headers: &headers, body, role, page: None };
    let extracted = extract(&document, &Options::default());
    for found in &extracted.links {
        assert!(matches!(found.url.scheme(), "http" | "https") && found.url.fragment().is_none());
        assert!(found.url.username().is_empty() && found.url.password().is_none());
        assert!(found.span.start <= found.span.end);
        seen_key(&found.url);
        Features::of_data(&found.url, b"1", Marks::default());
    }
    Features::of_page(&url, extracted.page.as_ref().map_or(body, |page| &page.text), Marks::default(), &[]);
}

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    if let [choice, body @ ..] = input {
        std::thread::scope(|scope| {
            let thread = std::thread::Builder::new().stack_size(STACK_SIZE);
            thread.spawn_scoped(scope, || check(*choice, body)).expect("a thread starts");
        });
    }
});
