//! What goes into an extraction and what comes out.

use std::ops::Range;

use url::Url;

pub use messor_model::{Headers, Role};
use messor_model::{Hook, ReferrerPolicy, Sought, UnsentPost};

/// One HTTP response.
#[derive(Clone, Copy, Debug)]
pub struct Document<'a> {
    /// The URL that was requested.
    pub url: &'a Url,
    /// The HTTP status code.
    pub status: u16,
    /// The response's headers.
    pub headers: &'a Headers<'a>,
    /// De-chunked, with its `Content-Encoding` still on. It may be cut short.
    pub body: &'a [u8],
    /// What the document was named as.
    pub role: Role,
    /// The page that embedded this. A script's requests and guesses resolve against it, while its
    /// imports resolve against the script. Its fragment has the variables that a playlist may import.
    pub page: Option<&'a Url>,
}

/// Choices about what to take.
#[derive(Clone, Debug)]
pub struct Options {
    /// Take every rendition of an HLS or DASH stream, not only the best.
    pub all_renditions: bool,
    /// The name under which an `X-Robots-Tag` or a `<meta>` addresses this crawler.
    pub robots_agent: String,
    /// Gather [`PageSummary::hooks`] and [`Extracted::sought`], which only serve to choose pages for a browser.
    pub finds_hooks: bool,
}

impl Default for Options {
    fn default() -> Self {
        Self { all_renditions: false, robots_agent: "messor".into(), finds_hooks: false }
    }
}

/// What a response holds.
#[derive(Clone, Debug, Default)]
pub struct Extracted {
    /// Each URL once, with its strongest kind, in document order.
    pub links: Vec<Found>,
    /// Links that are no plain request: those to a route in another page's fragment, and of other protocols.
    pub other_links: Vec<Url>,
    /// What its forms would ask for, if they only offer choices.
    pub behind_forms: Vec<Url>,
    /// For all links that have none of their own.
    pub referrer: ReferrerPolicy,
    /// Those of an HLS playlist, as a query.
    pub variables: String,
    /// What its scripts look for, apart from what it has itself.
    pub sought: Vec<Sought>,
    /// Present for HTML only.
    pub page: Option<PageSummary>,
    /// The document is a sitemap or a feed.
    pub listing: bool,
    /// A robots `<meta>` or `X-Robots-Tag` says `nofollow`.
    pub nofollow: bool,
    /// The same for `noindex`.
    pub noindex: bool,
    /// Log tokens, without spaces or commas, for limits hit and damage met.
    pub notes: Vec<&'static str>,
}

/// The label of a link that shows only what its URL has: a page's or a day's number, or a file's name.
pub const OWN_LABEL: u32 = 2;

/// A URL that a document names.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Found {
    /// HTTP or HTTPS, without fragment or credentials.
    pub url: Url,
    /// How the document uses it.
    pub kind: Kind,
    /// Where it stood, in Heritrix's style: `a/@href`, `Location:`.
    pub context: &'static str,
    /// Its bytes in the content-decoded body, or the whole escaped value or expression that holds it.
    /// Empty for headers, PDF, packed files, UTF-16 and huge texts in a legacy charset.
    pub span: Range<usize>,
    /// Every mention of it depended on the document's own path.
    pub relative: bool,
    /// Every mention of it had `rel=nofollow`.
    pub nofollow: bool,
    /// What it was named as.
    pub role: Role,
    /// A hash of the markup inside the first `<a>` that names it; 0 if none does.
    pub label: u32,
    /// The policy of the first element that names it.
    pub referrer: Option<ReferrerPolicy>,
}

/// How a document uses a URL.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Kind {
    /// A reader goes to it.
    Link,
    /// The document needs it for display.
    Embed,
    /// It looks like a URL, but nothing says that it is requested.
    Guess,
    /// The `Location` of a 3xx response.
    Redirect,
    /// A page that a sitemap lists.
    Listed,
    /// A child of a sitemap index.
    Sitemap,
}

/// What a page may show that is not in its text: the start of each sort, as undecoded bytes.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Unseen {
    /// The addresses of its pictures.
    pub pictures: Vec<u8>,
    /// The values of its visible fields.
    pub fields: Vec<u8>,
    pub drawings: Vec<u8>,
    /// A hash of the letters that name its icons.
    pub icons: u64,
    /// The values of `data-` attributes.
    pub data: Vec<u8>,
    pub styles: Vec<u8>,
    /// A line for each inline script.
    pub scripts: Vec<u8>,
}

/// What an HTML page shows.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct PageSummary {
    /// The first `<title>`, decoded, with white space collapsed.
    pub title: String,
    /// The visible runs of text, as undecoded bytes of an ASCII-compatible charset, at most 1 MB.
    /// Each run is trimmed and ends in `\n`; one inside an `<a>` starts with the byte 1. A `<wbr>` ends none.
    pub text: Vec<u8>,
    pub unseen: Unseen,
    /// The page has a `<script>` that a browser would run, an event handler or a `javascript:` link.
    pub has_script: bool,
    /// Equal for pages whose scripts should behave alike, in every run: it covers the names of script files,
    /// the hosts of frames, the shape of inline scripts, and the kinds of element and attribute that scripts act on.
    pub template: u64,
    /// In no order, and only if it has a script.
    pub hooks: Vec<Hook>,
    /// The target of its `<link rel=canonical>`.
    pub canonical: Option<Url>,
    /// The most that any of its forms asks of a reader.
    pub demand: Demand,
    /// What one of them would post for, if that is content. A further page goes before anything else.
    pub post: Option<UnsentPost>,
    /// The `lang` of its `<html>`.
    pub lang: String,
    /// A few sentences of its text, decoded.
    pub sample: String,
}

impl PageSummary {
    /// Whether a button in one of its forms would post for a further page.
    pub fn has_posting_pager(&self) -> bool {
        self.post == Some(UnsentPost::FurtherPage)
    }
}

/// What a form asks of a reader.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Demand {
    #[default]
    Nothing,
    /// To post a message, an address or a vote.
    Contribution,
    /// To post an answer, such as a consent or a date of birth.
    Answer,
    Password,
}
