//! What a URL holds: the response that came, or the stored copy that a 304 stands for.

use std::borrow::Cow;
use std::io::{self, Read};

use messor_extract::{Document, Headers, MAX_BODY, Role};
use messor_fetch::{Exchange, Recording};
use messor_frontier::Order;
use messor_history::{History, Precedent};
use messor_model::Want;
use messor_warc::{Digest, Hasher, StoredResponse};
use url::Url;

/// Enough of a body to tell whether it can hold URLs.
const SNIFFED: usize = 1024;

pub(super) struct Content<'a> {
    pub(super) status: u16,
    pub(super) headers: Vec<(&'a str, &'a [u8])>,
    /// The payload; only its start, if it is large and cannot hold URLs.
    pub(super) body: Cow<'a, [u8]>,
    pub(super) digest: Digest,
    pub(super) length: u64,
    pub(super) role: Role,
}

pub(super) fn digest_of(mut bytes: impl Read) -> io::Result<Digest> {
    let mut hasher = Hasher::new();
    io::copy(&mut bytes, &mut hasher)?;
    Ok(hasher.finish())
}

fn role_of(order: &Order) -> Role {
    if order.entry.want == Want::Sitemap { Role::Sitemap } else { order.entry.role }
}

fn headers_of(copy: &StoredResponse) -> Vec<(&str, &[u8])> {
    copy.headers.iter().map(|(name, value)| (name.as_str(), value.as_slice())).collect()
}

impl<'a> Content<'a> {
    pub(super) fn received(exchange: &'a Exchange, order: &Order) -> io::Result<Self> {
        let (response, role) = (&exchange.response, role_of(order));
        let headers: Vec<(&str, &[u8])> = exchange.head.iter().collect();
        let body = match response.payload_in_memory() {
            Some(body) => Cow::Borrowed(body),
            None => Cow::Owned(load(response, &headers, order, role)?),
        };
        let length = response.payload_len();
        let digest =
            if body.len() as u64 == length { Digest::of(&body) } else { digest_of(response.payload())? };
        Ok(Self { status: exchange.head.status, headers, body, digest, length, role })
    }

    /// `None` if the copy cannot be read. `room` holds it.
    pub(super) fn stored(
        history: &History,
        precedent: &Precedent,
        order: &Order,
        room: &'a mut Option<StoredResponse>,
    ) -> Option<Self> {
        let (original, role) = (&precedent.original, role_of(order));
        let mut copy = history.body(original, SNIFFED)?;
        if messor_extract::wants_body(&headers_of(&copy), &order.url, role, &copy.payload) {
            copy = history.body(original, MAX_BODY + 1)?;
        }
        let copy = room.insert(copy);
        Some(Self {
            status: copy.status,
            headers: headers_of(copy),
            body: Cow::Borrowed(&copy.payload),
            digest: original.payload?.into(),
            length: original.length,
            role,
        })
    }

    pub(super) fn document<'b>(&'b self, url: &'b Url, page: Option<&'b Url>) -> Document<'b> {
        Document { url, status: self.status, headers: &self.headers, body: &self.body, role: self.role, page }
    }

    pub(super) fn header(&self, name: &str) -> Option<&'a [u8]> {
        messor_model::header_value(self.headers.iter().copied(), name)
    }

    /// The request's headers that it depends on, in lower case.
    pub(super) fn varies_by(&self) -> impl Iterator<Item = String> {
        let lists = self.headers.iter().filter(|(name, _)| name.eq_ignore_ascii_case("vary"));
        let names = lists.flat_map(|(_, list)| list.split(|byte| *byte == b','));
        names.map(|name| String::from_utf8_lossy(name.trim_ascii()).to_ascii_lowercase())
    }

    /// In lower case; empty if there is none.
    pub(super) fn media_type(&self) -> String {
        self.header("content-type").and_then(messor_model::essence).unwrap_or_default().to_ascii_lowercase()
    }
}

/// The payload of a chunked or spooled response.
fn load(response: &Recording, headers: &Headers, order: &Order, role: Role) -> io::Result<Vec<u8>> {
    let mut payload = response.payload();
    let mut body = Vec::new();
    payload.by_ref().take(SNIFFED as u64).read_to_end(&mut body)?;
    if order.entry.want == Want::Robots
        || response.in_memory().is_some()
        || messor_extract::wants_body(headers, &order.url, role, &body)
    {
        // One byte too many lets the extractor note that it did not see all.
        let wanted = response.payload_len().min(MAX_BODY as u64 + 1) - body.len() as u64;
        body.reserve_exact(wanted as usize);
        payload.take(wanted).read_to_end(&mut body)?;
    }
    Ok(body)
}
