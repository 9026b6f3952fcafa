//! Reads seed lists as people keep them: plain lists, CSV, workbooks and DNS zone files.
//!
//! Nothing is dropped in silence. Each row is a blank, a comment, a title or a header, or else it is
//! delivered, as a [`Line`] or as a [`BadLine`]. A setting or a column that is not heeded is a
//! [`BadLine`] too, beside the seeds that are kept.

mod address;
mod cell;
mod columns;
mod error;
mod line;
mod prefix;
mod problem;
mod reach;
mod secrets;
mod seed;
mod table;
mod text;
mod workbook;
mod zone;

pub use columns::names_setting;
pub use error::{BadLine, Error};
pub use line::Line;
pub use prefix::Prefix;
pub use secrets::without_secrets;
pub use seed::{Seed, SeedScope};

/// Reads a seed list of any supported kind, told by its content, and gives `each` every entry with its
/// line or row number, counted from 1. A row that holds several URLs gives several entries.
///
/// ```
/// let mut lines = Vec::new();
/// messor_seeds::read(b"Name;URL\nLibrary;lib.test/news\n", |number, line| {
///     lines.push((number, line.unwrap().to_string()));
/// })?;
/// assert_eq!(lines, [(2, "lib.test/news".to_owned())]);
/// # Ok::<(), messor_seeds::Error>(())
/// ```
pub fn read(bytes: &[u8], mut each: impl FnMut(u64, Result<Line, BadLine>)) -> Result<(), Error> {
    if workbook::has_signature(bytes) {
        return workbook::read(bytes, &mut each);
    }
    let (text, ..) = encoding_rs::UTF_8.decode(bytes);
    // A stray control character costs only its own line.
    if text.bytes().take(512).filter(|byte| matches!(byte, 0..=8)).count() > 3 {
        return Err(Error::NotText);
    }
    if zone::is_zone(&text) {
        zone::read(&text, &mut each);
        return Ok(());
    }
    text::read(&text, &mut each)
}

/// Reads a cell for a seed's `scope`, `depth` or `quota`. Any other name changes nothing.
pub fn apply_setting(seed: &mut Seed, name: &str, value: &str) -> Result<(), BadLine> {
    let applied = columns::setting_named(name).map_or(Ok(()), |setting| setting.apply(value, seed));
    applied.map_err(|problem| BadLine::new(value, problem))
}

type Sink<'a> = &'a mut dyn FnMut(u64, Result<Line, BadLine>);
