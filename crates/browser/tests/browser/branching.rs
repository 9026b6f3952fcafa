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
fn each_view_is_taken_under_each_colour() {
    let buttons = |name: &str, count| {
        let button = |value| {
            format!("<button class={name} data-value={value}>{name} {}</button>", "abcde".split_at(value).0)
        };
        format!("<p>{}</p>", String::from_iter((0..count).map(button)))
    };
    let body = buttons("colour", 5) + &buttons("view", 3) + "<img id=product>";
    let code = "const chosen = {colour: 0, view: 0}, draw = () => product.src = '/shot/' + (chosen.colour * 3 + chosen.view);
        for (const button of document.querySelectorAll('button'))
          button.addEventListener('click', () => draw(chosen[button.className] = +button.dataset.value));
        draw()";
    assert_found(&Site::new(&body, code).render(&mut launch()), &numbered("/shot/", 15));
}
