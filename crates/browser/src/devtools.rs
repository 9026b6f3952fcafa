//! The DevTools protocol over a pair of pipes: JSON messages, each ended by a zero byte.
//!
//! A thread serves each pipe, so that a frozen browser can never block the caller.

use std::io::{BufRead, BufReader, PipeReader, PipeWriter, Read, Write};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::thread;
use std::time::{Duration, Instant};

use serde::Deserialize;
use serde_json::{Value, json};

use crate::Ended;

/// Longer messages are dropped.
const MAX_MESSAGE: u64 = 64 << 20;

/// The session of the browser as a whole.
pub(crate) const BROWSER: &str = "";

/// A reply, which has an `id`, or an event, which has a `method`.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct Message {
    pub(crate) id: Option<u64>,
    /// Null if the command failed.
    pub(crate) result: Value,
    pub(crate) session_id: String,
    pub(crate) method: String,
    pub(crate) params: Value,
}

pub(crate) struct DevTools {
    outgoing: Sender<Vec<u8>>,
    incoming: Receiver<Message>,
    last_id: u64,
}

impl DevTools {
    pub(crate) fn new(mut commands: PipeWriter, messages: PipeReader) -> Self {
        let (outgoing, to_write) = mpsc::channel::<Vec<u8>>();
        let (read, incoming) = mpsc::sync_channel(256);
        thread::spawn(move || to_write.iter().try_for_each(|command| commands.write_all(&command)));
        thread::spawn(move || {
            let mut messages = BufReader::with_capacity(1 << 16, messages);
            loop {
                let mut bytes = Vec::new();
                if !matches!(messages.by_ref().take(MAX_MESSAGE).read_until(0, &mut bytes), Ok(1..)) {
                    return;
                }
                if bytes.pop() != Some(0) {
                    let _ = messages.skip_until(0);
                } else if serde_json::from_slice(&bytes).is_ok_and(|message| read.send(message).is_err()) {
                    return;
                }
            }
        });
        Self { outgoing, incoming, last_id: 0 }
    }

    /// Sends a command, and gives the id that its reply will have.
    pub(crate) fn send(&mut self, session: &str, method: &str, params: Value) -> u64 {
        let id = self.fresh_id();
        let mut command = json!({ "id": id, "method": method });
        command["params"] = params;
        if session != BROWSER {
            command["sessionId"] = session.into();
        }
        let mut bytes = command.to_string().into_bytes();
        bytes.push(0);
        // A dead browser shows on the reading side.
        let _ = self.outgoing.send(bytes);
        id
    }

    fn fresh_id(&mut self) -> u64 {
        self.last_id += 1;
        self.last_id
    }

    pub(crate) fn receive(&mut self, wait: Duration) -> Result<Option<Message>, Ended> {
        match self.incoming.recv_timeout(wait) {
            Ok(message) => Ok(Some(message)),
            Err(RecvTimeoutError::Timeout) => Ok(None),
            Err(RecvTimeoutError::Disconnected) => Err(Ended::Crashed),
        }
    }

    /// Runs a command of the browser's while no page is open. Requests left over from the last one fail.
    pub(crate) fn call(&mut self, method: &str, params: Value, wait: Duration) -> Result<Value, Ended> {
        let id = self.send(BROWSER, method, params);
        let deadline = Instant::now() + wait;
        loop {
            let left = deadline.checked_duration_since(Instant::now()).ok_or(Ended::Hung)?;
            let message = self.receive(left)?.ok_or(Ended::Hung)?;
            if message.id == Some(id) {
                return if message.result.is_null() { Err(Ended::Crashed) } else { Ok(message.result) };
            }
            if message.method == "Fetch.requestPaused" {
                self.fail_request(text(&message.params["requestId"]));
            }
        }
    }

    /// Fails a paused request in the way that leaves the present document in place.
    pub(crate) fn fail_request(&mut self, request: &str) {
        self.send(BROWSER, "Fetch.failRequest", json!({ "requestId": request, "errorReason": "Aborted" }));
    }
}

/// A string field, or nothing.
pub(crate) fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}
