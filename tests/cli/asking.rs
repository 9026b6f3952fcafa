//! Requests are made as a browser would make them: their headers, their cookies and their order.

use std::time::{SystemTime, UNIX_EPOCH};

use messor_testweb::{Reply, Request, Script};

use crate::browser::script;
use crate::lab::{Lab, links, ms, prose};

fn header(lab: &Lab, place: &str, name: &str) -> Option<String> {
    lab.requests(place)[0].header(name).map(|value| value.replace(&format!(":{}", lab.web.port()), ""))
}

#[test]
fn each_thing_is_asked_for_as_what_it_is() {
    let lab = Lab::new();
    lab.page(
        "a.test/",
        "<img src=/p><link rel=stylesheet href=/s><script>fetch('/api/d')</script><a href=/l>l</a>",
    );
    lab.crawl("http://a.test/");
    for (place, start) in [
        ("a.test/p", "image/png,"),
        ("a.test/s", "text/css,"),
        ("a.test/api/d", "*/*"),
        ("a.test/l", "text/html,"),
    ] {
        assert!(header(&lab, place, "accept").unwrap().starts_with(start), "{place}");
    }
}

#[test]
fn a_pages_referrer_policy_holds() {
    let lab = Lab::new();
    lab.page("a.test/p", "<img src=/own><img src=//b.test/usual><img src=//b.test/none referrerpolicy=no-referrer><a href=/q>q</a>");
    lab.page("a.test/q", "<meta name=referrer content=same-origin><img src=/moved>");
    lab.redirect("a.test/moved", "http://b.test/far");
    lab.crawl("http://a.test/p --scope site");
    let referers = ["a.test/own", "b.test/usual", "b.test/none", "a.test/moved", "b.test/far"]
        .map(|place| header(&lab, place, "referer"));
    assert_eq!(
        referers.each_ref().map(Option::as_deref),
        [Some("http://a.test/p"), Some("http://a.test/"), None, Some("http://a.test/q"), None]
    );
}

#[test]
fn a_choice_of_language_changes_only_what_lies_behind_it() {
    for (switch, cookie) in
        [("/en/", "pll=en; Path=/"), ("/start?lang=xx", "id=0123456789abcdef0123; Path=/")]
    {
        let lab = Lab::new();
        lab.links("a.test/", &format!("{switch} /one"));
        let answer = Reply::html(prose(switch) + &links(["/behind"])).header("Set-Cookie", cookie);
        lab.route(&format!("a.test{switch}"), answer);
        for (at, next) in [("one", "/two"), ("two", "/three"), ("three", "/four"), ("four", "/")] {
            lab.links(&format!("a.test/{at}"), next);
        }
        lab.crawl("http://a.test/");
        assert_eq!(header(&lab, "a.test/behind", "cookie").as_deref(), cookie.split(';').next());
        assert_eq!(header(&lab, "a.test/four", "cookie"), None);
    }
}

#[test]
fn a_cookie_that_a_script_sets_by_itself_is_sent_and_one_from_a_click_is_not() {
    let lab = Lab::new();
    let code = "document.cookie = 'seen=a'; fetch(at('first', 1)); b.onclick = () => { document.cookie = 'look=dark'; fetch(at('second', 1)) }";
    lab.page("a.test/", &format!("<button id=b>x</button>{}", script(code)));
    lab.crawl("http://a.test/ --browser auto");
    for place in ["a.test/first/1", "a.test/second/1"] {
        assert_eq!(header(&lab, place, "cookie").as_deref(), Some("seen=a"), "{place}");
    }
}

#[test]
fn a_page_sets_no_other_sites_cookies() {
    let lab = Lab::new();
    let forged =
        "__messorReport(JSON.stringify([[other, 'cookie', 'id=1']])); fetch(other, {mode: 'no-cors'})";
    lab.page(
        "a.test/",
        &script(&format!("const other = 'http:' + at('', 'b.test:' + location.port, 'x'); {forged}")),
    );
    lab.crawl("http://a.test/ --browser auto");
    assert_eq!(header(&lab, "b.test/x", "cookie"), None);
}

#[test]
fn a_link_that_expires_goes_before_the_others() {
    let lab = Lab::new();
    let file =
        format!("/f.pdf?Expires={}", SystemTime::now().duration_since(UNIX_EPOCH).unwrap().as_secs() + 3000);
    lab.links("a.test/", &format!("/one /two {file}"));
    lab.crawl("http://a.test/");
    let first = |path: &str| lab.web.log().iter().position(|request: &Request| request.path == path).unwrap();
    assert!(first(&file) < first("/one"));
}

#[test]
fn an_endless_stream_is_sampled() {
    let lab = Lab::new();
    lab.page("a.test/", "<img src=/camera><a href=/next>next</a>");
    let head = "HTTP/1.1 200 OK\r\nContent-Type: multipart/x-mixed-replace; boundary=x\r\n\r\n";
    lab.route("a.test/camera", Script::new().send(head).endless("--x\r\n\r\nframe\r\n", ms(100)));
    lab.crawl("http://a.test/ --timeout 1h");
    lab.assert_asked("a.test/ a.test/camera a.test/next");
    assert!(lab.logged("a.test/camera")[11].contains("timeTrunc"));
}

#[test]
fn a_pictures_sources_have_the_referrer_policy_of_its_img() {
    let lab = Lab::new();
    let picture = "<picture><source srcset=/wide><img src=/narrow referrerpolicy=no-referrer></picture>";
    lab.page("a.test/", &format!("{picture}<img src=/other>"));
    lab.crawl("http://a.test/");
    let has_referer = ["a.test/wide", "a.test/narrow", "a.test/other"]
        .map(|place| header(&lab, place, "referer").is_some());
    assert_eq!(has_referer, [false, false, true]);
}

#[test]
fn a_second_content_type_keeps_the_character_set_of_the_first() {
    let lab = Lab::new();
    let page = Reply::bytes("text/html; charset=windows-1251", "<a href=/?q=&#x44f;>q</a>");
    lab.route("a.test/", page.header("Content-Type", "text/html"));
    lab.crawl("http://a.test/");
    assert!(header(&lab, "a.test/?q=%FF", "referer").is_some());
}
