//! Two captures of a page, with the changed words marked.

use std::io;
use std::time::{Duration, Instant};

use askama::Template;
use itertools::Itertools;
use messor_collection::{Stamp, Stored};
use similar::{Algorithm, ChangeTag, DiffTag, TextDiff, capture_diff_slices_deadline};
use url::Url;

use super::content::Content;
use crate::words::Words;

const MAX_SIZE: usize = 8 << 20;
/// After this, what is left is marked more coarsely.
const PATIENCE: Duration = Duration::from_secs(2);
/// Paragraphs that share less than this are shown whole, since stray common words would only confuse.
const LIKENESS: f32 = 0.5;

#[derive(Debug, PartialEq)]
enum Passage {
    Folded(Vec<String>),
    Shown(Vec<(ChangeTag, String)>),
}

#[derive(Template)]
#[template(path = "comparison.html")]
pub(crate) struct Comparison<'a> {
    collection: &'a str,
    words: Words,
    url: &'a Url,
    from: Stamp,
    to: Stamp,
    /// `None` unless both are text, and empty if they say the same.
    passages: Option<Vec<Passage>>,
}

impl<'a> Comparison<'a> {
    pub(crate) fn new(
        collection: &'a str,
        words: Words,
        url: &'a Url,
        mut pair: [Stored; 2],
    ) -> io::Result<Self> {
        pair.sort_by_key(|stored| stored.capture.stamp);
        let [old, new] = pair;
        let (from, to) = (old.capture.stamp, new.capture.stamp);
        let passages = match (Content::of(old, MAX_SIZE)?, Content::of(new, MAX_SIZE)?) {
            (Some(Content::Text(old)), Some(Content::Text(new))) => Some(passages(&old, &new)),
            _ => None,
        };
        Ok(Self { collection, words, url, from, to, passages })
    }

    fn folded(&self, paragraphs: &[String]) -> String {
        self.words.count("paragraphs", &(paragraphs.len() as u64))
    }
}

fn passages(old: &[String], new: &[String]) -> Vec<Passage> {
    let deadline = Instant::now() + PATIENCE;
    let steps = if old == new {
        Vec::new()
    } else {
        capture_diff_slices_deadline(Algorithm::Patience, old, new, Some(deadline))
    };
    let whole = |tag, paragraphs: &[String]| {
        paragraphs.iter().map(|text| Passage::Shown(vec![(tag, text.clone())])).collect_vec()
    };
    let mut passages = Vec::new();
    for (tag, before, after) in steps.iter().map(|step| step.as_tag_tuple()) {
        let (before, after) = (&old[before], &new[after]);
        match (tag, before) {
            // One paragraph stays on each side, to show where a change is.
            (DiffTag::Equal, [first, middle @ .., last]) if middle.len() > 1 => {
                let shown = |text: &String| Passage::Shown(vec![(ChangeTag::Equal, text.clone())]);
                passages.extend([shown(first), Passage::Folded(middle.to_vec()), shown(last)]);
            }
            (DiffTag::Equal, _) => passages.extend(whole(ChangeTag::Equal, before)),
            _ => match by_words(&before.join("\n"), &after.join("\n"), deadline) {
                Some(pieces) => passages.push(Passage::Shown(pieces)),
                None => passages.extend(
                    whole(ChangeTag::Delete, before).into_iter().chain(whole(ChangeTag::Insert, after)),
                ),
            },
        }
    }
    passages
}

fn by_words(old: &str, new: &str, deadline: Instant) -> Option<Vec<(ChangeTag, String)>> {
    let difference = TextDiff::configure().deadline(deadline).diff_unicode_words(old, new);
    let runs = difference.iter_all_changes().chunk_by(|change| change.tag());
    let pieces = runs
        .into_iter()
        .map(|(tag, run)| (tag, run.map(|change| change.value()).collect::<String>()))
        .collect_vec();
    let kept: usize =
        pieces.iter().filter(|(tag, _)| *tag == ChangeTag::Equal).map(|(_, text)| text.len()).sum();
    (kept > 0 && kept as f32 >= LIKENESS * old.len().min(new.len()) as f32).then_some(pieces)
}
