//! Every request that a site got, also those that were tried again. They are kept with the site's state,
//! so that a webmaster is answered without a search through the whole log.

use serde::{Deserialize, Serialize};

use messor_frontier::{Order, Shelf, append_record, scan};
use messor_model::{Key, Method, site_key, site_name};

use crate::error::Result;
use crate::exchange::Timing;

/// A stream that the frontier leaves to its caller.
const STREAM: u8 = 30;

#[derive(Debug, Serialize, Deserialize)]
pub struct Sent {
    /// In microseconds, since 1970 and since then.
    pub started: i64,
    pub took: u64,
    pub status: i32,
    pub bytes: u64,
    pub method: Method,
    pub url: String,
}

/// `status` is HTTP's, or Heritrix's code for a failure.
pub(crate) fn note_request(shelf: &mut impl Shelf, order: &Order, timing: Timing, status: i32, bytes: u64) {
    let sent = Sent {
        started: timing.started.as_microsecond(),
        took: timing.took.as_micros() as u64,
        status,
        bytes,
        method: order.entry.method(),
        url: order.url.to_string(),
    };
    append_record(shelf, site_key(site_name(&order.url)), STREAM, &sent);
}

/// Oldest first.
pub fn read_requests(shelf: &mut impl Shelf, site: Key, mut each: impl FnMut(Sent)) -> Result<()> {
    Ok(scan(shelf, (site, STREAM), 0, |_, sent| each(sent)).map(drop)?)
}
