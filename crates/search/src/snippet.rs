//! The part of a text that shows best why it was found.

use std::ops::Range;

use serde::Serialize;

use crate::query::Query;
use crate::words::{compound, folded, spans, stem};

/// In bytes.
const LENGTH: usize = 260;
const LEAD: usize = 60;
const MOST_MARKS: usize = 300;

/// Pieces of text, each with whether it is what was asked for.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Snippet(pub Vec<(String, bool)>);

/// Where the query's terms are, each with its number.
fn marks(text: &str, query: &Query, language: &str) -> Vec<(Range<usize>, usize)> {
    let terms = Vec::from_iter(query.wanted.iter().map(|term| {
        let stem = term.as_one_word().and_then(|word| stem(&word, language));
        (Vec::from_iter(term.words.iter().map(|word| folded(word))), stem)
    }));
    let mut marks = Vec::<(Range<usize>, usize)>::new();
    for span in spans(text).take_while(|_| !terms.is_empty()) {
        let word = &text[span.clone()];
        for (number, (tokens, wanted_stem)) in terms.iter().enumerate() {
            // Most words are ruled out by their first letters.
            let start = &tokens[0].as_bytes()[..tokens[0].len().min(word.len()).min(2)];
            if word
                .as_bytes()
                .get(..start.len())
                .is_some_and(|own| own.is_ascii() && !own.eq_ignore_ascii_case(start))
            {
                continue;
            }
            let mut following =
                spans(&text[span.start..]).map(|next| span.start + next.start..span.start + next.end);
            let end = tokens.iter().try_fold(0, |_, token| {
                following.next().filter(|next| folded(&text[next.clone()]) == *token).map(|next| next.end)
            });
            let end = end.or_else(|| {
                let has_stem = |word: &str| wanted_stem.is_some() && stem(word, language) == *wanted_stem;
                let whole = || compound(text, &span).filter(|(whole, _)| has_stem(whole)).map(|(_, end)| end);
                has_stem(word).then_some(span.end).or_else(whole)
            });
            if marks.last().is_none_or(|(last, _)| last.end <= span.start) {
                marks.extend(end.map(|end| (span.start..end, number)));
            }
        }
        let is_last = marks.last().is_some_and(|(last, _)| last.start == span.start);
        let near = || marks.iter().rev().take_while(|(mark, _)| span.start - mark.start < LENGTH - LEAD);
        if marks.len() >= MOST_MARKS
            || is_last
                && marks.len() > 8
                && (0..terms.len()).all(|number| near().any(|(_, own)| *own == number))
        {
            break;
        }
    }
    marks
}

impl Snippet {
    pub(crate) fn of(text: &str, query: &Query, language: &str) -> Self {
        let marks = marks(text, query, language);
        let terms_after = |first: &usize| {
            let near = marks[*first..]
                .iter()
                .take_while(|(mark, _)| mark.end - marks[*first].0.start <= LENGTH - LEAD);
            near.fold(0_u32, |met, (_, number)| met | 1 << number).count_ones()
        };
        let at = (0..marks.len()).rev().max_by_key(terms_after).map_or(0, |best| marks[best].0.start);
        let lead = text.floor_char_boundary(at.saturating_sub(LEAD));
        let before = &text[lead..at];
        let start =
            lead + before.rfind('\n').or(before.find(' ').filter(|_| lead > 0)).map_or(0, |gap| gap + 1);
        let most = text.floor_char_boundary(start + LENGTH);
        let end = text[at..most]
            .rfind([' ', '\n'])
            .filter(|gap| most < text.len() && at + gap + LEAD > most)
            .map_or(most, |gap| at + gap);
        let (mut pieces, mut passed) = (Vec::new(), start);
        let mut add = |piece: &str, is_marked| {
            pieces.extend((!piece.is_empty()).then(|| (piece.replace('\n', " "), is_marked)))
        };
        add(if text[..start].ends_with(|c| c != '\n') { "… " } else { "" }, false);
        for (mark, _) in marks.iter().filter(|(mark, _)| start <= mark.start && mark.end <= end) {
            add(&text[passed..mark.start], false);
            add(&text[mark.clone()], true);
            passed = mark.end;
        }
        add(text[passed..end].trim_end(), false);
        add(if end < text.trim_end().len() { " …" } else { "" }, false);
        Self(pieces)
    }

    pub fn text(&self) -> String {
        self.0.iter().map(|(piece, _)| &**piece).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_shows_where_most_terms_are_with_their_inflections() {
        let text = format!("owl {0}\nThe Owls of 图书馆 hunt. {0}", "é x ".repeat(200));
        let Snippet(pieces) = Snippet::of(&text, &Query::parse("owl 图书"), "en");
        let marked = pieces.iter().filter(|(_, is_marked)| *is_marked).map(|(piece, _)| &**piece);
        assert_eq!((Vec::from_iter(marked), &*pieces[0].0), (vec!["Owls", "图书"], "The "));
        for end in (0..text.len()).filter(|end| text.is_char_boundary(*end)).step_by(7) {
            assert!(Snippet::of(&text[..end], &Query::parse("x hunt"), "en").text().len() <= LENGTH + 8);
        }
    }
}
