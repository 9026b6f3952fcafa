//! Tells the forms and links that do something, although they are sent by GET. The names are programmers', not readers'.

use crate::{ascii, guess};

const ACTS: &str = "add basket buy cart delete logout poll qty quantity subscribe unsubscribe vote \
                    carrello carrinho carrito handlekurv korzina kosar kosik koszyk kurv ostoskori panier sepet varukorg \
                    warenkorb winkelwagen \
                    abstimmen anketa ankieta encuesta enquete glosuj hlasovat sondage sondaggio umfrage votar";
/// These name content too, such as exchange rates, so they only add to other evidence.
const LIKELY_ACTS: &str = "bookmark downvote fav favorite favourite flag like rate upvote wishlist";

fn words(name: &str) -> impl Iterator<Item = &str> {
    name.split(['/', '?', '&']).flat_map(guess::words)
}

pub(crate) fn names_an_act(name: &str) -> bool {
    words(name).any(|word| ascii::is_one_of(word, ACTS))
}

pub fn may_name_an_act(name: &str) -> bool {
    words(name).any(|word| ascii::is_one_of(word, ACTS) || ascii::is_one_of(word, LIKELY_ACTS))
}
