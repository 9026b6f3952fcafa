//! Sends a file, in parts if it is large. Nothing of it is held in memory.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering};

use md5::{Digest, Md5};
use rusty_s3::S3Action;
use rusty_s3::actions::CreateMultipartUpload;
use ureq::SendBody;

use crate::client::{Bucket, error_code, retried, text_of};

const USUAL_PART: u64 = 16 << 20;
/// S3's limit.
const MOST_PARTS: u64 = 10_000;

fn parts_of(size: u64) -> impl Iterator<Item = Range<u64>> {
    let part = USUAL_PART.max(size.div_ceil(MOST_PARTS));
    (0..size.div_ceil(part)).map(move |number| number * part..size.min((number + 1) * part))
}

impl Bucket {
    /// Gives up between two parts once `stop` is set.
    pub(crate) fn send(&self, path: &str, file: &File, stop: &AtomicBool) -> io::Result<()> {
        let (key, size, credentials) = (self.key(path), file.metadata()?.len(), Some(&self.credentials));
        if size <= USUAL_PART {
            return self.send_range(self.address.put_object(credentials, &key), file, 0..size).map(drop);
        }
        let create = || self.request(self.address.create_multipart_upload(credentials, &key), &[], "");
        let upload = CreateMultipartUpload::parse_response(&text_of(retried(create)?)?)
            .map_err(|_| io::Error::other("the store's answer names no multipart upload"))?;
        self.send_parts(&key, upload.upload_id(), file, stop).inspect_err(|_| {
            // Parts take up paid space. If this fails too, they are left to the bucket's lifecycle rule.
            let _ = self.request(
                self.address.abort_multipart_upload(credentials, &key, upload.upload_id()),
                &[],
                (),
            );
        })
    }

    fn send_parts(&self, key: &str, upload: &str, file: &File, stop: &AtomicBool) -> io::Result<()> {
        let (credentials, mut tags) = (Some(&self.credentials), Vec::new());
        for (range, number) in parts_of(file.metadata()?.len()).zip(1..) {
            if stop.load(Ordering::Relaxed) {
                return Err(io::Error::other("it was stopped"));
            }
            tags.push(self.send_range(
                self.address.upload_part(credentials, key, number, upload),
                file,
                range,
            )?);
        }
        let complete =
            self.address.complete_multipart_upload(credentials, key, upload, tags.iter().map(String::as_str));
        let list = complete.clone().body();
        let answer = text_of(retried(|| self.request(complete.clone(), &[], &list))?)?;
        // This request can fail after its status of 200 has been sent.
        error_code(&answer).map_or(Ok(()), |code| Err(io::Error::other(format!("the store answers {code}"))))
    }

    /// Gives the entity tag.
    fn send_range<'a>(
        &self,
        action: impl S3Action<'a> + Clone,
        mut file: &File,
        range: Range<u64>,
    ) -> io::Result<String> {
        let length = range.end - range.start;
        let mut bytes = || file.seek(SeekFrom::Start(range.start)).map(|_| file.take(length));
        // With this the store refuses what was damaged on the way. A bucket with Object Lock demands it.
        let md5 = data_encoding::BASE64.encode(&md5_of(bytes()?)?);
        let headers = [("content-length", length.to_string()), ("content-md5", md5)];
        let response =
            retried(|| self.request(action.clone(), &headers, SendBody::from_reader(&mut bytes()?)))?;
        Ok(response.headers().get("etag").and_then(|tag| tag.to_str().ok()).unwrap_or_default().to_owned())
    }
}

fn md5_of(mut bytes: impl Read) -> io::Result<[u8; 16]> {
    let (mut hash, mut buffer) = (Md5::new(), vec![0; 256 << 10]);
    while let read @ 1.. = bytes.read(&mut buffer)? {
        hash.update(&buffer[..read]);
    }
    Ok(hash.finalize().into())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn parts_cover_a_file_of_any_size_within_the_limits_of_s3() {
        for size in [USUAL_PART + 1, 2 * USUAL_PART, (5 << 30) + 1, USUAL_PART * MOST_PARTS + 1, 5 << 40] {
            let parts: Vec<Range<u64>> = parts_of(size).collect();
            assert!(parts.len() <= 10_000);
            assert_eq!((parts[0].start, parts[parts.len() - 1].end), (0, size));
            for pair in parts.windows(2) {
                assert_eq!(pair[0].end, pair[1].start);
                assert!((5 << 20..=5 << 30).contains(&(pair[0].end - pair[0].start)) && !pair[1].is_empty());
            }
        }
    }
}
