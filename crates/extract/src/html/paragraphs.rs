//! The text of a page as a reader would read it out, a block at a time.

use encoding_rs::UTF_8;

use super::Source;
use crate::markup::{Syntax, Token, Tokenizer};

/// Elements that do not break a sentence.
const INLINE: &str = "a abbr b bdi bdo big cite code data del dfn em font i img ins kbd mark q s samp small span \
                      strike strong sub sup time tt u var wbr";
const UNSEEN: [&[u8]; 4] = [b"template", b"select", b"datalist", b"svg"];

/// Each has its white space collapsed, and none is empty.
pub fn paragraphs(html: &str) -> Vec<String> {
    let source = Source { bytes: html.as_bytes(), encoding: UTF_8, syntax: Syntax::Html };
    let mut tokens = Tokenizer::new(source.bytes, Syntax::Html);
    let (mut all, mut open, mut unseen) = (Vec::new(), String::new(), 0_usize);
    let mut close = |open: &mut String| {
        let words = open.split_whitespace().collect::<Vec<_>>().join(" ");
        all.extend((!words.is_empty()).then_some(words));
        open.clear();
    };
    while let Some(token) = tokens.next() {
        let name = match token {
            Token::Start(tag) => {
                unseen += usize::from(UNSEEN.contains(&&*tag.name) && !tag.is_empty);
                tag.name
            }
            Token::End(name) => {
                unseen = unseen.saturating_sub(usize::from(UNSEEN.contains(&&*name)));
                name
            }
            Token::Text(span) if unseen == 0 => {
                open += source.text(span).trim_start_matches('\u{feff}');
                continue;
            }
            _ => continue,
        };
        if !INLINE.split(' ').any(|inline| inline.as_bytes() == &*name) {
            close(&mut open);
        }
    }
    close(&mut open);
    all
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn inline_markup_joins_and_blocks_part() {
        let html = "<title>T</title><script>no</script><p>One <b>t</b>wo &amp;\n three<br>four<select><option>no</select>";
        assert_eq!(paragraphs(html), ["T", "One two & three", "four"]);
    }
}
