//! Finds a script's variables, scope by scope, and every value that each is given.

use std::cell::Cell;

use foldhash::HashMap;
use oxc_ast::ast::*;
use oxc_ast_visit::{Visit, walk};
use oxc_syntax::scope::{ScopeFlags, ScopeId};

/// How many scopes outwards a name is looked for.
const MAX_LOOKUP: usize = 64;
pub(super) const GLOBAL: usize = 0;

/// An expression, with the scope that its names are read in.
#[derive(Clone, Copy)]
pub(super) struct Scoped<'a> {
    pub(super) expression: &'a Expression<'a>,
    pub(super) scope: usize,
}

impl<'a> Scoped<'a> {
    pub(super) fn part(self, expression: &'a Expression<'a>) -> Self {
        Self { expression, scope: self.scope }
    }
}

#[derive(Default)]
pub(super) struct Binding<'a> {
    pub(super) values: Vec<Scoped<'a>>,
    /// It also gets values that cannot be read off the source, as a parameter does.
    pub(super) is_open: bool,
    /// It is added to, so its values are only beginnings.
    pub(super) is_extended: bool,
    /// The name of the function that takes it as a parameter.
    pub(super) parameter_of: Option<&'a str>,
}

impl<'a> Binding<'a> {
    pub(super) fn constant(&self) -> Option<Scoped<'a>> {
        match self.values[..] {
            [only] if !self.is_open && !self.is_extended => Some(only),
            _ => None,
        }
    }
}

struct Scope {
    parent: usize,
    /// The scope that a `var` in this one belongs to.
    function: usize,
}

#[derive(Default)]
pub(super) struct Bindings<'a> {
    scopes: Vec<Scope>,
    variables: HashMap<(usize, &'a str), Binding<'a>>,
    /// The strings given to properties of any object, by the property's name.
    pub(super) properties: HashMap<&'a str, Vec<Scoped<'a>>>,
}

impl<'a> Bindings<'a> {
    /// Also numbers the tree's scopes, in their `scope_id`.
    pub(super) fn of(program: &Program<'a>) -> Self {
        let mut finder = Finder::default();
        finder.visit_program(program);
        let Finder { mut bindings, assignments, .. } = finder;
        for (name, value, operator) in assignments {
            let scope = bindings.scope_of(name, value.scope).unwrap_or(GLOBAL);
            let binding = bindings.variables.entry((scope, name)).or_default();
            match operator {
                AssignmentOperator::Addition => binding.is_extended = true,
                _ => binding.values.push(value),
            }
        }
        bindings
    }

    pub(super) fn get(&self, name: &'a str, scope: usize) -> Option<&Binding<'a>> {
        self.variables.get(&(self.scope_of(name, scope)?, name))
    }

    pub(super) fn all(&self) -> impl Iterator<Item = (usize, &'a str, &Binding<'a>)> {
        self.variables.iter().map(|(&(scope, name), binding)| (scope, name, binding))
    }

    pub(super) fn parent(&self, scope: usize) -> usize {
        self.scopes.get(scope).map_or(GLOBAL, |scope| scope.parent)
    }

    fn scope_of(&self, name: &'a str, from: usize) -> Option<usize> {
        let outwards =
            std::iter::successors(Some(from), |&scope| (scope != GLOBAL).then(|| self.parent(scope)));
        outwards.take(MAX_LOOKUP).find(|&scope| self.variables.contains_key(&(scope, name)))
    }
}

#[derive(Default)]
struct Finder<'a> {
    bindings: Bindings<'a>,
    scope: usize,
    /// They are matched to variables once all declarations are known.
    assignments: Vec<(&'a str, Scoped<'a>, AssignmentOperator)>,
    /// The name that the next function goes by.
    function_name: Option<&'a str>,
}

impl<'a> Finder<'a> {
    fn scoped(&self, expression: &Expression<'a>) -> Scoped<'a> {
        Scoped { expression: self.alloc(expression), scope: self.scope }
    }

    fn visit_value(&mut self, name: Option<&'a str>, value: &Expression<'a>) {
        self.function_name = name.filter(|_| value.is_function());
        self.visit_expression(value);
    }

    fn visit_property(&mut self, name: Option<&'a str>, value: &Expression<'a>) {
        if let (Some(name), Expression::StringLiteral(text)) = (name, value)
            && crate::guess::has_url_punctuation(&text.value)
        {
            let value = self.scoped(value);
            self.bindings.properties.entry(name).or_default().push(value);
        }
        self.visit_value(name, value);
    }
}

impl<'a> Visit<'a> for Finder<'a> {
    fn enter_scope(&mut self, flags: ScopeFlags, id: &Cell<Option<ScopeId>>) {
        let scopes = &mut self.bindings.scopes;
        let function =
            scopes.get(self.scope).filter(|_| !flags.is_var()).map_or(scopes.len(), |outer| outer.function);
        scopes.push(Scope { parent: self.scope, function });
        self.scope = scopes.len() - 1;
        id.set(Some(ScopeId::from_usize(self.scope)));
    }

    fn leave_scope(&mut self) {
        self.scope = self.bindings.parent(self.scope);
    }

    fn visit_binding_identifier(&mut self, name: &BindingIdentifier<'a>) {
        self.bindings.variables.entry((self.scope, name.name.as_str())).or_default().is_open = true;
    }

    fn visit_function(&mut self, function: &Function<'a>, flags: ScopeFlags) {
        self.function_name = self.function_name.or(function.id.as_ref().map(|id| id.name.as_str()));
        walk::walk_function(self, function, flags);
    }

    fn visit_formal_parameters(&mut self, parameters: &FormalParameters<'a>) {
        let function = self.function_name.take();
        for name in parameters.items.iter().filter_map(|parameter| parameter.pattern.get_binding_identifier())
        {
            self.bindings.variables.entry((self.scope, name.name.as_str())).or_default().parameter_of =
                function;
        }
        walk::walk_formal_parameters(self, parameters);
    }

    fn visit_method_definition(&mut self, method: &MethodDefinition<'a>) {
        self.function_name = key_name(&method.key);
        walk::walk_method_definition(self, method);
    }

    fn visit_variable_declaration(&mut self, declaration: &VariableDeclaration<'a>) {
        let scope =
            if declaration.kind.is_var() { self.bindings.scopes[self.scope].function } else { self.scope };
        for declarator in &declaration.declarations {
            let BindingPattern::BindingIdentifier(name) = &declarator.id else {
                self.visit_variable_declarator(declarator);
                continue;
            };
            let value = declarator.init.as_ref().map(|value| self.scoped(value));
            self.bindings.variables.entry((scope, name.name.as_str())).or_default().values.extend(value);
            if let Some(value) = &declarator.init {
                self.visit_value(Some(name.name.as_str()), value);
            }
        }
    }

    fn visit_assignment_expression(&mut self, assignment: &AssignmentExpression<'a>) {
        self.visit_assignment_target(&assignment.left);
        match &assignment.left {
            AssignmentTarget::AssignmentTargetIdentifier(target) => {
                self.assignments.push((
                    target.name.as_str(),
                    self.scoped(&assignment.right),
                    assignment.operator,
                ));
                self.visit_value(Some(target.name.as_str()), &assignment.right);
            }
            target => {
                let name = target.as_member_expression().and_then(MemberExpression::static_property_name);
                self.visit_property(name, &assignment.right);
            }
        }
    }

    fn visit_object_property(&mut self, property: &ObjectProperty<'a>) {
        self.visit_property_key(&property.key);
        self.visit_property(key_name(&property.key), &property.value);
    }
}

pub(super) fn key_name<'a>(key: &PropertyKey<'a>) -> Option<&'a str> {
    match key {
        PropertyKey::StaticIdentifier(name) => Some(name.name.as_str()),
        PropertyKey::StringLiteral(name) => Some(name.value.as_str()),
        _ => None,
    }
}

/// The last name in `a.b.c`, or empty.
pub(super) fn last_name<'a>(expression: &Expression<'a>) -> &'a str {
    match expression {
        Expression::Identifier(name) => name.name.as_str(),
        _ => expression
            .as_member_expression()
            .and_then(MemberExpression::static_property_name)
            .unwrap_or_default(),
    }
}
