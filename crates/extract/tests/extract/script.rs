use crate::{Response, of_type};

fn script() -> Response<'static> {
    Response { path: "/js/a.js", page: Some("/p/"), ..of_type("text/javascript") }
}

#[test]
fn imports_resolve_against_the_script_and_the_rest_against_the_page() {
    script().check(&[
        (
            "import a from './b.js'; export * from '../c.js'; export {d} from '/d'; import 'react'",
            "E:/js/b.js E:/c.js E:/d",
        ),
        (
            "import('./d.js'); new Worker(new URL('w.js', import.meta.url)); importScripts('i.js', 'j.js')",
            "E:/js/d.js E:/js/w.js E:/js/i.js E:/js/j.js",
        ),
        (
            "new Worker('w.js'); navigator.serviceWorker.register('/sw.js'); fetch('items')",
            "E:/p/w.js E:/sw.js E:/p/items",
        ),
    ]);
    Response { path: "/app/assets/a.js", ..script() }
        .check(&[("deps = ['assets/b-1.js']", "G:/app/assets/b-1.js")]);
    Response { path: "/app/_build/a.js", ..script() }
        .check(&[("deps = ['_build/b-1.js']", "G:/app/_build/b-1.js")]);
}

#[test]
fn webpacks_chunks_are_named_from_its_tables() {
    Response { path: "/app/static/js/main.js", ..script() }.check(&[
        (
            "r.u = e => 'js/' + ({7: 'about'}[e] || e) + '.' + {7: 'f00d', 9: 'c0de'}[e] + '.js'; r.p = '/v2/'",
            "G:/v2/js/about.f00d.js G:/v2/js/9.c0de.js",
        ),
        ("r.u = e => (7 === e ? 'faq' : e) + '.' + {7: 'aa'}[e] + '.js'", "G:/app/static/js/faq.aa.js"),
        ("r.u = e => `static/css/${e}.css?v=${{a: '1'}[e]}`", "G:/app/static/css/a.css?v=1"),
        ("function s(e) { return r.p + '' + e + '.' + {1: 'aa', 2: '31d6cfe0'}[e] + '.css' }", "G:/app/static/js/1.aa.css"),
        ("r.u = e => folder() + {1: 'aa'}[e] + '.js'; s = {1: 'aa'}[e] + '.txt'", ""),
    ]);
}

#[test]
fn requests_navigation_and_players() {
    script().check(&[
        (
            "x.open('get', 'old.xml'); $.getJSON('/j'); $.ajax({url: '/k'}); axios.get('/l')",
            "E:/p/old.xml E:/j E:/k E:/l",
        ),
        (
            "location = 'a'; top.location.href = '/b'; location.replace('/c'); window.open('/e', 'n')",
            "L:/p/a L:/b L:/c L:/e",
        ),
        (
            "i.src = on ? '/1' : '/2'; e.setAttribute('src', 'a.png'); new Audio('/s')",
            "E:/1 E:/2 E:/p/a.png E:/s",
        ),
        (
            "jwplayer().setup({file: 'v.mp4', image: 'v.jpg'}); hls.loadSource('/live')",
            "E:/p/v.mp4 G:/p/v.jpg E:/live",
        ),
        ("document.write('<script src=\"/w.js\"></scr' + 'ipt><img src=\"/c?' + r + '\">')", "E:/w.js"),
        (
            "e.innerHTML = `<img src=\"/a.png\"><a href=\"/u/${id}\">`; $('#x').load('part.html #y')",
            "G:/a.png G:/p/part.html",
        ),
        (
            "MM_preloadImages('on.gif'); var pics = ['a.jpg', 'b.jpg']; i.src = pics[n]",
            "G:/p/on.gif E:/p/a.jpg E:/p/b.jpg",
        ),
        ("<!-- hide\nfetch('/\\u0061\\x62')\n--> end", "E:/ab"),
        ("if (a) /'/.test(b); c = d++ / 2, e = /[/]\"/g; fetch('/after') // '", "E:/after"),
    ]);
}

#[test]
fn constants_fold_within_their_scope() {
    script().check(&[
        (
            "const r = '/data/'; fetch(r + 'a.json'); fetch(`${r}b.json`); fetch(''.concat(r, 1))",
            "E:/data/a.json E:/data/b.json E:/data/1",
        ),
        ("function f() { fetch(api.root + '/x') } var api = {root: '/v1'}", "E:/v1/x"),
        ("fetch(location.origin + '/x'); fetch(['', 'y', 'z'].join('/'))", "E:/x E:/y/z"),
        ("const r = 'a/'; function f(r) { fetch(r + 'x.json') }", ""),
        ("{ const r = 'a/'; fetch(r + 'x') } { const r = 'b/'; fetch(r + 'x') }", "E:/p/a/x E:/p/b/x"),
        ("var r = 'a/'; r = other(); fetch(r + 'x.json')", ""),
    ]);
}

#[test]
fn pieces_are_not_urls() {
    let pieces = [
        "fetch('/api/items/' + id); i.src = dir + '/a.png'; g(`/u/${id}/a.png`)",
        "const root = '/api/items'; fetch(root + '/' + id)",
        "var u = '/api/items'; u += q; s += '/a.png'; g(x + (y ? '/a.png' : '/b.png'))",
        "var images = ['a.jpg']; i.src = dir + images[n]",
        "var list = [{src: 'a.gif'}, {src: 'b.gif'}]; h += 'logos/'; h += list[i].src",
        "new URL('/a/b.png', base); '/item/ID.html'.replace('ID', id)",
    ];
    script().check(&pieces.map(|source| (source, "")));
    script()
        .check(&[("var photo = '/a.png'; h = '<img src=' + photo + '>'; log('got ' + photo)", "G:/a.png")]);
}

#[test]
fn what_is_only_posted_to_is_not_yielded() {
    let posts = [
        "fetch('/like', {method: 'POST'}); fetch('/edit', {method: verb}); fetch(new Request('/put', {method: 'PUT'}))",
        "const u = '/like.php', o = {method: 'post'}; fetch(u, o); fetch('/other', {...o})",
        "x.open('POST', '/a.php'); $.post('/b.php'); axios.delete('/c.php'); navigator.sendBeacon('/d.php')",
        "$.ajax({url: '/a.php', type: 'POST'}); $.ajax('/b.php', {method: 'POST'}); axios({method: 'put', url: '/c.php'})",
        "const api = {like: '/api/like'}; $.post(api.like); let u; u = '/one'; u = '/two'; $.post(u)",
        "function save(u) { fetch(u, {method: 'POST'}) } save('/api/save'); call('POST', '/api/call')",
        "class A { constructor() { this.to = '/api/to' } go() { $.post(this.to) } }",
        "const u = new URL('/like', location.href); fetch(u, {method: 'POST'}); form.action = '/send.php'",
        "new Ajax.Request('/a.php'); new EventSource('/events')",
    ];
    script().check(&posts.map(|source| (source, "")));
    script().check(&[("$.post('/both'); fetch('/both')", "E:/both")]);
}

#[test]
fn guesses_have_the_shape_of_urls() {
    script().check(&[
        (
            "// see http://b.test/doc.\n/* (https://b.test/a_(b)) */ g('http://b.test/s')",
            "G:http://b.test/doc G:https://b.test/a_(b) G:http://b.test/s",
        ),
        (
            "g('/about/us', 'img/a.png', '//b.test/c.js', {nextUrl: '?page=2'})",
            "G:/about/us G:/p/img/a.png G:http://b.test/c.js G:/p/?page=2",
        ),
    ]);
    script().check(&[(
        "g('/siteAjax.aspx', '/ajax.php?page=2', '/ajax.html')",
        "G:/ajax.php?page=2 G:/ajax.html",
    )]);
    let noise = "text/plain image/svg+xml keyup.menu dd/mm/yyyy /mm/yyyy 1.2.3 Bakery.dk www.b.test/a.html Node.js \
        div.menu>a .a.png ./src/app.js ./node_modules/a/b.js core/paragraph @scope/a.js http://www.w3.org/2000/svg \
        https://schema.org /^a.*$/ /g /user/:id /a/{id}.png /a/%s.png /img/*.png http:// https://www. /search?q= and/or \
        Europe/Oslo a.b.c </div> /img/icon- data:image/png;base64,AA/A /wp-admin/admin-ajax.php";
    let sources: Vec<_> = noise.split_whitespace().map(|text| format!("g('{text}')")).collect();
    script().check(&sources.iter().map(|source| (source.as_str(), "")).collect::<Vec<_>>());
    script().check(&[
        ("m = {'/a/b.js': f}; require('/a/c.js'); if (p == '/admin' || p.startsWith('/shop')) m['/a/b.js']", ""),
        ("c = {baseUrl: '/static/app', path: '/wp/v2/posts'} //# sourceMappingURL=http://b.test/a.map", ""),
    ]);
}

#[test]
fn a_large_data_script_gives_its_urls_and_no_noise() {
    let source = format!(
        "Search.setIndex({{\"t\":[{}\"/a.png\"]}});",
        r#""os.path","library/os","a/b.rst",[1,2],"#.repeat(9000)
    );
    assert_eq!(script().urls(source), "G:/a.png");
}

#[test]
fn a_library_gives_no_routes() {
    let source = format!("g('/wp/v2/posts', '/img/a.png'); {}", "f();".repeat(5000));
    assert_eq!(script().urls(source), "G:/img/a.png");
}

#[test]
fn a_script_that_does_not_parse_still_gives_guesses() {
    let extracted =
        script().extract("if if ('/a.png'); x = d + '/b.png'; $.post('/c.php'); // http://b.test/x");
    assert_eq!(crate::listed(&extracted), "G:/a.png G:http://b.test/x");
    assert_eq!(extracted.notes, ["script-unparsed"]);
}
