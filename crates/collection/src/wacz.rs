//! Reads another tool's WACZ where it lies.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom};
use std::ops::Range;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use flate2::read::MultiGzDecoder;
use itertools::Itertools;
use serde::Deserialize;
use sha2::{Digest, Sha256};
use zip::{CompressionMethod, ZipArchive};

use crate::index::Capture;
use crate::inventory::is_warc_name;
use crate::io_context::IoContext;

const LIST: &str = "datapackage.json";
const LIST_DIGEST: &str = "datapackage-digest.json";
const MAX_LIST: u64 = 64 << 20;
const MAX_LINE: u64 = 1 << 20;
/// A compressed WARC inside may unpack to this many times its size.
const MAX_GROWTH: u64 = 200;

pub fn is_wacz(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("wacz"))
}

#[derive(Clone)]
enum Holder {
    /// It is opened for each reading, since a folder may have more packages than a process may keep open.
    Path(PathBuf),
    Unpacked(Arc<File>),
}

/// A file inside a package.
#[derive(Clone)]
pub struct Member {
    holder: Holder,
    bytes: Range<u64>,
}

impl Member {
    pub fn size(&self) -> u64 {
        self.bytes.end - self.bytes.start
    }

    pub fn read(&self) -> io::Result<impl Read + Seek + Send + use<>> {
        self.window()
    }

    fn window(&self) -> io::Result<Window> {
        let file = match &self.holder {
            Holder::Path(path) => Arc::new(File::open(path)?),
            Holder::Unpacked(file) => file.clone(),
        };
        Ok(Window { file, start: self.bytes.start, size: self.size(), at: 0 })
    }
}

/// Reads a stretch of a file as if it were all of it.
struct Window {
    file: Arc<File>,
    start: u64,
    size: u64,
    at: u64,
}

impl Read for Window {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let room = self.size.saturating_sub(self.at).min(buffer.len() as u64) as usize;
        let count = self.file.read_at(&mut buffer[..room], self.start + self.at.min(self.size))?;
        self.at += count as u64;
        Ok(count)
    }
}

impl Seek for Window {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        let at = match to {
            SeekFrom::Start(at) => Some(at),
            SeekFrom::End(by) => self.size.checked_add_signed(by),
            SeekFrom::Current(by) => self.at.checked_add_signed(by),
        };
        self.at = at.ok_or(io::ErrorKind::InvalidInput)?;
        Ok(self.at)
    }
}

#[derive(Deserialize)]
struct Resource {
    path: String,
    hash: Option<String>,
    bytes: Option<u64>,
}

#[derive(Deserialize)]
struct List {
    resources: Vec<Resource>,
}

pub struct Package {
    /// For one inside another, that one's path and then its own name.
    pub path: PathBuf,
    /// By their paths in the package.
    pub warcs: Vec<(PathBuf, Member)>,
    whole: Member,
}

impl Package {
    /// The package, and then those in it, as a collection of several crawls has.
    pub fn open(path: &Path) -> io::Result<Vec<Self>> {
        let size = path.metadata().cannot("read", path.display())?.len();
        let outer =
            Self::of(path.to_owned(), Member { holder: Holder::Path(path.to_owned()), bytes: 0..size })?;
        let inner = outer.members(is_wacz)?.into_iter().map(|(name, whole)| Self::of(path.join(name), whole));
        let all: Vec<_> = [Ok(outer)].into_iter().chain(inner).try_collect()?;
        if all.iter().all(|package| package.warcs.is_empty()) {
            return Err("it holds no WARC file").cannot("read", path.display());
        }
        Ok(all)
    }

    fn of(path: PathBuf, whole: Member) -> io::Result<Self> {
        let package = Self { path, whole, warcs: Vec::new() };
        Ok(Self { warcs: package.members(|name| is_warc_name(&name.to_string_lossy()))?, ..package })
    }

    fn zip(&self) -> io::Result<ZipArchive<BufReader<Window>>> {
        let file = BufReader::new(self.whole.window().cannot("read", self.path.display())?);
        let zip = ZipArchive::new(file).map_err(|error| format!("it is no whole ZIP file ({error})"));
        zip.cannot("read", self.path.display())
    }

    fn names(&self, is_wanted: impl Fn(&Path) -> bool) -> io::Result<Vec<(usize, PathBuf)>> {
        let mut zip = self.zip()?;
        let named = (0..zip.len()).filter_map(|at| Some((at, zip.by_index_raw(at).ok()?.enclosed_name()?)));
        // macOS adds a file of attributes for each that it packs.
        Ok(named.filter(|(_, name)| !name.starts_with("__MACOSX") && is_wanted(name)).collect())
    }

    /// The specification has WARCs stored as they are. One that is compressed needs a temporary file.
    fn members(&self, is_wanted: impl Fn(&Path) -> bool) -> io::Result<Vec<(PathBuf, Member)>> {
        let mut zip = self.zip()?;
        let mut member = |at| {
            let entry = zip.by_index(at)?;
            let (start, size) = (self.whole.bytes.start, entry.compressed_size());
            if let (CompressionMethod::Stored, Some(offset)) = (entry.compression(), entry.data_start()) {
                let bytes = start + offset..(start + offset).saturating_add(size);
                return Ok(Member { holder: self.whole.holder.clone(), bytes });
            }
            let (mut file, most) = (tempfile::tempfile()?, size.saturating_mul(MAX_GROWTH).max(MAX_LIST));
            match io::copy(&mut entry.take(most), &mut file)? {
                size if size < most => Ok(Member { holder: Holder::Unpacked(file.into()), bytes: 0..size }),
                _ => Err(io::Error::other(format!("it unpacks to over {MAX_GROWTH} times its size"))),
            }
        };
        let named = |(at, name): (usize, PathBuf)| {
            Ok((name.clone(), member(at).cannot("read", self.path.join(name).display())?))
        };
        self.names(is_wanted)?.into_iter().map(named).collect()
    }

    /// Gives `each` the lines of the package's own CDXJ indexes.
    pub(crate) fn read_index(&self, mut each: impl FnMut(Capture) -> io::Result<()>) -> io::Result<()> {
        let is_index = |name: &Path| {
            let name = name.to_string_lossy();
            [".cdx", ".cdxj"].iter().any(|ending| name.trim_end_matches(".gz").ends_with(ending))
        };
        let (mut zip, mut line) = (self.zip()?, Vec::new());
        for (at, name) in self.names(|name| name.starts_with("indexes") && is_index(name))? {
            let (entry, path) = (zip.by_index(at)?, self.path.join(&name));
            let is_packed = name.extension().is_some_and(|extension| extension == "gz");
            let text: Box<dyn Read> =
                if is_packed { Box::new(MultiGzDecoder::new(entry)) } else { Box::new(entry) };
            let mut lines = BufReader::new(text);
            while lines.by_ref().take(MAX_LINE).read_until(b'\n', &mut line).cannot("read", path.display())?
                > 0
            {
                Capture::parse(&line).map(&mut each).transpose()?;
                line.clear();
            }
        }
        Ok(())
    }

    /// The files that differ from what the package says of them, each with how.
    pub fn faults(&self) -> io::Result<Vec<(PathBuf, String)>> {
        let mut zip = self.zip()?;
        let mut json = |name| {
            io::Result::Ok(BufReader::new(zip.by_name(name)?.take(MAX_LIST)))
                .and_then(|text| Ok(serde_json::from_reader::<_, serde_json::Value>(text)?))
        };
        let own = json(LIST_DIGEST).ok().and_then(|digest| Resource::deserialize(digest).ok());
        let listed = match json(LIST).and_then(|list| Ok(List::deserialize(list)?)) {
            Ok(list) => list.resources,
            Err(error) => return Ok(vec![(self.path.join(LIST), error.to_string())]),
        };
        let is_listed = |name: &Path| listed.iter().any(|resource| Path::new(&resource.path) == name);
        let unlisted = self.warcs.iter().filter(|(name, _)| !is_listed(name));
        let mut faults = unlisted
            .map(|(name, _)| (self.path.join(name), format!("{LIST} does not list it")))
            .collect_vec();
        for resource in listed.iter().chain(&own) {
            let fault = zip
                .by_name(&resource.path)
                .map_err(io::Error::from)
                .and_then(|entry| resource.compare(entry));
            let path = self.path.join(resource.path.trim_start_matches('/'));
            faults.extend(fault.err().map(|fault| (path, fault.to_string())));
        }
        Ok(faults)
    }
}

impl Resource {
    /// Reading to the end also checks the ZIP's CRC, which is all there is for a hash of another kind.
    fn compare(&self, entry: impl Read) -> io::Result<()> {
        let (mut bytes, mut hasher, mut size) = (BufReader::with_capacity(1 << 16, entry), Sha256::new(), 0);
        while let piece @ [_, ..] = bytes.fill_buf()? {
            let count = piece.len();
            hasher.update(piece);
            bytes.consume(count);
            size += count as u64;
        }
        let hash = hasher.finalize().iter().map(|byte| format!("{byte:02x}")).join("");
        match (self.bytes, self.hash.as_deref().and_then(|hash| hash.strip_prefix("sha256:"))) {
            (Some(listed), _) if listed != size => {
                Err(io::Error::other(format!("it has {size} bytes, and the package lists {listed}")))
            }
            (_, Some(listed)) if !listed.eq_ignore_ascii_case(&hash) => {
                Err(io::Error::other("its SHA-256 differs from the one that the package lists"))
            }
            _ => Ok(()),
        }
    }
}
