//! The caps per IP address. Sites wait at a gate in order of arrival, and hold no connection meanwhile.

use std::cmp::Reverse;
use std::collections::{BinaryHeap, VecDeque};
use std::net::IpAddr;
use std::time::Duration;

use hashbrown::HashMap;
use messor_model::{Key, Moment};

#[derive(Debug, Default)]
struct Gate {
    under_way: u32,
    opens: Moment,
    line: VecDeque<Key>,
    /// Whether the gate is in `checks`.
    watched: bool,
}

#[derive(Debug)]
pub struct Gates {
    gates: HashMap<IpAddr, Gate>,
    checks: BinaryHeap<Reverse<(Moment, IpAddr)>>,
    width: u32,
    interval: Duration,
    waiting: usize,
}

impl Gates {
    /// The requests under way to one address, and those in a second; 0 is no cap.
    pub fn new(per_address: u32, address_rate: u32) -> Self {
        Self {
            gates: HashMap::new(),
            checks: BinaryHeap::new(),
            width: if per_address == 0 { u32::MAX } else { per_address },
            interval: Duration::from_secs(1).checked_div(address_rate).unwrap_or_default(),
            waiting: 0,
        }
    }

    /// Takes a place if one is free and nobody is ahead. A site that `called` gave is ahead of all.
    pub fn enter(&mut self, ip: IpAddr, rated: bool, called: bool, now: Moment) -> bool {
        let gate = self.gates.entry(ip).or_default();
        let open = gate.under_way < self.width && gate.opens <= now && (called || gate.line.is_empty());
        if open {
            gate.under_way += 1;
            if rated {
                gate.opens = now + self.interval;
            }
        }
        open
    }

    pub fn leave(&mut self, ip: IpAddr) {
        if let Some(gate) = self.gates.get_mut(&ip) {
            gate.under_way -= 1;
            Self::watch(&mut self.checks, ip, gate);
        }
    }

    /// The least time between two requests to one address.
    pub fn interval(&self) -> Duration {
        self.interval
    }

    /// How long a site that joined the line now would wait at the least.
    pub fn backlog(&self, ip: IpAddr) -> Duration {
        self.gates.get(&ip).map_or(Duration::ZERO, |gate| self.interval * gate.line.len() as u32)
    }

    pub fn join(&mut self, ip: IpAddr, site: Key) {
        let gate = self.gates.entry(ip).or_default();
        gate.line.push_back(site);
        self.waiting += 1;
        Self::watch(&mut self.checks, ip, gate);
    }

    /// A site whose turn has come.
    pub fn called(&mut self, now: Moment) -> Option<Key> {
        while let Some(&Reverse((_, ip))) = self.checks.peek().filter(|check| check.0.0 <= now) {
            self.checks.pop();
            let Some(gate) = self.gates.get_mut(&ip) else { continue };
            gate.watched = false;
            if gate.opens > now {
                Self::watch(&mut self.checks, ip, gate);
            } else if gate.under_way < self.width && !gate.line.is_empty() {
                Self::watch(&mut self.checks, ip, gate);
                self.waiting -= 1;
                return gate.line.pop_front();
            } else if gate.under_way == 0 {
                self.gates.remove(&ip);
            }
        }
        None
    }

    pub fn has_line(&self) -> bool {
        self.waiting > 0
    }

    pub fn next_check(&self) -> Option<Moment> {
        self.checks.peek().filter(|_| self.waiting > 0).map(|check| check.0.0)
    }

    fn watch(checks: &mut BinaryHeap<Reverse<(Moment, IpAddr)>>, ip: IpAddr, gate: &mut Gate) {
        if !std::mem::replace(&mut gate.watched, true) {
            checks.push(Reverse((gate.opens, ip)));
        }
    }
}
