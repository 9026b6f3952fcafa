//! Reads back chunks that were found sound as they were received.

use std::io::{self, BufRead, Read};

use messor_model::Chunks;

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
