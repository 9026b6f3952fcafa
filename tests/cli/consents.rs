//! What an answer to a gate does for a site's other pages, and what is said of those that need more than a click.

use messor_testweb::{Reply, Request};

use crate::browser::script;
use crate::lab::{Lab, links, prose, words};

const STORIES: [&str; 3] = ["/story/1", "/story/2", "/story/3"];
const BANNER: &str = "<div id=ask style='position: fixed; inset: 0'><button id=yes>Ja</button></div>";

fn has_consent(request: &Request) -> bool {
    request.header("cookie").is_some_and(|all| all.contains("consent=1"))
}

/// Each page has what `more` gives after its text.
fn site(more: impl Fn(&Request) -> String + Send + Sync + 'static) -> Lab {
    let lab = Lab::new();
    lab.route_with("a.test/*", move |request| match request.path.as_str() {
        path if path == "/" || STORIES.contains(&path) => {
            Reply::html(words(path, 200) + &links(STORIES) + &more(request))
        }
        path if path.starts_with("/film") => Reply::html(prose(path)),
        _ => Reply::status(404),
    });
    lab
}

fn banner() -> String {
    BANNER.to_owned() + &script("yes.onclick = () => { document.cookie = 'consent=1; path=/'; ask.remove() }")
}

#[test]
fn pages_from_before_an_answer_are_fetched_again_only_if_the_server_heeds_it() {
    let lab = site(|request| match has_consent(request) {
        true => links([format!("/film{}", request.path)]),
        false => banner(),
    });
    lab.crawl("http://a.test/ --browser auto");
    for story in STORIES {
        lab.assert_outcome(&format!("a.test/film{story}"), "archived");
    }
    let lab = site(|_| banner());
    lab.crawl("http://a.test/ --browser auto");
    assert_eq!(STORIES.map(|story| lab.requests(&format!("a.test{story}")).len()), [1; 3]);
}

#[test]
fn a_script_sees_the_consent_that_a_link_has_given() {
    let lab = site(|request| match request.path.as_str() {
        "/" => "<a href=/consent?accept=1>Ja</a>".into(),
        _ => script("document.cookie.includes('consent=1') && fetch(at('film') + location.pathname)"),
    });
    lab.route("a.test/consent?accept=1", Reply::redirect("/").header("Set-Cookie", "consent=1; Path=/"));
    lab.crawl("http://a.test/ --browser always");
    lab.assert_outcome("a.test/film/story/3", "archived");
}

#[test]
fn a_placeholder_within_the_text_may_set_a_cookie_and_reload() {
    let lab = site(|request| match has_consent(request) {
        true => links([format!("/film{}", request.path)]),
        false => {
            links((0..9).map(|n| format!("/other/{n}")))
                + "<p><button onclick=\"document.cookie = 'film_consent=1; path=/'; location.reload()\">Play</button>"
        }
    });
    lab.crawl("http://a.test/ --browser auto");
    lab.assert_outcome("a.test/film/story/2", "archived");
}

#[test]
fn two_gates_in_a_row_are_passed() {
    let lab = Lab::new();
    lab.route_with("a.test/", |request| {
        let cookies = request.header("cookie").unwrap_or_default();
        Reply::html(match ["consent", "adult"].into_iter().find(|name| !cookies.contains(name)) {
            Some(name) => format!("<button id={name} onclick=\"document.cookie = '{name}=1'; location.reload()\">{name}</button>"),
            None => prose("home") + &links(["/beers"]),
        })
    });
    lab.crawl("http://a.test/ --browser auto");
    assert_eq!(lab.requests("a.test/beers").len(), 1);
}

#[test]
fn a_dialog_that_covers_a_page_and_wants_a_field_filled_in_is_a_gap() {
    let lab = site(|_| BANNER.replace("<button", "<input name=year><button") + &script(""));
    lab.crawl("http://a.test/ --browser auto");
    assert_eq!(lab.gap("gate")["urls"], "1");
}

#[test]
fn a_page_whose_content_takes_a_post_is_a_gap_with_its_option() {
    for (markup, option) in [
        ("<form method=post><button name=page value=2>2</button></form>".into(), "--allow-paging-posts"),
        (script("fetch(at('search'), { method: 'POST', body: '{}' })"), "--allow-script-posts"),
    ] {
        let lab = Lab::new();
        lab.page("a.test/", &markup);
        lab.crawl("http://a.test/ --browser auto");
        assert!(lab.gap("form")["remedy"].ends_with(option), "{markup}");
    }
}
