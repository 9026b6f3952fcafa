//! Keeps from the guesses the strings that a script posts to or uses as pieces of a longer URL.

use oxc_ast::ast::*;

use super::bindings::Scoped;
use super::fold::{Piece, row_of};
use super::walk::Walker;
use crate::guess;
use crate::reference::is_path_relative;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Reason {
    Posted,
    Piece,
    /// It is added to a string that may end in a folder or in `href="`, so a full path may be whole.
    Appended,
}

impl<'a> Walker<'a, '_> {
    /// Rules out as guesses all that `value` may be.
    pub(super) fn rule_out(&mut self, value: Scoped<'a>, why: Reason) {
        for found in self.folder.alternatives(value) {
            self.rule_out_string(found, why);
            match found.expression {
                Expression::Identifier(name) if why == Reason::Posted => {
                    let binding = self.folder.bindings.get(name.name.as_str(), found.scope);
                    self.posting_functions.extend(binding.and_then(|binding| binding.parameter_of));
                }
                // `new URL(…)` or `new Request(…)`.
                Expression::NewExpression(new) => {
                    if let Some(url) = new.arguments.first().and_then(Argument::as_expression) {
                        self.rule_out_string(found.part(url), why);
                    }
                }
                // The object is unknown, so any property of that name may be meant.
                Expression::StaticMemberExpression(member) => {
                    let named = self.folder.bindings.properties.get(member.property.name.as_str());
                    let named = named.filter(|all| self.folder.spend(all.len())).cloned().unwrap_or_default();
                    let is_likely = named.len() <= if why == Reason::Posted { 4 } else { 1 };
                    for property in named {
                        self.rule_out_string(property, if is_likely { why } else { Reason::Appended });
                    }
                }
                _ => {}
            }
        }
    }

    fn rule_out_string(&mut self, value: Scoped<'a>, why: Reason) {
        let text = self.folder.fold_again(value);
        if guess::has_url_punctuation(&text) && (why != Reason::Appended || is_path_relative(&text)) {
            self.sink.never_guess(&text);
        }
    }

    /// Visits the code within a value, but takes none of the strings that make up the value.
    pub(super) fn visit_around_strings(&mut self, value: &'a Expression<'a>) {
        let row = row_of(value);
        for (index, piece) in row.iter().enumerate() {
            let Piece::Value(value) = *piece else { continue };
            if !stands_alone(row[..index].last(), row.get(index + 1)) {
                self.rule_out(self.scoped(value), Reason::Piece);
            }
            match value {
                Expression::ConditionalExpression(choice) => {
                    self.visit_named("", &choice.test);
                    self.visit_around_strings(&choice.consequent);
                    self.visit_around_strings(&choice.alternate);
                }
                Expression::LogicalExpression(choice) => {
                    self.visit_around_strings(&choice.left);
                    self.visit_around_strings(&choice.right);
                }
                _ => self.visit_named("", value),
            }
        }
    }
}

/// Whether a value between these neighbours is a whole URL, as in `'<img src="' + photo + '">'`.
fn stands_alone(before: Option<&Piece>, after: Option<&Piece>) -> bool {
    before
        .is_none_or(|piece| matches!(piece, Piece::Text(text) if text.ends_with(['"', '\'', '(', ' ', '='])))
        && after.is_none_or(
            |piece| matches!(piece, Piece::Text(text) if text.starts_with(['"', '\'', ')', ' ', '>', '#'])),
        )
}
