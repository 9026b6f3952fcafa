//! Fills `${name}` and `${name:default}` from the job's own properties, never from the environment.

use std::collections::HashMap;
use std::sync::LazyLock;

use regex::{Captures, Regex};

use super::overrides::properties_of;
use super::{Beans, Value};

pub(crate) const UNFILLED: &str = "left out, since the job has no value for this placeholder";
/// Also ends a circle of placeholders.
const MAX_NESTING: usize = 8;
const MAX_FILLED_BYTES: usize = 16 << 20;

/// Spring's `${…}` and `#{…}`, NetarchiveSuite's `%{…}`, and the stock profile's own.
static ANY: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"[$#%]\{\s*[A-Za-z_'@]|\[see override above\]").expect("it is valid"));
static INNERMOST: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"\$\{([^{}:]+)(?::([^{}]*))?\}").expect("it is valid"));

pub(crate) fn has_placeholder(text: &str) -> bool {
    ANY.is_match(text)
}

pub(super) fn fill(beans: &mut Beans) -> Result<(), String> {
    let mut values = HashMap::new();
    // The first configurer that has a name fills it.
    for configurer in beans.of_class("PlaceholderConfigurer").collect::<Vec<_>>().into_iter().rev() {
        for (name, field) in properties_of(beans, configurer) {
            if let Value::Text(text) = field.value {
                values.insert(name, text);
            }
        }
    }
    let mut filled_bytes = 0;
    for field in beans.nodes.iter_mut().flat_map(|node| node.fields.values_mut()) {
        let (Value::Text(text) | Value::Reference(text)) = &mut field.value else { continue };
        for _ in 0..MAX_NESTING {
            let filled = INNERMOST.replace_all(text, |found: &Captures| {
                let value = values.get(&found[1]).map(String::as_str).or_else(|| {
                    let default = found.get(2)?.as_str();
                    let remark = format!(
                        "${{{}}}: filled with its default; Heritrix may get another value",
                        &found[1]
                    );
                    beans.remarks.get_mut().insert((field.place.clone(), remark));
                    Some(default)
                });
                filled_bytes += value.map_or(0, str::len);
                value.filter(|_| filled_bytes <= MAX_FILLED_BYTES).unwrap_or(&found[0]).to_owned()
            });
            if filled_bytes > MAX_FILLED_BYTES {
                return Err(format!("{}: the placeholders come to more than 16 MiB", field.place));
            }
            if filled == *text {
                break;
            }
            *text = filled.into_owned();
        }
    }
    Ok(())
}
