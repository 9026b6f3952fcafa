//! One exchange as WARC records: the response, then the request and the metadata that point to it.

use std::fs::File;
use std::io::{self, BufWriter, Read, Seek, Write};
use std::path::Path;

use messor_fetch::Recording;
use messor_frontier::{Order, Ticket};
use messor_warc::{Digest, Encoder, Hasher, Header, IndexEntry, RecordId, write_field};

use crate::network::Fetched;

pub(crate) enum Records {
    InMemory(Vec<u8>),
    Spooled(File),
}

/// An exchange's gzip members, and the index entry for the first, which lacks only its offset.
pub(crate) struct Capture {
    pub(crate) records: Records,
    pub(crate) index: IndexEntry,
    /// The name under which the browser may ask for it.
    pub(crate) ticket: Option<Ticket>,
}

impl Capture {
    /// What it counts for against the bound on uncommitted captures, which also bounds open spool files.
    pub(crate) fn weight(&self) -> usize {
        match &self.records {
            Records::InMemory(bytes) => bytes.capacity() + 300,
            Records::Spooled(_) => 4 << 20,
        }
    }
}

fn digest_of(mut bytes: impl Read) -> io::Result<Digest> {
    let mut hasher = Hasher::new();
    io::copy(&mut bytes, &mut hasher)?;
    Ok(hasher.finish())
}

pub(super) fn payload_digest(response: &Recording) -> io::Result<Digest> {
    response
        .payload_in_memory()
        .map_or_else(|| digest_of(response.payload()), |payload| Ok(Digest::of(payload)))
}

pub(super) fn encode(
    encoder: &mut Encoder,
    order: &Order,
    fetched: &Fetched,
    payload: Digest,
    block: Option<&str>,
    spool: &Path,
) -> io::Result<Capture> {
    let Fetched { exchange, date, took, .. } = fetched;
    let id = RecordId::new();
    let header = |kind, id| Header::new(kind, id, *date).field("WARC-Target-URI", &order.url);
    let mut response = header("response", id)
        .field("WARC-IP-Address", exchange.ip)
        .field("WARC-Protocol", exchange.head.version)
        .field("WARC-Payload-Digest", payload)
        .field("Content-Type", "application/http;msgtype=response");
    if let Some(tls) = &exchange.tls {
        response = response.field("WARC-Protocol", tls.protocol).field("WARC-Cipher-Suite", &tls.cipher);
    }
    let post_query =
        order.entry.post.as_ref().map(|post| messor_warc::post_query(&post.media_type, &post.body));
    if let Some(query) = &post_query {
        response = response.field(messor_warc::POST_QUERY_FIELD, query);
    }
    if let Some(truncation) = exchange.truncated {
        response = response.field("WARC-Truncated", truncation.as_str());
    }

    let mut fields = Vec::with_capacity(200);
    match order.entry.hop_path().as_str() {
        "" => write_field(&mut fields, "seed", ""),
        hops => {
            if !order.entry.via.is_empty() {
                write_field(&mut fields, "via", &order.entry.via);
            }
            write_field(&mut fields, "hopsFromSeed", hops);
        }
    }
    if !order.entry.how.is_empty() {
        write_field(&mut fields, "foundByBrowser", &order.entry.how);
    }
    write_field(&mut fields, "fetchTimeMs", took.as_millis());
    exchange
        .tls
        .iter()
        .flat_map(|tls| &tls.fault)
        .for_each(|fault| write_field(&mut fields, "certificateFault", fault));
    block.inspect(|kind| write_field(&mut fields, "blockPage", kind));

    let mut bytes = Vec::new();
    let (spooled, length) = match exchange.response.in_memory() {
        Some(whole) => {
            encoder.encode(response, whole, &mut bytes);
            (None, bytes.len() as u64)
        }
        None => {
            let mut file = BufWriter::with_capacity(256 << 10, tempfile::tempfile_in(spool)?);
            let whole = &exchange.response;
            encoder.encode_stream(
                response,
                digest_of(whole.reader())?,
                whole.len(),
                whole.reader(),
                &mut file,
            )?;
            let length = file.stream_position()?;
            (Some(file), length)
        }
    };
    let companions = [
        ("request", "application/http;msgtype=request", &exchange.request),
        ("metadata", "application/warc-fields", &fields),
    ];
    for (kind, content_type, block) in companions {
        let header =
            header(kind, RecordId::new()).field("WARC-Concurrent-To", id).field("Content-Type", content_type);
        encoder.encode(header, block, &mut bytes);
    }
    let records = match spooled {
        Some(mut file) => {
            file.write_all(&bytes)?;
            Records::Spooled(file.into_inner()?)
        }
        None => Records::InMemory(bytes),
    };
    let index = IndexEntry {
        url: order.url.to_string(),
        date: *date,
        mime: super::media_type(&exchange.head),
        status: Some(exchange.head.status),
        digest: Some(payload.to_string()),
        post_query,
        offset: 0,
        length,
    };
    Ok(Capture { records, index, ticket: Some(order.ticket()) })
}
