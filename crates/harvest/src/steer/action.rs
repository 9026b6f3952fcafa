//! What an operator can do to a running harvest: the subcommands of `steer`, and the JSON of the console.
//! The doc comments are the help text.

use std::fmt::{self, Display};

use clap::Subcommand;
use messor_courtesy::Restraint;
use messor_frontier::{Lack, Policy, Steering};
use messor_job::{SitePattern, Size, Span};
use messor_model::{count, site_name};
use messor_seeds::Line;
use regex::Regex;
use serde::{Deserialize, Serialize};
use url::Url;

use crate::error::{ActionError, Error, Result};

pub(crate) const MOST_URLS: usize = 10_000;
const LONGEST_PATTERN: usize = 2000;

#[derive(Clone, Debug, PartialEq, Subcommand, Serialize, Deserialize)]
#[serde(tag = "action", rename_all = "kebab-case", deny_unknown_fields)]
pub enum Action {
    /// Send no more requests, to one site or to any, until resume
    Pause {
        /// A site, or *.name for all under a name
        site: Option<String>,
    },
    /// End a pause
    Resume { site: Option<String> },
    /// Keep at least this pause between a site's requests; 0 lifts that, and an owner's only with --owner
    Slow {
        site: String,
        /// Such as 30s
        delay: String,
        /// The site's owner asked for it, so it binds the collection's later harvests too
        #[arg(long)]
        #[serde(default)]
        owner: bool,
    },
    /// Leave out a site, or the URLs that match a pattern
    Block {
        #[arg(required_unless_present = "pattern")]
        site: Option<String>,
        /// Matches anywhere in a URL
        #[arg(long, value_name = "REGEX", conflicts_with = "site")]
        pattern: Option<String>,
        /// The site's owner asked for it, so it binds the collection's later harvests too
        #[arg(long)]
        #[serde(default)]
        owner: bool,
    },
    /// Lift a block, also an owner's
    Unblock {
        #[arg(required_unless_present = "pattern")]
        site: Option<String>,
        #[arg(long, value_name = "REGEX", conflicts_with = "site")]
        pattern: Option<String>,
        /// The owner has withdrawn the request, so do not ask before lifting an owner's block
        #[arg(long)]
        #[serde(default, skip_serializing_if = "std::ops::Not::not")]
        owner: bool,
    },
    /// Add seeds. They widen the scope, but permit no private address
    Add {
        #[arg(required = true, value_name = "URL")]
        seeds: Vec<String>,
        /// Whether the public suggested them.
        #[arg(skip)]
        #[serde(default)]
        suggested: bool,
    },
    /// Raise a site's quotas, and take up what they left out
    Quota {
        site: String,
        /// Its new --max-per-site
        #[arg(long, value_name = "N", required_unless_present = "bytes")]
        captures: Option<u64>,
        /// Its new --max-bytes-per-domain
        #[arg(long, value_name = "SIZE")]
        bytes: Option<String>,
    },
    /// Overrule the trap rules on a site, and take up what they left out
    NotATrap {
        site: String,
        /// Only for the URLs that this matches anywhere
        #[arg(long, value_name = "REGEX")]
        pattern: Option<String>,
    },
    /// End the harvest now, keeping its queues for --continue
    Finish {},
    /// Marks where the harvest was reopened, which ends a pause and undoes a finish.
    #[command(skip)]
    Continued {},
    /// Queues what a replay check found missing.
    #[command(skip)]
    Patch { missing: Vec<Missing> },
}

/// Something that a page lacks in replay: a [`Lack`] as it is recorded.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Missing {
    pub url: String,
    pub page: String,
    /// Whether a reader goes there, as to a search result.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub link: bool,
    /// Whether it has a capture, which is of no use.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub spoilt: bool,
}

impl Missing {
    /// `None` unless both are web addresses.
    pub(crate) fn lack(&self) -> Option<Lack> {
        let web_url = |text: &str| {
            let mut url = Url::parse(text).ok().filter(|url| matches!(url.scheme(), "http" | "https"))?;
            url.set_fragment(None);
            url.set_username("").and(url.set_password(None)).ok().map(|()| url)
        };
        let (url, page) = (web_url(&self.url)?, web_url(&self.page)?);
        Some(Lack { url, page, is_link: self.link, is_spoilt: self.spoilt })
    }
}

fn wrong(problem: impl Display) -> Error {
    ActionError::Value(problem.to_string()).into()
}

/// A site's name, from a host name, a URL or `*.name`.
pub fn site_named(typed: &str) -> Result<String> {
    let typed = typed.trim();
    match typed.parse() {
        Ok(Line::Seed(seed)) if !typed.starts_with("*.") => Ok(site_name(&seed.url).to_owned()),
        _ => typed.parse().map(|SitePattern(name)| name).map_err(wrong),
    }
}

pub fn regex(pattern: &str) -> Result<Regex> {
    if pattern.len() > LONGEST_PATTERN {
        return Err(wrong(format_args!("a pattern may have {LONGEST_PATTERN} bytes at most")));
    }
    let regex = Regex::new(pattern).map_err(wrong)?;
    match regex.is_match("") {
        true => Err(wrong(format_args!("the pattern {pattern:?} matches every URL"))),
        false => Ok(regex),
    }
}

fn block(site: &Option<String>, pattern: &Option<String>, is_on: bool) -> Result<Steering> {
    match (site, pattern) {
        (Some(site), None) => Ok(Steering::Restrain(Restraint::Block { site: site.clone(), is_on })),
        (None, Some(pattern)) => {
            Ok(Steering::Restrain(Restraint::BlockPattern { pattern: regex(pattern)?, is_on }))
        }
        _ => Err(wrong("name either a site or a pattern")),
    }
}

impl Action {
    /// The same action with its site and seeds spelled as the harvest spells them, or what is wrong with it.
    pub(crate) fn checked(mut self) -> Result<Self> {
        match &mut self {
            Self::Pause { site: Some(site) }
            | Self::Resume { site: Some(site) }
            | Self::Block { site: Some(site), .. }
            | Self::Unblock { site: Some(site), .. }
            | Self::Slow { site, .. }
            | Self::Quota { site, .. }
            | Self::NotATrap { site, .. } => *site = site_named(site)?,
            Self::Add { seeds, .. } if !(1..=MOST_URLS).contains(&seeds.len()) => {
                return Err(wrong(format_args!("give from 1 to {MOST_URLS} seeds at a time")));
            }
            Self::Add { seeds, .. } => {
                for (seed, number) in seeds.iter_mut().zip(1..) {
                    *seed = match seed.trim().parse() {
                        Ok(line @ Line::Seed(_)) => line.to_string(),
                        Ok(_) => return Err(wrong(format_args!("seed {number}: {seed:?} is not a URL"))),
                        Err(problem) => return Err(wrong(format_args!("seed {number}: {problem}"))),
                    };
                }
            }
            Self::Patch { missing } if missing.len() > MOST_URLS => {
                return Err(wrong(format_args!("a patch may have {MOST_URLS} URLs at most")));
            }
            Self::Patch { missing } if missing.iter().any(|missing| missing.lack().is_none()) => {
                return Err(wrong("a patch takes only http and https URLs"));
            }
            Self::Continued {} => return Err(wrong("only crawl --continue reopens a harvest")),
            _ => {}
        }
        self.steering().map(|_| self)
    }

    /// `None` if it changes no rule of the frontier.
    pub fn steering(&self) -> Result<Option<Steering>> {
        Ok(Some(match self {
            Self::Pause { site: Some(site) } => {
                Steering::Restrain(Restraint::Pause { site: site.clone(), is_on: true })
            }
            Self::Resume { site: Some(site) } => {
                Steering::Restrain(Restraint::Pause { site: site.clone(), is_on: false })
            }
            Self::Slow { site, delay, owner } => {
                let delay = delay.trim().parse::<Span>().map_err(wrong)?.0;
                Steering::Restrain(Restraint::Slow { site: site.clone(), delay, is_owners: *owner })
            }
            Self::Block { site, pattern, .. } => block(site, pattern, true)?,
            Self::Unblock { site, pattern, .. } => block(site, pattern, false)?,
            Self::Quota { captures: None, bytes: None, .. } => return Err(wrong("give captures or bytes")),
            Self::Quota { site, captures, bytes } => {
                let bytes =
                    bytes.as_ref().map(|size| size.trim().parse::<Size>()).transpose().map_err(wrong)?;
                Steering::Quota { site: site.clone(), captures: *captures, bytes: bytes.map(|size| size.0) }
            }
            Self::NotATrap { site, pattern } => {
                Steering::NotATrap { site: site.clone(), pattern: pattern.as_deref().map(regex).transpose()? }
            }
            _ => return Ok(None),
        }))
    }

    pub fn site(&self) -> Option<&str> {
        match self {
            Self::Pause { site }
            | Self::Resume { site }
            | Self::Block { site, .. }
            | Self::Unblock { site, .. } => site.as_deref(),
            Self::Slow { site, .. } | Self::Quota { site, .. } | Self::NotATrap { site, .. } => Some(site),
            _ => None,
        }
    }

    /// Refuses a quota that is below a site's present one, since it would change nothing.
    pub(crate) fn check_raise(&self, policy: impl FnOnce() -> Result<Policy>) -> Result<()> {
        let Some(Steering::Quota { site, captures, bytes }) = self.steering()? else { return Ok(()) };
        let limits = policy()?.limits_of(&site);
        let raises = |new: Option<u64>, old: Option<u64>| old.is_some() && new >= old;
        if site.starts_with("*.")
            || raises(captures, limits.max_per_site)
            || raises(bytes, limits.max_bytes_per_domain)
        {
            return Ok(());
        }
        let [captures, bytes] = [limits.max_per_site, limits.max_bytes_per_domain]
            .map(|limit| limit.map_or("unlimited".to_owned(), |limit| limit.to_string()));
        Err(wrong(format_args!(
            "a quota can only be raised, and {site} has {captures} captures and {bytes} bytes; to end its harvest, block it"
        )))
    }

    /// A pause is not among these: a harvest waits for its end, and would hold up the timetable.
    pub(crate) fn suits_a_home(&self) -> bool {
        matches!(self, Self::Block { .. } | Self::Unblock { .. } | Self::Slow { .. })
    }

    pub(crate) fn is_suggestion(&self) -> bool {
        matches!(self, Self::Add { suggested: true, .. })
    }

    /// Why it has done nothing, if things were so already.
    pub(crate) fn futility(&self) -> Option<String> {
        let subject = self.site().unwrap_or(if matches!(self, Self::Pause { .. } | Self::Resume { .. }) {
            "the harvest"
        } else {
            "that pattern"
        });
        Some(match self {
            Self::Pause { .. } => format!("{subject} was paused already"),
            Self::Resume { .. } => format!("{subject} was not paused"),
            Self::Block { .. } => format!("{subject} was blocked already"),
            Self::Unblock { .. } => format!("{subject} had no block of its own"),
            Self::Slow { delay, owner, .. } => {
                format!(
                    "{}'s slow-down of {subject} was {} already",
                    if *owner { "the owner" } else { "the operator" },
                    delay.trim()
                )
            }
            _ => return None,
        })
    }

    /// Whether it belongs among the owners' requests. Any lifting of a block does.
    pub(crate) fn binds_later_harvests(&self) -> bool {
        matches!(
            self,
            Self::Slow { owner: true, .. } | Self::Block { owner: true, .. } | Self::Unblock { .. }
        )
    }
}

impl Display for Action {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let target = |site: &Option<String>, pattern: &Option<String>| match (site, pattern) {
            (_, Some(pattern)) => format!("URLs that match {}", pattern.replace(char::is_control, "?")),
            (site, None) => site.clone().unwrap_or_else(|| "the harvest".into()),
        };
        let asked = |owner: &bool| if *owner { ", at the owner's request" } else { "" };
        match self {
            Self::Pause { site } => write!(f, "Paused {}", target(site, &None)),
            Self::Resume { site } => write!(f, "Resumed {}", target(site, &None)),
            Self::Slow { site, delay, owner } => {
                write!(f, "Set the least pause for {site} to {}{}", delay.trim(), asked(owner))
            }
            Self::Block { site, pattern, owner } => {
                write!(f, "Blocked {}{}", target(site, pattern), asked(owner))
            }
            Self::Unblock { site, pattern, owner } => {
                let whose = if *owner { ", which its owner had asked to be left out" } else { "" };
                write!(f, "Unblocked {}{whose}", target(site, pattern))
            }
            Self::Add { seeds, suggested } => {
                let kind = if *suggested { "suggested seed" } else { "seed" };
                write!(f, "Added the {kind} {}", seeds.first().map_or("", String::as_str))?;
                if seeds.len() > 1 { write!(f, " and {} more", seeds.len() - 1) } else { Ok(()) }
            }
            Self::Quota { site, captures, bytes } => {
                let both = captures.map(|captures| format!("{captures} captures")).into_iter();
                let both: Vec<String> =
                    both.chain(bytes.as_ref().map(|size| size.trim().to_owned())).collect();
                write!(f, "Raised the quota of {site} to {}", both.join(" and "))
            }
            Self::NotATrap { site, pattern: None } => write!(f, "Overruled the trap rules on {site}"),
            Self::NotATrap { site, pattern } => {
                write!(f, "Overruled the trap rules on {site} for {}", target(&None, pattern))
            }
            Self::Finish {} => write!(f, "Finished the harvest"),
            Self::Continued {} => write!(f, "Reopened the harvest"),
            Self::Patch { missing } => {
                write!(f, "Queued {} that a check found missing", count(missing.len() as u64, "URL"))
            }
        }
    }
}
