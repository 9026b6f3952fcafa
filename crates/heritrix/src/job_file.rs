//! Writes TOML. All text passes through here, so none can leave its string or comment.

use toml::Value;

#[derive(Default)]
pub(crate) struct JobFile(String);

impl JobFile {
    /// Starts a paragraph with these lines of comment.
    pub(crate) fn explain(&mut self, lines: &str) {
        self.0.push('\n');
        self.0.extend(lines.lines().map(comment));
    }

    pub(crate) fn key(&mut self, key: &'static str, value: impl Into<Value>) {
        self.0 += &format!("{key} = {}\n", value.into());
    }

    /// A paragraph of one key, if there is a value.
    pub(crate) fn optional(&mut self, key: &'static str, value: Option<impl Into<Value>>, source: &str) {
        if let Some(value) = value {
            self.explain(source);
            self.key(key, value);
        }
    }

    /// A paragraph of one list, unless it is empty.
    pub(crate) fn list(&mut self, key: &'static str, items: impl IntoIterator<Item = String>, source: &str) {
        let items: String = items.into_iter().map(|item| format!("    {},\n", Value::from(item))).collect();
        if !items.is_empty() {
            self.explain(source);
            self.0 += &format!("{key} = [\n{items}]\n");
        }
    }

    /// No key for the whole job can follow this.
    pub(crate) fn site(&mut self, name: &str, keys: Vec<(&'static str, Value)>) {
        self.0 += &format!("\n[sites.{}]\n", Value::from(name));
        keys.into_iter().for_each(|(key, value)| self.key(key, value));
    }

    pub(crate) fn into_text(self) -> String {
        self.0
    }
}

pub(crate) fn comment(text: &str) -> String {
    format!("# {}\n", one_line(text))
}

/// The text with escapes for line ends, and for all else that a terminal or editor would act on.
pub(crate) fn one_line(text: &str) -> String {
    let mut line = String::with_capacity(text.len());
    for character in text.chars() {
        match character {
            '\\' | '"' | '\'' => line.push(character),
            _ => line.extend(character.escape_debug()),
        }
    }
    line
}

/// Within the ten years that a job file takes.
pub(crate) fn duration(milliseconds: i64) -> Value {
    let units = [(3_600_000, "h"), (60_000, "m"), (1000, "s"), (1, "ms")];
    in_largest_unit(milliseconds.clamp(0, 10 * 365 * 24 * 3_600_000), &units)
}

pub(crate) fn size(bytes: i64) -> Value {
    let decimal = [(1_000_000_000, "GB"), (1_000_000, "MB")];
    let binary = [(1 << 30, "GiB"), (1 << 20, "MiB"), (1 << 10, "KiB")];
    in_largest_unit(bytes.clamp(0, 1 << 60), &[&decimal[..], &binary, &[(1000, "kB")]].concat())
}

fn in_largest_unit(amount: i64, units: &[(i64, &str)]) -> Value {
    let unit = units.iter().find(|(unit, _)| amount > 0 && amount % unit == 0);
    unit.map_or(amount.to_string(), |(unit, name)| format!("{}{name}", amount / unit)).into()
}
