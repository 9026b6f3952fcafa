//! Tells the forms, links and calls that do something, although they are sent by GET. Names are programmers' words, and
//! questions are readers'.

use crate::words::{is_listed, words_in};

const ACTS: &str = "add basket buy cart delete logout poll qty quantity subscribe unsubscribe vote \
                    carrello carrinho carrito handlekurv korzina kosar kosik koszyk kurv ostoskori panier sepet varukorg \
                    warenkorb winkelwagen \
                    abstimmen anketa ankieta encuesta enquete glosuj hlasovat sondage sondaggio umfrage votar";
/// These name content too, such as exchange rates, so they only add to other evidence.
const LIKELY_ACTS: &str = "bookmark downvote fav favorite favourite flag like rate upvote wishlist";

/// How a question about deleting is put, by the start of a word or, in unspaced scripts, by any part of the text.
pub const DELETIONS: &str = "delet remov erase lösch entfern supprim effacer elimin borrar cancellare rimuov apagar \
    excluir verwijder slet radera poista eyða usuń usunąć smaza odstran vymaza töröl törl șterg obriši izbri obrisati \
    ištrin dzēst kustuta silmek silinsin διαγρ удал видал изтри обриса מחק למחוק حذف hapus xóa xoá 删除 刪除 削除 삭제 ลบ हटा";

/// Whether the text that a page shows before it acts speaks of deleting.
pub fn asks_to_delete(question: &str) -> bool {
    let question = question.to_lowercase();
    let starts_word = |(at, _): (usize, &str)| !question[..at].ends_with(|c: char| c.is_lowercase());
    DELETIONS.split_whitespace().any(|stem| question.match_indices(stem).any(starts_word))
}

/// How many of its words name one.
pub fn acts_in(name: &str) -> usize {
    words_in(name).filter(|word| is_listed(word, ACTS)).count()
}

pub fn may_name_an_act(name: &str) -> bool {
    words_in(name).any(|word| is_listed(word, ACTS) || is_listed(word, LIKELY_ACTS))
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_deletion_is_known_by_the_start_of_a_word() {
        for (question, expected) in [
            ("Really DELETE this?", true),
            ("Vil du slette indlægget?", true),
            ("本当に削除しますか？", true),
            ("Удалить запись?", true),
            ("Read the newsletter?", false),
            ("This file has 900 MB. Go on?", false),
        ] {
            assert_eq!(super::asks_to_delete(question), expected, "{question}");
        }
    }
}
