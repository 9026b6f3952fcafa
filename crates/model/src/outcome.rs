//! What became of a URL, with the evidence.

use std::fmt::{self, Display};

use crate::domain_kind::DomainKind;

/// Why no page came of a URL.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Cause {
    NoSuchHost,
    Dns(String),
    Connect(String),
    /// The certificate is faulty, and the job is strict.
    Certificate(String),
    Lost(String),
    Timeout,
    /// The host has only this address, which is not public.
    Address(String),
    /// robots.txt gave this status, or none, and so forbids everything.
    RobotsUnreadable(Option<u16>),
    /// Too many requests in a row failed, or were told to come back later.
    KeptFailing,
    /// `Retry-After` named a time beyond the harvest's end.
    AskedToWait,
    /// A bot challenge or block page of this kind stands in the way.
    Blocked(String),
    RedirectChain,
    /// The operator blocked the site.
    Withheld,
    /// A fault in messor itself.
    Internal,
    /// A sample of its folder got nothing but block pages, while the rest of the site answers.
    FolderBlocked,
    /// The same with 503s, or no answers.
    FolderFails,
}

/// A spent quota, with its size.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Quota {
    CapturesPerSite(u64),
    BytesPerDomain(u64),
    SitesPerDomain(u64),
}

/// Why a URL was judged not worth a request.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Trap {
    /// Its family has no end in sight, and the last `run` pages of it brought nothing new.
    Barren { family: String, run: u32 },
    /// It is a relative link out of a page that stands in for missing ones.
    Soft404,
    /// It is a guess, of a kind of which this many failed.
    FailedGuesses(u32),
    /// The page was captured with another session id after this parameter's name or start of the path.
    Session { after: String },
    /// It acts on a page or shows one again, as did a sample of such links.
    View { family: String, sampled: u32 },
    /// Its site is of a kind that is only sampled.
    Domain { kind: DomainKind, evidence: String },
}

/// What became of a URL.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Outcome {
    /// `likeness` is shared by pages that read alike, and is 0 for anything that cannot be a soft 404.
    Archived {
        status: u16,
        truncated: bool,
        likeness: u32,
    },
    Queued,
    Failed {
        cause: Cause,
        tries: u8,
    },
    /// Never requested, because its site could not be harvested.
    Unreached(Cause),
    Robots {
        line: u32,
        pattern: String,
    },
    OutOfScope,
    /// An embed or redirect beyond this many in a row.
    EmbedHops(u8),
    Excluded {
        rule: String,
    },
    Nofollow,
    MaxHops(u16),
    Quota(Quota),
    Trap(Trap),
    /// One spelling of a bare host name, which did not answer and gave way to this one.
    Respelled(String),
    /// A page's script asked for it, and the browser refused for this reason.
    NotSent(String),
    #[default]
    Unknown,
    /// It has more bytes than this, which no server takes.
    TooLong(u32),
    /// Only a form leads to it.
    Form,
    /// Its scheme is not HTTP's.
    OtherProtocol,
    /// A tile too far from what its map shows first.
    BeyondMap,
    Erased,
    /// It would end the access that a publisher has granted.
    LogOut,
}

/// An outcome without its evidence.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stage {
    Queued,
    Archived,
    Failed,
    Robots,
    OutOfScope,
    Excluded,
    MaxHops,
    Quota,
    Trap,
    Address,
    Unknown,
}

impl Stage {
    pub const ALL: [Self; 11] = [
        Self::Queued,
        Self::Archived,
        Self::Failed,
        Self::Robots,
        Self::OutOfScope,
        Self::Excluded,
        Self::MaxHops,
        Self::Quota,
        Self::Trap,
        Self::Address,
        Self::Unknown,
    ];

    /// The word for it in JSON.
    pub fn name(self) -> &'static str {
        match self {
            Self::Queued => "queued",
            Self::Archived => "archived",
            Self::Failed => "failed",
            Self::Robots => "robots",
            Self::OutOfScope => "out-of-scope",
            Self::Excluded => "excluded",
            Self::MaxHops => "max-hops",
            Self::Quota => "quota",
            Self::Trap => "trap",
            Self::Address => "address",
            Self::Unknown => "unknown",
        }
    }
}

impl Outcome {
    /// Whether it came of a request, and so stands when the harvest is continued under other rules.
    pub fn was_requested(&self) -> bool {
        matches!(self, Self::Archived { .. } | Self::Failed { .. } | Self::Respelled(_))
    }

    /// Whether it came of a request that might go better another time.
    pub fn is_worth_retrying(&self) -> bool {
        matches!(
            self,
            Self::Archived { status: 408 | 421 | 429 | 500.., .. } | Self::Failed { tries: 1.., .. }
        )
    }

    /// The word for it in JSON.
    pub fn name(&self) -> &'static str {
        match self {
            Self::Form => "form",
            Self::Erased => "erased",
            _ => self.stage().name(),
        }
    }

    /// The kind of outcome.
    pub fn stage(&self) -> Stage {
        match self {
            Self::Archived { .. } => Stage::Archived,
            Self::Queued => Stage::Queued,
            Self::Unreached(Cause::Address(_)) => Stage::Address,
            Self::Robots { .. } | Self::Unreached(Cause::RobotsUnreadable(_)) => Stage::Robots,
            Self::Failed { .. } | Self::Unreached(_) | Self::Respelled(_) => Stage::Failed,
            Self::OutOfScope | Self::EmbedHops(_) | Self::OtherProtocol | Self::BeyondMap => {
                Stage::OutOfScope
            }
            Self::Form | Self::Erased | Self::LogOut => Stage::Excluded,
            Self::Excluded { .. } | Self::Nofollow | Self::NotSent(_) | Self::TooLong(_) => Stage::Excluded,
            Self::MaxHops(_) => Stage::MaxHops,
            Self::Quota(_) => Stage::Quota,
            Self::Trap(_) => Stage::Trap,
            Self::Unknown => Stage::Unknown,
        }
    }
}

impl Cause {
    /// The kind of block that a site is when it does not take the secrets that it was sent.
    pub const LOGIN: &str = "login";

    pub fn is_login(&self) -> bool {
        matches!(self, Self::Blocked(kind) if kind == Self::LOGIN)
    }

    /// Whether the server was never reached, so that the URL is not to blame.
    pub fn is_unreachable(&self) -> bool {
        matches!(self, Self::NoSuchHost | Self::Dns(_) | Self::Connect(_)) || self.is_final()
    }

    /// Whether trying again cannot help.
    pub fn is_final(&self) -> bool {
        matches!(self, Self::Address(_) | Self::Certificate(_) | Self::Withheld)
    }
}

impl Trap {
    /// The URLs that it speaks of, as a pattern or in words.
    pub fn family(&self) -> &str {
        match self {
            Self::Barren { family, .. } | Self::View { family, .. } => family,
            Self::Soft404 => "links out of soft 404s",
            Self::FailedGuesses(_) => "guesses",
            Self::Session { .. } => "session ids",
            Self::Domain { kind, .. } => kind.name(),
        }
    }
}

impl Display for Cause {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::NoSuchHost => write!(f, "the host name does not exist"),
            Self::Dns(detail) | Self::Connect(detail) | Self::Certificate(detail) | Self::Lost(detail) => {
                write!(f, "{detail}")
            }
            Self::Timeout => write!(f, "the server did not answer in time"),
            Self::Address(ip) => write!(f, "{ip} is not a public address; --allow-network permits it"),
            Self::RobotsUnreadable(Some(status)) => {
                write!(f, "robots.txt answers {status}, which forbids everything")
            }
            Self::RobotsUnreadable(None) => {
                write!(f, "robots.txt could not be read, which forbids everything")
            }
            Self::KeptFailing => write!(f, "the site kept failing or asking to come back later"),
            Self::AskedToWait => write!(f, "the site asked to wait until after the harvest's end"),
            _ if self.is_login() => {
                write!(f, "the site asks for a login; the granted access has lapsed, or is wrong")
            }
            Self::Blocked(kind) => write!(f, "the site blocks crawlers ({kind})"),
            Self::FolderBlocked => {
                write!(f, "the site blocks crawlers in this folder, as a sample of it showed")
            }
            Self::FolderFails => {
                write!(f, "a sample of this folder kept failing, while the rest of the site answers")
            }
            Self::RedirectChain => write!(f, "it ends too long a chain of redirects"),
            Self::Withheld => write!(f, "the operator blocked the site"),
            Self::Internal => write!(f, "messor failed on it; please report this"),
        }
    }
}

impl Display for Quota {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::CapturesPerSite(limit) => write!(f, "--max-per-site {limit}"),
            Self::BytesPerDomain(limit) => write!(f, "--max-bytes-per-domain {limit}"),
            Self::SitesPerDomain(limit) => write!(f, "--max-sites-per-domain {limit}"),
        }
    }
}

impl Display for Trap {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Barren { family, run } => {
                write!(f, "the last {run} pages like {family}, or linked with them, brought nothing new")
            }
            Self::View { family, sampled } => write!(
                f,
                "a sample of {sampled} such links to {family} only acted on a page or showed one again"
            ),
            Self::Domain { kind, evidence } => write!(f, "{}: {evidence}", kind.name()),
            Self::Soft404 => {
                write!(f, "it is a relative link out of a soft 404, and a sample of those led nowhere")
            }
            Self::FailedGuesses(failed) => {
                write!(f, "it is a guess, and {failed} of its kind brought nothing")
            }
            Self::Session { after } => {
                write!(
                    f,
                    "the page was captured under another session id, which this site puts after {after}"
                )
            }
        }
    }
}

impl Display for Outcome {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Archived { status, truncated: false, .. } => write!(f, "stored with status {status}"),
            Self::Archived { status, .. } => write!(f, "stored with status {status}, but cut short"),
            Self::Queued => write!(f, "waiting in its site's queue"),
            Self::Failed { cause, tries: 0 | 1 } => write!(f, "{cause}"),
            Self::Failed { cause, tries } => write!(f, "{cause} ({tries} tries)"),
            Self::Unreached(cause) => write!(f, "{cause}"),
            Self::Robots { line, pattern } => {
                write!(f, "forbidden by line {line} of robots.txt (Disallow: {pattern})")
            }
            Self::OutOfScope => write!(f, "no seed, --suffix or --include covers it"),
            Self::EmbedHops(limit) => write!(f, "more than {limit} embeds or redirects in a row lead to it"),
            Self::Excluded { rule } => write!(f, "excluded by {rule}"),
            Self::Nofollow => write!(f, "marked nofollow, and the job has --obey-nofollow"),
            Self::MaxHops(limit) => {
                write!(f, "too many links from a seed: --max-hops or the seed's depth is {limit}")
            }
            Self::Quota(quota) => write!(f, "{quota} was reached"),
            Self::Trap(trap) => write!(f, "{trap}"),
            Self::Respelled(next) => write!(f, "this spelling did not answer, so {next} was tried"),
            Self::NotSent(reason) => write!(f, "a script asked for it, but it was not sent ({reason})"),
            Self::TooLong(limit) => write!(f, "it is longer than {limit} bytes"),
            Self::Form => write!(f, "only a form leads to it, and none is sent without --forms navigation"),
            Self::OtherProtocol => write!(f, "messor fetches only http and https"),
            Self::BeyondMap => write!(f, "it is a tile too far from what its map shows first"),
            Self::Erased => write!(f, "it was erased from the archive, and is not fetched again"),
            Self::LogOut => write!(f, "it is a link to log out, which would end the granted access"),
            Self::Unknown => write!(f, "no seed, page or sitemap of this harvest named it"),
        }
    }
}
