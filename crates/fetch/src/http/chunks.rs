//! The chunked transfer coding. One state machine serves both receiving and reading back.

use std::io::{self, BufRead, Read};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Chunks {
    BeforeSize,
    Size(u64),
    AfterSize(u64),
    Extension(u64),
    /// This many payload bytes come next.
    Data(u64),
    AfterData,
    /// After the last chunk, at the start of a line.
    Trailers,
    InTrailer,
    Done,
    Broken,
}

impl Chunks {
    /// The state after one byte of framing.
    pub(super) fn after_framing(self, byte: u8) -> Chunks {
        use Chunks::*;
        match (self, byte, char::from(byte).to_digit(16).map(u64::from)) {
            (BeforeSize, _, Some(digit)) => Size(digit),
            (BeforeSize, b' ' | b'\t' | b'\r' | b'\n', _) => BeforeSize,
            (Size(size), _, Some(digit)) => size.checked_mul(16).map_or(Broken, |size| Size(size + digit)),
            (Size(0) | AfterSize(0) | Extension(0), b'\n', _) => Trailers,
            (Size(size) | AfterSize(size) | Extension(size), b'\n', _) => Data(size),
            (Size(size) | AfterSize(size), b' ' | b'\t' | b'\r', _) => AfterSize(size),
            (Size(size) | AfterSize(size), b';', _) | (Extension(size), ..) => Extension(size),
            (AfterData, b'\r', _) => AfterData,
            (AfterData, b'\n', _) => BeforeSize,
            (Trailers, b'\n', _) => Done,
            (Trailers, b'\r', _) | (InTrailer, b'\n', _) => Trailers,
            (Trailers | InTrailer, ..) => InTrailer,
            _ => Broken,
        }
    }

    pub(super) fn with_data_left(left: u64) -> Chunks {
        if left == 0 { Chunks::AfterData } else { Chunks::Data(left) }
    }
}

/// The payload inside recorded chunks, handed out without a copy.
pub(crate) struct Dechunked<R> {
    framed: R,
    state: Chunks,
}

impl<R> Dechunked<R> {
    pub(crate) fn new(framed: R) -> Self {
        Dechunked { framed, state: Chunks::BeforeSize }
    }
}

impl<R: BufRead> BufRead for Dechunked<R> {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        loop {
            if let Chunks::Data(left) = self.state {
                let bytes = self.framed.fill_buf()?;
                return Ok(&bytes[..left.min(bytes.len() as u64) as usize]);
            }
            let Some(&byte) = self.framed.fill_buf()?.first() else { return Ok(&[]) };
            self.state = self.state.after_framing(byte);
            self.framed.consume(1);
        }
    }

    fn consume(&mut self, count: usize) {
        if let Chunks::Data(left) = self.state {
            self.state = Chunks::with_data_left(left.saturating_sub(count as u64));
            self.framed.consume(count);
        }
    }
}

impl<R: BufRead> Read for Dechunked<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.fill_buf()?.read(buffer)?;
        self.consume(count);
        Ok(count)
    }
}
