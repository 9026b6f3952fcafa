//! What the first record of each WARC says of the harvest.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use messor_collection::Harvest;
use messor_job::Job;
use messor_warc::{Reader, write_field};

pub(super) fn fields(job: &Job, harvest: &Harvest) -> Vec<u8> {
    let mut fields = Vec::new();
    write_field(&mut fields, "software", concat!("messor/", env!("CARGO_PKG_VERSION")));
    write_field(&mut fields, "format", "WARC File Format 1.1");
    write_field(
        &mut fields,
        "conformsTo",
        "http://iipc.github.io/warc-specifications/specifications/warc-format/warc-1.1/",
    );
    write_field(&mut fields, "isPartOf", &harvest.name);
    let (usual, exceptions) = job.robots_policies();
    write_field(&mut fields, "robots", if exceptions.is_empty() { &usual } else { "by site" });
    for (site, policy) in &exceptions {
        write_field(&mut fields, "robots-by-site", format_args!("{site} {policy}"));
    }
    if !exceptions.is_empty() {
        write_field(&mut fields, "robots-by-site", format_args!("* {usual}"));
    }
    write_field(&mut fields, "http-header-user-agent", job.user_agent());
    job.contact().inspect(|contact| write_field(&mut fields, "operator", contact));
    job.settings().warcinfo.iter().for_each(|field| write_field(&mut fields, &field.0.name, &field.0.value));
    fields
}

/// Whether a WARC begins with these fields. If not, it must get no records that were made under them.
pub(super) fn holds(warc: &Path, fields: &[u8]) -> bool {
    let read = || {
        let mut block = Vec::new();
        Reader::new(File::open(warc).ok()?).next_record().ok()??.read_to_end(&mut block).ok()?;
        Some(block)
    };
    read().is_some_and(|block| block == fields)
}
