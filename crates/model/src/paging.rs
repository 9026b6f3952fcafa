//! Tells a request that asks for a further page from one that could change something, by its programmers' words.
//! One that is not plainly a pager's is taken for none.

use crate::acts::may_name_an_act;
use crate::words::{is_listed, words_in};

const PAGE_NUMBERS: &str = "page paged pageno pagenum pagenumber pageindex pagenr currentpage p \
    pagina sayfa seite strona";
const OFFSETS: &str = "offset start limitstart skip from";
const CURSORS: &str = "cursor after pagetoken nextpagetoken continuation";
/// Fields that only shape a list.
const SHAPES: &str = "size pagesize perpage limit count rows first sort sortby order orderby dir lang locale category cat \
    tag type year q search filter nonce token csrf csrftoken csrfmiddlewaretoken authenticitytoken";
/// Fields that name what a server is to do, and words in such names.
const OPERATIONS: &str = "action act op do cmd task method operationname";
const STEPS: &str = "more loadmore next pager paging paginate pagination infinite";
const READS: &str = "load list get fetch search query filter results";
const VIEWS: &str = "browse detail display index show view";
/// Beside those that name an act in a GET too.
const CHANGES: &str = "create mutation remove request save send set update";
/// What else a click on a number may do.
const VERDICTS: &str = "rating stars submit";
/// Words in the names of buttons, such as ASP.NET's.
const CONTROLS: &str = "lnk btn lb lbtn link button ctl hl ibtn img page prev previous last go to load show";
/// The fields by which ASP.NET and Jakarta Faces name the control that was worked, and those that hold a page's state.
const TARGETS: &str = "eventtarget javaxfacessource jakartafacessource";
const STATES: &str = "viewstate javaxfacesviewstate jakartafacesviewstate";
/// A larger one is a time.
const LARGEST_OFFSET: u32 = 1_000_000;

/// Without digits, which tell a form's controls apart.
fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| c.is_ascii_digit()).flat_map(words_in)
}

pub fn names_a_read(text: &str) -> bool {
    has_any(text, READS)
}

fn names_a_change(text: &str) -> bool {
    words(text).any(|word| is_listed(word, CHANGES) || may_name_an_act(word))
}

fn has_any(text: &str, list: &str) -> bool {
    words(text).any(|word| is_listed(word, list))
}

/// By its letters alone.
fn is_one_of(name: &str, list: &str) -> bool {
    is_listed(&String::from_iter(words(name)), list)
}

/// For a control that is named with those around it, as `top$lnkNext` is.
fn names_a_pagers_control(name: &str) -> bool {
    let own = name.rsplit(['$', ':']).next().unwrap_or_default();
    let is_plain = words(own).all(|word| is_listed(word, STEPS) || is_listed(word, CONTROLS));
    is_plain && (has_any(own, "next more page") || has_any(name, "pager paging"))
}

/// What a page would send a POST for. The numbers are the ids of their gaps.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum UnsentPost {
    FurtherPage = 2,
    /// Before any click.
    OwnContent = 3,
    /// What a reader picks from a drop-down, or a download.
    Choice = 4,
}

/// What a form or a script would send.
#[derive(Clone, Copy, Debug)]
pub struct Submission<'a> {
    pub path: &'a str,
    /// Names and values. A button's come last.
    pub fields: &'a [(&'a str, &'a str)],
    /// Whether the click was on a number or an arrow.
    pub is_at_pager: bool,
    /// Whether it goes to the page that sends it.
    pub returns: bool,
}

impl Submission<'_> {
    pub fn asks_for_a_page(&self) -> bool {
        if self.value_of(TARGETS).or(self.value_of(STATES)).is_some() {
            return self.is_a_pagers_postback();
        }
        if let Some(graphql) = self.graphql() {
            return self.goes_on() && !has_any(graphql, "mutation");
        }
        let operation = self.operation();
        let is_about_one_thing = self.folders().nth(1).is_some_and(|id| id.parse::<u64>().is_ok());
        let only_shapes = self
            .names()
            .all(|name| [PAGE_NUMBERS, OFFSETS, CURSORS, SHAPES].iter().any(|list| is_one_of(name, list)));
        !names_a_change(operation)
            && (has_any(operation, STEPS)
                || self.goes_on() && (names_a_read(operation) || only_shapes && !is_about_one_thing)
                || self.turns_its_own_page())
    }

    /// Whether it is named as one that fetches something, and changes nothing.
    pub fn only_reads(&self) -> bool {
        match self.graphql() {
            Some(graphql) => !has_any(graphql, "mutation"),
            None => names_a_read(self.operation()) && !names_a_change(self.operation()),
        }
    }

    /// The whole form is sent, whichever control was worked.
    fn is_a_pagers_postback(&self) -> bool {
        let argument = self.value_of("eventargument").unwrap_or_default();
        let target = self.value_of(TARGETS).filter(|target| !target.is_empty());
        let target = target.or(self.button()).unwrap_or_default();
        argument.starts_with("Page$")
            || self.names().any(|name| name.strip_prefix(target) == Some("_pagination"))
            || names_a_pagers_control(target)
            || self.is_at_pager
                && argument.is_empty()
                && !names_a_change(target)
                && !has_any(target, VERDICTS)
    }

    /// Whether a field is named as a change is, or orders something other than reading.
    pub fn may_act(&self) -> bool {
        let orders = |order: &str| {
            !order.is_empty() && !names_a_read(order) && !has_any(order, STEPS) && !has_any(order, VIEWS)
        };
        self.value_of(OPERATIONS).is_some_and(orders)
            || self.names().any(|name| names_a_change(name) || has_any(name, VERDICTS))
    }

    /// A list's form sends its search and its filters along, under any names. A booking has a "Next" too, but counts no pages.
    fn turns_its_own_page(&self) -> bool {
        let counts =
            || [PAGE_NUMBERS, OFFSETS, "cur current"].iter().any(|list| self.value_of(list).is_some());
        let is_next = self.button().is_some_and(|name| has_any(name, STEPS)) && counts();
        let is_numbered = self.is_at_pager || self.button().is_some_and(|name| is_one_of(name, PAGE_NUMBERS));
        self.returns && (is_numbered && self.goes_on() || is_next) && !self.may_act()
    }

    /// Its name. A field that is empty or holds a path is rather the way back.
    fn button(&self) -> Option<&str> {
        let (name, _) = self.fields.last().filter(|(_, value)| !value.is_empty() && !value.contains('/'))?;
        Some(name.strip_suffix(".y").unwrap_or(name))
    }

    fn goes_on(&self) -> bool {
        let number_of = |names| self.value_of(names).and_then(|value| value.parse().ok()).unwrap_or(0_u32);
        number_of(PAGE_NUMBERS) > 1
            || (1..LARGEST_OFFSET).contains(&number_of(OFFSETS))
            || self.value_of(CURSORS).is_some_and(|cursor| !matches!(cursor, "" | "null"))
    }

    fn graphql(&self) -> Option<&str> {
        self.value_of("query").filter(|query| query.contains('{'))
    }

    fn operation(&self) -> &str {
        self.value_of(OPERATIONS).or(self.folders().next()).unwrap_or_default()
    }

    /// From the last.
    fn folders(&self) -> impl Iterator<Item = &str> {
        self.path.trim_end_matches('/').rsplit('/')
    }

    fn names(&self) -> impl Iterator<Item = &str> {
        self.fields.iter().map(|(name, _)| *name)
    }

    fn value_of(&self, names: &str) -> Option<&str> {
        self.fields.iter().find(|(name, _)| is_one_of(name, names)).map(|(_, value)| *value)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// As it is after any click, after one on a number, and when that goes to its own page.
    fn verdicts(query: &str) -> [bool; 3] {
        let fields = Vec::from_iter(query.split('&').filter_map(|pair| pair.split_once('=')));
        [(false, false), (true, false), (true, true)].map(|(is_at_pager, returns)| {
            Submission { path: "/ajax", fields: &fields, is_at_pager, returns }.asks_for_a_page()
        })
    }

    #[test]
    fn only_a_pagers_fields_are_taken_for_one() {
        let (always, never) = ([true; 3], [false; 3]);
        for (query, expected) in [
            ("action=load_more&cat=4", always),
            ("action=list&paged=3&order=DESC", always),
            ("__EVENTTARGET=grid&__EVENTARGUMENT=Page$2&email=", always),
            ("__EVENTTARGET=top$lnkNext&__EVENTARGUMENT=", always),
            ("__EVENTTARGET=&__VIEWSTATE=x&top$btnNext=Next", always),
            ("__VIEWSTATE=x&top$imgNext.x=0&top$imgNext.y=0", always),
            ("__EVENTTARGET=main$lbSonraki&__EVENTARGUMENT=", [false, true, true]),
            ("javax.faces.source=f:t&f:t_pagination=true&f:t_first=20&javax.faces.ViewState=x", always),
            ("jakarta.faces.ViewState=x&f:j_idt20:1:j_idt21=f:j_idt20:1:j_idt21", [false, true, true]),
            ("javax.faces.ViewState=x&f:delete=f:delete", never),
            ("keyword=&board=7&pageIndex=2", [false, false, true]),
            ("cur=1&next=Next", [false, false, true]),
            ("__EVENTTARGET=&pager$txtPage=2&btnDelete=1", never),
            ("__EVENTTARGET=grid&__EVENTARGUMENT=Delete$2&page=2", never),
            ("__EVENTTARGET=main$lnkAddToCart&__EVENTARGUMENT=", never),
            ("__EVENTTARGET=rating$ctl03&__EVENTARGUMENT=", never),
            ("action=follow&user=4&next=/", never),
            ("user=&next=", never),
            ("event=9&adults=1&next=1", never),
            ("op=comprar&prod=5&page=2", never),
            ("action=like&page=12", never),
            ("page=2&stars=4", never),
            ("do=addToCart&from=3", never),
            ("page=/about", never),
            ("id=7", never),
        ] {
            assert_eq!(verdicts(query), expected, "{query}");
        }
        assert!(!verdicts("__EVENTTARGET=top$lnkRecommendPage&__EVENTARGUMENT=")[0]);
    }
}
