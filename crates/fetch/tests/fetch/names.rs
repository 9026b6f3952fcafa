use std::net::{IpAddr, Ipv6Addr};

use futures_util::future::join_all;
use messor_testweb::{Answer, Dns, Web};
use url::Host;

use crate::*;

fn ips(list: &str) -> Vec<IpAddr> {
    list.split(' ').map(|ip| ip.parse().unwrap()).collect()
}

fn client_of(dns: &Dns, silence: Duration) -> Client {
    let allow = vec!["127.0.0.0/30".parse().unwrap(), "::1/128".parse().unwrap()];
    Client::new(Config { resolve: Vec::new(), allow, dns_servers: vec![dns.address()], silence, ..config() })
        .unwrap()
}

#[tokio::test]
async fn answers_are_ordered_and_guarded_and_failures_told_apart() {
    let cases = [
        ("both.test", Answer::Addresses(ips("::1 127.0.0.1")), "Ok([127.0.0.1, ::1])"),
        ("six.test", Answer::Addresses(ips("::1")), "Ok([::1])"),
        ("-odd_name.test", Answer::loopback(), "Ok([127.0.0.1])"),
        ("four.test", Answer::IgnoresAaaa([127, 0, 0, 1].into()), "Ok([127.0.0.1])"),
        ("mixed.test", Answer::Addresses(ips("127.0.0.9 127.0.0.1")), "Ok([127.0.0.1])"),
        ("inside.test", Answer::Addresses(ips("127.0.0.9")), "Err(Address(127.0.0.9))"),
        ("empty.test", Answer::Addresses(Vec::new()), "Err(NoSuchHost)"),
        ("gone.test", Answer::NxDomain, "Err(NoSuchHost)"),
        ("empty..label.test", Answer::loopback(), "Err(NoSuchHost)"),
        ("elsewhere.test", Answer::Referral, "Err(Dns(\"the name server only refers"),
        ("broken.test", Answer::ServFail, "Err(Dns("),
        ("silent.test", Answer::Silence, "Err(Dns("),
    ];
    let dns = Dns::start();
    let client = client_of(&dns, BRIEF);
    join_all(cases.into_iter().map(async |(name, answer, expected)| {
        dns.answer(name, answer);
        let found = format!("{:?}", client.resolve(&Host::Domain(name)).await.map(|found| found.ips));
        assert!(found.starts_with(expected), "{name}: {found}");
    }))
    .await;
}

#[tokio::test]
async fn answers_are_cached_but_not_failures_and_not_for_a_probe() {
    let (web, dns) = (Web::start(), Dns::start());
    let (client, url) = (client_of(&dns, AMPLE), web.url("a.test", "/"));
    assert_eq!(get(&client, &url).await.unwrap_err(), Failure::NoSuchHost);
    dns.answer("*.test", Answer::loopback());
    get(&client, &url).await.unwrap();
    dns.answer("*.test", Answer::ServFail);
    get(&client, &url).await.unwrap();
    assert!(matches!(client.reachable(&url.parse().unwrap()).await, Err(Failure::Dns(_))));
}

#[tokio::test]
async fn no_failing_server_outvotes_one_that_answers() {
    let answers = [
        Answer::Refused,
        Answer::Addresses(Vec::new()),
        Answer::Silence,
        Answer::ServFail,
        Answer::loopback(),
    ];
    let servers = answers.map(|answer| {
        let dns = Dns::start();
        dns.answer("*", answer);
        dns
    });
    let (dns_servers, allow) =
        (servers.iter().map(Dns::address).collect(), vec!["127.0.0.1/32".parse().unwrap()]);
    let client = Client::new(Config { resolve: Vec::new(), allow, dns_servers, ..config() }).unwrap();
    for name in ["a.test", "b.test"] {
        assert_eq!(client.resolve(&Host::Domain(name)).await.unwrap().ips, ips("127.0.0.1"));
    }
    assert_eq!(servers[4].asked().last().unwrap(), "b.test");
}

#[tokio::test]
async fn a_burst_of_look_ups_is_answered() {
    let dns = Dns::start();
    dns.answer("*", Answer::loopback());
    let client = client_of(&dns, AMPLE);
    let names: Vec<String> = (0..400).map(|number| format!("h{number}.test")).collect();
    for answer in join_all(names.iter().map(async |name| client.resolve(&Host::Domain(name)).await)).await {
        assert_eq!(answer.unwrap().ips, ips("127.0.0.1"));
    }
}

#[tokio::test]
async fn ipv6_works_by_literal_and_after_a_refusal_over_ipv4() {
    let (web, dns) = (Web::start_on(Ipv6Addr::LOCALHOST.into()), Dns::start());
    dns.answer("a.test", Answer::Addresses(ips("127.0.0.2 ::1")));
    for host in ["[::1]", "a.test"] {
        assert_eq!(get(&client_of(&dns, AMPLE), &web.url(host, "/")).await.unwrap().ip, Ipv6Addr::LOCALHOST);
        assert_eq!(web.paths(host), ["/"]);
    }
}

#[test]
fn some_hosts_need_no_dns() {
    let now = |client: &Client, host: &str| {
        let url = request(&format!("http://{host}/")).url;
        client
            .resolve_now(&url.host().unwrap())
            .map(|answer| answer.map(|found| (found.ips, found.chosen_by_operator)))
    };
    let (open, closed) = (client(), Client::new(Config { resolve: Vec::new(), ..config() }).unwrap());
    assert_eq!(now(&open, "a.test"), Some(Ok((ips("127.0.0.1"), true))));
    assert_eq!(now(&open, "localhost"), Some(Ok((ips("127.0.0.1"), false))));
    assert_eq!(now(&open, "127.0.0.2"), Some(Err(Failure::Address([127, 0, 0, 2].into()))));
    assert_eq!(now(&closed, "a.test"), None);
    for host in ["localhost.", "x.localhost", "0x7f.1", "2130706433"] {
        assert_eq!(now(&closed, host), Some(Err(Failure::Address([127, 0, 0, 1].into()))), "{host}");
    }
}
