//! URLs in style sheets and `style` attributes.

use std::ops::Range;

use cssparser::{ParseError, Parser, Token};

use crate::reference::Use;
use crate::sink::Sink;
use crate::{Role, ascii};

const MAX_DEPTH: u8 = 64;

const IMPORT: Use = Use::embed("css/@import").of(Role::Style);
const URL: Use = Use::picture("css/url");

pub(crate) fn scan(css: &str, sink: &mut Sink) {
    if may_hold_urls(css.as_bytes()) {
        scan_block(css, &mut Parser::new(css), None, 0, sink);
    }
}

/// Spares the tokenizer most inline styles. An escape may hide any name.
fn may_hold_urls(css: &[u8]) -> bool {
    memchr::memchr3_iter(b'(', b'@', b'\\', css).any(|at| match css[at] {
        b'(' => ["url", "src", "image", "image-set", "loader"]
            .iter()
            .any(|name| ascii::ends_with(&css[..at], name)),
        b'@' => ascii::starts_with(&css[at..], "@import"),
        _ => true,
    })
}

/// `strings` is the use of bare strings in this block, if they are URLs there.
fn scan_block(css: &str, parser: &mut Parser, strings: Option<Use>, depth: u8, sink: &mut Sink) {
    let mut follows_import = false;
    // The URLs in some rules' preludes are names or tests, and are never fetched.
    let mut in_inert_prelude = false;
    loop {
        parser.skip_whitespace();
        let start = parser.position().byte_index();
        let Ok(token) = parser.next().cloned() else { return };
        let span = start..parser.position().byte_index();
        let import = std::mem::take(&mut follows_import).then_some(IMPORT);
        let inner_strings = match token {
            Token::AtKeyword(name) => {
                follows_import = name.eq_ignore_ascii_case("import");
                in_inert_prelude = ascii::is_one_of(&*name, "namespace supports document -moz-document");
                continue;
            }
            Token::Semicolon => {
                in_inert_prelude = false;
                continue;
            }
            Token::CurlyBracketBlock => {
                in_inert_prelude = false;
                None
            }
            _ if in_inert_prelude => continue,
            Token::UnquotedUrl(reference) => {
                sink.add(&reference, unwrapped(css, span, true), import.unwrap_or(URL));
                continue;
            }
            Token::QuotedString(reference) => {
                if let Some(usage) = import.or(strings) {
                    sink.add(&reference, unwrapped(css, span, false), usage);
                }
                continue;
            }
            Token::Function(name) if ascii::is_one_of(&*name, "url src image") => import.or(Some(URL)),
            Token::Function(name) if ascii::ends_with(&*name, "image-set") => {
                Some(Use::picture("css/image-set"))
            }
            Token::Function(name) if name.eq_ignore_ascii_case("AlphaImageLoader") => {
                let _ = parser.parse_nested_block(|parser| scan_image_loader(css, parser, sink));
                continue;
            }
            Token::Function(_) | Token::ParenthesisBlock => None,
            _ => continue,
        };
        if depth == MAX_DEPTH {
            sink.note("css-too-deep");
            continue;
        }
        let _ = parser.parse_nested_block(|parser| {
            scan_block(css, parser, inner_strings, depth + 1, sink);
            Ok::<_, ParseError<()>>(())
        });
    }
}

/// Internet Explorer's `AlphaImageLoader(src='a.png', sizingMethod='scale')`.
fn scan_image_loader(css: &str, parser: &mut Parser, sink: &mut Sink) -> Result<(), ParseError<()>> {
    while !matches!(parser.next()?, Token::Ident(name) if name.eq_ignore_ascii_case("src")) {}
    parser.expect_delim('=')?;
    parser.skip_whitespace();
    let start = parser.position().byte_index();
    let reference = parser.expect_string_cloned()?;
    sink.add(
        &reference,
        unwrapped(css, start..parser.position().byte_index(), false),
        Use::embed("css/filter"),
    );
    Ok(())
}

/// A token's span without its quotes, or without `url(` and `)`.
fn unwrapped(css: &str, span: Range<usize>, is_url_token: bool) -> Range<usize> {
    let token = &css[span];
    let content = match token.split_once('(') {
        Some((_, rest)) if is_url_token => rest.strip_suffix(')').unwrap_or(rest).trim_ascii(),
        _ => token.trim_matches(['"', '\'']),
    };
    ascii::span_of(content, css)
}
