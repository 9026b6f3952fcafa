//! Every request that a site got, also those that were tried again. They are kept with the site's state,
//! so that a webmaster is answered without a search through the whole log.

use std::path::Path;

use jiff::Timestamp;
use messor_frontier::{Order, Shelf, append_record, scan};
use messor_model::{site_key, site_name};
use serde::{Deserialize, Serialize};

use super::{harvests_of, snapshot};
use crate::archive::Course;
use crate::error::Result;
use crate::run::Timing;
use crate::steer::site_named;

/// A stream that the frontier leaves to its caller.
const STREAM: u8 = 30;

/// The layout is part of the stored format.
#[derive(Serialize, Deserialize)]
struct Sent<T> {
    /// In microseconds, since 1970 and since then.
    started: i64,
    took: u64,
    status: i32,
    bytes: u64,
    is_post: bool,
    url: T,
}

/// `status` is HTTP's, or Heritrix's code for a failure.
pub(crate) fn note_request(shelf: &mut impl Shelf, order: &Order, timing: Timing, status: i32, bytes: u64) {
    let sent = Sent {
        started: timing.started.as_microsecond(),
        took: timing.took.as_micros() as u64,
        status,
        bytes,
        is_post: order.entry.post.is_some(),
        url: order.url.as_str(),
    };
    append_record(shelf, site_key(site_name(&order.url)), STREAM, &sent);
}

/// One request to a site.
#[derive(Clone, Debug, Serialize)]
pub struct Request {
    pub harvest: String,
    pub time: String,
    pub method: &'static str,
    pub url: String,
    /// HTTP's, or `crawl.log`'s negative code if no response came.
    pub status: i32,
    pub bytes: u64,
    pub took_ms: u64,
    /// From the end of the response before it.
    pub pause_ms: Option<i64>,
    pub user_agent: String,
}

/// Visits the requests of the collection's last `harvests` to a site, oldest first.
/// Gives the names of the harvests whose state is gone.
pub fn requests_to(
    root: &Path,
    site: &str,
    harvests: usize,
    mut each: impl FnMut(Request),
) -> Result<Vec<String>> {
    let (key, (_, all)) = (site_key(&site_named(site)?), harvests_of(root)?);
    let (mut unknown, mut ended) = (Vec::new(), None);
    for harvest in all.iter().take(harvests).rev() {
        if !harvest.has_state() {
            unknown.extend(harvest.log().exists().then(|| harvest.name.clone()));
            continue;
        }
        let Some(mut store) = snapshot(harvest)? else { continue };
        let agents = Course::of_harvest(&mut store, &harvest.name)?.user_agents;
        scan(&mut store, (key, STREAM), 0, |_, sent: Sent<String>| {
            let agent = agents.iter().rfind(|(since, _)| *since <= sent.started).or(agents.first());
            each(Request {
                harvest: harvest.name.clone(),
                time: format!("{:.3}", Timestamp::from_microsecond(sent.started).unwrap_or_default()),
                method: if sent.is_post { "POST" } else { "GET" },
                url: sent.url,
                status: sent.status,
                bytes: sent.bytes,
                took_ms: sent.took / 1000,
                pause_ms: ended
                    .replace(sent.started + sent.took as i64)
                    .map(|ended| (sent.started - ended) / 1000),
                user_agent: agent.map(|(_, agent)| agent.clone()).unwrap_or_default(),
            });
        })?;
    }
    Ok(unknown)
}
