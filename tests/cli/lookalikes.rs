//! Ordinary pages that show one sign of an action.

use messor_testweb::{Reply, Request};

use crate::lab::{Lab, prose};

const ITEMS: usize = 60;

/// Harvests a list whose links have one label, and tells how many of them were followed.
fn followed(link: &str, frame: &'static str, answer: fn(usize) -> Reply) -> usize {
    let (lab, address) = (Lab::new(), link.split('\'').nth(1).unwrap());
    let items = Vec::from_iter((0..ITEMS).map(|n| address.replace('N', &n.to_string())));
    let list = String::from_iter((0..ITEMS).map(|n| link.replace('N', &n.to_string())));
    let known = items.clone();
    lab.route_with("a.test/*", move |request: &Request| {
        match known.iter().position(|item| *item == request.path) {
            Some(n) => answer(n),
            None if request.path == "/" => {
                Reply::html(format!("{}<a href=/list>List</a>{frame}", prose("home")))
            }
            None if request.path == "/list" => Reply::html(format!("{list}<a href=/none>Help</a>{frame}")),
            None if request.path == "/none" => Reply::html("Not published"),
            None => Reply::status(404),
        }
    });
    lab.crawl("http://a.test/");
    items.iter().filter(|item| !lab.requests(&format!("a.test{item}")).is_empty()).count()
}

fn figures(n: usize) -> String {
    format!("<p>Born {}<p>Height {}", 1900 + n * 37 % 97, 100 + n * 53 % 89)
}

#[test]
fn a_cookie_with_what_was_seen_or_a_token_is_no_act() {
    let link = "<a href='/person/N'>Details</a>";
    let seen = |n| Reply::html(figures(n)).header("Set-Cookie", format!("recently_viewed={n}"));
    let token = |n| Reply::html(figures(n)).header("Set-Cookie", format!("xsrf=a{n}f"));
    let kept = |n| Reply::html("Kept").header("Set-Cookie", format!("merkliste={n}"));
    assert_eq!([seen, token].map(|answer: fn(usize) -> Reply| followed(link, "", answer)), [ITEMS; 2]);
    assert!(followed(link, "", kept) < 8);
}

#[test]
fn a_command_is_only_sampled_whatever_it_shows() {
    let cart = |n| Reply::html(format!("<h1>Your cart</h1><p>Total {}", 1000 + n * 37 % 97));
    assert!(followed("<a href='/addItemToCart.do?item=N'>Buy</a>", "", cart) < 8);
    assert_eq!(followed("<a href='/showItem.do?item=N'>Show</a>", "", cart), ITEMS);
}

#[test]
fn a_login_box_on_each_page_makes_no_login_of_a_quote() {
    const BOX: &str = "<form method=post><input type=password><button>Go</button></form>";
    let answer = |n| Reply::html(figures(n) + BOX);
    assert_eq!(followed("<a href='/quote?symbol=N'>View</a>", BOX, answer), ITEMS);
}

#[test]
fn a_download_or_a_translation_that_is_missing_for_the_first_items_is_tried_for_all() {
    fn file_or(n: usize, elsewhere: &str) -> Reply {
        if n > 9 && n.is_multiple_of(3) {
            Reply::bytes("application/pdf", prose(&n.to_string()))
        } else {
            Reply::redirect(elsewhere)
        }
    }
    assert_eq!(
        followed("<a rel=nofollow href='/minutes?id=N'>Minutes</a>", "", |n| file_or(n, "/none")),
        ITEMS
    );
    assert_eq!(
        followed("<a rel=nofollow href='/download/N'>Minutes</a>", "", |n| file_or(n, "/list")),
        ITEMS
    );
    assert_eq!(followed("<a href='/list?language=cN'>Cymraeg</a>", "", |n| file_or(n, "/list")), ITEMS);
}
