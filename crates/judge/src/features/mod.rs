//! Boils a response down to hashes, so that "did it bring anything new?" is a set look-up.
//!
//! All that a page shows is kept, apart from what its own address or the calendar explains.

mod dates;
mod earlier;
mod figures;
mod made_up;
mod text;
mod tokens;
pub(crate) mod unseen;

use messor_extract::OWN_LABEL;
use messor_model::{Discovery, Relation, path_and_query};
use url::Url;
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use crate::session_ids::seen_key;
pub(crate) use dates::{Dated, MONTH, YEAR, counter_of};
pub(crate) use earlier::earlier;
pub(crate) use figures::{Figure, LAST_WEEK};
pub use made_up::made_up_name;
pub(crate) use text::{Atom, Run, Text};
pub(crate) use tokens::mix;
pub(crate) use unseen::Unseen;

/// A scripted page with no links and fewer words is an app's shell.
const SHELL_WORDS: usize = 40;
/// So many figures are a page's content.
const TABLE: usize = 8;
/// A label that so many of a page's links share is a button's.
pub(crate) const REPEATED: u8 = 3;

/// What a response says of itself, beside its content.
#[derive(Clone, Copy, Debug, Default)]
pub struct Marks {
    pub has_script: bool,
    pub noindex: bool,
    pub nofollow: bool,
    /// Its `rel=canonical` names another URL.
    pub is_alias: bool,
    /// It has a validator, as files on a disk do.
    pub is_static: bool,
    pub asks_password: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Form {
    Page,
    /// A page that is empty until its scripts have run.
    Shell,
    Data,
    File,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Embed {
    /// Equal on all pages of a template: its folder's shape, and how many like it the page has before.
    pub(crate) place: u32,
    pub(crate) key: u64,
    /// Its path; or only the end of that, which stays the same while a path grows.
    pub(crate) name: u32,
    pub(crate) query: u32,
}

/// What a response brings.
#[derive(Clone, Debug)]
pub struct Features {
    pub(crate) form: Form,
    pub(crate) marks: Marks,
    pub(crate) text: Text,
    pub(crate) embeds: Vec<Embed>,
    pub(crate) unseen: Unseen,
    /// If the page links to itself: how many of its links have that link's label and form.
    pub(crate) own_label_count: usize,
}

impl Features {
    /// Of an HTML page. `text` has a line for each run of visible text, with byte 1 before a link's.
    pub fn of_page(url: &Url, text: &[u8], marks: Marks, found: &[Discovery]) -> Self {
        let text = Text::read(url, text);
        let is_shell =
            marks.has_script && text.words < SHELL_WORDS && !text.runs.iter().any(|run| run.is_link);
        let own = found.iter().find(|found| found.url == *url && !matches!(found.label, 0 | OWN_LABEL));
        // Each filter's "All" leads to the page itself too, or to it with one pair less.
        let pairs_in = |url: &Url| url.query_pairs().count();
        Self {
            form: if is_shell { Form::Shell } else { Form::Page },
            marks,
            text,
            embeds: embeds_among(found),
            unseen: Unseen::default(),
            own_label_count: own.map_or(0, |own| {
                found
                    .iter()
                    .filter(|other| other.label == own.label && pairs_in(&other.url) == pairs_in(url))
                    .count()
            }),
        }
    }

    /// Of JSON, XML, a feed or other text that a server may write anew for each request.
    pub fn of_data(url: &Url, text: &[u8], marks: Marks) -> Self {
        let (mut text, mut unseen) = (Text::read(url, &in_lines(text)), Unseen::default());
        // An answer may have an id and a cursor of its own, however empty it is. They count as a page's ids do.
        let is_id = |figure: &Figure| figure.value == 0;
        if text.figures.iter().filter(|figure| is_id(figure)).count() <= 2 {
            unseen.opaque.extend(text.figures.extract_if(.., |figure| is_id(figure)).map(|id| id.text));
        }
        Self { form: Form::Data, marks, text, embeds: Vec::new(), unseen, own_label_count: 0 }
    }

    pub fn asks_password(&self) -> bool {
        self.marks.asks_password
    }

    /// Equal while a page only changes by a clock or a counter. A table's figures count.
    pub fn gist(&self) -> u32 {
        let figures =
            self.text.figures.iter().filter(|_| self.text.figures.len() >= TABLE).map(|figure| figure.text);
        let words = self.text.runs.iter().filter(|run| run.caption != 0).map(|run| run.wording);
        words.chain(figures).fold(0, |hash, part| mix(hash, part.into())) as u32
    }

    /// Of anything else, by its name and the digest of its content.
    pub fn of_file(url: &Url, digest: &[u8]) -> Self {
        let text = Text::of_wholes([xxh3_64(digest), path_end(url, 2)]);
        Self {
            form: Form::File,
            marks: Marks::default(),
            text,
            embeds: Vec::new(),
            unseen: Unseen::default(),
            own_label_count: 0,
        }
    }
}

fn path_end(url: &Url, segments: usize) -> u64 {
    let names = url.path().trim_end_matches('/').rsplit('/').take(segments);
    names.fold(0, |hash, name| xxh3_64_with_seed(name.as_bytes(), hash))
}

fn embeds_among(found: &[Discovery]) -> Vec<Embed> {
    let mut counts: hashbrown::HashMap<u64, u64> = hashbrown::HashMap::new();
    let embed = |Discovery { url, relative, .. }: &Discovery| {
        let folder = url.path().rsplit_once('/').map_or("", |(folder, _)| folder);
        let letters = folder.bytes().filter(|byte| !byte.is_ascii_digit() && !relative);
        let shape = letters.fold(0, |hash, byte| mix(hash, byte.into()));
        let count = counts.entry(shape).and_modify(|count| *count += 1).or_insert(0);
        Embed {
            place: mix(shape, *count) as u32,
            key: seen_key(url),
            name: path_end(url, if *relative { 1 } else { usize::MAX }) as u32,
            query: xxh3_64(&path_and_query(url).as_bytes()[url.path().len()..]) as u32,
        }
    };
    found.iter().filter(|found| found.relation == Relation::Embed).map(embed).collect()
}

/// JSON with each member in a line of its own, so that a clock among them is told from the rest.
fn in_lines(data: &[u8]) -> Vec<u8> {
    let mut lines = data.to_vec();
    if matches!(data.trim_ascii_start().first(), Some(b'{' | b'[')) {
        let commas = memchr::memchr_iter(b',', data);
        commas
            .filter(|at| data[at + 1..].trim_ascii_start().starts_with(b"\""))
            .for_each(|at| lines[at] = b'\n');
    }
    lines
}
