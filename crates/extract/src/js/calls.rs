//! What calls to browsers' and common libraries' functions do with their arguments.

use messor_model::ReferrerPolicy;
use oxc_ast::ast::*;
use oxc_ast_visit::Visit;

use super::bindings::{Scoped, last_name};
use super::is_writing;
use super::rule_out::Reason;
use super::walk::{NAVIGATION, SOURCE, Walker};
use crate::guess::{self, Evidence};
use crate::reference::Use;
use crate::{Kind, Role, ascii, nested};

pub(super) const FETCH: Use = Use::embed("js/fetch").of(Role::Data);
pub(super) const SCRIPT: Use = Use::embed("js/script").of(Role::Script);
pub(super) const WORKER: Use = Use::embed("js/worker").of(Role::Script);

/// A call or a `new`.
pub(super) struct Call<'a> {
    callee: Scoped<'a>,
    /// `b` in `a.b.c()`; `None` for a plain function.
    owner: Option<&'a str>,
    name: &'a str,
    arguments: &'a [Argument<'a>],
}

impl<'a> Call<'a> {
    pub(super) fn new(callee: Scoped<'a>, arguments: &'a [Argument<'a>]) -> Self {
        // Bundlers call imported functions as `(0, module.name)()`.
        let function = match callee.expression {
            Expression::SequenceExpression(sequence) => {
                sequence.expressions.last().unwrap_or(callee.expression)
            }
            function => function,
        };
        let owner = function.as_member_expression().map(|member| match member.object() {
            Expression::ImportMeta(_) => "import.meta",
            object => last_name(object),
        });
        Self { callee, owner, name: last_name(function), arguments }
    }

    fn argument(&self, index: usize) -> Option<Scoped<'a>> {
        self.arguments.get(index)?.as_expression().map(|argument| self.callee.part(argument))
    }

    fn is_global(&self) -> bool {
        matches!(self.owner, None | Some("window" | "self" | "top" | "parent" | "globalThis"))
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Method {
    Get,
    Write,
    Unknown,
}

impl<'a> Walker<'a, '_> {
    pub(super) fn visit_call(&mut self, call: &Call<'a>) {
        match call.callee.expression.as_member_expression() {
            // As in `"/a/ID".replace(…)`, the string is raw material.
            Some(member) if member.object().is_string_literal() => {}
            _ => self.visit_named("", call.callee.expression),
        }
        let taken = call.argument(0).and_then(|first| self.take_argument(call, first));
        let ignores_strings = takes_no_urls(call);
        for (index, argument) in call.arguments.iter().enumerate().filter(|(index, _)| taken != Some(*index))
        {
            match argument.as_expression() {
                None => self.visit_argument(argument),
                Some(value) if call.name == "importScripts" => {
                    self.request_beside(call.callee.part(value), SCRIPT)
                }
                Some(Expression::ArrayExpression(_)) if matches!(call.name, "define" | "require") => {}
                Some(value) if ignores_strings && (index == 0 || !call.name.starts_with("replace")) => {
                    self.visit_around_strings(value);
                }
                Some(value) => self.visit_named(name_of_arguments(call), value),
            }
        }
    }

    /// Whether the value is a method such as POST.
    pub(super) fn may_write(&self, method: Scoped<'a>) -> bool {
        self.folder.alternatives(method).into_iter().any(|found| is_writing(self.folder.fold_again(found)))
    }

    /// Deals with the argument that a known function takes as a URL, and returns its index.
    fn take_argument(&mut self, call: &Call<'a>, first: Scoped<'a>) -> Option<usize> {
        let second = call.argument(1);
        let is_client =
            matches!(call.owner, Some("$" | "jQuery" | "axios" | "$http" | "http" | "ky" | "superagent"));
        match (call.owner, call.name) {
            (_, "fetch" | "Request" | "$fetch") if call.is_global() => {
                let known = self.sink.result().links.len();
                self.send(first, self.method_in(second), true);
                let policy = second.and_then(|options| self.referrer_policy_in(options));
                self.sink.result().links[known..].iter_mut().for_each(|found| found.referrer = policy);
            }
            (_, "open") if call.is_global() => self.request(first, NAVIGATION, true),
            (_, "open") => {
                let method = match self.folder.text(first) {
                    _ if self.may_write(first) => Method::Write,
                    Some(method) if ascii::is_one_of(&method, "get head") => Method::Get,
                    Some(_) => return None,
                    None => Method::Unknown,
                };
                self.send(second?, method, method == Method::Get);
                return Some(1);
            }
            (Some("Ajax"), "Request" | "Updater") => {
                // Prototype posts unless it is told otherwise.
                let index = usize::from(call.name == "Updater");
                let options = call.argument(index + 1).map(|options| self.folder.definition(options));
                let method =
                    options.and_then(|options| self.folder.text(self.folder.property(options, "method")?));
                let is_get = method.is_some_and(|method| method.eq_ignore_ascii_case("get"));
                self.send(call.argument(index)?, if is_get { Method::Get } else { Method::Write }, false);
                return Some(index);
            }
            (_, "ajax" | "axios" | "$http" | "ky") | (Some("axios" | "m"), "request") => {
                let settings = self.folder.definition(first);
                let Some(url) = self.folder.property(settings, "url") else {
                    self.send(first, self.method_in(second), false);
                    return Some(0);
                };
                match self.method_in(Some(settings)) {
                    Method::Get => self.report(url, FETCH, false),
                    _ => self.rule_out(url, Reason::Posted),
                }
                return None;
            }
            (_, "get") if is_client => self.request(first, FETCH, false),
            (_, "getJSON") | (Some("d3"), "json" | "csv" | "tsv" | "xml" | "text") => {
                self.request(first, FETCH, false)
            }
            (_, "getScript" | "loadScript") => self.request(first, SCRIPT, false),
            // An event stream never ends.
            (_, "EventSource" | "WebSocket") => self.send(first, Method::Write, false),
            (_, name) if posts(name) && !first.expression.is_function() => {
                self.send(first, Method::Write, false)
            }
            (_, "Worker" | "SharedWorker" | "addModule") | (Some("serviceWorker"), "register") => {
                self.request(first, WORKER, false);
            }
            (_, "importScripts") => self.request_beside(first, SCRIPT),
            (Some("import.meta"), "resolve") => self.request_beside(first, SOURCE),
            (_, "URL") => self.take_url_constructor(first, second?),
            (Some("location"), "assign" | "replace") => self.request(first, NAVIGATION, true),
            (_, "navigate" | "showModalDialog") if call.is_global() => self.request(first, NAVIGATION, false),
            (_, "Audio" | "loadSource" | "attachSource") | (Some(_), "src" | "poster") => {
                self.request(first, SOURCE, false)
            }
            (Some(_), "setAttribute" | "attr" | "prop") => {
                match (self.folder.text(first)?.as_str(), second?) {
                    ("src" | "poster", url) => self.request(url, SOURCE, false),
                    ("href", url) => self.visit_named("href", url.expression),
                    ("action", url) => self.send(url, Method::Write, false),
                    _ => return None,
                }
                return Some(1);
            }
            (Some(_), "load") => {
                // jQuery takes a selector after the URL, and posts when it is given an object.
                let text = self.folder.text(first)?;
                let is_posted =
                    second.is_some_and(|data| matches!(data.expression, Expression::ObjectExpression(_)));
                let reference = text.split(' ').next().filter(|_| !is_posted || call.owner != Some(""));
                self.sink.guess(
                    reference.unwrap_or_default(),
                    self.span(first.expression),
                    Evidence::Named,
                    "js/string",
                );
                self.visit_around_strings(first.expression);
            }
            (Some("document"), "write" | "writeln") => {
                let markup = self.folder.fold(first);
                nested::scan_markup(&markup, &mut self.sink.piece(self.span(first.expression), false));
                self.visit_around_strings(first.expression);
            }
            _ => {
                self.note_unknown_call(call, first);
                return None;
            }
        }
        Some(0)
    }

    /// A function that we do not know may still show that it posts.
    fn note_unknown_call(&mut self, call: &Call<'a>, first: Scoped<'a>) {
        let arguments = || (0..call.arguments.len().min(4)).filter_map(|index| call.argument(index));
        let says_post = |argument: Scoped<'a>| match argument.expression {
            Expression::StringLiteral(method) => {
                is_writing(method.value.as_str()) && !method.value.contains(char::is_lowercase)
            }
            Expression::ObjectExpression(_) => {
                self.folder.property(argument, "method").is_some_and(|m| self.may_write(m))
            }
            _ => false,
        };
        if arguments().any(says_post) {
            arguments().for_each(|argument| self.rule_out(argument, Reason::Posted));
        } else if !call.name.is_empty() {
            self.arguments.push((call.name, first));
        }
    }

    fn take_url_constructor(&mut self, reference: Scoped<'a>, base: Scoped<'a>) {
        let owner = base.expression.as_member_expression().map(MemberExpression::object);
        let is_page = [Some(base.expression), owner]
            .into_iter()
            .flatten()
            .any(|part| matches!(last_name(part), "location" | "baseURI"));
        if matches!(owner, Some(Expression::ImportMeta(_))) {
            self.request_beside(reference, SOURCE);
        } else if is_page {
            self.visit_named("url", reference.expression);
        } else {
            let base = self.folder.text(base).and_then(|base| self.sink.base.declared(&base));
            if let (Some(base), Some(text)) = (base, self.folder.text(reference)) {
                let span = self.span(reference.expression);
                self.sink.against(&base).add(&text, span, Use::new(Kind::Guess, "js/string"));
            }
            self.visit_around_strings(reference.expression);
        }
    }

    fn send(&mut self, url: Scoped<'a>, method: Method, is_sure: bool) {
        match method {
            Method::Get => self.request(url, FETCH, is_sure),
            Method::Unknown => self.visit_named("url", url.expression),
            Method::Write => {
                self.rule_out(url, Reason::Posted);
                self.visit_around_strings(url.expression);
            }
        }
    }

    fn referrer_policy_in(&self, options: Scoped<'a>) -> Option<ReferrerPolicy> {
        let policy = self.folder.property(self.folder.definition(options), "referrerPolicy")?;
        ReferrerPolicy::parse(&self.folder.text(policy)?)
    }

    /// The method that a request's options ask for.
    fn method_in(&self, options: Option<Scoped<'a>>) -> Method {
        let Some(options) = options.map(|options| self.folder.definition(options)) else {
            return Method::Get;
        };
        let Expression::ObjectExpression(object) = options.expression else { return Method::Unknown };
        if !self.folder.spend(object.properties.len()) {
            return Method::Write;
        }
        let get = |name| self.folder.property(options, name);
        match get("method").or_else(|| get("type")) {
            Some(method)
                if self.folder.text(method).is_some_and(|text| ascii::is_one_of(text, "get head")) =>
            {
                Method::Get
            }
            Some(_) => Method::Write,
            None if get("body").is_some() => Method::Write,
            None => {
                let mut spread = object.properties.iter().filter_map(|property| match property {
                    ObjectPropertyKind::SpreadProperty(spread) => {
                        Some(self.folder.definition(options.part(&spread.argument)))
                    }
                    ObjectPropertyKind::ObjectProperty(_) => None,
                });
                match spread.next().map(|shared| self.folder.property(shared, "method")) {
                    None => Method::Get,
                    Some(Some(method)) if self.may_write(method) => Method::Write,
                    Some(_) => Method::Unknown,
                }
            }
        }
    }
}

/// By names such as `post`, `postJSON`, `httpPut` and `sendBeacon`, but not `getPost`.
fn posts(function: &str) -> bool {
    let mut words = guess::words(function);
    let verb = words.find(|word| !ascii::is_one_of(word, "http ajax api do send xhr"));
    verb.is_some_and(|verb| is_writing(verb) || ascii::is_one_of(verb, "beacon submit"))
        && function != "postMessage"
}

/// Functions whose strings are patterns, selectors, events, keys or module ids.
fn takes_no_urls(call: &Call) -> bool {
    call.name.starts_with("__webpack")
        || matches!(
            call.name,
            "require"
                | "define"
                | "_dereq_"
                | "RegExp"
                | "test"
                | "match"
                | "search"
                | "indexOf"
                | "lastIndexOf"
                | "includes"
                | "contains"
                | "startsWith"
                | "endsWith"
                | "split"
                | "join"
                | "replace"
                | "replaceAll"
                | "has"
                | "hasOwnProperty"
                | "querySelector"
                | "querySelectorAll"
                | "closest"
                | "matches"
                | "find"
                | "is"
                | "on"
                | "off"
                | "one"
                | "trigger"
                | "addEventListener"
                | "getItem"
                | "format"
                | "sprintf"
                | "createElementNS"
                | "getAttributeNS"
                | "hasAttributeNS"
        )
}

/// What a function's name says of its arguments, as in `preloadImages(…)` and `openWindow(…)`.
fn name_of_arguments<'a>(call: &Call<'a>) -> &'a str {
    const OPENERS: &str = "open popup goto go window preload load image images img play url link page";
    if guess::words(call.name).any(|word| ascii::is_one_of(word, OPENERS)) { "url" } else { "" }
}
