//! Beans and settings as the conversion reads them. Whatever is asked for counts as dealt with.

use std::collections::HashMap;
use std::fmt::{self, Display};
use std::iter::successors;
use std::str::FromStr;

use super::{Beans, Field, Node, NodeId, Place, UNFILLED, Value, has_placeholder, shortened};

/// Also ends a circle of parents.
const MAX_ANCESTORS: usize = 16;

/// A sheet: the settings that stand in for some properties of some beans.
pub(crate) struct Overlay<'a>(HashMap<(NodeId, &'a str), Setting<'a>>);

/// A bean, list or map.
#[derive(Clone, Copy)]
pub(crate) struct Bean<'a> {
    beans: &'a Beans,
    pub(super) id: NodeId,
    /// The last one wins.
    sheets: &'a [&'a Overlay<'a>],
}

/// A property, list item or map entry.
#[derive(Clone, Copy)]
pub(crate) struct Setting<'a> {
    owner: Bean<'a>,
    pub(crate) name: &'a str,
    pub(super) field: &'a Field,
}

impl Beans {
    pub(super) fn view(&self, id: NodeId) -> Bean<'_> {
        Bean { beans: self, id, sheets: &[] }
    }

    pub(crate) fn all(&self) -> impl Iterator<Item = Bean<'_>> {
        (0..self.nodes.len()).map(|id| self.view(id))
    }

    pub(crate) fn named(&self, name: &str) -> Option<Bean<'_>> {
        self.names.get(name).map(|&id| self.view(id))
    }

    /// The beans whose class ends like this, as those of its subclasses mostly do.
    pub(crate) fn of_class<'a>(&'a self, ending: &'a str) -> impl Iterator<Item = Bean<'a>> {
        self.all().filter(move |bean| !bean.node().is_abstract && bean.class().ends_with(ending))
    }

    /// A bean that a job has one of.
    pub(crate) fn the<'a>(&'a self, name: &str, class: &'a str) -> Option<Bean<'a>> {
        self.named(name).or_else(|| self.of_class(class).next()).inspect(|bean| bean.claim())
    }

    /// The bean and property that a path such as `scope.rules[2].maxHops` means.
    pub(super) fn target<'p>(&self, path: &'p str) -> Option<(NodeId, &'p str)> {
        let steps = path.split(['.', '[', ']']).filter(|step| !step.is_empty());
        let mut steps = steps.map(|step| step.trim_matches(['\'', '"']));
        let (top, property) = (self.named(steps.next()?)?, steps.next_back()?);
        Some((steps.try_fold(top, |bean, step| bean.peek(step)?.target())?.id, property))
    }
}

impl<'a> Bean<'a> {
    fn node(self) -> &'a Node {
        &self.beans.nodes[self.id]
    }

    fn lineage(self) -> impl Iterator<Item = Self> {
        successors(Some(self), |bean| bean.beans.named(bean.node().parent.as_ref()?)).take(MAX_ANCESTORS)
    }

    /// Tells this bean from all others.
    pub(crate) fn key(self) -> usize {
        self.id
    }

    pub(crate) fn path(self) -> &'a str {
        &self.node().path
    }

    pub(crate) fn place(self) -> &'a Place {
        &self.node().place
    }

    /// Without its package. Lists and maps have none.
    pub(crate) fn class(self) -> &'a str {
        let class =
            self.lineage().filter_map(|bean| bean.node().class.as_deref()).find(|class| !class.is_empty());
        class.and_then(|class| class.rsplit('.').next()).unwrap_or_default()
    }

    /// Marks the bean itself as dealt with, though not its settings.
    pub(crate) fn claim(self) {
        self.node().is_claimed.set(true);
    }

    pub(crate) fn is_unclaimed(self) -> bool {
        !self.class().is_empty() && !self.node().is_abstract && !self.node().is_claimed.get()
    }

    pub(crate) fn remark(self, text: impl Display) {
        self.claim();
        self.beans.remark(self.place(), format!("{self}: {text}"));
    }

    pub(crate) fn under(self, sheets: &'a [&'a Overlay<'a>]) -> Self {
        Self { sheets, ..self }
    }

    /// Looks at a setting without marking it.
    pub(crate) fn peek(self, name: &str) -> Option<Setting<'a>> {
        let overlaid = self.sheets.iter().rev().find_map(|sheet| {
            let settings: &HashMap<(NodeId, &str), Setting<'a>> = &sheet.0;
            settings.get(&(self.id, name)).copied()
        });
        overlaid.or_else(|| {
            self.lineage().find_map(|owner| {
                let (name, field) = owner.node().fields.get_key_value(name)?;
                Some(Setting { owner, name, field })
            })
        })
    }

    pub(crate) fn get(self, name: &str) -> Option<Setting<'a>> {
        self.peek(name).inspect(|setting| setting.mark())
    }

    /// Its own settings, without marking them.
    pub(crate) fn settings(self) -> impl Iterator<Item = Setting<'a>> {
        self.node().fields.iter().map(move |(name, field)| Setting { owner: self, name, field })
    }

    pub(crate) fn number(self, name: &str) -> Option<i64> {
        self.get(name)?.parse()
    }

    pub(crate) fn flag(self, name: &str) -> Option<bool> {
        self.get(name)?.flag()
    }

    pub(crate) fn is_enabled(self) -> bool {
        self.flag("enabled") != Some(false)
    }

    /// The items of a list, where one value counts as a list of itself.
    pub(crate) fn list(self, name: &str) -> Vec<Setting<'a>> {
        let Some(setting) = self.get(name) else { return Vec::new() };
        let items = match setting.target() {
            Some(list) if list.class().is_empty() => list.settings().collect(),
            Some(factory) if factory.class() == "ListFactoryBean" => {
                factory.claim();
                factory
                    .get("sourceList")
                    .and_then(Setting::bean)
                    .into_iter()
                    .flat_map(Self::settings)
                    .collect()
            }
            _ => vec![setting],
        };
        items.iter().for_each(|item| item.mark());
        items
    }

    /// This sheet's entries, by what they stand in for.
    pub(crate) fn overlay(self) -> Overlay<'a> {
        let entries = self.get("map").and_then(Setting::bean).into_iter().flat_map(Self::settings);
        Overlay(entries.filter_map(|entry| Some((self.beans.target(entry.name)?, entry))).collect())
    }
}

impl Display for Bean<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match shortened(self.class(), 200) {
            class if class == self.path() => f.write_str(&class),
            class => write!(f, "{} ({class})", self.path()),
        }
    }
}

impl<'a> Setting<'a> {
    pub(crate) fn mark(self) {
        self.field.is_read.set(true);
    }

    /// A list or inner bean is never left over itself: its contents are.
    pub(crate) fn is_left_over(self) -> bool {
        !self.field.is_read.get() && !matches!(self.field.value, Value::Node(_))
    }

    pub(crate) fn place(self) -> &'a Place {
        &self.field.place
    }

    pub(crate) fn remark(self, text: impl Display) {
        self.mark();
        self.owner.beans.remark(self.place(), format!("{self}: {text}"));
    }

    /// Says why the setting is not carried over.
    pub(crate) fn refuse<T>(self, why: impl Display) -> Option<T> {
        self.remark(why);
        None
    }

    /// The text as it stands.
    pub(crate) fn raw(self) -> Option<&'a str> {
        if let Value::Text(text) = &self.field.value { Some(text) } else { None }
    }

    /// The text, unless it is blank or unusable.
    pub(crate) fn text(self) -> Option<&'a str> {
        match self.raw().map(str::trim) {
            Some("") => None,
            Some(text) if has_placeholder(text) => self.refuse(UNFILLED),
            Some(text) => Some(text),
            None => self.refuse("left out, since a plain value belongs here"),
        }
    }

    pub(crate) fn parse<T: FromStr>(self) -> Option<T> {
        self.text()?.parse().ok().or_else(|| self.refuse("left out, since it is not a number that fits here"))
    }

    pub(crate) fn flag(self) -> Option<bool> {
        match self.text()?.to_ascii_lowercase().as_str() {
            "true" | "on" | "yes" | "1" => Some(true),
            "false" | "off" | "no" | "0" => Some(false),
            _ => self.refuse("left out, since it is neither true nor false"),
        }
    }

    fn target(self) -> Option<Bean<'a>> {
        match &self.field.value {
            Value::Text(_) => None,
            Value::Node(id) => Some(self.owner.beans.view(*id)),
            Value::Reference(name) => self.owner.beans.named(name),
        }
    }

    pub(crate) fn bean(self) -> Option<Bean<'a>> {
        self.target().or_else(|| self.refuse("left out, since there is no such bean"))
    }

    fn is_secret(self) -> bool {
        const SECRET_WORDS: [&str; 9] = [
            "passw",
            "passphrase",
            "pwd",
            "secret",
            "token",
            "formitems",
            "accesskey",
            "apikey",
            "authorization",
        ];
        let name = self.name.to_ascii_lowercase();
        self.owner.node().is_secret && !["domain", "realm", "loginuri"].contains(&name.as_str())
            || SECRET_WORDS.iter().any(|word| name.contains(word))
            || matches!(name.rsplit(['.', '_', '-']).next(), Some("pass" | "pw"))
    }
}

impl Display for Setting<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.owner.node().path_of(self.name))?;
        match &self.field.value {
            Value::Text(_) if self.is_secret() => write!(f, " = (not shown)"),
            Value::Text(text) if text.trim().is_empty() => write!(f, " = (empty)"),
            Value::Text(text) => write!(f, " = {}", shortened(text.trim(), 2000)),
            Value::Reference(name) => write!(f, " = the bean {}", shortened(name, 200)),
            Value::Node(_) => Ok(()),
        }
    }
}
