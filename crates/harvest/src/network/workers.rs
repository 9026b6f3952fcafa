//! The threads that parse and compress. Their queues hold no more than the orders that are out.

use std::sync::Arc;

use crossbeam_channel::{Receiver, Sender, unbounded};
use messor_frontier::{Fault, Order};
use messor_model::Cause;

use super::done::{Done, Tell};
use crate::capture::Processor;
use crate::error::{Error, Result};
use crate::exchange::{Fetched, Timing};

/// A response of this size takes long enough to hold up others, and so has threads of its own.
const LARGE: u64 = 8 << 20;

type Task = (Box<Order>, Arc<Fetched>, Timing);

/// The threads end when this is dropped.
pub(crate) struct Workers {
    usual: Sender<Task>,
    large: Sender<Task>,
}

impl Workers {
    pub(crate) fn start(processor: impl Fn() -> Processor, threads: usize, events: &Tell) -> Result<Self> {
        let pool = || {
            let (sender, tasks) = unbounded();
            for _ in 0..threads {
                let (processor, tasks, events) = (processor(), tasks.clone(), events.clone());
                let thread =
                    std::thread::Builder::new().name("worker".into()).stack_size(messor_extract::STACK_SIZE);
                let started = thread.spawn(move || work(processor, &tasks, &events));
                started.map_err(Error::Thread)?;
            }
            Ok::<_, Error>(sender)
        };
        Ok(Self { usual: pool()?, large: pool()? })
    }

    pub(crate) fn give(&self, order: Box<Order>, fetched: Arc<Fetched>, timing: Timing) {
        let pool = if fetched.exchange.response.len() < LARGE { &self.usual } else { &self.large };
        // The threads are gone only if the harvest has stopped.
        let _ = pool.send((order, fetched, timing));
    }
}

fn work(mut processor: Processor, tasks: &Receiver<Task>, events: &Tell) {
    for (order, fetched, timing) in tasks {
        // A bug must cost this URL alone.
        let process = std::panic::AssertUnwindSafe(|| processor.process(&order, &fetched));
        let event = match std::panic::catch_unwind(process) {
            Ok(Ok(Some(processed))) => Done::Processed(order, Box::new(processed), fetched, timing),
            Ok(Ok(None)) => {
                Done::Failed(order, Fault::Repeat, Some(fetched.exchange.head.status.into()), timing)
            }
            Ok(Err(error)) => Done::Fatal(error),
            Err(_) => Done::failed(order, Cause::Internal, timing),
        };
        if !events(event) {
            return;
        }
    }
}
