//! Property lists, and the overrides that they make.

use java_properties::{LineContent, PropertiesIter};

use super::{Bean, Beans, Field, Node, Place, UNFILLED, Value, has_placeholder};
use crate::files;

/// The entries of a configurer's `properties`, and of the files at its `location`, which beat them.
pub(super) fn properties_of(beans: &Beans, configurer: Bean) -> Vec<(String, Field)> {
    configurer.claim();
    let (mut own, mut filed) = (Vec::new(), Vec::new());
    let mut holders = vec![configurer];
    if let Some(setting) = configurer.get("properties") {
        if let Some(text) = setting.raw() {
            own = parse(beans, text, setting.place());
        } else if let Some(map) = setting.bean() {
            holders.push(map);
            for entry in map.settings().filter(|entry| entry.name != "location") {
                entry.mark();
                own.push((
                    entry.name.to_owned(),
                    Field::new(entry.field.value.clone(), entry.place().clone()),
                ));
            }
        }
    }
    for location in
        holders.iter().flat_map(|holder| [holder.list("location"), holder.list("locations")]).flatten()
    {
        for name in location.text().into_iter().flat_map(|names| names.split(',')).map(str::trim) {
            match files::read_named(&beans.locate(name)) {
                Ok(text) => filed.extend(parse(beans, &text, &Place::start_of(name))),
                Err(problem) => location.remark(problem),
            }
        }
    }
    if configurer.flag("localOverride") == Some(true) {
        std::mem::swap(&mut own, &mut filed);
    }
    own.extend(filed);
    own
}

fn parse(beans: &Beans, text: &str, start: &Place) -> Vec<(String, Field)> {
    let (text, mut entries) = (format!("{text}\n"), Vec::new());
    for line in PropertiesIter::new_with_encoding(text.as_bytes(), encoding_rs::UTF_8) {
        match line.map(|line| (start.below(line.line_number() - 1), line.consume_content())) {
            Ok((place, LineContent::KVPair(key, value))) => {
                entries.push((key, Field::new(Value::Text(value), place)))
            }
            Ok(_) => {}
            Err(error) => {
                let place = start.below(error.line_number().unwrap_or(1) - 1);
                beans
                    .remark(&place, r"left out, since its \u is not followed by a character's number".into());
            }
        }
    }
    entries
}

/// Of two overrides for one property, the later wins.
pub(super) fn apply(beans: &mut Beans) {
    let configurers = beans.of_class("PropertyOverrideConfigurer");
    let lists: Vec<_> = configurers.map(|bean| (bean.id, properties_of(beans, bean))).collect();
    for (configurer, entries) in lists {
        let Node { path, place, .. } = &beans.nodes[configurer];
        let mut strays = Node::collection(path.clone(), place.clone());
        for (path, field) in entries {
            if let Some((bean, property)) = beans.target(&path) {
                beans.nodes[bean].fields.insert(property.to_owned(), field);
            } else if has_placeholder(&path) {
                beans.remark(&field.place, format!("{path}: {UNFILLED}"));
            } else {
                strays.fields.insert(path, field);
            }
        }
        beans.nodes.push(strays);
        for stray in beans.view(beans.nodes.len() - 1).settings() {
            stray.remark("left out, since the job has no such bean");
        }
    }
}
