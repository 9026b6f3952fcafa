//! What only scripts reveal is found, with few clicks.

use messor_browser::{Ended, FoundKind, Options};

use crate::site::{Site, assert_found, launch, missing, numbered, page, script, url};

const ITEMS: &str = "/item/7 /item/14 /item/21 /item/28";

/// Each case is a name, a body, a script, and the paths to be found.
fn check(cases: &[(&str, &str, &str, &str)]) {
    let mut browser = launch();
    let mut failures = Vec::new();
    for (name, body, code, paths) in cases {
        let options = Options { action_budget: 40, ..Options::default() };
        let rendering = Site::new(body, code).render_with(&mut browser, &options);
        let (missed, ended, errors) = (missing(&rendering, paths), rendering.ended, &rendering.errors);
        if !missed.is_empty() || ended != Ended::Explored || !errors.is_empty() {
            failures.push(format!(
                "{name}: missed {missed:?}, {ended:?} after {}, {errors:?}",
                rendering.actions
            ));
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

#[test]
#[rustfmt::skip]
fn loading_and_scrolling() {
    check(&[
        ("ajax", "", "show(1)", "/api/1 /item/7"),
        ("late timer", "", "setTimeout(() => setTimeout(show, 20000, 1), 20000)", "/item/7"),
        ("countdown", "", "let left = 15; setInterval(() => --left || show(1), 1000)", "/item/7"),
        ("endless animation", "", "(function draw(t) { list.style.left = t + 'px'; requestAnimationFrame(draw) })(); show(1)", "/item/7"),
        ("waiting on the clock", "", "for (const end = Date.now() + 500; Date.now() < end;); show(1)", "/item/7"),
        ("indexed db", "", "indexedDB.open('a').onsuccess = () => show(1)", "/item/7"),
        ("shadow roots", "<p id=b>", "list.attachShadow({mode: 'open'}).innerHTML = '<a href=/open>x</a>'; b.attachShadow({mode: 'closed'}).innerHTML = '<a href=/closed>x</a>'", "/open /closed"),
        ("srcset", "", "add('<img srcset=\"/a.png 1x, /b,c.png 2x,/d.png 3x\">')", "/a.png /b,c.png /d.png"),
        ("observer", "<div id=end>.</div>", "new IntersectionObserver(e => e[0].isIntersecting && show(list.children.length + 1)).observe(end)", ITEMS),
        ("scroll listener", "", "show(1); onscroll = () => scrollY + innerHeight > document.body.offsetHeight - 50 && show(list.children.length + 1)", ITEMS),
        ("inner pane", "", "list.style = 'height:400px;overflow:auto'; show(1); list.addEventListener('scroll', () => list.scrollTop + 450 > list.scrollHeight && show(list.children.length + 1))", ITEMS),
        ("lazy image far down", "<p style='height:30000px'></p><img id=i data-src=far><p style='height:3000px'>", "addEventListener('scroll', () => { const top = i.getBoundingClientRect().top; if (top > 0 && top < innerHeight) i.src = i.dataset.src })", "/far"),
        ("redirect by script", "<a href=/stays>x</a>", "location.replace('/moved'); show(1)", "/moved /stays /item/7"),
        ("refresh", "<meta http-equiv=refresh content='0;url=/moved'>", "show(1)", "/moved /item/7"),
    ]);
}

#[test]
#[rustfmt::skip]
fn clicking() {
    check(&[
        ("paging", "<a href=# id=next>Næste</a>", "show(1); next.onclick = e => { e.preventDefault(); list.innerHTML = ''; show(n + 1) }", ITEMS),
        ("paging both ways", "<button id=prev>‹</button><button id=next>›</button>", "show(1); const go = by => () => { list.innerHTML = ''; show(n + by) }; prev.onclick = go(-1); next.onclick = go(1)", ITEMS),
        ("load more", "<button id=more>Ver mais</button>", "show(1); more.addEventListener('click', () => show(n + 1))", ITEMS),
        ("load more as a link", "<a id=more href=/page/2>Mehr</a>", "show(1); more.onclick = e => { e.preventDefault(); show(n + 1) }", ITEMS),
        ("delegated by cursor", "<div id=a style='cursor:pointer'>A</div>", "document.addEventListener('click', e => e.target.id == 'a' && show(1))", "/item/7"),
        ("delegated by role", "<div id=a role=button>A</div>", "document.body.onclick = e => e.target.id == 'a' && show(1)", "/item/7"),
        ("delegated by selector", "<p><span class=go>A</span>", "addEventListener('click', e => e.target.closest('.go') && show(1))", "/item/7"),
        ("delegated to a list", "<ul id=u><li>a<li>b</ul>", "u.onclick = e => fetch('/' + e.target.textContent)", "/a /b"),
        ("tabs", "", "for (const name of 'abcdefg') add(`<b role=tab>${name}</b>`).onclick = () => name == 'g' && show(1)", "/item/7"),
        ("disclosure", "<details id=d><summary>x</summary></details>", "d.ontoggle = () => show(1)", "/item/7"),
        ("carousel", "<i id=next>›</i>", "for (let i = 0; i < 8; i++) add('<img hidden>'); let at = 0; next.onclick = () => { const slide = list.children[++at % 8]; slide.hidden = false; if (at == 7) slide.src = '/last.png' }", "/last.png"),
        ("revealed controls", "<button id=a>a</button>", "a.onclick = () => add('<u>b</u>').onclick = () => setTimeout(() => add('<s>c</s>').onclick = () => show(1), 900)", "/item/7"),
        ("hover", "<div id=a>menu</div>", "a.addEventListener('mouseenter', () => show(1))", "/item/7"),
        ("closed shadow root", "<p id=p>", "const root = p.attachShadow({mode: 'closed'}); root.innerHTML = '<b>x</b>'; root.firstChild.onclick = () => show(1)", "/item/7"),
        ("javascript link", "<a href='javascript:void show(1)'>x</a>", "", "/item/7"),
        ("button inside a form", "<form><input name=q><button type=button onclick='show(1)'>x</button></form>", "", "/item/7"),
        ("no way back", "", "for (const name of 'abc') add(`<b>${name}</b>`).onclick = () => list.innerHTML = `<a href=/${name}>x</a>`", "/a /b /c"),
        ("routes in the fragment", "", "(onhashchange = () => { const at = location.hash.slice(1); if (at) fetch(at); list.innerHTML = at == '/a' ? '<a href=#/deep>deep</a>' : at ? '' : '<a href=#/a>a</a><a href=#/b>b</a>' })()", "/a /b /deep"),
        ("route that the page forgets", "<button id=next>›</button>", "show(1); next.onclick = () => { if (n < 4) { history.pushState(0, '', '?page=' + (n + 1)); show(n + 1) } }", ITEMS),
        ("tab made of a fragment link", "<a href=#pane>x</a><div id=pane hidden></div>", "document.onclick = e => e.target.hash && show(1)", "/item/7"),
        ("delegated link among others", "<p><a href=/a>a</a> <a href=/b>b</a> <a href=/c>c</a> <a href=/page/2 data-more>d</a>", "document.onclick = e => 'more' in e.target.dataset && show(1)", "/item/7"),
        ("back button", "<b onclick='history.back()'>a</b><i onclick='show(1)'>b</i>", "", "/item/7"),
    ]);
}

#[test]
fn urls_are_marked_with_how_they_were_found() {
    let body = "<a href=/plain#part>x</a><b onclick=\"location.assign('/gone')\">a</b>
        <i onclick=\"history.pushState(0, '', '/route')\">b</i><u onclick=\"window.open().location = '/window'\">c</u>
        <s onclick=\"Object.assign(document.createElement('a'), {href: '/file', download: ''}).click()\">d</s>
        <q onclick=\"Object.assign(document.createElement('a'), {href: '/tab', target: '_blank'}).click()\">e</q>";
    let mut site = Site::new(body, "add('<video preload=none src=/film.mp4>'); fetch('/data')");
    let rendering = site.render(&mut launch());
    for (path, kind, how) in [
        ("/plain", FoundKind::Link, "dom"),
        ("/gone", FoundKind::Link, "navigation"),
        ("/route", FoundKind::Link, "history"),
        ("/window", FoundKind::Link, "window"),
        ("/tab", FoundKind::Link, "window"),
        ("/file", FoundKind::Link, "download"),
        ("/film.mp4", FoundKind::Embed, "media"),
        ("/data", FoundKind::Embed, "request"),
    ] {
        let found = rendering.found.iter().find(|found| found.url == url(path));
        assert_eq!(found.map(|found| (found.kind, found.how)), Some((kind, how)), "{path}");
    }
    assert_eq!(site.log.iter().map(|request| request.url.path()).collect::<Vec<_>>(), ["/", "/data"]);
}

#[test]
fn an_app_that_forgets_its_page_on_every_route_is_found_whole() {
    let app = "function draw(page) {
        list.innerHTML = '';
        if (location.pathname != '/') return add('<h1>Work</h1>');
        add(`<button ${page ? '' : 'disabled'}>‹</button>`).onclick = () => draw(page - 1);
        add(`<button ${page < 3 ? '' : 'disabled'}>›</button>`).onclick = () => draw(page + 1);
        for (let id = page * 4; id < page * 4 + 4; id++)
            add(`<div class=card>Work ${id}</div>`).onclick = () => { history.pushState(0, '', '/work/' + id); draw() };
    }
    (onpopstate = () => draw(0))()";
    let rendering = Site::new("", app).render(&mut launch());
    assert_found(&rendering, &numbered("/work/", 16));
    assert_eq!(rendering.ended, Ended::Explored);
}

#[test]
fn a_way_back_that_once_showed_new_text_does_not_hold_up_the_way_on() {
    let app = "let page = 0;
    function draw() {
        list.innerHTML = '';
        if (location.pathname != '/') return add('<h1>Work</h1>');
        add(`<button ${page ? '' : 'disabled'}>‹</button>`).onclick = () => { page--; draw(); document.body.append('Back') };
        add(`<button ${page < 3 ? '' : 'disabled'}>›</button>`).onclick = () => { page++; draw() };
        for (let id = page * 4; id < page * 4 + 4; id++)
            add(`<div class=card>Work ${id}</div>`).onclick = () => { history.pushState(0, '', '/work/' + id); draw() };
    }
    (onpopstate = () => { page = 0; draw() })()";
    assert_found(&Site::new("", app).render(&mut launch()), &numbered("/work/", 16));
}

#[test]
fn a_page_that_hears_of_its_unloading_can_be_reloaded() {
    let script = "onbeforeunload = () => { list.hidden = true };
    for (const id of [0, 1, 2])
        add(`<b>${'abc'[id]}</b>`).onclick = () => { list.innerHTML = `<a href=/end/${id}>x</a>` }";
    let rendering = Site::new("", script).render(&mut launch());
    assert_found(&rendering, &numbered("/end/", 3));
    assert_eq!(rendering.ended, Ended::Explored);
}

#[test]
fn similar_controls_are_worked_only_while_they_bring_something() {
    let mut browser = launch();
    let copy =
        "for (let i = 0; i < 500; i++) add(`<pre>code ${i}<button>Copy</button></pre>`).lastChild.onclick =
        ({target}) => { target.textContent = 'Copied'; setTimeout(() => target.textContent = 'Copy', 2000) }";
    let actions = Site::new("", copy).render(&mut browser).actions;
    assert!((1..=10).contains(&actions), "{actions}");

    for endless in [
        "add('<b>Add</b>').onclick = () => add('<a href=/same>x</a>'); onclick = () => {}",
        "add('<b>Add</b>').onclick = () => add('<i>Row</i>').onclick = () => {}",
        "(function clone() { add('<b>Add</b>').onclick = clone })()",
    ] {
        let actions = Site::new("", endless).render(&mut browser).actions;
        assert!((1..=100).contains(&actions), "{endless}: {actions}");
    }

    let open =
        "for (let i = 0; i < 30; i++) add('<div>Open</div>').onclick = () => location = '/project/' + i";
    assert_found(&Site::new("", open).render(&mut browser), &numbered("/project/", 30));

    let plain =
        Site::new("<a href=/a>a</a><a href=#top>b</a><p style='height:9000px'>", "").render(&mut browser);
    assert_found(&plain, "/a");
    assert_eq!(plain.actions, 0);

    let contents =
        "for (let i = 0; i < 20; i++) add(`<h2 id=s${i}><a href=#s${i}>${'x'.repeat(i)}</a></h2>`);
        addEventListener('click', () => {})";
    assert_eq!(Site::new("", contents).render(&mut browser).actions, 0);
    let old_style = contents.replace("h2 id=s${i}>", "p><a name=s${i}></a>");
    assert_eq!(Site::new("", &old_style).render(&mut browser).actions, 0);
}

#[test]
fn reloads_end_when_they_show_only_what_was_seen() {
    let vanishing = "const toggle = add('<b>Show</b>');
    toggle.onclick = () => toggle.textContent = toggle.textContent == 'Show' ? 'Hide' : 'Show';
    for (const name of 'abcdefghijklmnopqrstuvwxyz')
        add(`<i class=${name}>${name}</i>`).onclick = () => list.querySelectorAll('i').forEach(i => i.remove())";
    let rendering = Site::new("", vanishing).render(&mut launch());
    assert!(rendering.ended == Ended::Explored && rendering.actions <= 45, "{}", rendering.actions);
}

#[test]
fn an_app_is_not_reloaded_because_its_root_shows_other_text() {
    let tabs = "list.onclick = () => {};
    for (const name of ['one', 'two']) add(`<b>${name}</b>`).onclick = () => pane.textContent = `About ${name}`;
    const pane = add('<p>Nothing yet</p>')";
    let mut site = Site::new("", tabs);
    assert!(site.render(&mut launch()).actions >= 2);
    assert_eq!(site.log.iter().filter(|request| request.url == url("/")).count(), 1);
}

#[test]
fn a_menu_is_left_out_once_three_pages_agree_on_where_it_leads() {
    let app = page(
        "<nav><b>About</b><i>Next</i></nav>",
        "const go = to => () => history.pushState(null, '', to);
        document.querySelector('b').onclick = go('/about');
        document.querySelector('i').onclick = go(location.pathname + '/next')",
    );
    let (mut browser, options) = (launch(), Options { skip_known_menus: true, ..Options::default() });
    for (path, missed) in [("/a", 0), ("/b", 0), ("/b", 0), ("/c", 0), ("/d", 1), ("//other.test/e", 0)] {
        let mut site = Site::default().with(path, app.clone());
        let rendering = browser.render(&url(path), &options, &mut site).unwrap();
        assert_found(&rendering, &format!("{path}/next"));
        let about = url(path).join("/about").unwrap();
        assert_eq!(missing(&rendering, about.as_str()).len(), missed, "{path}");
    }
}

#[test]
fn an_endless_feed_ends_with_the_budget_and_leaves_room_for_the_controls() {
    let feed = "const grow = () => add(`<p style='height:1100px'><a href=/post/${n++}>x</a>`); grow(); onscroll = grow";
    let options = Options { action_budget: 12, ..Options::default() };
    let rendering =
        Site::new("<b onclick=\"fetch('/clicked')\">x</b>", feed).render_with(&mut launch(), &options);
    assert_eq!((rendering.ended, rendering.actions), (Ended::ActionBudget, 12));
    assert_found(&rendering, "/post/5 /clicked");
}

#[test]
fn frames_and_workers_are_served_and_only_our_own_frames_are_clicked() {
    let framed =
        page("<a href=link>x</a><b onclick=\"fetch('clicked')\">x</b>", "setTimeout(fetch, 3000, 'loaded')");
    let workers = "new Worker('/worker.js'); new SharedWorker('/shared.js'); navigator.serviceWorker.register('/sw.js')";
    let mut site =
        Site::new("<iframe src=//www.site.test/></iframe><iframe src=//other.test/></iframe>", workers)
            .with("//www.site.test/", framed.clone())
            .with("//other.test/", framed)
            .with("/worker.js", script("fetch('/by-worker')"))
            .with("/shared.js", script("fetch('/by-shared')"))
            .with("/sw.js", script("oninstall = e => e.waitUntil(fetch('/by-service'))"));
    let rendering = site.render(&mut launch());
    assert_found(&rendering, "//www.site.test/clicked //other.test/link //other.test/loaded");
    for path in ["/by-worker", "/by-shared", "/by-service"] {
        assert!(site.request(path).is_some(), "{path}");
    }
    assert!(site.request("//other.test/clicked").is_none());
}
