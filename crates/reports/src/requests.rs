//! Every request that a site got, also those that were tried again.

use std::io::{BufRead, BufReader, BufWriter, Seek};
use std::path::Path;

use jiff::Timestamp;
use messor_collection::{Home, harvests_of};
use messor_harvest::{RunState, read_requests, site_named, snapshot};
use messor_model::site_key;
use messor_warc::LineSorter;
use serde::{Deserialize, Serialize};

use crate::error::{Error, Result};

/// One request to a site.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Request {
    pub harvest: String,
    pub time: String,
    pub method: String,
    pub url: String,
    /// HTTP's, or `crawl.log`'s negative code if no response came.
    pub status: i32,
    pub bytes: u64,
    pub took_ms: u64,
    /// From the end of the response before it.
    pub pause_ms: Option<i64>,
    pub user_agent: String,
}

/// Visits the requests to a site of the last `harvests` of a collection, or of each of a home's; oldest first.
/// Gives the names of the harvests whose state is gone.
pub fn requests_to(
    root: &Path,
    site: &str,
    harvests: usize,
    mut each: impl FnMut(Request),
) -> Result<Vec<String>> {
    let Some(home) = Home::at(root) else {
        return requests_in(root, site, harvests, |_, request| each(request));
    };
    site_named(site)?;
    let (mut sorter, mut unknown, mut written) = (LineSorter::new(&std::env::temp_dir()), Vec::new(), Ok(()));
    for collection in home.with_trials()? {
        let name = collection
            .strip_prefix(home.shelf())
            .or(collection.strip_prefix(root))
            .unwrap_or(&collection)
            .display();
        let gone = requests_in(&collection, site, harvests, |[began, ended], request| {
            let request = Request { harvest: format!("{name}/{}", request.harvest), ..request };
            let line = serde_json::to_string(&(began, ended, request)).unwrap_or_default();
            if written.is_ok() {
                written = sorter.push(format!("{began:020} {line}\n").as_bytes());
            }
        })?;
        unknown.extend(gone.into_iter().map(|harvest| format!("{name}/{harvest}")));
    }
    let merge = || {
        let (mut file, mut last_ended) = (BufWriter::new(tempfile::tempfile()?), None);
        written.and_then(|()| sorter.finish(&mut file))?;
        let mut file = file.into_inner()?;
        file.rewind()?;
        for line in BufReader::new(file).lines() {
            let (began, ended, request): (i64, i64, Request) =
                serde_json::from_str(line?.split_once(' ').unwrap_or_default().1)?;
            each(Request {
                pause_ms: last_ended.replace(ended).map(|last| (began - last) / 1000),
                ..request
            });
        }
        std::io::Result::Ok(unknown)
    };
    merge().map_err(|error| Error::Failed(format!("cannot sort the requests in a temporary file: {error}")))
}

/// `each` also gets when the request began and ended, in microseconds.
fn requests_in(
    root: &Path,
    site: &str,
    harvests: usize,
    mut each: impl FnMut([i64; 2], Request),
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
            each(
                [sent.started, sent.started + sent.took as i64],
                Request {
                    harvest: harvest.name.clone(),
                    time: format!("{:.3}", Timestamp::from_microsecond(sent.started).unwrap_or_default()),
                    method: sent.method.name().into(),
                    url: sent.url,
                    status: sent.status,
                    bytes: sent.bytes,
                    took_ms: sent.took / 1000,
                    pause_ms: ended
                        .replace(sent.started + sent.took as i64)
                        .map(|ended| (sent.started - ended) / 1000),
                    user_agent: agent.map(|(_, agent)| agent.clone()).unwrap_or_default(),
                },
            );
        })?;
    }
    Ok(unknown)
}
