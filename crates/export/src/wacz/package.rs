//! The ZIP file of a WACZ, and the list of its members with their hashes.

use std::collections::HashSet;
use std::fs::File;
use std::io::{self, BufWriter, Read, Write};

use data_encoding::HEXLOWER;
use jiff::Timestamp;
use messor_collection::Stamp;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, ZipWriter};

use super::Container;

pub(super) fn label(hash: Sha256) -> String {
    format!("sha256:{}", HEXLOWER.encode(&hash.finalize()))
}

pub(super) struct Package<'a> {
    zip: ZipWriter<BufWriter<&'a File>>,
    resources: Vec<Value>,
    names: HashSet<String>,
    buffer: Vec<u8>,
}

impl<'a> Package<'a> {
    pub(super) fn new(file: &'a File) -> Self {
        Self {
            zip: ZipWriter::new(BufWriter::new(file)),
            resources: Vec::new(),
            names: HashSet::new(),
            buffer: vec![0; 1 << 20],
        }
    }

    pub(super) fn finish(mut self, title: &str) -> io::Result<()> {
        let description = serde_json::to_vec_pretty(&json!({
            "profile": "data-package",
            "wacz_version": "1.1.1",
            "title": title,
            "created": Stamp::at(Timestamp::now()).timestamp().to_string(),
            "software": concat!("messor ", env!("CARGO_PKG_VERSION")),
            "resources": self.resources,
        }))?;
        let digest =
            json!({ "path": "datapackage.json", "hash": label(Sha256::new_with_prefix(&description)) });
        for (path, content) in
            [("datapackage.json", description), ("datapackage-digest.json", digest.to_string().into())]
        {
            self.zip.start_file(path, SimpleFileOptions::default())?;
            self.zip.write_all(&content)?;
        }
        self.zip.finish()?.flush()
    }
}

impl Container for Package<'_> {
    /// Members are stored as they are, so that a reader can fetch any range of them.
    fn add(&mut self, path: &str, content: &mut dyn Read) -> io::Result<()> {
        let options = SimpleFileOptions::default().compression_method(CompressionMethod::Stored);
        self.zip.start_file(path, options.large_file(true))?;
        let (mut hash, mut size, buffer) = (Sha256::new(), 0, &mut self.buffer);
        while let count @ 1.. = content.read(buffer)? {
            hash.update(&buffer[..count]);
            self.zip.write_all(&buffer[..count])?;
            size += count as u64;
        }
        // A data package's names are narrower than those of files.
        let name = path.rsplit('/').next().unwrap_or_default().to_ascii_lowercase();
        let mut name = name.replace(|c: char| !c.is_ascii_alphanumeric() && !"._-".contains(c), "-");
        while !self.names.insert(name.clone()) {
            name = format!("{}-{name}", self.resources.len());
        }
        self.resources.push(json!({ "name": name, "path": path, "hash": label(hash), "bytes": size }));
        Ok(())
    }
}
