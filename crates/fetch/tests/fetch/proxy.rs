use messor_testweb::{Answer, Certificate, Dns, Protocol, Proxy, Reply, Web};
use url::Host;

use crate::*;

fn client_of(proxy_url: &str, dns: &Dns) -> Client {
    let proxy = Some(proxy_url.parse().unwrap());
    let resolve = vec!["a.test=127.0.0.2".parse().unwrap()];
    Client::new(Config { proxy, resolve, dns_servers: vec![dns.address()], ..config() }).unwrap()
}

#[tokio::test]
async fn plain_requests_name_the_whole_url() {
    let (web, proxy, dns) = (Web::start(), Proxy::start(), Dns::start());
    web.route("a.test", "/x", Reply::text("hello"));
    let (client, url) = (client_of(&proxy.url(), &dns), web.url("a.test", "/x"));
    for turn in 0..2 {
        let exchange = get(&client, &web.url("me:secret@a.test", "/x#y")).await.unwrap();
        assert_eq!(text(&exchange), "hello");
        assert_eq!((&proxy.log()[turn].path, &proxy.log()[turn].raw), (&url, &exchange.request));
    }
    assert_eq!(web.connections(), 1);
}

#[tokio::test]
async fn https_goes_through_a_tunnel() {
    for protocol in [Protocol::Tls13, Protocol::Tls10] {
        let (web, proxy, dns) =
            (Web::start_tls(Certificate::SelfSigned, protocol), Proxy::start(), Dns::start());
        let exchange = get(&client_of(&proxy.url(), &dns), &web.url("a.test", "/x")).await.unwrap();
        assert!(exchange.request.starts_with(b"GET /x HTTP/1.1\r\n"));
        assert_eq!(web.paths("a.test"), ["/x"]);
        assert_eq!(proxy.log()[0].path, format!("a.test:{}", web.port()));
    }
}

#[tokio::test]
async fn a_refusal_by_the_proxy_is_not_the_answer_of_the_site() {
    let (refusing, dns) = (Web::start(), Dns::start());
    refusing.route("*", "*", Reply::status(407));
    let client = client_of(&refusing.url("127.0.0.1", ""), &dns);
    for url in ["http://a.test/", "https://a.test/"] {
        assert!(
            matches!(get(&client, url).await, Err(Failure::Connect(why)) if why.contains("proxy")),
            "{url}"
        );
    }
}

#[tokio::test]
async fn the_guard_still_judges_what_resolves_here() {
    let (proxy, dns) = (Proxy::start(), Dns::start());
    dns.answer("inside.test", Answer::loopback());
    let client = client_of(&proxy.url(), &dns);
    for host in [Host::Domain("inside.test"), Host::Ipv4([127, 0, 0, 1].into())] {
        assert_eq!(client.resolve(&host).await, Err(Failure::Address([127, 0, 0, 1].into())));
    }
}

#[tokio::test]
async fn a_name_that_does_not_resolve_here_is_not_handed_on() {
    let (proxy, dns) = (Proxy::start(), Dns::start());
    let client = client_of(&proxy.url(), &dns);
    for url in ["http://intranet.test/", "https://intranet.test/"] {
        assert!(matches!(client.fetch(request(url)).await, Err(Failure::NoSuchHost)), "{url}");
    }
    assert!(proxy.log().is_empty());
}
