//! Packages a collection, or one harvest of it, as WACZ 1.1.1. Memory does not grow with the captures.

mod index;
mod package;

use std::collections::btree_map::{BTreeMap, Entry};
use std::fs::{self, Permissions};
use std::io::{self, BufWriter, Read, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use itertools::Itertools;
use messor_warc::LineSorter;
use serde_json::json;

use crate::archive::{Catalog, on_large_stack};
use crate::error::Context;
use crate::index::{Capture, END};
use crate::{Archive, Error};
use package::Package;

/// What went into a package.
#[derive(Debug, Default)]
pub struct Exported {
    /// Records that the index lists, apart from `originals`.
    pub captures: u64,
    /// HTML pages.
    pub pages: u64,
    /// Records of other harvests that revisits refer to.
    pub originals: u64,
    /// Revisits whose original is nowhere in the collection.
    pub orphans: u64,
    /// The size of the file.
    pub bytes: u64,
}

/// Each chosen WARC's name in the package, by its name in the collection.
type Members<'a> = BTreeMap<&'a str, String>;

/// `harvest` is a name in `harvests/`. The file appears only once it is complete.
pub fn export_wacz(
    archive: &Archive,
    harvest: Option<&str>,
    title: &str,
    path: &Path,
) -> Result<Exported, Error> {
    let members = choose(archive, harvest)?;
    let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
    let partial = tempfile::Builder::new()
        .permissions(Permissions::from_mode(0o666))
        .suffix(".partial")
        .tempfile_in(folder);
    let partial = partial.cannot("write", path.display())?;
    let mut export =
        Export { catalog: archive.catalog(), members, scratch: folder, totals: Exported::default() };
    on_large_stack(|| export.write(Package::new(partial.as_file()), title))
        .cannot("export to", path.display())?;
    partial.as_file().sync_all().cannot("write", path.display())?;
    let file = partial.persist(path).cannot("write", path.display())?;
    Ok(Exported { bytes: file.metadata()?.len(), ..export.totals })
}

fn choose<'a>(archive: &'a Archive, harvest: Option<&str>) -> Result<Members<'a>, Error> {
    let start = harvest.map(|name| format!("messor-{name}-")).unwrap_or_default();
    let mut members = Members::new();
    for (name, warc) in archive.catalog().warcs.iter().filter(|(name, _)| name.starts_with(&start)) {
        let problem = match name.to_ascii_lowercase().trim_end_matches(".gz") {
            _ if warc.is_open => {
                "is still being written; stop its harvest, or resume it after a crash, and try again"
            }
            other if other.ends_with(".arc") => "is an ARC file, and a WACZ holds only WARC files",
            _ => "",
        };
        if !problem.is_empty() {
            return Err(io::Error::other(format!("{name} {problem}")).into());
        }
        members.insert(name, name.replacen("./", "in-", 1).replace('/', "-"));
    }
    let root = archive.root.display();
    match harvest.filter(|_| members.is_empty()) {
        Some(name) => {
            let known = fs::read_dir(archive.root.join("harvests")).into_iter().flatten().flatten();
            let known = known.map(|entry| entry.file_name().display().to_string()).sorted().join(", ");
            Err(Error::Usage(format!("{root} has no files of a harvest {name:?}; its harvests are: {known}")))
        }
        None if members.is_empty() => Err(io::Error::other(format!("{root} holds no WARC file")).into()),
        None => Ok(members),
    }
}

struct Export<'a> {
    catalog: &'a Catalog,
    members: Members<'a>,
    scratch: &'a Path,
    totals: Exported,
}

impl Export<'_> {
    fn write(&mut self, mut package: Package, title: &str) -> io::Result<()> {
        let (mut lines, mut originals) = (LineSorter::new(self.scratch), LineSorter::new(self.scratch));
        let mut pages = BufWriter::new(tempfile::tempfile_in(self.scratch)?);
        writeln!(pages, r#"{{"format": "json-pages-1.0", "id": "pages", "title": "All Pages"}}"#)?;
        for capture in self.catalog.index.forward(String::new()..END.into())? {
            let mut capture = capture?;
            let Some(member) = self.members.get(capture.filename()).cloned() else { continue };
            self.note_page(&capture, &mut pages)?;
            self.note_originals(&capture, &mut originals)?;
            capture.fields.insert("filename".into(), member.into());
            lines.push(capture.line().as_bytes())?;
            self.totals.captures += 1;
        }
        for (name, member) in &self.members {
            package.add(&format!("archive/{member}"), self.catalog.warcs.read(name, 0..u64::MAX)?)?;
        }
        self.add_originals(&mut package, originals, &mut lines)?;
        index::add(&mut package, lines, self.scratch)?;
        package.add("pages/pages.jsonl", index::rewound(pages)?)?;
        package.finish(title)
    }

    fn note_page(&mut self, capture: &Capture, pages: &mut impl Write) -> io::Result<()> {
        let Some(mut page) = self.catalog.page(capture)? else { return Ok(()) };
        self.totals.pages += 1;
        let title = Some(page.describe(true)?.title).filter(|title| !title.is_empty());
        let (id, url, time) =
            (self.totals.pages.to_string(), capture.url(), capture.stamp.timestamp().to_string());
        writeln!(
            pages,
            "{}",
            json!({ "id": id, "url": url, "ts": time, "title": title.as_deref().unwrap_or(url) })
        )
    }

    /// Each line starts so that sorting groups the records by file, in their order there, and drops repeats.
    fn note_originals(&mut self, capture: &Capture, originals: &mut LineSorter) -> io::Result<()> {
        if !capture.is_revisit() {
            return Ok(());
        }
        let Some(stored) = self.catalog.stored(capture.clone())? else {
            self.totals.orphans += 1;
            return Ok(());
        };
        for original in
            stored.originals.iter().filter(|original| !self.members.contains_key(original.filename()))
        {
            let place = format!("{:?}{:020}", original.filename(), original.offset);
            originals.push(format!("{place}\t{}", original.line()).as_bytes())?;
        }
        Ok(())
    }

    /// Records are copied byte for byte, into one member for the gzipped and one for the plain.
    fn add_originals(
        &mut self,
        package: &mut Package,
        originals: LineSorter,
        lines: &mut LineSorter,
    ) -> io::Result<()> {
        let mut files = BTreeMap::new();
        for line in index::sorted_lines(originals, self.scratch)? {
            let line = line?;
            let Some(mut original) =
                line.split_once('\t').and_then(|(_, line)| Capture::parse(line.as_bytes()))
            else {
                continue;
            };
            let is_gzipped = original.filename().to_ascii_lowercase().ends_with(".gz");
            let (member, ending) =
                if is_gzipped { ("originals.warc.gz", "") } else { ("originals.warc", "\r\n\r\n") };
            let (file, size) = match files.entry(member) {
                Entry::Occupied(entry) => entry.into_mut(),
                Entry::Vacant(entry) => {
                    entry.insert((BufWriter::new(tempfile::tempfile_in(self.scratch)?), 0))
                }
            };
            let record = self
                .catalog
                .warcs
                .read(original.filename(), original.offset..original.offset + original.length)?;
            original
                .fields
                .extend([("filename".into(), member.into()), ("offset".into(), size.to_string().into())]);
            *size += io::copy(&mut record.chain(ending.as_bytes()), file)?;
            lines.push(original.line().as_bytes())?;
            self.totals.originals += 1;
        }
        files.into_iter().try_for_each(|(member, (file, _))| {
            package.add(&format!("archive/{member}"), index::rewound(file)?).map(drop)
        })
    }
}
