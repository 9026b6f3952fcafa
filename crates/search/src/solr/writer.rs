//! Prepares a Solr collection, and adds to it. A document's id is its identity, so a batch may be sent twice.

use std::time::Duration;

use itertools::Itertools;
use messor_model::{domain_name, site_name};
use serde_json::{Value, json};

use super::{Solr, quoted, token_field};
use crate::document::{Document, Field};
use crate::engine::Writer;
use crate::error::Result;

const BATCH: usize = 8 << 20;
const WAITS: [Duration; 3] = [Duration::from_millis(500), Duration::from_secs(2), Duration::from_secs(5)];
const TOKENS: &str = "messor_tokens";
/// Each with its type, and whether it has several values. Those without `messor_` are warc-indexer's.
const FIELDS: [(&str, &str, bool); 19] = [
    ("url", "string", false),
    ("host", "string", false),
    ("domain", "string", false),
    ("hash", "string", false),
    ("title", "text_general", false),
    ("content", "text_general", false),
    ("content_type", "string", false),
    ("content_type_norm", "string", false),
    ("content_language", "string", false),
    ("collection", "string", false),
    ("crawl_date", "pdate", false),
    ("crawl_dates", "pdate", true),
    ("crawl_year", "pint", false),
    ("crawl_years", "pint", true),
    ("messor_archive", "string", false),
    ("messor_page", "string", false),
    ("messor_places", "string", true),
    ("messor_sites", "string", true),
    ("messor_source", "string", false),
];
/// Lucene takes no longer term.
const LONGEST_STRING: usize = 30_000;

impl Solr {
    /// Makes the collection and its fields, as far as they are not there.
    pub(crate) fn prepared(self) -> Result<Self> {
        let (base, name) = self.url.rsplit_once('/').unwrap_or_default();
        if self.ask(&format!("{}/schema", self.url), None)?.0 == 404 {
            self.expect(&format!("{base}/admin/collections?action=CREATE&name={name}&numShards=1"), None)?;
        }
        let schema = &self.expect(&format!("{}/schema", self.url), None)?["schema"];
        let lacks = |list: &str, name: &str| {
            schema[list].as_array().into_iter().flatten().all(|it| it["name"] != name)
        };
        if lacks("fieldTypes", TOKENS) {
            let analyzer = json!({ "tokenizer": { "name": "whitespace" } });
            self.post("schema", &json!({ "add-field-type": { "name": TOKENS, "class": "solr.TextField", "analyzer": analyzer } }))?;
        }
        let plain = FIELDS.map(|(name, kind, is_list)| json!({ "name": name, "type": kind, "multiValued": is_list, "stored": true }));
        let tokens = (0..Field::NAMES.len())
            .map(|field| json!({ "name": token_field(field), "type": TOKENS, "stored": false, "omitNorms": !Field::is_diluted(Field::NAMES[field]) }));
        let missing = Vec::from_iter(
            plain
                .into_iter()
                .chain(tokens)
                .filter(|it| lacks("fields", it["name"].as_str().unwrap_or_default())),
        );
        if !missing.is_empty() {
            self.post("schema", &json!({ "add-field": missing }))?;
        }
        Ok(self)
    }

    fn update(&self, options: &str, body: &Value) -> Result<()> {
        let mut waits = WAITS.into_iter();
        loop {
            match (self.post(&format!("update{options}"), body), waits.next()) {
                (Err(_), Some(wait)) => std::thread::sleep(wait),
                (outcome, _) => return outcome.map(drop),
            }
        }
    }

    fn send(&mut self) -> Result<()> {
        let documents = std::mem::take(&mut self.waiting).0;
        if documents.is_empty() { Ok(()) } else { self.update("", &Value::Array(documents)) }
    }

    fn fields_of(&self, document: &Document) -> Value {
        let Document { url, stored, dates, .. } = document;
        let (page, times) = (
            format!("{:016x}", document.page),
            dates.iter().map(|date| date.timestamp().to_string()).collect_vec(),
        );
        let years = dates.iter().map(|date| date.year()).dedup().collect_vec();
        let mut fields = json!({
            // A page's versions lie on one shard, where they can be shown as one.
            "id": format!("{page}!{}{}", self.archive, document.id),
            "url": url.as_str(), "host": site_name(url), "domain": domain_name(site_name(url)),
            "hash": stored.digest, "title": stored.title, "content": stored.text,
            "content_type": document.media_type, "content_type_norm": document.kind.name(),
            "content_language": document.language, "collection": document.collection,
            "crawl_date": times.first(), "crawl_dates": times, "crawl_year": years.first(), "crawl_years": years,
            "messor_archive": self.archive, "messor_page": page, "messor_places": document.places,
            "messor_sites": document.sites().collect_vec(), "messor_source": stored.source,
        });
        for (field, tokens) in document.tokens.iter().enumerate() {
            fields[token_field(field)] = tokens.as_str().into();
        }
        fields
    }
}

impl Writer for Solr {
    fn put(&mut self, documents: Vec<Document>) -> Result<()> {
        let fits = |it: &&Document| {
            [it.url.as_str(), &it.stored.source, &it.stored.digest, &it.media_type]
                .iter()
                .all(|text| text.len() < LONGEST_STRING / 3)
        };
        for document in documents.iter().filter(fits) {
            let fields = self.fields_of(document);
            self.waiting.0.push(fields);
            self.waiting.1 += 4 * document.stored.text.len() + 2000;
            if self.waiting.1 > BATCH {
                self.send()?;
            }
        }
        Ok(())
    }

    fn remove(&mut self, places: Option<&[String]>) -> Result<()> {
        self.send()?;
        let Some(places) = places else {
            return self.update("", &json!({ "delete": { "query": self.own_documents() } }));
        };
        places.chunks(500).try_for_each(|places| {
            let query = format!(
                "+{} +messor_places:({})",
                self.own_documents(),
                places.iter().map(|place| quoted(place)).join(" OR ")
            );
            self.update("", &json!({ "delete": { "query": query } }))
        })
    }

    fn commit(&mut self) -> Result<()> {
        self.send()?;
        self.update("", &json!({ "commit": {} }))
    }

    fn finish(mut self: Box<Self>, purges: bool) -> Result<()> {
        self.send()?;
        self.update("", &json!({ "commit": { "expungeDeletes": purges } }))
    }
}
