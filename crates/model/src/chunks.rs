//! The chunked transfer coding. One state machine serves receiving, verifying and replay, so that they agree
//! on what a payload is.

/// A place in a chunked body. The numbers before `Data` are the coming chunk's size.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Chunks {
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
    #[inline]
    pub fn after_framing(self, byte: u8) -> Chunks {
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

    #[inline]
    pub fn with_data_left(left: u64) -> Chunks {
        if left == 0 { Chunks::AfterData } else { Chunks::Data(left) }
    }
}
