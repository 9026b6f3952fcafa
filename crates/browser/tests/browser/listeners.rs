//! Controls that only their script's way of listening gives away.

use crate::site::{Site, launch, missing, numbered};

/// In each `row`, `N` is its number. Each must lead to `get(N)`.
fn assert_each_row_is_worked(cases: &[(&str, &str, &str)]) {
    let mut browser = launch();
    for (around, row, code) in cases {
        let rows = String::from_iter((0..3).map(|at| row.replace('N', &at.to_string())));
        let body = format!("<a href=/home>Home</a>{}", around.replace("ROWS", &rows));
        let rendering = Site::new(&body, &format!("const get = n => n && fetch('/row/' + n); {code}"))
            .render(&mut browser);
        assert_eq!(missing(&rendering, &numbered("/row/", 3)), [""; 0], "{around} {row} {code}");
    }
}

#[test]
fn a_listener_further_up_may_test_its_target_in_any_way() {
    let (text, term) = ("<div id=box><p>ROWS</div>", "<b class=term title=N>Term</b>");
    let on = "const on = (type, selector) => document.addEventListener(type, e => get(e.target.closest(selector)?.title));";
    assert_each_row_is_worked(&[
        (text, term, &format!("{on} on('click', '.term')")),
        (text, term, &format!("{on} on('mouseover', '.term')")),
        (text, term, "box.onclick = e => e.target.className === 'term' && get(e.target.title)"),
        (text, term, "box.onclick = e => e.target.tagName == 'B' && get(e.target.title)"),
        (text, "<b title=N style=cursor:zoom-in>Term</b>", "onclick = e => get(e.target.title)"),
        (
            "<ul id=box style=cursor:pointer>ROWS</ul>",
            "<li title=N>Tab",
            "box.onclick = e => get(e.target.title)",
        ),
    ]);
}

#[test]
fn labels_picture_buttons_and_pop_ups_are_worked() {
    let pop_up = "function pop(n) { open('').document.write(`<img src=/row/${n}>`) }";
    assert_each_row_is_worked(&[
        ("ROWS", "<label onclick=get('N')>Tab</label>", ""),
        ("<div>ROWS</div>", "<label onclick=get('N')><input type=radio name=year hidden>Year</label>", ""),
        ("ROWS", "<input type=image alt=Scan onclick=get('N')>", ""),
        ("ROWS", "<p onpointerdown=\"event.buttons && get('N')\">Tab", ""),
        ("ROWS", "<a href=javascript:pop(N)>Photo</a>", pop_up),
    ]);
}

#[test]
fn what_waits_for_playing_the_full_screen_or_a_stay_gets_that() {
    let stay = "onmouseenter=\"timer = setTimeout(get, 400, 'N')\" onclick=clearTimeout(timer)";
    assert_each_row_is_worked(&[
        ("ROWS", "<video controls onplay=get('N')></video>", ""),
        (
            "ROWS",
            "<p title=N><button onclick=parentElement.requestFullscreen()>Enlarge</button>",
            "document.onfullscreenchange = () => get(document.fullscreenElement?.title)",
        ),
        ("ROWS", &format!("<p><a href=/note/N {stay}>Note</a>"), ""),
        ("<select multiple onchange=get(value)>ROWS</select>", "<option value=N>Year", ""),
    ]);
}

#[test]
fn a_drop_downs_button_may_stand_further_off() {
    let (option, go) = ("<option value=N>Year", "function go() { get(menu.value) }");
    let menu = "<select id=menu><option value=''>Choose ROWS</select>";
    let later = "menu.onchange = () => timer = setTimeout(() => get(menu.value), 300)";
    assert_each_row_is_worked(&[
        (&format!("<table><tr><td>{menu}<td><input type=button onclick=go()></table>"), option, go),
        (
            &format!(
                "<form onsubmit='location = `/row/${{menu.value}}`; return false'>{menu}<input type=submit>"
            ),
            option,
            "",
        ),
        (&format!("<p>{menu}<br><a href=javascript:go()>Go</a>"), option, go),
        (&format!("<p>{menu}<p><button onclick=clearTimeout(timer)>Reset</button>"), option, later),
    ]);
}

#[test]
fn a_pane_that_opens_at_its_end_is_scrolled_back() {
    let code = "pane.scrollTop = 900; n = 0; pane.onscroll = () => {
        if (pane.scrollTop > 50 || n > 2) return;
        get(`${n++}`); pane.prepend(pane.firstChild.cloneNode()); pane.scrollTop = 900;
    }";
    assert_each_row_is_worked(&[(
        "<div id=pane style=height:300px;overflow:auto><p style=height:900px></div>",
        "",
        code,
    )]);
}

#[test]
fn a_page_may_have_classes_of_its_own_under_the_browsers_names() {
    let code = "function Event() {} function Map() {} function Element() {} function Promise() {}
        Array.prototype.toJSON = function () { return this.join() }; Array.from = list => [];
        menu.onchange = () => location = '/row/' + menu.value";
    assert_each_row_is_worked(&[("<select id=menu><option value=''>ROWS</select>", "<option>N", code)]);
}
