//! Tells the forms, links and calls that do something, although they are sent by GET. The names are programmers', not readers'.

use crate::words::{is_listed, words_in};

const ACTS: &str = "add basket buy cart delete logout poll qty quantity subscribe unsubscribe vote \
                    carrello carrinho carrito handlekurv korzina kosar kosik koszyk kurv ostoskori panier sepet varukorg \
                    warenkorb winkelwagen \
                    abstimmen anketa ankieta encuesta enquete glosuj hlasovat sondage sondaggio umfrage votar";
/// These name content too, such as exchange rates, so they only add to other evidence.
const LIKELY_ACTS: &str = "bookmark downvote fav favorite favourite flag like rate upvote wishlist";

/// How many of its words name one.
pub fn acts_in(name: &str) -> usize {
    words_in(name).filter(|word| is_listed(word, ACTS)).count()
}

pub fn may_name_an_act(name: &str) -> bool {
    words_in(name).any(|word| is_listed(word, ACTS) || is_listed(word, LIKELY_ACTS))
}
