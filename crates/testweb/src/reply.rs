//! Well-formed replies, and what a route may be.

use std::sync::Arc;
use std::time::Duration;

use crate::{Request, Script};

/// A response. A [`Script`] converts into one, and is then sent as it is.
#[derive(Clone, Debug)]
pub struct Reply {
    status: u16,
    headers: Vec<(String, String)>,
    body: Arc<[u8]>,
    chunk_size: Option<usize>,
    delay: Duration,
    script: Option<Script>,
}

impl Reply {
    /// This status, with an empty body.
    pub fn status(status: u16) -> Reply {
        let body = Arc::default();
        Reply { status, headers: Vec::new(), body, chunk_size: None, delay: Duration::ZERO, script: None }
    }

    /// 200, with this media type and body.
    pub fn bytes(media_type: &str, body: impl AsRef<[u8]>) -> Reply {
        Reply::status(200).header("Content-Type", media_type).body(body)
    }

    /// 200, as HTML in UTF-8.
    pub fn html(body: impl AsRef<[u8]>) -> Reply {
        Reply::bytes("text/html; charset=utf-8", body)
    }

    /// 200, as plain text.
    pub fn text(body: impl AsRef<[u8]>) -> Reply {
        Reply::bytes("text/plain", body)
    }

    /// 302 to `location`.
    pub fn redirect(location: impl AsRef<str>) -> Reply {
        Reply::status(302).header("Location", location)
    }

    /// Changes the status.
    pub fn with_status(self, status: u16) -> Reply {
        Reply { status, ..self }
    }

    /// Adds a header.
    pub fn header(mut self, name: &str, value: impl AsRef<str>) -> Reply {
        self.headers.push((name.to_owned(), value.as_ref().to_owned()));
        self
    }

    /// Replaces the body.
    pub fn body(self, body: impl AsRef<[u8]>) -> Reply {
        Reply { body: body.as_ref().into(), ..self }
    }

    /// Sends the body in chunks of this size.
    pub fn chunked(self, size: usize) -> Reply {
        Reply { chunk_size: Some(size), ..self }
    }

    /// Waits this long before answering.
    pub fn delay(self, delay: Duration) -> Reply {
        Reply { delay, ..self }
    }

    pub(crate) fn into_script(self, request: &Request) -> Script {
        if let Some(script) = self.script {
            return script;
        }
        let reason = if self.status == 200 { "OK" } else { "Status" };
        let mut head = format!("HTTP/1.1 {} {reason}\r\n", self.status);
        let mut close = request.wants_close();
        if close {
            head += "Connection: close\r\n";
        }
        for (name, value) in &self.headers {
            head += &format!("{name}: {value}\r\n");
            close |= name.eq_ignore_ascii_case("connection") && value == "close";
        }
        let mut bytes = head.into_bytes();
        if let Some(size) = self.chunk_size {
            bytes.extend(b"Transfer-Encoding: chunked\r\n\r\n");
            for chunk in self.body.chunks(size).chain([&[][..]]) {
                bytes.extend([format!("{:x}\r\n", chunk.len()).as_bytes(), chunk, b"\r\n"].concat());
            }
        } else {
            bytes.extend(format!("Content-Length: {}\r\n\r\n", self.body.len()).as_bytes());
            bytes.extend_from_slice(&self.body);
        }
        let script = if self.delay.is_zero() { Script::new() } else { Script::new().wait(self.delay) };
        if close { script.send(bytes).close() } else { script.send(bytes) }
    }
}

impl From<Script> for Reply {
    fn from(script: Script) -> Reply {
        Reply { script: Some(script), ..Reply::status(200) }
    }
}

/// What a route answers with: a [`Reply`], a [`Script`], or a closure that makes either from the request.
pub trait Respond: Send + Sync + 'static {
    /// The answer to one request.
    fn respond(&self, request: &Request) -> Reply;
}

impl Respond for Reply {
    fn respond(&self, _: &Request) -> Reply {
        self.clone()
    }
}

impl Respond for Script {
    fn respond(&self, _: &Request) -> Reply {
        self.clone().into()
    }
}

impl<F: Fn(&Request) -> R + Send + Sync + 'static, R: Into<Reply>> Respond for F {
    fn respond(&self, request: &Request) -> Reply {
        self(request).into()
    }
}
