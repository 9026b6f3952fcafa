//! Decides a response's format. Servers mislabel often, so a signature beats the role that the URL was
//! named in, the role beats the media type, and a vague media type yields to the content and file name.

use encoding_rs::UTF_8;
use url::Url;

use crate::charset::Declaration;
use crate::decode::{GZIP_MAGIC, is_binary};
use crate::json::Dialect;
use crate::markup::{Syntax, Token, Tokenizer};
use crate::{Headers, Role, ascii, charset};

pub(crate) const SNIFFED_BYTES: usize = 4096;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Format {
    Html,
    Xhtml,
    Css,
    Script,
    Json(Dialect),
    Xml,
    Text,
    Playlist,
    Pdf,
    /// Office Open XML, OpenDocument, EPUB or KMZ.
    Package,
    /// Binary Office files and RTF.
    OldOffice,
    Glb,
    Flash,
    /// Wavefront and VRML files.
    Scene,
    /// WebAssembly, and scenes that name their textures among binary data.
    Compiled,
    /// A gzipped sitemap or SVG.
    Gzip,
}

impl Format {
    /// `None` for a body that cannot hold URLs. `body` is content-decoded, and may be only the start.
    pub(crate) fn of(headers: &Headers, url: &Url, role: Role, body: &[u8]) -> Option<Self> {
        let start = &body[..body.len().min(SNIFFED_BYTES)];
        let media_type = Some(messor_model::declared_type(headers.iter().copied()))
            .filter(|name| name.contains('/'))
            .unwrap_or_default();
        let labelled = Self::by_media_type(&media_type);
        let name = url.path().rsplit('/').next().unwrap_or_default();
        let named = name.rsplit_once('.').and_then(|(_, extension)| Self::by_extension(extension));

        if start.starts_with(GZIP_MAGIC) {
            let is_known = [".xml.gz", ".svgz"].iter().any(|end| ascii::ends_with(name, end));
            let is_text =
                [labelled, named].iter().any(|format| matches!(format, Some(Self::Xml | Self::Html)));
            return (role == Role::Sitemap || is_known || is_text && !name.ends_with("gz"))
                .then_some(Self::Gzip);
        }
        if start.starts_with(b"PK\x03\x04") {
            let first_member = start.get(30..).unwrap_or_default();
            let is_package = ["mimetype", "[Content_Types]", "_rels/", "docProps/", "word/", "xl/", "ppt/"]
                .iter()
                .any(|member| ascii::starts_with(first_member, member));
            return (is_package || [labelled, named].contains(&Some(Self::Package))).then_some(Self::Package);
        }
        if let Some(format) = Self::by_signature(start) {
            return Some(format);
        }
        if [labelled, named].contains(&Some(Self::Pdf)) && ascii::contains(start, "%PDF-") {
            return Some(Self::Pdf);
        }

        let text = charset::declared(Declaration::None, headers, start).unwrap_or(UTF_8).decode(start).0;
        let text = text.trim_ascii_start();
        let markup = match text.find("<?xml ").map(|at| Markup::of(&text[at..])) {
            // A server's warnings may come before a sitemap or a feed.
            Some(Markup::Listing) if role == Role::Sitemap || labelled == Some(Self::Xml) => Markup::Listing,
            _ => Markup::of(text),
        };
        let is_vague = ascii::is_one_of(
            &media_type,
            " application/octet-stream binary/octet-stream application/unknown unknown/unknown */* \
             application/download application/x-download application/force-download",
        );
        let is_json = ["{\"", "[{", "[\""].iter().any(|opening| {
            text.bytes().filter(|byte| !byte.is_ascii_whitespace()).take(2).eq(opening.bytes())
        });
        match (markup, role, labelled) {
            (Markup::Listing, ..) => Some(Self::Xml),
            (Markup::Page, _, Some(Self::Xhtml)) => labelled,
            (Markup::Page, _, Some(Self::Xml)) if text.starts_with("<?xml") => Some(Self::Xhtml),
            (Markup::Page, ..) => Some(Self::Html),
            (Markup::None, ..) if is_binary(text.as_bytes()) && !is_sure_text(labelled, start) => None,
            (Markup::None, Role::Sitemap, _) if !is_json => Some(Self::Text),
            (Markup::None, Role::Style, _) => Some(Self::Css),
            (Markup::None, Role::Script, _) if !is_json => Some(Self::Script),
            (Markup::None, _, Some(Self::Html)) if is_json => Some(Self::Json(Dialect::Any)),
            (Markup::None, _, Some(Self::Html)) if matches!(named, Some(Self::Css | Self::Script)) => named,
            (_, _, Some(format)) if format != Self::Text && format.is_text() => labelled,
            (Markup::Xml, Role::Sitemap, _) => Some(Self::Xml),
            // Windows Media's playlists have the label of its films.
            (Markup::Xml, ..) if media_type.ends_with("ms-asf") => Some(Self::Xml),
            _ if named == Some(Self::Scene) => named,
            _ if !is_vague && labelled.is_none() => None,
            (Markup::Xml, ..) if named != Some(Self::Html) => Some(Self::Xml),
            (Markup::Fragment, ..) if is_vague => Some(Self::Html),
            _ if named.is_some_and(Self::is_text) => named,
            _ if is_json => Some(Self::Json(Dialect::Any)),
            _ => Some(Self::Text),
        }
    }

    pub(crate) fn charset_declaration(self) -> Declaration {
        match self {
            Self::Html => Declaration::Meta,
            Self::Xml | Self::Xhtml => Declaration::Xml,
            Self::Css => Declaration::AtRule,
            Self::Json(_) => Declaration::Utf8,
            _ => Declaration::None,
        }
    }

    fn is_text(self) -> bool {
        !matches!(
            self,
            Self::Pdf
                | Self::Package
                | Self::OldOffice
                | Self::Glb
                | Self::Flash
                | Self::Compiled
                | Self::Gzip
        )
    }

    fn by_signature(start: &[u8]) -> Option<Self> {
        // A version, and a length below 256 MiB.
        if let [b'F' | b'C' | b'Z', b'W', b'S', 1..=64, _, _, _, 0..=15, ..] = start {
            return Some(Self::Flash);
        }
        let text = start.strip_prefix(b"\xef\xbb\xbf").unwrap_or(start).trim_ascii_start();
        let signatures: [(&[u8], Self); 9] = [
            (b"\0asm", Self::Compiled),
            (b"Kaydara FBX Binary", Self::Compiled),
            (b"%PDF-", Self::Pdf),
            (b"glTF\x02\0\0\0", Self::Glb),
            (b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1", Self::OldOffice),
            (b"{\\rtf", Self::OldOffice),
            (b"#EXTM3U", Self::Playlist),
            (b"[playlist]", Self::Playlist),
            (b"[Reference]", Self::Playlist),
        ];
        signatures.iter().find(|(signature, _)| text.starts_with(signature)).map(|&(_, format)| format)
    }

    fn by_media_type(media_type: &str) -> Option<Self> {
        let (family, subtype) = media_type.split_once('/')?;
        Some(match subtype.trim_start_matches("x-") {
            "html" | "server-parsed-html" => Self::Html,
            "xhtml+xml" | "vnd.wap.xhtml+xml" => Self::Xhtml,
            "css" => Self::Css,
            "javascript" | "ecmascript" | "jscript" | "js" => Self::Script,
            "manifest+json" | "web-app-manifest+json" => Self::Json(Dialect::Manifest),
            "gltf+json" => Self::Json(Dialect::Gltf),
            "feed+json" => Self::Json(Dialect::Feed),
            "ld+json" => Self::Json(Dialect::LinkedData),
            "importmap+json" => Self::Json(Dialect::ImportMap),
            "mpegurl" | "vnd.apple.mpegurl" | "scpls" | "pn-realaudio" => Self::Playlist,
            "pdf" => Self::Pdf,
            "xml" | "xsl" | "ms-asx" | "ms-wax" | "ms-wvx" | "smil" => Self::Xml,
            "json" | "ndjson" => Self::Json(Dialect::Any),
            other if other.ends_with("+json") => Self::Json(Dialect::Any),
            other if other.ends_with("+xml") => Self::Xml,
            other
                if ["openxmlformats", "opendocument", "epub", "macroenabled", "kmz"]
                    .iter()
                    .any(|n| other.contains(n)) =>
            {
                Self::Package
            }
            _ if family == "text" => Self::Text,
            _ => return None,
        })
    }

    fn by_extension(extension: &str) -> Option<Self> {
        Some(match &*extension.to_ascii_lowercase() {
            "html" | "htm" | "shtml" | "xhtml" => Self::Html,
            "css" => Self::Css,
            "js" | "mjs" => Self::Script,
            "json" | "geojson" => Self::Json(Dialect::Any),
            "webmanifest" => Self::Json(Dialect::Manifest),
            "gltf" => Self::Json(Dialect::Gltf),
            "xml" | "svg" | "rss" | "atom" | "rdf" | "xsl" | "xslt" | "mpd" | "opml" | "kml" | "asx"
            | "dae" | "x3d" => Self::Xml,
            "m3u" | "m3u8" | "pls" | "ram" => Self::Playlist,
            "obj" | "mtl" | "wrl" => Self::Scene,
            "pdf" => Self::Pdf,
            "docx" | "xlsx" | "pptx" | "ppsx" | "odt" | "ods" | "odp" | "odg" | "epub" | "kmz" => {
                Self::Package
            }
            _ => return None,
        })
    }
}

/// Whether a text format is to be believed despite control bytes: old pages have stray ones.
fn is_sure_text(labelled: Option<Format>, start: &[u8]) -> bool {
    let is_image =
        [&b"\x89PNG"[..], b"GIF8", b"\xff\xd8\xff", b"RIFF"].iter().any(|magic| start.starts_with(magic));
    !is_image
        && labelled
            .is_some_and(|format| !matches!(format, Format::Text | Format::Playlist) && format.is_text())
}

/// What the first element says.
#[derive(Clone, Copy)]
enum Markup {
    None,
    /// An HTML document.
    Page,
    /// Some HTML.
    Fragment,
    /// A sitemap, a feed or a stream's manifest.
    Listing,
    Xml,
}

impl Markup {
    fn of(text: &str) -> Self {
        let mut tokens = Tokenizer::new(text.as_bytes(), Syntax::Xml);
        while let Some(token) = tokens.next() {
            match token {
                Token::Declaration(span) if ascii::starts_with(&text[span.clone()], "!doctype html") => {
                    return Self::Page;
                }
                Token::Text(span) if text[span.clone()].trim_ascii().is_empty() => {}
                // The end of a doctype's internal subset.
                Token::Text(span) if text[span.clone()].trim_ascii().starts_with(']') => {}
                Token::Comment(_) | Token::Declaration(_) => {}
                Token::Start(tag) => return Self::of_root(tag.name.local(), text),
                _ => break,
            }
        }
        if text.starts_with("<?xml") { Self::Xml } else { Self::None }
    }

    fn of_root(name: &[u8], text: &str) -> Self {
        const FRAGMENTS: &str =
            "a b br div font h1 h2 h3 iframe img link meta p script style table title ul center";
        match name {
            b"html" | b"head" | b"body" | b"frameset" => Self::Page,
            b"urlset" | b"sitemapindex" | b"rss" | b"feed" | b"rdf" | b"mpd" => Self::Listing,
            _ if !text.starts_with("<?xml") && ascii::is_one_of(name, FRAGMENTS) => Self::Fragment,
            _ => Self::Xml,
        }
    }
}
