//! Tells the forms, links and calls that do something, although they are sent by GET. The names are programmers', not readers'.

const ACTS: &str = "add basket buy cart delete logout poll qty quantity subscribe unsubscribe vote \
                    carrello carrinho carrito handlekurv korzina kosar kosik koszyk kurv ostoskori panier sepet varukorg \
                    warenkorb winkelwagen \
                    abstimmen anketa ankieta encuesta enquete glosuj hlasovat sondage sondaggio umfrage votar";
/// These name content too, such as exchange rates, so they only add to other evidence.
const LIKELY_ACTS: &str = "bookmark downvote fav favorite favourite flag like rate upvote wishlist";

/// The words of `snake_case`, `kebab-case` and `camelCase` names.
pub fn words_in(names: &str) -> impl Iterator<Item = &str> {
    let is_one = |a: &u8, b: &u8| !(a.is_ascii_lowercase() && b.is_ascii_uppercase());
    let parts = names.split(|c: char| !c.is_ascii_alphanumeric());
    parts.flat_map(move |part| part.as_bytes().chunk_by(is_one).flat_map(str::from_utf8))
}

fn is_one_of(word: &str, list: &str) -> bool {
    list.split_ascii_whitespace().any(|known| known.eq_ignore_ascii_case(word))
}

/// How many of its words name one.
pub fn acts_in(name: &str) -> usize {
    words_in(name).filter(|word| is_one_of(word, ACTS)).count()
}

pub fn may_name_an_act(name: &str) -> bool {
    words_in(name).any(|word| is_one_of(word, ACTS) || is_one_of(word, LIKELY_ACTS))
}
