//! What is sent, and to whom: identity, cookies, TLS, DNS, the proxy and the address guard.

use messor_testweb::{Answer, Certificate, Protocol, Proxy, Reply, Web, ca_pem};

use crate::lab::{Lab, links};

#[test]
fn requests_are_identified_gets_without_credentials_on_one_connection() {
    let lab = Lab::new();
    let form = "<form action=/search><input name=q></form><form method=post action=/order></form>";
    lab.page("a.test/", &format!("{form}<a href='http://ann:secret@a.test/members'>a</a>"));
    lab.route("a.test/members", Reply::status(401).header("WWW-Authenticate", "Basic"));
    lab.crawl("http://bob:secret@a.test/ --contact https://library.test");
    lab.assert_asked("a.test/ a.test/members");
    let agent =
        concat!("Mozilla/5.0 (compatible; messor/", env!("CARGO_PKG_VERSION"), " +https://library.test)");
    for request in lab.web.log() {
        assert_eq!((&*request.method, request.header("user-agent")), ("GET", Some(agent)));
        assert_eq!(
            (request.header("authorization"), request.header("accept-encoding")),
            (None, Some("gzip"))
        );
        assert!(!String::from_utf8_lossy(&request.raw).contains("secret"));
    }
    assert!(lab.web.connections() < lab.web.log().len());
    for file in ["crawl.log", "seeds.txt", "job.toml"] {
        assert!(!lab.read(&lab.harvest_file(file)).contains("secret"), "{file}");
    }
}

#[test]
fn cookies_go_only_where_they_belong() {
    let lab = Lab::new();
    let cookies =
        ["host=1", "all=2; Domain=a.test", "shop=3; Path=/shop", "wide=4; Domain=test", "old=5; Max-Age=0"];
    let home = Reply::html(lab.with_port(&links(["/page", "/shop/cart", "//sub.a.test/", "//b.test/"])));
    lab.route("a.test/", cookies.iter().fold(home, |reply, cookie| reply.header("Set-Cookie", cookie)));
    lab.crawl("http://a.test/ --suffix test");
    for (place, expected) in [
        ("a.test/page", "all=2 host=1"),
        ("a.test/shop/cart", "all=2 host=1 shop=3"),
        ("sub.a.test/", "all=2"),
        ("b.test/", ""),
    ] {
        let sent =
            lab.requests(place)[0].header("cookie").unwrap_or_default().split("; ").map(Into::into).collect();
        assert_eq!(crate::lab::sorted(sent).join(" "), expected, "{place}");
    }
}

#[test]
fn a_faulty_certificate_is_recorded_unless_the_job_is_strict() {
    for (certificate, fault) in [
        (Certificate::Trusted, None),
        (Certificate::Expired, Some("expired")),
        (Certificate::SelfSigned, Some("self-signed")),
        (Certificate::WrongHost, Some("wrong-host")),
    ] {
        let lab = Lab::with(Web::start_tls(certificate, Protocol::Tls13));
        lab.page("a.test/", "");
        lab.write("ca.pem", &ca_pem());
        lab.try_crawl("https://a.test/ --ca-file ca.pem --strict-tls --out strict")
            .exits(fault.is_some().into());
        assert_eq!(lab.web.log().is_empty(), fault.is_some());
        lab.crawl("https://a.test/ --ca-file ca.pem");
        let metadata = lab.record("metadata", "a.test/").text();
        assert_eq!(metadata.lines().find_map(|line| line.strip_prefix("certificateFault: ")), fault);
    }
}

#[test]
fn old_tls_is_harvested() {
    for (protocol, name) in
        [(Protocol::Tls10, "tls/1.0"), (Protocol::Tls11, "tls/1.1"), (Protocol::Tls12OldCipher, "tls/1.2")]
    {
        let lab = Lab::with(Web::start_tls(Certificate::Ancient, protocol));
        lab.site("a.test", 1);
        lab.crawl("https://a.test/");
        assert!(
            lab.record("response", "a.test/p0").fields.iter().any(|field| field == ("WARC-Protocol", name))
        );
    }
}

#[test]
fn names_are_looked_up_once_and_a_dns_failure_costs_only_its_site() {
    let lab = Lab::new();
    lab.site("a.test", 5);
    lab.dns.answer("a.test", Answer::loopback()).answer("sick.test", Answer::ServFail);
    lab.crawl("http://a.test/ http://sick.test/ http://gone.test/ --resolve unused.test=127.0.0.1");
    lab.assert_whole(6);
    assert_eq!([lab.logged("sick.test/")[1].clone(), lab.logged("gone.test/")[1].clone()], ["-1", "-1"]);
    lab.dns.answer("b.test", Answer::loopback());
    lab.site("b.test", 5);
    lab.crawl("http://b.test/ --resolve unused.test=127.0.0.1");
    assert_eq!(lab.dns.asked().iter().filter(|name| name.starts_with("b.test")).count(), 1);
}

#[test]
fn a_proxy_carries_every_request() {
    let (lab, proxy) = (Lab::new(), Proxy::start());
    lab.site("a.test", 2);
    lab.crawl(&format!("http://a.test/ --proxy {}", proxy.url()));
    lab.assert_whole(3);
    assert_eq!(proxy.log().len(), lab.web.log().len());
}

#[test]
fn the_address_guard_holds_on_every_hop() {
    let (lab, private) = (Lab::new(), Web::start_on([127, 0, 0, 2].into()));
    lab.dns.answer("inside.test", Answer::Addresses(vec![private.address().ip()]));
    let [named, literal] = ["inside.test", "127.0.0.2"].map(|host| private.url(host, ""));
    let decimal = private.url("2130706434", "/decimal.png");
    lab.page("a.test/", &format!("<img src={named}/named.png><img src={decimal}><a href=/out>a</a>"));
    lab.redirect("a.test/out", &format!("{literal}/redirected"));
    lab.redirect("a.test/robots.txt", &format!("{literal}/rules"));
    lab.crawl("http://a.test/ --resolve a.test=127.0.0.1").says("3 at private addresses");
    assert_eq!(private.connections(), 0);
    lab.crawl("--continue --resolve a.test=127.0.0.1 --allow-network 127.0.0.2/32");
    for url in [format!("{named}/named.png"), format!("{literal}/redirected"), decimal] {
        lab.assert_outcome(&url, "archived");
    }
}

#[test]
fn only_a_seed_on_the_command_line_permits_its_own_address() {
    let [typed, other] = [2, 3].map(|last| Web::start_on([127, 0, 0, last].into()));
    typed.route("*", "/", Reply::html(format!("<img src={}>", other.url("127.0.0.3", "/a.png"))));
    let (lab, seed) = (Lab::new(), typed.url("127.0.0.2", "/"));
    lab.write("seeds.txt", &seed);
    lab.try_crawl("--seeds seeds.txt").exits(1).says("--allow-network");
    assert_eq!(typed.connections(), 0);
    lab.crawl(&seed);
    assert_eq!(other.connections(), 0);
}
