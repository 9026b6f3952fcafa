//! Reads the job and the files that it names.

use std::fs::File;
use std::io::Read;
use std::path::Path;
use std::sync::LazyLock;

use encoding_rs::{Encoding, UTF_8};
use messor_seeds::without_secrets;
use regex::bytes::Regex;

const MAX_SIZE: u64 = 16 << 20;

static DECLARED_ENCODING: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r#"^\s*<\?xml\s[^>]*encoding\s*=\s*["']([^"']*)"#).expect("it is valid"));

/// A file's text, with `\n` for every line end. It is UTF-8 unless a byte order mark or an XML
/// declaration says otherwise.
pub(crate) fn read(path: &Path) -> Result<String, String> {
    let mut bytes = Vec::new();
    File::open(path)
        .and_then(|file| file.take(MAX_SIZE + 1).read_to_end(&mut bytes))
        .map_err(|error| error.to_string())?;
    if bytes.len() as u64 > MAX_SIZE {
        return Err("it is over 16 MiB".into());
    }
    let encoding = match DECLARED_ENCODING.captures(&bytes) {
        Some(found) => Encoding::for_label_no_replacement(&found[1])
            .ok_or_else(|| format!("line 1: there is no encoding {}", found[1].escape_ascii()))?,
        None => UTF_8,
    };
    // A declaration that reads as ASCII is not in UTF-16, whatever it says.
    let (text, encoding, is_malformed) = encoding.output_encoding().decode(&bytes);
    let text = text.replace("\r\n", "\n").replace('\r', "\n");
    if is_malformed {
        let line = text.lines().take_while(|line| !line.contains(char::REPLACEMENT_CHARACTER)).count() + 1;
        return Err(format!("line {line}: this is not {}; save the file as UTF-8", encoding.name()));
    }
    Ok(text)
}

/// As [`read`], for a path taken from the job, which must not make us wait on a device or pipe.
pub(crate) fn read_named(path: &Path) -> Result<String, String> {
    let text = if path.is_file() { read(path) } else { Err("there is no such file".into()) };
    text.map_err(|problem| format!("cannot read {}: {problem}", without_secrets(&path.to_string_lossy())))
}
