use crate::{Response, of_type};

fn html() -> Response<'static> {
    of_type("text/html")
}

#[test]
fn elements_current_and_obsolete() {
    html().check(&[
        ("<A HREF=one>1</A><a href = ' two '><area href='/three#x'>", "L:/d/one L:/d/two L:/three"),
        (
            "<img src=a srcset='/w_4,h_3/b 1x,/c 2x (x,y), /e,' lowsrc=f longdesc=g>",
            "E:/d/a E:/w_4,h_3/b E:/c E:/e E:/d/f L:/d/g",
        ),
        ("<video poster=/p><source src=/v><track src=/t></video><bgsound src=/s>", "E:/p E:/v E:/t E:/s"),
        (
            "<body background=/b><td background=/t><frame src=/f><layer src=/l><q cite=/c>",
            "E:/b E:/t E:/f E:/l L:/c",
        ),
        ("<applet codebase=/j code=a.B archive='x.jar, y.jar'>", "E:/j/a/B.class E:/j/x.jar E:/j/y.jar"),
        (
            "<object classid=clsid:1 codebase=/flash.cab data=o><param name=Movie value=m.swf>",
            "L:/flash.cab E:/d/o E:/d/m.swf",
        ),
        (
            "<embed src=/p.swf flashvars='file=%2Fv.flv&amp;image=/i.jpg&amp;x=1.5'>",
            "E:/p.swf E:/v.flv G:/i.jpg",
        ),
        ("<iframe srcdoc='&lt;img src=&quot;/in&quot;&gt;'><a href=/old></iframe>", "E:/in L:/old"),
        (
            "<noscript><img src=/n></noscript><template><img src=/t></template><noframes><a href=/f>",
            "E:/n E:/t L:/f",
        ),
        ("<!--[if IE]><script src=/ie.js></script><![endif]--><!-- <img src=/no> -->", "E:/ie.js"),
        (
            "<svg><use xlink:href=/s.svg#a /><use href=#b /><style><![CDATA[a{fill:url(/f)}]]></style>",
            "E:/s.svg E:/f",
        ),
        ("<p style='background:url(&quot;/a&quot;)'><style>@import '/b';</style>", "E:/a E:/b"),
        (
            "<model-viewer src=/m.glb ios-src=/m.usdz skybox-image=/s.jpg alt=a.b>",
            "E:/m.glb E:/m.usdz E:/s.jpg",
        ),
        ("<textarea><a href=/no></textarea><title><a href=/no></title><a href=/1 href=/no>", "L:/1"),
    ]);
}

#[test]
fn link_relations_and_meta() {
    html().check(&[
        ("<link rel='Alternate StyleSheet' href=/s><link rel='shortcut icon' href=/i>", "E:/s E:/i"),
        ("<link rel=next href=/n><link rel=odd href=/o><link rel=preconnect href=//b.test>", "L:/n L:/o"),
        (
            "<link rel=preload as=image imagesrcset='/a 1x' href=/b><link rel=manifest href=/m>",
            "E:/a E:/b E:/m",
        ),
        (
            "<meta content=\"2 ; Url = 'x/y'\" http-equiv=Refresh><meta http-equiv=refresh content=30>",
            "L:/d/x/y",
        ),
        ("<meta property=og:image:url content=/i><meta property=og:url content=/page>", "E:/i L:/page"),
        (
            "<meta name=citation_pdf_url content=/a.pdf><meta property=og:image:type content=image/png>",
            "L:/a.pdf",
        ),
        ("<meta property=og:site_name content=Bakery.dk><meta name=viewport content=scale=1.0>", ""),
    ]);
}

#[test]
fn references_resolve_as_in_a_browser() {
    html().check(&[
        ("<base target=x><base href=shop/><base href=/other/><a href=cart>", "L:/d/shop/cart"),
        (
            "<a href=early><img src=early.png><base href=/b/><img src=late.png>",
            "L:/b/early E:/d/early.png E:/b/late.png",
        ),
        ("<base href=javascript:x><template><base href=/t/></template><a href=a>", "L:/d/a"),
        ("<a href='/s?a=7&copy=2&amp;p=&#51;&euro;'>", "L:/s?a=7&copy=2&p=3%E2%82%AC"),
        (
            "<a href='\\x\\y\n\tz'><a href='//u:p@b.test/'><a href='a #f'>",
            "L:/x/yz L:http://b.test/ L:/d/a%20",
        ),
        ("<a href=#top><a href=''><a href=mailto:a@b.test><img src=data:,x><a href=ftp://b.test/>", ""),
        ("<a href=/x><a href=/y><img src=../x#1><a href=/x#2>", "E:/x L:/y"),
    ]);
}

#[test]
fn scripts_and_conventions() {
    html().check(&[
        ("<img data-src=big.jpg data-srcset='m.jpg 1x'><p data-bg='url(/b)' data-lazy-src=/t/1>", "E:/d/big.jpg E:/d/m.jpg E:/b E:/t/1"),
        ("<p data-href=/more data-set='{\"img\":\"\\/i.png\"}' data-x=a.b data-date=1/2/2020 data-bg=red>", "G:/more G:/i.png"),
        ("<p onclick=\"location.href='/a'\"><a href=\"javascript:open('%2Fpop.html')\">", "L:/a L:/pop.html"),
        ("<select onchange='location=this.value'><option value=/n/2><option value=red></select>", "L:/n/2"),
        ("<select><option value=Europe/Oslo><option value=1.5><option value=p.html></select>", "G:/d/p.html"),
        (r#"<script type=importmap>{"imports":{"a":"/a.js","l/":"/lib/"}}</script><script type=module>import "l/b.js"</script>"#, "E:/a.js E:/lib/b.js"),
        (r#"<script type=application/ld+json>{"@context":"https://v.test/","image":{"url":"\/i.jpg"},"url":"/page"}</script>"#, "E:/i.jpg L:/page"),
        ("<script type=text/template><img src=/t.png><a href='/u/{{id}}'></script>", "G:/t.png"),
        ("<script>var root='/data/'</script><script>fetch(root+'a.json')</script>", "E:/data/a.json"),
        ("<script src=/require.js data-main=js/app></script>", "E:/require.js E:/d/js/app.js"),
    ]);
}

#[test]
fn nothing_is_submitted() {
    html().check(&[
        ("<form action=/send data-url=/send><button formaction=/b><a href=/a ping=/p>", "L:/a"),
        ("<button hx-post=/like><button hx-get=/more><p data-url=/del data-method=delete>", "L:/more"),
        ("<p data-url=/b/drop.php data-confirm=Sure?><a href=/big data-confirm=Sure?>", "L:/big"),
    ]);
}

#[test]
fn character_sets() {
    let utf16: Vec<u8> = "\u{feff}<a href=/ø?æ>".encode_utf16().flat_map(u16::to_le_bytes).collect();
    let cases: [(&str, &[u8], &str); 7] = [
        ("text/html; charset=latin1", b"<a href=/\xf8?\xe6&#x4e00;>", "L:/%C3%B8?%E6%26%2319968%3B"),
        ("text/html", b"<meta charset=shift_jis><a href=/\x95\x5c?\x93\xfa>", "L:/%E8%A1%A8?%93%FA"),
        (
            "text/html",
            b"<meta http-equiv=Content-Type content='text/html;charset=koi8-r'><a href=/\xc1>",
            "L:/%D0%B0",
        ),
        ("text/html; charset=latin1", b"\xef\xbb\xbf<a href=/\xc3\xb8>", "L:/%C3%B8"),
        ("text/html", b"<meta charset=utf-16><a href=/\xc3\xb8>", "L:/%C3%B8"),
        ("text/html", b"<a href=/b\xf8ger>b\xf8ger p\xe5 dansk", "L:/b%C3%B8ger"),
        ("text/html", &utf16, "L:/%C3%B8?%C3%A6"),
    ];
    for (media_type, body, wanted) in cases {
        assert_eq!(of_type(media_type).urls(body), wanted, "{}", body.escape_ascii());
    }
}

#[test]
fn spans_point_at_the_bytes() {
    let body = b"\xe6<a href=' /a '><img srcset='/b 1x, /c 2x'><style>/*\xe6\xf8*/p{background:url( /e ) url('/f')}</style>\
        <script>/*\xe5*/fetch('/g')</script><a href='/h?a&amp;b'><script type=application/json>[\"/i.png\"]</script>";
    let found = of_type("text/html; charset=latin1").extract(body).links;
    let spans: Vec<_> =
        found.iter().map(|found| body[found.span.clone()].escape_ascii().to_string()).collect();
    assert_eq!(spans, ["/a", "/b", "/c", "/e", "/f", "/g", "/h?a&amp;b", "/i.png"]);
}

#[test]
fn a_link_is_relative_or_nofollow_only_if_every_mention_is() {
    let cases = [
        ("<a href=x rel='ugc NoFollow'>", true, true),
        ("<a href=x rel=nofollow><a href=/d/x>", false, false),
        ("<a href=?p=2>", true, false),
        ("<base href=/b/><a href=x>", false, false),
        ("<base href=b/><a href=x>", true, false),
        ("<a href=//b.test/>", false, false),
    ];
    for (body, relative, nofollow) in cases {
        let found = html().extract(body).links.remove(0);
        assert_eq!((found.relative, found.nofollow), (relative, nofollow), "{body}");
    }
}

#[test]
fn a_page_gives_its_text_and_directives() {
    let extracted = html().extract(
        "<title> A &amp;\n B </title><meta name=ROBOTS content=none><style>p{}</style><p> one\ntwo <a href=/x><b>go</b></a>\
         <select><option>no</select><template>no</template><script>no</script>1 < 2",
    );
    let page = extracted.page.unwrap();
    assert_eq!(page.title, "A & B");
    assert_eq!(page.text, b"A &amp;  B\none two\n\x01go\n1 < 2\n");
    assert!(page.has_script && extracted.noindex && extracted.nofollow);

    let body = "<meta name=robots content='max-image-preview: none'><script type=application/json>1</script>";
    let extracted = html().extract(body);
    assert!(!extracted.page.unwrap().has_script && !extracted.noindex);
}

#[test]
fn handlers_and_script_links_are_scripts() {
    let cases = [
        ("<p ONCLICK='go()'>", true),
        ("<a href=' JavaScript:go()'>", true),
        ("<a href=#><details open data-onclick=x><button>", false),
    ];
    for (body, has_script) in cases {
        assert_eq!(html().extract(body).page.unwrap().has_script, has_script, "{body}");
    }
}

#[test]
fn a_template_is_what_scripts_depend_on() {
    let template = |body: &str| html().extract(body).page.unwrap().template;
    let long = |text: &str| format!("<script>a = '{}'; {}</script>", text.repeat(999), "f(b);".repeat(999));
    let alike = [
        ("<h1>A</h1><a href=#top>", "<table><a href=/b><script type=application/json>{}</script>"),
        ("<script src='/a/app-1.js?v=a/b'></script>", "<script src=../app-22.js> </script>"),
        ("<iframe src=//film.test/a></iframe>", "<iframe src=//film.test/b></iframe>"),
        ("<script>go('a', 1) // x</script>", "<script>/* y */ go(`b c`,2.5)</script>"),
        ("<p data-a=1><button><x-y>", "<X-Y><button><button><i DATA-A=2><i data-a>"),
        ("<a href=javascript:a()>", "<a href=javascript:b()>"),
        ("<div id=map-3fa9></div><ul id=a><li></ul>", "<div id=map-c01b> </div><div></div>"),
        (&long("a"), &long("abc")),
    ];
    for (one, other) in alike {
        assert_eq!(template(one), template(other), "{one}");
    }
    let unlike = [
        "<p>",
        "<script src=a.js></script>",
        "<script src=b.js></script>",
        "<iframe src=//film.test/></iframe>",
        "<iframe src=//map.test/></iframe>",
        "<script>a()</script>",
        "<script>b()</script>",
        "<script>b[0]</script>",
        "<p data-a>",
        "<p data-b>",
        "<p data-a data-b>",
        "<data-a>",
        "<p onclick=a()>",
        "<a href=#>",
        "<a href=javascript:a()>",
        "<button>",
        "<video>",
        "<audio>",
        "<canvas>",
        "<div id=gallery></div>",
        "<ul class=comments></ul>",
        "<iframe></iframe>",
    ];
    assert_eq!(std::collections::HashSet::from(unlike.map(template)).len(), unlike.len());
}

fn hooks_in(markup: &str) -> Vec<messor_model::Hook> {
    html().extract(format!("<script></script>{markup}")).page.unwrap().hooks
}

#[test]
fn what_is_there_for_a_script_is_a_hook_although_none_seeks_it() {
    let sure = |markup| hooks_in(markup).into_iter().find(|hook| hook.sought_as.is_none());
    let unlike = [
        "<p aria-label=a data-n=1 class=b>Costs $5<svg><path stroke-width=1 /></svg>",
        "<p hx-post=a>",
        "<p @click=a>",
        "<p x-data='{open: 0}'>",
        "<p x-data=poll(7)>",
        "<p data-controller=map>",
        "<script src=roman/main.js></script>",
        "<script src=viking/main.js></script>",
        "<a href=/katex/>$$x^2$$",
    ];
    assert_eq!(std::collections::HashSet::from(unlike.map(sure)).len(), unlike.len());
    assert_eq!(hooks_in(r"$$\cancel x \cancel y$$").len(), hooks_in("$$x$$").len() + 1);
    assert_eq!([sure(unlike[0]), sure("<p x-data=poll(8)>")], [None, sure(unlike[4])]);
}

#[test]
fn a_script_seeks_the_hooks_of_a_page() {
    let is_sought = |code: &str, markup: &str| {
        let sought = html().extract(format!("<script>{code}</script>")).sought;
        hooks_in(markup).iter().any(|hook| sought.iter().any(|sought| hook.sought_as == Some(sought.name)))
    };
    for (code, markup, expected) in [
        ("document.getElementById('map')", "<figure id=map>", true),
        ("$(`main > select`)", "<select>", true),
        ("on('click', 'span.more')", "<span class=\"big more\">More</span>", true),
        ("const tabs = '[role=tab]';", "<li role=tab>", true),
        ("all = 'code[class*=lang-]';", "<code class=lang-rust>", true),
        ("$('a[href$=\".mp3\"]')", "<a href=talk.mp3>", true),
        ("$('a[href*=\"films.test/\"]')", "<a href=//films.test/7>", true),
        ("$('.größe')", "<div class=größe>", true),
        ("say('map'); load('map.png'); paint('#fade')", "<div id=map class='png fade'>", false),
        ("$(context).find('.map')", "<div class=map>", true),
        ("set({ starts: '$$' })", "$$x^2$$", true),
        ("$(this).find('.map'); $('.map-box #select')", "<select class=map>", false),
        ("$('.photo')", "<div class=photo-credit>", false),
    ] {
        assert_eq!(is_sought(code, markup), expected, "{code}");
    }
    assert_eq!(html().extract("<div id=w3></div><script>$('#w3')</script>").sought, []);
    let purposes =
        html().extract("<script>$('.a .c,' + '.b .c')</script>").sought.into_iter().map(|one| one.purpose);
    assert_eq!(std::collections::HashSet::<u32>::from_iter(purposes).len(), 2);
}

#[test]
fn svg_and_xhtml() {
    of_type("image/svg+xml").check(&[(
        "<?xml-stylesheet href='/s.css'?><svg><script href='/s.js'/><image xlink:href='i.png'/><a href='/l'/></svg>",
        "E:/s.css E:/s.js E:/d/i.png L:/l",
    )]);
    of_type("application/xhtml+xml").check(&[("<html><script src='/s'/><a href='/a'/></html>", "E:/s L:/a")]);
}

#[test]
fn css() {
    of_type("text/css").check(&[
        (
            r#"a{b:URL( p\(1\).png ) u\72l("bl\e5 .png")} /* url(no) */ a{content:"url(no)"}"#,
            "E:/d/p(1).png E:/d/bl%C3%A5.png",
        ),
        (
            "@import 'a' screen; @import url(b) layer(x); @media x{@font-face{src:url(f?#x) format('woff')}}",
            "E:/d/a E:/d/b E:/d/f?",
        ),
        ("a{b:-webkit-image-set('a' 1x type('image/avif'), url(b) 2x)}", "E:/d/a E:/d/b"),
        ("@namespace url(http://n.test/); @supports (b:url(no)){a{b:url(yes) url(#x)}}", "E:/d/yes"),
        (
            "a{filter:progid:DXImageTransform.Microsoft.AlphaImageLoader(src='/i', sizingMethod='crop')}",
            "E:/i",
        ),
        ("a{b:url(bad one)} b{c:url(ok)} /*# sourceMappingURL=a.map */", "E:/d/ok"),
    ]);
    assert_eq!(of_type("text/css").urls(b"@charset \"latin1\";a{b:url(\xf8)}"), "E:/d/%C3%B8");
}

#[test]
fn data_urls_and_printed_ones() {
    html().check(&[
        (
            "<iframe src='data:text/html,<img src=http://b.test/a.png><img src=none.png>'></iframe>",
            "E:http://b.test/a.png",
        ),
        (
            "<link rel=stylesheet href='data:text/css;base64,YXtiYWNrZ3JvdW5kOnVybCgvYi5wbmcpfQ=='>",
            "E:/b.png",
        ),
        (
            "<p>See http://b.test/a?x=1&amp;y=2. <a href=/l>http://b.test/cut</a>",
            "L:/l G:http://b.test/a?x=1&y=2",
        ),
    ]);
}

#[test]
fn a_printed_url_may_end_where_prose_goes_on() {
    let found = html().urls("<meta charset=utf-8><p>http://b.test/a.htmlを見る http://b.test/c، ثم");
    assert!(found.contains("http://b.test/a.html ") && found.ends_with("http://b.test/c"), "{found}");
}

#[test]
fn a_printed_url_is_whole_across_hints_at_line_breaks() {
    let hints = [
        "<wbr>",
        "<WBR/>",
        "<wbr></wbr>",
        "</span><wbr><span class=w>",
        "&shy;",
        "\u{ad}",
        "&#8203;",
        "\u{200b}",
    ];
    let printed = "https://b.test/a?x=1";
    for hint in hints {
        for at in 1..printed.len() {
            let page = format!("<p>See {}{hint}{} now", &printed[..at], &printed[at..]);
            assert_eq!(html().urls(&page), format!("G:{printed}"), "{page}");
        }
        let page = printed.replace('/', &format!("{hint}/{hint}"));
        assert_eq!(html().urls(&page), format!("G:{printed}"), "{page}");
    }
    html().check(&[
        ("http://b.test/a<wbr> b", "G:http://b.test/a"),
        ("http://b.test/a <wbr>b", "G:http://b.test/a"),
        ("http://b.test/a<wbr><br>b", "G:http://b.test/a"),
        ("<a href=/l>http://b.test/<wbr>cut</a>", "L:/l"),
    ]);
    let xhtml = "<html xmlns='http://www.w3.org/1999/xhtml'><p>http://b.test/a<wbr/>b</p></html>";
    assert_eq!(crate::of_type("application/xhtml+xml").urls(xhtml), "G:http://b.test/ab");
}

#[test]
fn routes_and_other_protocols_are_kept_apart() {
    let page = html().extract(
        "<a href=/app#/a></a><a href=/app#top></a><a href=ftp://u:p@b.test/f></a><a href=mailto:a@b.test>",
    );
    assert_eq!(page.other_links, ["/app#/a", "ftp://b.test/f"].map(crate::url));
    assert_eq!(crate::listed(&page), "L:/app");
    let list = crate::of_type("audio/x-pn-realaudio").extract("rtsp://b.test/talk.rm\nrtsp://b.test/live");
    assert_eq!(list.other_links, ["rtsp://b.test/talk.rm", "rtsp://b.test/live"].map(crate::url));
    assert_eq!(html().urls("<a href=webcal://b.test/all.ics>"), "L:http://b.test/all.ics");
}

#[test]
fn what_htmx_asks_about_first_is_marked() {
    for (markup, is_marked) in [
        ("<b hx-get=/x hx-confirm=Sure?>", true),
        ("<div hx-confirm=Sure?><div></div><b hx-get=/x>", true),
        ("<div hx-confirm=Sure?><a href=/x>", false),
        ("<div hx-confirm=Sure?></div><b hx-get=/x>", false),
        ("<input hx-confirm=Sure?><span hx-confirm=Sure?>x</span><b hx-get=/x>", false),
        ("<div hx-confirm=Sure?><b hx-get=/x hx-confirm=unset>", false),
        ("<div hx-confirm=Sure? hx-disinherit=*><b hx-get=/x>", false),
    ] {
        let contexts = Vec::from_iter(html().extract(markup).links.iter().map(|link| link.context));
        assert_eq!(
            (contexts.len(), contexts.contains(&messor_extract::DELETING)),
            (1, is_marked),
            "{markup}"
        );
    }
}
