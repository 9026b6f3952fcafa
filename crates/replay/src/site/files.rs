//! messor's own scripts and styles. They hold nothing of the archive.

use http::StatusCode;
use http::header::{CACHE_CONTROL, CONTENT_ENCODING};

use super::{RESOURCE_POLICY, Reply};
use crate::pages::STYLE;

pub(super) const SCRIPT: &str = "text/javascript; charset=utf-8";
/// One function, so that a page sees none of its names.
const PAGE_SCRIPT: &str = concat!(
    "(() => {\n",
    include_str!("../../../browser/page/chance.js"),
    include_str!("../../page/patch.js"),
    include_str!("../../page/urls.js"),
    include_str!("../../page/dice.js"),
    include_str!("../../page/code.js"),
    include_str!("../../page/markup.js"),
    include_str!("../../page/windows.js"),
    include_str!("../../page/location.js"),
    include_str!("../../page/network.js"),
    include_str!("../../page/attributes.js"),
    include_str!("../../page/dom.js"),
    include_str!("../../page/navigation.js"),
    include_str!("../../page/plugins.js"),
    include_str!("../../page/storage.js"),
    include_str!("../../page/cookies.js"),
    include_str!("../../page/service_worker.js"),
    include_str!("../../page/main.js"),
    "})();\n"
);
const FRAME_SCRIPT: &str =
    concat!(include_str!("../../assets/frame.js"), include_str!("../../assets/documents.js"));
/// Names and gzipped bytes. There are none if the build could not fetch them.
const RUFFLE: &[(&str, &[u8])] = include!(concat!(env!("OUT_DIR"), "/ruffle.rs"));

/// Whether this build has its Flash player.
pub fn plays_flash() -> bool {
    !RUFFLE.is_empty()
}

/// `name` follows `/_messor/`.
pub(super) fn file(name: &str) -> Option<Reply> {
    let ok = |media_type, body: &'static [u8]| Reply::new(StatusCode::OK, media_type, body);
    let reply = match name {
        "replay.js" => ok(SCRIPT, PAGE_SCRIPT.as_bytes()),
        "frame.js" => ok(SCRIPT, FRAME_SCRIPT.as_bytes()),
        "notice.js" => ok(SCRIPT, include_bytes!("../../assets/notice.js")),
        "style.css" => ok("text/css; charset=utf-8", STYLE.as_bytes()),
        _ => {
            let (name, packed) = RUFFLE.iter().find(|(own, _)| name.strip_prefix("ruffle/") == Some(own))?;
            let media_type = match name.rsplit('.').next() {
                Some("js") => SCRIPT,
                Some("wasm") => "application/wasm",
                _ => "text/plain",
            };
            ok(media_type, packed).with(CONTENT_ENCODING, "gzip")
        }
    };
    // A notice, which has no origin, needs them too.
    Some(reply.with(CACHE_CONTROL, "max-age=300").with(RESOURCE_POLICY, "cross-origin"))
}
