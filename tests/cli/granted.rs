//! `--secrets` and `--cookies`.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};

use messor_testweb::{Certificate, Protocol, Reply, Request, Web, ca_pem};
use sha2::{Digest, Sha256};

use crate::lab::{Lab, links, prose};
use crate::replay::Replay;
use crate::replay_access::write_rules;

const PASSWORD: &str = "[sites.'a.test']\nuser = 'lib'\npassword = 'sesame-77'\n";
const TOKEN: &str = "bGliOnNlc2FtZS03Nw==";
const COOKIES: &str = "#HttpOnly_a.test\tFALSE\t/\tFALSE\t0\tpass\tsesame-77\n";

fn behind_basic(lab: &Lab, place: &str, reply: Reply) {
    lab.route_with(place, move |request| match request.header("authorization") {
        Some(given) if given.ends_with(TOKEN) => reply.clone(),
        _ => Reply::status(401).header("WWW-Authenticate", "Basic realm=\"paper\""),
    });
}

fn has_cookie(request: &Request, cookie: &str) -> bool {
    request.header("cookie").is_some_and(|all| all.contains(cookie))
}

#[test]
fn a_password_and_what_it_earns_go_to_one_site_and_leave_closed_captures() {
    let lab = Lab::new();
    lab.links("a.test/", "/in/");
    let inside = format!(
        "{}<a href=/end><b>Log out</b></a> earned-1234 {TOKEN} inside",
        links(["next", "away", "/sign_out"])
    );
    behind_basic(
        &lab,
        "a.test/in/",
        Reply::html(inside).header("Set-Cookie", "s=earned-1234; Path=/in; HttpOnly").chunked(7),
    );
    behind_basic(&lab, "a.test/in/next", Reply::html(prose("next")));
    behind_basic(&lab, "a.test/in/away", Reply::redirect(lab.with_port("http://b.a.test/")));
    behind_basic(&lab, "b.a.test/", Reply::html("not theirs"));
    lab.write("secrets.toml", PASSWORD);
    lab.crawl("http://a.test/ --secrets secrets.toml --out plain").complains("plain-http");
    assert!(lab.web.take_log().iter().all(|request| request.header("authorization").is_none()));

    lab.write("secrets.toml", &format!("{PASSWORD}plain-http = true"));
    lab.crawl("http://a.test/ --secrets secrets.toml");
    lab.assert_asked("a.test/ a.test/in/ a.test/in/ a.test/in/next a.test/in/away b.a.test/");
    assert!(has_cookie(&lab.requests("a.test/in/next")[0], "s=earned-1234"));
    assert!(lab.requests("b.a.test/")[0].header("authorization").is_none());
    assert!(["earned-1234", TOKEN, "sesame-77"].iter().all(|secret| lab.holders("out", secret).is_empty()));
    assert_eq!(
        lab.record("request", "a.test/in/next").fields.get("Messor-Withheld"),
        Some("Authorization, Cookie")
    );
    assert!(lab.why("a.test/end")["reason"].to_string().contains("log out"));
    lab.messor("verify out").exits(0);

    let (replay, page) = (Replay::start(&lab, "out"), lab.with_port("/web/2099id_/http://a.test/in/"));
    assert!(
        replay.get(&page).status() == 451
            && !replay.get("/cdx?url=*.a.test").has("a.test").text().contains("/in/")
    );
    lab.messor("export out --wacz a.wacz").exits(0).says("3 blocked");
    lab.messor("export out --bagit bag").exits(2).complains("--complete");
    lab.write("no-rooms.toml", "[[open]]\nreading-rooms = []");
    lab.messor("export out --wacz b.wacz --access no-rooms.toml").complains("line 2");
    write_rules(&lab, "out/access.toml", "[[open]]\nurls = ['a.test']\nreading-rooms = ['127.0.0.1']");
    replay.until(&page, 200);
    lab.messor("export out --wacz b.wacz").exits(0).says("3 blocked");
    assert!(!lab.messor("export out --wacz c.wacz --complete").exits(0).out.contains("blocked"));
    lab.messor("erase out *.a.test --yes").exits(0);
    assert_eq!(lab.stored(), [""; 0]);
}

#[test]
fn digest_outlasts_its_nonces_and_needs_a_sound_certificate() {
    let lab = Lab::with(Web::start_tls(Certificate::Trusted, Protocol::Tls13));
    let (hash, asked) = (
        |text: String| Sha256::digest(text).iter().map(|byte| format!("{byte:02x}")).collect::<String>(),
        AtomicUsize::new(0),
    );
    lab.route_with("a.test/*", move |request| {
        let given = request.header("authorization").unwrap_or_default();
        let field = |name: &str| {
            given.split([' ', ',']).find_map(|it| it.strip_prefix(name)).unwrap_or_default().trim_matches('"')
        };
        let nonce = asked.fetch_add(1, Ordering::Relaxed) / 4;
        let (own, call) = (hash("lib:r:sesame-77".into()), hash(format!("GET:{}", request.path)));
        match hash(format!("{own}:{nonce}:{}:{}:auth:{call}", field("nc="), field("cnonce=")))
            == field("response=")
        {
            true => Reply::html(prose(&request.path) + &links((0..5).map(|n| format!("/p{n}?x=1")))),
            false => Reply::status(401).header(
                "WWW-Authenticate",
                format!(r#"Digest realm="r", qop="auth", algorithm=SHA-256, nonce="{nonce}""#),
            ),
        }
    });
    lab.write("secrets.toml", PASSWORD);
    lab.write("ca.pem", &ca_pem());
    lab.try_crawl("https://a.test/ --secrets secrets.toml --out untrusted")
        .exits(1)
        .says("no secret is sent");
    assert!(lab.web.log().iter().all(|request| request.header("authorization").is_none()));
    lab.crawl("https://a.test/ --secrets secrets.toml --ca-file ca.pem");
    (0..5).for_each(|n| assert_eq!(lab.why(&format!("https://a.test/p{n}?x=1"))["status"], 200));
}

#[test]
fn access_that_lapses_is_a_gap_and_is_taken_up_again() {
    let form = || Reply::html("<form method=post><input name=u><input type=password name=p></form>");
    for way in ["in place", "redirect", "401"] {
        let (lab, is_renewed, asked) = (Lab::new(), Arc::new(AtomicBool::new(false)), AtomicUsize::new(0));
        let renewed = is_renewed.clone();
        lab.route_with("a.test/*", move |request| match &*request.path {
            "/robots.txt" | "/sitemap.xml" => Reply::status(404),
            path if path.starts_with("/door") && !renewed.load(Ordering::Relaxed) => form(),
            path if has_cookie(request, "sesame")
                && (asked.fetch_add(1, Ordering::Relaxed) < 5 || renewed.load(Ordering::Relaxed)) =>
            {
                Reply::html(prose(path) + &links((0..40).map(|n| format!("/p{n}"))))
            }
            path if way == "redirect" => Reply::redirect(format!("/door?next={path}")),
            _ if way == "401" => Reply::status(401),
            _ => form(),
        });
        lab.write("cookies.txt", COOKIES);
        lab.crawl("http://a.test/ --cookies cookies.txt");
        assert!(lab.stored().len() <= 2 + 5 + 2, "{way}: {:?}", lab.stored());
        assert!(lab.gap("login")["urls"].parse::<u8>().unwrap() >= 36, "{way}");
        is_renewed.store(true, Ordering::Relaxed);
        lab.crawl("--retry-failed");
        let missing = (0..40).filter(|n| lab.why(&format!("a.test/p{n}"))["status"] != 200);
        assert_eq!(missing.count(), 0, "{way}");
    }
}

#[test]
fn links_with_the_session_are_followed_and_a_log_out_never_is() {
    let lab = Lab::new();
    lab.page("a.test/", "<a href=/q1>Log ud</a><a href=/story?t=sesame-77>Read</a>");
    lab.page("a.test/story?t=sesame-77", "full story");
    lab.write("cookies.txt", COOKIES);
    lab.crawl("http://a.test/ --cookies cookies.txt");
    lab.crawl("--continue");
    lab.assert_asked("a.test/ a.test/story?t=sesame-77");
    assert!(lab.holders("out", "sesame-77").is_empty() && !lab.holders("out", "full story").is_empty());
}

#[test]
fn a_public_pages_cookie_closes_nothing_and_no_spelling_of_a_password_is_stored() {
    let lab = Lab::new();
    lab.route_with("a.test/in/", |request| match request.header("authorization") {
        Some(_) => Reply::html("<a href=/one>sesame&amp;77 sesame%2677</a>"),
        None => Reply::status(401).header("WWW-Authenticate", "Basic realm=r"),
    });
    lab.route("a.test/one", Reply::html("<a href=/two>x</a>").header("Set-Cookie", "visitor=1"));
    lab.page("a.test/two", "public");
    lab.write("secrets.toml", &format!("{}\nplain-http = true", PASSWORD.replace("sesame-77", "sesame&77")));
    lab.crawl("http://a.test/in/ --scope site --secrets secrets.toml");
    assert!(has_cookie(&lab.requests("a.test/two")[0], "visitor") && lab.holders("out", "sesame").is_empty());
    let is_closed = |place| lab.record("response", place).fields.get("Messor-Granted-Access").is_some();
    assert_eq!(["a.test/in/", "a.test/two"].map(is_closed), [true, false]);
}

#[test]
fn a_scripts_requests_have_the_cookies_too() {
    let lab = Lab::new();
    lab.page("a.test/", "<script>fetch('/api/' + 6 * 7)</script>");
    lab.route_with("a.test/api/42", |request| {
        Reply::text(if has_cookie(request, "sesame-77") { "full" } else { "teaser" })
    });
    lab.write("cookies.txt", COOKIES);
    lab.crawl("http://a.test/ --cookies cookies.txt --browser always --page-text");
    assert!(
        lab.record("response", "a.test/api/42").text().ends_with("full")
            && lab.holders("out", "sesame-77").is_empty()
    );
    assert!(lab.record("resource", "a.test/").fields.get("Messor-Granted-Access").is_some());
}

#[test]
fn a_mistake_in_a_file_of_secrets_is_placed_and_not_quoted() {
    let lab = Lab::new();
    lab.write("secrets.toml", &PASSWORD.replace("'sesame-77'", "sesame-77"));
    for option in ["--secrets", "--cookies"] {
        let ran = lab
            .try_crawl(&format!("http://a.test/ {option} secrets.toml"))
            .exits(2)
            .complains("secrets.toml");
        assert!(ran.err.contains("line") && !ran.err.contains("sesame") && !lab.path("out").exists());
    }
}

#[test]
fn an_imported_cookie_does_not_let_a_passwords_session_go_without_tls() {
    let (lab, plain) = (Lab::with(Web::start_tls(Certificate::Trusted, Protocol::Tls13)), Web::start());
    let link = format!("<a href={}>x</a>", plain.url("a.test", "/plain"));
    lab.route_with("a.test/", move |request| match request.header("authorization") {
        Some(_) => Reply::html(link.clone()).header("Set-Cookie", "session=earned-1234"),
        None => Reply::status(401).header("WWW-Authenticate", "Basic realm=r"),
    });
    lab.write("secrets.toml", PASSWORD);
    lab.write("cookies.txt", "a.test\tFALSE\t/\tFALSE\t0\tgiven\t1");
    lab.write("ca.pem", &ca_pem());
    lab.crawl("https://a.test/ --secrets secrets.toml --cookies cookies.txt --ca-file ca.pem");
    let asked = plain.log().into_iter().find(|request| request.path == "/plain").unwrap();
    assert_eq!(asked.header("cookie"), Some("given=1"));
}
