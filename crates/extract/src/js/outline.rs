//! Makes a script safe for a recursive parser: bounds how deep its syntax tree can be, before parsing.
//!
//! There are two bounds. The *depth* follows the grammar, and refuses scripts that really nest deeply.
//! The *reach* sizes the stack, and knows no grammar: every cycle of calls in the parser, and so every
//! level of the tree, uses up a token that is more than a separator or a literal, and all calls made
//! inside a pair of brackets have returned at its end. So a shape that the depth misjudges costs memory,
//! but cannot overflow the stack.
//!
//! A bound taken from our tokens holds only if the parser sees the same tokens. So the parser gets a
//! copy, of the same length, without anything that two lexers could disagree on: no comments, no
//! regular expressions, no slashes, and only plain ASCII in names. None of those affects a URL.

use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind};

use oxc_allocator::Allocator;
use oxc_ast::ast::Program;
use oxc_parser::{ParseOptions, Parser};
use oxc_span::SourceType;

use super::lexer::{Kind, Lexer, precedes_operand};
use crate::allowance::MOST_SCRIPT;

/// In tokens along one path from the root of the tree.
const MAX_DEPTH: usize = 12_000;
const MAX_REACH: usize = 1 << 20;
/// At least twice what any shape was measured to take. Stack that is not used is only address space.
const STACK_PER_TOKEN: usize = 4 << 10;
/// For the other formats that a script's strings may hold.
const SPARE_STACK: usize = 1 << 20;
/// What a bracket counts for, which allows 400 of them inside one another.
const BRACKET: usize = 30;
/// The parser reads a parenthesis twice when it first takes it for an arrow function's parameters, and
/// those inside it twice again. This is how many times the script's length that may add up to.
const MAX_REREADS: usize = 6;
/// A variable's name is hashed wherever its value is used.
const MAX_WORD: usize = 4096;

const UNPARSED: &str = "script-unparsed";
const TOO_DEEP: &str = "script-too-deep";

pub(super) struct Outline {
    code: String,
    reach: usize,
    /// Those that may hold a URL.
    pub(super) comments: Vec<Range<usize>>,
}

/// What lies between one pair of brackets.
#[derive(Default)]
struct Level {
    closer: u8,
    /// Where it began, if it may be read twice.
    reread_from: Option<usize>,
    /// Tokens since the last point where every statement at this level had ended.
    statement_run: usize,
    /// Likewise for expressions.
    expression_run: usize,
    longest_run: usize,
    deepest_child: usize,
    /// All tokens but separators and literals.
    operators: usize,
    farthest_child: usize,
}

impl Level {
    /// A chain such as `(…) + a + a` puts its start deepest, so the two add up wherever they stand.
    fn depth(&self) -> usize {
        self.longest_run + self.deepest_child
    }

    fn reach(&self) -> usize {
        self.operators + self.farthest_child
    }

    fn count(&mut self, previous: &str, token: &str, is_label: bool) {
        let starts_statement = || match token {
            "var" | "const" | "if" | "for" | "switch" | "try" | "export" | "return" | "throw" => true,
            "function" => previous == "}",
            _ => false,
        };
        match previous.as_bytes() {
            [b';'] if !matches!(token, "else" | "while") => {
                (self.statement_run, self.expression_run) = (0, 0)
            }
            [b'}'] if starts_statement() => (self.statement_run, self.expression_run) = (0, 0),
            [b';' | b','] => self.expression_run = 0,
            [.., b')' | b']' | b'"' | b'\''] if starts_statement() => self.expression_run = 0,
            _ => {}
        }
        self.expression_run += 1;
        // The parser also reads TypeScript's `A<b, A<b, …>>`, which nests across commas.
        self.statement_run +=
            usize::from(is_label || matches!(token, "if" | "else" | "for" | "while" | "do" | "with" | "<"));
        self.operators +=
            usize::from(!matches!(token.as_bytes(), [b',' | b';' | b'"' | b'\'' | b'0'..=b'9', ..]));
        self.longest_run = self.longest_run.max(self.statement_run + self.expression_run);
    }
}

impl Outline {
    /// The error is a note for the log.
    pub(super) fn of(source: &str) -> Result<Self, &'static str> {
        let mut code = source.as_bytes().to_vec();
        let mut comments = Vec::new();
        let (mut level, mut outer) = (Level::default(), Vec::new());
        let (mut previous, mut before_previous) = ("", "");
        let mut reread = 0;
        for token in Lexer::new(source) {
            let text = &source[token.span.clone()];
            simplify(token.kind, previous, &mut code[token.span.clone()]);
            let (closes, opens) = match token.kind {
                Kind::Comment => {
                    comments.extend(text.contains("://").then_some(token.span));
                    continue;
                }
                Kind::Unterminated | Kind::Punctuation(b'@') => return Err(UNPARSED),
                Kind::Word if text.len() > MAX_WORD => return Err(UNPARSED),
                Kind::Template { closes, opens } => (closes.then_some(b'`'), opens.then_some(b'`')),
                Kind::Punctuation(b'(') => (None, Some(b')')),
                Kind::Punctuation(b'[') => (None, Some(b']')),
                Kind::Punctuation(b'{') => (None, Some(b'}')),
                Kind::Punctuation(closer @ (b')' | b']' | b'}')) => (Some(closer), None),
                _ => (None, None),
            };
            // Only what starts like a parameter can keep the parser mistaken for long.
            let is_no_parameter = previous == "(" && matches!(text, "function" | "(")
                || before_previous == "("
                    && !matches!(previous, "{" | "[" | "." | ")")
                    && !matches!(text, "=" | "," | ":" | "?");
            if is_no_parameter {
                level.reread_from = None;
            }
            if let Some(closer) = closes {
                let inner = std::mem::replace(&mut level, outer.pop().ok_or(UNPARSED)?);
                if inner.closer != closer {
                    return Err(UNPARSED);
                }
                level.deepest_child = level.deepest_child.max(inner.depth() + BRACKET);
                level.farthest_child = level.farthest_child.max(inner.reach() + BRACKET);
                reread += inner.reread_from.map_or(0, |start| token.span.start - start);
            }
            // What ends inside brackets, as in `for(;;)`, ends nothing outside them.
            let previous_in_level = if closes.is_some() { "" } else { previous };
            // A key in an object follows a comma, which no label does.
            level.count(previous_in_level, text, text == ":" && before_previous != ",");
            if let Some(closer) = opens {
                let reread_from = (closer == b')' && !is_callee(previous)).then_some(token.span.start);
                outer.push(std::mem::replace(&mut level, Level { closer, reread_from, ..Level::default() }));
            }
            if level.depth() > MAX_DEPTH || outer.len() * BRACKET > MAX_DEPTH {
                return Err(TOO_DEEP);
            }
            (before_previous, previous) = (previous, text);
        }
        if !outer.is_empty() {
            return Err(UNPARSED);
        }
        if reread > (MAX_REREADS * source.len()).clamp(1 << 12, 2 * MOST_SCRIPT) {
            return Err(TOO_DEEP);
        }
        if level.reach() > MAX_REACH {
            return Err(TOO_DEEP);
        }
        Ok(Self { code: String::from_utf8(code).map_err(|_| UNPARSED)?, reach: level.reach(), comments })
    }

    /// Parses the script and runs `visit`, both on a stack that the deepest possible tree fits.
    pub(super) fn with_tree(
        &self,
        preserve_parens: bool,
        visit: impl FnOnce(&Program),
    ) -> Result<(), &'static str> {
        let options =
            ParseOptions { allow_return_outside_function: true, preserve_parens, ..ParseOptions::default() };
        let work = || {
            let allocator = Allocator::default();
            let parser = Parser::new(&allocator, &self.code, SourceType::unambiguous());
            let parsed = parser.with_options(options).parse();
            (!parsed.panicked).then(|| visit(&parsed.program)).ok_or(UNPARSED)
        };
        let stack = self.reach.saturating_mul(STACK_PER_TOKEN).saturating_add(SPARE_STACK);
        // A stack that the system refuses is a panic too.
        catch_unwind(AssertUnwindSafe(|| stacker::maybe_grow(stack, stack, work)))
            .unwrap_or(Err("parser-failed"))
    }
}

/// Whether a parenthesis after this token can only hold arguments.
fn is_callee(token: &str) -> bool {
    token.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_' || c == '$')
        && !token.contains('\\')
        && !precedes_operand(token)
        && !matches!(token, "async" | "of" | "default" | "break" | "continue" | "debugger")
}

/// Rewrites a token as one of the same length and the same place in the grammar.
fn simplify(kind: Kind, previous: &str, token: &mut [u8]) {
    match kind {
        Kind::Comment => {
            let ends_line = token.contains(&b'\n') || matches!(token, [0xe2, 0x80, 0xa8 | 0xa9]);
            token.fill(b' ');
            token[0] = if ends_line { b'\n' } else { b' ' };
        }
        // The spaces keep it apart from the words around it.
        Kind::Regex => {
            token.fill(b' ');
            token[1] = b'_';
        }
        Kind::Word => token
            .iter_mut()
            .filter(|byte| matches!(byte, b'#' | b'\\' | 0x80..))
            .for_each(|byte| *byte = b'_'),
        Kind::Punctuation(b'/') => token[0] = b'%',
        // As in `a-->0`, which may pass for the end of an HTML comment.
        Kind::Punctuation(b'>') if previous == "-" => token[0] = b'%',
        _ => {}
    }
}
