//! Parts a page's text into its content and its menus.

use foldhash::{HashMap, HashSet};
use url::Url;

use super::{Prose, add_line, add_words};
use crate::markup::{Name, Syntax, Token, Tokenizer};

const LONGEST_TITLE: usize = 500;
const LONGEST_LABEL: usize = 300;
const LONGEST_TERM: usize = 200;
const MOST_LINKS: usize = 20_000;
const LONGEST_ADDRESS: usize = 2048;
/// Roles, ids and classes.
const MENU_NAMES: [&str; 16] = [
    "navigation",
    "banner",
    "contentinfo",
    "complementary",
    "menu",
    "menubar",
    "nav",
    "navbar",
    "mainmenu",
    "sidebar",
    "footer",
    "site-footer",
    "site-header",
    "breadcrumb",
    "breadcrumbs",
    "toc",
];

/// An element that is open, with how many of its name are.
#[derive(Default)]
struct Within(Option<(Name, u32)>);

impl Within {
    fn open(&mut self, name: Name, begins: impl FnOnce() -> bool) {
        match &mut self.0 {
            Some((own, depth)) => *depth += u32::from(*own == name),
            None => self.0 = begins().then_some((name, 1)),
        }
    }

    fn close(&mut self, name: Name) {
        self.0.take_if(|(own, depth)| {
            *depth -= u32::from(*own == name);
            *depth == 0
        });
    }
}

#[derive(Default)]
struct Reader<'a> {
    prose: Prose,
    block: String,
    /// Whether the block has a letter or a digit outside links.
    has_own_words: bool,
    /// Within the small signs that say how a word is read, which would part it. Their end tag is optional.
    is_in_ruby_text: bool,
    /// The open element that sets a term apart, and where in the block that starts.
    term: Option<(Name, usize)>,
    /// Whether the table's row has had no text yet.
    is_row_new: bool,
    menu: Within,
    unseen: Within,
    /// The element that the block belongs to, if that gives it a part of its own.
    part: Option<Part>,
    link: Option<(&'a str, String)>,
    /// The number of pictures before the open figure, and its caption.
    figure: Option<(usize, String)>,
    links: Vec<(&'a str, String)>,
    pictures: Vec<(&'a str, String)>,
    base: Option<&'a str>,
}

#[derive(Clone, Copy, PartialEq)]
enum Part {
    Title,
    Heading,
    Caption,
}

fn part_of(name: &[u8]) -> Option<Part> {
    match name {
        b"title" => Some(Part::Title),
        [b'h', b'1'..=b'6'] | b"dt" => Some(Part::Heading),
        b"figcaption" => Some(Part::Caption),
        _ => None,
    }
}

#[rustfmt::skip]
fn is_inline(name: &[u8]) -> bool {
    matches!(
        name,
        b"a" | b"abbr" | b"acronym" | b"b" | b"bdi" | b"bdo" | b"big" | b"cite" | b"code" | b"data" | b"del" | b"dfn" | b"em" | b"font"
            | b"i" | b"img" | b"ins" | b"kbd" | b"mark" | b"nobr" | b"q" | b"s" | b"samp" | b"small" | b"span" | b"strike"
            | b"strong" | b"sub" | b"sup" | b"time" | b"tt" | b"u" | b"var" | b"wbr"
    )
}

fn label(text: &str) -> String {
    let mut label = String::new();
    add_words(&mut label, text, LONGEST_LABEL);
    label
}

impl<'a> Reader<'a> {
    fn text(&mut self, text: &str) {
        if self.is_in_ruby_text {
            return;
        }
        self.block += text;
        match &mut self.link {
            Some((_, label)) if label.len() < 4 * LONGEST_LABEL => *label += text,
            Some(_) => {}
            None => self.has_own_words = self.has_own_words || text.chars().any(char::is_alphanumeric),
        }
    }

    fn end_term(&mut self, start: usize) {
        if self.menu.0.is_none() && self.block.len() - start <= LONGEST_TERM {
            add_line(&mut self.prose.terms, &self.block[start..]);
        }
    }

    fn end_block(&mut self) {
        (self.is_in_ruby_text, self.term) = (false, None);
        if self.is_row_new && !self.block.trim_ascii().is_empty() {
            self.is_row_new = false;
            if self.has_own_words {
                self.end_term(0);
            }
        }
        let (Prose { title, headings, main, menus, .. }, block) = (&mut self.prose, &self.block);
        self.link
            .iter_mut()
            .filter(|(_, label)| label.len() < 4 * LONGEST_LABEL)
            .for_each(|(_, label)| label.push(' '));
        match self.part {
            _ if block.trim_ascii().is_empty() => {}
            Some(Part::Title) if title.is_empty() => add_words(title, block, LONGEST_TITLE),
            Some(Part::Heading) if self.menu.0.is_none() && self.has_own_words => {
                add_line(headings, block);
                add_line(main, block);
            }
            Some(Part::Caption) if let Some((_, caption)) = &mut self.figure => {
                add_line(caption, block);
                add_line(main, block);
            }
            _ => add_line(if self.menu.0.is_none() && self.has_own_words { main } else { menus }, block),
        }
        self.block.clear();
        self.has_own_words = false;
    }

    fn end_link(&mut self) {
        let link = self.link.take().filter(|_| self.links.len() < MOST_LINKS);
        self.links.extend(link.map(|(address, text)| (address, label(&text))));
    }

    fn open(&mut self, name: Name, value: impl Fn(&str) -> Option<&'a str>) {
        match &*name {
            b"a" => {
                self.end_link();
                let address = value("href").and_then(|address| address.split('#').next());
                self.link =
                    address.filter(|address| !address.is_empty()).map(|address| (address, String::new()));
            }
            b"img" if self.pictures.len() < MOST_LINKS => {
                let words = htmlize::unescape_attribute(
                    value("alt").filter(|alt| !alt.is_empty()).or(value("title")).unwrap_or_default(),
                );
                self.link
                    .iter_mut()
                    .filter(|(_, text)| text.len() < LONGEST_LABEL)
                    .for_each(|(_, text)| *text += &format!(" {words} "));
                add_line(&mut self.prose.menus, &words);
                let first_of_set =
                    || value("srcset")?.split_ascii_whitespace().next().map(|it| it.trim_end_matches(','));
                let source = value("data-src").or(value("src")).or_else(first_of_set);
                self.pictures.extend(source.map(|source| (source, label(&words))));
            }
            b"meta" if value("name").is_some_and(|name| name.eq_ignore_ascii_case("description")) => {
                add_line(
                    &mut self.prose.menus,
                    &htmlize::unescape_attribute(value("content").unwrap_or_default()),
                );
            }
            part @ (b"ruby" | b"rb" | b"rt" | b"rp") => self.is_in_ruby_text = matches!(part, b"rt" | b"rp"),
            inline if is_inline(inline) => {
                let is_emphasis = matches!(inline, b"b" | b"dfn" | b"em" | b"i" | b"strong");
                let leads = || {
                    matches!(inline, b"code" | b"kbd" | b"tt")
                        && !self.is_row_new
                        && self.block.trim_ascii().is_empty()
                };
                if self.term.is_none()
                    && self.link.is_none()
                    && self.part.is_none()
                    && (is_emphasis || leads())
                {
                    self.term = Some((name, self.block.len()));
                }
            }
            other => {
                self.end_block();
                self.part = if other == b"br" {
                    self.part
                } else {
                    part_of(other).or(self.part.filter(|part| *part == Part::Caption))
                };
                match other {
                    b"html" if self.prose.lang.is_empty() => {
                        self.prose.lang = value("lang").unwrap_or_default().into()
                    }
                    b"tr" => self.is_row_new = true,
                    b"base" => self.base = self.base.or(value("href")),
                    b"figure" => self.figure = Some((self.pictures.len(), String::new())),
                    _ => {}
                }
                self.menu.open(name, || match other {
                    b"nav" | b"footer" | b"aside" => true,
                    b"div" | b"ul" | b"header" | b"section" | b"table" => {
                        let mut names = ["role", "id", "class"]
                            .into_iter()
                            .filter_map(&value)
                            .flat_map(str::split_ascii_whitespace);
                        names.any(|name| MENU_NAMES.iter().any(|known| known.eq_ignore_ascii_case(name)))
                    }
                    _ => false,
                });
                // A wrapper may be named for its menu.
                if other == b"main" || other == b"h1" && self.prose.main.is_empty() {
                    self.menu.0 = None;
                }
            }
        }
    }

    fn close(&mut self, name: Name) {
        if *name == *b"a" {
            return self.end_link();
        } else if matches!(&*name, b"ruby" | b"rb" | b"rt" | b"rp") {
            self.is_in_ruby_text = false;
            return;
        } else if is_inline(&name) {
            if let Some((_, start)) = self.term.take_if(|(own, _)| *own == name) {
                self.end_term(start);
            }
            return;
        }
        self.end_block();
        self.is_row_new &= *name != *b"tr";
        self.menu.close(name);
        self.part.take_if(|part| *part != Part::Caption || matches!(&*name, b"figcaption" | b"figure"));
        if let Some((first, caption)) = self.figure.take_if(|_| *name == *b"figure") {
            let caption = label(&caption);
            self.pictures[first..].iter_mut().filter(|(_, alt)| *alt != caption).for_each(|(_, alt)| {
                *alt = format!("{caption} {alt}").trim().to_owned();
            });
        }
    }

    fn finish(mut self, own: &Url) -> Prose {
        self.end_link();
        self.end_block();
        let base = self.base.filter(|base| base.len() < LONGEST_ADDRESS).and_then(|base| own.join(base).ok());
        let (mut urls, mut met) = (HashMap::<&str, Option<Url>>::default(), HashSet::default());
        let mut resolve = |(address, text): &(&'a str, String)| {
            let url = urls.entry(address).or_insert_with(|| {
                let address =
                    (address.len() < LONGEST_ADDRESS).then(|| htmlize::unescape_attribute(*address))?;
                base.as_ref()
                    .unwrap_or(own)
                    .join(&address)
                    .ok()
                    .filter(|url| url.scheme().starts_with("http") && url != own)
            });
            Some((url.clone()?, text.clone()))
        };
        self.prose.links =
            self.links.iter().filter(|link| met.insert(*link)).filter_map(&mut resolve).collect();
        self.prose.pictures =
            self.pictures.iter().filter(|(_, words)| !words.is_empty()).filter_map(resolve).collect();
        self.prose
    }
}

pub(super) fn read(url: &Url, html: &str) -> Prose {
    let (mut tokens, mut reader) = (Tokenizer::new(html.as_bytes(), Syntax::Html), Reader::default());
    // A drawing's labels and a drop-down's choices are shown, although all else around them is not.
    let (mut is_in_label, mut label) = (false, String::new());
    while let Some(token) = tokens.next() {
        match token {
            Token::Start(tag) => {
                let is_shown = reader.unseen.0.is_some_and(|(name, _)| *name != *b"template");
                is_in_label = is_shown && matches!(&*tag.name, b"text" | b"tspan" | b"option");
                // A span with no place of its own goes on with the word before it.
                let is_placed = || ["x", "y", "dy"].iter().any(|name| tokens.attribute(name).is_some());
                if !label.is_empty() && (*tag.name != *b"tspan" || is_placed()) {
                    add_line(&mut reader.prose.menus, &std::mem::take(&mut label));
                }
                let is_unseen =
                    || matches!(&*tag.name, b"template" | b"select" | b"datalist" | b"svg" | b"textarea");
                if !tag.is_empty {
                    reader.unseen.open(tag.name, is_unseen);
                }
                if reader.unseen.0.is_none() {
                    reader.open(tag.name, |name| html.get(tokens.attribute(name)?));
                }
            }
            Token::End(name) if reader.unseen.0.is_some() => reader.unseen.close(name),
            Token::End(name) => reader.close(name),
            Token::Text(span) if reader.unseen.0.is_none() => {
                reader.text(&htmlize::unescape(html.get(span).unwrap_or_default()))
            }
            Token::Text(span) if is_in_label => {
                label += &htmlize::unescape(html.get(span).unwrap_or_default())
            }
            _ => {}
        }
    }
    add_line(&mut reader.prose.menus, &label);
    reader.finish(url)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn content_menus_links_and_pictures_are_kept_apart() {
        let html = "<html lang=da><title>T &amp; U</title><div class='x menu'><div>Home</div>Shop</div><script>no</script>\
            <h2>He<b>ad</b></h2><p>See <a href='b#c'>the\n other</a>.<li><a href=b>the other</a></li><select><option>Pick</select>\
            <figure><img src=p.gif alt=Owl><figcaption><p>At night</figcaption></figure><ruby>e<rt>x</rt>n<rt>y</ruby>d";
        let prose = read(&"http://a.test/a".parse().unwrap(), html);
        assert_eq!([&prose.lang, &prose.title, &prose.headings], ["da", "T & U", "Head\n"]);
        assert_eq!(
            [&prose.main, &prose.menus],
            ["Head\nSee the other.\nAt night\nend\n", "Home\nShop\nthe other\nPick\nOwl\n"]
        );
        assert_eq!(prose.links.last().map(|(url, text)| (url.path(), &**text)), Some(("/b", "the other")));
        assert_eq!(prose.pictures[0].1, "At night Owl");
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: proptest::test_runner::RngSeed::Fixed(1), ..ProptestConfig::default() })]
        #[test]
        fn no_markup_hides_the_text_before_it(html in "(</?(a|nav|figure|figcaption|img|h1|svg|title)( (href|src|alt)=é)?/?>|é |&#|<){0,30}") {
            let prose = read(&"http://a.test/".parse().unwrap(), &format!("<p>first</p>{html}"));
            prop_assert!(prose.main.starts_with("first\n"));
        }
    }
}
