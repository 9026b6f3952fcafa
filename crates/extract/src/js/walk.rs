//! Walks a script's tree for URLs: sure ones where the script uses them, and guesses elsewhere.
//!
//! A string is judged once, as a whole. Its pieces are never URLs, and neither are strings that are
//! only compared, used as keys, or posted to.

use std::cell::Cell;
use std::ops::Range;
use std::rc::Rc;

use foldhash::HashSet;
use messor_model::names_a_deletion;
use oxc_ast::ast::*;
use oxc_ast_visit::{Visit, walk};
use oxc_span::GetSpan;
use oxc_syntax::scope::{ScopeFlags, ScopeId};

use super::bindings::{GLOBAL, Scoped, key_name, last_name};
use super::calls::Call;
use super::fold::{Folder, pieces};
use super::rule_out::Reason;
use super::{PageScripts, data};
use crate::guess::{self, Evidence, FileType};
use crate::reference::{Base, MAX_URL, UNKNOWN, Use};
use crate::sink::Sink;
use crate::tiles::objects;
use crate::{Kind, Role, ascii, nested};

pub(super) const NAVIGATION: Use = Use::link("js/location");
pub(super) const SOURCE: Use = Use::embed("js/src");
pub(super) const IMPORT: Use = Use::embed("js/import").of(Role::Script);

/// A bare specifier names a package, which only an import map can place.
pub(super) fn is_import_of_url(specifier: &str) -> bool {
    guess::is_absolute(specifier) || ["/", "./", "../"].iter().any(|start| specifier.starts_with(start))
}

pub(super) fn run(
    program: &Program,
    own: Rc<Base>,
    evidence: Evidence,
    shared: &mut PageScripts,
    sink: &mut Sink,
) {
    let page = sink.base.clone();
    let mut walker = Walker {
        folder: Folder::new(program, &shared.constants, &page.url),
        source: program.source_text,
        import_prefixes: &shared.import_prefixes,
        sink: sink.against(&page),
        own,
        evidence,
        name: "",
        scope: GLOBAL,
        is_behind_question: false,
        posting_functions: HashSet::default(),
        arguments: Vec::new(),
    };
    walker.visit_program(program);
    let constants = walker.finish();
    shared.constants.extend(constants);
}

pub(super) struct Walker<'a, 's> {
    pub(super) folder: Folder<'a, 's>,
    source: &'a str,
    import_prefixes: &'s [(String, String)],
    pub(super) sink: Sink<'s>,
    /// What imports resolve against.
    pub(super) own: Rc<Base>,
    /// For a string without a name.
    pub(super) evidence: Evidence,
    /// The variable or key that the value being visited goes to.
    name: &'a str,
    scope: usize,
    /// Whether the function that is being visited has called `confirm()`.
    is_behind_question: bool,
    /// The script's functions that post to one of their parameters.
    pub(super) posting_functions: HashSet<&'a str>,
    /// First arguments, by the name of the function called.
    pub(super) arguments: Vec<(&'a str, Scoped<'a>)>,
}

impl<'a> Walker<'a, '_> {
    pub(super) fn scoped(&self, expression: &Expression<'a>) -> Scoped<'a> {
        Scoped { expression: self.alloc(expression), scope: self.scope }
    }

    /// Reports a value that is used as a URL, and visits the code within it.
    pub(super) fn request(&mut self, value: Scoped<'a>, usage: Use, is_sure: bool) {
        self.report(value, usage, is_sure);
        self.visit_around_strings(value.expression);
    }

    /// Reports each URL that `value` may be. Only `is_sure` lets a bare word count.
    pub(super) fn report(&mut self, value: Scoped<'a>, usage: Use, is_sure: bool) {
        for (reference, span) in self.references(value) {
            let is_direct = is_sure && value.expression.is_string_literal() && !reference.contains(' ');
            if self.is_behind_question && names_a_deletion(&reference) {
                self.sink.never_guess(&reference);
            } else if is_direct || guess::is_url(&reference, Evidence::Used) {
                self.sink.add(&reference, span, usage);
            }
        }
    }

    /// As `request`, but against the script's own URL.
    pub(super) fn request_beside(&mut self, value: Scoped<'a>, usage: Use) {
        for (reference, span) in self.references(value) {
            self.sink.never_guess(&reference);
            // A folder is only where other files are.
            if !reference.ends_with(['/', '.']) {
                self.sink.against(&self.own).add(&reference, span, usage);
            }
        }
        self.visit_around_strings(value.expression);
    }

    /// A viewer may be given the descriptor of its picture in place of that descriptor's URL.
    fn add_tiles_of(&mut self, object: &'a ObjectExpression<'a>) {
        let properties = || object.properties.iter().filter_map(ObjectPropertyKind::as_property);
        if objects::may_be_descriptor(|key| properties().any(|each| key_name(&each.key) == Some(key))) {
            let source = data::of_object(object, self.scope, objects::DEPTH, &self.folder);
            objects::add_inline(&source, &mut self.sink);
        }
    }

    pub(super) fn visit_named(&mut self, name: &'a str, value: &Expression<'a>) {
        let outer = std::mem::replace(&mut self.name, name);
        self.visit_expression(value);
        self.name = outer;
    }

    /// Where a value stands: inside the quotes of a literal.
    pub(super) fn span(&self, value: &Expression) -> Range<usize> {
        let Span { start, end, .. } = value.span();
        let quote =
            usize::from(matches!(value, Expression::StringLiteral(_) | Expression::TemplateLiteral(_)));
        start as usize + quote..end as usize - quote
    }

    /// Applies what only the whole script tells, and returns its global constants.
    fn finish(mut self) -> Vec<(String, String)> {
        for (function, argument) in std::mem::take(&mut self.arguments) {
            if self.posting_functions.contains(function) {
                self.rule_out(argument, Reason::Posted);
            }
        }
        let mut constants = Vec::new();
        for (scope, name, binding) in self.folder.bindings.all() {
            if binding.is_extended {
                let starts = binding.values.iter().map(|&start| self.folder.fold(start));
                starts
                    .filter(|text| guess::has_url_punctuation(text))
                    .for_each(|text| self.sink.never_guess(&text));
            } else if let (GLOBAL, Some(value)) = (scope, binding.constant()) {
                let text = self
                    .folder
                    .text(value)
                    .filter(|text| text.len() <= MAX_URL && !value.expression.is_number_literal());
                constants.extend(text.map(|text| (name.to_owned(), text)));
            }
        }
        self.sink.note_if(self.folder.is_spent().then_some("script-too-intricate"));
        constants
    }

    fn references(&self, value: Scoped<'a>) -> Vec<(String, Range<usize>)> {
        let fold = |found: Scoped<'a>| match std::ptr::eq(found.expression, value.expression) {
            true => self.folder.fold(found),
            false => self.folder.fold_again(found),
        };
        let all = self
            .folder
            .alternatives(value)
            .into_iter()
            .map(|found| (fold(found), self.span(found.expression)));
        all.filter(|(text, _)| !text.contains(UNKNOWN)).collect()
    }

    fn import(&mut self, specifier: &str, span: Range<usize>) {
        let prefixes = self.import_prefixes.iter().filter(|(prefix, _)| specifier.starts_with(prefix));
        let reference = match prefixes.max_by_key(|(prefix, _)| prefix.len()) {
            Some((prefix, address)) if address.len() <= MAX_URL => {
                format!("{address}{}", &specifier[prefix.len()..])
            }
            _ if is_import_of_url(specifier) => specifier.to_owned(),
            _ => return,
        };
        self.sink.never_guess(specifier);
        self.sink.against(&self.own).add(&reference, span, IMPORT);
    }

    fn import_literal(&mut self, specifier: &StringLiteral<'a>) {
        self.import(&specifier.value, specifier.span.start as usize + 1..specifier.span.end as usize - 1);
    }

    fn guess(&mut self, text: &str, span: Range<usize>) {
        if !guess::has_url_punctuation(text) {
            return;
        } else if text.starts_with('<') && text.contains("TileSize=") {
            return crate::xml::scan_zoomable(text, &mut self.sink.unplaced());
        }
        // A `path` is as often a cookie's, a router's or an API client's.
        let default = if self.name == "path" { Evidence::None } else { self.evidence };
        let Some(evidence) = guess::evidence_of_name(self.name, default) else { return };
        let is_player_source = evidence == Evidence::Named && FileType::of(text) == Some(FileType::Stream);
        if is_player_source && guess::is_url(text, evidence) {
            self.sink.add(text, span, Use::embed("js/player"));
        } else if let Some(root) = self.bundle_root(text) {
            self.sink.against(&self.own).add(
                &format!("{root}{text}"),
                span,
                Use::new(Kind::Guess, "js/string"),
            );
        } else {
            let is_verbatim = self.source.get(span.clone()) == Some(text);
            nested::scan_string(text, evidence, "js/string", &mut self.sink.piece(span, is_verbatim));
        }
    }

    /// Bundlers name chunks such as `assets/a.js` from the folder that holds the script's own `assets`.
    fn bundle_root(&self, text: &str) -> Option<String> {
        // An underscore keeps a build tool's folder apart from the site's own.
        text.split_once('/')
            .filter(|(folder, _)| matches!(*folder, "assets" | "static") || folder.starts_with('_'))?;
        self.root_above(text)
            .filter(|_| FileType::of(text) == Some(FileType::Code) && guess::is_url(text, Evidence::Named))
    }

    /// The part of the script's own path that lies before the first folder of `path`.
    pub(super) fn root_above(&self, path: &str) -> Option<String> {
        let (own, (folder, _)) = (self.own.url.path(), path.split_once('/')?);
        Some(own[..=own.rfind(&format!("/{folder}/"))?].to_owned())
    }
}

impl<'a> Visit<'a> for Walker<'a, '_> {
    fn enter_scope(&mut self, _: ScopeFlags, id: &Cell<Option<ScopeId>>) {
        self.scope = id.get().map_or(self.scope, |id| id.index());
    }

    fn leave_scope(&mut self) {
        self.scope = self.folder.bindings.parent(self.scope);
    }

    fn visit_expression(&mut self, expression: &Expression<'a>) {
        let value = self.scoped(expression);
        match value.expression {
            Expression::NumericLiteral(_) | Expression::Identifier(_) => {}
            Expression::StringLiteral(literal) => self.guess(&literal.value, self.span(expression)),
            joined if pieces(joined).is_some() => {
                let text = self.folder.fold(value);
                self.guess(&text, self.span(joined));
                self.guess_chunks(joined, &text);
                self.visit_around_strings(joined);
            }
            // The name still applies to what these hold.
            Expression::ArrayExpression(_)
            | Expression::ConditionalExpression(_)
            | Expression::LogicalExpression(_) => {
                walk::walk_expression(self, expression);
            }
            // What is compared with a URL is seldom a whole one.
            Expression::BinaryExpression(comparison) => {
                self.visit_around_strings(&comparison.left);
                self.visit_around_strings(&comparison.right);
            }
            Expression::ComputedMemberExpression(member) => {
                self.visit_named("", &member.object);
                self.visit_around_strings(&member.expression);
            }
            _ => {
                let outer = std::mem::take(&mut self.name);
                walk::walk_expression(self, expression);
                self.name = outer;
            }
        }
    }

    fn visit_call_expression(&mut self, call: &CallExpression<'a>) {
        let call = self.alloc(call);
        self.is_behind_question |= last_name(&call.callee) == "confirm";
        self.visit_call(&Call::new(self.scoped(&call.callee), &call.arguments));
    }

    fn visit_function_body(&mut self, body: &FunctionBody<'a>) {
        let outer = self.is_behind_question;
        walk::walk_function_body(self, body);
        self.is_behind_question = outer;
    }

    fn visit_new_expression(&mut self, new: &NewExpression<'a>) {
        let new = self.alloc(new);
        self.visit_call(&Call::new(self.scoped(&new.callee), &new.arguments));
    }

    fn visit_object_expression(&mut self, object: &ObjectExpression<'a>) {
        let object = self.alloc(object);
        let properties = || object.properties.iter().filter_map(ObjectPropertyKind::as_property);
        let is_posted = properties().any(|property| {
            key_name(&property.key).is_some_and(|key| ascii::is_one_of(key, "method type verb"))
                && self.may_write(self.scoped(&property.value))
        });
        for property in properties().filter(|_| is_posted) {
            if key_name(&property.key).is_some_and(|key| ascii::is_one_of(key, "url uri href path")) {
                self.rule_out(self.scoped(&property.value), Reason::Posted);
            }
        }
        walk::walk_object_expression(self, object);
        self.add_tiles_of(object);
    }

    fn visit_object_property(&mut self, property: &ObjectProperty<'a>) {
        self.visit_named(key_name(&property.key).unwrap_or_default(), &property.value);
    }

    fn visit_variable_declarator(&mut self, declarator: &VariableDeclarator<'a>) {
        if let Some(value) = &declarator.init {
            self.visit_named(
                declarator.id.get_binding_identifier().map_or("", |name| name.name.as_str()),
                value,
            );
        }
    }

    fn visit_assignment_expression(&mut self, assignment: &AssignmentExpression<'a>) {
        let value = self.scoped(&assignment.right);
        let (owner, name) = match (&assignment.left, assignment.left.as_member_expression()) {
            (AssignmentTarget::AssignmentTargetIdentifier(name), _) => (None, name.name.as_str()),
            (_, Some(member)) => {
                self.visit_named("", member.object());
                let owner = last_name(member.object());
                (Some(owner), member.static_property_name().unwrap_or(owner))
            }
            _ => (None, ""),
        };
        match (owner, name) {
            (_, "innerHTML" | "outerHTML") => self.visit_named("", value.expression),
            _ if assignment.operator == AssignmentOperator::Addition => {
                let text = self.folder.fold(value);
                if text.contains('<') {
                    self.guess(&text, self.span(value.expression));
                }
                self.rule_out(value, Reason::Appended);
                self.visit_around_strings(value.expression);
            }
            (None | Some("window" | "document" | "top" | "self" | "parent"), "location")
            | (Some("location"), "href" | "pathname") => {
                self.request(value, NAVIGATION, true);
            }
            (Some(_), "location") => self.request(value, NAVIGATION, false),
            (Some(_), "src" | "poster") => self.request(value, SOURCE, false),
            (_, "action") => self.rule_out(value, Reason::Posted),
            _ => self.visit_named(name, value.expression),
        }
    }

    fn visit_switch_case(&mut self, case: &SwitchCase<'a>) {
        self.visit_statements(&case.consequent);
    }

    fn visit_import_expression(&mut self, import: &ImportExpression<'a>) {
        let value = self.scoped(&import.source);
        for (specifier, span) in self.references(value) {
            self.import(&specifier, span);
        }
        self.visit_around_strings(value.expression);
    }

    fn visit_import_declaration(&mut self, import: &ImportDeclaration<'a>) {
        self.import_literal(&import.source);
    }

    fn visit_export_from_declaration(&mut self, export: &ExportFromDeclaration<'a>) {
        self.import_literal(&export.source);
    }

    fn visit_export_all_declaration(&mut self, export: &ExportAllDeclaration<'a>) {
        self.import_literal(&export.source);
    }
}
