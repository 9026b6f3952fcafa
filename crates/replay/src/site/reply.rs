//! Responses, whole or in pieces.

use std::fmt::Display;
use std::io::{self, Read, Seek, Write};
use std::ops::Range;

use bytes::Bytes;
use http::header::{CONTENT_TYPE, IntoHeaderName, LOCATION};
use http::{HeaderValue, Response, StatusCode};
use percent_encoding::{CONTROLS, percent_encode};

const PIECE: usize = 128 << 10;
/// The most of a body that waits in memory for a reader who has stopped reading.
pub(super) const SMALL: usize = 256 << 10;

pub(crate) type Pieces = Box<dyn Iterator<Item = io::Result<Bytes>> + Send>;

pub(crate) enum Body {
    Whole(Bytes),
    /// Getting a piece may block.
    Pieces(Pieces),
}

impl Body {
    /// A large one waits in a temporary file, if one can be written.
    pub(super) fn of_bytes(bytes: Vec<u8>, range: Range<usize>) -> Self {
        let spool = |part: &[u8]| {
            let mut file = tempfile::tempfile()?;
            file.write_all(part).and_then(|()| file.rewind()).map(|()| Self::of_reader(file))
        };
        match &bytes[range.clone()] {
            _ if bytes.capacity() <= SMALL => Self::Whole(Bytes::from(bytes).slice(range)),
            part if part.len() <= SMALL => Self::Whole(Bytes::copy_from_slice(part)),
            part => spool(part).unwrap_or_else(|_| Self::Whole(Bytes::copy_from_slice(part))),
        }
    }

    pub(super) fn of_reader(mut reader: impl Read + Send + 'static) -> Self {
        Self::Pieces(Box::new(std::iter::from_fn(move || {
            let mut piece = Vec::with_capacity(PIECE);
            let read = reader.by_ref().take(PIECE as u64).read_to_end(&mut piece);
            read.map(|count| (count > 0).then(|| piece.into())).transpose()
        })))
    }

    /// A short answer is sent whole.
    pub(super) fn of_lines(
        mut lines: impl Iterator<Item = io::Result<String>> + Send + 'static,
    ) -> io::Result<Self> {
        let mut next_piece = move || {
            let mut piece = String::new();
            while piece.len() < PIECE
                && let Some(line) = lines.next()
            {
                piece += &line?;
            }
            Ok(Bytes::from(piece))
        };
        let first = next_piece()?;
        if first.len() < PIECE {
            return Ok(Self::Whole(first));
        }
        let rest =
            std::iter::repeat_with(next_piece).take_while(|piece| !piece.as_ref().is_ok_and(Bytes::is_empty));
        Ok(Self::Pieces(Box::new([Ok(first)].into_iter().chain(rest))))
    }
}

pub(crate) struct Reply(pub(crate) Response<Body>);

impl Reply {
    pub(super) fn of(status: StatusCode, body: Body) -> Self {
        let mut response = Response::new(body);
        *response.status_mut() = status;
        Self(response)
    }

    pub(super) fn new(status: StatusCode, media_type: &str, body: impl Into<Bytes>) -> Self {
        Self::of(status, Body::Whole(body.into())).with(CONTENT_TYPE, media_type)
    }

    pub(crate) fn text(status: StatusCode, message: impl Display) -> Self {
        Self::new(status, "text/plain; charset=utf-8", format!("{message}\n"))
            .with("x-content-type-options", "nosniff")
    }

    pub(super) fn redirect(status: StatusCode, to: &str) -> Self {
        Self::of(status, Body::Whole(Bytes::new())).with(LOCATION, to)
    }

    /// Sets a header, escaping what a header cannot hold.
    pub(super) fn with(mut self, name: impl IntoHeaderName, value: impl AsRef<[u8]>) -> Self {
        let value = value.as_ref();
        let escaped = |_| HeaderValue::try_from(percent_encode(value, CONTROLS).to_string());
        if let Ok(value) = HeaderValue::from_bytes(value).or_else(escaped) {
            self.0.headers_mut().insert(name, value);
        }
        self
    }
}
