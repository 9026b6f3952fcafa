//! The loop's side of a cluster during one shift: the lease, and mail in both directions.

use std::sync::Arc;
use std::time::{Duration, Instant};

use messor_frontier::{Frontier, Handover, Place, Policy, Territory, Ticket};
use messor_model::{Key, Moment};
use messor_store::{Address, Database, Delivery, Lease, Permit, Recipient, SharedHarvest, Store};

use super::RemoteCaptures;
use super::remote_captures::RemoteCapture;
use crate::error::{Error, Result};
use crate::state::{Checkpoint, RunState, connect};
use crate::steer::Taken;

const POLL_EVERY: Duration = Duration::from_millis(100);

/// What workers send one another.
pub(crate) enum WorkerMessage {
    Handover(Box<Handover>),
    /// A browser wants a capture: from its site's holder, or from the worker that has its place.
    Borrow {
        ticket: Ticket,
        place: Option<Place>,
        borrower: u32,
    },
    Lend(Ticket, RemoteCapture),
}

impl WorkerMessage {
    pub(crate) fn to_bytes(&self) -> Vec<u8> {
        postcard::to_stdvec(self).expect("plain data packs into memory")
    }

    pub(super) fn all_in(mut bytes: &[u8]) -> Result<Vec<Self>> {
        let mut messages = Vec::new();
        while !bytes.is_empty() {
            let message;
            (message, bytes) = postcard::take_from_bytes(bytes)
                .map_err(|error| Error::undecodable("the cluster's mail", error))?;
            messages.push(message);
        }
        Ok(messages)
    }
}

pub(super) fn recipient_of(handover: &Handover) -> Result<Recipient> {
    Ok(handover.recipient()?.map_or(Recipient::All, |key| Recipient::Shard(key.shard())))
}

pub(crate) struct Member<'a> {
    lease: &'a Lease,
    address: &'a Address,
    territory: Territory,
    workers: u32,
    harvest: SharedHarvest,
    /// When the harvest's clock was read.
    read_at: Instant,
    next_poll: Instant,
}

impl<'a> Member<'a> {
    pub(crate) fn new(
        lease: &'a Lease,
        address: &'a Address,
        territory: Territory,
        workers: u32,
        harvest: SharedHarvest,
    ) -> Self {
        Self {
            lease,
            address,
            territory,
            workers,
            harvest,
            read_at: Instant::now(),
            next_poll: Instant::now(),
        }
    }

    pub(crate) fn permit(&self) -> Arc<Permit> {
        self.lease.permit()
    }

    pub(crate) fn connect(&self) -> Result<Database> {
        connect(self.address)
    }

    /// Gives the worker its sites, and its share of what each address may be asked.
    pub(crate) fn narrow(&self, policy: &mut Policy) {
        let share = |cap: u32| if cap == 0 { 0 } else { (cap / self.workers).max(1) };
        (policy.per_address, policy.address_rate) = (share(policy.per_address), share(policy.address_rate));
        policy.territory = self.territory.clone();
    }

    /// The holder of the first shard queues the seeds, and what a reopening admits.
    pub(crate) fn loads(&self) -> bool {
        self.territory.has(Key(0))
    }

    /// Takes over the cluster's clock, and the loading as far as any worker has come.
    pub(crate) fn begin(&self, frontier: &mut Frontier<Store>, run_state: &mut RunState) -> Result<()> {
        let SharedHarvest { now, opened, reopenings, .. } = &self.harvest;
        frontier.join(Moment::default() + *now + self.read_at.elapsed(), reopenings);
        run_state.opened = Moment::default() + *opened;
        for row in frontier.shelf().shared().iter().flat_map(|store| store.worker_rows()) {
            let other = Checkpoint::read(&row.checkpoint)?.run_state;
            run_state.lines_loaded = run_state.lines_loaded.max(other.lines_loaded);
            if (other.reopenings, other.to_reconsider.start)
                > (run_state.reopenings, run_state.to_reconsider.start)
            {
                (run_state.reopenings, run_state.to_reconsider) = (other.reopenings, other.to_reconsider);
            }
        }
        for what in reopenings.iter().skip(run_state.reopenings).filter(|_| self.loads()) {
            (run_state.reopenings, run_state.to_reconsider) =
                (run_state.reopenings + 1, frontier.announce_reopening(*what));
        }
        Ok(())
    }

    /// Fails if the lease may have run out.
    pub(crate) fn is_shift_over(&self) -> Result<bool> {
        self.lease.check()?;
        Ok(self.lease.is_outdated() || self.lease.is_harvest_over())
    }

    /// Reads the mail if it is time to. Gives the operator's actions among it, or `None` if there was none.
    pub(crate) fn read_mail(
        &mut self,
        frontier: &mut Frontier<Store>,
        remote_captures: &mut RemoteCaptures,
        now: Instant,
    ) -> Result<Option<Vec<Taken>>> {
        let Some(store) = frontier.shelf().shared().filter(|_| now >= self.next_poll) else {
            return Ok(None);
        };
        let (mail, mut actions) = (store.fetch_mail()?, Vec::new());
        self.next_poll = now + if mail.len() < 100 { POLL_EVERY } else { Duration::ZERO };
        store.is_idle &= mail.is_empty();
        for piece in &mail {
            match piece {
                Delivery::Action(json) => actions.push(Taken::of_json(json)?),
                Delivery::Messages(bytes) => {
                    for message in WorkerMessage::all_in(bytes)? {
                        match message {
                            WorkerMessage::Handover(handover) => frontier.receive(*handover)?,
                            WorkerMessage::Borrow { ticket, place, borrower } => {
                                remote_captures.hear_wish(ticket, place, borrower)
                            }
                            WorkerMessage::Lend(ticket, remote_capture) => {
                                remote_captures.receive(ticket, remote_capture)
                            }
                        }
                    }
                }
            }
        }
        remote_captures.lend(frontier)?;
        Ok((!mail.is_empty()).then_some(actions))
    }

    /// Hands what is to be sent to the next commit. A URL goes ahead of the wish to borrow its capture.
    pub(crate) fn post(frontier: &mut Frontier<Store>, remote_captures: &mut RemoteCaptures) -> Result<()> {
        let handovers = frontier.take_handovers();
        let Some(store) = frontier.shelf().shared() else { return Ok(()) };
        for handover in handovers {
            store.post(recipient_of(&handover)?, &WorkerMessage::Handover(handover.into()).to_bytes());
        }
        remote_captures.outbox.drain(..).for_each(|(to, message)| store.post(to, &message.to_bytes()));
        Ok(())
    }
}
