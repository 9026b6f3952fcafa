//! A TCP relay that can go silent, as a cut cable does.

use std::io::{Read, Write};
use std::net::{Shutdown, SocketAddr, TcpStream};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use crate::listener::{Listener, Stop};

pub struct Relay {
    listener: Listener,
    is_cut: Arc<AtomicBool>,
}

fn pass(mut from: &TcpStream, mut to: &TcpStream, is_cut: &AtomicBool, stop: &Stop) {
    let mut bytes = [0; 16 << 10];
    while let Ok(read @ 1..) = from.read(&mut bytes) {
        while is_cut.load(Ordering::Relaxed) && !stop.is_set() {
            stop.sleep(Duration::from_millis(10));
        }
        if to.write_all(&bytes[..read]).is_err() {
            break;
        }
    }
    let _ = to.shutdown(Shutdown::Both);
}

impl Relay {
    pub fn to(target: SocketAddr) -> Self {
        let is_cut = Arc::new(AtomicBool::new(false));
        let switch = is_cut.clone();
        let listener = Listener::start(([127, 0, 0, 1], 0).into(), move |client, stop| {
            let Ok(server) = TcpStream::connect(target) else { return };
            let _ = server.set_nodelay(true);
            std::thread::scope(|scope| {
                scope.spawn(|| pass(&server, client, &switch, stop));
                pass(client, &server, &switch, stop);
            });
        });
        Self { listener, is_cut }
    }

    pub fn address(&self) -> SocketAddr {
        self.listener.address
    }

    /// While it is cut, bytes are held back. They arrive late once it is mended.
    pub fn cut(&self, is_cut: bool) {
        self.is_cut.store(is_cut, Ordering::Relaxed);
    }
}
