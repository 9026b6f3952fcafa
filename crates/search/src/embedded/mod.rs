//! The engine that needs no server: tantivy.

mod finder;
mod folder;
mod merging;
mod writer;

use tantivy::schema::{
    FAST, Field, IndexRecordOption, STORED, STRING, Schema, TextFieldIndexing, TextOptions,
};

use crate::document;
use crate::engine::Facet;
pub(crate) use finder::Finder;
pub(crate) use writer::Writer;

const TOKENIZER: &str = "whitespace";
const PAGE: &str = "page";
const DATES: &str = "dates";
/// In the order of [`document::Stored`].
const STORED_NAMES: [&str; 9] =
    ["url", "digest", "shown_title", "text", "source", "language", "kind", "media_type", "shelf"];

struct Fields {
    id: Field,
    page: Field,
    places: Field,
    sites: Field,
    dates: Field,
    /// Each one's value, and a hash of that, which can be counted across segments.
    facets: [(Field, Field); 4],
    tokens: [Field; 7],
    stored: [Field; 9],
}

fn hash_name(facet: Facet) -> String {
    format!("{}_hash", facet.name())
}

fn schema() -> (Schema, Fields) {
    let mut schema = Schema::builder();
    let fields = Fields {
        id: schema.add_text_field("id", STRING),
        page: schema.add_u64_field(PAGE, FAST),
        places: schema.add_text_field("places", STRING),
        sites: schema.add_text_field("sites", STRING),
        dates: schema.add_u64_field(DATES, FAST),
        facets: Facet::ALL.map(|facet| {
            (
                schema.add_text_field(facet.name(), STRING | FAST),
                schema.add_u64_field(&hash_name(facet), FAST),
            )
        }),
        tokens: document::Field::NAMES.map(|name| {
            let kept = if name == "stems" {
                IndexRecordOption::WithFreqs
            } else {
                IndexRecordOption::WithFreqsAndPositions
            };
            let indexing = TextFieldIndexing::default()
                .set_tokenizer(TOKENIZER)
                .set_index_option(kept)
                .set_fieldnorms(document::Field::is_diluted(name));
            schema.add_text_field(name, TextOptions::default().set_indexing_options(indexing))
        }),
        stored: STORED_NAMES.map(|name| schema.add_text_field(name, STORED)),
    };
    (schema.build(), fields)
}
