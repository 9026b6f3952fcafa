//! The picture and the text that a harvest stored of a page.

use std::io;

use itertools::Itertools;
use messor_collection::Catalog;
use messor_warc::surt;

use super::sample::Sample;

const LARGEST: usize = 32 << 20;

/// The last `urn:KIND:URL` since the page's capture. An earlier one shows another capture.
pub(super) fn record(catalog: &Catalog, kind: &str, page: &Sample) -> io::Result<Option<Vec<u8>>> {
    let name = format!("urn:{kind}:{}", page.url);
    let captures = catalog.index.since(&surt(&name), page.stamp)?;
    let last =
        captures.process_results(|captures| captures.filter(|capture| capture.url() == name).last())?;
    let Some(mut stored) = last.map(|capture| catalog.stored(capture)).transpose()?.flatten() else {
        return Ok(None);
    };
    let mut bytes = Vec::new();
    Ok(stored.read_up_to(LARGEST, &mut bytes)?.then_some(bytes))
}
