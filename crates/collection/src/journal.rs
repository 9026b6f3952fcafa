//! A file of JSON lines that several processes add to, and that a running harvest follows.

use std::fs::File;
use std::io::{self, BufRead, BufReader, ErrorKind, Seek, SeekFrom, Write};
use std::os::unix::fs::FileExt;
use std::path::PathBuf;

use serde::Serialize;
use serde::de::{DeserializeOwned, IgnoredAny};

use crate::disk::Disk;
use crate::error::{Context, Error, Result};

/// The file, and how far it has been read.
#[derive(Debug)]
pub struct Journal {
    pub(crate) path: PathBuf,
    offset: u64,
    lines: u64,
}

impl Journal {
    pub fn at(path: PathBuf) -> Self {
        Self { path, offset: 0, lines: 0 }
    }

    /// Adds a line durably.
    pub fn append(&self, value: &impl Serialize) -> Result<()> {
        let write = || {
            let mut file = File::options().read(true).append(true).create(true).open(&self.path)?;
            file.lock()?;
            let mut line = end_last_line(&file)?;
            serde_json::to_writer(&mut line, value)?;
            line.push(b'\n');
            file.write_all(&line)?;
            file.sync_data()
        };
        write().cannot("write", &self.path)?;
        Disk::default().sync_folder_of(&self.path)
    }

    /// The lines that were added since the last call.
    pub fn read_on<T: DeserializeOwned>(&mut self) -> Result<Vec<T>> {
        let mut values = Vec::new();
        self.visit(|value| values.push(value)).map(|()| values)
    }

    /// The same, one at a time.
    pub fn visit<T: DeserializeOwned>(&mut self, mut each: impl FnMut(T)) -> Result<()> {
        let length = match self.path.metadata() {
            // A link that leads nowhere must not pass for a file without requests.
            Err(error) if error.kind() == ErrorKind::NotFound && !self.path.is_symlink() => 0,
            file => file.cannot("read", &self.path)?.len(),
        };
        if length <= self.offset {
            return Ok(());
        }
        let mut file = BufReader::new(File::open(&self.path).cannot("read", &self.path)?);
        file.seek(SeekFrom::Start(self.offset)).cannot("read", &self.path)?;
        let mut line = Vec::new();
        while let length @ 1.. = file.read_until(b'\n', &mut line).cannot("read", &self.path)? {
            match serde_json::from_str(&encoding_rs::UTF_8.decode(&line).0) {
                Ok(value) => each(value),
                // It is being written, or a crash cut it short.
                Err(_) if !line.ends_with(b"\n") => break,
                Err(_) if line.trim_ascii().is_empty() => {}
                Err(error) => {
                    let (path, number) = (self.path.clone(), self.lines + 1);
                    return Err(Error::BadLine { path, number, problem: error.to_string() });
                }
            }
            (self.offset, self.lines) =
                (self.offset + length as u64, self.lines + u64::from(line.ends_with(b"\n")));
            line.clear();
        }
        Ok(())
    }
}

/// What must come before a new line. A last line that a crash cut short was never confirmed, and is removed,
/// so that a broken line anywhere else is known to be damage.
fn end_last_line(file: &File) -> io::Result<Vec<u8>> {
    let (length, mut last) = (file.metadata()?.len(), [b'\n']);
    file.read_at(&mut last, length.saturating_sub(1))?;
    if last == *b"\n" {
        return Ok(Vec::new());
    }
    let line = BufReader::new(file).split(b'\n').try_fold(Vec::new(), |_, line| line)?;
    if serde_json::from_str::<IgnoredAny>(&encoding_rs::UTF_8.decode(&line).0).is_ok() {
        return Ok(vec![b'\n']);
    }
    file.set_len(length - line.len() as u64).map(|()| Vec::new())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_broken_line_among_others_is_refused() {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, "{\"n\":1}\n\n{\"n\":2\n{\"n\":3}\n").unwrap();
        let read = Journal::at(file.path().into()).read_on::<serde_json::Value>();
        assert!(matches!(read, Err(Error::BadLine { number: 3, .. })), "{read:?}");
    }

    #[test]
    fn a_line_cut_anywhere_costs_only_itself() {
        let folder = tempfile::tempdir().unwrap();
        let (first, line) = ("\u{feff}{\"n\":1}\r\n", r#"{"n":2,"text":"a é b"}"#);
        for cut in 0..line.len() {
            let mut journal = Journal::at(folder.path().join(cut.to_string()));
            std::fs::write(&journal.path, [first.as_bytes(), &line.as_bytes()[..cut]].concat()).unwrap();
            let mut read: Vec<serde_json::Value> = journal.read_on().unwrap();
            journal.append(&serde_json::json!({"n": 3})).unwrap();
            read.extend(journal.read_on().unwrap());
            assert_eq!(read.iter().map(|value| &value["n"]).collect::<Vec<_>>(), [1, 3], "{cut}");
        }
    }
}
