use std::sync::Arc;

use messor_testweb::{Reply, Web};

use crate::*;

#[tokio::test]
async fn both_directions_are_recorded_exactly() {
    let web = Web::start();
    web.route("a.test", "/a%20b?c", Reply::text("hello"));
    let url = web.url("me:secret@a.test", "/a b?c#d");
    let client = Arc::new(client());
    let exchange = tokio::spawn(async move { get(&client, &url).await }).await.unwrap().unwrap();

    let expected = format!(
        "GET /a%20b?c HTTP/1.1\r\nHost: a.test:{}\r\nUser-Agent: tester\r\n\
         Accept: text/html,application/xhtml+xml,application/xml;q=0.9,*/*;q=0.8\r\n\
         Accept-Encoding: gzip\r\nConnection: keep-alive\r\n\r\n",
        web.port()
    );
    assert_eq!(str::from_utf8(&exchange.request).unwrap(), expected);
    assert_eq!(web.log()[0].raw, exchange.request);
    let block = b"HTTP/1.1 200 OK\r\nContent-Type: text/plain\r\nContent-Length: 5\r\n\r\nhello";
    assert_eq!(exchange.response.in_memory(), Some(&block[..]));
    assert_eq!(exchange.response.payload_in_memory(), Some(&b"hello"[..]));
    assert_eq!((exchange.ip, exchange.truncated, exchange.tls), (web.address().ip(), None, None));
}

#[tokio::test]
async fn values_add_no_lines_and_no_credentials() {
    let web = Web::start();
    let extra =
        [("Accept", "image/*"), ("If-None-Match", "a\r\nX: 1"), ("authorization", "secret"), ("X\r\nY", "1")];
    let request = Request {
        referer: Some("http://me:secret@b.test/page#secret".to_owned()),
        cookie: Some(b"a=1\nX: 1".to_vec()),
        extra_headers: extra.map(|(name, value)| (name, value.to_owned())).into(),
        keep_alive: None,
        ..request(&web.url("a.test", "/"))
    };
    client().fetch(request).await.unwrap();
    let seen = web.log().remove(0);
    let expected = [
        ("Referer", "http://b.test/page"),
        ("Cookie", "a=1 X: 1"),
        ("Accept", "image/*"),
        ("If-None-Match", "a  X: 1"),
        ("Connection", "close"),
    ];
    assert_eq!(seen.headers[3..], expected.map(|(name, value)| (name.to_owned(), value.to_owned())));
    assert!(Client::new(Config { user_agent: "a\r\nX: 1".to_owned(), ..config() }).is_err());
}

#[tokio::test]
async fn an_https_page_is_not_named_to_an_http_server() {
    let web = Web::start();
    let referer = Some("https://b.test/".to_owned());
    client().fetch(Request { referer, ..request(&web.url("a.test", "/")) }).await.unwrap();
    assert_eq!(web.log()[0].header("referer"), None);
}

#[tokio::test]
async fn the_longest_durations_mean_no_limit() {
    let web = Web::start();
    let client = Client::new(Config { silence: Duration::MAX, ..config() }).unwrap();
    let request = Request {
        deadline: Duration::MAX,
        keep_alive: Some(Duration::MAX),
        ..request(&web.url("a.test", "/"))
    };
    assert_eq!(client.fetch(request).await.unwrap().head.status, 404);
}

#[tokio::test]
async fn a_post_carries_its_body_and_its_origin() {
    let web = Web::start();
    let cases = [
        (Some("http://me:secret@b.test:81/page"), "a/b\r\nX: 1", Some("http://b.test:81"), Some("a/b  X: 1")),
        (Some("https://b.test/"), "text/plain", Some("null"), Some("text/plain")),
        (None, "", None, None),
    ];
    for (referer, media_type, origin, content_type) in cases {
        let request = Request {
            referer: referer.map(str::to_owned),
            call: Some(messor_model::Call::post(media_type, b"a\r\n\xff".to_vec())),
            ..request(&web.url("a.test", "/"))
        };
        let exchange = client().fetch(request).await.unwrap();
        let seen = web.log().pop().unwrap();
        assert_eq!(seen.method, "POST");
        let headers = ["origin", "content-type", "content-length"].map(|name| seen.header(name));
        assert_eq!(headers, [origin, content_type, Some("4")]);
        assert_eq!(exchange.request, [&seen.raw[..], b"a\r\n\xff"].concat());
    }
}
