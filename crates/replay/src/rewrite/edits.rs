//! The changes to a text, kept apart from it so that they can be made in its original bytes.

use std::ops::Range;

use messor_extract::spans::Edit;

/// In order, and none overlaps another.
#[derive(Default)]
pub(super) struct Edits(Vec<Edit>);

impl Edits {
    /// Replaces all of `old`, if there is anything `new`.
    pub(super) fn whole(old: &str, new: Option<String>) -> Self {
        Self(new.map(|text| Edit { span: 0..old.len(), text }).into_iter().collect())
    }

    /// A change that starts before the end of the last one is dropped.
    pub(super) fn replace(&mut self, span: Range<usize>, text: impl Into<String>) {
        if self.0.last().is_none_or(|last| last.span.end <= span.start) {
            self.0.push(Edit { span, text: text.into() });
        }
    }

    pub(super) fn insert(&mut self, at: usize, text: impl Into<String>) {
        self.replace(at..at, text);
    }

    /// Adds the changes to a piece of the text that starts at `offset`, each as `spell` writes it.
    pub(super) fn include(&mut self, offset: usize, piece: Self, spell: impl Fn(String) -> String) {
        for Edit { span, text } in piece.0 {
            self.replace(offset + span.start..offset + span.end, spell(text));
        }
    }

    pub(super) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub(super) fn as_slice(&self) -> &[Edit] {
        &self.0
    }

    pub(super) fn apply(&self, old: &str) -> String {
        let (mut new, mut copied) = (String::new(), 0);
        for Edit { span, text } in &self.0 {
            new.extend([&old[copied..span.start], text]);
            copied = span.end;
        }
        new + &old[copied..]
    }
}
