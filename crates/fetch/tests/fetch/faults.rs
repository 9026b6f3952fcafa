use futures_util::future::join_all;
use messor_fetch::Truncation::*;
use messor_testweb::{Script, Web};

use crate::*;

fn ok(rest: &str) -> Script {
    Script::new().send(format!("HTTP/1.1 200 OK\r\n{rest}"))
}

async fn fetch_from(script: Script, adjust: impl FnOnce(&mut Request)) -> Result<Exchange, Failure> {
    let web = Web::start();
    web.route("*", "*", script);
    let mut request = request(&web.url("a.test", "/"));
    adjust(&mut request);
    Client::new(Config { silence: BRIEF, ..config() }).unwrap().fetch(request).await
}

#[tokio::test]
async fn what_arrives_after_a_head_is_kept_and_marked() {
    let cases = [
        (ok("\r\nhello").close(), None),
        (ok("Content-Length: junk\r\n\r\nhello").close(), None),
        (ok("Content-Length: 2\r\n\r\nhello"), None),
        (ok("Content-Length: 2\r\nConnection: close\r\n\r\nhe").wait(MOMENT).send("llo").close(), None),
        (ok("Content-Length: 5\r\nConnection: close\r\n\r\nhello"), None),
        (ok("Content-Length: 9\r\nContent-Length: 5\r\n\r\nhello"), None),
        (ok("Transfer-Encoding: chunked\r\n\r\n").drip("5;x\r\nhello\r\n0\r\nA: b\r\n\r\n", MOMENT), None),
        (Script::new().drip("HTTP/1.1 100\n\nHTTP/1.0 200\nA:\n b\n\nhello", MOMENT).close(), None),
        (ok("Content-Length: 9\r\n\r\nhello").close(), Some(Disconnect)),
        (ok("Content-Length: 9\r\n\r\nhello"), Some(Time)),
        (ok("\r\nhello").wait(MOMENT).reset(), Some(Disconnect)),
        (ok("Transfer-Encoding: chunked\r\n\r\n2\r\nhello"), Some(Unspecified)),
    ];
    join_all(cases.into_iter().enumerate().map(async |(row, (script, truncated))| {
        let exchange = fetch_from(script, |_| ()).await.unwrap();
        let found = (exchange.head.status, text(&exchange), exchange.truncated);
        assert_eq!(found, (200, "hello".to_owned(), truncated), "row {row}");
        assert!(exchange.response.in_memory().unwrap().starts_with(b"HTTP/1."));
    }))
    .await;
}

#[tokio::test]
async fn endless_bodies_stop_at_the_deadline_or_the_size_limit() {
    for pause in [MOMENT, Duration::ZERO] {
        let exchange =
            fetch_from(ok("\r\n").endless("x", pause), |request| request.deadline = BRIEF).await.unwrap();
        assert_eq!(exchange.truncated, Some(Time));
        assert!(exchange.response.payload_len() > 0);
    }
    let chunks = ok("Transfer-Encoding: chunked\r\n\r\n").endless("3\r\nabc\r\n", Duration::ZERO);
    let exchange = fetch_from(chunks, |request| request.max_size = Some(7)).await.unwrap();
    assert_eq!((text(&exchange).as_str(), exchange.truncated), ("abcabca", Some(Length)));
}

#[tokio::test]
async fn trouble_before_a_head_is_a_failure() {
    let cases = [
        (Script::new(), "Timeout"),
        (ok("A: b"), "Timeout"),
        (Script::new().close(), "Lost"),
        (Script::new().reset(), "Lost"),
        (ok("A: b").wait(MOMENT).reset(), "Lost"),
        (Script::new().send("<html>HTTP/0.9</html>").close(), "Protocol"),
        (ok("").endless("A: b\r\n".repeat(1000), Duration::ZERO), "Protocol"),
        (Script::new().endless("HTTP/1.1 102\r\n\r\n".repeat(1000), Duration::ZERO), "Protocol"),
    ];
    join_all(cases.into_iter().enumerate().map(async |(row, (script, kind))| {
        let failure = fetch_from(script, |_| ()).await.unwrap_err();
        assert!(format!("{failure:?}").starts_with(kind), "row {row}: {failure:?}");
    }))
    .await;
    let dripping = fetch_from(ok("A: ").endless("b", MOMENT), |request| request.deadline = BRIEF).await;
    assert_eq!(dripping.unwrap_err(), Failure::Timeout);
}

#[tokio::test]
async fn a_stopped_server_is_unreachable_until_it_is_back() {
    // An address of its own, so that no other test's server can take the freed port.
    let web = Web::start_on([127, 0, 0, 3].into());
    let client =
        Client::new(Config { resolve: vec!["a.test=127.0.0.3".parse().unwrap()], ..config() }).unwrap();
    let url = web.url("a.test", "/");
    web.stop();
    assert!(matches!(get(&client, &url).await, Err(Failure::Connect(_))));
    assert!(matches!(client.reachable(&url.parse().unwrap()).await, Err(Failure::Connect(_))));
    web.restart();
    assert_eq!(client.reachable(&url.parse().unwrap()).await, Ok(()));
    assert!(web.log().is_empty());
}
