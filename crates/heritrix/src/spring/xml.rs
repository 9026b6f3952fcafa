//! Reads Spring's XML into nodes.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use roxmltree::{Document, Node as Element, ParsingOptions};

use super::{Beans, Field, Node, NodeId, Place, UNFILLED, Value, has_placeholder, shortened};
use crate::{Error, files};

const MAX_DEPTH: usize = 64;
const PROPERTY_NAMESPACE: &str = "http://www.springframework.org/schema/p";

pub(super) fn read(path: &Path, beans: &mut Beans) -> Result<(), Error> {
    let text = files::read(path).map_err(|problem| Error::new(path.display(), problem))?;
    let mut seen = path.canonicalize().into_iter().collect();
    read_text(&text, Source { path, name: None, depth: 0 }, beans, &mut seen)
}

/// The job itself, or a file that it imports.
struct Source<'a> {
    path: &'a Path,
    name: Option<Rc<str>>,
    depth: usize,
}

struct Reader<'a> {
    source: Source<'a>,
    /// The lines before the text that was parsed.
    blank_lines: usize,
    line_ends: Vec<usize>,
    beans: &'a mut Beans,
    seen: &'a mut HashSet<PathBuf>,
}

fn read_text(
    whole: &str,
    source: Source,
    beans: &mut Beans,
    seen: &mut HashSet<PathBuf>,
) -> Result<(), Error> {
    let text = whole.trim_start();
    let blank_lines = whole[..whole.len() - text.len()].matches('\n').count();
    let line_ends: Vec<usize> = text.match_indices('\n').map(|(at, _)| at).collect();
    // Entities can make a small file endless.
    let options = ParsingOptions { allow_dtd: !text.contains("<!ENTITY"), ..ParsingOptions::default() };
    let document = Document::parse_with_options(text, options).map_err(|error| {
        use roxmltree::Error::{DtdDetected, NoRootNode, UnclosedRootNode, UnexpectedEndOfStream};
        let line = match error {
            NoRootNode | UnclosedRootNode | UnexpectedEndOfStream => text.lines().count().max(1),
            DtdDetected => text.lines().take_while(|line| !line.contains("<!ENTITY")).count() + 1,
            _ => error.pos().row as usize,
        };
        let problem = match error {
            DtdDetected => "entity declarations are not read; write their text in place".to_owned(),
            _ => format!(
                "not well-formed XML: {}",
                error.to_string().replace(&format!(" at {}", error.pos()), "")
            ),
        };
        Error::new(format_args!("{}: line {}", source.path.display(), line + blank_lines), problem)
    })?;
    let mut reader = Reader { source, blank_lines, line_ends, beans, seen };
    let root = document.root_element();
    match root.tag_name().name() {
        "beans" => reader.definitions(root),
        "crawl-order" => {
            Err(reader.error(root, "this is a Heritrix 1 order.xml; only Heritrix 3 jobs convert"))
        }
        other => Err(reader.error(root, &format!("a Heritrix job starts with <beans>, not <{other}>"))),
    }
}

fn text_of(element: Element) -> String {
    element.children().filter(Element::is_text).filter_map(|text| text.text()).collect()
}

impl Reader<'_> {
    fn place_at(&self, offset: usize) -> Place {
        let line = self.blank_lines + self.line_ends.partition_point(|&end| end < offset) + 1;
        Place { file: self.source.name.clone(), line }
    }

    fn place(&self, element: Element) -> Place {
        self.place_at(element.range().start)
    }

    fn error(&self, element: Element, problem: &str) -> Error {
        Error::new(format_args!("{}: line {}", self.source.path.display(), self.place(element).line), problem)
    }

    fn pass_over(&self, element: Element, why: &str) {
        self.beans.remark(&self.place(element), format!("<{}>: {why}", element.tag_name().name()));
    }

    /// The elements within. Text between them is where templates have their placeholders.
    fn children<'d, 'i>(&self, element: Element<'d, 'i>) -> Result<Vec<Element<'d, 'i>>, Error> {
        if self.source.depth + element.ancestors().count() > MAX_DEPTH {
            return Err(self.error(element, "elements and imports are nested more than 64 deep"));
        }
        for text in element.children().filter(Element::is_text) {
            let lines = text.text().unwrap_or_default().lines().map(str::trim).enumerate();
            for (number, line) in lines.filter(|(_, line)| !line.is_empty()) {
                let why = if has_placeholder(line) { UNFILLED } else { "text outside any value" };
                self.beans
                    .remark(&self.place(text).below(number), format!("{}: {why}", shortened(line, 200)));
            }
        }
        Ok(element
            .children()
            .filter(|child| child.is_element() && child.tag_name().name() != "description")
            .collect())
    }

    fn definitions(&mut self, beans: Element) -> Result<(), Error> {
        let children = self.children(beans)?;
        for &element in &children {
            match element.tag_name().name() {
                "annotation-config" | "alias" => {}
                "beans" if element.attribute("profile").is_some_and(|profile| profile != "default") => {
                    self.pass_over(element, "beans for a Spring profile are not read");
                }
                "beans" => self.definitions(element)?,
                "import" => self.import(element)?,
                "bean"
                | "list"
                | "set"
                | "map"
                | "properties"
                | "property-placeholder"
                | "property-override" => {
                    self.definition(element)?;
                }
                _ => self.pass_over(element, "not read"),
            }
        }
        for alias in children.iter().filter(|element| element.tag_name().name() == "alias") {
            let bean = alias.attribute("name").and_then(|name| self.beans.names.get(name).copied());
            self.beans.names.extend(alias.attribute("alias").map(str::to_owned).zip(bean));
        }
        Ok(())
    }

    fn import(&mut self, element: Element) -> Result<(), Error> {
        let name = element.attribute("resource").unwrap_or_default();
        let path = self.source.path.with_file_name("").join(name.strip_prefix("file:").unwrap_or(name));
        if path.canonicalize().is_ok_and(|path| !self.seen.insert(path)) {
            return Ok(());
        }
        match files::read_named(&path) {
            Ok(text) => {
                let source = Source { path: &path, name: Some(name.into()), depth: self.source.depth + 1 };
                read_text(&text, source, self.beans, self.seen)?;
            }
            Err(problem) => self.pass_over(element, &problem),
        }
        Ok(())
    }

    fn definition(&mut self, element: Element) -> Result<(), Error> {
        let more_names = element.attribute("name").unwrap_or_default().split([',', ';', ' ']);
        let names: Vec<&str> =
            element.attribute("id").into_iter().chain(more_names).filter(|name| !name.is_empty()).collect();
        let class = element.attribute("class").and_then(|class| class.rsplit('.').next());
        let path = names.first().copied().or(class).unwrap_or(element.tag_name().name());
        let id = self.node(element, shortened(path, 200), false)?;
        for name in names {
            if let Some(earlier) =
                self.beans.names.insert(name.to_owned(), id).filter(|&earlier| earlier != id)
            {
                self.beans.nodes[earlier].is_abstract = true;
                self.pass_over(element, &format!("{name} is defined twice, and this one is taken"));
            }
        }
        Ok(())
    }

    fn node(&mut self, element: Element, path: String, is_in_secret: bool) -> Result<NodeId, Error> {
        let class = match element.tag_name().name() {
            "bean" => Some(element.attribute("class").unwrap_or_default().trim()),
            "property-placeholder" => Some("PropertyPlaceholderConfigurer"),
            "property-override" => Some("PropertyOverrideConfigurer"),
            _ => None,
        };
        let is_secret = is_in_secret || class.is_some_and(|class| class.ends_with("Credential"));
        let id = self.beans.nodes.len();
        self.beans.nodes.push(Node {
            class: class.map(str::to_owned),
            parent: element.attribute("parent").map(str::to_owned),
            is_abstract: element.attribute("abstract") == Some("true"),
            is_secret,
            ..Node::collection(path, self.place(element))
        });
        for attribute in element.attributes() {
            let (name, text) = (attribute.name(), attribute.value().to_owned());
            if attribute.namespace() == Some(PROPERTY_NAMESPACE)
                || ["location", "properties-ref"].contains(&name)
            {
                let (name, value) = match name.strip_suffix("-ref") {
                    Some(name) => (name, Value::Reference(text)),
                    None => (name, Value::Text(text)),
                };
                let field = Field::new(value, self.place_at(attribute.range().start));
                self.beans.nodes[id].fields.insert(name.to_owned(), field);
            }
        }
        for (index, child) in self.children(element)?.into_iter().enumerate() {
            let name = match child.tag_name().name() {
                "constructor-arg" => format!("constructor-arg[{index}]"),
                _ if element.tag_name().name() == "bean" => {
                    child.attribute("name").unwrap_or("?").trim().to_owned()
                }
                _ => child.attribute("key").map_or(index.to_string(), |key| key.trim().to_owned()),
            };
            let path = self.beans.nodes[id].path_of(&name);
            let field = self.field(child, path, is_secret)?;
            self.beans.nodes[id].fields.insert(name, field);
        }
        Ok(id)
    }

    fn field(&mut self, element: Element, path: String, is_secret: bool) -> Result<Field, Error> {
        let attribute =
            |names: &[&str]| names.iter().find_map(|&name| element.attribute(name)).map(str::to_owned);
        let value = match element.tag_name().name() {
            "value" | "prop" | "null" => Value::Text(text_of(element)),
            "idref" => Value::Text(attribute(&["bean", "local"]).unwrap_or_default()),
            "ref" => Value::Reference(attribute(&["bean", "local", "parent"]).unwrap_or_default()),
            "bean" | "list" | "set" | "array" | "map" | "props" => {
                Value::Node(self.node(element, path, is_secret)?)
            }
            "property" | "entry" | "constructor-arg" => {
                let inner = self.children(element)?.pop();
                match (attribute(&["value"]), attribute(&["ref", "value-ref"]), inner) {
                    (Some(text), ..) => Value::Text(text),
                    (_, Some(name), _) => Value::Reference(name),
                    (.., Some(inner)) => return self.field(inner, path, is_secret),
                    _ => Value::Text(String::new()),
                }
            }
            other => Value::Text(format!("<{other}>")),
        };
        Ok(Field::new(value, self.place(element)))
    }
}
