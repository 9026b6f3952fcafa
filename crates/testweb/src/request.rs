//! A request as the server saw it.

use std::io::{BufRead, Read};
use std::time::Instant;

const LONGEST_HEAD: u64 = 1 << 20;

/// One entry of a server's log.
#[derive(Clone, Debug)]
pub struct Request {
    /// Such as `GET`.
    pub method: String,
    /// From the `Host` header: in lower case, without the port.
    pub host: String,
    /// The request target, with its query.
    pub path: String,
    /// In the order they came.
    pub headers: Vec<(String, String)>,
    /// The exact bytes of the head.
    pub raw: Vec<u8>,
    /// As much as `Content-Length` announces.
    pub body: Vec<u8>,
    /// When the head had arrived.
    pub at: Instant,
    /// Which of the server's connections carried it, counting from 0.
    pub connection: usize,
    /// That connection resumed an earlier TLS session.
    pub resumed: bool,
}

impl Request {
    /// The first header of this name, in any case.
    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers
            .iter()
            .find(|(found, _)| found.eq_ignore_ascii_case(name))
            .map(|(_, value)| value.as_str())
    }

    /// `None` when the client has gone or does not speak HTTP.
    pub(crate) fn read(stream: &mut impl BufRead, connection: usize, resumed: bool) -> Option<Request> {
        stream.fill_buf().ok()?.first().filter(|byte| byte.is_ascii_uppercase())?;
        let mut raw = Vec::new();
        let mut stream = stream.take(LONGEST_HEAD);
        while !raw.ends_with(b"\r\n\r\n") {
            stream.read_until(b'\n', &mut raw).ok().filter(|&count| count > 0)?;
        }
        let text = String::from_utf8_lossy(&raw).into_owned();
        let mut lines = text.lines();
        let mut words = lines.next()?.split(' ').map(str::to_owned);
        let fields = lines.filter_map(|line| line.split_once(':'));
        let mut request = Request {
            method: words.next()?,
            host: String::new(),
            path: words.next()?,
            headers: fields.map(|(name, value)| (name.to_owned(), value.trim().to_owned())).collect(),
            raw,
            body: Vec::new(),
            at: Instant::now(),
            connection,
            resumed,
        };
        request.host = split_port(request.header("host").unwrap_or_default()).0.to_ascii_lowercase();
        Some(request)
    }

    pub(crate) fn wants_close(&self) -> bool {
        self.header("connection").is_some_and(|value| value.eq_ignore_ascii_case("close"))
    }
}

pub(crate) fn split_port(authority: &str) -> (&str, Option<u16>) {
    let split = authority.rsplit_once(':').and_then(|(host, port)| Some((host, Some(port.parse().ok()?))));
    split.unwrap_or((authority, None))
}
