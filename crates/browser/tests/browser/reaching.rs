//! Controls and pictures that take more than a click or a scroll.

use std::time::Duration;

use messor_browser::{FoundKind, Options};
use messor_model::{Method, UnsentPost};

use crate::site::{Site, assert_found, launch, missing, numbered, response};

#[test]
fn drop_downs_are_worked_unless_they_belong_to_a_form_to_fill_in() {
    let years: String = (0..30).map(|year| format!("<option>{year}")).collect();
    let body = format!(
        "<select name=year><option value=''>Year{years}</select><form><input><select name=land><option>1<option>2</select></form>"
    );
    let code =
        "document.addEventListener('change', ({target}) => location = `/${target.name}/${target.value}`)";
    let wanted = numbered("/year/", 30) + "/land/2";
    assert_eq!(missing(&Site::new(&body, code).render(&mut launch()), &wanted), ["/land/2"]);
}

#[test]
fn pictures_that_need_a_stay_in_view() {
    let body = "<div class=slot style='height: 300px; margin-bottom: 900px'></div>".repeat(12);
    let slots = "const slots = [...document.querySelectorAll('.slot')], load = slot => new Image().src = '/p/' + slots.indexOf(slot);";
    let observed = |options: &str, is_seen: &str, stay: u32| {
        format!(
            "const watch = new IntersectionObserver(all => all.forEach(one => {is_seen}
                ? one.target.timer = setTimeout(load, {stay}, one.target) : clearTimeout(one.target.timer)), {options});
            slots.forEach(slot => watch.observe(slot))"
        )
    };
    let rested = "let timer; const look = () => slots.filter(s => Math.abs(s.getBoundingClientRect().top - 400) < 700).forEach(load);
        look(); onscroll = () => { clearTimeout(timer); timer = setTimeout(look, 1500) }";
    let polled =
        "const look = () => slots.filter(s => Math.abs(s.offsetTop - PLACE - 400) < 700).forEach(load);";
    let mut browser = launch();
    for code in [
        polled.replace("PLACE", "pageYOffset") + "setInterval(look, 1000)",
        polled.replace("PLACE", "document.documentElement.scrollTop")
            + "(function again() { look(); requestAnimationFrame(again) })()",
        "scheduler.postTask(() => slots.forEach(load), {delay: 1500})".into(),
        observed("{}", "one.isIntersecting", 2000),
        observed("{}", "one.isIntersecting", 5000),
        observed("{threshold: 1}", "one.intersectionRatio == 1", 300),
        observed("{trackVisibility: true, delay: 100}", "one.isVisible", 300),
        rested.into(),
    ] {
        let rendering = Site::new(&body, &format!("{slots}{code}")).render(&mut browser);
        assert_eq!(missing(&rendering, &numbered("/p/", 12)), [""; 0], "{code}");
    }
}

#[test]
fn sections_that_load_when_their_headings_are_seen() {
    let body: String = (0..6).map(|n| format!("<h2 id={n} style='margin: 5000px 0'>Part</h2>")).collect();
    let code = "const watch = new IntersectionObserver(all => all.forEach(one => one.isIntersecting && fetch('/part/' + one.target.id)));
        document.querySelectorAll('h2').forEach(heading => watch.observe(heading))";
    assert_found(&Site::new(&body, code).render(&mut launch()), &numbered("/part/", 6));
}

#[test]
fn links_to_names_that_a_script_follows() {
    let body = "<a href=#one>One</a> <a href=#two>Two</a> <section id=two hidden></section>";
    let mut browser = launch();
    for watch in ["onhashchange = look", "setInterval(look, 100)"] {
        let code = format!(
            "let last = ''; const look = () => last != location.hash && fetch('/part/' + (last = location.hash).slice(1)); {watch}"
        );
        assert_found(&Site::new(body, &code).render(&mut browser), "/part/one /part/two");
    }
}

#[test]
fn a_drop_downs_button_in_a_form_around_the_whole_page() {
    let body = "<form method=post><input type=hidden name=__VIEWSTATE><input name=q><div><select id=year><option>0<option>1<option>2</select>
        <input type=button value=Go onclick=\"location = '/year/' + year.value\"></div></form>";
    assert_found(&Site::new(body, "").render(&mut launch()), &numbered("/year/", 3));
}

#[test]
fn a_page_has_the_token_that_an_earlier_one_was_given_and_no_counter() {
    let options = Options { cookies: "read=9; XSRF-TOKEN=a81f".into(), ..Options::default() };
    let rendering = Site::new("", "fetch('/with/' + document.cookie)").render_with(&mut launch(), &options);
    assert_found(&rendering, "/with/XSRF-TOKEN=a81f");
}

#[test]
fn a_picture_is_asked_for_at_the_sizes_of_other_screens() {
    let code = "new Image().src = '/w' + [640, 1280, 1920, 3840].find(w => w >= innerWidth * Math.min(2, devicePixelRatio) - 200)";
    assert_found(&Site::new("", code).render(&mut launch()), "/w640 /w1280 /w1920 /w3840");
    let code = "fetch('/symbols' + (devicePixelRatio > 1 ? '@2x' : '') + '.png')";
    assert_found(&Site::new("", code).render(&mut launch()), "/symbols.png /symbols@2x.png");
}

#[test]
fn only_a_pagers_post_is_sent_and_only_when_allowed() {
    let form = |page: u32| {
        let link = |to: &str| format!("<a href=\"javascript:go('{to}')\">{to}</a>");
        let links = link(&format!("Page${}", page + 1)) + &link("Delete$1");
        format!(
            "<form method=post action=/grid><input type=hidden name=__EVENTTARGET><input type=hidden name=__EVENTARGUMENT>{links}</form>"
        )
    };
    let code = "function go(to) { const [form] = document.forms; form.__EVENTTARGET.value = 'g'; form.__EVENTARGUMENT.value = to; form.submit() }";
    let mut site = Site::new(&form(1), code).with("/grid", response(200, &[], &form(2)));
    let mut posts = |options: &Options| {
        site.render_with(&mut launch(), options);
        let calls = site
            .log
            .iter()
            .filter(|request| request.method() == Method::Post)
            .flat_map(|request| &request.call);
        calls.map(|call| String::from_utf8_lossy(&call.body).into_owned()).collect::<Vec<_>>()
    };
    assert_eq!(posts(&Options::default()), [""; 0]);
    let wanted = [2, 3].map(|page| format!("__EVENTTARGET=g&__EVENTARGUMENT=Page%24{page}"));
    assert_eq!(posts(&Options { allow_paging_posts: true, ..Options::default() }), wanted);
}

#[test]
fn a_pager_that_sends_its_form_is_told_of_or_followed() {
    let (mut browser, hidden) = (launch(), "<input type=hidden name=pageIndex value=1>");
    let link = "<a href='javascript:f.pageIndex.value = 2; f.submit()'>2</a>";
    let allowed = Options { allow_paging_posts: true, ..Options::default() };
    for body in [
        format!("<form id=f method=post><input name=words>{hidden}</form>{link}"),
        "<button onclick=\"fetch('/', { method: 'POST', body: 'action=load_more' })\">More</button>".into(),
    ] {
        let mut site = Site::new(&body, "");
        assert!(site.render(&mut browser).unsent.contains(&UnsentPost::FurtherPage), "{body}");
        assert!(site.log.iter().all(|request| request.method() == Method::Get), "{body}");
        assert!(
            !site.render_with(&mut browser, &allowed).unsent.contains(&UnsentPost::FurtherPage),
            "{body}"
        );
        assert!(site.log.iter().any(|request| request.method() == Method::Post), "{body}");
    }
    for (field, is_found) in [("", true), ("<input name=q>", true), ("<input type=email name=m>", false)] {
        let mut site = Site::new(&format!("<form id=f>{hidden}{field}</form>{link}"), "");
        let rendering = site.render(&mut browser);
        let mut behind = rendering.found.iter().filter(|found| found.kind == FoundKind::Form);
        assert_eq!(behind.any(|found| found.url.as_str().contains("?pageIndex=2")), is_found, "{field}");
        assert_eq!(site.log.len(), 1, "{field}");
    }
}

#[test]
fn a_pager_in_a_table_is_posted_in_its_pages_character_set() {
    let markup = |page: u32| {
        let fields = "<input type=hidden name=csrfmiddlewaretoken value=k><input type=hidden name=on value='&eacute; &amp;'>";
        format!(
            "<table><form method=post action=/list><tr><td>{fields}<button name=page value={page}>Next</button><a href=/item/{page}>Item</a></table>"
        )
    };
    let latin = |page| response(200, &[("Content-Type", "text/html; charset=windows-1252")], &markup(page));
    let mut site = Site::default().with("/", latin(2)).with("/list", latin(3));
    site.render_with(&mut launch(), &Options { allow_paging_posts: true, ..Options::default() });
    let bodies =
        site.log.iter().flat_map(|request| &request.call).map(|call| String::from_utf8_lossy(&call.body));
    assert_eq!(
        Vec::from_iter(bodies),
        [2, 3].map(|page| format!("csrfmiddlewaretoken=k&on=%E9+%26&page={page}"))
    );
}

fn each(count: usize, markup: &str) -> String {
    (0..count).map(|n| markup.replace('@', &n.to_string())).collect()
}

#[test]
fn keys_wheels_sliders_filters_and_playlists_are_worked() {
    let ask = "n = 0; const ask = at => at < 5 && fetch('/part/' + at); ask(0);";
    let mut browser = launch();
    for (body, code) in [
        (String::new(), "addEventListener('keydown', event => event.key == 'ArrowRight' && ask(++n))"),
        (String::new(), "addEventListener('wheel', event => event.deltaY > 0 && ask(++n))"),
        ("<input id=year type=range max=4 value=0>".into(), "year.oninput = () => ask(year.value)"),
        ("<audio id=player></audio>".into(), "player.onended = () => ask(++n)"),
        (
            each(5, "<label><input type=checkbox value=@>Topic</label>"),
            "document.onchange = event => ask(event.target.value)",
        ),
        (each(5, "<p ondblclick=ask(@)>Folder</p>"), ""),
    ] {
        let rendering = Site::new(&body, &format!("{ask}{code}")).render(&mut browser);
        assert_eq!(missing(&rendering, &numbered("/part/", 5)), [""; 0], "{body}{code}");
    }
}

#[test]
fn controls_that_share_a_pager_a_dialog_or_a_place_each_get_their_turn() {
    let state = "let chosen = 0, page = 0, isOpen; const ask = () => fetch('/part/' + (chosen * 4 + page)).then(() => add('<hr>'));";
    let mut browser = launch();
    for (body, code) in [
        (
            each(3, "<button class=tab onclick='choose(@)'>Section</button>")
                + "<button id=onward>More</button>",
            "function choose(at) { [chosen, page, onward.hidden] = [at, 0, false]; ask() }
             onward.onclick = () => { onward.hidden = ++page == 3; ask() }; ask()",
        ),
        (
            each(12, "<button onclick='toggle(@)'>Person</button>") + "<dialog id=box></dialog>",
            "function toggle(at) { box.open = !box.open; page = at; box.open && ask() }",
        ),
        (
            each(3, "<button class=menu onclick='unfold(@)'>Menu</button>"),
            "function unfold(at) { list.innerHTML = [0, 1, 2, 3].map(n => `<button onclick='[chosen, page] = [${at}, ${n}]; ask()'>${'abc'[at]}${'wxyz'[n]}</button>`).join('') }",
        ),
    ] {
        let rendering = Site::new(&body, &format!("{state}{code}")).render(&mut browser);
        assert_eq!(missing(&rendering, &numbered("/part/", 13)), ["/part/12"], "{code}");
    }
}

#[test]
fn drop_downs_that_choose_together_are_tried_in_every_combination() {
    let menus = format!(
        "<select id=a>{}</select><select id=b>{}</select>",
        each(3, "<option value=@>201@"),
        each(4, "<option value=@>@")
    );
    let ask = "const ask = () => fetch('/part/' + (a.value * 4 + +b.value));";
    let refill = "a.onchange = () => { b.innerHTML = '<option value=\"\">' + [0, 1, 2, 3].map(n => `<option>${a.value * 4 + n}`).join('') };
        b.onchange = () => fetch('/part/' + b.value); a.onchange()";
    let mut browser = launch();
    for code in ["a.onchange = b.onchange = ask; ask()", "go.onclick = ask", refill] {
        let rendering = Site::new(&format!("{menus}<button id=go>Go</button>"), &format!("{ask}{code}"))
            .render(&mut browser);
        assert_eq!(missing(&rendering, &numbered("/part/", 12)), [""; 0], "{code}");
    }
}

#[test]
fn a_carousel_is_swiped_and_a_map_is_not() {
    let state = "let from; n = 0; const turn = to => to < from - 50 && n < 4 && fetch('/part/' + n++);";
    let mouse = "pane.onpointerdown = event => from = event.clientX; document.onpointerup = event => turn(event.clientX);";
    let finger = "pane.addEventListener('touchstart', event => from = event.touches[0].pageX);
        pane.addEventListener('touchend', event => turn(event.changedTouches[0].pageX))";
    let side = "from = 0; pane.onclick = event => turn(pane.clientWidth / 2 - event.offsetX)";
    let mut browser = launch();
    for (code, lost) in
        [(mouse, 0), (finger, 0), (side, 0), (&format!("{mouse} pane.onwheel = () => {{}}"), 4)]
    {
        let rendering = Site::new("<div id=pane style='height: 300px'></div>", &format!("{state}{code}"))
            .render(&mut browser);
        assert_eq!(missing(&rendering, &numbered("/part/", 4)).len(), lost, "{code}");
    }
}

#[test]
fn each_view_of_a_picture_that_turns_as_it_is_dragged_is_found() {
    let code = "n = 0; pane.onmousedown = () => {};
        pane.onmousemove = event => event.buttons && (view.src = '/part/' + n++ % 12)";
    let rendering =
        Site::new("<div id=pane style='height: 300px'><img id=view></div>", code).render(&mut launch());
    assert_eq!(missing(&rendering, &numbered("/part/", 12)), [""; 0]);
}

#[test]
fn each_bar_of_a_chart_on_a_canvas_is_clicked_and_no_patch_of_a_picture() {
    let code = "const pen = chart.getContext('2d'), bars = [...Array(12).keys()].map(n => new Path2D(`M${20 + n * 45} 290 h20 v-${15 + n * 20} h-20`));
        bars.forEach(bar => pen.fill(bar));
        chart.onclick = ({offsetX, offsetY}) => bars.forEach((bar, n) => pen.isPointInPath(bar, offsetX, offsetY) && fetch('/part/' + n));";
    let mut browser = launch();
    let mut lost = |code: &str| {
        let rendering =
            Site::new("<canvas id=chart width=600 height=300></canvas>", code).render(&mut browser);
        missing(&rendering, &numbered("/part/", 12)).len()
    };
    assert_eq!(lost(code), 0);
    // Each bar gives way to a chart of its own.
    let drills = "const load = fetch; fetch = url => { load(url); bars.length = 0; pen.reset(); pen.fillRect(5, 5, 99, 20) }";
    assert_eq!(lost(&format!("{code} {drills}")), 0);
    assert!(lost(&format!("{code} pen.drawImage(chart, 0, 0)")) > 10);
}

#[test]
fn the_end_of_an_animation_is_waited_for() {
    let state = "n = left = 0; function move() { go.style.width = 99 + left + 'px'; --left || fetch('/part/' + n++) }";
    let own = "const frame = () => (move(), left && requestAnimationFrame(frame));
        go.onclick = () => n < 4 && !left && (left = 90, frame())";
    let endless = "(function frame() { left && move(); requestAnimationFrame(frame) })();
        go.onclick = () => n < 4 && !left && (left = 90)";
    let mut browser = launch();
    for code in [own, endless] {
        let rendering =
            Site::new("<button id=go>Next</button>", &format!("{state}{code}")).render(&mut browser);
        assert_eq!(missing(&rendering, &numbered("/part/", 4)), [""; 0], "{code}");
    }
}

#[test]
fn a_hint_that_a_click_would_dismiss_is_waited_for() {
    let code = "let timer; document.onmousedown = () => clearTimeout(timer);
        word.addEventListener('mouseenter', () => timer = setTimeout(fetch, 300, '/hint'))";
    assert_found(&Site::new("<span id=word>owl</span>", code).render(&mut launch()), "/hint");
}

#[test]
fn a_shared_dialog_is_worked_and_closed_for_each_of_its_openers() {
    let body = each(12, "<p>@ <button onclick='toggle(@)'>More</button>")
        + "<div id=box hidden aria-modal=true><button class=close onclick=toggle()>x</button><b id=who></b><button id=full>Record</button></div>";
    let code = "function toggle(at) { box.hidden = !box.hidden; if (!box.hidden) who.textContent = 'abcdefghijkl'[n = at] }
        full.onclick = () => box.hidden || fetch('/part/' + n)";
    assert_found(&Site::new(&body, code).render(&mut launch()), &numbered("/part/", 12));
}

#[test]
fn a_calendar_is_paged_both_ways_until_its_months_are_all_alike() {
    let body = "<button id=today>Today</button><div><button id=back>&lt;</button><button id=on>&gt;</button></div><p id=month>";
    let code = "const go = to => { month.textContent = n = to; fetch('/month/' + n) }; go(500);
        today.onclick = () => go(900); back.onclick = () => go(n - 1); on.onclick = () => go(n + 1)";
    let figures = |site: Site, month: u32| {
        site.with(&format!("/month/{month}"), response(200, &[], &month.to_string()))
    };
    let mut site = (430..510).fold(Site::new(body, code), figures);
    assert_found(
        &site.render(&mut launch()),
        &String::from_iter((430..510).map(|month| format!("/month/{month} "))),
    );
    assert!(site.log.len() < 300, "{}", site.log.len());
}

#[test]
fn a_pager_with_first_and_last_is_walked_under_each_tab_with_its_rows() {
    let code = "let tab = 0, page = 0;
        const ask = part => fetch(`/part/${(tab * 6 + page) * 2 + part}`);
        function go(to, chosen = tab) {
          if (to < 0 || to > 5) return;
          [page, tab] = [to, chosen];
          ask(0).then(() => list.innerHTML = `<p>${'abcdef'[page] + 'xyz'[tab]} <button class=open onclick=ask(1)>Details</button>`);
        }
        go(0)";
    let tabs = each(3, "<button class=tab onclick='go(0, @)'>Section</button>");
    let mut buttons = ["0>First", "page-1>Back", "page+1>Next", "5>Last"]
        .map(|button| format!("<button onclick=go({}</button>", button.replace('>', ")>")));
    let mut browser = launch();
    for _ in 0..2 {
        let body = format!("<div>{}</div><nav>{tabs}</nav>", buttons.concat());
        assert_found(&Site::new(&body, code).render(&mut browser), &numbered("/part/", 36));
        buttons.reverse();
    }
}

#[test]
fn every_number_of_a_pager_that_shows_ten_at_a_time() {
    let code = "function open(page) {
        const first = page - page % 10, link = (to, label) => to >= 0 && to < 35 ? `<a href=# data-to=${to}>${label}</a> ` : '';
        const numbers = Array.from({ length: 10 }, (_, at) => first + at == page ? `<b>${page + 1}</b>` : link(first + at, first + at + 1));
        list.innerHTML = `<a href=/entry/${page}>Entry ${page}</a><p>${link(first - 1, '…')}${numbers.join('')}${link(first + 10, '…')}`;
        for (const each of list.querySelectorAll('[data-to]')) each.onclick = () => open(Number(each.dataset.to));
    }
    open(0)";
    assert_found(&Site::new("", code).render(&mut launch()), &numbered("/entry/", 35));
}

#[test]
fn pictures_for_a_phone_and_for_the_dark_are_asked_for() {
    let code =
        "for (const [name, query] of [['phone', 'max-width: 600px'], ['dark', 'prefers-color-scheme: dark']])
        if (matchMedia(`(${query})`).matches) new Image().src = '/' + name";
    assert_found(&Site::new("", code).render(&mut launch()), "/phone /dark");
}

#[test]
fn a_slide_show_is_watched_to_its_end() {
    let code = "let at = 0; setInterval(() => slide.src = '/slide/' + at++ % 40, 8000)";
    assert_found(&Site::new("<img id=slide>", code).render(&mut launch()), &numbered("/slide/", 40));
}

#[test]
fn boxes_that_listen_for_a_click_are_ticked() {
    let body = "<div><p><label><input type=checkbox value=0></label><label><input type=checkbox value=1></label></div>";
    let code = "for (const box of document.querySelectorAll('input')) box.onclick = () => fetch('/layer/' + box.value)";
    assert_found(&Site::new(body, code).render(&mut launch()), &numbered("/layer/", 2));
}

#[test]
fn the_rows_of_a_table_that_listens_are_clicked() {
    let rows = String::from_iter((0..6).map(|row| format!("<tr><td>{row}<td>Object {row}")));
    let code = "document.querySelector('table').onclick = ({ target }) => fetch('/object/' + target.parentNode.rowIndex)";
    assert_found(
        &Site::new(&format!("<table>{rows}</table>"), code).render(&mut launch()),
        &numbered("/object/", 6),
    );
}

#[test]
fn each_row_of_a_list_that_only_has_those_in_view_is_clicked() {
    let body =
        "<div id=pane style='height: 200px; overflow: auto'><div id=rows style='height: 1600px'></div></div>";
    let code = "(pane.onscroll = () => {
          const first = Math.min(35, Math.floor(pane.scrollTop / 40));
          const row = at => `<p style='height: 40px; margin: 0' onclick=\"fetch('/row/${at}')\">Row ${at}`;
          rows.style.cssText = `height: ${1600 - first * 40}px; padding-top: ${first * 40}px`;
          rows.innerHTML = [0, 1, 2, 3, 4].map(at => row(first + at)).join('');
        })()";
    assert_found(&Site::new(body, code).render(&mut launch()), &numbered("/row/", 40));
}

#[test]
fn a_feed_that_is_back_at_its_start_after_each_item_is_scrolled_again() {
    let code = "let shown;
        function grow() {
          for (const end = shown + 6; shown < end; shown++) add(`<p style='height: 300px' onclick=read(${shown})>Story ${shown}`);
        }
        function draw() {
          [shown, list.innerHTML] = [0, ''];
          grow();
          scrollTo(0, 0);
        }
        function read(item) {
          fetch('/story/' + item);
          [shown, list.innerHTML] = [18, `<h1>Story ${item}</h1><button onclick=draw()>Back</button>`];
        }
        onscroll = () => shown < 18 && scrollY + innerHeight + 99 > document.body.scrollHeight && grow();
        draw()";
    assert_found(&Site::new("", code).render(&mut launch()), &numbered("/story/", 18));
}

#[test]
fn a_page_that_needs_webgl_goes_on_to_its_files() {
    let code = "const gl = document.createElement('canvas').getContext('webgl2');
        const program = gl.createProgram();
        gl.linkProgram(program);
        if (gl instanceof WebGL2RenderingContext && gl.getProgramParameter(program, gl.LINK_STATUS) && !gl.getError())
          fetch('/panorama/' + Math.min(8192, gl.getParameter(gl.MAX_TEXTURE_SIZE)))";
    assert_found(&Site::new("", code).render(&mut launch()), "/panorama/8192");
}

#[test]
fn the_shapes_of_a_chart_that_listens_are_clicked() {
    let bars = String::from_iter((0..6).map(|at| format!("<rect x={} width=40 height=99 />", at * 50)));
    let code =
        "chart.onclick = ({ clientX }) => fetch('/bar/' + Math.floor((clientX - chart.offsetLeft) / 50))";
    let body = format!("<div id=chart><svg width=300 height=100>{bars}</svg></div>");
    assert_found(&Site::new(&body, code).render(&mut launch()), &numbered("/bar/", 6));
}

#[test]
fn a_slider_that_starts_half_way_takes_every_value() {
    let body = "<div id=knob role=slider aria-valuenow=4 aria-valuemax=8>Year</div>";
    let code = "knob.onkeydown = ({ key }) => {
          knob.ariaValueNow = key == 'Home' ? 0 : Math.min(8, +knob.ariaValueNow + 1);
          fetch('/year/' + knob.ariaValueNow);
        }";
    assert_found(&Site::new(body, code).render(&mut launch()), &numbered("/year/", 9));
}

#[test]
fn frames_that_may_run_no_script_are_not_waited_for() {
    let frames = "<iframe sandbox=allow-same-origin srcdoc='<p>Chapter'></iframe>".repeat(6);
    let body = format!("{frames}<button onclick=\"fetch('/more/' + 1)\">More</button>");
    // Each would take two seconds of it.
    let options = Options { time_budget: Duration::from_secs(10), ..Options::default() };
    assert_found(&Site::new(&body, "").render_with(&mut launch(), &options), "/more/1");
}

#[test]
fn a_calendar_within_its_fields_label_is_worked() {
    let days = String::from_iter((0..6).map(|day| format!("<span style=cursor:pointer>{day}</span>")));
    let body = format!("<label>Issue of <input><div id=days>{days}</div></label>");
    let code = "days.onclick = ({ target }) => target != days && fetch('/day/' + target.innerText)";
    assert_found(&Site::new(&body, code).render(&mut launch()), &numbered("/day/", 6));
}

#[test]
fn a_pane_that_asks_for_each_of_its_long_pages_is_scrolled_through_for_each_document() {
    let buttons = String::from_iter((0..4).map(|at| format!("<button value={at}>Minutes</button>")));
    let body =
        format!("{buttons}<div id=pane style=height:300px;overflow:auto><p style=height:4000px></div>");
    let code = "let shown = 0;
        const ask = () => fetch('/sheet/' + (4 * shown + Math.floor(pane.scrollTop / 1000)));
        pane.onscroll = ask;
        for (const b of document.querySelectorAll('button')) b.onclick = () => { shown = b.value; pane.scrollTop = 0; ask() }";
    assert_found(&Site::new(&body, code).render(&mut launch()), &numbered("/sheet/", 16));
}

#[test]
fn a_field_is_entered_for_the_calendar_that_it_brings_up() {
    let code =
        "day.addEventListener('focus', () => add(`<button onclick=\"fetch('/day/' + 1)\">1</button>`))";
    assert_found(&Site::new("<input id=day readonly>", code).render(&mut launch()), "/day/1");
}

#[test]
fn a_calendars_link_is_on_the_web_and_an_ftp_link_is_not() {
    let rendering = Site::new("<a href=webcal://site.test/all.ics>a</a><a href=ftp://site.test/f>b</a>", "")
        .render(&mut launch());
    assert_found(&rendering, "/all.ics");
    assert_eq!(rendering.on_other_protocols, ["ftp://site.test/f".parse().unwrap()]);
}

#[test]
fn forms_that_scripts_build_or_fill_in_give_their_urls() {
    let body = "<form name=f action=/report><input type=hidden name=y></form><a href='javascript:f.y.value = 1990; f.submit()'>1990</a>";
    let code =
        "add('<form action=/list><select name=y></select></form>').y.append(new Option(1), new Option(2))";
    let rendering = Site::new(body, code).render(&mut launch());
    assert_found(&rendering, "/list?y=1 /list?y=2 /report?y=1990");
    assert!(rendering.found.iter().all(|found| found.kind == FoundKind::Form));
}
