//! Finds a document's character set, for harvest, audit and replay alike, and decodes text without
//! losing its byte offsets. What is declared counts as in a browser, and `chardetng` detects the rest.

use std::borrow::Cow;

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::{EncoderResult, Encoding, UTF_8, WINDOWS_1252, X_USER_DEFINED};
use messor_model::header_values;
use url::Url;

use crate::markup::{Syntax, Token, Tokenizer};
use crate::{Headers, ascii};

/// Browsers look at 1 kB first, but still obey a later `<meta>`.
const META_SEARCH: usize = 32 << 10;
/// How much text the detector is shown. It runs two dozen decoders over each byte.
const MAX_DETECTED: usize = 4 << 10;
/// Shifts can take four times the size of their text.
const MAX_SHIFTED: usize = 4 << 20;

/// Where a format has its character set, if neither a byte order mark nor the header gives it.
#[derive(Clone, Copy)]
pub(crate) enum Declaration {
    /// In a `<meta>`, or else it is detected.
    Meta,
    /// In the XML declaration, or else it is UTF-8.
    Xml,
    /// In `@charset`, or else as with `None`.
    AtRule,
    /// Nowhere, so it is detected. For a script or a style sheet that stands in for the character set
    /// of its page, which the response does not tell.
    None,
    /// It is UTF-8 by definition.
    Utf8,
}

/// The character set of a document from `url`.
pub(crate) fn of(declaration: Declaration, url: &Url, headers: &Headers, body: &[u8]) -> &'static Encoding {
    declared(declaration, headers, body).unwrap_or_else(|| match declaration {
        Declaration::Xml | Declaration::Utf8 => UTF_8,
        Declaration::Meta | Declaration::AtRule | Declaration::None => detect(url, body),
    })
}

/// By the byte order mark, then the header, then the document's own declaration.
pub(crate) fn declared(
    declaration: Declaration,
    headers: &Headers,
    body: &[u8],
) -> Option<&'static Encoding> {
    let in_header = || {
        let types = header_values(headers.iter().copied(), "content-type");
        types.filter_map(|label| parameter(label.trim_ascii(), "charset")).last()
    };
    let in_xml = || parameter(body.strip_prefix(b"<?xml")?.split(|&byte| byte == b'>').next()?, "encoding");
    let in_body = || match declaration {
        Declaration::Meta => in_meta(body).or_else(in_xml),
        Declaration::Xml => in_xml(),
        Declaration::AtRule => {
            Encoding::for_label(body.strip_prefix(b"@charset \"")?.split(|&byte| byte == b'"').next()?)
        }
        Declaration::None | Declaration::Utf8 => None,
    };
    Encoding::for_bom(body)
        .map(|(encoding, _)| encoding)
        .or_else(in_header)
        // A declaration that could be read as ASCII is not in UTF-16, whatever it says.
        .or_else(|| in_body().map(Encoding::output_encoding))
}

fn detect(url: &Url, body: &[u8]) -> &'static Encoding {
    // The detector says the same, far more slowly.
    if str::from_utf8(body).is_ok() {
        return UTF_8;
    }
    let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
    let mut room = MAX_DETECTED;
    // Words in ASCII tell it nothing, and most of a page is markup.
    for word in body.split_inclusive(|&byte| byte <= b' ' || byte == b'<').filter(|word| !word.is_ascii()) {
        // Never the last, since the body may be cut inside a character.
        detector.feed(&word[..word.len().min(room)], false);
        room = room.saturating_sub(word.len());
        if room == 0 {
            break;
        }
    }
    let suffix = url.domain().and_then(|domain| domain.trim_end_matches('.').rsplit('.').next());
    detector.guess(suffix.map(str::to_ascii_lowercase).as_deref().map(str::as_bytes), Utf8Detection::Allow)
}

fn in_meta(body: &[u8]) -> Option<&'static Encoding> {
    let start = &body[..body.len().min(META_SEARCH)];
    // Far quicker than reading the tags, and its rarest letter comes first.
    ascii::find(start, "harset")?;
    let mut tokens = Tokenizer::new(start, Syntax::Html);
    while let Some(token) = tokens.next() {
        if matches!(token, Token::Start(tag) if *tag.name == *b"meta") {
            let value = |name| tokens.attribute(name).map(|span| &body[span]);
            let declared = value("charset").and_then(Encoding::for_label).or_else(|| {
                value("http-equiv").filter(|name| name.eq_ignore_ascii_case(b"content-type"))?;
                parameter(value("content")?, "charset")
            });
            if let Some(encoding) = declared {
                return Some(if encoding == X_USER_DEFINED { WINDOWS_1252 } else { encoding });
            }
        }
    }
    None
}

fn parameter(text: &[u8], name: &str) -> Option<&'static Encoding> {
    let value = text[ascii::find(text, name)? + name.len()..].trim_ascii_start().strip_prefix(b"=")?;
    Encoding::for_label(value.split(|byte| b"\"'; \t".contains(byte)).find(|label| !label.is_empty())?)
}

/// Pairs of equal positions in a decoded text and in its bytes, in order.
pub(crate) struct Shifts(Vec<(u32, u32)>);

impl Shifts {
    /// The position in the bytes. Within a run of non-ASCII characters it is approximate.
    pub(crate) fn undo(&self, position: usize) -> usize {
        let after = self.0.partition_point(|&(decoded, _)| decoded as usize <= position);
        let (decoded, source) = after.checked_sub(1).map_or((0, 0), |last| self.0[last]);
        let limit = self.0.get(after).map_or(usize::MAX, |&(_, source)| source as usize);
        (source as usize + (position - decoded as usize)).min(limit)
    }
}

/// The text, with its shifts if it had to be copied and is neither huge nor in an encoding unlike ASCII.
pub(crate) fn decode<'a>(bytes: &'a [u8], encoding: &'static Encoding) -> (Cow<'a, str>, Option<Shifts>) {
    let whole = encoding.decode_without_bom_handling(bytes).0;
    if matches!(whole, Cow::Borrowed(_)) || !encoding.is_ascii_compatible() || bytes.len() > MAX_SHIFTED {
        return (whole, None);
    }
    // These delimiters are part of no multi-byte character, so they pair up between the two.
    let is_delimiter = |byte: &u8| *byte < b'@' && !byte.is_ascii_digit();
    let delimiters = |text| <[u8]>::iter(text).zip(0u32..).filter(move |(byte, _)| is_delimiter(byte));
    let mut shifts = Vec::new();
    let mut difference = 0;
    for ((_, decoded), (_, source)) in delimiters(whole.as_bytes()).zip(delimiters(bytes)) {
        if decoded.wrapping_sub(source) != difference {
            difference = decoded.wrapping_sub(source);
            shifts.push((decoded, source));
        }
    }
    shifts.push((whole.len() as u32, bytes.len() as u32));
    (whole, Some(Shifts(shifts)))
}

/// A query in a legacy charset, with what that lacks as the URL Standard's escaped `&#N;`.
pub(crate) fn encode_query(mut query: &str, encoding: &'static Encoding) -> Cow<'static, [u8]> {
    let mut encoder = encoding.new_encoder();
    let mut bytes = Vec::new();
    loop {
        bytes.reserve(query.len() + 16);
        let (result, read) = encoder.encode_from_utf8_to_vec_without_replacement(query, &mut bytes, true);
        query = &query[read..];
        match result {
            EncoderResult::InputEmpty => return bytes.into(),
            EncoderResult::OutputFull => {}
            EncoderResult::Unmappable(c) => bytes.extend(format!("%26%23{}%3B", u32::from(c)).bytes()),
        }
    }
}
