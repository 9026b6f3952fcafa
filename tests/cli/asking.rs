//! Requests are made as a browser would make them: their headers, their cookies and their order.

use std::time::{SystemTime, UNIX_EPOCH};

use messor_testweb::{Reply, Request, Script};

use crate::browser::script;
use crate::lab::{Lab, links, ms, prose, sorted};
use crate::replay::Replay;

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
    let code = "<script>fetch('/api/d', {referrerPolicy: 'no-referrer'})</script>";
    lab.page("a.test/q", &format!("<meta name=referrer content=same-origin><img src=/moved>{code}"));
    lab.redirect("a.test/moved", "http://b.test/far");
    lab.crawl("http://a.test/p --scope site");
    assert_eq!(header(&lab, "a.test/api/d", "referer"), None);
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

#[test]
fn what_was_refused_ahead_of_the_browser_is_asked_for_as_the_page_does() {
    for (code, refusals) in [
        ("document.cookie = 'pass=1'; fetch('/api/list')", 1),
        ("Object.assign(new Image(), {referrerPolicy: 'no-referrer'}).src = '/api/list'", 1),
        ("fetch('/api/list')", 0),
    ] {
        let lab = Lab::new();
        lab.page("a.test/", &script(code));
        lab.route_with("a.test/api/list", |asked| match (asked.header("cookie"), asked.header("referer")) {
            (None, Some(_)) => Reply::status(403),
            _ => Reply::text("all"),
        });
        lab.crawl("http://a.test/ --browser auto");
        assert_eq!(lab.requests("a.test/api/list").len(), 1 + refusals, "{code}");
        let has_gap = lab.read(&lab.harvest_file("reports/gaps.csv")).contains(",blocked,");
        assert_eq!(has_gap, refusals == 0, "{code}");
        let stamp = lab.log().iter().find(|line| line[1] == "200").unwrap()[8][..14].to_owned();
        let address = lab.with_port(&format!("/web/{stamp}mp_/http://a.test/api/list"));
        let replayed = Replay::start(&lab, "out").ask(&address, &[("sec-fetch-dest", "empty")]);
        assert_eq!(replayed.status(), if has_gap { 403 } else { 200 }, "{code}");
    }
}

#[test]
fn a_scripts_answer_never_takes_the_place_of_a_linked_page() {
    ["Cookie, Accept", "Cookie"].into_iter().for_each(assert_both_answers_are_kept);
}

fn assert_both_answers_are_kept(vary: &'static str) {
    let answer = move |asked: &Request| {
        let is_reader = asked.header("accept").is_some_and(|types| types.contains("html"));
        let reply =
            if is_reader { Reply::html(prose(&asked.path)) } else { Reply::bytes("application/json", "[1]") };
        reply.header("Vary", vary)
    };
    let types = |lab: &Lab, place| {
        sorted(
            lab.requests(place).iter().map(|asked| asked.header("accept").unwrap()[..3].to_owned()).collect(),
        )
    };
    // The script asks first.
    let lab = Lab::new();
    lab.page("a.test/", &(script("fetch('/team')") + &links(["/about"])));
    lab.links("a.test/about", "/team");
    lab.route_with("a.test/team", answer);
    lab.crawl("http://a.test/");
    assert_eq!(types(&lab, "a.test/team"), ["*/*", "tex"]);
    // The link is first.
    let lab = Lab::new();
    lab.links("a.test/", "/team/1 /team/2 /about");
    lab.page("a.test/about", &script("fetch(at('team', 1)).then(() => fetch(at('team', 2)))"));
    let team = ["a.test/team/1", "a.test/team/2"];
    team.into_iter().for_each(|place| lab.route_with(place, answer));
    lab.crawl("http://a.test/ --browser auto");
    assert_eq!(team.map(|place| types(&lab, place)), [["*/*", "tex"]; 2]);
    assert!(lab.read(&lab.list("out/indexes")[0]).contains("/team/1?__wb_method=get&"));
    // A page asks for itself.
    let lab = Lab::new();
    lab.route("a.test/", Reply::html(script("fetch(location.href)")).header("Vary", vary));
    lab.crawl("http://a.test/ --browser auto");
    assert_eq!(types(&lab, "a.test/"), ["*/*", "tex"]);
}

#[test]
fn pages_that_a_script_loads_ahead_are_compared_once() {
    let lab = Lab::new();
    let code = "for (const link of document.links) fetch(link.href)";
    lab.page("a.test/", &(links((0..12).map(|n| format!("/news/{n}"))) + &script(code)));
    lab.route_with("a.test/*", |asked| Reply::html(prose(&asked.path)));
    lab.crawl("http://a.test/ --browser auto");
    assert_eq!((0..12).map(|n| lab.requests(&format!("a.test/news/{n}")).len()).sum::<usize>(), 13);
}

#[test]
fn a_language_that_a_script_asks_for_is_sent_and_the_browsers_is_not() {
    let lab = Lab::new();
    let code = "fetch(at('api', 1)); for (const code of ['de', 'fr']) fetch(at('api', 1), {headers: {'Accept-Language': code}})";
    lab.page("a.test/", &script(code));
    lab.crawl("http://a.test/ --browser auto");
    let asked = lab.requests("a.test/api/1");
    let languages = asked.iter().map(|asked| asked.header("accept-language").unwrap_or_default().to_owned());
    assert_eq!(sorted(languages.collect()), ["", "de", "fr"]);
}

#[test]
fn a_link_that_deletes_after_a_question_is_not_followed() {
    let lab = Lab::new();
    let body = "<a href=/del.php?id=1 onclick=\"return confirm('Supprimer ?')\">x</a><a href=/big data-confirm='Deleted scenes?'>b</a>
        <a href=/post data-method=delete data-confirm=Delete?>x</a>
        <a href=/docs/delete>b</a><a hx-get=/item/2/drop hx-confirm=Sure?>x</a>";
    lab.page("a.test/", &format!("{body}{}", script("")));
    lab.crawl("http://a.test/ --browser always");
    lab.assert_asked("a.test/ a.test/big a.test/post a.test/docs/delete");
    assert_eq!(lab.gap("action")["urls"], "2");
}

#[test]
fn a_movies_settings_name_files_from_its_page() {
    let lab = Lab::new();
    lab.page("a.test/art/", "<embed src=/flash/show.swf flashvars=zoomifyImagePath=map/>");
    let string = b"\x96\x0e\x00\0xml/show.xml\0\0";
    let tags = [&b"FWS\x08\xff\0\0\0\0\0\x0c\x01\0"[..], &[string.len() as u8, 3], string, b"\0\0"].concat();
    lab.route("a.test/flash/show.swf", Reply::bytes("application/x-shockwave-flash", tags));
    lab.serve("a.test/art/xml/show.xml", "text/xml", "<gallery><picture file='photos/1.jpg'/></gallery>");
    lab.crawl("http://a.test/art/");
    for place in ["a.test/art/photos/1.jpg", "a.test/art/map/ImageProperties.xml"] {
        assert_eq!(lab.requests(place).len(), 1, "{place}");
    }
}

#[test]
fn an_api_that_wants_a_key_and_an_origin_gets_them_and_is_no_gap() {
    let lab = Lab::new();
    lab.page(
        "a.test/",
        &script(&lab.with_port("fetch('http://b.test/news', { headers: { 'X-Key': 'k' } })")),
    );
    lab.route_with("b.test/news", |request| match (request.header("x-key"), request.header("origin")) {
        (Some("k"), Some(origin)) if origin.starts_with("http://a.test") => Reply::text("news"),
        _ => Reply::status(401),
    });
    lab.crawl("http://a.test/ --browser auto");
    assert_eq!(lab.requests("b.test/news").len(), 2);
    assert!(!lab.read(&lab.harvest_file("reports/gaps.csv")).contains(",login,"));
}
