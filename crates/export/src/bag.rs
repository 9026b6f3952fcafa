//! A collection as a BagIt bag (RFC 8493). Its `data/` is the collection, without its state.

use std::fmt::Write as _;
use std::fs::{self, File};
use std::io::{self, Read};
use std::path::Path;

use messor_collection::{Archive, Collection, Hashing, IoContext, MANIFEST, harvests_of, names_in};

use crate::Error;
use crate::staging::Staging;
use crate::wacz::{Container, ExportOptions, Exported, export_members};

/// They are of use only where the collection lies, or are copied by their own rule.
const LEFT_OUT: [&str; 6] = ["archive", "state", "search", "exports.jsonl", "uploaded.txt", "pauses.jsonl"];

#[derive(Debug, Default)]
pub struct Bagged {
    pub files: u64,
    pub bytes: u64,
}

struct Bag<'a> {
    folder: &'a Path,
    manifest: String,
    totals: Bagged,
}

impl Bag<'_> {
    /// Gives the file's SHA-256 and size.
    fn write(&self, name: &str, bytes: impl Read) -> io::Result<(String, u64)> {
        let path = self.folder.join(name);
        fs::create_dir_all(path.parent().unwrap_or(self.folder))?;
        let file = File::create_new(path)?;
        let sha256 = Hashing::new(bytes).pour_into(&file)?.sha256();
        file.sync_all()?;
        Ok((sha256, file.metadata()?.len()))
    }

    fn add(&mut self, name: &str, bytes: io::Result<impl Read>) -> io::Result<String> {
        let (sha256, size) =
            bytes.and_then(|bytes| self.write(&format!("data/{name}"), bytes)).cannot("copy", name)?;
        // Section 2.1.3.
        let listed = name.replace('%', "%25").replace('\r', "%0D").replace('\n', "%0A");
        let _ = writeln!(self.manifest, "{sha256}  data/{listed}");
        (self.totals.files, self.totals.bytes) = (self.totals.files + 1, self.totals.bytes + size);
        Ok(sha256)
    }

    fn add_tree(&mut self, root: &Path, name: &str) -> Result<(), Error> {
        let path = root.join(name);
        if !path.is_dir() {
            return Ok(self.add(name, File::open(path)).map(drop)?);
        }
        names_in(&path)?.iter().try_for_each(|child| self.add_tree(root, &format!("{name}/{child}")))
    }

    fn add_warcs(&mut self, collection: &Collection) -> Result<(), Error> {
        let known = collection.hashes()?;
        for name in collection.warcs()?.union(&collection.manifested()?) {
            let sha256 = self.add(&format!("archive/{name}"), collection.read_warc(name, 0))?;
            if known.get(&**name).is_some_and(|known| *known != sha256) {
                return Err(io::Error::other(format!(
                    "archive/{name} differs from the manifest; `messor verify` says more"
                ))
                .into());
            }
        }
        Ok(())
    }

    fn close(self, title: &str) -> io::Result<Bagged> {
        let info = format!(
            "Bag-Software-Agent: messor/{}\nBagging-Date: {}\nExternal-Description: {}\nPayload-Oxum: {}.{}\n",
            env!("CARGO_PKG_VERSION"),
            jiff::Timestamp::now().strftime("%F"),
            title.replace(|c: char| c.is_control() || c.is_whitespace(), " "),
            self.totals.bytes,
            self.totals.files
        );
        let mut tags = String::new();
        for (name, text) in [
            (messor_collection::BAG_MARK, "BagIt-Version: 1.0\nTag-File-Character-Encoding: UTF-8\n"),
            ("bag-info.txt", &info),
            (MANIFEST, &self.manifest),
        ] {
            let _ = writeln!(tags, "{}  {name}", self.write(name, text.as_bytes())?.0);
        }
        self.write("tagmanifest-sha256.txt", tags.as_bytes())?;
        Ok(self.totals)
    }
}

/// WARCs that are only in a bucket or a vault are read from there. The bag gets its name once it is whole.
pub fn export_bag(root: &Path, title: &str, target: &Path) -> Result<Bagged, Error> {
    let (collection, harvests) = harvests_of(root)?;
    let staging = Staging::new(root, target)?;
    let is_unchanged = || {
        Ok::<_, Error>(
            !collection.is_being_crawled()
                && collection.newest()?.is_some_and(|newest| newest.name == harvests[0].name),
        )
    };
    if !is_unchanged()?
        || !harvests[0].has_summary()
        || collection.warcs()?.iter().any(|name| name.ends_with(".open"))
    {
        return Err(Error::Usage(format!("{} has an unfinished harvest; finish it first", root.display())));
    }
    let mut bag = Bag { folder: &staging.folder, manifest: String::new(), totals: Bagged::default() };
    bag.add_warcs(&collection)?;
    for name in
        names_in(root)?.iter().filter(|name| !LEFT_OUT.contains(&name.as_str()) && !name.starts_with('.'))
    {
        bag.add_tree(root, name)?;
    }
    let totals = bag.close(title).cannot("write", target.display())?;
    if !is_unchanged()? {
        return Err(io::Error::other("a harvest began meanwhile; export again when it is finished").into());
    }
    staging.finish().map(|()| totals)
}

/// A bag of the captures that are selected and that the access rules allow, laid out as in a WACZ.
pub fn export_part_as_bag(
    archive: &Archive,
    options: &ExportOptions,
    target: &Path,
) -> Result<Exported, Error> {
    let staging = Staging::new(&archive.root, target)?;
    let mut bag = Bag { folder: &staging.folder, manifest: String::new(), totals: Bagged::default() };
    let exported =
        export_members(archive, options, &mut bag, staging.scratch()).map_err(|error| error.about(target))?;
    let Bagged { bytes, .. } = bag.close(options.title).cannot("write", target.display())?;
    staging.finish().map(|()| Exported { bytes, ..exported })
}

impl Container for Bag<'_> {
    fn add(&mut self, path: &str, content: &mut dyn Read) -> io::Result<()> {
        Bag::add(self, path, Ok(content)).map(drop)
    }
}
