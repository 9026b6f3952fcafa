//! The captures that are web pages.

use std::io;

use memchr::memmem;
use messor_extract::{Document, MAX_BODY, Options, PageSummary, Role, decode, extract};

use super::Catalog;
use crate::archive::Stored;
use crate::index::Capture;

fn is_html(label: &str) -> bool {
    ["text/html", "application/xhtml+xml"].iter().any(|html| label.eq_ignore_ascii_case(html))
}

impl Capture {
    /// As far as the index tells.
    pub fn may_be_page(&self) -> bool {
        (is_html(self.field("mime")) || self.is_revisit())
            && self.url().starts_with("http")
            && self.field("method") != "POST"
            && !self.key.contains("__wb_method=")
    }
}

impl Catalog {
    /// `None` unless the capture is a page that was answered with 200.
    pub fn page(&self, capture: &Capture) -> io::Result<Option<Stored>> {
        if !capture.may_be_page() {
            return Ok(None);
        }
        Ok(self.stored(capture.clone())?.filter(Stored::is_page))
    }
}

impl Stored {
    pub fn is_page(&self) -> bool {
        self.capture.may_be_page() && self.status == 200 && is_html(&self.media_type())
    }

    /// Reads the payload. `only_title` spares all after the title. Call this on a stack of
    /// [`messor_extract::STACK_SIZE`].
    pub fn describe(&mut self, only_title: bool) -> io::Result<PageSummary> {
        let (limit, mut packed) = (if only_title { 1 << 20 } else { MAX_BODY }, Vec::new());
        self.read_up_to(limit, &mut packed)?;
        let mut headers = self.borrowed_headers();
        let body = decode(&headers, &packed, limit).0;
        headers.retain(|(name, _)| *name != "content-encoding");
        // The character set may be declared a little after the title.
        let end = memmem::find(&body, b"</title>")
            .filter(|_| only_title)
            .map_or(body.len(), |at| body.len().min(at + 2048));
        let document = Document {
            url: &self.url,
            status: 200,
            headers: &headers,
            body: &body[..end],
            role: Role::Any,
            page: None,
        };
        Ok(extract(&document, &Options::default()).page.unwrap_or_default())
    }
}

/// Runs `work` on a stack that the extractors' limits are set for.
pub fn on_large_stack<T: Send>(work: impl FnOnce() -> io::Result<T> + Send) -> io::Result<T> {
    std::thread::scope(|scope| {
        let thread =
            std::thread::Builder::new().stack_size(messor_extract::STACK_SIZE).spawn_scoped(scope, work)?;
        thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    })
}
