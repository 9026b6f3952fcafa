//! The client against servers on loopback.

mod cookies;
mod faults;
mod keep_alive;
mod names;
mod proxy;
mod requests;
mod spooling;
mod tls;

use std::io::Read;
use std::time::Duration;

use messor_fetch::{Client, Config, Exchange, Failure, Request};

/// Long enough never to pass in a test that works.
const AMPLE: Duration = Duration::from_secs(20);
/// For limits that a test waits out.
const BRIEF: Duration = Duration::from_millis(700);
const MOMENT: Duration = Duration::from_millis(20);

/// Sends `*.test` to loopback. The name server is a closed loopback port, so nothing leaves the machine.
fn config() -> Config {
    Config {
        user_agent: "tester".to_owned(),
        resolve: vec!["*.test=127.0.0.1".parse().unwrap()],
        allow: Vec::new(),
        dns_servers: vec!["127.0.0.1:1".parse().unwrap()],
        proxy: None,
        version: None,
        strict_tls: false,
        extra_roots: None,
        silence: AMPLE,
        idle_connections: 8,
        spool_dir: std::env::temp_dir(),
    }
}

fn client() -> Client {
    Client::new(config()).unwrap()
}

fn request(url: &str) -> Request {
    Request {
        url: url.parse().unwrap(),
        ips: vec![[127, 0, 0, 1].into()],
        referer: None,
        cookie: None,
        credentials: None,
        extra_headers: Vec::new(),
        call: None,
        max_size: None,
        deadline: AMPLE,
        keep_alive: Some(AMPLE),
    }
}

async fn get(client: &Client, url: &str) -> Result<Exchange, Failure> {
    let mut request = request(url);
    request.ips = client.resolve(&request.url.host().unwrap()).await?.ips;
    client.fetch(request).await
}

fn read_all(mut reader: impl Read) -> Vec<u8> {
    let mut bytes = Vec::new();
    reader.read_to_end(&mut bytes).unwrap();
    bytes
}

fn text(exchange: &Exchange) -> String {
    String::from_utf8(read_all(exchange.response.payload())).unwrap()
}

async fn eventually(condition: impl Fn() -> bool) {
    let waiting = async {
        while !condition() {
            tokio::time::sleep(MOMENT).await;
        }
    };
    tokio::time::timeout(AMPLE / 2, waiting).await.expect("the condition never came true");
}
