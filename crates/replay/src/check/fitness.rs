//! Whether a response is what a page asked for. Servers mislabel, so the bytes decide, as in a browser.

use http::header::CONTENT_TYPE;
use http::response::Parts;
use infer::MatcherType;
use memchr::memmem;
use messor_browser::RequestKind;
use messor_model::volatile::{extension, is_file};
use url::Url;

/// What is wrong with the response, in words. `url` is what the page asked for.
pub(super) fn flaw(kind: RequestKind, url: &Url, head: &Parts, body: &[u8]) -> Option<String> {
    let status = head.status.as_u16();
    if status >= 300 {
        return Some(format!("the site answered {status} when it was captured"));
    }
    // Only the start of a huge body is at hand.
    let is_all = body.len() < messor_extract::MAX_BODY && status != 206;
    if head.headers.contains_key("messor-truncated") || is_all && lacks_its_end(body) {
        return Some("its capture is cut short".into());
    }
    let label = head.headers.get(CONTENT_TYPE).and_then(|label| label.to_str().ok()).unwrap_or_default();
    let label = label.to_ascii_lowercase();
    let text = significant(body);
    let has = |word: &str| memmem::find(text, word.as_bytes()).is_some();
    let (is_markup, is_binary) = (text.starts_with(b"<"), text.iter().take(512).any(|byte| *byte < 9));
    let found = infer::get(body).map(|found| found.matcher_type());
    let is_other_file = matches!(found, Some(MatcherType::Image | MatcherType::Font)) && is_binary;
    let (wanted, is_fit) = match kind {
        RequestKind::Image => (
            "a picture",
            found == Some(MatcherType::Image) || label.contains("svg") && has("<svg") || is_cursor(body),
        ),
        RequestKind::Font => ("a font", FONTS.iter().any(|signature| body.starts_with(signature))),
        RequestKind::Media => {
            let is_list = [&b"WEBVTT"[..], b"#EXTM3U"].iter().any(|start| text.starts_with(start));
            ("sound or film", is_list || is_binary && !is_markup && !is_other_file)
        }
        RequestKind::Script => ("a script", !is_markup && !is_other_file),
        RequestKind::Style => {
            let is_sheet =
                label.starts_with("text/css") || !label.contains("json") && (has("{") || has("@import"));
            ("a style sheet", !is_markup && !is_other_file && is_sheet)
        }
        RequestKind::Data | RequestKind::Other if is_file(url.path()) || extension(url.path()) == "json" => {
            ("the file that it names", !is_markup || !label.contains("html") || has("<svg") && !has("<html"))
        }
        _ => return None,
    };
    let got = match body {
        [] => "is empty",
        _ if is_markup && label.contains("html") => "is a web page",
        _ => "is something else",
    };
    // A counter's request has no answer to give.
    (!is_fit && status != 204).then(|| format!("it should be {wanted}, but its capture {got}"))
}

const FONTS: [&[u8]; 6] = [b"wOFF", b"wOF2", b"OTTO", b"true", b"ttcf", b"\0\x01\0\0"];

fn is_cursor(body: &[u8]) -> bool {
    body.starts_with(b"\0\0\x02\0")
}

/// From the first byte that tells what a text is. Old scripts start with `<!--` too.
fn significant(body: &[u8]) -> &[u8] {
    let mut text = body.strip_prefix(b"\xef\xbb\xbf").unwrap_or(body).trim_ascii_start();
    while let Some(comment) = text.strip_prefix(b"<!--") {
        text = memmem::find(comment, b"-->").map_or(comment, |end| &comment[end + 3..]).trim_ascii_start();
    }
    text
}

/// A body that ends with its connection is not marked when it is cut, but these formats show it.
fn lacks_its_end(body: &[u8]) -> bool {
    let last = |mark: &[u8]| memmem::rfind(body, mark);
    let is_shorter = |declared: u32| body.len() < declared as usize;
    match *body {
        [0x89, b'P', b'N', b'G', ..] => last(b"IEND").is_none(),
        [b'G', b'I', b'F', b'8', ..] => last(b"\0;").is_none_or(|end| body.len() - end > 1024),
        // The end of a thumbnail comes before the last scan.
        [0xff, 0xd8, 0xff, ..] => last(b"\xff\xd9") <= memmem::find_iter(body, b"\xff\xda\0").take(2).last(),
        [b'R', b'I', b'F', b'F', a, b, c, d, b'W', b'E', b'B', b'P', ..] => {
            is_shorter(u32::from_le_bytes([a, b, c, d]))
        }
        [b'w', b'O', b'F', b'F' | b'2', _, _, _, _, a, b, c, d, ..] => {
            is_shorter(u32::from_be_bytes([a, b, c, d]))
        }
        _ => false,
    }
}

#[cfg(test)]
mod tests {
    use RequestKind::{Data, Font, Image, Media, Script, Style};

    use super::*;

    const GIF: &[u8] = b"GIF89a\x01\0\x01\0\0\0\0,\0\0\0\0\x01\0\x01\0\0\x02\x01D\0;";
    const LOGIN: &[u8] =
        b"\xef\xbb\xbf<!-- gate -->\n<!doctype html><style>a{}</style><svg></svg><html>Log in";

    fn flaw_of(kind: RequestKind, label: &str, body: &[u8]) -> Option<String> {
        let (head, ()) = http::Response::builder().header(CONTENT_TYPE, label).body(()).unwrap().into_parts();
        flaw(kind, &"http://a.test/a.json".parse().unwrap(), &head, body)
    }

    #[test]
    fn a_page_passes_for_no_file_whatever_its_label() {
        for kind in [Image, Font, Media, Script, Style, Data] {
            assert!(flaw_of(kind, "text/html", LOGIN).unwrap().ends_with("is a web page"), "{kind:?}");
        }
        for (kind, label) in [(Image, "image/png"), (Script, "text/javascript"), (Style, "text/css")] {
            assert!(flaw_of(kind, label, LOGIN).is_some(), "{kind:?}");
        }
        for kind in [Image, Font, Media, Style] {
            assert!(
                flaw_of(kind, "text/plain", b"Denied").is_some() && flaw_of(kind, "", b"").is_some(),
                "{kind:?}"
            );
        }
    }

    #[test]
    fn a_file_passes_whatever_its_label() {
        for (kind, body) in [
            (Image, GIF),
            (Image, b"\xff\xd8\xff\xda\0\x08..\xff\xd9"),
            (Font, b"wOF2\0\x01\0\0\0\0\0\x0c"),
            (Media, b"\0\0\0\x18ftypmp42"),
            (Media, b"WEBVTT\n"),
            (Script, b"<!--\nalert(1)\n//-->"),
            (Style, b"a { color: red }"),
            (Data, b"[]"),
        ] {
            assert_eq!(flaw_of(kind, "text/html", body), None, "{kind:?}");
        }
        assert_eq!(flaw_of(Image, "image/svg+xml", b"<?xml version='1.0'?><svg/>"), None);
    }

    #[test]
    fn half_a_file_is_known_without_a_mark() {
        for (kind, body) in [
            (Image, &GIF[..20]),
            (Image, b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR"),
            (Image, b"\xff\xd8\xff\xda\0\x08\xff\xd9\xff\xda\0\x08.."),
            (Font, b"wOF2\0\x01\0\0\0\0\x01\0"),
        ] {
            assert_eq!(flaw_of(kind, "", body).unwrap(), "its capture is cut short");
        }
    }
}
