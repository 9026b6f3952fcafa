//! Controls that pass for others which have brought nothing, or for parts of a form.

use crate::site::{Site, assert_found, launch, missing, numbered};

#[test]
fn the_odd_ones_among_many_idle_controls_are_worked() {
    let code = "document.addEventListener('click', event => {
        event.preventDefault();
        const row = event.target.closest('li');
        if (row?.querySelector('.film,[data-film],[rel=film]')) fetch('/film/' + row.value);
    })";
    let mut browser = launch();
    for (usual, odd) in [
        (
            "<button>More</button><div hidden></div>",
            "<button>More</button><div hidden><div class=film></div></div>",
        ),
        ("<button>More</button>", "<button data-film>More</button>"),
        ("<a href=/story>Story</a>", "<a href=/story rel=film>Story</a>"),
    ] {
        let row = |at| format!("<li value={at}><b>Row {at}</b>{}", if at % 20 == 19 { odd } else { usual });
        let rendering = Site::new(&String::from_iter((0..60).map(row)), code).render(&mut browser);
        assert_found(&rendering, "/film/19 /film/39 /film/59");
    }
}

#[test]
fn a_link_to_another_site_is_clicked_for_its_lightbox() {
    let links = (0..4).map(|film| format!("<p><a class=popup href=//films.test/{film}>Film</a>"));
    let code = "document.addEventListener('click', event => {
        event.preventDefault();
        if (event.target.closest('a.popup')) fetch('/player' + event.target.pathname);
    })";
    assert_found(&Site::new(&String::from_iter(links), code).render(&mut launch()), &numbered("/player/", 4));
}

#[test]
fn in_a_form_around_the_whole_page_only_what_stands_by_a_field_is_left_alone() {
    let body = "<form method=post><input type=hidden name=__VIEWSTATE>
        <div><input name=mail><button onclick=\"fetch('/' + 'join')\">Join</button></div>
        <div><button onclick='show(1); return false'>More</button></div>
        <div><select onchange=show(this.value)><option>1<option>2</select></div></form>";
    assert_eq!(missing(&Site::new(body, "").render(&mut launch()), "/api/1 /api/2 /join"), ["/join"]);
}

#[test]
fn the_arrow_key_is_pressed_in_a_slide_show_that_listens_itself() {
    let code = "slides.addEventListener('keydown', ({ key }) => key == 'ArrowRight' && show(n + 1))";
    let rendering =
        Site::new("<div id=slides tabindex=0 style=height:300px></div>", code).render(&mut launch());
    assert_found(&rendering, "/api/2 /api/3 /api/4");
}
