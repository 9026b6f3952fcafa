//! Harvests with Chromium. What the browser explores is tested in its own crate; these test its place in
//! a harvest. Every URL here is computed, so that plain extraction cannot find it.

use messor_testweb::{Reply, Script};

use crate::lab::{Lab, links, ms, shortest_gap};

pub(crate) fn script(code: &str) -> String {
    format!("<script>const at = (...p) => [, ...p].join(String.fromCharCode(47)); {code}</script>")
}

/// Each answer names the next request, so the page gets no further until it has that answer.
fn chain(lab: &Lab, steps: usize) {
    let code = "(async () => { for (let n = 1; n; ) n = await (await fetch(at('step', n))).json() })()";
    lab.page("a.test/", &script(code));
    for step in 1..=steps {
        let next = if step < steps { step + 1 } else { 0 };
        lab.serve(&format!("a.test/step/{step}"), "application/json", &next.to_string());
    }
}

#[test]
fn requests_go_through_the_harvest_once_and_at_its_pace() {
    let lab = Lab::new();
    chain(&lab, 3);
    lab.crawl("http://a.test/ --browser auto --delay 200ms")
        .says("The browser explored 1 page and found 3 more URLs");
    lab.assert_asked("a.test/ a.test/step/1 a.test/step/2 a.test/step/3");
    assert!(shortest_gap(lab.web.log()) >= ms(200));
    lab.assert_whole(4);
    assert_eq!(lab.why("a.test/step/3")["found_by_browser"], "request");
    assert!(lab.logged("a.test/step/3")[11].contains("browser:request"));
}

#[test]
fn a_page_is_rendered_again_rather_than_held_through_a_long_wait() {
    let lab = Lab::new();
    chain(&lab, 2);
    let busy = Reply::status(429).header("Retry-After", "27");
    lab.in_turn("a.test/step/1", [busy, Reply::bytes("application/json", "2")]);
    lab.crawl("http://a.test/ --browser always");
    lab.assert_outcome("a.test/step/2", "archived");
    assert!(lab.log().iter().any(|line| line[3].starts_with("render:") && line[11].contains("renders:2")));
}

#[test]
fn the_rules_of_the_harvest_hold_for_scripts() {
    let lab = Lab::new();
    lab.serve("a.test/robots.txt", "text/plain", "User-agent: *\nDisallow: /private");
    let code = "for (const p of ['private', 'excluded', 'open']) fetch(at(p, 1));
        fetch(at('like', 1), {method: 'POST'});
        fetch('http:' + at('', [127, 0, 0, 2].join('.') + ':' + location.port, 'inner'), {mode: 'no-cors'})";
    lab.page("a.test/", &script(code));
    lab.crawl("http://a.test/ --browser auto --exclude excluded");
    lab.assert_asked("a.test/ a.test/open/1");
    lab.assert_outcome("a.test/private/1", "robots");
    lab.assert_outcome("a.test/excluded/1", "excluded");
    lab.assert_outcome(&format!("127.0.0.2:{}/inner", lab.web.port()), "address");
    assert!(lab.logged("a.test/like/1")[11].contains("refused:POST"));
}

#[test]
fn auto_keeps_rendering_only_the_template_that_pays() {
    let lab = Lab::new();
    let pages = |folder: &'static str| (0..12).map(move |n| format!("/{folder}/{n}"));
    lab.page("a.test/", &links(pages("plain").chain(pages("idle")).chain(pages("works"))));
    let fetching = script("fetch(at('api', location.pathname.split('/').pop() * 3))");
    let counting =
        script("fetch(at('count') + String.fromCharCode(63) + '_=' + Date.now() + location.pathname.length)");
    for (folder, markup) in [("plain", ""), ("idle", &counting), ("works", &fetching)] {
        pages(folder).for_each(|path| lab.page(&format!("a.test{path}"), markup));
    }
    lab.route_with("a.test/*", |request| match request.path.starts_with("/api/") {
        true => Reply::text(request.path.clone()),
        false => Reply::status(204),
    });
    lab.crawl("http://a.test/ --browser auto");
    assert_eq!(lab.asked().iter().filter(|place| place.contains("/api/")).count(), 12);
    let sampled = lab.count("rendered") - 12 - 3;
    let gap = lab.gap("browser");
    assert!((1..=2).contains(&sampled) && gap["urls"] == (9 - sampled).to_string(), "{gap:?}");
    lab.crawl(gap["remedy"].split_once("--out out ").unwrap().1);
    assert!(
        lab.count("rendered") >= 24 && !lab.read(&lab.harvest_file("reports/gaps.csv")).contains("browser")
    );
}

#[test]
fn auto_renders_the_few_pages_of_a_template_that_have_what_its_script_looks_for() {
    let lab = Lab::new();
    let code =
        "if (document.querySelector('.photos')) fetch(['', 'api', location.pathname.slice(3)].join('/'))";
    for (site, file) in [("a.test", "a.test/s.js"), ("b.test", "cdn.test/s.js")] {
        let tag = format!("<script src=http://{file}></script>");
        lab.serve(file, "text/javascript", code);
        lab.page(&format!("{site}/"), &(links((0..40).map(|n| format!("/p/{n}"))) + &tag));
        for n in 0..40 {
            let class = if [23, 37].contains(&n) { "photos" } else { "words" };
            lab.page(&format!("{site}/p/{n}"), &format!("<p class=\"{class}\">Story {n}</p>{tag}"));
            lab.serve(&format!("{site}/api/{n}"), "application/json", &format!("[{n}]"));
        }
    }
    lab.crawl("http://a.test/ http://b.test/ --browser auto --delay 20ms");
    for photos in ["a.test/api/23", "a.test/api/37", "b.test/api/23", "b.test/api/37"] {
        lab.assert_outcome(photos, "archived");
    }
    assert!(lab.log().iter().filter(|line| line[3].starts_with("render:")).count() < 20);
}

#[test]
fn a_route_is_rendered_although_its_host_answers_it_as_a_missing_page() {
    let lab = Lab::new();
    let shell = format!(
        "<body>{}",
        script(
            "const depth = location.pathname.split('/').filter(Boolean);
            if (depth.length < 3) document.body.appendChild(document.createElement('a')).href = at(...depth, 'in')"
        )
    );
    lab.serve("a.test/", "text/html", &shell);
    lab.route("a.test/*", Reply::status(404).header("Content-Type", "text/html").body(shell));
    lab.crawl("http://a.test/ --browser auto");
    lab.assert_asked("a.test/ a.test/in a.test/in/in a.test/in/in/in");
}

#[test]
fn a_call_that_adds_to_a_cart_is_not_repeated_for_the_page_that_it_gives() {
    let lab = Lab::new();
    lab.page("a.test/", &script("fetch(at('cart', 'add', 3 + 4), {headers: {'X-Requested-With': 'a'}})"));
    lab.page("a.test/cart/add/7", "");
    lab.crawl("http://a.test/ --browser auto");
    assert_eq!(lab.requests("a.test/cart/add/7").len(), 1);
}

#[test]
fn a_pending_render_survives_a_kill() {
    let lab = Lab::new();
    chain(&lab, 3);
    lab.route("a.test/step/2", Script::new());
    let crawl = lab.start_crawl("http://a.test/ --browser auto");
    crawl.until("the second step", || !lab.requests("a.test/step/2").is_empty());
    crawl.kill();
    chain(&lab, 3);
    lab.crawl("http://a.test/ --browser auto");
    lab.assert_whole(4);
    assert_eq!((lab.requests("a.test/step/1").len(), lab.count("rendered")), (1, 1));
}

#[test]
fn posts_screenshots_and_text_are_stored_on_request() {
    let lab = Lab::new();
    let code =
        "for (const page of [1, 2]) fetch(at('find'), {method: 'POST', body: new URLSearchParams({page})});
        document.write('Written' + 'ByScript')";
    lab.page("a.test/", &script(code));
    lab.serve("a.test/find", "application/json", "[]");
    lab.crawl("http://a.test/ --browser always --allow-script-posts --screenshots --page-text");
    lab.messor("verify out").exits(0);
    let records = lab.records();
    let has = |kind: &str, holds: &dyn Fn(&[u8]) -> bool| {
        records.iter().any(|record| record.kind == kind && holds(&record.block))
    };
    assert!(has("request", &|block| block.starts_with(b"POST /find") && block.ends_with(b"page=2")));
    assert!(has("resource", &|block| block.starts_with(b"\x89PNG")));
    assert!(has("resource", &|block| block.starts_with(b"WrittenByScript")));
    let index = lab.read(&lab.list("out/indexes")[0]);
    assert!(
        ["1", "2"].iter().all(|page| index.contains(&format!("/find?__wb_method=post&page={page} "))),
        "{index}"
    );
}

#[test]
fn without_chromium_auto_goes_on_and_always_is_refused() {
    let lab = Lab::new();
    chain(&lab, 1);
    lab.crawl_after("PATH=/nowhere", "http://a.test/ --browser always").exits(2).complains("Chromium");
    lab.crawl_after("PATH=/nowhere", "http://a.test/ --browser auto")
        .exits(0)
        .complains("Chromium is not installed");
    lab.assert_asked("a.test/");
}

#[test]
fn continuing_past_a_quota_renders_again_what_it_starved() {
    for (browser, quota) in [("always", 7), ("auto", 6)] {
        let lab = Lab::new();
        lab.links("a.test/", "/p/0 /p/1 /p/2");
        let script = "fetch(location.pathname.replace('p', 'data')).then(r => r.text()).then(t => new Image().src = t)";
        lab.serve("a.test/app.js", "text/javascript", script);
        for n in 0..3 {
            lab.page(
                &format!("a.test/p/{n}"),
                if n == 2 || quota == 7 { "<script src=/app.js></script>" } else { "" },
            );
            lab.serve(&format!("a.test/data/{n}"), "text/plain", &format!("{n}x"));
        }
        lab.crawl(&format!("http://a.test/ --browser {browser} --max-per-site {quota}"));
        assert!(lab.requests("a.test/data/2").is_empty());
        let renders = lab.count("rendered");
        lab.crawl(&format!("--continue --browser {browser}"));
        assert_eq!(lab.count("rendered"), renders);
        lab.crawl(&format!("--continue --browser {browser} --max-per-site none"));
        assert_eq!(lab.requests("a.test/p/2x").len(), 1, "{browser}");
    }
}

#[test]
fn a_scripts_request_keeps_its_method_and_headers_and_displaces_no_page() {
    let lab = Lab::new();
    let code = "const headers = {'X-Part': Math.random(), Authorization: 'Bearer 1'};
        fetch(at('short', 1), {method: 'HEAD'}); fetch(at('api', 1), {headers}); fetch(location.href, {headers})";
    let page = Reply::bytes("text/html", script(code));
    let part = || Reply::bytes("text/plain", "a part");
    lab.route_with("a.test/", move |asked| asked.header("x-part").map_or(page.clone(), |_| part()));
    lab.route_with("a.test/api/1", move |asked| {
        asked.header("x-part").map_or(Reply::status(400), |_| part())
    });
    lab.redirect("a.test/short/1", "/film");
    lab.route(
        "a.test/film",
        Script::new().send("HTTP/1.1 200 OK\r\nContent-Type: text/html\r\nContent-Length: 9000\r\n\r\n"),
    );
    lab.crawl("http://a.test/ --browser always");
    let methods = |place| lab.requests(place).into_iter().map(|asked| asked.method).collect::<Vec<_>>();
    assert_eq!([methods("a.test/short/1"), methods("a.test/film")], [["HEAD"], ["HEAD"]]);
    assert_eq!(lab.logged("a.test/api/1")[1], "200");
    assert!(lab.web.log().iter().all(|asked| asked.header("authorization").is_none()));
    let index = lab.read(&lab.list("out/indexes")[0]);
    let keys = |start: &str| index.lines().filter(|line| line.contains(start)).count();
    assert_eq!(
        [")/ ", ")/?__wb_method=get&", ")/api/1 ", ")/film?__wb_method=head "].map(keys),
        [1; 4],
        "{index}"
    );
    lab.messor("verify out").exits(0);
    lab.messor("check out").exits(0).says("1 sound");
    let why = lab.why("a.test/film");
    assert!(why["outcome"] == "archived" && why["reason"].as_str().unwrap().contains("HEAD"), "{why}");
    lab.assert_outcome("a.test/api/1", "archived");
}

#[test]
fn of_the_answers_at_one_url_only_one_is_filed_under_it() {
    let lab = Lab::new();
    let code = "for (const lang of ['en', 'pt']) fetch(at('words', 1), {headers: {'X-Lang': lang}});
        fetch(at('story', 1), {headers: {'X-Part': 'yes'}})";
    lab.page("a.test/", &script(code));
    lab.route_with("a.test/words/1", |asked| Reply::text(asked.header("x-lang").unwrap_or_default()));
    lab.page("a.test/story/1", "A story");
    lab.crawl("http://a.test/ --browser always");
    let index = lab.read(&lab.list("out/indexes")[0]);
    let keys = |start: &str| index.lines().filter(|line| line.contains(start)).count();
    assert_eq!([")/words/1 ", ")/words/1?", ")/story/1 ", ")/story/1?"].map(keys), [1; 4], "{index}");
    assert!(lab.requests("a.test/story/1")[1].header("x-part").is_none());
}

#[test]
fn a_sites_table_chooses_its_own_browser() {
    let lab = Lab::new();
    let page = "<script>new Image().src = '/' + [...'dnuof'].reverse().join('')</script>";
    ["a.test/", "b.test/"].iter().for_each(|place| lab.page(place, page));
    lab.write("job.toml", "[sites.\"b.test\"]\nbrowser = \"always\"");
    lab.crawl("http://a.test/ http://b.test/ --browser never --config job.toml");
    assert!(lab.requests("a.test/found").is_empty() && lab.requests("b.test/found").len() == 1);
}

#[test]
fn actions_that_are_left_out_and_a_spent_budget_are_gaps() {
    let buttons = String::from_iter(
        (0..10).map(|id| format!("<p>Mug {id} <button onclick=take({id})>Take it</button>")),
    );
    let page = buttons + &script("function take(id) { fetch(['', 'cart', 'add', id].join('/')) }");
    let harvest = |options: &str| {
        let lab = Lab::new();
        lab.page("a.test/", &page);
        lab.crawl(&format!("http://a.test/ --browser always {options}"));
        lab
    };
    let sent =
        |lab: &Lab| lab.web.log().iter().filter(|request| request.path.starts_with("/cart/add/")).count();
    let lab = harvest("");
    assert_eq!(sent(&lab), 3);
    assert!(lab.gap("action")["example"].ends_with("/cart/add/3"));
    assert_eq!(sent(&harvest("--traps off")), 10);
    assert_eq!(harvest("--page-actions 2").gap("page-budget")["urls"], "1");
}

#[test]
fn a_button_that_hangs_its_page_costs_no_other_and_is_a_gap() {
    let lab = Lab::new();
    let buttons = "<button onclick='for (;;);'>Print</button> <b onclick=\"location = ['', 'photos'].join('/')\">Photos</b>";
    lab.page("a.test/", buttons);
    lab.crawl("http://a.test/ --browser auto --page-time 3s");
    assert_eq!(lab.requests("a.test/photos").len(), 1);
    assert_eq!(lab.gap("page-budget")["urls"], "1");
}

#[test]
fn a_socket_and_a_posted_choice_are_gaps() {
    let lab = Lab::new();
    let links = String::from_iter((0..10).map(|number| format!("<a href=/{number}>Minutes</a>")));
    let form = "<form method=post><select name=year><option>1990<option>1991</select></form>";
    lab.page("a.test/", &(links + form + &script("new WebSocket(`ws://${location.hostname}/live?id=7`)")));
    lab.crawl("http://a.test/ --browser auto");
    assert_eq!(lab.gap("protocol")["example"], "ws://a.test/live");
    assert_eq!(lab.gap("form")["urls"], "1");
}
