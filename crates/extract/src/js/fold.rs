//! Works out what expressions can be: folds string constants and follows variables to their values.
//!
//! All work beyond reading an expression's own parts comes out of one budget per script, so constants
//! that double or refer to each other cost no more than the script's size.

use std::cell::Cell;

use foldhash::HashMap;
use oxc_ast::ast::*;
use url::{Position, Url};

use super::bindings::{Bindings, Scoped, key_name, last_name};
use crate::reference::{MAX_URL, UNKNOWN};

/// How many variables in a row are followed.
const MAX_HOPS: u8 = 12;

pub(super) struct Folder<'a, 's> {
    pub(super) bindings: Bindings<'a>,
    /// From the page's earlier scripts.
    constants: &'s HashMap<String, String>,
    page: &'s Url,
    budget: Cell<usize>,
}

impl<'a, 's> Folder<'a, 's> {
    pub(super) fn new(program: &Program<'a>, constants: &'s HashMap<String, String>, page: &'s Url) -> Self {
        let budget = Cell::new(2048 + 8 * program.source_text.len());
        Self { bindings: Bindings::of(program), constants, page, budget }
    }

    /// The value as a string, with `UNKNOWN` for each part that only running the script would tell.
    pub(super) fn fold(&self, value: Scoped<'a>) -> String {
        let mut text = String::new();
        self.append(value, 0, &mut text);
        text
    }

    /// The value, if it is wholly known.
    pub(super) fn text(&self, value: Scoped<'a>) -> Option<String> {
        Some(self.fold(value)).filter(|text| !text.contains(UNKNOWN))
    }

    /// Folds a value that was reached through a variable, and so may be read many times.
    pub(super) fn fold_again(&self, value: Scoped<'a>) -> String {
        let mut text = String::new();
        self.append(value, 1, &mut text);
        text
    }

    /// The expression that a constant or a constant object's property stands for, or else the value itself.
    pub(super) fn definition(&self, value: Scoped<'a>) -> Scoped<'a> {
        self.follow(value, 0)
    }

    pub(super) fn property(&self, object: Scoped<'a>, name: &str) -> Option<Scoped<'a>> {
        let Expression::ObjectExpression(literal) = object.expression else { return None };
        self.spend(literal.properties.len() * (1 + name.len() / 64)).then_some(())?;
        literal.properties.iter().rev().find_map(|property| match property {
            ObjectPropertyKind::ObjectProperty(found) if key_name(&found.key) == Some(name) => {
                Some(object.part(&found.value))
            }
            _ => None,
        })
    }

    /// Every expression that the value may turn out to be: branches, assigned values, array elements.
    pub(super) fn alternatives(&self, value: Scoped<'a>) -> Vec<Scoped<'a>> {
        let mut found = Vec::new();
        let mut pending = vec![(value, 0)];
        while let Some((value, hops)) = pending.pop() {
            let value = self.definition(value);
            let parts: Vec<_> = match value.expression {
                _ if hops == MAX_HOPS => Vec::new(),
                Expression::ConditionalExpression(choice) => {
                    vec![value.part(&choice.consequent), value.part(&choice.alternate)]
                }
                Expression::LogicalExpression(choice) => {
                    vec![value.part(&choice.left), value.part(&choice.right)]
                }
                Expression::Identifier(name) => match self.bindings.get(name.name.as_str(), value.scope) {
                    Some(binding) if !binding.is_extended && self.spend(binding.values.len()) => {
                        binding.values.clone()
                    }
                    _ => Vec::new(),
                },
                Expression::ComputedMemberExpression(member) => {
                    self.elements(self.definition(value.part(&member.object)))
                }
                _ => Vec::new(),
            };
            if parts.is_empty() || matches!(value.expression, Expression::Identifier(_)) {
                found.push(value);
            }
            if self.spend(parts.len()) {
                pending.extend(parts.into_iter().rev().map(|part| (part, hops + 1)));
            }
        }
        found
    }

    fn elements(&self, list: Scoped<'a>) -> Vec<Scoped<'a>> {
        let items = match list.expression {
            Expression::ArrayExpression(array) if self.spend(array.elements.len()) => {
                array.elements.iter().filter_map(ArrayExpressionElement::as_expression).collect()
            }
            Expression::NewExpression(new)
                if last_name(&new.callee) == "Array" && self.spend(new.arguments.len()) =>
            {
                new.arguments.iter().filter_map(Argument::as_expression).collect()
            }
            _ => Vec::new(),
        };
        items.into_iter().map(|item| list.part(item)).collect()
    }

    /// Whether the budget covers `cost`.
    pub(super) fn spend(&self, cost: usize) -> bool {
        let left = self.budget.get().checked_sub(cost);
        self.budget.set(left.unwrap_or(0));
        left.is_some()
    }

    /// Whether some values may have been left unknown for want of budget.
    pub(super) fn is_spent(&self) -> bool {
        self.budget.get() == 0
    }

    fn follow(&self, value: Scoped<'a>, hops: u8) -> Scoped<'a> {
        let next = match value.expression {
            _ if hops >= MAX_HOPS => None,
            Expression::Identifier(name) => {
                self.bindings.get(name.name.as_str(), value.scope).and_then(|found| found.constant())
            }
            Expression::CallExpression(call) if last_name(&call.callee) == "freeze" => {
                call.arguments.first().and_then(Argument::as_expression).map(|object| value.part(object))
            }
            other => other.as_member_expression().filter(|_| self.spend(1)).and_then(|member| {
                self.property(
                    self.follow(value.part(member.object()), hops + 1),
                    member.static_property_name()?,
                )
            }),
        };
        next.map_or(value, |next| self.follow(next, hops + 1))
    }

    fn append(&self, value: Scoped<'a>, hops: u8, text: &mut String) {
        let mut pending = vec![Piece::Value(value.expression)];
        while let Some(piece) = pending.pop() {
            let known = match piece {
                _ if hops > 0 && !self.spend(1) => return text.push(UNKNOWN),
                Piece::Text(literal) => Some(literal),
                Piece::Value(Expression::NumericLiteral(number)) => {
                    text.push_str(&number.value.to_string());
                    continue;
                }
                Piece::Value(expression) => match pieces(expression) {
                    Some(pieces) if hops == 0 || self.spend(pieces.len()) => {
                        pending.extend(pieces.into_iter().rev());
                        continue;
                    }
                    Some(_) => None,
                    None => {
                        let defined = self.definition(value.part(expression));
                        if hops < MAX_HOPS && !std::ptr::eq(defined.expression, expression) {
                            self.append(defined, hops + 1, text);
                            continue;
                        }
                        self.outside(value.part(expression)).filter(|known| self.spend(known.len()))
                    }
                },
            };
            match known.filter(|known| hops == 0 || known.len() <= MAX_URL && self.spend(known.len())) {
                Some(known) => text.push_str(known),
                None => text.push(UNKNOWN),
            }
        }
    }

    /// What the page itself tells: its earlier scripts' constants, and parts of `location`.
    fn outside(&self, value: Scoped<'a>) -> Option<&str> {
        if let Expression::Identifier(name) = value.expression {
            let name = name.name.as_str();
            return self
                .constants
                .get(name)
                .filter(|_| self.bindings.get(name, value.scope).is_none())
                .map(String::as_str);
        }
        let member = value
            .expression
            .as_member_expression()
            .filter(|member| last_name(member.object()) == "location")?;
        Some(match member.static_property_name()? {
            "origin" => &self.page[..Position::AfterPort],
            "protocol" => &self.page.as_str()[..=self.page.scheme().len()],
            "host" => &self.page[Position::BeforeHost..Position::AfterPort],
            "hostname" => self.page.host_str()?,
            _ => return None,
        })
    }
}

pub(super) enum Piece<'a> {
    Text(&'a str),
    Value(&'a Expression<'a>),
}

/// The direct parts of an expression that makes a string by joining them.
pub(super) fn pieces<'a>(expression: &'a Expression<'a>) -> Option<Vec<Piece<'a>>> {
    match expression {
        Expression::StringLiteral(literal) => Some(vec![Piece::Text(literal.value.as_str())]),
        Expression::BinaryExpression(sum) if sum.operator == BinaryOperator::Addition => {
            Some(vec![Piece::Value(&sum.left), Piece::Value(&sum.right)])
        }
        Expression::TemplateLiteral(template) => {
            let mut values = template.expressions.iter().map(Piece::Value);
            let texts = template
                .quasis
                .iter()
                .map(|part| Piece::Text(part.value.cooked.unwrap_or(part.value.raw).as_str()));
            Some(texts.flat_map(|text| [Some(text), values.next()]).flatten().collect())
        }
        Expression::CallExpression(call) => {
            let member = call.callee.as_member_expression()?;
            let arguments = call.arguments.iter().map(|argument| argument.as_expression().map(Piece::Value));
            match (member.object(), member.static_property_name()?, &call.arguments[..]) {
                (start, "concat", _) if starts_with_string(start) => {
                    std::iter::once(Some(Piece::Value(start))).chain(arguments).collect()
                }
                (Expression::ArrayExpression(array), "join", [Argument::StringLiteral(glue)])
                    if glue.value.len() < 4 =>
                {
                    let items = array.elements.iter().map(|item| item.as_expression().map(Piece::Value));
                    items.flat_map(|item| [Some(Piece::Text(glue.value.as_str())), item]).skip(1).collect()
                }
                _ => None,
            }
        }
        _ => None,
    }
}

/// All that is joined to make a string, in order.
pub(super) fn row_of<'a>(value: &'a Expression<'a>) -> Vec<Piece<'a>> {
    let (mut pending, mut row) = (vec![Piece::Value(value)], Vec::new());
    while let Some(piece) = pending.pop() {
        match piece {
            Piece::Value(value) if let Some(parts) = pieces(value) => pending.extend(parts.into_iter().rev()),
            Piece::Text("") => {}
            _ => row.push(piece),
        }
    }
    row
}

/// Tells `"".concat(a).concat(b)`, which is what compilers make of a template, from joining arrays.
fn starts_with_string(mut expression: &Expression) -> bool {
    for _ in 0..32 {
        match expression {
            Expression::CallExpression(call) if last_name(&call.callee) == "concat" => {
                let Some(member) = call.callee.as_member_expression() else { break };
                expression = member.object();
            }
            _ => break,
        }
    }
    matches!(expression, Expression::StringLiteral(_))
}
