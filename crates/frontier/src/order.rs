//! What the frontier asks of its caller, and what it needs to hear back.

use std::net::IpAddr;
use std::time::Duration;

use messor_courtesy::Robots;
use messor_judge::domains::Glimpse;
use messor_judge::{Draw, Features};
use messor_model::{Cause, Discovery, Hook, Key, Moment, Relation, Sought, UnsentPost};
use url::Url;

use crate::census::Novelty;
use crate::entry::Entry;
use crate::gaps::Reason;
use crate::lane::Lane;
use crate::renders::Ticket;
use crate::site::Site;

/// The next thing to do.
#[derive(Debug)]
pub enum Next {
    /// Look up the order's host, then call [`crate::Frontier::resolved`], or `complete` on a failure.
    Resolve(Box<Order>),
    /// Make the request, then call [`crate::Frontier::complete`].
    Fetch(Box<Order>),
    /// Some bookkeeping was done; commit if it is time to, and ask again.
    Again,
    /// Nothing is due before this moment, or before an order is completed.
    Wait(Option<Moment>),
    /// Every URL has its outcome.
    Done,
}

/// Whether a response belongs in the archive.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Keep {
    Yes,
    /// It answers a probe, or is stored already.
    No,
    /// robots.txt redirected here. A page is left for the harvest proper, so that it is stored once.
    IfRobotsFile,
}

/// One request. Its site gets no other until this one is completed.
#[derive(Debug)]
pub struct Order {
    pub url: Url,
    pub entry: Entry,
    pub ips: Vec<IpAddr>,
    /// A user agent to send in place of the job's.
    pub agent: Option<String>,
    pub max_size: Option<u64>,
    pub keep: Keep,
    /// Whether a 429, a 5xx or a broken body is final, and so to be stored.
    pub last_try: bool,
    /// The site's usual pause.
    pub pause: Duration,
    /// Whether the trap rules want the response's [`Features`].
    pub weigh: bool,
    /// Whether its site's kind is judged by its [`Glimpse`].
    pub glimpse: bool,
    /// Whose cookies it gets: its domain's, or in a cluster its site's.
    pub jar: Key,
    /// Whether it is a call to a URL that is also wanted in another way.
    pub is_twin: bool,
    pub(crate) site: Key,
    pub(crate) source: Source,
}

impl Order {
    pub fn ticket(&self) -> Ticket {
        Ticket { site: self.site, key: self.entry.key(&self.url) }
    }
}

/// A response.
#[derive(Debug, Default)]
pub struct Answer {
    pub status: u16,
    /// Whether it goes into the archive with the next commit.
    pub stored: bool,
    /// Whether it is not final and is to be asked for again; never so on a last try.
    pub retry: bool,
    pub novelty: Novelty,
    pub bytes: u64,
    /// A part of its content's digest.
    pub digest: u32,
    pub truncated: bool,
    /// Whether its compression is so damaged that nothing of it can be read.
    pub unreadable: bool,
    pub retry_after: Option<Duration>,
    pub sets_cookie: bool,
    /// Whether that cookie may record something that the request has done.
    pub records_act: bool,
    /// Whether such a cookie keeps a choice of language or look.
    pub keeps_choice: bool,
    pub varies_by_accept: bool,
    /// Whether it is a page with little text and few links; and if so, what its forms ask of a reader.
    pub is_bare: bool,
    pub door: Option<Reason>,
    /// What a form in it would post for, and may not.
    pub unsent_post: Option<UnsentPost>,
    /// Those that a playlist passes on to the ones that it names.
    pub variables: String,
    /// The address that answered.
    pub ip: Option<IpAddr>,
    pub found: Vec<Discovery>,
    /// Whether it is a sitemap or a feed.
    pub listing: bool,
    pub features: Option<Features>,
    pub glimpse: Option<Box<Glimpse>>,
    /// Whether it is HTML; and if so, its language, and for a look its title.
    pub is_page: bool,
    pub language: Option<&'static str>,
    pub title: String,
    /// The kind of bot challenge or block page that it is.
    pub block: Option<&'static str>,
    /// For a page with scripts: a fingerprint of its template, and its date in seconds since 1970.
    pub scripted: Option<(u64, i64)>,
    /// The hooks that such a page has, and the names that its scripts, or this one, look for.
    pub hooks: Vec<Hook>,
    pub sought: Vec<Sought>,
    /// For a page without scripts that is rendered for its picture or text: its date in seconds since 1970.
    pub plain: Option<i64>,
    /// Its rules, if it was ordered as robots.txt and came whole.
    pub robots: Option<Robots>,
}

impl Answer {
    /// Whether a reader goes there with no click: by a redirect, or by a bare page's refresh or script.
    pub fn sends_on_to(&self, found: &Discovery) -> bool {
        found.relation == Relation::Redirect
            || self.is_bare && found.relation == Relation::Link && found.label == 0 && !found.sidelined
    }

    /// Whether a browser, if there is one, may be given this page.
    pub fn may_be_rendered(&self) -> bool {
        self.scripted.is_some() || self.plain.is_some()
    }
}

/// Why there was no response.
#[derive(Debug)]
pub enum Fault {
    /// The site's doing.
    Site(Cause),
    /// Ours, or our network's: it costs the URL no try.
    Local,
    /// The request went out, but must be made again after the site's pause. It costs no try either.
    Repeat,
}

/// How an order went.
#[derive(Debug)]
pub struct Report {
    pub result: Result<Answer, Fault>,
    /// When the exchange ended, and how long it had taken.
    pub ended: Moment,
    pub took: Duration,
}

/// What the frontier made of a response, for the log.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct Remarks {
    pub soft_404: bool,
    pub barren: bool,
}

/// Where an order's entry waits until the order is completed.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Source {
    RobotsFetch,
    Lane { lane: Lane, size: usize },
    Aside(Draw),
}

impl Source {
    /// Takes its entry out of the site's queue.
    pub(crate) fn pass(self, site: &mut Site) {
        match self {
            Self::Lane { lane, size } => site.record.lanes.advance(lane, size),
            Self::Aside(_) => site.aside.drawn = None,
            Self::RobotsFetch => {}
        }
    }
}
