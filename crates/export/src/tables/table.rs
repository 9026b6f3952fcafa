//! One table as Parquet files in a folder for each year, in constant memory.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use messor_collection::Stamp;
use parquet::basic::Compression;
use parquet::data_type::{ByteArray, ByteArrayType, Int64Type};
use parquet::file::properties::WriterProperties;
use parquet::file::writer::SerializedFileWriter;
use parquet::schema::parser::parse_message_type;
use parquet::schema::types::TypePtr;

/// What waits in memory, in all years together.
const MOST_WAITING: usize = 24 << 20;
/// A file's footer grows with them, and waits in memory too.
const MOST_ROW_GROUPS: usize = 100;
const CELL_OVERHEAD: usize = 48;

pub(super) enum Cell<'a> {
    /// Empty is null.
    Text(&'a str),
    Number(Option<u64>),
    Time(Stamp),
}

#[derive(Default)]
struct Column {
    texts: Vec<ByteArray>,
    numbers: Vec<i64>,
    /// 0 for each null, and 1 for each value.
    levels: Vec<i16>,
}

#[derive(Default)]
struct Year {
    columns: Vec<Column>,
    weight: usize,
    file: Option<SerializedFileWriter<File>>,
    files: usize,
}

pub(super) struct Table {
    folder: PathBuf,
    schema: TypePtr,
    years: BTreeMap<i16, Year>,
    pub(super) rows: u64,
}

impl Table {
    /// `columns` are names parted by spaces, with `#` before a number's and `@` before a time's.
    pub(super) fn new(root: &Path, name: &str, columns: &str) -> io::Result<Self> {
        let field = |column: &str| match column.split_at(1) {
            ("#", name) => format!("optional int64 {name};"),
            ("@", name) => format!("optional int64 {name} (TIMESTAMP(MILLIS,true));"),
            _ => format!("optional binary {column} (STRING);"),
        };
        let schema = parse_message_type(&format!(
            "message {name} {{ {} }}",
            String::from_iter(columns.split(' ').map(field))
        ))?;
        Ok(Self { folder: root.join(name), schema: Arc::new(schema), years: BTreeMap::new(), rows: 0 })
    }

    pub(super) fn add(&mut self, year: i16, row: &[Cell]) -> io::Result<()> {
        let own = self.years.entry(year).or_default();
        own.columns.resize_with(row.len(), Column::default);
        for (column, cell) in own.columns.iter_mut().zip(row) {
            match *cell {
                Cell::Text("") | Cell::Number(None) => {}
                Cell::Text(text) => {
                    column.texts.push(text.into());
                    own.weight += text.len();
                }
                Cell::Number(Some(number)) => column.numbers.push(number as i64),
                Cell::Time(stamp) => column.numbers.push(stamp.timestamp().as_millisecond()),
            }
            column.levels.push(i16::from(!matches!(cell, Cell::Text("") | Cell::Number(None))));
        }
        (own.weight, self.rows) = (own.weight + row.len() * CELL_OVERHEAD, self.rows + 1);
        let is_full = self.years.values().map(|year| year.weight).sum::<usize>() > MOST_WAITING;
        let heaviest =
            self.years.iter().filter(|_| is_full).max_by_key(|(_, year)| year.weight).map(|(year, _)| *year);
        heaviest.map_or(Ok(()), |year| self.write(year, false))
    }

    fn write(&mut self, year: i16, is_last: bool) -> io::Result<()> {
        let own = self.years.entry(year).or_default();
        let mut file = match own.file.take() {
            Some(file) => file,
            None if own.weight == 0 && own.files > 0 => return Ok(()),
            None => {
                let folder = self.folder.join(format!("year={year}"));
                fs::create_dir_all(&folder)?;
                own.files += 1;
                let properties =
                    Arc::new(WriterProperties::builder().set_compression(Compression::SNAPPY).build());
                SerializedFileWriter::new(
                    File::create(folder.join(format!("part-{:05}.parquet", own.files)))?,
                    self.schema.clone(),
                    properties,
                )?
            }
        };
        if std::mem::take(&mut own.weight) > 0 {
            let mut group = file.next_row_group()?;
            for (Column { texts, numbers, levels }, field) in
                std::mem::take(&mut own.columns).into_iter().zip(self.schema.get_fields())
            {
                let mut column = group.next_column()?.ok_or(io::ErrorKind::InvalidInput)?;
                match field.get_physical_type() {
                    parquet::basic::Type::INT64 => {
                        column.typed::<Int64Type>().write_batch(&numbers, Some(&levels), None)?
                    }
                    _ => column.typed::<ByteArrayType>().write_batch(&texts, Some(&levels), None)?,
                };
                column.close()?;
            }
            group.close()?;
        }
        match is_last || file.flushed_row_groups().len() >= MOST_ROW_GROUPS {
            true => file.into_inner()?.sync_all(),
            false => {
                own.file = Some(file);
                Ok(())
            }
        }
    }

    /// Gives the number of rows. A table without any still has a file, so that queries find its columns.
    pub(super) fn finish(mut self) -> io::Result<u64> {
        if self.years.is_empty() {
            self.years.entry(Stamp::now().year()).or_default();
        }
        Vec::from_iter(self.years.keys().copied()).into_iter().try_for_each(|year| self.write(year, true))?;
        Ok(self.rows)
    }
}
