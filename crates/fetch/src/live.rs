//! Tells a response that has no end from a slow download. Only a sample of it is kept, so that its site is free again.

use std::time::Duration;

use crate::Head;

const SAMPLE: Duration = Duration::from_secs(10);
/// How long one that does not say so must go on at the pace of playing.
const PROOF: Duration = Duration::from_secs(30);
/// In bytes a second: above any radio, and any webcam's stream.
const AUDIO_PACE: u64 = 64 << 10;
const LOSSLESS_PACE: u64 = 256 << 10;
const VIDEO_PACE: u64 = 1 << 20;
/// Radios state these, the greatest that old players can count, for those that need a length.
const MADE_UP_LENGTHS: [&[u8]; 2] = [b"2147483647", b"4294967295"];

/// When a response with this head is cut, unless it has brought more than so many bytes by then.
pub(crate) fn sample_of(head: &Head) -> Option<(Duration, u64)> {
    let has = |name| head.get(name).is_some();
    let media_type = messor_model::essence(head.get("content-type").unwrap_or_default()).unwrap_or_default();
    let has_length = head.get("content-length").is_some_and(|length| !MADE_UP_LENGTHS.contains(&length));
    let is_a_file = has_length || ["content-disposition", "etag", "last-modified"].into_iter().any(has);
    let at_most = |pace: u64| Some((PROOF, pace * PROOF.as_secs()));
    match media_type.to_ascii_lowercase().as_str() {
        "text/event-stream" | "multipart/x-mixed-replace" => Some((SAMPLE, u64::MAX)),
        _ if ["icy-name", "icy-br", "icy-metaint"].into_iter().any(has) && !has("etag") => {
            Some((SAMPLE, u64::MAX))
        }
        _ if is_a_file => None,
        "video/mp2t" | "video/x-flv" => at_most(VIDEO_PACE),
        "application/x-ndjson" | "application/json-seq" | "application/stream+json" => at_most(AUDIO_PACE),
        "audio/flac" | "audio/x-flac" => at_most(LOSSLESS_PACE),
        name if name.starts_with("audio/") || name == "application/ogg" => at_most(AUDIO_PACE),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::http::HeadFinder;

    #[test]
    fn a_made_up_length_makes_no_file_of_a_radio() {
        let is_sampled = |length: &str| {
            let head =
                format!("HTTP/1.1 200 OK\r\nContent-Type: audio/mpeg\r\nContent-Length: {length}\r\n\r\n");
            sample_of(&HeadFinder::default().advance(head.as_bytes()).unwrap().unwrap().0).is_some()
        };
        assert_eq!(["2147483647", "2147483000"].map(is_sampled), [true, false]);
    }
}
