//! The places in a script that depend on where it runs, and that no other script can intercept.

use std::ops::Range;

use memchr::memmem;
use oxc_ast::ast::*;
use oxc_ast_visit::{Visit, walk};
use oxc_span::GetSpan;

use super::outline::Outline;
use crate::allowance::MOST_SCRIPT;

/// Each link of a chain looks back this far at most, which keeps the time linear.
const MAX_CHAIN: usize = 128;

/// What an expression is. It can be made a call's argument without a change in the syntax around it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ScriptPart {
    /// A variable named `location`, `top` or `eval`, which may be the window's.
    Global,
    /// The same, in an object literal where it is its own key.
    Shorthand,
    /// A value whose `location`, `top` or `eval` is used, and which may be a window or a document.
    Holder,
    /// The string of an `import` or `export` declaration, without its quotes. It is no expression.
    Specifier,
    /// What `import()` is given.
    Import,
    /// What is assigned to a variable named `location`.
    Destination,
    /// Whom `postMessage()` addresses.
    Audience,
    /// What a direct `eval()` is given.
    Code,
    /// What follows `new`, if it has other parts. A call at its start would take the `new` for itself.
    Constructor,
    /// `import.meta`.
    Meta,
}

/// Parts may lie inside one another, and the outer comes first. A script that cannot be parsed has none.
pub fn in_script(source: &str) -> Vec<(Range<usize>, ScriptPart)> {
    if source.len() > MOST_SCRIPT || !may_have_parts(source) {
        return Vec::new();
    }
    let mut finder = Finder::default();
    let visit = |outline: Outline| outline.with_tree(true, |program| finder.visit_program(program));
    if Outline::of(source).and_then(visit).is_err() {
        return Vec::new();
    }
    finder.parts.sort_by_key(|(span, _)| (span.start, std::cmp::Reverse(span.end)));
    finder.parts
}

fn may_have_parts(source: &str) -> bool {
    let is_name = |c: char| c.is_ascii_alphanumeric() || c == '_';
    ["location", "top", "import", "export", "postMessage", "eval"].iter().any(|word| {
        memmem::find_iter(source.as_bytes(), word)
            .any(|at| !source[..at].ends_with(is_name) && !source[at + word.len()..].starts_with(is_name))
    })
}

#[derive(Default)]
struct Finder {
    parts: Vec<(Range<usize>, ScriptPart)>,
    /// That of the last call that was entered.
    callee: Span,
}

impl Finder {
    fn note(&mut self, span: Span, part: ScriptPart) {
        self.parts.push((span.start as usize..span.end as usize, part));
    }

    fn note_specifier(&mut self, literal: &StringLiteral) {
        self.note(literal.span.shrink(1), ScriptPart::Specifier);
    }

    fn note_member(&mut self, object: &Expression, name: &str) {
        let is_wanted = name == "location" || matches!(name, "top" | "eval") && may_be_window(object);
        if is_wanted && can_be_wrapped(object) {
            self.note(object.span(), ScriptPart::Holder);
        }
    }
}

fn is_global(expression: &Expression) -> bool {
    ["location", "top", "eval"].iter().any(|name| expression.is_specific_id(name))
}

/// Most uses of `top` are of a style or a rectangle, which a call or a property of another name gives.
fn may_be_window(expression: &Expression) -> bool {
    const WINDOWS: [&str; 8] =
        ["window", "self", "parent", "top", "win", "global", "defaultView", "contentWindow"];
    match expression.without_parentheses() {
        Expression::Identifier(_) | Expression::ThisExpression(_) => true,
        Expression::StaticMemberExpression(member) => WINDOWS.contains(&&*member.property.name),
        _ => false,
    }
}

/// A call around the start of an optional chain would end the chain there.
fn can_be_wrapped(mut expression: &Expression) -> bool {
    if matches!(expression, Expression::Super(_)) {
        return false;
    }
    for _ in 0..MAX_CHAIN {
        expression = match (expression, expression.as_member_expression()) {
            (Expression::CallExpression(call), _) if !call.optional => &call.callee,
            (_, Some(member)) if !member.optional() => member.object(),
            (Expression::CallExpression(_), _) | (_, Some(_)) => return false,
            _ => return true,
        };
    }
    false
}

impl<'a> Visit<'a> for Finder {
    fn visit_expression(&mut self, expression: &Expression<'a>) {
        match expression {
            _ if is_global(expression) => self.note(expression.span(), ScriptPart::Global),
            Expression::ImportMeta(meta) => self.note(meta.span, ScriptPart::Meta),
            // It sees its caller's variables only while it is called by its bare name.
            Expression::CallExpression(call) if call.callee.without_parentheses().is_specific_id("eval") => {
                if let Some(code) = call.arguments.first().and_then(Argument::as_expression) {
                    self.note(code.span(), ScriptPart::Code);
                }
                self.visit_arguments(&call.arguments);
            }
            // These do not mind if the variable is undeclared.
            Expression::UnaryExpression(unary)
                if (unary.operator.is_typeof() || unary.operator.is_delete())
                    && is_global(unary.argument.without_parentheses()) => {}
            Expression::NewExpression(new) => {
                let (before, callee) = (self.parts.len(), new.callee.span());
                if !new.callee.is_identifier_reference() {
                    self.visit_expression(&new.callee);
                }
                if self.parts.len() > before {
                    self.parts.insert(
                        before,
                        (callee.start as usize..callee.end as usize, ScriptPart::Constructor),
                    );
                }
                self.visit_arguments(&new.arguments);
            }
            _ => walk::walk_expression(self, expression),
        }
    }

    fn visit_object_property(&mut self, property: &ObjectProperty<'a>) {
        if property.shorthand && is_global(&property.value) {
            return self.note(property.value.span(), ScriptPart::Shorthand);
        }
        walk::walk_object_property(self, property);
    }

    fn visit_static_member_expression(&mut self, member: &StaticMemberExpression<'a>) {
        self.note_member(&member.object, &member.property.name);
        walk::walk_static_member_expression(self, member);
    }

    fn visit_computed_member_expression(&mut self, member: &ComputedMemberExpression<'a>) {
        if let Expression::StringLiteral(name) = &member.expression {
            self.note_member(&member.object, &name.value);
        } else if member.span != self.callee
            && ["window", "document"].iter().any(|name| member.object.is_specific_id(name))
        {
            // Obfuscators hide names so. A method is left alone, since it needs its real owner.
            self.note(member.object.span(), ScriptPart::Holder);
        }
        walk::walk_computed_member_expression(self, member);
    }

    fn visit_variable_declarator(&mut self, declarator: &VariableDeclarator<'a>) {
        if let (BindingPattern::ObjectPattern(pattern), Some(value)) = (&declarator.id, &declarator.init)
            && pattern.properties.iter().any(|property| {
                property.key.is_specific_static_name("location")
                    || property.key.is_specific_static_name("top") && may_be_window(value)
            })
        {
            self.note(value.span(), ScriptPart::Holder);
        }
        walk::walk_variable_declarator(self, declarator);
    }

    fn visit_assignment_expression(&mut self, assignment: &AssignmentExpression<'a>) {
        if let AssignmentTarget::AssignmentTargetIdentifier(variable) = &assignment.left
            && variable.name == "location"
            && assignment.operator.is_assign()
        {
            self.note(assignment.right.span(), ScriptPart::Destination);
        }
        walk::walk_assignment_expression(self, assignment);
    }

    fn visit_call_expression(&mut self, call: &CallExpression<'a>) {
        if call.callee_name() == Some("postMessage")
            && let Some(audience) = call.arguments.get(1).and_then(Argument::as_expression)
        {
            self.note(audience.span(), ScriptPart::Audience);
        }
        self.callee = call.callee.without_parentheses().span();
        walk::walk_call_expression(self, call);
    }

    fn visit_import_expression(&mut self, import: &ImportExpression<'a>) {
        self.note(import.source.span(), ScriptPart::Import);
        walk::walk_import_expression(self, import);
    }

    fn visit_import_declaration(&mut self, import: &ImportDeclaration<'a>) {
        self.note_specifier(&import.source);
    }

    fn visit_export_all_declaration(&mut self, export: &ExportAllDeclaration<'a>) {
        self.note_specifier(&export.source);
    }

    fn visit_export_from_declaration(&mut self, export: &ExportFromDeclaration<'a>) {
        self.note_specifier(&export.source);
    }
}
