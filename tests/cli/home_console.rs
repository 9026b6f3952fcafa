//! A home's console: in Chromium behind nginx with TLS, and through its API.

use serde_json::json;

use crate::console::{announced, ask, suggest};
use crate::home::{Service, import, make_home};
use crate::lab::{Lab, Running};
use crate::tab::Tab;

const PASSWORD: &str = "correct-horse-battery";

/// Serves the console under a path of its own, and gives that URL.
fn behind_nginx<'a>(lab: &'a Lab, console: &str) -> (Running<'a>, String) {
    let site = format!(
        "; location /messor/ {{ proxy_pass {}; proxy_set_header Host $http_host; }}",
        console.split('?').next().unwrap()
    );
    let (nginx, port) = crate::real_servers::nginx(lab, &site);
    (nginx, format!("https://archive.localhost:{port}/messor/"))
}

fn double_click(tab: &mut Tab, label: &str) {
    let find =
        format!("[...document.querySelectorAll('button')].find(each => each.innerText == {})", json!(label));
    tab.until(&format!("Boolean({find})"));
    let middle = tab.value_of(&format!(
        "(box => [box.x + box.width / 2, box.y + box.height / 2])({find}.getBoundingClientRect())"
    ));
    for count in [1, 2] {
        for kind in ["mousePressed", "mouseReleased"] {
            tab.call("Input.dispatchMouseEvent", json!({ "type": kind, "x": middle[0], "y": middle[1], "button": "left", "clickCount": count }));
        }
        tab.until("document.querySelectorAll('tr').length == 2");
    }
}

#[test]
fn a_curator_works_in_a_browser_behind_a_tls_proxy() {
    let lab = Lab::new();
    make_home(&lab, "console-host = 'archive.localhost'");
    ["xn--blbr-roah.test", "first.test", "second.test"].iter().for_each(|host| lab.site(host, 30));
    let service = Service::start(&lab);
    let public = announced(&service.process, "Suggestions: ");
    for fields in ["url=first.test/&note=one", "url=second.test/", "url=first.test/&note=<b>two"] {
        assert_eq!(suggest(&public, &lab.with_port(fields)).0, 200);
    }
    // The printed address, clicked in another site's page.
    let mut tab = Tab::open(&format!("data:text/html,<a href='{}'>Open</a>", service.url));
    tab.press("Open");
    tab.press("Users");
    tab.sees("None yet");
    tab.enter("Name", "Maps");
    tab.until("(document.querySelector('select').value = 'admin', true)");
    tab.enter("Password", PASSWORD);
    tab.press("Save");
    tab.sees("Sign in to messor");

    let (_nginx, url) = behind_nginx(&lab, &service.url);
    tab.go(&url);
    tab.until("location.protocol == 'https:'");
    tab.enter("Name", "maps");
    tab.enter("Password", PASSWORD);
    tab.press("Sign in");
    tab.sees("Maps, admin");
    assert_eq!(tab.call("Network.getCookies", json!({}))["cookies"][0]["secure"], true);
    tab.press("Targets");
    tab.press("Add a target");
    tab.enter("URL", &lab.with_port("http://blåbær.test/"));
    tab.enter("Frequency", "every week");
    tab.until("(document.querySelector('[type=checkbox]').click(), true)");
    tab.press("Add");
    tab.sees("blåbær.test");
    tab.press("Try a few pages");
    tab.sees("a quota was reached");
    assert!(lab.list("home/collections").is_empty());
    tab.press("Save");
    tab.sees("Nothing has changed");
    tab.press("Harvest now");
    tab.sees("31 captures");
    tab.sees("asked for a harvest");
    let replay = tab.value_of("document.querySelector('td a[target]').href");

    tab.press("Suggestions 2");
    tab.sees("<b>two");
    double_click(&mut tab, "Accept");
    tab.press("Targets");
    tab.sees("first.test");
    assert!(!lab.messor("register home list --json").says("one\\n<b>two").out.contains("second.test"));

    tab.press("Owners");
    tab.enter("Site", "blåbær.test");
    tab.enter("Least pause", "30s");
    tab.enter("Who asked", "its webmaster");
    tab.press("Record it");
    tab.sees("Lift");
    assert!(lab.read("home/owner-requests.jsonl").contains(r#""asked_by":"its webmaster","by":"Maps""#));
    tab.call(
        "Emulation.setDeviceMetricsOverride",
        json!({ "width": 380, "height": 700, "deviceScaleFactor": 1, "mobile": false }),
    );
    tab.until(
        "[...document.querySelectorAll('html, section')].every(each => each.scrollWidth <= each.clientWidth)",
    );
    tab.press("Overview");
    tab.press("weekly");
    tab.until("location.pathname.endsWith('/c/weekly/')");
    tab.press("Sites");
    tab.press("blåbær.test");
    tab.sees("Slowed to 30 s at its owner's request");
    tab.press("Lift");
    tab.until("!document.body.innerText.includes('Slowed to 30')");

    tab.go(replay.as_str().unwrap());
    tab.until("document.querySelector('iframe') != null");
    tab.go(&url);
    tab.sees("Maps, admin");
    tab.press("Sign out");
    tab.sees("Sign in to messor");
}

#[test]
fn each_role_may_do_its_part_and_no_more() {
    let lab = Lab::new();
    make_home(&lab, "");
    lab.site("a.test", 1);
    import(&lab, "URL\nhttp://a.test/\n");
    let service = Service::start(&lab);
    service.await_outcome(1);
    let tokens = ["viewer", "curator", "admin"].map(|role| {
        service.send(
            "POST /api/users",
            &json!({ "name": role, "role": role, "password": PASSWORD }).to_string(),
        );
        lab.messor(&format!("users home token {role}")).out.trim().to_owned()
    });
    let first_token = service.url.split_once("token=").unwrap().1;
    let requests = [
        ("GET /api/targets", "", 0),
        ("GET /metrics", "", 0),
        ("GET /c/once/api/sites", "", 0),
        ("PATCH /api/targets/1", r#"{"title": "A"}"#, 1),
        ("POST /api/register.csv", "URL,Active\nb.test,no\n", 1),
        ("POST /c/once/api/actions", r#"{"action": "block", "site": "c.test", "owner": true}"#, 1),
        ("GET /api/users", "", 2),
        ("POST /api/users/viewer/token", "", 2),
    ];
    for (request, body, least) in requests {
        assert_eq!(
            [service.ask_as("", request, body).0, service.ask_as(first_token, request, body).0],
            [401; 2],
            "{request}"
        );
        for (role, token) in tokens.iter().enumerate() {
            assert_eq!(
                service.ask_as(token, request, body).0,
                if role >= least { 200 } else { 403 },
                "{request} as {role}"
            );
        }
    }
    assert!(service.ask_as(&tokens[1], "GET /api/targets/1", "").1.contains(r#""by":"curator""#));
    assert_eq!(service.ask_as(&tokens[1], "GET /c/..%2Fcollections%2Fonce/api/sites", "").0, 404);
    assert_eq!(service.ask_as(&tokens[2], "DELETE /api/users/admin", "").0, 400);
    lab.messor("users home remove curator").exits(0);
    assert_eq!(service.ask_as(&tokens[1], "GET /api/targets", "").0, 401);

    let sign_in = |password: &str, more: &str| {
        ask(
            &service.url,
            &format!("POST /sign-in\nContent-Type: application/x-www-form-urlencoded{more}"),
            &format!("name=admin&password={password}"),
        )
        .0
    };
    assert_eq!([sign_in(PASSWORD, ""), sign_in(PASSWORD, "\nOrigin: http://other.test")], [303, 403]);
    (0..10).for_each(|_| assert_eq!(sign_in("wrong", ""), 403));
    assert_eq!(sign_in(PASSWORD, ""), 429);
}
