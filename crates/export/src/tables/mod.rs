//! Captures, texts and links as Parquet. Rows come in the index's order, so a site's lie together in each year.

mod table;

use std::io;
use std::path::Path;

use messor_collection::{Archive, Capture, Catalog, END, Resolved, writer_of};
use messor_model::{domain_name, site_name};
use messor_text::{Kind, Shelves, Version, in_parallel, media_type_of, text_of, versions_of};
use url::Url;

use crate::Error;
use crate::staging::Staging;
use crate::wacz::ExportOptions;
use table::Cell::{Number, Text, Time};
use table::Table;

const CAPTURES: &str =
    "surt url site domain @captured #status type media_type digest record collection warc #offset #length";
const TEXTS: &str = "surt url site domain @first_captured @last_captured #captures type digest language title text menus collection";
const LINKS: &str = "surt source source_site @captured digest target target_site text";
const READ_AT_ONCE: usize = 32;

/// Rows, and the files whose text could not be read.
#[derive(Debug, Default)]
pub struct Tabled {
    pub captures: u64,
    pub texts: u64,
    pub links: u64,
    pub unreadable: u64,
}

struct Tables<'a> {
    catalog: &'a Catalog,
    options: &'a ExportOptions<'a>,
    shelves: Shelves,
    captures: Table,
    texts: Table,
    links: Table,
    unread: Vec<Version>,
    unreadable: u64,
}

pub fn export_parquet(archive: &Archive, options: &ExportOptions, target: &Path) -> Result<Tabled, Error> {
    let (catalog, staging) = (archive.view().catalog()?, Staging::new(&archive.root, target)?);
    if let Some(name) = options.harvest.filter(|name| catalog.warcs.of_harvest(name).next().is_none()) {
        return Err(Error::Usage(format!("{} has no files of a harvest {name:?}", archive.root.display())));
    }
    let tables = Tables {
        catalog: &catalog,
        options,
        shelves: Shelves::of(&archive.root),
        captures: Table::new(&staging.folder, "captures", CAPTURES)?,
        texts: Table::new(&staging.folder, "texts", TEXTS)?,
        links: Table::new(&staging.folder, "links", LINKS)?,
        unread: Vec::new(),
        unreadable: 0,
    };
    let tabled = tables.write().map_err(|error| Error::from(error).about(target))?;
    staging.finish().map(|()| tabled)
}

impl Tables<'_> {
    fn may_have(&self, capture: &Capture) -> bool {
        let is_of = |harvest| writer_of(capture.filename()).is_some_and(|(name, _)| name == harvest);
        self.options.harvest.is_none_or(is_of)
            && self.options.selection.may_have(capture.url(), capture.stamp)
    }

    fn write(mut self) -> io::Result<Tabled> {
        let (mut key, mut resolved) = (String::new(), Resolved::default());
        for capture in self.catalog.index.forward(String::new()..END.into())? {
            let capture = capture?;
            let url = Url::parse(capture.url()).ok().filter(|url| url.has_host() && self.may_have(&capture));
            if let Some(url) = url
                && self.add_capture(&capture, &url, &mut resolved)?
                && capture.key != key
            {
                key = capture.key;
                for version in
                    versions_of(self.catalog, &self.shelves, &key, |it| self.may_have(it).then_some(true))?
                {
                    self.unread.push(version);
                    if self.unread.len() >= READ_AT_ONCE {
                        self.add_texts()?;
                    }
                }
            }
        }
        self.add_texts()?;
        let Self { captures, texts, links, unreadable, .. } = self;
        Ok(Tabled {
            captures: captures.finish()?,
            texts: texts.finish()?,
            links: links.finish()?,
            unreadable,
        })
    }

    /// Tells whether it is selected, and may have text.
    fn add_capture(&mut self, capture: &Capture, url: &Url, resolved: &mut Resolved) -> io::Result<bool> {
        // A revisit that cannot be read still has its row.
        let (media_type, status) =
            media_type_of(self.catalog, capture, resolved).unwrap_or((String::new(), capture.status()));
        let (kind, shelf) =
            (Kind::of(&media_type, capture.url()), self.shelves.holding(self.catalog, capture.filename()));
        if !self.options.selection.has_kind(kind) {
            return Ok(false);
        }
        #[rustfmt::skip]
        let row = [
            Text(&capture.key), Text(capture.url()), Text(site_name(url)), Text(domain_name(site_name(url))), Time(capture.stamp),
            Number(status.map(u64::from)), Text(kind.name()), Text(&media_type), Text(capture.digest()),
            Text(if capture.is_revisit() { "revisit" } else { "response" }), Text(self.shelves.name(&shelf)),
            Text(capture.filename()), Number(Some(capture.offset)), Number(Some(capture.length)),
        ];
        self.captures
            .add(capture.stamp.year(), &row)
            .map(|()| Kind::may_have_text(&media_type, capture.url()))
    }

    fn add_texts(&mut self) -> io::Result<()> {
        let catalog = self.catalog;
        let read =
            |(): &mut (), version: Version| (text_of(catalog, &version.capture, version.replaced), version);
        for (text, Version { capture, dates, last, captures, shelf, .. }) in
            in_parallel(std::mem::take(&mut self.unread), &mut Vec::new(), read)
        {
            let text = text?;
            self.unreadable += u64::from(matches!(text, Some(Err(_))));
            let (Some(Ok(text)), Ok(url)) = (text, Url::parse(capture.url())) else { continue };
            let (first, site, prose) = (dates[0], site_name(&url), &text.prose);
            if !self.options.selection.has_kind(text.kind) {
                continue;
            }
            #[rustfmt::skip]
            let row = [
                Text(&capture.key), Text(capture.url()), Text(site), Text(domain_name(site)), Time(first), Time(last),
                Number(Some(captures)), Text(text.kind.name()), Text(capture.digest()), Text(text.language.unwrap_or_default()),
                Text(&prose.title), Text(&prose.main), Text(&prose.menus), Text(self.shelves.name(&shelf)),
            ];
            self.texts.add(first.year(), &row)?;
            for (target, words) in
                prose.links.iter().filter(|(target, _)| !catalog.index.rules().blocks(target.as_str()))
            {
                #[rustfmt::skip]
                let row = [
                    Text(&capture.key), Text(capture.url()), Text(site), Time(first), Text(capture.digest()),
                    Text(target.as_str()), Text(site_name(target)), Text(words),
                ];
                self.links.add(first.year(), &row)?;
            }
        }
        Ok(())
    }
}
