//! Controls that bring something else each time, by what was clicked before them.

use crate::site::{Site, assert_found, launch, missing, numbered};

fn openers(count: u32) -> String {
    (0..count)
        .map(|number| format!("<button class=opener onclick='enter({number})'>Room {number}</button>"))
        .collect()
}

#[test]
fn a_dialog_that_openers_share_is_worked_under_each() {
    let body = openers(6)
        + "<dialog id=box><button onclick=\"fetch('/photo/' + room)\">Photo</button><button onclick=box.close()>Enough</button></dialog>";
    let code = "let room; function enter(number) { room = number; box.showModal() }";
    assert_found(&Site::new(&body, code).render(&mut launch()), &numbered("/photo/", 6));
}

#[test]
fn a_lightbox_is_walked_and_left_although_it_is_not_marked_as_a_dialog() {
    let code = "function enter(album) {
          if (document.querySelector('.box')) return;
          const box = add('<div class=box style=\"position: fixed; inset: 0\"><img><button>On</button></div>');
          let at = 0;
          const turn = () => at < 5 && (box.firstChild.src = '/slide/' + (album * 5 + at++));
          turn();
          box.lastChild.onclick = turn;
        }
        onkeydown = ({key}) => key == 'Escape' && document.querySelector('.box')?.remove()";
    assert_found(&Site::new(&openers(6), code).render(&mut launch()), &numbered("/slide/", 30));
}

#[test]
fn each_branch_of_a_story_is_taken() {
    let code = "function go(place) {
          fetch('/place/' + place);
          list.innerHTML = place < 13 ? `<p>Place ${place}</p><button>Left</button><button>On</button><button>Right</button>` : 'The end';
          list.querySelectorAll('button').forEach((button, side) => button.onclick = () => go(3 * place + 1 + side));
        }
        go(0)";
    assert_found(&Site::new("", code).render(&mut launch()), &numbered("/place/", 40));
}

#[test]
fn a_row_that_takes_the_place_of_another_is_tried_too() {
    let code = "function grow(parent, id) {
          const row = add(`<div><button>Box ${id}</button></div>`, parent);
          row.firstChild.onclick = () => {
            if (id > 3) fetch('/leaf/' + (id - 4));
            else if (row.children.length == 1) [1, 2, 3].forEach(child => grow(row, id * 3 + child));
          };
        }
        grow(list, 0)";
    assert_found(&Site::new("", code).render(&mut launch()), &numbered("/leaf/", 9));
}

#[test]
fn each_view_is_taken_under_each_colour_and_cloth() {
    let buttons = |(name, count): (&str, usize)| {
        let button =
            |value| format!("<button class={name} data-value={value}>{name} {}</button>", "x".repeat(value));
        format!("<p>{}</p>", String::from_iter((0..count).map(button)))
    };
    let mut browser = launch();
    for sizes @ [colours, views, cloths] in [[5, 3, 1], [8, 5, 1], [3, 3, 3]] {
        let body = String::from_iter(["colour", "view", "cloth"].into_iter().zip(sizes).map(buttons));
        let code = format!(
            "const chosen = {{colour: 0, view: 0, cloth: 0}};
            const draw = () => product.src = '/shot/' + ((chosen.colour * {views} + chosen.view) * {cloths} + chosen.cloth);
            for (const button of document.querySelectorAll('button'))
              button.addEventListener('click', () => draw(chosen[button.className] = +button.dataset.value));
            draw()"
        );
        let rendering = Site::new(&(body + "<img id=product>"), &code).render(&mut browser);
        assert_found(&rendering, &numbered("/shot/", (colours * views * cloths) as u32));
    }
}

#[test]
fn two_sets_of_buttons_in_one_parent_are_combined() {
    let buttons = |name: &'static str, count| {
        (0..count).map(move |value| format!("<button onclick='{name}({value})'>{name} {value}</button>"))
    };
    let body = String::from_iter(buttons("colour", 4).chain(buttons("side", 3))) + "<img id=product>";
    let code = "let chosen = [0, 0]; const draw = () => product.src = '/shot/' + (chosen[0] * 3 + chosen[1]);
        function colour(value) { draw(chosen[0] = value) } function side(value) { draw(chosen[1] = value) } draw()";
    assert_found(&Site::new(&body, code).render(&mut launch()), &numbered("/shot/", 12));
}

#[test]
fn each_room_is_entered_although_only_its_objects_bring_anything() {
    let code = "function enter(room) {
          objects.innerHTML = [0, 1, 2].map(at => `<button onclick=\"fetch('/object/${room * 3 + at}')\">Object ${at}</button>`).join('')
        }";
    let body = format!("<div>{}<div id=objects></div></div>", openers(8).replace("class=opener", ""));
    assert_found(&Site::new(&body, code).render(&mut launch()), &numbered("/object/", 24));
}

#[test]
fn a_list_that_forgets_its_page_is_gone_back_to_by_the_shortest_way() {
    let code = "function draw(page) {
          const row = at => `<div class=row onclick='leave(${page * 4 + at})'>Book ${'abcde'[page]}${'abcd'[at]}</div>`;
          const number = at => `<a href=# onclick='draw(${at}); return false'>${at + 1}</a>`;
          list.innerHTML = [0, 1, 2, 3].map(row).join('') + `<p>${[0, 1, 2, 3, 4].map(number).join('')}</p>`;
        }
        function leave(book) { history.pushState(null, '', '/book/' + book); list.textContent = 'A book' }
        onpopstate = () => draw(0);
        draw(0)";
    let rendering = Site::new("", code).render(&mut launch());
    assert_found(&rendering, &numbered("/book/", 20));
    assert!(rendering.actions <= 72, "{}", rendering.actions);
}

#[test]
fn a_list_that_gives_way_to_its_item_is_worked_on_each_page_of_each_tab() {
    let code = "let tab = 0, page = 0;
        function draw() {
          list.innerHTML = '';
          const tabs = add('<p>');
          ['News', 'Events'].forEach((name, at) => add(`<button>${name}</button>`, tabs).onclick = () => draw(tab = at, page = 0));
          for (const item of [0, 1, 2].map(at => (tab * 3 + page) * 3 + at))
            add(`<article><h3>Item ${item}</h3><button>Read more</button></article>`).lastChild.onclick = () => read(item);
          add(`<nav><button ${page < 2 ? '' : 'disabled'}>Next</button></nav>`).firstChild.onclick = () => draw(page++);
        }
        function read(item) {
          fetch('/item/' + item);
          list.innerHTML = `<h1>Item ${item}</h1><button onclick=draw()>Back</button>`;
        }
        draw()";
    assert_found(&Site::new("", code).render(&mut launch()), &numbered("/item/", 18));
}

#[test]
fn each_way_through_a_questionnaire_is_taken_although_its_steps_look_alike() {
    let code = "const steps = [['Home', 'Firm', 'School'], ['Small', 'Large'], ['Own', 'Rent']];
        function ask(step, answers) {
          list.innerHTML = `<h2>Step ${step}</h2>`;
          if (step == 3) return fetch('/advice/' + answers);
          steps[step].forEach((text, at) => add(`<button>${text}</button>`).onclick = () => ask(step + 1, answers * 2 + at));
        }
        ask(0, 0)";
    assert_found(&Site::new("", code).render(&mut launch()), &numbered("/advice/", 12));
}

#[test]
fn a_page_that_keeps_a_cache_is_worked_again_as_by_a_returning_reader() {
    let code = "const lacks = localStorage.modules ? 'rest' : 'all';
        localStorage.modules = 'x'.repeat(50000);
        fetch('/start/' + lacks);
        add('<button>Viewer</button>').onclick = () => fetch('/viewer/' + lacks)";
    let rendering = Site::new("", code).render(&mut launch());
    assert_found(&rendering, "/start/all /viewer/all /start/rest /viewer/rest");
}

#[test]
fn a_pane_is_scrolled_anew_for_each_list_that_is_put_in_it() {
    let code = "const pane = add('<div style=\"height: 300px; overflow: auto\"></div>');
        let room, shown;
        const grow = () => pane.insertAdjacentHTML('beforeend', `<p style='height: 400px'><img src=/view/${room * 5 + shown++}>`);
        function enter(number) {
          [room, shown, pane.innerHTML] = [number, 0, ''];
          grow();
        }
        pane.onscroll = () => shown < 5 && pane.scrollTop + 350 > pane.scrollHeight && grow()";
    assert_found(&Site::new(&openers(4), code).render(&mut launch()), &numbered("/view/", 20));
}

#[test]
fn a_tab_whose_pictures_wait_to_be_seen_is_scrolled_from_its_top() {
    let code = "const seen = new IntersectionObserver(all => all.forEach(each => each.isIntersecting && fetch(each.target.title)));
        function enter(room) {
          list.innerHTML = `<h1>Room ${room}</h1>`;
          for (let at = 0; at < 6; at++) seen.observe(add(`<p style='height: 900px' title=/view/${room * 6 + at}>`));
        }";
    assert_found(&Site::new(&openers(3), code).render(&mut launch()), &numbered("/view/", 18));
}

#[test]
fn a_viewer_that_goes_round_is_gone_through_under_each_opener() {
    let code = "let room, at, cover;
        function show(next) {
          at = next % 8;
          cover.firstChild.textContent = `${at + 1} of 8`;
          fetch('/view/' + (room * 8 + at));
        }
        function enter(number) {
          room = number;
          cover = add('<div aria-modal=true><p></p><button class=close onclick=cover.remove()>×</button></div>');
          show(0);
        }
        onkeydown = ({ key }) => key == 'ArrowRight' && cover?.isConnected && show(at + 1)";
    assert_found(&Site::new(&openers(4), code).render(&mut launch()), &numbered("/view/", 32));
}

#[test]
fn each_list_has_a_pager_of_its_own() {
    let code = "for (let room = 0; room < 4; room++) {
          const box = add('<section></section>');
          (function turn(page) {
            fetch('/view/' + (room * 6 + page));
            const near = [page - 1, page, page + 1].filter(other => other >= 0 && other < 6);
            box.innerHTML = `<p>Shelf ${room}, part ${page}</p><nav>${near.map(other => `<b>${other + 1}</b>`).join('')}</nav>`;
            box.querySelectorAll('b').forEach((number, at) => number.onclick = () => turn(near[at]));
          })(0);
        }";
    assert_found(&Site::new("", code).render(&mut launch()), &numbered("/view/", 24));
}

/// A drop-down that grows as it is scrolled, and that a choice closes. `opens` is how often it does.
fn growing_menu(opens: &str) -> Site {
    let code = "let opened = 0;
        const opener = add('<button>Choose</button>');
        const pane = add('<div hidden style=\"height: 100px; overflow: auto\"></div>');
        function grow() {
          for (const at of [0, 1, 2].map(at => at + pane.childElementCount)) {
            const item = pane.appendChild(document.createElement('p'));
            Object.assign(item, { textContent: 'Place ' + 'abcdefghi'[at], style: 'height: 60px' });
            item.onclick = () => [fetch('/place/' + at), pane.replaceChildren(), pane.hidden = true];
          }
        }
        pane.onscroll = () => pane.childElementCount % 9 && pane.scrollTop + 120 > pane.scrollHeight && grow();
        opener.onclick = () => pane.hidden && opened++ < OPENS && !(pane.hidden = false) && grow()";
    Site::new("", &code.replace("OPENS", opens))
}

#[test]
fn a_menu_is_scrolled_again_to_the_items_that_are_left() {
    let rendering = growing_menu("Infinity").render(&mut launch());
    assert_found(&rendering, &numbered("/place/", 9));
    assert!(!rendering.has_more_to_try);
}

#[test]
fn items_that_no_way_leads_back_to_are_reported() {
    // By its site's memory, it opens once.
    let rendering =
        growing_menu("(sessionStorage.opened ? 0 : sessionStorage.opened = 1)").render(&mut launch());
    assert_eq!(missing(&rendering, &numbered("/place/", 9)).len(), 8);
    assert!(rendering.has_more_to_try);
}
