//! What an attribute's value is, judged by the names of the attribute and its element alone.

use crate::reference::Use;
use crate::{Role, ascii, guess};

#[derive(Clone, Copy)]
pub(super) enum Meaning {
    Url(Use),
    Srcset(Use),
    Css,
    Script,
    Html,
    /// Where a form or a script sends data.
    PostTarget,
    /// What a reader is asked before a script within the element calls a URL.
    Question,
    /// By convention a script copies it to `src`, but the name may have other uses.
    Lazy(Use),
    /// It may or may not hold URLs.
    Unknown,
    /// It depends on the element's other attributes.
    Dependent,
}

/// Both names are in lower case.
#[inline]
pub(super) fn meaning(element: &[u8], attribute: &[u8]) -> Option<Meaning> {
    let link = |context| Meaning::Url(Use::link(context));
    let embed = |context| Meaning::Url(Use::embed(context));
    let picture = |context| Meaning::Url(Use::picture(context));
    Some(match (attribute, element) {
        (b"class" | b"id" | b"title" | b"alt" | b"name" | b"type", _) => return None,
        (b"href" | b"xlink:href", _) => match element {
            b"a" => link("a/@href"),
            b"area" => link("area/@href"),
            b"base" => return None,
            b"link" => Meaning::Dependent,
            b"image" => picture("image/@href"),
            b"use" => embed("use/@href"),
            b"script" => Meaning::Url(Use::embed("script/@href").of(Role::Script)),
            _ if ascii::is_one_of(element, SVG_REFERRERS) => embed("svg/@href"),
            _ => link("*/@href"),
        },
        (b"src", _) => match element {
            b"img" | b"image" => picture("img/@src"),
            b"script" => Meaning::Dependent,
            b"iframe" => embed("iframe/@src"),
            b"frame" => embed("frame/@src"),
            b"embed" => embed("embed/@src"),
            b"video" => embed("video/@src"),
            b"audio" => embed("audio/@src"),
            b"source" => embed("source/@src"),
            b"track" => embed("track/@src"),
            b"input" => picture("input/@src"),
            _ => embed("*/@src"),
        },
        (b"style", _) => Meaning::Css,
        (b"srcset", b"img") => Meaning::Srcset(Use::picture("img/@srcset")),
        (b"srcset", b"source") => Meaning::Srcset(Use::picture("source/@srcset")),
        (b"srcset" | b"imagesrcset", _) => Meaning::Srcset(Use::picture("*/@srcset")),
        (b"srcdoc", _) => Meaning::Html,
        (b"poster", b"video") => picture("video/@poster"),
        (b"poster", _) => picture("*/@poster"),
        (b"background", b"body") => picture("body/@background"),
        (b"background", _) if !element.contains(&b'-') => picture("*/@background"),
        (b"lowsrc" | b"dynsrc", _) => embed("img/@lowsrc"),
        (b"manifest", b"html") => embed("html/@manifest"),
        (b"icon", b"command" | b"menuitem") => embed("menuitem/@icon"),
        (b"altimg", b"math") => embed("math/@altimg"),
        (b"cite", b"blockquote" | b"q" | b"ins" | b"del") => link("*/@cite"),
        (b"longdesc", _) => link("*/@longdesc"),
        (b"usemap", _) => Meaning::Unknown,
        (b"profile", b"head") | (b"pluginspage" | b"pluginurl", b"embed") => Meaning::Unknown,
        (b"action" | b"formaction" | b"ping" | b"hx-post" | b"hx-put" | b"hx-patch" | b"hx-delete", _) => {
            Meaning::PostTarget
        }
        (b"content", b"meta")
        | (b"value", b"param" | b"option")
        | (b"flashvars", _)
        | (b"data-main", b"script")
        | (
            b"data" | b"code" | b"object" | b"archive" | b"classid" | b"codebase",
            b"object" | b"applet" | b"embed",
        ) => Meaning::Dependent,
        (b"fill" | b"stroke" | b"filter" | b"mask" | b"clip-path" | b"cursor", _) => Meaning::Css,
        (b"marker-start" | b"marker-mid" | b"marker-end", _) => Meaning::Css,
        (b"hx-confirm" | b"data-hx-confirm", _) => Meaning::Question,
        (b"hx-get" | b"data-hx-get", _) => Meaning::Lazy(Use::link("*/@hx-get")),
        ([b'o', b'n', event @ ..], _) if event.len() > 2 => Meaning::Script,
        (b"data-src" | b"data-original", b"img") => Meaning::Lazy(Use::picture("*/@data-src")),
        ([b'd', b'a', b't', b'a', b'-', name @ ..], _) => of_data(name),
        // Bindings such as `:src` and `[src]` hold expressions.
        ([b':' | b'@' | b'[' | b'(', ..] | [b'v' | b'x', b'-', ..], _) => return None,
        ([.., b's', b'r', b'c'] | b"original", _) => Meaning::Lazy(Use::embed("*/@lazy-src")),
        (b"ng-href", _) => link("*/@href"),
        // RDFa, microdata and namespaces hold identifiers.
        (b"itemtype" | b"itemid" | b"vocab" | b"about" | b"property" | b"typeof", _) => return None,
        _ if element.contains(&b'-') => of_data(attribute),
        _ => return None,
    })
}

const SVG_REFERRERS: &str = "feimage pattern lineargradient radialgradient filter textpath mpath tref cursor \
    font-face-uri color-profile";

/// A `data-*` attribute, or any attribute of a custom element.
fn of_data(name: &[u8]) -> Meaning {
    const LAZY: &str =
        "src original lazy lazyload bg background image img poster thumb thumbnail echo retina rjs";
    let words = || guess::words(std::str::from_utf8(name).unwrap_or_default());
    if words().any(|word| matches!(word, "srcset" | "bgset")) {
        Meaning::Srcset(Use::picture("*/@data-srcset"))
    } else if words().any(|word| word == "src")
        || words().last().is_some_and(|word| ascii::is_one_of(word, LAZY))
    {
        Meaning::Lazy(Use::embed("*/@data-src"))
    } else if words()
        .last()
        .is_some_and(|word| matches!(word, "post" | "put" | "patch" | "delete" | "action"))
    {
        Meaning::PostTarget
    } else {
        Meaning::Unknown
    }
}
