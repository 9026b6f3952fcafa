//! What became of a URL.

use std::cmp::Reverse;
use std::fmt::{self, Display};
use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, Instant};

use messor_collection::{Collection, Erased, Harvest, Home, Stamp, harvests_of};
use messor_frontier::{Explanation, explain};
use messor_harvest::{Ending, RunState, in_cluster, restraints_in, snapshot};
use messor_history::{History, PastCapture};
use messor_model::{Method, Outcome, Stage, Trap, site_name};
use messor_seeds::{Line, Seed};
use serde::Serialize;
use url::Url;

use crate::error::{Error, Result};
use crate::status::harvest_named;

/// A longer chain is shown by its ends.
const CHAIN_SHOWN: usize = 20;
/// How long the older harvests of a home are asked, since each has only some of its targets.
const HOME_SEARCH: Duration = Duration::from_secs(10);

/// The fields are those of `why --json`.
#[derive(Debug, Serialize)]
pub struct Why {
    pub url: String,
    pub outcome: &'static str,
    /// The evidence, in words.
    pub reason: String,
    pub via: Vec<String>,
    pub hop_path: String,
    /// The HTTP status, if it is archived.
    pub status: Option<u16>,
    pub soft_404: bool,
    /// How the browser found it, if only the browser did.
    pub found_by_browser: Option<String>,
    pub harvest: String,
    /// In a home: the collection that answers, and what the others that met the URL made of it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub collection: Option<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub elsewhere: Vec<Why>,
}

/// A capture says most, and then the newest harvest that had the URL in scope.
fn why_in_home(home: &Home, seed: &Seed, time: Duration) -> Result<Why> {
    let (mut answers, collections) = (Vec::new(), home.collections()?);
    for root in &collections {
        let name = root.file_name().map(|name| name.to_string_lossy().into_owned());
        match why_in_any_of(root, seed, time / collections.len() as u32) {
            Ok(why) => answers.push(Why { collection: name, ..why }),
            Err(error) => tracing::warn!("{}: {error}", root.display()),
        }
    }
    answers.sort_by_cached_key(|why| {
        Reverse((
            why.outcome == "archived",
            why.outcome != "unknown",
            why.outcome != "out-of-scope",
            why.harvest.clone(),
        ))
    });
    let mut answers = answers.into_iter();
    let mut first =
        answers.next().ok_or_else(|| Error::Usage(format!("{} has no harvest yet", home.root.display())))?;
    if first.outcome == "unknown" {
        let limits = restraints_in(&home.root)?.limits_of(site_name(&seed.url));
        let block = if limits.restraints.is_blocked { ", and its site is blocked" } else { "" };
        (first.reason, first.collection) =
            (format!("no seed, page or sitemap of any collection named it{block}"), None);
    }
    Ok(Why { elsewhere: answers.filter(|why| why.outcome != "unknown").collect(), ..first })
}

/// Looks a URL up in the newest harvest. A bare host name stands for whichever spelling the harvest met.
pub fn why(root: &Path, typed: &str) -> Result<Why> {
    let seed = seed_of(typed)?;
    match Home::at(root) {
        Some(home) => why_in_home(&home, &seed, HOME_SEARCH),
        None => why_in_newest(root, &seed),
    }
}

fn why_in_newest(root: &Path, seed: &Seed) -> Result<Why> {
    let (collection, mut harvests) = harvests_of(root)?;
    // A patch speaks only for the URLs that it tried.
    while harvests.len() > 1 && harvests[0].is_patch() && !says_more(&harvests[0], &seed.url)? {
        harvests.remove(0);
    }
    why_in(&collection, harvests.swap_remove(0), seed)
}

/// Like [`why`], but in the harvest whose name begins so.
pub fn why_in_harvest(root: &Path, name: &str, typed: &str) -> Result<Why> {
    let (collection, harvest) = harvest_named(root, name)?;
    why_in(&collection, harvest, &seed_of(typed)?)
}

/// Like [`why`], but in the newest harvest that met the URL within its scope, if one is found in `time`.
pub fn why_in_any(root: &Path, url: &Url, time: Duration) -> Result<Why> {
    let seed = seed_of(url.as_str())?;
    Home::at(root).map_or_else(|| why_in_any_of(root, &seed, time), |home| why_in_home(&home, &seed, time))
}

fn why_in_any_of(root: &Path, seed: &Seed, time: Duration) -> Result<Why> {
    let (began, (collection, harvests)) = (Instant::now(), harvests_of(root)?);
    let spellings = Vec::from_iter(
        [seed.url.clone()].into_iter().chain(other_spellings(&seed.url).into_iter().filter(|_| seed.bare)),
    );
    let mut outside = None;
    for harvest in harvests.into_iter().take_while(|_| began.elapsed() < time) {
        match spellings.iter().flat_map(|url| stage_in(&harvest, url)).find(|stage| *stage != Stage::Unknown)
        {
            Some(Stage::OutOfScope) if !harvest.is_patch() => outside = outside.or(Some(harvest)),
            Some(Stage::OutOfScope) | None => {}
            Some(_) => return why_in(&collection, harvest, seed),
        }
    }
    outside.map_or_else(|| why_in_newest(root, seed), |harvest| why_in(&collection, harvest, seed))
}

fn stage_in(harvest: &Harvest, url: &Url) -> Result<Stage> {
    let known = snapshot(harvest)?.map(|mut store| explain(&mut store, url)).transpose()?;
    Ok(known.map_or(Stage::Unknown, |known| known.outcome.stage()))
}

fn says_more(harvest: &Harvest, url: &Url) -> Result<bool> {
    Ok(!matches!(stage_in(harvest, url)?, Stage::Unknown | Stage::OutOfScope))
}

fn seed_of(typed: &str) -> Result<Seed> {
    let other_protocol =
        Url::parse(typed.trim()).ok().filter(|url| url.has_host() && !url.scheme().starts_with("http"));
    match typed.parse() {
        Ok(Line::Seed(seed)) => Ok(seed),
        _ if let Some(url) = other_protocol => Ok(Seed::new(url, false)),
        Ok(_) => Err(Error::Usage(format!("{typed:?} is not a URL"))),
        Err(problem) => Err(Error::Usage(format!("not a URL: {problem}"))),
    }
}

fn why_in(collection: &Collection, harvest: Harvest, seed: &Seed) -> Result<Why> {
    let mut url = seed.url.clone();
    let mut found = Explanation::default();
    let mut hint = String::new();
    if let Some(mut store) = snapshot(&harvest)? {
        found = explain(&mut store, &url)?;
        if !url.scheme().starts_with("http") {
            found.outcome = Outcome::OtherProtocol;
        } else if found.outcome == Outcome::Unknown
            || seed.bare && matches!(found.outcome, Outcome::Respelled(_))
        {
            for other in other_spellings(&seed.url) {
                let known = explain(&mut store, &other)?;
                match known.outcome {
                    Outcome::Unknown | Outcome::Respelled(_) => continue,
                    _ if seed.bare => (url, found) = (other, known),
                    _ => hint = format!("; but {other} is {}", known.outcome.stage().name()),
                }
                break;
            }
        }
        if found.outcome == Outcome::Queued
            && let Some(ending) = RunState::of_harvest(&mut store, &harvest.name)?.ending
        {
            let cause = if ending == Ending::TimeLimit { "--max-time" } else { "the operator" };
            found.delay = Some(format!("{cause} ended the harvest first; --continue reopens it"));
        }
    }
    let began = || harvest.started().map_or_else(Stamp::now, Stamp::at);
    if let Some(day) = Erased::of(collection)?.day(&url, began) {
        (found.outcome, found.delay, found.soft_404) = (Outcome::Erased, None, false);
        hint = format!("; erasures.jsonl has the order of {day}");
    } else if !matches!(found.outcome, Outcome::Archived { .. })
        && let Some(last) = last_capture(collection, &harvest, &url)?
    {
        let is_later = collection
            .harvests()?
            .iter()
            .any(|other| other.name > harvest.name && other.started() <= Some(last.date()));
        hint = format!(
            "; {} harvest captured it at {:.0}",
            if is_later { "a later" } else { "an earlier" },
            last.date()
        );
        if found.outcome == Outcome::Unknown && harvest.is_only_new() && !is_later {
            found.outcome = Outcome::Archived { status: last.status, truncated: false, likeness: 0 };
            hint = format!(" at {:.0}, and nothing showed --only-new that it has changed", last.date());
        }
    }
    if found.outcome == Outcome::Unknown && hint.is_empty() && !found.gaps.is_empty() {
        let kinds = Vec::from_iter(found.gaps).join(", ");
        hint = format!(
            "; a link to it may lie in its site's gaps, which a finished harvest's reports/gaps.csv lists: {kinds}"
        );
    }
    if found.method != Method::Get {
        hint += &format!("; it was wanted only for a script's {}", found.method);
    }
    if let Some(wall) = found.wall.filter(|_| matches!(found.outcome, Outcome::Archived { .. })) {
        hint = format!("; a wall stands in the page's place, so it is a gap of the kind {}", wall.name());
    } else if found.soft_404 {
        hint = "; it is a soft 404: the site answers the same for a missing page".into();
    }
    let delay = found.delay.map(|delay| format!(": {delay}")).unwrap_or_default();
    let mut reason = format!("{}{delay}{hint}", found.outcome);
    if let Some(other) = found.stand_in.filter(|_| matches!(found.outcome, Outcome::Archived { .. })) {
        reason =
            format!("not requested, since it differs only by a session id from {other}, which is {reason}");
        found.outcome = Outcome::Trap(Trap::Session { after: String::new() });
    }
    Ok(Why {
        url: url.into(),
        outcome: found.outcome.name(),
        reason,
        via: found.via,
        hop_path: found.hop_path,
        status: if let Outcome::Archived { status, .. } = found.outcome { Some(status) } else { None },
        soft_404: found.soft_404,
        found_by_browser: Some(found.how).filter(|how| !how.is_empty()),
        harvest: harvest.name,
        collection: None,
        elsewhere: Vec::new(),
    })
}

fn last_capture(collection: &Collection, harvest: &Harvest, url: &Url) -> Result<Option<Arc<PastCapture>>> {
    let Some(history) = History::read(collection)? else { return Ok(None) };
    in_cluster(harvest)?.into_iter().for_each(|(database, _)| history.share(database));
    Ok(history.last_capture(url)?)
}

/// The URL with the other scheme, and with or without `www.`.
fn other_spellings(url: &Url) -> Vec<Url> {
    let rest = &url[url::Position::BeforeHost..];
    let other_host = rest.strip_prefix("www.").map_or_else(|| format!("www.{rest}"), str::to_owned);
    let all = [rest, &other_host]
        .into_iter()
        .flat_map(|rest| ["http", "https"].map(|scheme| format!("{scheme}://{rest}")));
    all.filter_map(|text| text.parse().ok()).filter(|other| other != url).collect()
}

impl Display for Why {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        writeln!(f, "{}\n  {}: {}", self.url, self.outcome, self.reason)?;
        let hidden = CHAIN_SHOWN / 2..self.via.len().saturating_sub(CHAIN_SHOWN / 2);
        for (at, url) in self.via.iter().enumerate() {
            if !hidden.contains(&at) {
                writeln!(f, "  {} {url}", if at == 0 { "from" } else { "then" })?;
            } else if at == hidden.start {
                writeln!(f, "  then {} more; --json lists them", hidden.len())?;
            }
        }
        self.found_by_browser
            .iter()
            .try_for_each(|how| writeln!(f, "  found there by the browser ({how})"))?;
        self.collection
            .iter()
            .try_for_each(|name| writeln!(f, "  in harvest {} of the collection {name}", self.harvest))?;
        self.elsewhere.iter().try_for_each(|other| {
            writeln!(
                f,
                "  in {}: {}: {}",
                other.collection.as_deref().unwrap_or_default(),
                other.outcome,
                other.reason
            )
        })
    }
}
