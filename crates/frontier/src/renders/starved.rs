//! Pages that were rendered without something that they needed, which a quota or another rule had left out.
//! They wait until the harvest is continued or steered, and are then rendered again if any of it has come.

use messor_model::Key;

use super::Candidate;
use crate::shelf::{Result, Shelf, append_record, get_value, part, put_value, record_at};

/// Offsets in a site's stream of such pages.
#[derive(Default)]
pub(crate) struct StarvedCursor {
    pub(crate) read: u64,
    pub(crate) released: u64,
    pub(crate) written: u64,
}

fn cursor_of(shelf: &mut impl Shelf, site: Key) -> Result<StarvedCursor> {
    Ok(get_value(shelf, site, part::STARVED_CURSOR)?.unwrap_or_default())
}

/// The page's `embeds` are what it lacked.
pub(super) fn add(shelf: &mut impl Shelf, site: Key, page: &Candidate) -> Result<()> {
    let mut cursor = cursor_of(shelf, site)?;
    cursor.written += append_record(shelf, site, part::STARVED_PAGES, page);
    put_value(shelf, site, part::STARVED_CURSOR, &cursor);
    Ok(())
}

/// Makes all of a site's due, and tells whether it has any.
pub(super) fn release(shelf: &mut impl Shelf, site: Key) -> Result<bool> {
    let cursor = cursor_of(shelf, site)?;
    if cursor.released < cursor.written {
        put_value(shelf, site, part::STARVED_CURSOR, &StarvedCursor { released: cursor.written, ..cursor });
    }
    Ok(cursor.read < cursor.written)
}

/// The first that is due, and its size.
pub(super) fn first_due(shelf: &mut impl Shelf, site: Key) -> Result<Option<(Candidate, u64)>> {
    let StarvedCursor { read, released, .. } = cursor_of(shelf, site)?;
    if read < released { record_at(shelf, (site, part::STARVED_PAGES), read) } else { Ok(None) }
}

/// Removes the page that `first_due` gave.
pub(super) fn advance(shelf: &mut impl Shelf, site: Key, size: u64) -> Result<()> {
    let cursor = cursor_of(shelf, site)?;
    put_value(shelf, site, part::STARVED_CURSOR, &StarvedCursor { read: cursor.read + size, ..cursor });
    Ok(())
}
