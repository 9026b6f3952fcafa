//! A JSON body as a query: each scalar under the name of the nearest member, in document order.

use std::collections::HashMap;
use std::fmt;

use serde::de::{Deserializer, MapAccess, Visitor};
use serde_json::value::RawValue;

use super::{MAX_QUERY, pair};

/// Each level reads its text again, so this also bounds the time.
const MAX_DEPTH: usize = 64;

/// `None` if the body is no JSON, or is nested too deeply.
pub(super) fn query(body: &[u8]) -> Option<String> {
    let mut query = Query::default();
    query.add("", serde_json::from_slice(body).ok()?, 0)?;
    query.text.pop();
    Some(query.text)
}

#[derive(Default)]
struct Query {
    text: String,
    uses: HashMap<String, usize>,
}

impl Query {
    fn add(&mut self, name: &str, value: &RawValue, depth: usize) -> Option<()> {
        let text = value.get();
        match text.as_bytes().first()? {
            _ if self.text.len() > MAX_QUERY => {}
            _ if depth > MAX_DEPTH => return None,
            b'{' => {
                for (name, value) in serde_json::Deserializer::from_str(text).deserialize_map(Members).ok()? {
                    self.add(&name, value, depth + 1)?;
                }
            }
            b'[' => {
                for value in serde_json::from_str::<Vec<&RawValue>>(text).ok()? {
                    self.add(name, value, depth + 1)?;
                }
            }
            _ if name.is_empty() => {}
            b'"' => self.push(name, &serde_json::from_str::<String>(text).ok()?),
            b'-' | b'0'..=b'9' => self.push(name, &number(text)?),
            _ => self.push(name, text),
        }
        Some(())
    }

    fn push(&mut self, name: &str, value: &str) {
        let uses = self.uses.entry(name.to_owned()).or_default();
        *uses += 1;
        let name = if *uses == 1 { name.to_owned() } else { format!("{name}.{uses}_") };
        self.text.extend([&pair(name.as_bytes(), value.as_bytes()), "&"]);
    }
}

/// As Python prints it, but a whole number has no fraction.
fn number(text: &str) -> Option<String> {
    let value: f64 = text.parse().ok()?;
    Some(if value == 0.0 {
        "0".to_owned()
    } else if !text.contains(['.', 'e', 'E']) {
        text.to_owned()
    } else if value.fract() == 0.0 {
        format!("{value:.0}")
    } else if value.abs() < 1e-4 {
        let scientific = format!("{value:e}");
        let (digits, exponent) = scientific.split_once("e-")?;
        format!("{digits}e-{exponent:0>2}")
    } else if value.is_finite() {
        value.to_string()
    } else {
        return None;
    })
}

/// Reads an object's members. A repeated name keeps its first place and its last value.
struct Members;

impl<'a> Visitor<'a> for Members {
    type Value = Vec<(String, &'a RawValue)>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'a>>(self, mut object: A) -> Result<Self::Value, A::Error> {
        let (mut members, mut places) = (Self::Value::new(), HashMap::new());
        while let Some((name, value)) = object.next_entry::<String, _>()? {
            let place = *places.entry(name.clone()).or_insert(members.len());
            match members.get_mut(place) {
                Some(member) => member.1 = value,
                None => members.push((name, value)),
            }
        }
        Ok(members)
    }
}
