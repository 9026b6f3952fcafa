//! Tells a collection's files by their names.

use std::path::PathBuf;

use crate::error::Result;
use crate::layout::{Collection, MANIFEST, names_in};

/// Whether it is the name of a WARC or ARC file, gzipped or not.
pub fn is_warc_name(name: &str) -> bool {
    let name = name.to_ascii_lowercase();
    [".warc.gz", ".warc", ".arc.gz", ".arc"].iter().any(|ending| name.ends_with(ending))
}

/// The index that a WARC has until its harvest's are merged.
pub(crate) fn own_index_name(warc: &str) -> String {
    warc.replace(".warc.gz", ".cdxj")
}

pub fn is_own_index(index: &str, warc: &str) -> bool {
    index.strip_suffix(".cdxj") == warc.strip_suffix(".warc.gz")
}

/// The WARC that a line of a collection's index points to. This costs far less than to parse the line.
pub fn warc_in_line(line: &[u8]) -> Option<&str> {
    str::from_utf8(line).ok()?.rsplit_once("\"filename\": \"")?.1.split('"').next()
}

impl Collection {
    /// Whether a harvest has made it, and it is not just a folder of WARCs.
    pub fn is_harvested(&self) -> bool {
        self.root.join("harvests").is_dir() || self.manifest().exists()
    }

    pub fn manifest(&self) -> PathBuf {
        self.root.join(MANIFEST)
    }

    /// The names of the index files, sorted.
    pub fn index_files(&self) -> Result<Vec<String>> {
        Ok(names_in(&self.indexes())?.into_iter().filter(|name| name.ends_with(".cdxj")).collect())
    }

    /// The names of the WARCs that have an [unsorted index](Self::unsorted_index).
    pub fn unfinished_warcs(&self) -> Result<Vec<String>> {
        Ok(names_in(&self.state)?
            .iter()
            .filter_map(|name| name.strip_suffix(".unsorted"))
            .map(str::to_owned)
            .collect())
    }
}
