//! Tells the forms, links and calls that do something, although they are sent by GET. The names are programmers', not readers'.

use crate::words::{is_listed, words_in};

const ACTS: &str = "add basket buy cart delete logout poll qty quantity subscribe unsubscribe vote \
                    carrello carrinho carrito handlekurv korzina kosar kosik koszyk kurv ostoskori panier sepet varukorg \
                    warenkorb winkelwagen \
                    abstimmen anketa ankieta encuesta enquete glosuj hlasovat sondage sondaggio umfrage votar";
/// These name content too, such as exchange rates, so they only add to other evidence.
const LIKELY_ACTS: &str = "bookmark downvote fav favorite favourite flag like rate recommend upvote wishlist \
                           bewerten hodnotit melden ocen valorar";
/// The parameters that tell a program what to do, and the orders that show nothing.
const ORDERING: &str = "ac act action cmd do fnc op task";
const ORDERS: &str = "add buy notify subscribe unsubscribe vote watch";
/// What things are added to, beside carts.
const LISTS: &str = "compare favorites favourites merkliste merkzettel watchlist";
const DELETIONS: &str = "del delete destroy erase purge remove rm \
                         apagar borrar elimina eliminar excluir loeschen slet supprimer usun verwijderen";

/// Whether a file's extension is a program's.
pub fn is_program(extension: &str) -> bool {
    let programs = ["action", "asp", "aspx", "cfm", "cgi", "dll", "do", "exe", "jsp", "php", "php3", "pl"];
    programs.iter().any(|known| known.eq_ignore_ascii_case(extension))
}

/// The path of an address and the pairs of its query. One whose value is another address only names the way back.
fn own_pieces(address: &str) -> impl Iterator<Item = &str> {
    let (path, query) = address.split_once('?').unwrap_or((address, ""));
    let is_address = |value: &str| ["/", "%2F", "%2f", "http"].iter().any(|start| value.starts_with(start));
    let pieces = path.split(';').chain(query.split(['&', ';']));
    pieces.map(move |piece| {
        piece.split_once('=').filter(|(_, value)| is_address(value)).map_or(piece, |(name, _)| name)
    })
}

/// How many words of a name or an address name one.
pub fn acts_in(name: &str) -> usize {
    own_pieces(name).flat_map(words_in).filter(|word| is_listed(word, ACTS)).count()
}

pub fn may_name_an_act(name: &str) -> bool {
    own_pieces(name).flat_map(words_in).any(|word| is_listed(word, ACTS) || is_listed(word, LIKELY_ACTS))
}

fn parts_of(address: &str) -> impl Iterator<Item = &str> {
    address.split(['/', '?', '&', ';', '='])
}

/// Whether it has an order such as `task=vote`, or adds to something, as `addItemToCart.do` does. A hyphen makes a title.
pub fn names_a_command(address: &str) -> bool {
    let is_order = |pair: &str| {
        pair.split_once('=')
            .is_some_and(|(name, value)| is_listed(name, ORDERING) && is_listed(value, ORDERS))
    };
    let words =
        || own_pieces(address).flat_map(parts_of).filter(|part| !part.contains('-')).flat_map(words_in);
    let is_add = |word: &str| word.eq_ignore_ascii_case("add");
    let is_list =
        |word: &str| !is_add(word) && [ACTS, LIKELY_ACTS, LISTS].iter().any(|list| is_listed(word, list));
    own_pieces(address).any(is_order) || words().any(is_add) && words().any(is_list)
}

/// Whether a folder, a program, a parameter or a value is named as `delete`, `del.php` or `removeItem` are.
/// A hyphen makes it a title, and another extension a file.
pub fn names_a_deletion(address: &str) -> bool {
    parts_of(address).any(|part| {
        let (name, extension) = part.split_once('.').unwrap_or((part, "php"));
        // Under these, a program is as often offered for download.
        let may_be_file = ["dll", "exe"].iter().any(|known| known.eq_ignore_ascii_case(extension));
        is_program(extension)
            && !may_be_file
            && !name.contains('-')
            && words_in(name).next().is_some_and(|word| is_listed(word, DELETIONS))
    })
}

/// Whether it is named so plainly as an act or a deletion that no form is followed there.
pub fn names_an_act(name: &str) -> bool {
    acts_in(name) > 0 || names_a_deletion(name)
}

/// Whether it names a deletion and has a number, which tells it from a manual's page on deleting.
pub fn deletes_by_id(address: &str) -> bool {
    names_a_deletion(address) && parts_of(address).any(|part| part.parse::<u64>().is_ok())
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_command_has_an_order_or_adds_to_a_list() {
        let commands = "/a?task=vote&id=7 /a?n=7;action=notify /addItemToCart.do?n=7 /compare/add_article/7 /wishlist/add/7 /?route=cart/add&back=/a";
        let others = "/vote?id=7 /a?view=vote /a?action=votes /how-to-add-to-cart /manual/add/7 /cart /item/7?back=/cart/add /item/7?n=1&back=/a?task=vote";
        for (addresses, expected) in [(commands, true), (others, false)] {
            for address in addresses.split(' ') {
                assert_eq!(super::names_a_command(address), expected, "{address}");
            }
        }
    }

    #[test]
    fn a_deletion_is_named_as_a_command() {
        let deletions = "/posts/7/delete /del.php?id=7 /a?do=removeItem&n=7 /a?delete_post=7";
        let others = "/docs/delete /15/sql-delete /7/delete.png /7/remove.exe /casa-del-mar/7 /del-mar/7 /removals/7 /model/7";
        for (addresses, expected) in [(deletions, true), (others, false)] {
            for address in addresses.split(' ') {
                assert_eq!(super::deletes_by_id(address), expected, "{address}");
            }
        }
    }
}
