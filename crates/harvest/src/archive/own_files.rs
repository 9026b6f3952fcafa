//! A harvest's settings, seeds, log and reports as records, so that the WARCs alone say how they were made.

use std::fs::File;
use std::io::{self, Read, Seek, Write};
use std::path::Path;

use jiff::Timestamp;
use messor_collection::{ACTIONS, Context, Harvest, JOB, SEEDS, names_in};
use messor_warc::{Encoder, HARVEST_FILES, Hasher, Header, RecordId};

use crate::error::Result;

pub(super) fn write(harvest: &Harvest, out: &mut impl Write) -> Result<()> {
    let reports = names_in(&harvest.reports())?.into_iter().map(|name| format!("reports/{name}"));
    let names = [JOB, SEEDS, "seeds.csv", ACTIONS, "crawl.log"].map(String::from).into_iter().chain(reports);
    let mut encoder = Encoder::new();
    for name in names.filter(|name| harvest.folder.join(name).is_file() && !name.ends_with(".draft")) {
        let media_type = match name.rsplit('.').next() {
            Some("csv") => "text/csv",
            Some("html") => "text/html",
            _ => "text/plain",
        };
        let header = Header::new("metadata", RecordId::new(), Timestamp::now())
            .field("WARC-Target-URI", format_args!("{HARVEST_FILES}{}/{name}", harvest.name))
            .field("Content-Type", format_args!("{media_type}; charset=utf-8"));
        let path = harvest.folder.join(name);
        add(&mut encoder, header, &path, out).cannot("preserve", &path)?;
    }
    Ok(())
}

fn add(encoder: &mut Encoder, header: Header, path: &Path, out: &mut impl Write) -> io::Result<()> {
    let (mut file, mut hasher) = (File::open(path)?, Hasher::new());
    // An action may be added meanwhile.
    let length = io::copy(&mut file, &mut hasher)?;
    file.rewind()?;
    encoder.encode_stream(header, hasher.finish(), length, file.take(length), out)
}
