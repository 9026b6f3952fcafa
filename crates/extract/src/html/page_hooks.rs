//! Gathers the hooks that a page has.

use foldhash::HashSet;
use memchr::memchr2_iter;
use messor_model::Hook;
use messor_model::volatile::extension;

use super::element::Element;
use crate::hooks::{FORMULA, Name};
use crate::{Found, ascii};

const MOST: usize = 4096;
/// Attributes whose value starts with the name of the code that works their element.
const BINDINGS: &str = "is x-data ng-controller data-behavior data-behaviour data-component data-controller \
                        data-module data-plugin data-widget";
/// The starts of other names with a hyphen or a colon than a framework's.
const STANDARD: [&str; 6] = ["accept-", "aria-", "data-", "http-", "xlink:", "xml"];

#[derive(Default)]
pub(super) struct PageHooks(HashSet<Hook>);

impl PageHooks {
    pub(super) fn note_element(&mut self, element: &Element) {
        self.note_name(Name::Element, element.name);
        for attribute in element.tokens.attributes() {
            let [name, value] =
                [&attribute.name, &attribute.value].map(|at| &element.source.bytes[at.clone()]);
            match name {
                b"class" => self.note_classes(value),
                b"id" => self.note_name(Name::Id, value),
                b"role" => self.note_name(Name::Value, value),
                b"href" | b"src" | b"title" => {}
                _ if ascii::is_one_of(name, BINDINGS) => {
                    let is_in_name = |byte: &&u8| byte.is_ascii_alphanumeric() || b" -_./".contains(byte);
                    self.note_sure(name.iter().chain(value.iter().take_while(is_in_name)));
                }
                _ if is_directive(name) && !element.tokens.is_in_foreign_content() => self.note_sure(name),
                _ => {}
            }
        }
    }

    #[inline]
    pub(super) fn note_classes(&mut self, list: &[u8]) {
        for class in list.split(u8::is_ascii_whitespace).filter(|class| !class.is_empty()) {
            let id = Name::Class.hash(class);
            if self.add(Hook::named(id))
                && let Some(hyphen) = class.iter().rposition(|byte| *byte == b'-')
                && !class.iter().any(u8::is_ascii_digit)
            {
                // A script may seek all that start alike, as `language-rust` does.
                self.add(Hook { id, sought_as: Some(Name::Value.hash(&class[..=hyphen])) });
            }
        }
    }

    /// With those of its links and its text.
    pub(super) fn finish(mut self, links: &[Found], text: &[u8]) -> Vec<Hook> {
        let mut last_host = None;
        for Found { url, .. } in links {
            match extension(url.path()) {
                "js" | "mjs" => self.note_sure(url.path().as_bytes()),
                "" | "html" => {}
                ending => self.note_name(Name::Value, ending),
            }
            if std::mem::replace(&mut last_host, url.host_str()) != url.host_str() {
                last_host
                    .iter()
                    .flat_map(|host| host.split('.'))
                    .for_each(|name| self.note_name(Name::Value, name));
            }
        }
        let opens_formula = |at: usize| matches!(text[at..], [b'\\', b'(' | b'[', ..] | [b'$', b'$', ..]);
        if memchr2_iter(b'\\', b'$', text).any(opens_formula) {
            self.note_formulas(links, text);
        }
        Vec::from_iter(self.0)
    }

    /// A script that sets them finds them in the text, and loads fonts and code by their commands.
    fn note_formulas(&mut self, links: &[Found], text: &[u8]) {
        // One that many sites share is read for the first alone.
        let is_setter =
            |found: &Found| ["mathjax", "katex"].iter().any(|name| ascii::contains(found.url.path(), name));
        let sought_as = (!links.iter().any(is_setter)).then(|| Name::Value.hash(FORMULA));
        let commands = text.split(|byte| *byte == b'\\').skip(1);
        let names = commands.filter_map(|rest| rest.split(|byte| !byte.is_ascii_alphabetic()).next());
        for name in names.chain([FORMULA.as_bytes()]) {
            self.add(Hook { id: Name::Value.hash(name), sought_as });
        }
    }

    fn note_name(&mut self, kind: Name, name: impl AsRef<[u8]>) {
        self.add(Hook::named(kind.hash(name)));
    }

    /// For what is there for a script alone. Digits are versions and serial numbers.
    fn note_sure<'a>(&mut self, name: impl IntoIterator<Item = &'a u8>) {
        let steady = Vec::from_iter(name.into_iter().copied().filter(|byte| !byte.is_ascii_digit()));
        self.add(Hook { id: Name::Value.hash(steady), sought_as: None });
    }

    /// Tells whether it is new.
    fn add(&mut self, hook: Hook) -> bool {
        self.0.len() < MOST && self.0.insert(hook)
    }
}

/// As `hx-get`, `v-if`, `wire:init` and `@click` are.
fn is_directive(name: &[u8]) -> bool {
    name.iter().any(|byte| b"-:@".contains(byte))
        && !STANDARD.iter().any(|start| ascii::starts_with(name, start))
}
