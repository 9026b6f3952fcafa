//! HTTP/2 in the shape of HTTP/1.1, which is all that replay tools read. A connection carries one request at a time.

use std::error::Error;
use std::io;
use std::pin::Pin;
use std::task::{Context, Poll, Waker, ready};

use bytes::Bytes;
use h2::client::{Builder, ResponseFuture, SendRequest};
use h2::{Reason, RecvStream};
use tokio::io::{AsyncRead, AsyncWrite, ReadBuf};
use tokio::task::JoinHandle;

use crate::http::LONGEST_HEAD;
use crate::{Failure, Version};

/// How much may be under way, and so in memory.
const WINDOW: u32 = 1 << 20;
const SETTINGS: u8 = 4;
const GOAWAY: u8 = 7;

type HeadAndBody<'a> = (http::Request<()>, &'a [u8]);

pub(crate) struct Session {
    sender: SendRequest<Bytes>,
    driver: JoinHandle<Result<(), h2::Error>>,
}

impl Session {
    pub(crate) async fn begin(
        stream: impl AsyncRead + AsyncWrite + Unpin + Send + 'static,
    ) -> Result<Self, Failure> {
        let mut builder = Builder::new();
        builder.enable_push(false).max_header_list_size(LONGEST_HEAD as u32);
        builder.initial_window_size(WINDOW).initial_connection_window_size(WINDOW);
        let (sender, connection) = builder.handshake(stream).await.map_err(|error| lost(&error))?;
        Ok(Self { sender, driver: tokio::spawn(connection) })
    }

    pub(crate) fn is_open(&mut self) -> bool {
        let is_ready = self.sender.poll_ready(&mut Context::from_waker(Waker::noop()));
        !self.driver.is_finished() && matches!(is_ready, Poll::Ready(Ok(())))
    }

    /// Sends what `request` says in HTTP/1.1.
    pub(crate) async fn send(&mut self, scheme: &str, request: &[u8]) -> Result<Answer, Failure> {
        let (head, body) =
            translate(scheme, request).map_err(|error| Failure::Protocol(format!("HTTP/2: {error}")))?;
        let sending = async {
            std::future::poll_fn(|context| self.sender.poll_ready(context)).await?;
            let (head, mut rest) = self.sender.send_request(head, body.is_empty())?;
            if !body.is_empty() {
                rest.send_data(Bytes::copy_from_slice(body), true)?;
            }
            Ok(Answer { head, body: None, unread: Bytes::new(), error: None })
        };
        sending.await.map_err(|error| lost(&error))
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        self.driver.abort();
    }
}

fn lost(error: &h2::Error) -> Failure {
    Failure::Lost(format!("HTTP/2: {error}"))
}

fn translate<'a>(scheme: &str, request: &'a [u8]) -> Result<HeadAndBody<'a>, Box<dyn Error>> {
    let end = memchr::memmem::find(request, b"\r\n\r\n").ok_or("the request has no end")?;
    let mut lines = request[..end].split(|&byte| byte == b'\n').map(<[u8]>::trim_ascii);
    let mut first = str::from_utf8(lines.next().unwrap_or_default())?.split(' ');
    let mut head = http::Request::builder().method(first.next().unwrap_or_default());
    let mut address = http::Uri::builder().scheme(scheme).path_and_query(first.next().unwrap_or_default());
    for line in lines {
        let (name, value) = line.split_at(memchr::memchr(b':', line).ok_or("a field has no name")?);
        let value = value[1..].trim_ascii();
        match &name.to_ascii_lowercase()[..] {
            b"host" => address = address.authority(value),
            b"connection" | b"keep-alive" | b"proxy-connection" | b"te" | b"upgrade" => {}
            name => head = head.header(name, value),
        }
    }
    Ok((head.uri(address.build()?).body(())?, &request[end + 4..]))
}

/// Whether a server that was asked in HTTP/1.1 has begun to speak HTTP/2.
pub(crate) fn is_frame(bytes: &[u8]) -> bool {
    matches!(bytes, [0, _, _, SETTINGS | GOAWAY, _, 0, 0, 0, 0, ..])
}

/// Reads as a status line, fields and a body, which ends with the stream.
pub(crate) struct Answer {
    head: ResponseFuture,
    body: Option<RecvStream>,
    unread: Bytes,
    error: Option<h2::Error>,
}

impl Answer {
    /// HTTP/1.1 also keeps what HTTP/2 must reject, such as a body of another length than was declared.
    pub(crate) fn demand(&self) -> Option<Version> {
        let error = self.error.as_ref()?;
        let is_malformed = error.is_library() && error.reason() == Some(Reason::PROTOCOL_ERROR);
        (is_malformed || error.reason() == Some(Reason::HTTP_1_1_REQUIRED)).then_some(Version::One)
    }

    /// Why it broke off, in more words than a reader is told.
    pub(crate) fn failure(&self) -> Option<Failure> {
        self.error.as_ref().map(lost)
    }

    fn poll_piece(&mut self, context: &mut Context) -> Poll<Option<Result<Bytes, h2::Error>>> {
        if let Some(body) = &mut self.body {
            let piece = ready!(body.poll_data(context));
            let release = |piece: Bytes| body.flow_control().release_capacity(piece.len()).map(|()| piece);
            return Poll::Ready(piece.map(|piece| piece.and_then(release)));
        }
        let (head, body) = ready!(Pin::new(&mut self.head).poll(context))?.into_parts();
        let reason = head.status.canonical_reason().unwrap_or_default();
        let mut text = format!("HTTP/1.1 {} {reason}\r\n", head.status.as_u16()).into_bytes();
        for (name, value) in &head.headers {
            text.extend([name.as_str().as_bytes(), b": ", value.as_bytes(), b"\r\n"].into_iter().flatten());
        }
        text.extend(b"\r\n");
        self.body = Some(body);
        Poll::Ready(Some(Ok(text.into())))
    }
}

impl AsyncRead for Answer {
    fn poll_read(
        mut self: Pin<&mut Self>,
        context: &mut Context,
        into: &mut ReadBuf,
    ) -> Poll<io::Result<()>> {
        while self.unread.is_empty() {
            match ready!(self.poll_piece(context)) {
                Some(Ok(piece)) => self.unread = piece,
                Some(Err(error)) => {
                    self.error = Some(error);
                    return Poll::Ready(Err(io::ErrorKind::ConnectionReset.into()));
                }
                None => return Poll::Ready(Ok(())),
            }
        }
        let length = self.unread.len().min(into.remaining());
        into.put_slice(&self.unread.split_to(length));
        Poll::Ready(Ok(()))
    }
}
