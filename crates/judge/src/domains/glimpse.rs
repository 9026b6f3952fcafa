//! Boils a page down to what can be held against the pages of other sites.

use memchr::memmem;
use messor_extract::PageSummary;
use messor_model::{Discovery, Relation, path_and_query, site_name};
use percent_encoding::percent_decode_str;
use url::Url;
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use super::names::{TELLING, is_letter, label_of, letters};
use crate::family;
use crate::features::mix;

const LINK_MARK: u8 = 1;
/// The letters of a page that stands in for a site: a sentence at least, and no more than a screen or two.
const STAND_IN: std::ops::Range<usize> = 16..4000;
pub(super) const MOST_PHRASES: usize = 24;
const MOST_READ: usize = 32 << 10;
const PAGE_ENDINGS: [&str; 9] = ["htm", "html", "shtml", "xhtml", "php", "asp", "aspx", "jsp", "cgi"];

#[derive(Clone, Debug, Default)]
pub struct Glimpse {
    /// Equal only for the same text, links and embeds, apart from hosts' names.
    pub(super) print: u64,
    /// Equal for pages that differ only in their names, their addresses, their figures and their links.
    pub(super) template: u64,
    /// The figures outside its links.
    pub(super) figures: u64,
    /// Its first runs of text outside links, without its names.
    pub(super) phrases: Vec<u32>,
    /// The number and the shapes of its links within its site.
    pub(super) link_count: u32,
    pub(super) link_shapes: u32,
    /// The other sites that it links to; 0 if there are none.
    pub(super) other_sites: u32,
    /// Whether it could stand in for a site that is not there.
    pub(super) is_small: bool,
    pub(super) links_to_files: bool,
    /// Whether it shows its host's name; and whether it shows the registered name apart from that, as a firm does.
    pub(super) shows_host: bool,
    pub(super) shows_label: bool,
    /// The site whose page of the same path its `rel=canonical` names.
    pub(super) canonical: Option<Box<str>>,
}

fn without(text: Vec<u8>, part: &[u8]) -> Vec<u8> {
    let (mut rest, mut copied) = (Vec::new(), 0);
    for at in memmem::find_iter(&text, part) {
        rest.extend_from_slice(&text[copied..at]);
        copied = at + part.len();
    }
    if copied == 0 { text } else { [&rest, &text[copied..]].concat() }
}

/// An alias may show its own name, or the main site's.
fn without_hosts(text: &[u8]) -> Vec<u8> {
    let is_of_host = |byte: &u8| byte.is_ascii_alphanumeric() || b".-@".contains(byte);
    let (mut rest, mut copied) = (Vec::with_capacity(text.len()), 0);
    for dot in
        memchr::memchr_iter(b'.', text).filter(|dot| text.get(dot + 1).is_some_and(u8::is_ascii_lowercase))
    {
        if dot >= copied {
            let start = dot - text[copied..dot].iter().rev().take_while(|byte| is_of_host(byte)).count();
            let end = dot + text[dot..].iter().take_while(|byte| is_of_host(byte)).count();
            let is_host = start < dot && !text[start..end].contains(&b'@');
            rest.extend_from_slice(&text[copied..if is_host { start } else { end }]);
            copied = end;
        }
    }
    rest.extend_from_slice(&text[copied..]);
    rest
}

pub fn is_file(url: &Url) -> bool {
    let name = url.path().rsplit('/').next().unwrap_or_default();
    let is_ending = |ending: &str| (2..=4).contains(&ending.len()) && ending.starts_with(char::is_alphabetic);
    name.rsplit_once('.').is_some_and(|(_, ending)| {
        is_ending(ending) && !PAGE_ENDINGS.iter().any(|page| page.eq_ignore_ascii_case(ending))
    })
}

/// The words that a page may only be repeating, the longest first.
fn echoes_of(url: &Url) -> Vec<Vec<u8>> {
    let site = site_name(url);
    let spelled = idna::domain_to_unicode(site).0;
    let first_label = site.split('.').next().unwrap_or_default();
    let names =
        [url.host_str().unwrap_or_default(), site, &spelled, label_of(site), label_of(&spelled), first_label];
    let mut echoes: Vec<Vec<u8>> = names.iter().map(|name| letters(name.as_bytes()).collect()).collect();
    echoes.retain(|name| name.len() >= TELLING);
    echoes.sort_by_key(|name| std::cmp::Reverse(name.len()));
    echoes
}

impl Glimpse {
    pub fn of(url: &Url, page: &PageSummary, found: &[Discovery]) -> Self {
        let site = site_name(url);
        let canonical = page.canonical.as_ref().filter(|other| path_and_query(other) == path_and_query(url));
        let mut glimpse =
            Self { canonical: canonical.map(|other| site_name(other).into()), ..Self::default() };

        glimpse.shows_host = memmem::find(&page.text, site.as_bytes()).is_some();
        let mut text = without_hosts(&page.text);
        if canonical.is_some() {
            // It says which site it is, so a clock need not keep it from matching.
            text.retain(|byte| !byte.is_ascii_digit());
        }
        glimpse.print = xxh3_64(&text);
        let label: Vec<u8> = letters(label_of(site).as_bytes()).collect();
        glimpse.shows_label = label.len() >= TELLING
            && memmem::find(&letters(&text[..text.len().min(MOST_READ)]).collect::<Vec<_>>(), &label)
                .is_some();

        let echoes = echoes_of(url);
        let mut wording = glimpse.read_wording(url, &page.text, &echoes);
        wording = echoes.iter().fold(wording, |rest, name| without(rest, name));
        // An app's shell has a script, and neither words nor links.
        let has_links = page.text.contains(&LINK_MARK);
        glimpse.is_small =
            STAND_IN.contains(&wording.len()) && (has_links || !page.has_script || glimpse.shows_host);
        glimpse.template = xxh3_64(&wording);
        glimpse.read_links(site, found, &echoes);
        glimpse
    }

    pub fn phrases(&self) -> &[u32] {
        &self.phrases
    }

    /// The letters outside its links, without the words of its address. Notes its figures on the way.
    fn read_wording(&mut self, url: &Url, text: &[u8], echoes: &[Vec<u8>]) -> Vec<u8> {
        let address = percent_decode_str(path_and_query(url)).collect::<Vec<u8>>();
        let in_address: Vec<&[u8]> =
            address.split(|byte| !is_letter(*byte)).filter(|word| !word.is_empty()).take(32).collect();
        let runs = text[..text.len().min(MOST_READ)].split(|&byte| byte == b'\n');
        let mut wording = Vec::new();
        for run in runs.filter(|run| run.first() != Some(&LINK_MARK)) {
            let is_echo = |word: &[u8]| in_address.iter().any(|own| own.eq_ignore_ascii_case(word));
            let start = wording.len();
            wording
                .extend(run.split(|byte| !is_letter(*byte)).filter(|word| !is_echo(word)).flat_map(letters));
            if self.phrases.len() < MOST_PHRASES {
                let phrase = echoes.iter().fold(wording[start..].to_vec(), |rest, name| without(rest, name));
                self.phrases.extend((phrase.len() >= TELLING).then(|| xxh3_64(&phrase) as u32));
            }
            for figure in run.split(|byte| !byte.is_ascii_digit()).filter(|figure| !figure.is_empty()) {
                if memmem::find(url.as_str().as_bytes(), figure).is_none() {
                    self.figures = xxh3_64_with_seed(figure, self.figures);
                }
            }
        }
        wording
    }

    fn read_links(&mut self, site: &str, found: &[Discovery], echoes: &[Vec<u8>]) {
        let canonical = self.canonical.clone();
        let (mut named, mut shapes) = (Vec::new(), Vec::new());
        for Discovery { url, relation, label, .. } in found {
            let is_own = site_name(url) == site || Some(site_name(url)) == canonical.as_deref();
            match relation {
                Relation::Embed => {
                    let path = echoes
                        .iter()
                        .fold(letters(url.path().as_bytes()).collect(), |rest, name| without(rest, name));
                    self.template = xxh3_64_with_seed(&path, self.template);
                    named.push(xxh3_64(url.path().as_bytes()));
                }
                Relation::Link if *label == 0 => {}
                Relation::Link if is_own => {
                    self.link_count += 1;
                    self.links_to_files |= is_file(url);
                    shapes.push(xxh3_64(family::name(url, false).as_bytes()));
                    named.push(xxh3_64(path_and_query(url).as_bytes()));
                }
                Relation::Link => {
                    self.other_sites =
                        xxh3_64_with_seed(site_name(url).as_bytes(), self.other_sites.into()) as u32 | 1;
                }
                _ => {}
            }
        }
        // A page may name one URL under both its names, and then has it once under one of them.
        let as_set = |mut hashes: Vec<u64>, seed: u64| {
            hashes.sort_unstable();
            hashes.dedup();
            hashes.into_iter().fold(seed, mix)
        };
        self.print = as_set(named, self.print);
        self.link_shapes = as_set(shapes, self.link_count.into()) as u32;
    }
}
