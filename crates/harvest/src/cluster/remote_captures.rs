//! A page needs captures that lie on other workers' disks. They are lent by mail, so nothing is fetched twice.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::{Duration, Instant};

use hashbrown::HashMap;
use messor_frontier::{Frontier, Place, Supply, Ticket};
use messor_store::{Recipient, Store};
use messor_warc::StoredResponse;
use serde::{Deserialize, Serialize};

use super::WorkerMessage;
use crate::archive::Captures;
use crate::error::Result;

const LARGEST_REMOTE_CAPTURE: usize = 8 << 20;
const KEPT_BYTES: usize = 64 << 20;
/// What an answer counts for besides its body.
const OVERHEAD: usize = 1000;
const ROUND_TRIP: Duration = Duration::from_millis(700);
/// A wish is forgotten when its hearer's shift ends, so it is made again.
const ASK_AGAIN: Duration = Duration::from_secs(5);
/// A site's holder may have to fetch it first; a named worker may be gone.
const PATIENCE: [Duration; 2] = [Duration::from_secs(3600), Duration::from_secs(15)];

/// The layout is part of the stored format.
#[derive(Serialize, Deserialize)]
pub(crate) enum RemoteCapture {
    Response { status: u16, headers: Vec<(String, Vec<u8>)>, payload: Vec<u8> },
    At(Place),
    Refused,
}

enum Standing {
    Asked { place: Option<Place>, first: Instant, last: Instant },
    Answered(Option<Arc<StoredResponse>>),
}

/// What the browser can have of a URL.
pub(crate) enum Offer {
    Own(Supply),
    Lent(Arc<StoredResponse>),
}

pub(crate) struct RemoteCaptures {
    worker: u32,
    captures: Captures,
    borrowed: HashMap<Ticket, Standing>,
    answered: VecDeque<(Ticket, usize)>,
    weight: usize,
    /// By ticket and borrower.
    wishes: HashMap<(Ticket, u32), Option<Place>>,
    pub(super) outbox: Vec<(Recipient, WorkerMessage)>,
}

impl RemoteCaptures {
    pub(crate) fn new(worker: u32, captures: Captures) -> Self {
        let (borrowed, answered, weight, wishes, outbox) = Default::default();
        Self { worker, captures, borrowed, answered, weight, wishes, outbox }
    }

    /// Goes on from what our own frontier says. Another worker is asked only if the capture `is_wanted`.
    pub(crate) fn offer(&mut self, ticket: Ticket, supply: Supply, is_wanted: bool) -> Offer {
        let place = match supply {
            Supply::Stored(place) if place.worker != self.worker => Some(place),
            Supply::Elsewhere => None,
            own => return Offer::Own(own),
        };
        match self.borrowed.get(&ticket) {
            Some(Standing::Answered(answer)) => {
                return answer.clone().map_or(Offer::Own(Supply::Refused), Offer::Lent);
            }
            Some(&Standing::Asked { place, first, .. })
                if first.elapsed() > PATIENCE[usize::from(place.is_some())] =>
            {
                self.receive(ticket, RemoteCapture::Refused);
            }
            Some(&Standing::Asked { place, first, last }) if last.elapsed() > ASK_AGAIN => {
                self.ask(ticket, place, first)
            }
            Some(Standing::Asked { .. }) => {}
            None if is_wanted => self.ask(ticket, place, Instant::now()),
            None => return Offer::Own(Supply::Refused),
        }
        Offer::Own(Supply::Coming(ROUND_TRIP))
    }

    fn ask(&mut self, ticket: Ticket, place: Option<Place>, first: Instant) {
        let holder = Recipient::Shard(ticket.site().shard());
        let to = place.map_or(holder, |place| Recipient::Worker(place.worker.cast_signed()));
        self.outbox.push((to, WorkerMessage::Borrow { ticket, place, borrower: self.worker }));
        self.borrowed.insert(ticket, Standing::Asked { place, first, last: Instant::now() });
    }

    pub(super) fn receive(&mut self, ticket: Ticket, remote_capture: RemoteCapture) {
        if !matches!(self.borrowed.get(&ticket), Some(Standing::Asked { .. })) {
            return;
        }
        let answer = match remote_capture {
            RemoteCapture::At(place) => return self.ask(ticket, Some(place), Instant::now()),
            RemoteCapture::Response { status, headers, payload } => {
                Some(Arc::new(StoredResponse { status, headers, payload }))
            }
            RemoteCapture::Refused => None,
        };
        let weight = OVERHEAD + answer.as_ref().map_or(0, |response| response.payload.len());
        self.borrowed.insert(ticket, Standing::Answered(answer));
        self.answered.push_back((ticket, weight));
        self.weight += weight;
        while let Some((oldest, weight)) = self.answered.pop_front_if(|_| self.weight > KEPT_BYTES) {
            self.borrowed.remove(&oldest);
            self.weight -= weight;
        }
    }

    pub(super) fn hear_wish(&mut self, ticket: Ticket, place: Option<Place>, borrower: u32) {
        self.wishes.insert((ticket, borrower), place);
    }

    /// Answers the wishes that can be answered by now.
    pub(super) fn lend(&mut self, frontier: &mut Frontier<Store>) -> Result<()> {
        for ((ticket, borrower), place) in std::mem::take(&mut self.wishes) {
            let remote_capture =
                match place.map_or_else(|| frontier.supply(ticket), |place| Ok(Supply::Stored(place)))? {
                    Supply::Stored(place) if place.worker != self.worker => RemoteCapture::At(place),
                    Supply::Stored(place) => self.captures.read(place, LARGEST_REMOTE_CAPTURE).map_or(
                        RemoteCapture::Refused,
                        |stored| RemoteCapture::Response {
                            status: stored.status,
                            headers: stored.headers,
                            payload: stored.payload,
                        },
                    ),
                    Supply::Refused | Supply::Elsewhere => RemoteCapture::Refused,
                    Supply::Uncommitted | Supply::Coming(_) => {
                        self.wishes.insert((ticket, borrower), None);
                        continue;
                    }
                };
            self.outbox.push((
                Recipient::Worker(borrower.cast_signed()),
                WorkerMessage::Lend(ticket, remote_capture),
            ));
        }
        Ok(())
    }
}
