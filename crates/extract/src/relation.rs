//! What a link relation means, in a `<link>` element or a `Link` header.

use crate::reference::Use;
use crate::{Kind, Role, ascii};

pub(crate) const XML_STYLESHEET: Use = Use::embed("xml-stylesheet");

/// `None` for a pure hint. A relation that is not known is a link.
pub(crate) fn usage(relations: &str, destination: &str, context: &'static str) -> Option<Use> {
    let has = |names| relations.split_ascii_whitespace().any(|relation| ascii::is_one_of(relation, names));
    let embed = Use::embed(context);
    Some(if has("stylesheet") {
        embed.of(Role::Style)
    } else if has("modulepreload serviceworker") {
        embed.of(Role::Script)
    } else if has("preload prefetch subresource") {
        match &*destination.to_ascii_lowercase() {
            "style" => embed.of(Role::Style),
            "script" | "worker" => embed.of(Role::Script),
            "image" => embed.of(Role::Picture),
            "fetch" => embed.of(Role::Data),
            "document" => Use::link(context),
            _ => embed,
        }
    } else if has("image_src logo") || is_picture(relations) {
        embed.of(Role::Picture)
    } else if has("manifest import compression-dictionary") {
        embed
    } else if has("sitemap") {
        Use::link(context).of(Role::Sitemap)
    } else if has("preconnect dns-prefetch") {
        return None;
    } else {
        Use { nofollow: has("nofollow"), ..Use::new(Kind::Link, context) }
    })
}

/// `icon`, `apple-touch-icon`, `mask-icon`, `apple-touch-startup-image` and their like.
fn is_picture(relations: &str) -> bool {
    ascii::contains(relations, "icon") || ascii::contains(relations, "-image")
}
