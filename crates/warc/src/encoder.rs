//! Turns a header and a block into one gzip member, spending effort only where it saves space.

use std::io::{self, Read, Write};

use flate2::{Compression, write::GzEncoder};
use libdeflater::{CompressionLvl, Compressor};

use crate::{Digest, Header};

const TRAILER: &[u8] = b"\r\n\r\n";
/// Room for a request and a metadata record.
const SMALL_RECORDS: usize = 1024;
/// Below this size the headers are worth compressing even if the body is not.
const SMALLEST_STORED_BLOCK: usize = 16 << 10;
/// How much of a streamed block is looked at to choose the level.
const STREAM_SAMPLE: u64 = 1 << 20;
/// One huge record must not pin its size in memory for good.
const KEPT_CAPACITY: usize = 4 << 20;

/// Compresses records. Keep one per thread: it holds the compressors' tables.
pub struct Encoder {
    storing: Compressor,
    /// Level 2 takes half again as long, and saves 2%.
    quick: Compressor,
    record: Vec<u8>,
    /// Room for the worst case, kept so that it is not cleared for each record.
    member: Vec<u8>,
}

impl Default for Encoder {
    fn default() -> Self {
        Self::new()
    }
}

impl Encoder {
    /// Allocates the compressors.
    pub fn new() -> Self {
        let at = |level| Compressor::new(CompressionLvl::new(level).expect("levels 0 to 12 exist"));
        Self { storing: at(0), quick: at(1), record: Vec::new(), member: Vec::new() }
    }

    /// Appends the record to `out` as one gzip member, adding `WARC-Block-Digest` and `Content-Length`.
    pub fn encode(&mut self, header: Header, block: &[u8], out: &mut Vec<u8>) {
        self.record.extend_from_slice(&header.close(Digest::of(block), block.len() as u64));
        self.record.extend_from_slice(block);
        self.record.extend_from_slice(TRAILER);
        let compressor = if is_incompressible(block) { &mut self.storing } else { &mut self.quick };
        let bound = compressor.gzip_compress_bound(self.record.len());
        self.member.resize(bound.max(self.member.len()), 0);
        let size = compressor.gzip_compress(&self.record, &mut self.member).expect("the bound has room");
        // Small records usually follow the first, and should not make it move.
        out.reserve(size + SMALL_RECORDS * usize::from(out.is_empty()));
        out.extend_from_slice(&self.member[..size]);
        self.record.clear();
        if bound > KEPT_CAPACITY {
            (self.record, self.member) = Default::default();
        }
    }

    /// Writes a record of any size as one gzip member, in constant memory. It takes `length` bytes
    /// from `block` and fails if there are fewer. After a failure, discard what `out` received.
    pub fn encode_stream(
        &mut self,
        header: Header,
        block_digest: Digest,
        length: u64,
        block: impl Read,
        out: impl Write,
    ) -> io::Result<()> {
        let mut block = io::BufReader::with_capacity(64 << 10, block.take(length));
        let mut sample = Vec::new();
        block.by_ref().take(STREAM_SAMPLE).read_to_end(&mut sample)?;
        let level = if is_incompressible(&sample) { 0 } else { 2 };
        let mut member = GzEncoder::new(out, Compression::new(level));
        member.write_all(&header.close(block_digest, length))?;
        member.write_all(&sample)?;
        let copied = sample.len() as u64 + io::copy(&mut block, &mut member)?;
        if copied < length {
            let problem = format!("the record's block ended after {copied} of {length} bytes");
            return Err(io::Error::new(io::ErrorKind::UnexpectedEof, problem));
        }
        member.write_all(TRAILER)?;
        member.finish().map(drop)
    }
}

/// Whether each of eight windows looks like noise. 512 random bytes hold 221 ± 5 different values;
/// text and tables hold far fewer, and a counting pattern holds more.
fn is_incompressible(block: &[u8]) -> bool {
    const WINDOW: usize = 512;
    block.len() >= SMALLEST_STORED_BLOCK
        && (1..=8).all(|ninth| {
            let mut seen = [false; 256];
            for &byte in &block[block.len() / 9 * ninth..][..WINDOW] {
                seen[usize::from(byte)] = true;
            }
            (195..=245).contains(&seen.iter().filter(|&&seen| seen).count())
        })
}
