//! A record that takes exactly the room of one that was erased, so that all others keep their offsets.

use std::io::{self, ErrorKind, Read, Write};

use flate2::Crc;
use jiff::Timestamp;

use crate::RecordId;

const GZIP_HEAD: [u8; 10] = [0x1f, 0x8b, 8, 0, 0, 0, 0, 0, 0, 255];
const GZIP_FRAME: u64 = 18;
/// Deflate's stored blocks have a known size (RFC 1951, 3.2.4).
const BLOCK_FRAME: u64 = 5;
const LONGEST_BLOCK: u64 = 65_535;
const WORD: &[u8] = b"erased";
const TRAILER: &[u8] = b"\r\n\r\n";

/// Writes a gzip member of `size` bytes: a `metadata` record with the word "erased" and spaces.
pub fn write_filler(size: u64, out: &mut impl Write) -> io::Result<()> {
    let too_small = || io::Error::new(ErrorKind::InvalidInput, format!("no record fits into {size} bytes"));
    let deflated = size.checked_sub(GZIP_FRAME).ok_or_else(too_small)?;
    let blocks = deflated.div_ceil(LONGEST_BLOCK + BLOCK_FRAME);
    let mut left = deflated.saturating_sub(blocks * BLOCK_FRAME);
    let (id, date, width) = (RecordId::new(), Timestamp::now(), size.to_string().len());
    let header = |length: u64| {
        format!(
            "WARC/1.1\r\nWARC-Type: metadata\r\nWARC-Record-ID: {id}\r\nWARC-Date: {date:.0}\r\n\
             Content-Type: text/plain\r\nContent-Length: {length:width$}\r\n\r\n"
        )
    };
    let length = left.checked_sub((header(0).len() + TRAILER.len()) as u64).ok_or_else(too_small)?;
    let header = header(length);
    let mut record = header.as_bytes().chain(WORD.chain(io::repeat(b' ')).take(length)).chain(TRAILER);
    let (mut crc, mut buffer) = (Crc::new(), vec![0; left.min(LONGEST_BLOCK) as usize]);
    out.write_all(&GZIP_HEAD)?;
    for number in 1..=blocks {
        let block = &mut buffer[..left.min(LONGEST_BLOCK) as usize];
        record.read_exact(block)?;
        crc.update(block);
        let length = block.len() as u16;
        out.write_all(&[u8::from(number == blocks)])?;
        out.write_all([length.to_le_bytes(), (!length).to_le_bytes()].as_flattened())?;
        out.write_all(block)?;
        left -= u64::from(length);
    }
    out.write_all([crc.sum().to_le_bytes(), crc.amount().to_le_bytes()].as_flattened())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_filler_of_any_size_is_one_sound_record() {
        for size in (210..320).chain(995..1230).chain(65_550..65_570).chain([131_098, 131_099, 1_000_000]) {
            let mut bytes = Vec::new();
            write_filler(size, &mut bytes).unwrap();
            let verified = crate::verify_from(&bytes[..], |entry| panic!("{entry:?}")).unwrap();
            assert_eq!((bytes.len() as u64, verified.records, verified.damage.len()), (size, 1, 0));
        }
        assert!(write_filler(100, &mut Vec::new()).is_err());
    }
}
