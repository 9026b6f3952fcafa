//! Every request that a site got, also those that were tried again.

use std::path::Path;

use jiff::Timestamp;
use messor_collection::harvests_of;
use messor_harvest::{RunState, read_requests, site_named, snapshot};
use messor_model::site_key;
use serde::Serialize;

use crate::error::Result;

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
        let agents = RunState::of_harvest(&mut store, &harvest.name)?.user_agents;
        read_requests(&mut store, key, |sent| {
            let agent = agents.iter().rfind(|(since, _)| *since <= sent.started).or(agents.first());
            each(Request {
                harvest: harvest.name.clone(),
                time: format!("{:.3}", Timestamp::from_microsecond(sent.started).unwrap_or_default()),
                method: sent.method.name(),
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
