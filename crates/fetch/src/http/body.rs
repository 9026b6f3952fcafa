//! Decides where a body ends. It only watches bytes go by; the caller stores them and keeps `Layout::len`.
//!
//! When framing proves wrong, the rest is kept as it comes, and the connection is not reused.

use messor_model::Chunks;
use messor_model::Method;

use super::Ending;
use crate::Head;

/// Chunk framing may take this many bytes, and `FRAMING_PER_BYTE` more for each byte of payload.
const FREE_FRAMING: u64 = 256 * 1024;
/// One-byte chunks need five.
const FRAMING_PER_BYTE: u64 = 8;
/// White space up to this long after the declared length is padding, not body.
const LONGEST_PADDING: u64 = 16;
const NEXT_RESPONSE: &[u8] = b"HTTP/1.";

/// Why a body is incomplete.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Truncation {
    /// It is over the size limit.
    Length,
    /// The deadline passed or the server fell silent.
    Time,
    /// The connection ended early.
    Disconnect,
    /// Its chunk framing broke, so its end is unknown.
    Unspecified,
}

impl Truncation {
    /// The value for `WARC-Truncated`.
    pub fn as_str(self) -> &'static str {
        match self {
            Truncation::Length => "length",
            Truncation::Time => "time",
            Truncation::Disconnect => "disconnect",
            Truncation::Unspecified => "unspecified",
        }
    }
}

/// A recorded block is its head, then chunks up to `chunks_end`, then plain payload up to `len`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Layout {
    pub(crate) head_len: u64,
    pub(crate) chunks_end: u64,
    pub(crate) len: u64,
    pub(crate) payload_len: u64,
}

#[derive(Debug, PartialEq, Eq)]
pub(crate) struct Outcome {
    pub(crate) layout: Layout,
    pub(crate) truncated: Option<Truncation>,
    pub(crate) reusable: bool,
}

/// What further reading is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Wait {
    No,
    /// The declared length has come, and only the close would prove it right.
    ForClose,
    /// The body may well be over, with a server that keeps the connection open.
    ForStragglers,
    ForBody,
}

#[derive(Clone, Copy)]
enum State {
    Sized {
        left: u64,
    },
    /// The declared length has come. What followed is padding, then `matched` bytes of `NEXT_RESPONSE`.
    Met {
        matched: usize,
    },
    /// `data_end` is where the last payload byte ended.
    Chunked {
        chunks: Chunks,
        data_end: u64,
    },
    UntilClose,
    /// The body went on after its declared length.
    Overrun,
    BrokenChunks,
    Done,
    TooLong,
}

pub(crate) struct Body {
    state: State,
    layout: Layout,
    /// Bytes fed, with the head. Those beyond `layout.len` are not part of the response.
    seen: u64,
    max_size: u64,
    /// The smallest of conflicting lengths: a close there is no truncation.
    shorter_length: Option<u64>,
    reusable: bool,
}

impl Body {
    pub(crate) fn new(head: &Head, method: Method, head_len: usize, max_size: Option<u64>) -> Body {
        let head_len = head_len as u64;
        let lengths =
            || head.items("content-length").map(|text| str::from_utf8(text).ok()?.parse::<u64>().ok());
        let (shortest, longest) = (lengths().flatten().min(), lengths().flatten().max());
        let agreed = shortest == longest && lengths().all(|length| length.is_some());
        let connection = |option| head.lists("connection", option) || head.lists("proxy-connection", option);
        let modern = head.version == "http/1.1";
        let persistent = !connection("close") && (modern || connection("keep-alive"));

        let (state, trustworthy) = if method == Method::Head {
            // Some servers send the body all the same.
            (State::Done, false)
        } else if matches!(head.status, 101 | 204 | 304) {
            (State::Done, head.status == 304 || (head.status == 204 && longest.unwrap_or(0) == 0))
        } else if head.lists("transfer-encoding", "chunked") {
            (State::Chunked { chunks: Chunks::BeforeSize, data_end: head_len }, modern && longest.is_none())
        } else if let Some(left) = longest {
            (State::Sized { left }, agreed && head.get("transfer-encoding").is_none())
        } else {
            (State::UntilClose, false)
        };
        let mut body = Body {
            state,
            layout: Layout { head_len, chunks_end: head_len, len: head_len, payload_len: 0 },
            seen: head_len,
            max_size: max_size.unwrap_or(u64::MAX),
            shorter_length: shortest.filter(|_| shortest != longest),
            reusable: persistent && trustworthy,
        };
        if let State::Sized { left } = state {
            body.state = body.with_length_left(left);
        }
        body
    }

    pub(crate) fn feed(&mut self, mut bytes: &[u8]) {
        while let Some(&byte) = bytes.first() {
            let (before, available) = (self.seen, bytes.len() as u64);
            self.state = match self.state {
                State::Sized { left } => {
                    let count = left.min(available);
                    self.seen += count;
                    if self.keep_as_payload() { self.with_length_left(left - count) } else { State::TooLong }
                }
                State::Chunked { chunks: Chunks::Data(left), .. } => self.chunk_data(left, available),
                State::Chunked { chunks, data_end } => {
                    self.chunk_framing(chunks.after_framing(byte), data_end)
                }
                State::Met { matched } => self.surplus(byte, matched),
                State::UntilClose | State::Overrun | State::BrokenChunks => {
                    self.seen += available;
                    self.continue_as(self.state)
                }
                State::Done | State::TooLong => {
                    self.seen += available;
                    self.state
                }
            };
            bytes = &bytes[(self.seen - before) as usize..];
        }
    }

    /// Counts all that is seen but not yet kept as payload. False if the size limit cut it.
    fn keep_as_payload(&mut self) -> bool {
        let count = (self.seen - self.layout.len).min(self.max_size - self.layout.payload_len);
        self.layout.len += count;
        self.layout.payload_len += count;
        self.layout.len == self.seen
    }

    fn continue_as(&mut self, state: State) -> State {
        if self.keep_as_payload() { state } else { State::TooLong }
    }

    fn with_length_left(&self, left: u64) -> State {
        match left {
            0 => State::Met { matched: 0 },
            _ if self.layout.payload_len == self.max_size && self.shorter_length != Some(self.max_size) => {
                State::TooLong
            }
            _ => State::Sized { left },
        }
    }

    fn surplus(&mut self, byte: u8, matched: usize) -> State {
        self.seen += 1;
        if byte == NEXT_RESPONSE[matched] {
            if matched + 1 == NEXT_RESPONSE.len() { State::Done } else { State::Met { matched: matched + 1 } }
        } else if matched == 0 && byte.is_ascii_whitespace() && self.seen - self.layout.len <= LONGEST_PADDING
        {
            State::Met { matched }
        } else {
            self.continue_as(State::Overrun)
        }
    }

    fn chunk_data(&mut self, left: u64, available: u64) -> State {
        let count = left.min(available);
        self.seen += count;
        let state = State::Chunked { chunks: Chunks::with_data_left(left - count), data_end: self.seen };
        let state = self.continue_as(state);
        self.layout.chunks_end = self.layout.len;
        state
    }

    fn chunk_framing(&mut self, chunks: Chunks, data_end: u64) -> State {
        self.seen += 1;
        let Layout { head_len, payload_len, .. } = self.layout;
        let end = if chunks == Chunks::Broken { data_end } else { self.seen };
        (self.layout.chunks_end, self.layout.len) = (end, end);
        match chunks {
            Chunks::Done => State::Done,
            // The header was wrong: the body never was chunked.
            Chunks::Broken if payload_len == 0 => self.continue_as(State::UntilClose),
            Chunks::Broken => self.continue_as(State::BrokenChunks),
            _ if end - head_len - payload_len > FREE_FRAMING + FRAMING_PER_BYTE * payload_len => {
                State::TooLong
            }
            _ => State::Chunked { chunks, data_end },
        }
    }

    /// How many more bytes are to be kept, if the head said.
    pub(crate) fn expected(&self) -> Option<u64> {
        match self.state {
            State::Sized { left } => Some(left.min(self.max_size - self.layout.payload_len)),
            State::Met { .. } => Some(0),
            _ => None,
        }
    }

    fn ends_cleanly(&self) -> bool {
        self.reusable && self.seen == self.layout.len && matches!(self.state, State::Met { .. } | State::Done)
    }

    fn at_shorter_length(&self) -> bool {
        self.shorter_length == Some(self.layout.payload_len)
    }

    pub(crate) fn wait(&self) -> Wait {
        match self.state {
            State::Done | State::TooLong => Wait::No,
            State::Met { .. } if self.ends_cleanly() => Wait::No,
            State::Met { .. } => Wait::ForClose,
            State::Sized { .. } if self.at_shorter_length() => Wait::ForStragglers,
            State::Overrun | State::BrokenChunks => Wait::ForStragglers,
            State::Chunked { chunks: Chunks::Trailers | Chunks::InTrailer, .. } => Wait::ForStragglers,
            State::Sized { .. } | State::Chunked { .. } | State::UntilClose => Wait::ForBody,
        }
    }

    /// `ending` does not matter once `wait` says `No`.
    pub(crate) fn finish(mut self, ending: Ending) -> Outcome {
        if let State::Met { matched: 1.. } = self.state {
            self.state = self.continue_as(State::Overrun);
        }
        let truncated = match (self.state, ending) {
            (State::TooLong, _) => Some(Truncation::Length),
            (State::Done | State::Met { .. }, _) => None,
            (State::Chunked { chunks: Chunks::Trailers | Chunks::InTrailer, .. }, _) => None,
            (State::UntilClose, Ending::Close) | (State::Overrun, Ending::Close | Ending::Silence) => None,
            (State::Sized { .. }, Ending::Close | Ending::Silence) if self.at_shorter_length() => None,
            (State::BrokenChunks, Ending::Close | Ending::Silence) => Some(Truncation::Unspecified),
            (_, Ending::Close | Ending::Reset) => Some(Truncation::Disconnect),
            (_, Ending::Silence | Ending::Deadline) => Some(Truncation::Time),
        };
        Outcome { layout: self.layout, truncated, reusable: self.ends_cleanly() }
    }
}
