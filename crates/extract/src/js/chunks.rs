//! The files that webpack loads later. Its runtime names them by tables, as in
//! `"js/" + ({7: "about"}[id] || id) + "." + {7: "f00d", 9: "c0de"}[id] + ".js"`.

use foldhash::HashMap;
use oxc_ast::ast::*;

use super::bindings::{key_name, last_name};
use super::fold::{Piece, row_of};
use super::walk::Walker;
use crate::reference::Use;
use crate::{Kind, Role};

/// The runtime's property for where its files are.
const PUBLIC_PATH: &str = "p";
/// The MD4 of nothing, which webpack 4 lists for a chunk that has no style sheet.
const EMPTY_HASH: &str = "31d6cfe0";

enum Part<'a> {
    Text(&'a str),
    Id,
    Table { rows: HashMap<String, &'a str>, else_id: bool },
}

impl<'a> Part<'a> {
    fn of(piece: &Piece<'a>) -> Option<Self> {
        match *piece {
            Piece::Text(text) => Some(Self::Text(text)),
            Piece::Value(Expression::Identifier(_)) => Some(Self::Id),
            Piece::Value(Expression::LogicalExpression(choice)) if choice.right.is_identifier_reference() => {
                Some(Self::Table { rows: rows_of(&choice.left)?, else_id: true })
            }
            Piece::Value(Expression::ConditionalExpression(choice)) => {
                Some(Self::Table { rows: HashMap::from_iter([lone_row(choice)?]), else_id: true })
            }
            Piece::Value(value) if last_name(value) == PUBLIC_PATH => Some(Self::Text("")),
            Piece::Value(value) => Some(Self::Table { rows: rows_of(value)?, else_id: false }),
        }
    }

    fn text_for<'s>(&'s self, id: &'s str) -> Option<&'s str> {
        match self {
            Self::Text(text) => Some(text),
            Self::Id => Some(id),
            Self::Table { rows, else_id } => rows.get(id).copied().or(else_id.then_some(id)),
        }
    }
}

fn rows_of<'a>(look_up: &'a Expression<'a>) -> Option<HashMap<String, &'a str>> {
    let Expression::ComputedMemberExpression(member) = look_up else { return None };
    let Expression::ObjectExpression(table) = &member.object else { return None };
    let row = |property: &'a ObjectPropertyKind<'a>| {
        let property = property.as_property()?;
        let Expression::StringLiteral(value) = &property.value else { return None };
        let id = match &property.key {
            PropertyKey::NumericLiteral(number) => number.value.to_string(),
            key => key_name(key)?.to_owned(),
        };
        Some((id, value.value.as_str()))
    };
    let is_row = |property: &&ObjectPropertyKind| {
        property.as_property().is_none_or(|own| key_name(&own.key) != Some("__proto__"))
    };
    table.properties.iter().filter(is_row).map(row).collect()
}

/// A table of one row is written `id === 7 ? "about" : id`.
fn lone_row<'a>(choice: &'a ConditionalExpression<'a>) -> Option<(String, &'a str)> {
    let (Expression::BinaryExpression(test), Expression::StringLiteral(name), Expression::Identifier(_)) =
        (&choice.test, &choice.consequent, &choice.alternate)
    else {
        return None;
    };
    let id = [&test.left, &test.right].into_iter().find_map(|side| match side {
        Expression::NumericLiteral(number) => Some(number.value.to_string()),
        Expression::StringLiteral(text) => Some(text.value.to_string()),
        _ => None,
    });
    Some((id?, name.value.as_str()))
}

impl<'a> Walker<'a, '_> {
    /// `outline` is what `joined` folds to.
    pub(super) fn guess_chunks(&mut self, joined: &'a Expression<'a>, outline: &str) {
        let role = match outline.split('?').next().and_then(|path| path.rsplit_once('.')) {
            Some((_, "js" | "mjs")) => Role::Script,
            Some((_, "css")) => Role::Style,
            _ => return,
        };
        let Some(parts) = row_of(joined).iter().map(Part::of).collect::<Option<Vec<_>>>() else { return };
        let Some(rows) = parts.iter().rev().find_map(|part| match part {
            Part::Table { rows, .. } => Some(rows),
            _ => None,
        }) else {
            return;
        };
        let mut ids: Vec<_> = rows.iter().filter(|(_, hash)| !hash.starts_with(EMPTY_HASH)).collect();
        ids.sort_unstable();
        let (public_path, span) = (self.public_path(), self.span(joined));
        for (id, _) in ids {
            if !self.folder.spend(parts.len()) {
                return;
            }
            let name: Option<Vec<&str>> = parts.iter().map(|part| part.text_for(id)).collect();
            let length = |name: &Vec<&str>| name.iter().chain(&public_path).map(|text| text.len()).sum();
            let Some(name) = name.filter(|name| self.folder.spend(length(name))) else { continue };
            let (name, usage) = (name.concat(), Use::new(Kind::Guess, "js/chunk").of(role));
            match public_path {
                Some(path) => self.sink.add(&format!("{path}{name}"), span.clone(), usage),
                // The runtime then works it out from where it was loaded itself.
                None => {
                    let root = self.root_above(&name).unwrap_or_default();
                    self.sink.against(&self.own).add(&format!("{root}{name}"), span.clone(), usage);
                }
            }
        }
    }

    fn public_path(&self) -> Option<&'a str> {
        let values = self.folder.bindings.properties.get(PUBLIC_PATH)?;
        self.folder.spend(values.len()).then_some(())?;
        values.iter().rev().find_map(|value| match value.expression {
            Expression::StringLiteral(path) if path.value.ends_with('/') => Some(path.value.as_str()),
            _ => None,
        })
    }
}
