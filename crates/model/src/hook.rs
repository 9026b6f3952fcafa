//! What a script finds a part of a page by.

/// A class, an id, an element, a framework's attribute or a kind of link. Its names are stored as hashes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Hook {
    pub id: u32,
    /// The name that a script must look for, unless it is there for a script anyway.
    pub sought_as: Option<u32>,
}

impl Hook {
    pub fn named(name: u32) -> Self {
        Self { id: name, sought_as: Some(name) }
    }
}

/// A name that a script looks for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Sought {
    pub name: u32,
    /// Shared by the names that it treats alike.
    pub purpose: u32,
}
