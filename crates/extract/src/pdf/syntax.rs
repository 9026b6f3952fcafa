//! Reads one object with `hayro-syntax`, as the `lopdf` value that can be decrypted and unpacked.
//! `lopdf` itself parses only whole files.

use hayro_syntax::object::{self as parsed, FromBytes, MaybeRef};
use lopdf::{Dictionary, Object};

/// The parser's index of a dictionary can take twenty times its size.
pub(super) const MAX_OBJECT: usize = 2 << 20;
/// The parser passes over an item again for each level above it. A link in a page lies three deep.
const MAX_DEPTH: usize = 8;
/// The items of one object that are kept, in all.
const MAX_ITEMS: usize = 100_000;

/// The object that `text` starts with, and where its content starts if it is a stream's dictionary.
pub(super) fn object(text: &[u8]) -> Option<(Object, Option<usize>)> {
    let rest = skip_space(text);
    let start = &rest[..rest.len().min(MAX_OBJECT)];
    let object = match start {
        // Read as an object, a stream would have to be whole and its length known.
        [b'<', b'<', ..] => parsed::Object::Dict(parsed::Dict::from_bytes(start)?),
        _ => parsed::Object::from_bytes(start)?,
    };
    let content = match &object {
        parsed::Object::Dict(header) => skip_space(&rest[header.data().len()..]).strip_prefix(b"stream"),
        _ => None,
    };
    Some((convert(MaybeRef::NotRef(object), 0, &mut 0)?, content.map(|content| text.len() - content.len())))
}

/// `None` once there are too many items.
fn convert(item: MaybeRef<parsed::Object>, depth: usize, items: &mut usize) -> Option<Object> {
    *items += 1;
    let object = match item {
        _ if *items > MAX_ITEMS => return None,
        MaybeRef::Ref(id) => return Some(reference(id).unwrap_or(Object::Null)),
        MaybeRef::NotRef(object) => object,
    };
    let mut inner = |item| convert(item, depth + 1, items);
    Some(match object {
        parsed::Object::Boolean(value) => Object::Boolean(value),
        parsed::Object::Number(number) => Object::Integer(number.as_i64()),
        parsed::Object::String(string) => Object::string_literal(string.as_bytes()),
        parsed::Object::Name(name) => Object::Name(name.to_vec()),
        parsed::Object::Array(array) if depth < MAX_DEPTH => {
            Object::Array(array.raw_iter().map_while(inner).collect())
        }
        parsed::Object::Dict(dictionary) if depth < MAX_DEPTH => {
            let entries = dictionary.entries().map_while(|(key, value)| Some((key.to_vec(), inner(value)?)));
            Object::Dictionary(Dictionary::from_iter(entries))
        }
        _ => Object::Null,
    })
}

fn reference(id: parsed::ObjRef) -> Option<Object> {
    Some(Object::Reference((id.obj_number, id.gen_number.try_into().ok()?)))
}

/// Steps over white space and comments.
fn skip_space(text: &[u8]) -> &[u8] {
    let mut in_comment = false;
    let start = text.iter().position(|&byte| {
        in_comment = byte == b'%' || in_comment && !matches!(byte, b'\n' | b'\r');
        !in_comment && byte > b' '
    });
    &text[start.unwrap_or(text.len())..]
}
