//! A DNS server over UDP that knows A and AAAA records, and how to fail. It rejects EDNS, as old ones do,
//! unless told otherwise.

use std::collections::HashMap;
use std::net::{IpAddr, Ipv4Addr, SocketAddr, UdpSocket};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use parking_lot::Mutex;

use crate::by_host;
use crate::listener::Stop;

const HEADER_LEN: usize = 12;
const TYPE_A: u16 = 1;
const TYPE_AAAA: u16 = 28;
const TTL_SECONDS: u32 = 300;
/// An NS record for the root, which names `ns.test`.
const ROOT_SERVER: &[u8] = b"\0\0\x02\0\x01\0\0\x01\x2c\0\x09\x02ns\x04test\0";

/// What the server says about a name.
#[derive(Clone, Debug)]
pub enum Answer {
    /// Those of these addresses that are of the family asked for.
    Addresses(Vec<IpAddr>),
    /// This address for A, and silence for AAAA.
    IgnoresAaaa(Ipv4Addr),
    /// The name does not exist.
    NxDomain,
    /// Another server is to be asked.
    Referral,
    /// The server failed.
    ServFail,
    /// The server will not say.
    Refused,
    /// Nothing.
    Silence,
}

impl Answer {
    /// 127.0.0.1.
    pub fn loopback() -> Answer {
        Answer::Addresses(vec![Ipv4Addr::LOCALHOST.into()])
    }
}

#[derive(Default)]
struct Zone {
    answers: Mutex<HashMap<String, Answer>>,
    asked: Mutex<Vec<String>>,
    accepts_edns: AtomicBool,
    stop: Stop,
}

/// A name server on a free port of 127.0.0.1. A name with no answer set is NXDOMAIN.
pub struct Dns {
    address: SocketAddr,
    zone: Arc<Zone>,
    server: Option<JoinHandle<()>>,
}

impl Dns {
    /// Starts with no names.
    pub fn start() -> Dns {
        let socket = UdpSocket::bind((Ipv4Addr::LOCALHOST, 0)).expect("a free UDP port on loopback");
        socket.set_read_timeout(Some(Duration::from_millis(50))).expect("a socket takes a timeout");
        // A broad crawl asks in bursts. The kernel may grant less.
        let _ = socket2::SockRef::from(&socket).set_recv_buffer_size(4 << 20);
        let address = socket.local_addr().expect("a bound socket has an address");
        let zone = Arc::new(Zone::default());
        let served = Arc::clone(&zone);
        let server = thread::spawn(move || {
            let mut query = [0; 1500];
            while !served.stop.is_set() {
                if let Ok((len, client)) = socket.recv_from(&mut query)
                    && let Some(reply) = served.reply(&query[..len])
                {
                    let _ = socket.send_to(&reply, client);
                }
            }
        });
        Dns { address, zone, server: Some(server) }
    }

    /// Sets or replaces the answer for `name`, which may be `*` or `*.suffix`.
    pub fn answer(&self, name: &str, answer: Answer) -> &Dns {
        self.zone.answers.lock().insert(name.to_owned(), answer);
        self
    }

    /// Answers queries with EDNS too.
    pub fn accept_edns(&self) -> &Dns {
        self.zone.accepts_edns.store(true, Ordering::Relaxed);
        self
    }

    /// Where it listens.
    pub fn address(&self) -> SocketAddr {
        self.address
    }

    /// The name in each A query so far.
    pub fn asked(&self) -> Vec<String> {
        self.zone.asked.lock().clone()
    }
}

impl Drop for Dns {
    fn drop(&mut self) {
        self.zone.stop.set();
        let _ = self.server.take().map(JoinHandle::join);
    }
}

impl Zone {
    fn reply(&self, query: &[u8]) -> Option<Vec<u8>> {
        let (name, kind, question) = question(query)?;
        let answer = by_host(&self.answers.lock(), &name).next().cloned();
        if kind == TYPE_A {
            self.asked.lock().push(name);
        }
        let has_edns = query.len() > HEADER_LEN + question.len();
        let refers = matches!(answer, Some(Answer::Referral));
        let (code, ips) = match answer.unwrap_or(Answer::NxDomain) {
            _ if has_edns && !self.accepts_edns.load(Ordering::Relaxed) => (1, Vec::new()),
            Answer::Addresses(ips) => (0, ips),
            Answer::IgnoresAaaa(ip) if kind == TYPE_A => (0, vec![ip.into()]),
            Answer::Referral => (0, Vec::new()),
            Answer::ServFail => (2, Vec::new()),
            Answer::Refused => (5, Vec::new()),
            Answer::NxDomain => (3, Vec::new()),
            Answer::Silence | Answer::IgnoresAaaa(_) => return None,
        };
        let records: Vec<Vec<u8>> = ips.into_iter().filter_map(|ip| record(ip, kind)).collect();
        let header =
            [query[0], query[1], 0x81, 0x80 | code, 0, 1, 0, records.len() as u8, 0, refers.into(), 0, 0];
        Some([&header[..], question, &records.concat(), if refers { ROOT_SERVER } else { &[] }].concat())
    }
}

/// The name and type that are asked for, and the bytes that ask.
fn question(query: &[u8]) -> Option<(String, u16, &[u8])> {
    let mut labels = Vec::new();
    let mut at = HEADER_LEN;
    while let len @ 1.. = usize::from(*query.get(at)?) {
        labels.push(String::from_utf8_lossy(query.get(at + 1..at + 1 + len)?).to_lowercase());
        at += 1 + len;
    }
    let bytes = query.get(HEADER_LEN..at + 5)?;
    Some((labels.join("."), u16::from_be_bytes([query[at + 1], query[at + 2]]), bytes))
}

fn record(ip: IpAddr, kind: u16) -> Option<Vec<u8>> {
    let data = match (ip, kind) {
        (IpAddr::V4(ip), TYPE_A) => ip.octets().to_vec(),
        (IpAddr::V6(ip), TYPE_AAAA) => ip.octets().to_vec(),
        _ => return None,
    };
    let (name_pointer, class) = ([0xc0, HEADER_LEN as u8], [0, 1]);
    let ttl = TTL_SECONDS.to_be_bytes();
    Some([&name_pointer[..], &kind.to_be_bytes(), &class, &ttl, &[0, data.len() as u8], &data].concat())
}
