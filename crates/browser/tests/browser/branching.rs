//! Controls that bring something else each time, by what was clicked before them.

use crate::site::{Site, assert_found, launch, numbered};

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
    assert!(rendering.actions <= 60, "{}", rendering.actions);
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
