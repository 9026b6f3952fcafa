//! Decides whether a capture holds its payload or refers to an original, and what the history keeps of it.

use std::sync::Arc;

use messor_fetch::Truncation;
use messor_frontier::{Answer, Novelty, Order};
use messor_history::{History, Listing, NOT_MODIFIED, Original, PastCapture, Validators};
use messor_model::{Call, Want};
use messor_warc::{Digest, Header, RecordId};

use super::content::Content;
use super::news;
use crate::error::Result;
use crate::exchange::Fetched;

const SAME_PAYLOAD: &str = "http://netpreserve.org/warc/1.1/revisit/identical-payload-digest";

/// How one capture is stored.
pub(super) struct Storing {
    pub(super) id: RecordId,
    pub(super) payload: Digest,
    pub(super) novelty: Novelty,
    pub(super) listing: Listing,
    /// For a call that is filed apart: what its index key has after the URL.
    pub(super) call_query: Option<String>,
    original: Option<Arc<PastCapture>>,
}

fn is_chunked(fetched: &Fetched) -> bool {
    let mut codings = fetched.exchange.head.all("transfer-encoding");
    codings.any(|coding| coding.to_ascii_lowercase().ends_with(b"chunked"))
}

fn is_shareable(fetched: &Fetched, content: &Content, answer: &Answer) -> bool {
    PastCapture::is_shareable(content.status, content.length)
        && fetched.exchange.truncated.is_none()
        && answer.block.is_none()
}

impl Storing {
    /// `history` is `None` if every payload is to be stored.
    pub(super) fn choose(
        history: Option<&History>,
        apart: Option<&Call>,
        order: &Order,
        fetched: &Fetched,
        content: &Content,
        answer: &Answer,
        renders: bool,
    ) -> Result<Self> {
        let (novelty, original) = match (fetched.unchanged_since(), history) {
            (Some(precedent), _) => (Novelty::NotModified, Some(precedent.original.clone())),
            (None, Some(history)) if apart.is_none() && is_shareable(fetched, content, answer) => {
                let is_code =
                    || ["text/", "script", "json"].iter().any(|part| content.media_type().contains(part));
                let is_for_browser =
                    renders && (answer.may_be_rendered() || order.entry.want == Want::Embed && is_code());
                // `requeue` does not ask for a robots.txt again, so that must not depend on another worker's disk.
                let needs_it_here = is_for_browser || order.entry.want == Want::Robots && history.is_shared();
                // Replay tools read the original's body by the revisit's headers.
                let fits = |original: &Arc<PastCapture>| {
                    (is_chunked(fetched) || original.original.as_ref().is_some_and(|held| !held.chunked))
                        && (!needs_it_here || history.is_at_hand(original))
                };
                match history.original(content.digest)?.filter(fits) {
                    Some(original) => (Novelty::SamePayload, Some(original)),
                    None => (Novelty::Novel, None),
                }
            }
            _ => (Novelty::Novel, None),
        };
        let listing = news::listing_of(order, answer);
        let call_query = apart.map(messor_warc::call_query);
        Ok(Self { call_query, id: RecordId::new(), payload: content.digest, novelty, listing, original })
    }

    pub(super) fn original_warc(&self) -> Option<String> {
        self.original.as_ref()?.warc().map(str::to_owned)
    }

    /// Adds the fields that make a record a revisit, if it is one.
    pub(super) fn refer(&self, mut header: Header) -> Header {
        let Some(original) = &self.original else { return header };
        header = match self.novelty {
            Novelty::NotModified => header.field("WARC-Profile", NOT_MODIFIED),
            _ => header.field("WARC-Profile", SAME_PAYLOAD).field("WARC-Truncated", "length"),
        };
        header = header
            .field("WARC-Refers-To-Target-URI", &original.url)
            .field("WARC-Refers-To-Date", format_args!("{:.0}", original.date()));
        match original.original.as_ref().and_then(|held| held.id) {
            Some(id) => header.field("WARC-Refers-To", RecordId::from(id)),
            None => header,
        }
    }

    /// `None` if the capture says nothing about its URL that a later harvest could use.
    pub(super) fn past_capture(
        &self,
        order: &Order,
        fetched: &Fetched,
        content: &Content,
        answer: &Answer,
    ) -> Option<PastCapture> {
        let (milliseconds, listing) = (fetched.date.as_millisecond(), self.listing);
        if let Some(precedent) = fetched.unchanged_since() {
            return Some(PastCapture {
                milliseconds,
                listing,
                original: None,
                ..PastCapture::clone(&precedent.last)
            });
        }
        let is_telling = PastCapture::is_telling(content.status)
            && fetched.exchange.truncated.is_none_or(|by| by == Truncation::Length)
            && self.call_query.is_none()
            && answer.block.is_none();
        let payload = is_shareable(fetched, content, answer).then(|| self.payload.as_bytes());
        let held = || Original { id: Some(self.id.as_bytes()), place: None, chunked: is_chunked(fetched) };
        is_telling.then(|| PastCapture {
            url: order.url.to_string(),
            milliseconds,
            status: content.status,
            payload,
            length: content.length,
            original: (payload.is_some() && self.original.is_none()).then(held),
            media_type: content.header("content-type").and_then(messor_model::essence).unwrap_or_default(),
            // A 304 must not make it the answer to a request without a secret.
            validators: Validators::of(|name| content.header(name).filter(|_| !fetched.withheld.is_granted)),
            listing,
        })
    }
}
