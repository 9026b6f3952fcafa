//! A loopback port with a thread per connection. Dropping it closes the port and every connection.

use std::collections::HashMap;
use std::net::{Shutdown, SocketAddr, TcpStream};
use std::sync::Arc;
use std::thread::{self, JoinHandle};
use std::time::Duration;

use parking_lot::{Condvar, Mutex};
use socket2::{Domain, Socket, Type};

/// Tells threads that their server has stopped, also in the middle of a wait.
#[derive(Default)]
pub(crate) struct Stop {
    stopped: Mutex<bool>,
    signal: Condvar,
}

impl Stop {
    pub(crate) fn is_set(&self) -> bool {
        *self.stopped.lock()
    }

    pub(crate) fn set(&self) {
        *self.stopped.lock() = true;
        self.signal.notify_all();
    }

    pub(crate) fn sleep(&self, duration: Duration) {
        self.signal.wait_while_for(&mut self.stopped.lock(), |stopped| !*stopped, duration);
    }
}

#[derive(Default)]
struct Shared {
    stop: Stop,
    open: Mutex<HashMap<usize, Arc<TcpStream>>>,
}

pub(crate) struct Listener {
    pub(crate) address: SocketAddr,
    shared: Arc<Shared>,
    acceptor: Option<JoinHandle<()>>,
}

impl Listener {
    /// The connection is closed when `serve` returns.
    pub(crate) fn start(
        address: SocketAddr,
        serve: impl Fn(&TcpStream, &Stop) + Send + Sync + 'static,
    ) -> Listener {
        assert!(address.ip().is_loopback(), "{address} is not on loopback");
        let socket = listen(address).unwrap_or_else(|error| panic!("cannot listen on {address}: {error}"));
        let address = socket.local_addr().expect("a bound socket has an address");
        let shared = Arc::new(Shared::default());
        let (state, serve) = (Arc::clone(&shared), Arc::new(serve));
        let acceptor = thread::spawn(move || {
            for (id, stream) in socket.incoming().take_while(|_| !state.stop.is_set()).flatten().enumerate() {
                let _ = stream.set_nodelay(true);
                let stream = Arc::new(stream);
                state.open.lock().insert(id, Arc::clone(&stream));
                let (state, serve) = (Arc::clone(&state), Arc::clone(&serve));
                thread::spawn(move || {
                    let _entry = OpenEntry(&state, id);
                    serve(&stream, &state.stop);
                });
            }
        });
        Listener { address, shared, acceptor: Some(acceptor) }
    }

    pub(crate) fn open_connections(&self) -> usize {
        self.shared.open.lock().len()
    }
}

/// Lets go of a connection even if a route panics.
struct OpenEntry<'a>(&'a Shared, usize);

impl Drop for OpenEntry<'_> {
    fn drop(&mut self) {
        self.0.open.lock().remove(&self.1);
    }
}

impl Drop for Listener {
    fn drop(&mut self) {
        self.shared.stop.set();
        // One more connection wakes the acceptor.
        let _ = TcpStream::connect(self.address);
        let _ = self.acceptor.take().map(JoinHandle::join);
        for stream in self.shared.open.lock().values() {
            let _ = stream.shutdown(Shutdown::Both);
        }
    }
}

fn listen(address: SocketAddr) -> std::io::Result<std::net::TcpListener> {
    let socket = Socket::new(Domain::for_address(address), Type::STREAM, None)?;
    socket.set_reuse_address(true)?;
    socket.bind(&address.into())?;
    socket.listen(4096)?;
    Ok(socket.into())
}
