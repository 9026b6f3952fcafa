//! A Spring XML file as a graph of beans, with its placeholders filled and its overrides applied.
//!
//! Beans, lists and maps are all nodes with named fields, so that one kind of path, such as
//! `scope.rules[2].maxHops`, reaches everything.

mod overrides;
mod placeholders;
mod view;
mod xml;

use std::cell::{Cell, RefCell};
use std::collections::{BTreeSet, HashMap};
use std::fmt;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use indexmap::IndexMap;

use crate::Error;
pub(crate) use placeholders::{UNFILLED, has_placeholder};
pub(crate) use view::{Bean, Overlay, Setting};

type NodeId = usize;

/// A line of the job, or of a file that it names.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Place {
    file: Option<Rc<str>>,
    line: usize,
}

impl Place {
    pub(crate) fn start_of(file: &str) -> Self {
        Self { file: Some(file.into()), line: 1 }
    }

    pub(crate) fn below(&self, lines: usize) -> Self {
        Self { file: self.file.clone(), line: self.line + lines }
    }
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(file) = &self.file {
            write!(f, "{file}, ")?;
        }
        write!(f, "line {}", self.line)
    }
}

#[derive(Clone)]
enum Value {
    Text(String),
    Node(NodeId),
    /// The name of a bean.
    Reference(String),
}

struct Field {
    value: Value,
    place: Place,
    is_read: Cell<bool>,
}

impl Field {
    fn new(value: Value, place: Place) -> Self {
        Self { value, place, is_read: Cell::new(false) }
    }
}

struct Node {
    /// As an override would name it.
    path: String,
    place: Place,
    /// `None` for a list or map.
    class: Option<String>,
    parent: Option<String>,
    is_abstract: bool,
    /// Whether it is a login or a part of one.
    is_secret: bool,
    fields: IndexMap<String, Field>,
    is_claimed: Cell<bool>,
}

impl Node {
    fn collection(path: String, place: Place) -> Self {
        let (fields, is_claimed) = Default::default();
        Self {
            path,
            place,
            class: None,
            parent: None,
            is_abstract: false,
            is_secret: false,
            fields,
            is_claimed,
        }
    }

    fn path_of(&self, field: &str) -> String {
        let (path, field) = (&self.path, shortened(field, 200));
        if self.class.is_some() { format!("{path}.{field}") } else { format!("{path}[{field}]") }
    }
}

/// The whole job.
#[derive(Default)]
pub(crate) struct Beans {
    folder: PathBuf,
    nodes: Vec<Node>,
    names: HashMap<String, NodeId>,
    remarks: RefCell<BTreeSet<(Place, String)>>,
}

pub(crate) fn load(path: &Path) -> Result<Beans, Error> {
    let whole = std::path::absolute(path).map_err(|error| Error::new(path.display(), error))?;
    let mut beans = Beans { folder: whole.with_file_name(""), ..Beans::default() };
    xml::read(path, &mut beans)?;
    if beans.nodes.is_empty() {
        return Err(Error::new(path.display(), "it has no beans, so it is no Heritrix job"));
    }
    placeholders::fill(&mut beans).map_err(|problem| Error::new(path.display(), problem))?;
    overrides::apply(&mut beans);
    Ok(beans)
}

impl Beans {
    /// Records something that the operator should look at. Saying it twice changes nothing.
    pub(crate) fn remark(&self, place: &Place, text: String) {
        self.remarks.borrow_mut().insert((place.clone(), text));
    }

    pub(crate) fn take_remarks(&self) -> BTreeSet<(Place, String)> {
        self.remarks.take()
    }

    /// Where a path or `file:` URL of the job leads.
    pub(crate) fn locate(&self, path: &str) -> PathBuf {
        self.folder.join(path.strip_prefix("file:").unwrap_or(path))
    }
}

/// Passwords go first, since a cut may remove the `@` that shows one.
pub(crate) fn shortened(text: &str, characters: usize) -> String {
    let text = messor_seeds::without_secrets(text);
    match text.char_indices().nth(characters) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text,
    }
}
