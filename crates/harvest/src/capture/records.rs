//! One exchange as WARC records: the response, then the request and the metadata that point to it.

use std::fs::File;
use std::io::{self, BufWriter, Read, Seek, Write};
use std::path::Path;
use std::sync::Arc;

use messor_frontier::{Answer, Novelty, Order, Ticket};
use messor_history::{BLOCK_FIELD, Listing, PastCapture};
use messor_warc::{Encoder, GRANTED_FIELD, Header, IndexEntry, RecordId, write_field};

use super::content::digest_of;
use super::revisit::Storing;
use crate::exchange::Fetched;

/// ReplayWeb.page would offer a rendition of 720 lines at most, and the best is the one that is kept. pywb
/// does not know these names, and takes the best by itself.
const BEST_RENDITION: &str = r#"{"maxRes":1000000000,"maxBand":1000000000}"#;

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
    pub(crate) past: Option<Arc<PastCapture>>,
    /// In a cluster: the note that has it fetched again, and for a revisit the WARC with its original.
    pub(crate) if_lost: Vec<u8>,
    pub(crate) original_warc: Option<String>,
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

pub(super) fn encode(
    encoder: &mut Encoder,
    order: &Order,
    fetched: &Fetched,
    storing: &Storing,
    answer: &Answer,
    spool: &Path,
) -> io::Result<Capture> {
    let Fetched { exchange, date, took, withheld, .. } = fetched;
    let &Storing { id, payload, novelty, .. } = storing;
    let header = |kind, id| {
        let header = Header::new(kind, id, *date).field("WARC-Target-URI", &order.url);
        let header = if withheld.is_granted { header.field(GRANTED_FIELD, "yes") } else { header };
        let parts: &[&str] = match kind {
            "request" => &withheld.of_request,
            "metadata" => &[],
            _ => &withheld.of_response,
        };
        if parts.is_empty() { header } else { header.field("Messor-Withheld", parts.join(", ")) }
    };
    let mut response = storing
        .refer(header(if novelty == Novelty::Novel { "response" } else { "revisit" }, id))
        .field("WARC-IP-Address", exchange.ip)
        .field("WARC-Protocol", exchange.head.version)
        .field("WARC-Payload-Digest", payload);
    if novelty != Novelty::NotModified {
        response = response.field("Content-Type", "application/http;msgtype=response");
    }
    if let Some(tls) = &exchange.tls {
        response = response.field("WARC-Protocol", tls.protocol).field("WARC-Cipher-Suite", &tls.cipher);
    }
    let media_type = super::media_type(&exchange.head);
    let is_manifest =
        |label: &str| ["mpegurl", "dash+xml"].iter().any(|end| label.to_ascii_lowercase().ends_with(end));
    if media_type.as_deref().is_some_and(is_manifest) {
        response = response.field("WARC-JSON-Metadata", BEST_RENDITION);
    }
    let post_query = storing.call_query.clone();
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
    answer.language.inspect(|code| write_field(&mut fields, "language", code));
    answer.block.inspect(|kind| write_field(&mut fields, BLOCK_FIELD, kind));
    storing.listing.name().inspect(|name| write_field(&mut fields, Listing::FIELD, name));

    let mut head = Vec::new();
    if novelty != Novelty::Novel {
        exchange.response.reader().take(exchange.response.head_len()).read_to_end(&mut head)?;
    }
    // Replay tools would answer with a 304 that stood in the revisit itself.
    if novelty == Novelty::NotModified {
        let lines = String::from_utf8_lossy(&std::mem::take(&mut head)).into_owned();
        lines
            .lines()
            .filter(|line| !line.is_empty())
            .for_each(|line| write_field(&mut fields, "notModified", line));
    }

    let mut bytes = Vec::new();
    let (spooled, length) =
        match if novelty == Novelty::Novel { exchange.response.in_memory() } else { Some(&head[..]) } {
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
        mime: if novelty == Novelty::Novel { media_type } else { Some("warc/revisit".into()) },
        status: (novelty != Novelty::NotModified).then_some(exchange.head.status),
        digest: Some(payload.to_string()),
        post_query,
        is_granted: withheld.is_granted,
        offset: 0,
        length,
    };
    Ok(Capture {
        records,
        index,
        ticket: Some(order.ticket()),
        past: None,
        if_lost: Vec::new(),
        original_warc: storing.original_warc(),
    })
}
