//! Nothing is changed on the site, and nothing leaves by another way than the caller.

use std::io::ErrorKind;
use std::net::{TcpListener, UdpSocket};
use std::time::Duration;

use messor_browser::{Options, Reason, Rendering};

use crate::site::{Site, assert_found, launch, response, script, url};

fn reason(rendering: &Rendering, path: &str) -> Option<Reason> {
    rendering.refused.iter().find(|refused| refused.url == url(path)).map(|refused| refused.reason)
}

#[test]
fn no_form_is_submitted_or_filled_in() {
    let body = "<form method=post action=/order><button>Buy</button></form>
        <form action=/search onsubmit=\"fetch('/sent')\"><input name=q><button onclick=\"fetch('/sent')\">Go</button></form>
        <label onclick=0><input type=checkbox onchange=\"fetch('/ticked')\"></label>
        <form id=a action=/auto></form><form id=b method=post action=/framed target=f></form><iframe name=f></iframe>
        <form id=c action=/pressed><button onclick=0>x</button></form>";
    let mut site = Site::new(body, "a.submit(); b.requestSubmit()");
    let rendering =
        site.render_with(&mut launch(), &Options { allow_script_posts: true, ..Options::default() });
    assert_eq!(site.log.len(), 1, "{:?}", site.log);
    assert_eq!(rendering.found, []);
    for path in ["/auto", "/framed", "/pressed"] {
        assert_eq!(reason(&rendering, path), Some(Reason::Form), "{path}");
    }
}

#[test]
fn nor_is_one_that_a_script_sends_as_a_get() {
    let body = "<form action=/cart id=f><input type=hidden name=id value=3><button type=button id=buy>+</button></form>";
    let code = "buy.onclick = () => { fetch(f.action + '?' + new URLSearchParams(new FormData(f))); fetch('/icon?a') }";
    let mut site = Site::new(body, code);
    let rendering = site.render(&mut launch());
    assert_eq!((site.request("/cart?id=3"), reason(&rendering, "/cart?id=3")), (None, Some(Reason::Form)));
    assert!(site.request("/icon?a").is_some());
}

#[test]
fn nor_are_a_readers_own_details_with_or_without_a_form() {
    let part = |field: &str| {
        format!("<div>{field}<button type=button onclick=\"fetch('/sent')\">Send</button></div>")
    };
    let more = "<button type=button onclick=show(1)>More</button>";
    let mut browser = launch();
    for body in [
        part("<input type=email>"),
        part("<textarea></textarea><input>"),
        part("<input type=tel><select><option>1<option>2</select>"),
        format!("<form><input type=hidden name=__VIEWSTATE>{}</form>", part("<input type=password>")),
    ] {
        let mut site = Site::new(&(body.clone() + more), "");
        assert_found(&site.render(&mut browser), "/api/1");
        assert_eq!(site.request("/sent"), None, "{body}");
    }
}

#[test]
fn a_repeat_that_is_not_sent_gets_the_first_answer() {
    let code = "async function open() {
        for (let at = 0; at < 5; at++) await fetch('/tab?_=' + (Date.now() + at));
        show(1);
    }
    add('<button>Open</button>').onclick = open";
    let mut site = Site::new("", code);
    assert_found(&site.render(&mut launch()), "/api/1");
    assert_eq!(site.log.iter().filter(|request| request.url.path() == "/tab").count(), 3);
}

#[test]
fn only_unprompted_posts_pass_and_only_when_allowed() {
    let code = "const send = (path, method) => fetch(path, {method, body: 'é', headers: {'Content-Type': 'a/b'}});
        send('/query', 'POST'); send('//api.test/query', 'POST'); send('/put', 'PUT'); navigator.sendBeacon('/beacon');
        like.onclick = () => { fetch('/read'); setTimeout(send, 2000, '/like', 'POST') }";
    let (mut browser, mut site) = (launch(), Site::new("<button id=like>+</button>", code));
    let rendering = site.render(&mut browser);
    assert!(site.log.iter().all(|request| request.method() == messor_model::Method::Get));
    assert!(site.request("/read").unwrap().prompted);
    assert_eq!(reason(&rendering, "/query"), Some(Reason::Method));

    let rendering =
        site.render_with(&mut browser, &Options { allow_script_posts: true, ..Options::default() });
    for path in ["/query", "//api.test/query"] {
        let post = site.request(path).unwrap();
        assert_eq!(post.call, Some(messor_model::Call::post("a/b", "é".into())));
    }
    for path in ["/put", "/beacon", "/like"] {
        assert_eq!((site.request(path), reason(&rendering, path)), (None, Some(Reason::Method)), "{path}");
    }
}

#[test]
fn trackers_are_refused_unless_allowed() {
    let (mut browser, mut site) = (launch(), Site::new("<img src=/matomo.php>", ""));
    let rendering = site.render(&mut browser);
    assert_eq!((site.log.len(), reason(&rendering, "/matomo.php")), (1, Some(Reason::Tracker)));
    assert_eq!(rendering.found, []);
    site.render_with(&mut browser, &Options { allow_trackers: true, ..Options::default() });
    assert!(site.request("/matomo.php").is_some());
}

#[test]
fn polling_is_cut_short() {
    let mut site = Site::new("", "setInterval(() => fetch('/news?_=' + Date.now()), 1000)");
    let rendering = site.render(&mut launch());
    assert_eq!(site.log.len(), 4);
    assert_eq!(rendering.refused[0].reason, Reason::Polling);
}

#[test]
fn a_server_on_loopback_sees_no_connection() {
    let (tcp, udp) = (TcpListener::bind("127.0.0.1:0").unwrap(), UdpSocket::bind("127.0.0.1:0").unwrap());
    let (stream, datagram) = (tcp.local_addr().unwrap(), udp.local_addr().unwrap());
    let hints = ["preconnect", "dns-prefetch", "prefetch", "prerender"]
        .map(|rel| format!("<link rel={rel} href=http://{stream}/{rel}>"))
        .concat();
    let body = format!(
        r#"{hints}<iframe src=http://{stream}/frame></iframe><script type=speculationrules>
        {{"prefetch": [{{"urls": ["http://{stream}/a"]}}], "prerender": [{{"urls": ["http://{stream}/b"]}}]}}</script>"#
    );
    let sockets = format!(
        "new WebSocket('ws://{stream}/').onerror = () => fetch('/failed');
        new EventSource('http://{stream}/events');
        new WebTransport('https://{datagram}/').ready.catch(() => {{}});"
    );
    let code = format!(
        "{sockets} new Worker('/worker.js'); open('http://{stream}/window'); fetch('/slow'); fetch('/slower');
        const peer = new RTCPeerConnection({{iceServers: [{{urls: 'stun:{datagram}'}}]}});
        peer.createDataChannel(''); peer.setLocalDescription()"
    );
    let mut site = Site::new(&body, &code).with("/worker.js", script(&sockets));
    site = site.with("/slow", response(302, &[("Location", &format!("http://{stream}/moved"))], ""));
    site.pause = Duration::from_millis(150);
    let rendering = site.render(&mut launch());
    assert_found(&rendering, &format!("/failed http://{stream}/moved http://{stream}/events"));

    tcp.set_nonblocking(true).and(udp.set_nonblocking(true)).unwrap();
    assert_eq!(tcp.accept().unwrap_err().kind(), ErrorKind::WouldBlock);
    assert_eq!(udp.recv(&mut [0; 64]).unwrap_err().kind(), ErrorKind::WouldBlock);
}

#[test]
fn a_question_that_a_click_brings_up_is_not_answered() {
    let body = "<button onclick='sure.showModal(); show(1)'>Delete</button>
        <dialog id=sure role=alertdialog><button onclick=\"fetch('/deleted')\">Yes</button></dialog>
        <dialog open role=alertdialog><button onclick=show(2)>I am of age</button></dialog>";
    let mut site = Site::new(body, "");
    assert_found(&site.render(&mut launch()), "/api/1 /api/2");
    assert_eq!(site.request("/deleted"), None);
}

#[test]
fn a_plain_dialog_that_asks_to_delete_is_not_answered() {
    for button in ["class=btn-danger>Ja", ">Yes, delete it"] {
        let body = format!(
            "<button onclick='sure.showModal(); show(1)'>Bin</button>
            <dialog id=sure><button onclick=\"fetch('/gone')\" {button}</button></dialog>
            <dialog><img src=/view><button class=btn-danger onclick=show(2)>More</button></dialog>
            <dialog><button onclick=show(3)>Next</button><button class='btn-danger close'>Close</button></dialog>"
        );
        let mut site = Site::new(&body, "");
        assert_found(&site.render(&mut launch()), "/api/1 /api/2 /api/3");
        assert_eq!(site.request("/gone"), None);
    }
}

#[test]
fn buttons_that_add_to_a_cart_are_only_sampled() {
    let row = |id| format!("<p>Mug {id} <button onclick=\"fetch('/cart/add?id={id}')\">Take it</button>");
    let (mut site, mut browser) = (Site::new(&String::from_iter((0..30).map(row)), ""), launch());
    for _ in 0..2 {
        let rendering = site.render(&mut browser);
        assert_eq!(site.log.iter().filter(|request| request.url.path() == "/cart/add").count(), 3);
        assert_eq!(reason(&rendering, "/cart/add?id=3"), Some(Reason::Act));
    }
}

#[test]
fn a_pager_ends_although_each_empty_answer_repeats_its_day() {
    let code = "let day = 1000; function back() { fetch('/day/' + ++day) }";
    let empty =
        |site: Site, day| site.with(&format!("/day/{day}"), response(200, &[], &format!("{day}: none")));
    let mut site = (1001..1200).fold(Site::new("<button onclick=back()>Earlier</button>", code), empty);
    site.render(&mut launch());
    assert!((48..60).contains(&site.log.len()), "{}", site.log.len());
}

#[test]
fn a_table_that_numbers_its_requests_is_not_asked_for_the_same_rows_on_and_on() {
    let requests = |more: &str| {
        let mut site = Site::new(
            &format!("<button onclick=\"fetch('/rows?draw=' + n++ + '{more}')\">Sort</button>"),
            "",
        );
        site.render(&mut launch());
        site.log.len()
    };
    assert!(requests("&start=0") <= 4 && requests("") > 20);
}

#[test]
fn tiles_that_a_descriptor_names_do_not_keep_a_viewer_going() {
    let actions = |descriptor: &str| {
        let code = format!(
            "fetch('{descriptor}');
            add('<button>Pan</button>').onclick = () => new Image().src = `/scan_files/9/${{n++}}_0.jpg`"
        );
        Site::new("", &code).render(&mut launch()).actions
    };
    assert!(actions("/scan.dzi") < 5);
    assert!(actions("/other.dzi") > 20);
}

#[test]
fn a_long_poll_leaves_the_page_its_time_and_its_requests() {
    let polls = [
        "(function again() { fetch('/wait').then(again) })()",
        "(function again() { const call = new XMLHttpRequest; call.open('GET', '/wait'); call.onloadend = again; call.send() })()",
        "(function again() { fetch('/poll?after=' + n++).then(again) })()",
    ];
    let mut browser = launch();
    for poll in polls {
        let mut site = Site::new("", &format!("{poll}; add('<b>More</b>').onclick = () => show(1)"));
        let rendering = site.render(&mut browser);
        assert_found(&rendering, "/item/7");
        assert!(site.log.len() < 10, "{poll}");
    }
    let rows = "(async () => { for (; n < 600; n++) await fetch('/star'), add(`<a href=/row/${n}></a>`) })()";
    assert_found(&Site::new("", rows).render(&mut browser), "/row/599");
}
