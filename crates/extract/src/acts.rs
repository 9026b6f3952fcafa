//! Tells the forms and links that do something, although they are sent by GET. The names are programmers', not readers'.

use crate::{ascii, guess};

const ACTS: &str = "add basket bookmark buy cart delete downvote fav favorite favourite flag like logout poll qty \
                    quantity rate subscribe unsubscribe upvote vote wishlist \
                    carrello carrinho carrito handlekurv korzina kosar kosik koszyk kurv ostoskori panier sepet varukorg \
                    warenkorb winkelwagen \
                    abstimmen anketa ankieta encuesta enquete glosuj hlasovat sondage sondaggio umfrage votar voter";

pub fn names_an_act(name: &str) -> bool {
    name.split(['/', '?', '&']).flat_map(guess::words).any(|word| ascii::is_one_of(word, ACTS))
}
