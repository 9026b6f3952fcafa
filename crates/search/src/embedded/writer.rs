//! Adds to the embedded index.

use std::fs;
use std::path::Path;

use messor_collection::Context;
use messor_model::site_name;
use tantivy::indexer::IndexWriterOptions;
use tantivy::{Index, IndexWriter, TantivyDocument, Term};
use xxhash_rust::xxh3::xxh3_64;

use super::folder::Folder;
use super::merging::{LARGEST_STORE, SmallSegments};
use super::{Fields, schema};
use crate::document::{Document, Stored};
use crate::engine;
use crate::error::Result;

const MEMORY: usize = 80 << 20;
const MOST_THREADS: usize = 4;
/// tantivy would queue ten thousand documents, of any size. A commit waits for them.
const MOST_UNCOMMITTED: usize = 256 << 20;

pub(crate) struct Writer {
    writer: IndexWriter,
    fields: Fields,
    /// Bytes. `None` if nothing has changed.
    uncommitted: Option<usize>,
}

impl Writer {
    pub(crate) fn open(folder: &Path) -> Result<Self> {
        fs::create_dir_all(folder).cannot("create", folder)?;
        let (schema, fields) = schema();
        let index = Index::open_or_create(Folder::open(folder)?, schema)?;
        let threads =
            std::thread::available_parallelism().map_or(1, usize::from).div_ceil(2).min(MOST_THREADS);
        let options = IndexWriterOptions::builder()
            .num_worker_threads(threads)
            .memory_budget_per_thread(MEMORY / threads)
            .num_merge_threads(1);
        let writer = index.writer_with_options(options.build())?;
        writer.set_merge_policy(Box::new(SmallSegments {
            folder: folder.into(),
            largest_store: LARGEST_STORE,
        }));
        Ok(Self { writer, fields, uncommitted: None })
    }
}

impl engine::Writer for Writer {
    fn put(&mut self, documents: Vec<Document>) -> Result<()> {
        let Fields { id, page, places, sites, dates, facets, tokens, stored } = self.fields;
        for document in documents {
            let mut new = TantivyDocument::new();
            new.add_text(id, &document.id);
            new.add_u64(page, document.page);
            document.places.iter().for_each(|place| new.add_text(places, place));
            document.sites().for_each(|site| new.add_text(sites, site));
            document.dates.iter().for_each(|date| new.add_u64(dates, date.number()));
            let (url, kind, language, collection) =
                (&document.url, document.kind.name(), document.language, &*document.collection);
            for ((name, hash), value) in facets.into_iter().zip([site_name(url), kind, language, collection])
            {
                new.add_text(name, value);
                new.add_u64(hash, xxh3_64(value.as_bytes()));
            }
            tokens.into_iter().zip(&document.tokens).for_each(|(field, text)| new.add_text(field, text));
            let Stored { digest, title, text, source, .. } = &document.stored;
            let values =
                [url.as_str(), digest, title, text, source, language, kind, &document.media_type, collection];
            stored.into_iter().zip(values).for_each(|(field, text)| new.add_text(field, text));
            self.writer.delete_term(Term::from_field_text(id, &document.id));
            self.writer.add_document(new)?;
            *self.uncommitted.get_or_insert(0) += 4 * text.len();
        }
        if self.uncommitted > Some(MOST_UNCOMMITTED) { self.commit() } else { Ok(()) }
    }

    fn remove(&mut self, places: Option<&[String]>) -> Result<()> {
        self.uncommitted.get_or_insert(0);
        let Some(places) = places else { return Ok(self.writer.delete_all_documents().map(drop)?) };
        for place in places {
            self.writer.delete_term(Term::from_field_text(self.fields.places, place));
        }
        Ok(())
    }

    fn commit(&mut self) -> Result<()> {
        if self.uncommitted.take().is_some() {
            self.writer.commit()?;
        }
        Ok(())
    }

    fn finish(mut self: Box<Self>, purges: bool) -> Result<()> {
        self.commit()?;
        let index = self.writer.index().clone();
        self.writer.wait_merging_threads()?;
        if purges {
            let mut writer: IndexWriter = index.writer_with_num_threads(1, MEMORY)?;
            writer.set_merge_policy(Box::new(tantivy::merge_policy::NoMergePolicy));
            for segment in index
                .searchable_segment_metas()?
                .into_iter()
                .filter(|it| it.has_deletes())
                .map(|it| it.id())
                .collect::<Vec<_>>()
            {
                writer.merge(&[segment]).wait()?;
            }
            writer.garbage_collect_files().wait()?;
            writer.wait_merging_threads()?;
        }
        Ok(())
    }
}
