//! Reads from a crawl.log how soon a harvest had the current pages, and what else it asked for.

use std::collections::HashSet;
use std::fmt;

use super::rules::Rules;
use crate::Result;

const ROBOTS: &str = "/robots.txt";

struct Request<'a> {
    status: i32,
    target: &'a str,
    /// What embeds it, or the embed that redirects to it.
    embedder: Option<&'a str>,
}

fn path_and_query(url: &str) -> &str {
    url.match_indices('/').nth(2).map_or(url, |(at, _)| &url[at..])
}

fn requests(log: &str) -> Result<Vec<Request<'_>>> {
    let mut requests = Vec::new();
    for line in log.lines() {
        let [_, status, _, url, hops, via, ..] = line.split_whitespace().collect::<Vec<_>>()[..] else {
            return Err(format!("crawl.log has a short line: {line}").into());
        };
        let status = status.parse()?;
        // The other statuses are of URLs that were never requested.
        if matches!(status, 100.. | -4..=-2) {
            let embedder = hops.trim_end_matches('R').ends_with('E').then(|| path_and_query(via));
            requests.push(Request { status, target: path_and_query(url), embedder });
        }
    }
    Ok(requests)
}

#[derive(Default)]
pub(super) struct Score {
    pages: usize,
    pages_got: usize,
    /// The current pages, their embeds and robots.txt.
    least: usize,
    /// The number of the request for the last of those.
    last_needed: usize,
    requests: usize,
    old_revisions: usize,
    wasted: usize,
}

impl Score {
    pub(super) fn of(log: &str, current: &HashSet<String>, rules: &Rules) -> Result<Self> {
        let mut score = Self { pages: current.len(), ..Self::default() };
        let (mut needed, mut wasted) = (HashSet::new(), HashSet::new());
        // One pass will do, since a page's line comes before those of its embeds.
        for Request { status, target, embedder } in requests(log)? {
            score.requests += 1;
            let is_current = status == 200 && current.contains(target);
            let is_embed_of = |pages: &HashSet<&str>| embedder.is_some_and(|page| pages.contains(page));
            if is_current || target == ROBOTS || is_embed_of(&needed) {
                if needed.insert(target) {
                    score.pages_got += usize::from(is_current);
                    score.last_needed = score.requests;
                }
            } else if !(200..400).contains(&status)
                || rules.waste.is_match(target)
                || (is_embed_of(&wasted) && !rules.uploads.is_match(target))
            {
                wasted.insert(target);
                score.wasted += 1;
            } else if rules.old_revisions.is_match(target) {
                score.old_revisions += 1;
            }
        }
        needed.extend(current.iter().map(String::as_str).chain([ROBOTS]));
        Ok(Self { least: needed.len(), ..score })
    }

    /// How many times the least number of requests it took to get every current page, if it did.
    pub(super) fn delay(&self) -> Option<f64> {
        (self.pages_got == self.pages).then(|| self.last_needed as f64 / self.least as f64)
    }

    pub(super) fn wasted_share(&self) -> f64 {
        self.wasted as f64 / self.requests as f64
    }
}

impl fmt::Display for Score {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Self { pages, pages_got, least, last_needed, requests, old_revisions, wasted } = self;
        write!(f, "{pages_got} of {pages} current pages, ")?;
        match self.delay() {
            Some(delay) => write!(f, "all in by request {last_needed}, {delay:.2}x the least of {least}")?,
            None => write!(f, "never all in, the least is {least} or more")?,
        }
        let percent = 100.0 * self.wasted_share();
        write!(f, "; {requests} requests, {old_revisions} old revisions, {wasted} wasted ({percent:.0}%)")
    }
}
