//! Carries out orders on the I/O threads, and hands responses to the workers.

mod done;
mod watchdog;
mod workers;

use std::collections::VecDeque;
use std::panic::AssertUnwindSafe;
use std::sync::Arc;
use std::time::{Duration, Instant};

use futures_util::FutureExt;
use hashbrown::HashSet;
use jiff::Timestamp;
use messor_fetch::{Addresses, Client, Failure, Request, Truncation};
use messor_frontier::{Fault, Keep, Order, Ticket};
use messor_history::{History, Precedent};
use messor_job::Job;
use messor_model::{Cause, Role, Want};
use messor_store::Permit;
use parking_lot::Mutex;
use tokio::runtime::Runtime;

use crate::capture::{Processor, failure_line};
use crate::error::{Error, Result};
use crate::exchange::{Fetched, Timing};
use crate::granted::{Grants, url_to_send};
pub(crate) use done::Done;
use done::Tell;
use watchdog::Watchdog;
use workers::Workers;

/// Servers commonly drop an idle connection after five seconds, so none is kept over a longer pause.
const LONGEST_KEPT_PAUSE: Duration = Duration::from_secs(4);
const KEPT_BEYOND_PAUSE: Duration = Duration::from_secs(5);
const RESERVE: usize = 16;

/// The last few responses that broke off. Only a URL's last try is stored, and it may bring less.
#[derive(Default)]
struct Reserve(Mutex<VecDeque<(Ticket, Arc<Fetched>)>>);

impl Reserve {
    /// What to go on with, given what this try brought.
    fn best(&self, order: &Order, brought: Option<Arc<Fetched>>) -> Option<Arc<Fetched>> {
        let is_whole =
            brought.as_ref().is_some_and(|new| !new.is_broken_off() && new.exchange.head.status < 400);
        if order.entry.want == Want::Robots || order.entry.tries == 0 && is_whole {
            return brought;
        }
        let (key, mut held) = (order.ticket(), self.0.lock());
        let earlier =
            held.iter().position(|(of, _)| *of == key).and_then(|at| held.remove(at)).map(|(_, part)| part);
        if is_whole {
            return brought;
        }
        let parts = earlier.into_iter().chain(brought.clone().filter(|new| new.is_broken_off()));
        let longest = parts.max_by_key(|part| part.exchange.response.len());
        if order.last_try {
            return longest.or(brought);
        }
        if let Some(part) = longest {
            held.truncate(RESERVE - 1);
            held.push_front((key, part));
        }
        brought
    }
}

struct Shared {
    client: Client,
    grants: Arc<Grants>,
    watchdog: Watchdog,
    reserve: Reserve,
    deadline: Duration,
    events: Tell,
    workers: Workers,
    history: Option<Arc<History>>,
    /// In a cluster, nothing is sent without it.
    permit: Option<Arc<Permit>>,
    /// Whether servers are asked if a stored copy still holds.
    is_conditional: bool,
}

/// The I/O threads. Dropping it abandons the requests that are under way.
pub(crate) struct Network {
    runtime: Runtime,
    shared: Arc<Shared>,
}

impl Network {
    pub(crate) fn start(
        job: &Job,
        spool: &std::path::Path,
        history: Option<Arc<History>>,
        fronts: Arc<HashSet<u64>>,
        grants: Arc<Grants>,
        permit: Option<Arc<Permit>>,
        events: Tell,
    ) -> Result<Self> {
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        let mut builder = tokio::runtime::Builder::new_multi_thread();
        let runtime = builder.worker_threads(cores.div_ceil(2)).thread_name("network").enable_all().build();
        let runtime = runtime.map_err(Error::Thread)?;
        let client = runtime.block_on(async { Client::new(job.client(spool)) });
        let processor =
            || Processor::new(job, spool.to_owned(), history.clone(), fronts.clone(), grants.clone());
        let shared = Shared {
            client: client?,
            watchdog: Watchdog::new(job.retry_delay()),
            reserve: Reserve::default(),
            deadline: job.timeout(),
            workers: Workers::start(processor, cores, &events)?,
            is_conditional: job.dedups() && history.as_ref().is_some_and(|history| history.has_past()),
            history,
            grants,
            permit,
            events,
        };
        Ok(Self { runtime, shared: Arc::new(shared) })
    }

    pub(crate) fn watchdog(&self) -> &Watchdog {
        &self.shared.watchdog
    }

    pub(crate) fn grants(&self) -> &Arc<Grants> {
        &self.shared.grants
    }

    pub(crate) fn history(&self) -> Option<&Arc<History>> {
        self.shared.history.as_ref()
    }

    /// Has a worker look at a response again, now that its payload has an original.
    pub(crate) fn process_again(&self, order: Box<Order>, fetched: Arc<Fetched>, timing: Timing) {
        self.shared.workers.give(order, fetched, timing);
    }

    /// Gives the order back with its addresses if they are known without asking; otherwise an event follows.
    pub(crate) fn resolve(&self, order: Box<Order>) -> Option<(Box<Order>, Addresses)> {
        if let Some(Ok(addresses)) = order.url.host().and_then(|host| self.shared.client.resolve_now(&host)) {
            return Some((order, addresses));
        }
        let shared = self.shared.clone();
        self.runtime.spawn(async move {
            let host = order.url.host().unwrap_or(url::Host::Domain(""));
            match shared.client.resolve(&host).await {
                Ok(addresses) => shared.tell(Done::Resolved(order, addresses)),
                Err(failure) => {
                    shared
                        .fail(
                            order,
                            failure,
                            Timing { started: Timestamp::now(), ended: Instant::now(), took: Duration::ZERO },
                        )
                        .await
                }
            }
        });
        None
    }

    pub(crate) fn fetch(&self, order: Box<Order>, cookie: Option<Vec<u8>>) {
        self.runtime.spawn(self.shared.clone().fetch(order, cookie));
    }
}

impl Shared {
    /// Nobody listens once the harvest has stopped.
    fn tell(&self, done: Done) {
        (self.events)(done);
    }

    /// The stored copy to ask the server about.
    async fn precedent(&self, order: &Order) -> Result<Option<Precedent>> {
        let is_plain = order.keep == Keep::Yes && order.entry.call.is_none() && order.entry.want != Want::Robots
            // A page's dates may be the same for subscribers as for others.
            && !self.grants.may_cover(&order.url);
        let Some(history) = self.history.clone().filter(|_| self.is_conditional && is_plain) else {
            return Ok(None);
        };
        let url = order.url.clone();
        // A 304 has a worker read the copy, and workers are too few to wait for object storage each time.
        let find = move || Ok(history.precedent(&url)?.filter(|known| history.is_on_disk(&known.original)));
        let found = tokio::task::spawn_blocking::<_, Result<_>>(find).await.unwrap_or(Ok(None))?;
        Ok(found.filter(|precedent| !precedent.last.validators.conditions().is_empty()))
    }

    async fn fetch(self: Arc<Self>, order: Box<Order>, cookie: Option<Vec<u8>>) {
        let precedent = match self.precedent(&order).await {
            Ok(precedent) => precedent,
            Err(error) => return self.tell(Done::Fatal(error)),
        };
        let entry = &order.entry;
        let has_referer =
            matches!(entry.want, Want::Link | Want::Embed | Want::Guess) && !entry.page().is_empty();
        let conditions = precedent.iter().flat_map(|known| known.last.validators.conditions());
        let agent = order.agent.clone().map(|agent| ("User-Agent", agent));
        let accept = entry
            .role
            .accept()
            .filter(|_| entry.call.as_ref().is_none_or(|call| call.header("accept").is_none()));
        // An API may hold its public key to the sites that it was made for.
        let page = (entry.role == Role::Data && entry.want == Want::Embed)
            .then(|| entry.page().parse::<url::Url>().ok());
        let origin = page.flatten().map(|page| page.origin()).filter(|origin| *origin != order.url.origin());
        let credentials = self.grants.credentials(&order);
        let request = Request {
            credentials: credentials.clone(),
            url: url_to_send(&order.url, credentials.as_ref()),
            ips: order.ips.clone(),
            referer: has_referer.then(|| entry.manner.referrer.referer(entry.page(), &order.url)).flatten(),
            cookie,
            extra_headers: conditions
                .chain(agent)
                .chain(origin.map(|origin| ("Origin", origin.ascii_serialization())))
                .chain(accept.map(|accept| ("Accept", accept.to_owned())))
                .collect(),
            call: entry.call.as_deref().cloned(),
            max_size: order.max_size,
            deadline: self.deadline,
            keep_alive: (order.pause <= LONGEST_KEPT_PAUSE).then(|| order.pause + KEPT_BEYOND_PAUSE),
        };
        let (date, started) = (Timestamp::now(), Instant::now());
        let fetch = self.client.fetch_if(request, || self.permit.as_deref().is_none_or(Permit::holds));
        let result = AssertUnwindSafe(fetch).catch_unwind().await;
        let ended = Instant::now();
        let timing = Timing { started: date, ended, took: ended - started };
        let mut exchange = match result {
            Ok(Ok(exchange)) => exchange,
            Ok(Err(failure)) => return self.fail(order, failure, timing).await,
            Err(_) => return self.tell(Done::failed(order, Cause::Internal, timing)),
        };
        if !matches!(exchange.truncated, Some(Truncation::Disconnect | Truncation::Time)) {
            self.watchdog.note_answer(&order.url, ended);
        } else if self.watchdog.outlast_outage(&self.client, ended).await {
            let status = Some(exchange.head.status.into());
            return self.tell(Done::Failed(order, Fault::Local, status, timing));
        }
        let withheld = match self.grants.receive(&order.url, credentials.as_ref(), &mut exchange) {
            Ok(Some(withheld)) => withheld,
            Ok(None) => {
                return self.tell(Done::Failed(
                    order,
                    Fault::Repeat,
                    Some(exchange.head.status.into()),
                    timing,
                ));
            }
            Err(failure) => return self.fail(order, failure, timing).await,
        };
        let brought = Arc::new(Fetched { exchange, date, took: timing.took, precedent, withheld });
        let fetched = self.reserve.best(&order, Some(brought.clone())).unwrap_or(brought);
        self.workers.give(order, fetched, timing);
    }

    async fn fail(&self, order: Box<Order>, failure: Failure, timing: Timing) {
        let text = failure.to_string();
        let cause = match failure {
            Failure::Disk(_) => return self.tell(Done::Fatal(Error::Spool(failure))),
            Failure::Exhausted(_) => {
                return self.tell(Done::Failed(order, Fault::Local, None, timing));
            }
            Failure::Stale(status) => {
                let status = status.map_or(failure_line(&Cause::Lost(text)).status, i32::from);
                return self.tell(Done::Failed(order, Fault::Repeat, Some(status), timing));
            }
            Failure::Address(ip) => Cause::Address(ip.to_string()),
            Failure::Certificate(_) => Cause::Certificate(text),
            Failure::NoSuchHost => Cause::NoSuchHost,
            Failure::Dns(_) => Cause::Dns(text),
            Failure::NoRoute(_) | Failure::Connect(_) | Failure::Tls(_) => Cause::Connect(text),
            Failure::Lost(_) | Failure::Protocol(_) => Cause::Lost(text),
            Failure::Timeout => Cause::Timeout,
        };
        let is_certain = matches!(cause, Cause::Address(_) | Cause::Certificate(_));
        let event = if !is_certain && self.watchdog.outlast_outage(&self.client, timing.ended).await {
            // It may have reached the site before the network went.
            let status =
                matches!(cause, Cause::Lost(_) | Cause::Timeout).then(|| failure_line(&cause).status);
            Done::Failed(order, Fault::Local, status, timing)
        } else if let Some(part) = self.reserve.best(&order, None) {
            return self.workers.give(order, part, timing);
        } else {
            Done::failed(order, cause, timing)
        };
        self.tell(event);
    }
}

#[cfg(test)]
mod tests {
    use messor_frontier::{Frontier, MemoryShelf, Next};
    use messor_job::Settings;
    use messor_model::Moment;
    use messor_testweb::{Reply, Web};

    use super::*;
    use crate::capture::Processed;
    use crate::rules;

    #[test]
    fn a_panic_in_an_extractor_costs_the_links_and_allows_nothing() {
        let (web, spool) = (Web::start(), std::env::temp_dir());
        web.route("*", "*", Reply::text("User-agent: *"));
        let job = Job::recorded(&Settings::parse("resolve = '*.test=127.0.0.1'").unwrap());
        let mut frontier =
            Frontier::open(MemoryShelf::default(), rules::policy(&job), rules::scope(&job), Duration::ZERO)
                .unwrap();
        frontier.add_seed(&web.url("a.test", "/").parse().unwrap(), false).unwrap();
        let order = loop {
            match frontier.poll(Moment::default()).unwrap() {
                Next::Resolve(order) => frontier.resolved(&order, vec![web.address().ip()], false).unwrap(),
                Next::Fetch(order) => break order,
                _ => {}
            }
        };
        let (sender, events) = crossbeam_channel::unbounded();
        let network = Network::start(
            &job,
            &spool,
            None,
            Arc::default(),
            Arc::default(),
            None,
            Arc::new(move |done| sender.send(done).is_ok()),
        )
        .unwrap();
        network.fetch(order, None);
        let Ok(Done::Processed(mut order, _, fetched, _)) = events.recv() else { panic!("no answer") };
        order.last_try = true;

        let mut faulty = Processor::new(&job, spool, None, Arc::default(), Arc::default());
        faulty.extract = |_, _| panic!("a bug");
        let Processed { answer, capture, line, .. } = faulty.process(&order, &fetched).unwrap().unwrap();
        assert!(capture.is_some() && answer.robots.is_none());
        assert_eq!(line.notes, ["err=Internal"]);
    }
}
