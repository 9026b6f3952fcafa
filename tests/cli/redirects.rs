//! Redirects, seeds that have moved, and session ids.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use messor_testweb::{Certificate, Protocol, Reply, Web};

use crate::lab::{Lab, links, prose, sorted};

fn moved_to(target: &str) -> Lab {
    let lab = Lab::new();
    lab.redirect("old.test/", &format!("http://{target}"));
    lab.links(target, "/bakery/bread /bakery2 /butcher //sub.new.test/");
    lab
}

#[test]
fn a_move_to_a_path_admits_only_that_path() {
    let lab = moved_to("new.test/bakery");
    lab.links("new.test/", "/butcher");
    lab.sitemap("new.test/sitemap.xml", ["http://new.test/bakery/cake", "http://new.test/florist"]);
    lab.crawl("http://old.test/").says("http://old.test/ moved to http://new.test/bakery");
    lab.assert_whole(4);
    lab.assert_outcome("new.test/bakery/bread", "archived");
    for neighbour in ["bakery2", "butcher", "florist"] {
        lab.assert_outcome(&format!("new.test/{neighbour}"), "out-of-scope");
    }
}

#[test]
fn a_move_to_a_root_admits_the_site() {
    let lab = moved_to("new.test/");
    lab.crawl("http://old.test/").says("all of new.test");
    lab.assert_asked("old.test/ new.test/ new.test/bakery/bread new.test/bakery2 new.test/butcher");
}

#[test]
fn a_move_to_where_the_root_redirects_admits_the_site() {
    let lab = moved_to("new.test/en/home");
    lab.redirect("new.test/", "/en/");
    lab.redirect("new.test/en/", "/en/home");
    lab.crawl("http://old.test/").says("all of new.test");
    lab.assert_outcome("new.test/butcher", "archived");
    lab.assert_outcome("sub.new.test/", "out-of-scope");
}

#[test]
fn a_root_that_redirects_elsewhere_admits_nothing_more() {
    let lab = moved_to("new.test/bakery");
    lab.redirect("new.test/", "/login");
    lab.crawl("http://old.test/");
    lab.assert_outcome("new.test/butcher", "out-of-scope");
}

#[test]
fn a_root_that_redirects_to_another_seeds_path_admits_nothing_more() {
    let lab = moved_to("new.test/bakery");
    lab.redirect("new.test/", "/blog/");
    lab.page("new.test/blog/", "");
    lab.crawl("http://old.test/ http://new.test/blog/");
    lab.assert_outcome("new.test/butcher", "out-of-scope");
}

#[test]
fn a_move_survives_a_kill() {
    let lab = moved_to("new.test/");
    lab.crawl_up_to("new.test/bakery2", "http://old.test/").kill();
    lab.links("new.test/bakery2", "/later");
    lab.crawl("http://old.test/").says("all of new.test");
    lab.assert_outcome("new.test/later", "archived");
}

#[test]
fn a_links_redirect_passes_robots_and_the_seen_set_and_widens_nothing() {
    let lab = Lab::new();
    lab.links("a.test/", "/301 /303 /307 /308 /away /sly /target");
    for status in [301, 303, 307, 308] {
        lab.route(&format!("a.test/{status}"), Reply::redirect("target#part").with_status(status));
    }
    lab.redirect("a.test/away", "http://b.test/");
    lab.links("b.test/", "/more");
    lab.redirect("a.test/sly", "/shut");
    lab.serve("a.test/robots.txt", "text/plain", "User-agent: *\nDisallow: /shut");
    lab.crawl("http://a.test/");
    lab.assert_asked(
        "a.test/ a.test/301 a.test/303 a.test/307 a.test/308 a.test/away a.test/sly a.test/target b.test/",
    );
}

#[test]
fn loops_and_endless_chains_end() {
    let lab = Lab::new();
    lab.links("a.test/", "/self /ping /chain?0 /nowhere /odd");
    lab.redirect("a.test/self", "/self");
    lab.redirect("a.test/ping", "/pong");
    lab.redirect("a.test/pong", "/ping");
    lab.route("a.test/nowhere", Reply::status(302));
    lab.redirect("a.test/odd", "http://[");
    lab.route_with("a.test/chain", |request| Reply::redirect(format!("{}0", request.path)));
    lab.crawl("http://a.test/");
    lab.assert_whole(6 + 21);
    assert_eq!(lab.log().iter().filter(|line| line[1] == "-4002").count(), 1);
}

#[test]
fn a_seed_that_only_loops_is_a_failure() {
    let lab = Lab::new();
    lab.redirect("a.test/", "/");
    lab.try_crawl("http://a.test/").exits(1).says("1 of 1 seed failed");
}

#[test]
fn a_seed_that_redirects_to_a_dead_host_is_a_failure() {
    let lab = Lab::new();
    lab.redirect("a.test/", "http://gone.test/");
    lab.try_crawl("http://a.test/ --resolve a.test=127.0.0.1").exits(1).says("does not exist");
}

#[test]
fn a_cookie_bounce_is_followed_back_to_the_page() {
    for gate in ["/", "/gate", "http://login.a.test/gate"] {
        let lab = Lab::new();
        let set =
            Reply::redirect(lab.with_port("http://a.test/")).header("Set-Cookie", "ok=1; Domain=a.test");
        lab.route("*/gate", set.clone());
        let first = if gate == "/" { set } else { Reply::redirect(lab.with_port(gate)) };
        lab.route_with("a.test/", move |request| match request.header("cookie") {
            Some("ok=1") => Reply::html(links(["/inside"])),
            _ => first.clone(),
        });
        lab.crawl("http://a.test/");
        assert_eq!(lab.requests("a.test/inside").len(), 1, "{gate}");
        assert_eq!(lab.why("a.test/")["status"], 200, "{gate}");
    }
}

#[test]
fn a_bounce_that_is_never_satisfied_is_bounded() {
    let (lab, visits) = (Lab::new(), AtomicUsize::new(0));
    lab.links("a.test/", "/greedy");
    lab.route_with("a.test/greedy", move |_| {
        Reply::redirect("/greedy").header("Set-Cookie", format!("n={}", visits.fetch_add(1, Relaxed)))
    });
    lab.crawl("http://a.test/");
    assert!((2..=5).contains(&lab.requests("a.test/greedy").len()));
}

#[test]
fn session_ids_are_sent_as_given_but_make_no_url_new() {
    for form in ["?PHPSESSID=ID", ";jsessionid=ID", "?lang=pt&CFID=7&CFTOKEN=ID"] {
        let (lab, visits) = (Lab::new(), AtomicUsize::new(1));
        lab.route_with("a.test/*", move |request| {
            let session = form.replace("=ID", &format!("={:032x}", visits.fetch_add(1, Relaxed)));
            Reply::html(
                links(["/a", "/b", "/A"].map(|page| format!("{page}{session}#top"))) + &prose(&request.path),
            )
        });
        lab.crawl("http://a.test/ --traps off");
        let asked = lab.asked();
        assert_eq!(asked.len(), 4, "{asked:?}");
        assert!(asked[1..].iter().all(|place| place.contains("=0000") && !place.contains('#')), "{asked:?}");
        let why = lab.why(&format!("a.test/a{}", form.replace("=ID", "=other")));
        assert!(
            why["outcome"] == "trap" && why["reason"].as_str().unwrap().contains(&asked[1][6..]),
            "{why}"
        );
    }
}

#[test]
fn a_redirect_that_only_adds_a_session_id_is_followed() {
    let lab = Lab::new();
    lab.route_with("a.test/", |request| match request.path.as_str() {
        "/" => Reply::redirect("/?PHPSESSID=1f"),
        _ => Reply::html(links(["/inside"])),
    });
    lab.crawl("http://a.test/");
    lab.assert_asked("a.test/ a.test/?PHPSESSID=1f a.test/inside");
}

#[test]
fn a_move_to_https_and_www_is_no_move() {
    let (lab, secure) = (Lab::new(), Web::start_tls(Certificate::Trusted, Protocol::Tls12));
    let origin = secure.url("www.a.test", "");
    lab.route_with("a.test/*", move |request| Reply::redirect(format!("{origin}{}", request.path)));
    secure.route("*", "/docs/", Reply::html(links(["next", "/top", "/shut"])));
    secure.route("*", "/robots.txt", Reply::text("User-agent: *\nDisallow: /shut"));
    assert!(!lab.crawl("http://a.test/docs/ --include shut").out.contains("moved"));
    let expected = ["/docs/", "/docs/next", "/robots.txt", "/sitemap.xml"];
    assert_eq!(sorted(secure.paths("www.a.test")), expected);
    lab.assert_whole(3);
}

#[test]
fn a_site_that_bounces_every_request_without_its_cookie_is_harvested() {
    let lab = Lab::new();
    lab.route_with("a.test/*", |request| match (request.header("cookie"), request.path.as_str()) {
        (None, path) => Reply::redirect(path).header("Set-Cookie", "ok=1; Path=/"),
        (_, "/robots.txt") => Reply::text("User-agent: *\nDisallow: /shut"),
        (_, "/") => Reply::html(links(["/open", "/shut"])),
        _ => Reply::status(404),
    });
    lab.crawl("http://a.test/");
    lab.assert_asked("a.test/ a.test/open");
}

#[test]
fn a_seed_that_refreshes_to_a_page_in_scope_is_followed() {
    let lab = Lab::new();
    lab.serve("a.test/", "text/html", "<meta http-equiv=refresh content='0; url=/home'>");
    lab.crawl("http://a.test/");
    lab.assert_asked("a.test/ a.test/home");
}

#[test]
fn a_redirected_seed_gets_its_page_under_the_tightest_limits() {
    let lab = moved_to("new.test/");
    lab.crawl("http://old.test/ --scope page --max-hops 0 --max-embed-hops 0 --max-per-site 1");
    lab.assert_asked("old.test/ new.test/");
}
