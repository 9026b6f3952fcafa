//! Replies given byte by byte and pause by pause, for servers that break the rules.

use std::io::{self, Write};
use std::sync::Arc;
use std::time::Duration;

use crate::listener::Stop;

#[derive(Clone, Debug)]
enum Step {
    Send(Arc<[u8]>),
    Wait(Duration),
    Drip(Arc<[u8]>, Duration),
    Endless(Arc<[u8]>, Duration),
}

/// What becomes of the connection after a reply.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) enum Then {
    /// Await the next request, whatever the last one asked for.
    #[default]
    Listen,
    Close,
    Cut,
    Reset,
}

/// A raw reply. Unless it ends in a close, a cut or a reset, the connection stays open and silent.
#[derive(Clone, Debug, Default)]
pub struct Script {
    steps: Vec<Step>,
    then: Then,
}

impl Script {
    /// A script that sends nothing: on its own, a server that never answers.
    pub fn new() -> Script {
        Script::default()
    }

    /// Sends these bytes in one write.
    pub fn send(self, bytes: impl AsRef<[u8]>) -> Script {
        self.step(Step::Send(bytes.as_ref().into()))
    }

    /// Sends nothing for this long.
    pub fn wait(self, pause: Duration) -> Script {
        self.step(Step::Wait(pause))
    }

    /// Sends these bytes one at a time, with a pause after each.
    pub fn drip(self, bytes: impl AsRef<[u8]>, pause: Duration) -> Script {
        self.step(Step::Drip(bytes.as_ref().into(), pause))
    }

    /// Sends these bytes again and again, until the client leaves or the server stops.
    pub fn endless(self, bytes: impl AsRef<[u8]>, pause: Duration) -> Script {
        self.step(Step::Endless(bytes.as_ref().into(), pause))
    }

    /// Ends with an orderly close.
    pub fn close(self) -> Script {
        Script { then: Then::Close, ..self }
    }

    /// Ends by closing TCP with no TLS `close_notify`.
    pub fn cut(self) -> Script {
        Script { then: Then::Cut, ..self }
    }

    /// Ends with a TCP reset.
    pub fn reset(self) -> Script {
        Script { then: Then::Reset, ..self }
    }

    fn step(mut self, step: Step) -> Script {
        self.steps.push(step);
        self
    }

    pub(crate) fn play(&self, stream: &mut impl Write, stop: &Stop) -> io::Result<Then> {
        for step in &self.steps {
            match step {
                Step::Send(bytes) => stream.write_all(bytes)?,
                Step::Wait(pause) => stop.sleep(*pause),
                Step::Drip(bytes, pause) => {
                    for byte in bytes.chunks(1) {
                        stream.write_all(byte)?;
                        stop.sleep(*pause);
                    }
                }
                Step::Endless(bytes, pause) => {
                    while !stop.is_set() {
                        stream.write_all(bytes)?;
                        stop.sleep(*pause);
                    }
                }
            }
            if stop.is_set() {
                return Ok(Then::Cut);
            }
        }
        Ok(self.then)
    }
}
