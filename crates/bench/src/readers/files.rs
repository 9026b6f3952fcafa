//! Serves a folder as a host of static sites does.

use std::fs;
use std::path::{Path, PathBuf};

use percent_encoding::percent_decode_str;

use crate::pages::without_query;
use crate::server::Content;

pub(super) fn content(root: PathBuf) -> Box<Content> {
    Box::new(move |_, target| {
        let path = percent_decode_str(without_query(target)).decode_utf8().ok()?;
        if path.split('/').any(|part| part == "..") {
            return None;
        }
        let names = ["", ".html", "/index.html"].map(|ending| format!("{path}{ending}"));
        let file =
            names.iter().map(|name| root.join(name.trim_start_matches('/'))).find(|file| file.is_file())?;
        Some((media_type(&file), fs::read(file).ok()?))
    })
}

fn media_type(file: &Path) -> &'static str {
    match file.extension().and_then(|extension| extension.to_str()).unwrap_or_default() {
        "html" => "text/html",
        "css" => "text/css",
        "js" => "text/javascript",
        "json" | "map" => "application/json",
        "xml" | "dzi" => "application/xml",
        "txt" => "text/plain",
        "png" => "image/png",
        "svg" => "image/svg+xml",
        "woff2" => "font/woff2",
        "m3u8" => "application/vnd.apple.mpegurl",
        "ts" => "video/mp2t",
        "mp4" | "m4s" => "video/mp4",
        _ => "application/octet-stream",
    }
}
