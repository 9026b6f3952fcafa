//! A forward proxy to which every host is 127.0.0.1, so that it can reach nothing but test servers.

use std::io::{self, BufReader, Write};
use std::net::{Ipv4Addr, Shutdown, TcpStream};
use std::sync::Arc;
use std::thread;

use parking_lot::Mutex;

use crate::Request;
use crate::listener::Listener;
use crate::request::split_port;

/// An HTTP proxy for plain requests and `CONNECT`. A URL must spell out its port.
pub struct Proxy {
    listener: Listener,
    log: Arc<Mutex<Vec<Request>>>,
}

impl Proxy {
    /// Listens on a free port of 127.0.0.1.
    pub fn start() -> Proxy {
        let log = Arc::new(Mutex::new(Vec::new()));
        let written = Arc::clone(&log);
        let listener = Listener::start((Ipv4Addr::LOCALHOST, 0).into(), move |client, _| {
            let _ = relay(client, &written);
        });
        Proxy { listener, log }
    }

    /// `http://127.0.0.1:PORT`.
    pub fn url(&self) -> String {
        format!("http://{}", self.listener.address)
    }

    /// Every request so far. `path` is the whole target.
    pub fn log(&self) -> Vec<Request> {
        self.log.lock().clone()
    }
}

/// All requests on a connection go to the port that the first one named.
fn relay(mut client: &TcpStream, log: &Mutex<Vec<Request>>) -> io::Result<()> {
    let mut requests = BufReader::new(client);
    let next = |requests: &mut _| {
        Request::read(requests, 0, false).inspect(|request| log.lock().push(request.clone()))
    };
    let Some(first) = next(&mut requests) else { return Ok(()) };
    let port = first.header("host").and_then(|authority| split_port(authority).1);
    let Some(Ok(server)) = port.map(|port| TcpStream::connect((Ipv4Addr::LOCALHOST, port))) else {
        return client
            .write_all(b"HTTP/1.1 502 Bad Gateway\r\nContent-Length: 0\r\nConnection: close\r\n\r\n");
    };
    let tunnel = first.method == "CONNECT";
    if tunnel {
        client.write_all(b"HTTP/1.1 200 Connected\r\n\r\n")?;
    }
    thread::scope(|scope| {
        scope.spawn(|| {
            let _ = io::copy(&mut &server, &mut { client });
            let _ = client.shutdown(Shutdown::Both);
        });
        let sent = if tunnel {
            io::copy(&mut requests, &mut &server).map(drop)
        } else {
            let mut all = std::iter::once(first).chain(std::iter::from_fn(|| next(&mut requests)));
            all.try_for_each(|request| (&server).write_all(&in_origin_form(&request)))
        };
        server.shutdown(Shutdown::Both).and(sent)
    })
}

fn in_origin_form(request: &Request) -> Vec<u8> {
    let path = request.path.splitn(4, '/').nth(3).unwrap_or_default();
    let after_target = &request.raw[request.method.len() + 1 + request.path.len()..];
    [format!("{} /{path}", request.method).as_bytes(), after_target].concat()
}
