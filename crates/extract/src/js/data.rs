//! A script's object literal as JSON, with its constants folded.
//!
//! Numbers become strings. What only running the script would tell, or lies too deep, is null.

use oxc_ast::ast::*;
use serde_json::Value;

use super::bindings::{Scoped, key_name};
use super::fold::Folder;
use crate::reference::UNKNOWN;

pub(super) fn of_object<'a>(
    object: &'a ObjectExpression<'a>,
    scope: usize,
    depth: u8,
    folder: &Folder<'a, '_>,
) -> Value {
    if depth == 0 || !folder.spend(object.properties.len()) {
        return Value::Null;
    }
    let field = |property: &'a ObjectProperty<'a>| {
        let key = key_name(&property.key).filter(|key| folder.spend(key.len()))?;
        Some((key, of(Scoped { expression: &property.value, scope }, depth - 1, folder)))
    };
    object.properties.iter().filter_map(ObjectPropertyKind::as_property).filter_map(field).collect()
}

fn of<'a>(value: Scoped<'a>, depth: u8, folder: &Folder<'a, '_>) -> Value {
    let value = folder.definition(value);
    match value.expression {
        Expression::ObjectExpression(object) => of_object(object, value.scope, depth, folder),
        Expression::ArrayExpression(array) if depth > 0 && folder.spend(array.elements.len()) => {
            let items = array.elements.iter().filter_map(ArrayExpressionElement::as_expression);
            items.map(|item| of(value.part(item), depth - 1, folder)).collect()
        }
        _ => Some(folder.fold_again(value)).filter(|text| !text.contains(UNKNOWN)).into(),
    }
}
