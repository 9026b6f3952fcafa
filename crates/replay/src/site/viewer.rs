//! A page in the place of a file that a browser would not show there: a Flash movie, or a PDF in a sandbox.

use std::io;

use askama::Template;
use http::StatusCode;
use http::header::CACHE_CONTROL;
use messor_collection::Stored;
use percent_encoding::percent_decode_str;

use super::{Manner, Reply, Visit, prefix};
use crate::rewrite::Start;

#[derive(Template)]
#[template(path = "viewer.html")]
struct Viewer<'a> {
    script: String,
    name: &'a str,
    address: String,
    is_flash: bool,
}

impl Visit<'_> {
    /// Our script plays the movie, or has the banner, which has no sandbox, lay the PDF over this page.
    pub(super) fn viewer(&self, stored: &Stored) -> io::Result<Option<Reply>> {
        let media_type = stored.media_type();
        let is_flash = media_type == "application/x-shockwave-flash";
        let is_in_page = media_type == "application/pdf" && self.referrer().is_some();
        let disposition = stored.header("content-disposition").unwrap_or_default();
        if !(is_flash || is_in_page) || disposition.to_ascii_lowercase().starts_with(b"attachment") {
            return Ok(None);
        }
        let (stamp, url) = (stored.capture.stamp, &stored.url);
        let viewer = Viewer {
            script: Start { clock: stamp, cookies: Vec::new() }.script_tag(false),
            name: &percent_decode_str(url.path().rsplit('/').next().unwrap_or_default()).decode_utf8_lossy(),
            address: format!("{}{url}", prefix(stamp, Manner::Raw)),
            is_flash,
        };
        Ok(Some(
            super::page(StatusCode::OK, &viewer, &self.origins.viewer_policy())?
                .with(CACHE_CONTROL, "no-store"),
        ))
    }
}
