//! Reads every sheet of an xlsx, xlsb, ods or xls workbook that has a URL column.

use std::collections::HashMap;
use std::io::Cursor;

use calamine::{Data, Reader, Sheets};

use crate::table::{Layout, MAX_COLUMNS, Row, SAMPLE_ROWS};
use crate::{BadLine, Error, Line, Sink, address};

type Workbook<'a> = Sheets<Cursor<&'a [u8]>>;
/// Row and column, counted from 0.
type Position = (u32, u32);

/// A ZIP or an OLE compound file.
pub(crate) fn has_signature(bytes: &[u8]) -> bool {
    bytes.starts_with(b"PK\x03\x04") || bytes.starts_with(b"\xd0\xcf\x11\xe0")
}

pub(crate) fn read(bytes: &[u8], each: Sink<'_>) -> Result<(), Error> {
    // The xls parser, which does all its work here, panics on some damaged files.
    let opened = std::panic::catch_unwind(|| calamine::open_workbook_auto_from_rs(Cursor::new(bytes)).ok());
    let cause = "damaged, protected by a password, or another kind of file";
    let mut workbook = opened.ok().flatten().ok_or_else(|| unreadable(cause))?;
    let sheets =
        workbook.sheets_metadata().iter().filter(|sheet| sheet.typ == calamine::SheetType::WorkSheet);
    let names: Vec<_> = sheets.map(|sheet| sheet.name.clone()).collect();
    let mut found = false;
    for name in &names {
        let sheet = Some(name).filter(|_| names.len() > 1);
        let mut each = |number, entry: Result<Line, BadLine>| {
            each(number, entry.map_err(|bad| bad.in_sheet(sheet.cloned())));
        };
        found |= read_sheet(&mut workbook, name, &mut each).map_err(|error| match error {
            Error::AmbiguousColumns { columns, .. } => {
                Error::AmbiguousColumns { sheet: sheet.cloned(), columns }
            }
            error => error,
        })?;
    }
    if found { Ok(()) } else { Err(Error::NoUrlColumn) }
}

fn unreadable(error: impl ToString) -> Error {
    Error::Workbook(error.to_string())
}

/// Gives false for a sheet without URLs.
fn read_sheet(workbook: &mut Workbook<'_>, name: &str, each: Sink<'_>) -> Result<bool, Error> {
    let Sheets::Xlsx(xlsx) = workbook else {
        let range = workbook.worksheet_range(name).map_err(unreadable)?;
        let (top, left) = range.start().unwrap_or_default();
        let cells = range
            .used_cells()
            .map(|(row, column, value)| ((top + row as u32, left + column as u32), value.to_string()));
        return read_cells(cells, each);
    };
    // Cell by cell, since a range would be as large as the farthest stray cell makes it.
    let mut read_with = |xlsx: &mut calamine::Xlsx<_>, links: &HashMap<Position, String>| {
        let mut reader = xlsx.worksheet_cells_reader(name).map_err(unreadable)?;
        let mut failure = None;
        let cells = std::iter::from_fn(|| reader.next_cell().map_err(|error| failure = Some(error)).ok()?);
        let cells = cells.map(|cell| {
            let text = links.get(&cell.get_position()).cloned();
            (cell.get_position(), text.unwrap_or_else(|| Data::from(cell.get_value().clone()).to_string()))
        });
        let found = read_cells(cells, each)?;
        failure.map_or(Ok(found), |error| Err(unreadable(error)))
    };
    if read_with(xlsx, &HashMap::new())? {
        return Ok(true);
    }
    // The URLs may be links behind the names.
    let links = xlsx.hyperlinks_by_sheet_name(name).map_err(unreadable)?.into_iter();
    let links = links.filter_map(|link| Some((link.range.start, link.target?)));
    read_with(xlsx, &links.filter(|(_, target)| address::after_scheme(target).is_some()).collect())
}

/// `cells` come row by row.
fn read_cells(cells: impl Iterator<Item = (Position, String)>, each: Sink<'_>) -> Result<bool, Error> {
    let mut cells =
        cells.filter(|((_, column), text)| (*column as usize) < MAX_COLUMNS && !text.is_empty()).peekable();
    let rows = std::iter::from_fn(|| {
        let ((index, _), _) = *cells.peek()?;
        let mut row = Row { number: u64::from(index) + 1, cells: Vec::new() };
        while let Some(((_, column), text)) = cells.next_if(|((row, _), _)| *row == index) {
            row.cells.resize(row.cells.len().max(column as usize + 1), "".into());
            row.cells[column as usize] = text.into();
        }
        Some(row)
    });
    let mut rows = rows.fuse().filter(Row::has_content);
    let sample: Vec<_> = rows.by_ref().take(SAMPLE_ROWS).collect();
    let Some(layout) = Layout::find(&sample)? else { return Ok(false) };
    sample.into_iter().chain(rows).for_each(|row| layout.read_row(&row, None, each));
    Ok(true)
}
