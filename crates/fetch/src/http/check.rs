//! Runs the response parser over bytes in memory, for fuzzing and property tests.

use std::io::Read;

use messor_model::Method;

use super::body::Outcome;
use super::{Body, Dechunked, Ending, Head, HeadFinder, Layout};
use crate::Failure;

#[derive(Debug, PartialEq, Eq)]
pub(super) struct Parsed {
    pub(super) head: Head,
    pub(super) block: Vec<u8>,
    pub(super) payload: Vec<u8>,
    pub(super) outcome: Outcome,
}

/// Parses `input` as if reads had ended at each of `cuts`, which ascend. `None` if it has no head.
pub(super) fn parse(
    input: &[u8],
    cuts: impl Iterator<Item = usize>,
    max_size: Option<u64>,
    ending: Ending,
) -> Option<Parsed> {
    let mut cuts = cuts.chain([input.len()]);
    let mut finder = HeadFinder::default();
    let (head, span, mut fed) = loop {
        let Some(cut) = cuts.next() else {
            let is_plain = |failure: &Failure| assert!(!failure.to_string().contains(char::is_control));
            let (head, span) = finder.finish(input, ending).inspect_err(is_plain).ok()?;
            break (head, span, input.len());
        };
        if let Some((head, span)) = finder.advance(&input[..cut]).ok()? {
            break (head, span, cut);
        }
    };
    let mut body = Body::new(&head, Method::Get, span.len(), max_size);
    body.feed(&input[span.end..fed]);
    for cut in cuts {
        body.feed(&input[fed..cut]);
        fed = cut;
    }
    let outcome = body.finish(ending);
    let Layout { head_len, chunks_end, len, .. } = outcome.layout;
    let block = input[span.start..][..len as usize].to_vec();
    let (chunks, plain) = block[head_len as usize..].split_at((chunks_end - head_len) as usize);
    let mut payload = Vec::new();
    Dechunked::new(chunks).chain(plain).read_to_end(&mut payload).expect("memory can be read");
    Some(Parsed { head, block, payload, outcome })
}

/// Parses `input` as a response, whole and in pieces, and panics if an invariant of the parser fails.
pub fn check_framing(input: &[u8]) {
    for (max_size, ending) in [(None, Ending::Close), (Some(5), Ending::Reset), (Some(0), Ending::Silence)] {
        let whole = parse(input, std::iter::empty(), max_size, ending);
        for step in [1, 7] {
            assert_eq!(parse(input, (0..input.len()).step_by(step), max_size, ending), whole);
        }
        let Some(Parsed { head, payload, outcome, .. }) = whole else { continue };
        assert_eq!(payload.len() as u64, outcome.layout.payload_len);
        assert!(max_size.is_none_or(|limit| outcome.layout.payload_len <= limit));
        assert!(!outcome.reusable || outcome.truncated.is_none());
        assert!(head.iter().flat_map(|(_, value)| value).all(|byte| !b"\r\n\0".contains(byte)));
    }
}
