use messor_warc::{Encoder, Header, RecordId};

pub(crate) fn header(kind: &str, url: &str) -> Header {
    Header::new(kind, RecordId::new(), "2026-03-04T05:06:07.0891Z".parse().unwrap())
        .field("WARC-Target-URI", url)
}

pub(crate) fn member(header: Header, block: &[u8]) -> Vec<u8> {
    let mut out = Vec::new();
    Encoder::new().encode(header, block, &mut out);
    out
}
