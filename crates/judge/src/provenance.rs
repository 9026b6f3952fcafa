//! What the rules know of how a harvest came to a URL.

use messor_model::{Role, Want};

use crate::family::{has_digit, last_name, parameters};

const MOST_PAIRS: usize = 16;

/// What the rules know of a link and of the page that has it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Lineage {
    /// The kinds of that page and of the last one before it of another kind. They get the credit for it.
    pub(crate) sources: [u32; 2],
    /// The kind that it was taken for when its turn came; 0 before.
    pub(crate) kind: u32,
    pub(crate) label: u32,
    /// The pages in a row that led here and brought less than a sentence.
    pub(crate) thin_pages: u8,
    /// How often the query has grown on the way here, with the path the same; 2 for a list in its address that has.
    pub(crate) narrowings: u8,
    /// How often more than a number has changed in the address, on the way through those pages.
    pub(crate) detours: u8,
    /// Whether the page brought next to nothing.
    pub(crate) from_barren: bool,
    /// Whether the page was an action's, or a view that its site marks as such.
    pub(crate) from_view: bool,
    pub(crate) out_of_soft_404: bool,
    /// Whether the page was weighed before any noise was known of its family.
    pub(crate) from_unchecked: bool,
    pub(crate) is_sidelined: bool,
    /// Whether it is a further member of a family that names its own, and not an item of a list.
    pub(crate) is_bred: bool,
    /// Whether it is a neighbour or an item of a thin page that is real, or that names what is likely to be.
    pub(crate) is_neighbour: bool,
    /// Whether a sitemap or a feed names it.
    pub(crate) is_listed: bool,
    /// Whether it was queued under [`crate::released_key`].
    pub has_released_key: bool,
}

/// How good a case a link makes for its URL. A better one gets the URL a new hearing.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Backing {
    Doubtful,
    #[default]
    Linked,
    Listed,
}

impl Lineage {
    /// For a URL that is fetched whatever its like have brought.
    pub fn listed() -> Self {
        Self { is_listed: true, ..Self::default() }
    }

    /// For a page that is fetched again after this link. If it is real now, the link gets the credit.
    pub fn after_answer(self) -> Self {
        Self { sources: [self.kind, 0], from_barren: true, ..Self::default() }
    }

    /// Whether the page that has the link brought next to nothing.
    pub fn is_from_barren(self) -> bool {
        self.from_barren
    }

    pub fn backing(self) -> Backing {
        match self {
            Self { is_listed: true, .. } => Backing::Listed,
            _ if self.is_bred && !self.is_neighbour
                || self.is_sidelined
                || self.from_view
                || self.out_of_soft_404 =>
            {
                Backing::Doubtful
            }
            _ => Backing::Linked,
        }
    }

    /// Whether it leads to a list under several filters or sort orders.
    pub(crate) fn is_selection(self) -> bool {
        self.narrowings > 1
    }

    /// Whether no reader sees the link, as with a page's other formats in its head.
    pub(crate) fn is_unseen(self) -> bool {
        self.label == 0 && self.is_sidelined
    }

    /// For the target of a redirect, which is judged in its source's place.
    pub fn redirected(self) -> Self {
        Self { has_released_key: false, ..self }
    }
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Provenance<'a> {
    pub want: Want,
    /// The URL that named it.
    pub via: &'a str,
    pub role: Role,
    /// Those that led straight here.
    pub redirects: usize,
    /// Whether it will not work for long, or has been asked for before.
    pub is_urgent: bool,
    pub lineage: Lineage,
}

pub(crate) fn is_step(page: &str, url: &url::Url) -> bool {
    let is_kept = |byte: &u8| !byte.is_ascii_digit() && *byte != b'-';
    page.bytes().filter(is_kept).eq(url.as_str().bytes().filter(is_kept))
}

fn pairs(query: &str) -> impl Iterator<Item = &str> {
    query.split(['&', ';']).filter(|pair| !pair.is_empty()).take(MOST_PAIRS)
}

fn items(value: &str) -> impl Iterator<Item = &str> {
    value.split([',', '.', '|']).filter(|item| !item.is_empty())
}

fn has_pair(url: &url::Url, pair: &str) -> bool {
    url.query().unwrap_or_default().split(['&', ';']).any(|own| own == pair)
}

impl Provenance<'_> {
    pub(crate) fn is_redirected(&self) -> bool {
        self.redirects > 0
    }

    /// Whether it is a picture that no reader sees, on a page that is a view of another.
    pub(crate) fn is_counter(&self) -> bool {
        self.want == Want::Embed && self.lineage.is_sidelined && self.lineage.from_view
    }

    fn earlier_pairs(&self) -> impl Iterator<Item = &str> {
        pairs(self.via.split_once('?').map_or("", |(_, query)| query))
    }

    /// Whether the URL's query has all the pairs of the page that named it.
    pub(crate) fn keeps_query(&self, url: &url::Url) -> bool {
        self.earlier_pairs().all(|pair| has_pair(url, pair))
    }

    /// How many of that page's narrowings hold for the URL. A filter that takes the place of others is one still, and so is
    /// what a barren selection names with a query, or the same selection in another format.
    pub(crate) fn narrowings_kept(&self, url: &url::Url) -> u8 {
        let is_barren_selection = self.lineage.from_barren && self.lineage.is_selection();
        let dropped = match url.query().filter(|_| self.is_variant(url) && self.via.contains('?')) {
            None if url.query().is_some() && (is_barren_selection || self.is_export(url)) => 0,
            None => return 0,
            Some(_) if self.earlier_pairs().any(|pair| has_pair(url, pair)) => 0,
            // A further page is no filter.
            Some(_) if self.is_step(url) => return 0,
            Some(query) => self.earlier_pairs().count().saturating_sub(pairs(query).count()),
        };
        self.lineage.narrowings.saturating_sub(dropped as u8)
    }

    /// What the URL's path adds to that of the page which named it, if it keeps that page's query.
    fn ending<'u>(&self, url: &'u url::Url) -> Option<&'u str> {
        let (page, _) = self.via.split_once('?').filter(|_| self.keeps_query(url))?;
        url[..url::Position::AfterPath].strip_prefix(page)
    }

    /// Whether the URL is the page that named it with an extension, as `/trees.csv?state=felled` may be.
    fn is_export(&self, url: &url::Url) -> bool {
        self.ending(url).is_some_and(|ending| ending.rfind('.') == Some(0))
    }

    /// Whether the URL may give the page that named it as a file. A number would name one of its items.
    pub(crate) fn is_printout(&self, url: &url::Url) -> bool {
        self.want == Want::Link && self.ending(url).is_some_and(|ending| !has_digit(ending))
    }

    /// Whether the URL differs from that of the page which named it only in numbers.
    pub(crate) fn is_step(&self, url: &url::Url) -> bool {
        is_step(self.via, url)
    }

    /// Whether the URL is the page that named it with one more item in a list.
    pub(crate) fn combines(&self, url: &url::Url) -> bool {
        self.lengthens_last_name(url) || self.pushes_values_back(url)
    }

    /// As in `/tagged/a+b`.
    fn lengthens_last_name(&self, url: &url::Url) -> bool {
        let added =
            url.as_str().strip_prefix(self.via.trim_end_matches('/')).filter(|_| url.query().is_none());
        added.is_some_and(|added| {
            ["+", ",", "|", "%2B", "%2C", "%7C"].iter().any(|sign| added.starts_with(sign))
        })
    }

    /// As the columns of a sort order do, of which the last that was chosen comes first.
    fn pushes_values_back(&self, url: &url::Url) -> bool {
        let query = self.via.split_once('?').filter(|_| self.is_variant(url) && !self.is_step(url));
        let Some((_, query)) = query else { return false };
        url::form_urlencoded::parse(query.as_bytes()).take(MOST_PAIRS).any(|(name, old)| {
            let new = url.query_pairs().find(|(own, _)| *own == name).map(|(_, new)| new).unwrap_or_default();
            let head = items(&old).next();
            head.is_some() && items(&new).next() != head && items(&new).nth(1) == head
        })
    }

    /// Whether the URL lies deeper in the folder of the page that named it, as the next of a growing path does.
    pub(crate) fn descends(&self, url: &url::Url) -> bool {
        let page = self.via.split('?').next().unwrap_or_default();
        let folder = &page[..page.rfind('/').map_or(0, |at| at + 1)];
        let below = url[..url::Position::AfterPath].strip_prefix(folder);
        below.is_some_and(|below| below.contains('/'))
    }

    /// Whether its path ends in the same name as that of the page which named it.
    pub(crate) fn keeps_name(&self, url: &url::Url) -> bool {
        self.via.parse().is_ok_and(|via| last_name(&via) == last_name(url))
    }

    pub(crate) fn has_same_names(&self, url: &url::Url) -> bool {
        self.via.parse().is_ok_and(|via| parameters(&via) == parameters(url))
    }

    /// Whether the URL is the page that named it with another query.
    pub(crate) fn is_variant(&self, url: &url::Url) -> bool {
        url.query().is_some() && self.via.split('?').next() == Some(&url[..url::Position::AfterPath])
    }
}
