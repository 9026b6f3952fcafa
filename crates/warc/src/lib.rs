//! Writes, reads, verifies and indexes web archive files.
//!
//! Writing is strict: WARC 1.1, one gzip member per record. Reading is lenient and streams: WARC 0.17
//! to 1.1 and ARC, plain or gzipped, from any tool.

mod cdxj;
mod checksum;
mod digest;
mod encoder;
mod fields;
mod filler;
mod header;
mod http;
mod index;
mod post;
mod reader;
mod sort;
mod stored;
mod stream;
mod surt;
mod verify;

pub use cdxj::IndexEntry;
pub use digest::{Digest, Hasher};
pub use encoder::Encoder;
pub use fields::{Fields, GRANTED_FIELD, HARVEST_FILES};
pub use filler::write_filler;
pub use header::{BadRecordId, Header, RecordId, write_field};
pub use http::HttpHead;
pub use index::{index_file, index_from, index_records};
pub use post::{POST_QUERY_FIELD, call_query, multipart_query, post_query};
pub use reader::{Damage, Reader, Record};
pub use sort::{LineSorter, merge_sorted};
pub use stored::{Payload, StoredRecord, StoredResponse};
pub use surt::surt;
pub use verify::{Verified, verify_file, verify_from};
