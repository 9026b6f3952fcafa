//! Reads a stretch of an object, and takes a broken connection up where it broke.

use std::io::{self, ErrorKind, Read};
use std::ops::Range;

use ureq::BodyReader;

use crate::client::{Bucket, retried};

/// A reader of one record seldom knows its length, so each request asks for more than the last.
const FIRST_WINDOW: u64 = 256 << 10;
const GROWTH: u64 = 8;

/// Bytes of an object.
pub(crate) struct Download {
    bucket: Bucket,
    key: String,
    size: u64,
    unread: Range<u64>,
    /// The answer that is being read, and the offset at which it ends.
    window: Option<(BodyReader<'static>, u64)>,
    next_window: u64,
}

impl Bucket {
    /// The object must have `size` bytes, and `range` is cut to that.
    pub(crate) fn read(&self, path: &str, size: u64, range: Range<u64>) -> io::Result<Download> {
        let mut download = Download {
            bucket: self.clone(),
            key: self.key(path),
            size,
            unread: range.start..range.end.min(size),
            window: None,
            next_window: FIRST_WINDOW,
        };
        if !download.unread.is_empty() {
            download.window = Some(retried(|| download.ask())?);
        }
        Ok(download)
    }
}

impl Download {
    fn ask(&self) -> io::Result<(BodyReader<'static>, u64)> {
        let end = self.unread.end.min(self.unread.start.saturating_add(self.next_window));
        let stretch = format!("{}-{}", self.unread.start, end - 1);
        let get = self.bucket.address.get_object(Some(&self.bucket.credentials), &self.key);
        let response = self.bucket.request(get, &[("range", format!("bytes={stretch}"))], ())?;
        let is_as_asked = match response.headers().get("content-range") {
            Some(range) => *range == format!("bytes {stretch}/{}", self.size),
            None => self.unread.start == 0 && response.body().content_length() == Some(self.size),
        };
        if !is_as_asked {
            let problem = format!("the store's copy does not have the {} bytes that were sent", self.size);
            return Err(io::Error::new(ErrorKind::InvalidData, problem));
        }
        Ok((response.into_body().into_reader(), end))
    }

    fn read_once(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let (mut body, end) = self.window.take().map_or_else(|| self.ask(), Ok)?;
        let read = body.by_ref().take(end - self.unread.start).read(buffer)?;
        if read == 0 {
            return Err(io::Error::other("the store's answer ends early"));
        }
        self.unread.start += read as u64;
        if self.unread.start < end {
            self.window = Some((body, end));
        } else {
            // Reading the end frees the connection for the next request.
            let _ = body.read(&mut [0]);
            self.next_window = self.next_window.saturating_mul(GROWTH);
        }
        Ok(read)
    }
}

impl Read for Download {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.unread.is_empty() || buffer.is_empty() {
            return Ok(0);
        }
        // One kind for all, so that no reader takes a failure of the store for damage to the file.
        retried(|| self.read_once(buffer)).map_err(io::Error::other)
    }
}
