//! The audit's rules that compare a browser with a plain crawler.

use messor_testweb::Reply;

use crate::audit::{document, script};
use crate::lab::{Lab, links, prose};

fn json(lab: &Lab, path: &str, value: serde_json::Value) {
    lab.serve(&format!("a.test{path}"), "application/json", &value.to_string());
}

#[test]
fn a_well_made_site_with_menus_tabs_and_enhancements_raises_no_alarm() {
    let lab = Lab::new();
    let style = "<style>.drop ul, .narrow, .pane:not(.on), .shut { display: none } .drop li:hover > ul { display: block }
        @media (max-width: 600px) { .narrow { display: block } } .skip { position: absolute; left: -9999px } .skip:focus { left: 0 }</style>";
    let menus = "<a class=skip href=/m/skip>Skip</a><ul class=drop><li>More<ul><li><a href=/m/hover>a</a></ul></ul>
        <div class=narrow><a href=/m/narrow>b</a></div><details><summary>c</summary><a href=/m/details>c</a></details>
        <button id=opener>Open</button><div id=drawer class=shut><a href=/m/click>d</a></div>
        <div><div class='pane on'>One</div><div class=pane><a href=/m/tab>e</a></div></div>
        <noscript><a href=/m/noscript>f</a></noscript><a href=/m/icon><svg width=9 height=9></svg></a>";
    let forms = "<form action=/search><input name=q></form>
        <form method=post action=/contact><input name=who><textarea></textarea><button>Send</button></form>
        <form method=post action=/cart><select name=size></select><button>Add to cart</button></form>";
    let code = "opener = document.getElementById('opener'); opener.onclick = () => drawer.classList.toggle('shut');
        document.body.append('We use cookies to make this site work well for you, and for nothing else at all.');
        document.body.append('Lucky number ' + Math.random()); fetch(at('api', 'track'), { method: 'POST', body: Date.now() });
        fetch(at('views')).then(r => r.json()).then(n => document.body.append(n + ' views')); new Image().src = at('dot.gif?t=' + Date.now());";
    lab.article("/", &format!("{style}{menus}{forms}{}{}", links(["/list", "/latin"]), script(code)));
    json(&lab, "/views", 7.into());
    let hidden = ["skip", "hover", "narrow", "details", "click", "tab", "noscript", "icon"]
        .map(|name| format!("/m/{name}"));
    hidden.iter().for_each(|path| lab.article(path, ""));

    let enhance = "more.onclick = async e => { e.preventDefault(); document.body.append(await (await fetch(at('api', 2))).json()) }";
    lab.article(
        "/list",
        &format!("<a id=more href=/list?page=2>More</a><video src=/film.mp4></video>{}", script(enhance)),
    );
    lab.article("/list?page=2", "");
    json(&lab, "/api/2", prose("/list?page=2").into());
    lab.serve("a.test/film.mp4", "video/mp4", "film");
    let latin = [
        document("Latin", "<meta charset=iso-8859-1><script>1</script>").as_bytes(),
        &b"bl\xe5b\xe6r r\xf8d ".repeat(40),
    ]
    .concat();
    lab.route("a.test/latin", Reply::bytes("text/html", latin));
    lab.route_with("a.test/*", |request| {
        if request.path.starts_with("/dot.gif") {
            Reply::bytes("image/gif", "GIF89a")
        } else {
            Reply::status(404)
        }
    });
    lab.announce("/ /list /list?page=2 /latin", "Disallow: /admin");

    let report = lab.audit("");
    // The menus' pages are unlisted, so that only their links make them a reader's.
    report.assert_alarms("sitemap-incomplete");
    for path in &hidden {
        report.finding("warning", "sitemap-incomplete", path);
    }
    report.spares("client-side-date", "/");
}

#[test]
fn content_and_pages_that_only_scripts_reach() {
    let lab = Lab::new();
    let pages = "/ajax /app /pager /scroll /rows/1 /rows/2 /menu";
    lab.article("/", &links(pages.split(' ')));
    lab.announce(&format!("/ {pages} /listed"), "");
    lab.article(
        "/ajax",
        &script("fetch(at('hours')).then(r => r.json()).then(d => document.body.append(d.text))"),
    );
    json(&lab, "/hours", serde_json::json!({ "text": "Åbent på søndage hele vinteren" }));
    let app = format!(
        "<noscript>Turn on scripts</noscript><div id=root></div>{}",
        script(&format!("root.append('{}')", prose("app")))
    );
    lab.serve("a.test/app", "text/html", &document("App", &app));
    let load = |n| {
        format!(
            "fetch(at('api', {n})).then(r => r.json()).then(id => list.innerHTML = `<a href=${{at('item', id)}}>${{id}}</a>`)"
        )
    };
    lab.article(
        "/pager",
        &format!(
            "<div id=list></div><a href=# id=next>Older</a>{}",
            script(&format!("next.onclick = () => {}", load(1)))
        ),
    );
    let scroll = format!("new IntersectionObserver(e => e[0].isIntersecting && {}).observe(list)", load(2));
    lab.article("/scroll", &format!("<p style=height:3000px></p><div id=list>.</div>{}", script(&scroll)));
    for n in 1..=2 {
        json(&lab, &format!("/api/{n}"), n.into());
        lab.article(
            &format!("/rows/{n}"),
            &format!("<div class=row onclick=\"location.href = '/row/{n}'\">Row</div>"),
        );
    }
    lab.article("/menu", "<a href=\"javascript:window.open('/listed')\">Listed</a>");
    ["/item/1", "/item/2", "/row/1", "/row/2", "/listed"].iter().for_each(|path| lab.article(path, ""));

    let report = lab.audit("");
    report.assert_alarms("script-only-content script-only-link sitemap-incomplete");
    report.tells("warning", "script-only-content", "/ajax", "Åbent på søndage");
    report.tells("warning", "script-only-content", "/app", "empty without scripts");
    report.tells("error", "script-only-link", "/item/1", "<a href=\"/item/1\">1</a>");
    report.tells("error", "script-only-content", "/item/2", "scrolling");
    report.tells("error", "script-only-link", "/row/2", "<a href=\"/row/1\">Row</a>");
    report.finding("info", "script-only-link", "/listed");
}

#[test]
fn a_calendar_that_only_a_script_turns_is_given_up_early() {
    let lab = Lab::new();
    lab.article("/", &links(["/cal?m=0"]));
    lab.announce("/", "");
    lab.route_with("a.test/*", |request| match request.path.strip_prefix("/cal?m=") {
        Some(month) => {
            let turn = script(&format!("next.onclick = () => location.search = 'm=' + ({month} + 1)"));
            Reply::html(document("Events", &format!("No events. <button id=next>Next</button>{turn}")))
        }
        None => Reply::status(404),
    });
    let report = lab.audit("");
    report.assert_alarms("crawler-trap");
    assert_eq!(report.0["coverage"]["pages_rendered"], 4);
}

#[test]
fn media_forms_dates_and_links_that_need_a_browser_to_tell() {
    let lab = Lab::new();
    let pages = "/player /gallery /catalogue /posting /today /footer /styled /game";
    lab.article("/", &links(pages.split(' ')));
    lab.announce(&format!("/ {pages}"), "");
    lab.article(
        "/player",
        &format!(
            "<button id=play>Play</button>{}",
            script("play.onclick = () => new Audio(at('a', 1 + '.mp3')).play()")
        ),
    );
    lab.serve("a.test/a/1.mp3", "audio/mpeg", "sound");
    lab.article(
        "/gallery",
        &script("document.body.append(Object.assign(new Image(), { src: at('photo', 1) }))"),
    );
    lab.serve(
        "a.test/photo/1",
        "image/svg+xml",
        "<svg xmlns='http://www.w3.org/2000/svg' width='300' height='200'/>",
    );
    lab.article(
        "/catalogue",
        "<form method=post action=/results><select name=year><option>1901</select><button>Go</button></form>",
    );
    lab.article("/posting", &script("fetch(at('graphql'), { method: 'POST', body: '{}' })"));
    lab.article(
        "/today",
        &script("document.body.append(new Intl.DateTimeFormat('en', { weekday: 'long' }).format())"),
    );
    lab.article("/footer", &format!("© {}", script("document.write(new Date().getFullYear())")));
    let concealed = "<style>.old { display: none } .far { position: absolute; left: -9999px }</style>
        <div class=old><a href=/h/class>x</a></div><a class=far href=/h/far>x</a><a href=/h/empty></a>";
    lab.article("/styled", concealed);
    let hidden = ["/h/class", "/h/far", "/h/empty"];
    hidden.iter().for_each(|path| lab.article(path, ""));
    lab.article("/game", &script("document.body.append(Object.assign(document.createElement('canvas'), { width: 900, height: 700 }))"));

    let report = lab.audit("");
    report.assert_alarms(
        "hidden-media script-only-content form-only-content client-side-date hidden-link compiled-content",
    );
    report.tells("error", "hidden-media", "/a/1.mp3", "<audio controls src=\"/a/1.mp3\">");
    report.finding("warning", "script-only-content", "/photo/1");
    report.tells("warning", "form-only-content", "/catalogue", "/results");
    report.tells("warning", "form-only-content", "/posting", "/graphql");
    report.tells("warning", "client-side-date", "/today", "day”");
    report.finding("info", "client-side-date", "/footer");
    for path in &hidden {
        report.finding("warning", "hidden-link", path);
    }
    report.finding("warning", "compiled-content", "/game");
    assert!(lab.web.log().iter().all(|request| request.method == "GET"));
}

#[test]
fn a_gate_and_a_button_in_place_of_a_link_are_reported() {
    let lab = Lab::new();
    let report = "<form action=/report><button name=y value=1990>1990</button></form>";
    lab.article("/", &format!("<a href=/wines>Wines</a>{report}"));
    let gate = "Are you 18? <button onclick=\"document.cookie = 'adult=1'; location.reload()\">Yes</button>";
    lab.serve("a.test/wines", "text/html", gate);
    let report = lab.audit("");
    report.tells("warning", "form-only-content", "/wines", "stored an answer");
    assert!(report.0.to_string().contains("No link leads to /report?y=1990."));
}
