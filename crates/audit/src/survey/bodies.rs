//! Keeps the responses that the browser may ask for, in a file that vanishes with the process.

use std::collections::HashMap;
use std::fs::File;
use std::io::{self, Write};
use std::os::unix::fs::FileExt;

use messor_browser::Answer;

use crate::relay::Response;
use crate::site::{Id, Kind};

/// A player needs only the start of a file.
const MEDIA_SIZE: usize = 1 << 20;

struct Kept {
    status: u16,
    headers: Vec<(String, String)>,
    offset: u64,
    size: usize,
}

pub(super) struct Bodies {
    file: File,
    length: u64,
    kept: HashMap<Id, Kept>,
}

impl Bodies {
    pub(super) fn new() -> io::Result<Self> {
        Ok(Self { file: tempfile::tempfile()?, length: 0, kept: HashMap::new() })
    }

    pub(super) fn keep(&mut self, id: Id, kind: Kind, response: Response) -> io::Result<()> {
        let Response { status, headers, mut body, .. } = response;
        if matches!(kind, Kind::Media | Kind::Document) {
            body.truncate(MEDIA_SIZE);
        }
        self.file.write_all(&body)?;
        self.kept.insert(id, Kept { status, headers, offset: self.length, size: body.len() });
        self.length += body.len() as u64;
        Ok(())
    }

    pub(super) fn answer(&self, id: Id) -> io::Result<Answer> {
        let Some(kept) = self.kept.get(&id) else { return Ok(Answer::Refused) };
        let mut body = vec![0; kept.size];
        self.file.read_exact_at(&mut body, kept.offset)?;
        Ok(Answer::Response { status: kept.status, headers: kept.headers.clone(), body })
    }
}
