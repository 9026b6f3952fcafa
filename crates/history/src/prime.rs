//! Teaches the history what another archive holds, from its CDX or CDXJ indexes.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::path::{Path, PathBuf};

use jiff::civil::DateTime;
use jiff::tz::Offset;
use messor_collection::{Collection, Context, Disk};
use tracing::warn;

use crate::capture::{Original, PastCapture, parse_digest};
use crate::error::{Error, Result};
use crate::writer::HistoryWriter;

const LONGEST_LINE: u64 = 1 << 20;
const BAD_LINES_SHOWN: u64 = 10;
/// Captures between saves; each holds 32 bytes of memory.
const BATCH: u64 = 2_000_000;
/// Without a legend, CDX files of 7, 9 and 11 columns all begin so.
const USUAL_LEGEND: &str = "N b a m s k";

/// What `prime` read.
#[derive(Debug, Default)]
pub struct Primed {
    pub originals: u64,
    /// Revisits, redirects, errors, payloads known already, and lines with no SHA-1 digest.
    pub passed_over: u64,
    pub bad_lines: u64,
}

/// The columns of one line that matter here.
#[derive(Default, serde::Deserialize)]
#[serde(default)]
struct Listed {
    url: String,
    mime: String,
    status: serde_json::Value,
    digest: String,
    method: Option<String>,
}

/// `None` for a sound line that names no original.
fn parse(line: &str, legend: &str) -> std::result::Result<Option<PastCapture>, &'static str> {
    let mut parts = line.splitn(3, ' ');
    let (stamp, listed) = match (parts.nth(1), parts.next()) {
        (Some(stamp), Some(json)) if json.starts_with('{') => {
            (stamp, serde_json::from_str(json).map_err(|_| "its JSON is malformed")?)
        }
        _ => {
            let column = |letter| {
                let columns = legend.split_ascii_whitespace().zip(line.split_ascii_whitespace());
                columns.into_iter().find(|(name, _)| *name == letter).map(|(_, value)| value)
            };
            let needed = |letter| column(letter).ok_or("it has too few columns");
            let listed = Listed {
                url: needed("a")?.into(),
                mime: column("m").unwrap_or_default().into(),
                status: needed("s")?.into(),
                digest: needed("k")?.into(),
                method: None,
            };
            (needed("b")?, listed)
        }
    };
    let date = stamp.get(..14).and_then(|stamp| DateTime::strptime("%Y%m%d%H%M%S", stamp).ok());
    let date = date.and_then(|date| Offset::UTC.to_timestamp(date).ok()).ok_or("it has no 14-digit date")?;
    let Listed { url, mime, status, digest, method } = listed;
    let is_original = (status == "200" || status == 200)
        && mime != "warc/revisit"
        && method.is_none_or(|method| method == "GET")
        && url.starts_with("http");
    Ok(parse_digest(&digest).filter(|_| is_original).map(|payload| PastCapture {
        url,
        milliseconds: date.as_millisecond(),
        status: 200,
        payload: Some(payload),
        original: Some(Original::default()),
        media_type: mime,
        ..PastCapture::default()
    }))
}

fn open(path: &Path) -> io::Result<Box<dyn BufRead>> {
    let file = File::open(path)?;
    Ok(match path.extension().is_some_and(|extension| extension == "gz") {
        true => Box::new(BufReader::new(flate2::read::MultiGzDecoder::new(file))),
        false => Box::new(BufReader::with_capacity(256 << 10, file)),
    })
}

/// Lets the collection at `root`, which need not exist yet, refer to the captures that these indexes list.
pub fn prime(root: &Path, indexes: &[PathBuf]) -> Result<Primed> {
    for path in indexes {
        open(path).map_err(|source| Error::UnreadableIndex { path: path.clone(), source })?;
    }
    let disk = Disk::default();
    let (collection, _lock) = Collection::claim(root, None, &disk, None)?;
    let mut history_writer = HistoryWriter::open(&collection, &disk, BATCH as usize)?;
    let mut primed = Primed::default();
    for path in indexes {
        history_writer.prime_from(path, &mut primed)?;
        history_writer.save()?;
    }
    Ok(primed)
}

impl HistoryWriter {
    fn prime_from(&mut self, path: &Path, primed: &mut Primed) -> Result<()> {
        let has_own = !self.head.absorbed.is_empty();
        let mut file = open(path).cannot("read", path)?;
        let (mut legend, mut bytes, mut is_index) = (USUAL_LEGEND.to_owned(), Vec::new(), false);
        let mut bad_lines = 0;
        for number in 1_u64.. {
            bytes.clear();
            if file.by_ref().take(LONGEST_LINE).read_until(b'\n', &mut bytes).cannot("read", path)? == 0 {
                break;
            }
            let text = encoding_rs::UTF_8.decode(&bytes).0;
            let line = text.trim();
            if let Some(letters) = line.strip_prefix("CDX ") {
                letters.clone_into(&mut legend);
                continue;
            } else if line.is_empty() || line.starts_with('!') {
                continue;
            }
            let parsed = parse(line, &legend);
            is_index |= parsed.is_ok();
            match parsed {
                Ok(Some(past)) if !has_own || self.is_news(&past)? => {
                    self.note_unseen(&past)?;
                    primed.originals += 1;
                    if primed.originals.is_multiple_of(BATCH) {
                        self.save()?;
                    }
                }
                Ok(_) => primed.passed_over += 1,
                Err(_) if bad_lines >= BAD_LINES_SHOWN && !is_index => break,
                Err(problem) => {
                    bad_lines += 1;
                    if bad_lines <= BAD_LINES_SHOWN {
                        warn!("{}, line {number}: {problem}", path.display());
                    }
                }
            }
        }
        primed.bad_lines += bad_lines;
        match is_index || bad_lines == 0 {
            true => Ok(()),
            false => Err(Error::NoIndex(path.to_owned())),
        }
    }

    /// The collection's own captures can be read here, and must not be hidden by another archive's.
    fn is_news(&self, past: &PastCapture) -> Result<bool> {
        for key in past.keys() {
            let is_own =
                |known: &PastCapture| known.original.as_ref().is_none_or(|original| original.id.is_some());
            if self.history.find(key)?.is_some_and(|known| is_own(&known)) {
                return Ok(false);
            }
        }
        Ok(true)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const DIGEST: &str = "QHBRUPBHO3IHMN3RMWD4W4RLUO5KLTMD";

    #[test]
    fn each_dialect_gives_the_same_original() {
        let hex = data_encoding::HEXLOWER.encode(&parse_digest(DIGEST).unwrap());
        let json = |status, digest| {
            format!(
                r#"test,a)/ 20240102030405 {{"url": "http://a.test/", "status": {status}, "digest": "{digest}"}}"#
            )
        };
        for (line, legend) in [
            (
                format!("test,a)/ 20240102030405 http://a.test/ text/html 200 {DIGEST} - - 9 0 a.warc"),
                USUAL_LEGEND,
            ),
            (
                format!("http://a.test/ 20240102030405 x text/html 200 {DIGEST} - - 0 w.gz id"),
                "a b a m s k r M V g u",
            ),
            (json("\"200\"", format!("sha1:{DIGEST}")), USUAL_LEGEND),
            (json("200", hex), USUAL_LEGEND),
        ] {
            let past = parse(&line, legend).unwrap().unwrap();
            assert_eq!((&*past.url, past.payload), ("http://a.test/", parse_digest(DIGEST)), "{line}");
            assert_eq!(past.date().to_string(), "2024-01-02T03:04:05Z");
        }
        for columns in [format!("warc/revisit 200 {DIGEST}"), format!("- 404 {DIGEST}"), "- 200 -".into()] {
            let line = format!("k 20240102030405 http://a.test/ {columns}");
            assert!(parse(&line, USUAL_LEGEND).unwrap().is_none(), "{line}");
        }
    }

    #[test]
    fn a_line_cut_anywhere_never_gives_another_digest() {
        let line = format!("k 20240102030405 http://ä.test/ text/html 200 {DIGEST} - - 9 0 a.warc");
        let cuts = line.char_indices().filter_map(|(end, _)| parse(&line[..end], USUAL_LEGEND).ok()?);
        let payloads: std::collections::BTreeSet<_> = cuts.map(|past| past.payload).collect();
        assert_eq!(Vec::from_iter(payloads), [parse_digest(DIGEST)]);
    }
}
