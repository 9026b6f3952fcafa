//! The text of an archive's captures, as search and researchers get it: once for each version of a page.

mod kind;
mod pdf;
mod reading;
mod selection;
mod versions;

pub use kind::Kind;
pub use pdf::{PDF_COMMAND, read_pdf_as_child};
pub use reading::{Text, in_parallel, text_of};
pub use selection::{Selection, media_type_of};
pub use versions::{RENDERED, Shelves, Version, page_name, versions_of};
