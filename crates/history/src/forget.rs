//! Takes erased captures out of the history.

use std::fs::File;
use std::io::{self, BufReader, Read, Write};

use messor_collection::{Collection, Context, Disk};

use crate::capture::PastCapture;
use crate::error::Result;
use crate::head::{Head, LOG};

/// Overwrites each with zeros, which read as a capture of no URL, so all others stay where the runs have them. Gives
/// how many there were. The caller holds the collection's lock.
pub fn forget(collection: &Collection, disk: &Disk, is_erased: impl Fn(&PastCapture) -> bool) -> Result<u64> {
    let Some(head) = Head::read(collection)? else { return Ok(0) };
    let path = collection.history().join(LOG);
    let copy = |out: &mut dyn Write| {
        let mut log = BufReader::with_capacity(256 << 10, File::open(&path)?).take(head.log_length);
        let (mut length, mut record, mut erased) = ([0; 4], Vec::new(), 0);
        while log.limit() > 0 {
            log.read_exact(&mut length)?;
            record.clear();
            log.by_ref().take(u32::from_le_bytes(length).into()).read_to_end(&mut record)?;
            if postcard::from_bytes(&record).is_ok_and(|past| is_erased(&past)) {
                record.fill(0);
                erased += 1;
            }
            out.write_all(&length).and_then(|()| out.write_all(&record))?;
        }
        io::Result::Ok(erased)
    };
    let erased = copy(&mut io::sink()).cannot("read", &path)?;
    if erased > 0 {
        disk.replace(&path, |file| copy(file).map(drop))?;
    }
    Ok(erased)
}
