//! Judges whether a string that nothing declares to be a URL has the shape of one.
//!
//! The less its surroundings say, the more its shape must. A failed guess costs a site a request and
//! the harvester its welcome, so a doubtful string is left out.

use crate::ascii;
use crate::reference::{MAX_URL, UNKNOWN};

/// What a string's surroundings say, from least to most.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub(crate) enum Evidence {
    /// Nothing: it must be absolute, or a path to a known type of file.
    None,
    /// It stands in a site's own code or data, not in a library: any root-relative path will do.
    Local,
    /// It has a name such as `image` or `nextUrl`: a bare file name will do too.
    Named,
    /// It stands where a URL belongs: anything will do that is neither a bare word nor a pattern.
    Used,
}

/// The last words of names that hold URLs.
const URL_WORDS: &str = "url urls uri href src link links permalink next prev previous file files image images img \
    imgs photo photos picture pictures poster thumb thumbnail thumbnails icon logo avatar background bg video audio \
    mp3 mp4 webm ogg hls dash pdf download page pages redirect location source sources slides cover banner original";

/// Words in the names of URLs that are posted to, or are only the start of a URL, or are identifiers.
const NOT_FETCHED_WORDS: &str = "action ajax ajaxurl endpoint submit beacon upload webhook dsn base baseurl baseuri \
    basepath root prefix suffix pattern template regex namespace ns xmlns schema context format selector placeholder \
    dir directory folder mime mimetype logout delete";

/// Hosts whose URLs name vocabularies or are placeholders.
const IDENTIFIER_HOSTS: &str = "w3.org schema.org purl.org xmlns.com ogp.me json-schema.org ns.adobe.com \
    schemas.microsoft.com schemas.openxmlformats.org schemas.xmlsoap.org schemas.android.com schemas.wp.org \
    api.w.org rdfs.org opengis.net sitemaps.org jsonfeed.org iiif.io example.com example.org example.net";

pub(crate) fn is_absolute(text: &str) -> bool {
    ascii::starts_with(text, "http://") || ascii::starts_with(text, "https://")
}

/// What the name of a key, variable or attribute says of its value: `None` if that is not to be fetched,
/// otherwise at least `default`.
pub(crate) fn evidence_of_name(name: &str, default: Evidence) -> Option<Evidence> {
    let mut last = "";
    for word in words(name) {
        if ascii::is_one_of(word, NOT_FETCHED_WORDS) {
            return None;
        }
        last = word;
    }
    Some(if default < Evidence::Named && ascii::is_one_of(last, URL_WORDS) {
        Evidence::Named
    } else {
        default
    })
}

/// The first words of a name.
pub(crate) fn words(name: &str) -> impl Iterator<Item = &str> {
    messor_model::words_in(&name[..name.floor_char_boundary(64)])
}

/// A quick test that most strings fail, and that every guess passes.
pub(crate) fn has_url_punctuation(text: &str) -> bool {
    memchr::memchr3(b'/', b'.', b'?', text.as_bytes()).is_some()
}

pub(crate) fn is_url(text: &str, evidence: Evidence) -> bool {
    if text.len() > MAX_URL || !has_url_punctuation(text) {
        return false;
    }
    let text = text.trim_ascii().split('#').next().unwrap_or_default();
    let (path, query) = text.split_once('?').unwrap_or((text, ""));
    let file = FileType::of(path);
    let spaces_allowed = evidence >= Evidence::Named && file.is_some() && path.contains('/');
    if is_pattern(text, path) || text.contains(char::is_whitespace) && !spaces_allowed {
        return false;
    }
    let name = path.rsplit('/').next().unwrap_or_default();
    if evidence < Evidence::Used && (text.ends_with(['=', '&', '?']) || query.is_empty() && is_endpoint(name))
    {
        return false;
    }
    if is_absolute(text) || text.starts_with("//") {
        let mut parts = path.splitn(4, '/').skip(2);
        let is_host = parts.next().is_some_and(|authority| is_real_host(authority, is_absolute(text)));
        return is_host && (is_absolute(text) || parts.next().is_some() || evidence >= Evidence::Named);
    }
    let first = path.split('/').next().unwrap_or_default();
    if first.contains(':') || path.contains("//") {
        return false;
    }
    if evidence == Evidence::Used {
        return text.contains(char::is_alphanumeric) || text == "/";
    }
    if path.contains(['(', ')', '[', ']', '\'', ';', '!', '=', '&'])
        && (file.is_none() || evidence < Evidence::Named)
    {
        return false;
    }
    let has_parameters = query.contains('=');
    match file {
        _ if path.contains("node_modules/") || path.starts_with('@') => false,
        None if path.is_empty() => has_parameters && evidence >= Evidence::Named,
        None if path.starts_with('/') => evidence >= Evidence::Local && is_route(path),
        None => evidence >= Evidence::Named && !is_site_name(first) && (has_parameters || is_folder(path)),
        Some(_) if path.starts_with('/') => true,
        Some(_) if path.contains('/') && is_site_name(first) => false,
        // Bundlers leave module ids such as `./src/app.js` behind.
        Some(FileType::Code) => match path.contains('/') {
            true => {
                evidence >= Evidence::Local && !path.starts_with('.') && first != "src"
                    || evidence >= Evidence::Named
            }
            false => evidence >= Evidence::Named && !path.starts_with(char::is_uppercase),
        },
        Some(_) if path.contains('/') => evidence >= Evidence::Local || file != Some(FileType::Document),
        Some(_) => evidence >= Evidence::Named || evidence >= Evidence::Local && has_parameters,
    }
}

/// Whether the text is a template, a regular expression, a glob, a route with parameters or a piece of code.
fn is_pattern(text: &str, path: &str) -> bool {
    let is_escape = |after: &str| after.bytes().take(2).filter(u8::is_ascii_hexdigit).count() == 2;
    text.contains(['<', '>', '{', '}', '\\', '^', '"', '`', '…', UNKNOWN])
        || path.contains(['*', '$', '|'])
        || path.contains("/:")
        || path.contains("/[") && !path.contains("//[")
        || path.contains("...")
        || path.ends_with(['-', '_', '.', ',', ':', '+', '('])
        || !text.split('%').skip(1).all(is_escape)
}

/// Whether a file name is that of a program for remote calls, which answers only to a POST or to parameters.
fn is_endpoint(name: &str) -> bool {
    name.rsplit_once('.').is_some_and(|(stem, extension)| {
        ascii::is_one_of(extension, "php asp aspx ashx jsp cfm cgi")
            && words(stem).last().is_some_and(|word| ascii::is_one_of(word, "ajax rpc xmlrpc"))
    })
}

fn is_real_host(authority: &str, has_scheme: bool) -> bool {
    let host = authority.rsplit('@').next().unwrap_or_default();
    if host.starts_with('[') {
        return has_scheme;
    }
    let (host, port) = host.split_once(':').unwrap_or((host, ""));
    let Some((_, suffix)) = host.rsplit_once('.') else { return has_scheme && !port.is_empty() };
    let is_identifier = IDENTIFIER_HOSTS.split(' ').any(|listed| {
        ascii::ends_with(host, listed)
            && matches!(host.as_bytes()[..host.len() - listed.len()], [] | [.., b'.'])
    });
    let is_address = has_scheme && host.parse::<std::net::Ipv4Addr>().is_ok();
    !is_identifier
        && host
            .split('.')
            .all(|label| !label.is_empty() && label.chars().all(|c| c.is_alphanumeric() || "-_".contains(c)))
        && (is_address || suffix.len() > 1 && suffix.starts_with(char::is_alphabetic))
}

/// Whether the first segment of a relative path is rather a host without its scheme.
fn is_site_name(segment: &str) -> bool {
    segment.rsplit_once('.').is_some_and(|(name, suffix)| {
        !name.is_empty() && suffix.len() > 1 && suffix.bytes().all(|byte| byte.is_ascii_alphabetic())
    })
}

/// Whether a root-relative path without a known extension reads as words, unlike `/g`, `/2` or `/mm/yyyy`.
fn is_route(path: &str) -> bool {
    let is_word = |word: &str| word.len() > 1 && !word.bytes().all(|byte| b"dmyDMY".contains(&byte));
    let is_blob = path.contains('+') || path.split(['/', '-', '_']).any(|word| word.len() > 64);
    let is_source =
        path.rsplit_once('.').is_some_and(|(_, end)| ascii::is_one_of(end, "ts tsx jsx vue scss less map"));
    let is_dated =
        path.split('/').filter(|part| !part.is_empty()).count() > 1 && path.contains(char::is_numeric);
    path.len() > 3
        && !is_blob
        && !is_source
        && (is_dated || path.split(|c: char| !c.is_alphabetic()).any(is_word))
}

fn is_folder(path: &str) -> bool {
    path.ends_with('/') && path.starts_with('.') && path.contains(char::is_alphanumeric)
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum FileType {
    /// Images, fonts and models.
    Media,
    /// Audio, video, their manifests and subtitles.
    Stream,
    Code,
    /// Pages, data and downloads.
    Document,
}

impl FileType {
    /// By the extension of a reference's last segment.
    pub(crate) fn of(reference: &str) -> Option<Self> {
        let name = reference.split(['?', '#']).next()?.rsplit('/').next()?;
        let (stem, extension) = name.rsplit_once('.').filter(|(_, extension)| extension.len() <= 11)?;
        if !stem.contains(char::is_alphanumeric) || stem.starts_with(['.', '-']) {
            return None;
        }
        Some(match &*extension.to_ascii_lowercase() {
            "jpg" | "jpeg" | "png" | "gif" | "webp" | "avif" | "svg" | "ico" | "bmp" | "tif" | "tiff"
            | "jxl" | "woff" | "woff2" | "ttf" | "otf" | "eot" | "glb" | "gltf" | "usdz" | "swf" | "cur"
            | "dzi" | "obj" | "mtl" | "fbx" | "dae" | "ktx2" | "basis" | "hdr" | "exr" | "dds" | "tga"
            | "pck" | "unityweb" => Self::Media,
            "mp4" | "m4v" | "m4a" | "webm" | "ogv" | "ogg" | "oga" | "opus" | "mp3" | "wav" | "flac"
            | "aac" | "mov" | "avi" | "wmv" | "wma" | "flv" | "f4v" | "mpg" | "mpeg" | "mkv" | "mid"
            | "m3u8" | "m3u" | "mpd" | "vtt" | "srt" => Self::Stream,
            "js" | "mjs" | "css" | "wasm" => Self::Code,
            "html" | "htm" | "shtml" | "xhtml" | "php" | "asp" | "aspx" | "ashx" | "jsp" | "cfm" | "cgi"
            | "json" | "geojson" | "xml" | "rss" | "atom" | "txt" | "csv" | "tsv" | "pdf" | "doc"
            | "docx" | "xls" | "xlsx" | "ppt" | "pptx" | "odt" | "ods" | "odp" | "rtf" | "epub" | "zip"
            | "gz" | "cab" | "ics" | "kml" | "kmz" | "gpx" | "webmanifest" => Self::Document,
            _ => return None,
        })
    }
}
