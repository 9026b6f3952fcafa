use messor_fetch::Truncation;
use messor_testweb::Certificate::*;
use messor_testweb::Protocol::*;
use messor_testweb::{Reply, Script, Web, ca_pem};

use crate::*;

fn trusting(strict_tls: bool) -> Client {
    let pem = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&pem, ca_pem()).unwrap();
    Client::new(Config { extra_roots: Some(pem.path().into()), strict_tls, ..config() }).unwrap()
}

#[tokio::test]
async fn faults_are_recorded_on_new_reused_and_resumed_connections() {
    let faults = [
        (Trusted, None),
        (Expired, Some("expired")),
        (WrongHost, Some("wrong-host")),
        (SelfSigned, Some("self-signed")),
    ];
    for (certificate, fault) in faults {
        for protocol in [Tls13, Tls12, Tls10] {
            let (web, client) = (Web::start_tls(certificate, protocol), trusting(false));
            for keep_alive in [Some(AMPLE), None, None, None] {
                let exchange =
                    client.fetch(Request { keep_alive, ..request(&web.url("a.test", "/")) }).await.unwrap();
                assert_eq!(exchange.tls.unwrap().fault.as_deref(), fault, "{certificate:?} {protocol:?}");
            }
            let log = web.take_log();
            assert_eq!(log[0].connection, log[1].connection);
            assert_eq!(log[2].resumed && log[3].resumed, protocol != Tls10);

            let strict = get(&trusting(true), &web.url("a.test", "/")).await;
            assert_eq!(strict.err(), fault.map(|fault| Failure::Certificate(fault.to_owned())));
            assert_eq!(web.log().is_empty(), fault.is_some());
        }
    }
}

#[tokio::test]
async fn old_servers_are_fetched_and_remembered() {
    // The last column counts the handshakes that fail first.
    let cases = [
        (Trusted, Tls13, "a.test", "tls/1.3", "TLS_AES_128_GCM_SHA256", "unknown-issuer", 0),
        (
            Trusted,
            Tls12,
            "127.0.0.1",
            "tls/1.2",
            "TLS_ECDHE_ECDSA_WITH_AES_256_GCM_SHA384",
            "unknown-issuer",
            0,
        ),
        (Trusted, Tls13, "-a-.test", "tls/1.3", "TLS_AES_256_GCM_SHA384", "unknown-issuer", 0),
        (Expired, Tls12OldCipher, "a.test", "tls/1.2", "TLS_RSA_WITH_AES_128_CBC_SHA", "expired", 1),
        (Expired, Tls11, "a.test", "tls/1.1", "TLS_ECDHE_ECDSA_WITH_AES_256_CBC_SHA", "expired", 1),
        (Ancient, Tls12, "a.test", "tls/1.2", "TLS_ECDHE_RSA_WITH_AES_256_GCM_SHA384", "self-signed", 1),
        (
            Ancient,
            Tls10Intolerant,
            "a.test",
            "tls/1.0",
            "TLS_ECDHE_RSA_WITH_AES_256_CBC_SHA",
            "self-signed",
            2,
        ),
    ];
    for (certificate, protocol, host, name, cipher, fault, failed) in cases {
        let (web, client) = (Web::start_tls(certificate, protocol), client());
        web.route("*", "*", Reply::text("x".repeat(50_000)).header("Connection", "close"));
        for _ in 0..2 {
            let exchange = get(&client, &web.url(host, "/")).await.unwrap();
            assert_eq!((exchange.response.payload_len(), exchange.truncated), (50_000, None));
            let tls = exchange.tls.unwrap();
            assert_eq!((tls.protocol, &*tls.cipher, tls.fault.as_deref()), (name, cipher, Some(fault)));
        }
        assert_eq!(web.connections(), 2 + failed, "{certificate:?} {protocol:?}");
    }
}

#[tokio::test]
async fn a_close_without_notice_is_judged_by_the_framing() {
    for protocol in [Tls13, Tls10] {
        let web = Web::start_tls(Trusted, protocol);
        for (fields, truncated) in [("", None), ("Content-Length: 9\r\n", Some(Truncation::Disconnect))] {
            web.route("*", "*", Script::new().send(format!("HTTP/1.1 200 OK\r\n{fields}\r\nhello")).cut());
            let exchange = get(&client(), &web.url("a.test", "/")).await.unwrap();
            assert_eq!((text(&exchange).as_str(), exchange.truncated), ("hello", truncated), "{protocol:?}");
        }
    }
}

#[tokio::test]
async fn a_port_without_tls_fails() {
    let web = Web::start();
    assert!(matches!(get(&client(), &format!("https://a.test:{}/", web.port())).await, Err(Failure::Tls(_))));

    let mute = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let impatient = Client::new(Config { silence: BRIEF, ..config() }).unwrap();
    let url = format!("https://{}/", mute.local_addr().unwrap());
    assert_eq!(get(&impatient, &url).await.unwrap_err(), Failure::Timeout);
}

#[test]
fn a_useless_file_of_roots_is_named() {
    let empty = tempfile::NamedTempFile::new().unwrap();
    for path in [empty.path().to_owned(), empty.path().with_extension("missing")] {
        let error = Client::new(Config { extra_roots: Some(path.clone()), ..config() }).err().unwrap();
        assert!(error.to_string().contains(path.to_str().unwrap()));
    }
}
