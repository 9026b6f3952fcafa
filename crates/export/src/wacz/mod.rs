//! Packages a collection, or one harvest of it, as WACZ 1.1.1. Memory does not grow with the captures.

mod index;
mod package;
mod places;
mod sieve;

use std::collections::HashMap;
use std::collections::btree_map::{BTreeMap, Entry};
use std::fs::Permissions;
use std::io::{self, BufWriter, Read, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use itertools::Itertools;
use messor_collection::{
    Archive, Capture, Catalog, END, IoContext, Resolved, Stored, Warcs, Warn, on_large_stack,
};
use messor_text::Selection;
use messor_warc::LineSorter;
use serde_json::json;

use crate::Error;
use package::Package;
use places::{Fate, Places};
use sieve::{Sieve, Withholding};

/// What to package.
pub struct ExportOptions<'a> {
    /// A name in `harvests/`.
    pub harvest: Option<&'a str>,
    /// The package's title.
    pub title: &'a str,
    pub selection: &'a Selection,
}

/// What a package's files go into.
pub(crate) trait Container: Send {
    fn add(&mut self, path: &str, content: &mut dyn Read) -> io::Result<()>;
}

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
    /// Captures that were left out for a block, or because they are closed.
    pub blocked: u64,
    /// Other captures that were left out for the embargo.
    pub embargoed: u64,
    /// Stretches that were left out, since the access rules could not be applied to them.
    pub damaged: u64,
    /// The size of the file.
    pub bytes: u64,
}

/// Each chosen WARC's name in the package, by its name in the collection.
type Members<'a> = BTreeMap<&'a str, String>;

/// The file appears only once it is complete.
pub fn export_wacz(archive: &Archive, options: &ExportOptions, path: &Path) -> Result<Exported, Error> {
    let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
    let partial = tempfile::Builder::new()
        .permissions(Permissions::from_mode(0o666))
        .suffix(".partial")
        .tempfile_in(folder);
    let partial = partial.cannot("write", path.display())?;
    let mut package = Package::new(partial.as_file());
    let totals = export_members(archive, options, &mut package, folder).map_err(|error| error.about(path))?;
    package
        .finish(options.title)
        .and_then(|()| partial.as_file().sync_all())
        .cannot("write", path.display())?;
    let file = partial.persist(path).cannot("write", path.display())?;
    Ok(Exported { bytes: file.metadata()?.len(), ..totals })
}

/// The WARCs, the index and the list of pages.
pub(crate) fn export_members(
    archive: &Archive,
    options: &ExportOptions,
    package: &mut dyn Container,
    scratch: &Path,
) -> Result<Exported, Error> {
    let Catalog { index, warcs } = archive.view().catalog()?;
    let members = choose(archive, &warcs, options.harvest)?;
    index.idle_blocks()?.iter().for_each(|problem| (archive.warn)(problem));
    // What is withheld has to be counted, and cut out of its WARC.
    let all = Catalog { index: index.unrestricted(), warcs: warcs.clone() };
    let withholding =
        Withholding { index: &index, newest: index.rules().newest_shown(), selection: options.selection };
    let mut export = Export {
        catalog: &all,
        withholding,
        members,
        scratch,
        warn: archive.warn,
        totals: Exported::default(),
    };
    on_large_stack(|| export.write(package))?;
    Ok(export.totals)
}

fn choose<'a>(archive: &Archive, warcs: &'a Warcs, harvest: Option<&str>) -> Result<Members<'a>, Error> {
    let chosen = harvest.map_or_else(|| warcs.iter().collect_vec(), |name| warcs.of_harvest(name).collect());
    let mut members = Members::new();
    for (name, warc) in chosen {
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
            let known = archive.harvest_names()?.join(", ");
            Err(Error::Usage(format!("{root} has no files of a harvest {name:?}; its harvests are: {known}")))
        }
        None if members.is_empty() => Err(io::Error::other(format!("{root} holds no WARC file")).into()),
        None => Ok(members),
    }
}

struct Export<'a> {
    catalog: &'a Catalog,
    withholding: Withholding<'a>,
    members: Members<'a>,
    scratch: &'a Path,
    warn: Warn,
    totals: Exported,
}

impl Export<'_> {
    fn write(&mut self, package: &mut dyn Container) -> io::Result<()> {
        let mut lines = LineSorter::new(self.scratch);
        let (mut places, mut originals) = (Places::new(self.scratch), Places::new(self.scratch));
        let mut pages = BufWriter::new(tempfile::tempfile_in(self.scratch)?);
        writeln!(pages, r#"{{"format": "json-pages-1.0", "id": "pages", "title": "All Pages"}}"#)?;
        let order: HashMap<&str, usize> = self.catalog.warcs.iter().map(|(name, _)| name).zip(0..).collect();
        let (is_complete, mut last) = (self.withholding.is_idle()?, Resolved::default());
        for capture in self.catalog.index.forward(String::new()..END.into())? {
            let mut capture = capture?;
            if !capture.is_revisit() {
                last = Resolved::default();
            }
            let Some(member) = self.members.get(capture.filename()).cloned() else { continue };
            let (fate, stored) = self.judge(&capture, &mut last)?;
            if let Some(stored) = stored {
                let is_elsewhere =
                    |it: &&Capture| fate == Fate::Kept && !self.members.contains_key(it.filename());
                for original in stored.originals.iter().filter(is_elsewhere) {
                    originals.add(order[original.filename()], original, Fate::Kept)?;
                }
                self.note_page(stored, &mut pages)?;
            }
            if is_complete {
                capture.fields.insert("filename".into(), member.into());
                lines.push(capture.line().as_bytes())?;
                self.totals.captures += 1;
            } else {
                places.add(order[capture.filename()], &capture, fate)?;
            }
        }
        if is_complete {
            for (name, member) in &self.members {
                package
                    .add(&format!("archive/{member}"), &mut self.catalog.warcs.read(name, 0..u64::MAX)?)?;
            }
        } else {
            self.add_sieved(package, places, &mut lines)?;
        }
        self.add_originals(package, originals, &mut lines)?;
        index::add(package, lines, self.scratch)?;
        package.add("pages/pages.jsonl", &mut index::rewound(pages)?)
    }

    /// Opens the capture if it is shown, and a revisit or perhaps a page.
    fn judge(&mut self, capture: &Capture, last: &mut Resolved) -> io::Result<(Fate, Option<Stored>)> {
        if !self.withholding.selection.has(self.catalog, capture, last)? {
            return Ok((Fate::Withheld, None));
        } else if self.withholding.withholds(capture) {
            let is_blocked = self.withholding.blocks(capture);
            *(if is_blocked { &mut self.totals.blocked } else { &mut self.totals.embargoed }) += 1;
            return Ok((Fate::Withheld, None));
        }
        if !capture.is_revisit() {
            // Damage costs the list a page, and the package nothing.
            let page = self.catalog.page(capture).inspect_err(|error| (self.warn)(&error.to_string()));
            return Ok((Fate::Kept, page.unwrap_or_default()));
        }
        let stored = self.catalog.stored_after(capture.clone(), last)?;
        self.totals.orphans += u64::from(stored.is_none());
        let mut originals = stored.iter().flat_map(|stored| &stored.originals);
        let lacks_original = originals.any(|original| {
            self.withholding.withholds(original)
                || !self
                    .withholding
                    .selection
                    .has(self.catalog, original, &mut Resolved::default())
                    .unwrap_or(false)
        });
        Ok((if lacks_original { Fate::MadeWhole } else { Fate::Kept }, stored))
    }

    fn note_page(&mut self, mut page: Stored, pages: &mut impl Write) -> io::Result<()> {
        if !page.is_page() {
            return Ok(());
        }
        self.totals.pages += 1;
        let title = Some(page.describe(true)?.title).filter(|title| !title.is_empty());
        let (id, url) = (self.totals.pages.to_string(), page.capture.url());
        let time = page.capture.stamp.timestamp().to_string();
        writeln!(
            pages,
            "{}",
            json!({ "id": id, "url": url, "ts": time, "title": title.as_deref().unwrap_or(url) })
        )
    }

    fn add_sieved(
        &mut self,
        package: &mut dyn Container,
        places: Places,
        lines: &mut LineSorter,
    ) -> io::Result<()> {
        let mut sieve = Sieve {
            catalog: self.catalog,
            withholding: &self.withholding,
            places: places.sorted(self.scratch)?.peekable(),
            scratch: self.scratch,
            captures: 0,
            damaged: 0,
        };
        for (name, member) in &self.members {
            if let Some(mut copy) = sieve.copy(name, member, lines)? {
                package.add(&format!("archive/{member}"), &mut copy)?;
            }
        }
        (self.totals.captures, self.totals.damaged) = (sieve.captures, sieve.damaged);
        match sieve.captures {
            0 => Err(io::Error::other("no capture is left to package by the access rules and the limits")),
            _ => Ok(()),
        }
    }

    /// Records are copied byte for byte, into one member for the gzipped and one for the plain.
    fn add_originals(
        &mut self,
        package: &mut dyn Container,
        originals: Places,
        lines: &mut LineSorter,
    ) -> io::Result<()> {
        let mut files = BTreeMap::new();
        for place in originals.sorted(self.scratch)? {
            let (_, mut original) = place?;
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
            package.add(&format!("archive/{member}"), &mut index::rewound(file)?)
        })
    }
}
