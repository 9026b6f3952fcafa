//! The answer to a webmaster: every request that a site got.

use std::collections::VecDeque;
use std::fmt::{self, Display};
use std::io::{self, Write};
use std::path::Path;

use askama::Template;
use messor_harvest::site_named;
use messor_model::as_text;
use messor_reports::{Error, Request, requests_to};

const ROWS_ON_THE_PAGE: usize = 1000;

/// What a site's requests come to.
#[derive(Debug, Default)]
pub struct RequestTotals {
    site: String,
    requests: u64,
    bytes: u64,
    first: String,
    last: String,
    shortest_pause_ms: Option<i64>,
    user_agents: Vec<String>,
    /// Harvests whose state was thrown away.
    unknown: Vec<String>,
}

impl RequestTotals {
    fn gather(root: &Path, site: &str, mut each: impl FnMut(Request)) -> Result<Self, Error> {
        let mut totals = Self { site: site_named(site)?, ..Self::default() };
        totals.unknown = requests_to(root, site, usize::MAX, |request| {
            if totals.requests == 0 {
                totals.first.clone_from(&request.time);
            }
            totals.last.clone_from(&request.time);
            (totals.requests, totals.bytes) = (totals.requests + 1, totals.bytes + request.bytes);
            totals.shortest_pause_ms = totals.shortest_pause_ms.into_iter().chain(request.pause_ms).min();
            if !totals.user_agents.contains(&request.user_agent) {
                totals.user_agents.push(request.user_agent.clone());
            }
            each(request);
        })?;
        Ok(totals)
    }

    fn shortest_pause(&self) -> String {
        self.shortest_pause_ms.map_or("none yet".into(), |pause| format!("{:.3} s", pause as f64 / 1000.0))
    }
}

impl Display for RequestTotals {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(
            f,
            "Requests to {}: {}. Shortest pause: {}.",
            self.site,
            self.requests,
            self.shortest_pause()
        )?;
        self.unknown
            .iter()
            .try_for_each(|name| write!(f, "\nThe state of harvest {name} is gone; see its crawl.log."))
    }
}

/// Writes a site's requests as CSV, and gives their totals with the result of the writing.
pub fn write_requests(
    root: &Path,
    site: &str,
    out: impl Write,
) -> Result<(RequestTotals, io::Result<()>), Error> {
    site_named(site)?;
    let mut rows = csv::Writer::from_writer(out);
    let heading =
        ["time", "method", "url", "status", "bytes", "took ms", "pause before ms", "user agent", "harvest"];
    let mut written = rows.write_record(heading);
    let totals = RequestTotals::gather(root, site, |request| {
        let Request { harvest, time, method, url, status, bytes, took_ms, pause_ms, user_agent } = request;
        if written.is_ok() {
            written = rows.serialize((
                time,
                method,
                as_text(&url),
                status,
                bytes,
                took_ms,
                pause_ms,
                as_text(&user_agent),
                harvest,
            ));
        }
    })?;
    let written = written.map_err(|error| match error.into_kind() {
        csv::ErrorKind::Io(error) => error,
        other => io::Error::other(format!("{other:?}")),
    });
    Ok((totals, written.and_then(|()| rows.flush())))
}

#[derive(Template)]
#[template(path = "webmaster.html")]
pub(crate) struct WebmasterPage {
    totals: RequestTotals,
    rows: VecDeque<Request>,
}

impl WebmasterPage {
    pub(crate) fn of(root: &Path, site: &str) -> Result<Self, Error> {
        let mut rows = VecDeque::new();
        let totals = RequestTotals::gather(root, site, |request| {
            rows.truncate(ROWS_ON_THE_PAGE - 1);
            rows.push_front(request);
        })?;
        Ok(Self { totals, rows })
    }
}
