//! SHA-256 as manifests write it.

use std::io::{self, BufReader, Read, Write};

use sha2::{Digest, Sha256};

/// Hashes what is read from it, or written to it.
pub struct Hashing<T> {
    inner: T,
    pub(crate) hash: Sha256,
}

impl<T> Hashing<T> {
    pub fn new(inner: T) -> Self {
        Self { inner, hash: Sha256::new() }
    }

    /// Of all so far.
    pub fn sha256(&self) -> String {
        data_encoding::HEXLOWER.encode(&self.hash.clone().finalize())
    }
}

impl<T: Read> Hashing<T> {
    /// Reads to the end, in large pieces.
    pub fn pour_into(mut self, mut out: impl Write) -> io::Result<Self> {
        io::copy(&mut BufReader::with_capacity(256 << 10, &mut self), &mut out).map(|_| self)
    }
}

pub fn sha256_of(bytes: impl Read) -> io::Result<String> {
    Ok(Hashing::new(bytes).pour_into(io::sink())?.sha256())
}

impl<T: Read> Read for Hashing<T> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.inner.read(buffer).inspect(|&read| self.hash.update(&buffer[..read]))
    }
}

impl<T: Write> Write for Hashing<T> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.inner.write(bytes).inspect(|&written| self.hash.update(&bytes[..written]))
    }

    fn flush(&mut self) -> io::Result<()> {
        self.inner.flush()
    }
}
