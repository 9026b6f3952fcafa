//! Tells forms that fetch content from those that send something: a message, a login, an order.

use std::rc::Rc;

use url::Url;

use super::Tag;
use super::dom::Dom;

/// The nodes of one form that are looked at.
const MAX_NODES: usize = 2000;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Purpose {
    Search,
    /// The reader picks from a list.
    Choice,
    /// A button stands in for a link.
    Step,
    /// Something is typed, and nothing shows what for.
    Unknown,
}

pub(crate) struct Form {
    pub(crate) tag: Rc<Tag>,
    pub(crate) action: Url,
    pub(crate) posts: bool,
    pub(crate) purpose: Purpose,
    /// The names of its fields.
    pub(crate) fields: Vec<String>,
}

impl Form {
    /// `None` unless content seems to lie behind it.
    pub(super) fn read(dom: &Dom, at: usize, base: &Url) -> Option<Self> {
        let form = &dom.nodes[at];
        let action = base.join(form.get("action").unwrap_or_default()).ok()?;
        let mut signs = ["id", "class", "name", "role", "action"].map(|name| form.keyword(name)).join(" ");
        let (mut fields, mut buttons) = (Vec::new(), String::new());
        let (mut has_text, mut has_list, mut asks_query, mut posts_back) = (false, false, false, false);
        for (at, node) in dom.within(at).take(MAX_NODES) {
            let (name, kind) = (node.keyword("name"), node.keyword("type"));
            match (node.name(), kind.as_str()) {
                ("textarea", _) | ("input", "password" | "email" | "file" | "tel") => return None,
                ("button", _) | ("input", "submit" | "image" | "button") => {
                    buttons += &format!(" {} {}", node.keyword("value"), dom.label(at).to_lowercase());
                    continue;
                }
                ("a", _) => {
                    posts_back |= node.keyword("href").contains("__dopostback");
                    continue;
                }
                ("input", "hidden" | "checkbox" | "reset") => continue,
                ("select", _) | ("input", "radio") => has_list = true,
                ("input", _) => {
                    has_text = true;
                    asks_query |= kind == "search"
                        || pattern!("^(q|s|kw|keys|terms?|keywords?)$|query|search").is_match(&name);
                }
                _ => continue,
            }
            signs += &format!(" {name}");
            fields.extend(node.get("name").map(str::to_owned));
        }
        let signs = format!("{signs} {buttons}");
        let searches = pattern!(
            r"search|\bfind\b|look ?up|such|recherch|busca|pesquis|cerca|zoek|søg|søk|sök|szukaj|hledat|поиск|検索|搜索"
        );
        let sends = pattern!(
            r"mail|subscri|newsletter|log.?(in|out)|sign.?(in|out|up)|cart|basket|checkout|\border\b|\bbuy\b|donat|vote|poll|\blike|rating|feedback|consent|cookie|lang|locale|currency|theme|delete|quantity|contact|regist|book(ing)?\b|rsvp|join|print"
        );
        let steps = pattern!(
            r"\b(next|previous|older|newer|more|page|view|show|open|read|browse|download|enter|continue)\b"
        );
        let method = form.keyword("method");
        let purpose = match () {
            () if posts_back => Purpose::Step,
            () if has_text && (asks_query || searches.is_match(&signs)) => Purpose::Search,
            () if sends.is_match(&signs) => return None,
            () if has_text => Purpose::Unknown,
            () if has_list => Purpose::Choice,
            () if steps.is_match(&signs) || method != "post" => Purpose::Step,
            () => return None,
        };
        (method != "dialog" && matches!(action.scheme(), "http" | "https")).then(|| Self {
            tag: Tag::of_node(dom, at).into(),
            action,
            posts: method == "post",
            purpose,
            fields,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_forms_in_front_of_content_count() {
        let cases = [
            ("<input name=q>", Some(Purpose::Search)),
            ("<input name=surname><button>Pesquisar</button>", Some(Purpose::Search)),
            ("<select name=year><option>1901</select><button>Go</button>", Some(Purpose::Choice)),
            ("<input type=hidden name=p value=2><button>Next</button>", Some(Purpose::Step)),
            ("<input name=who><textarea></textarea>", None),
            ("<input name=user><input type=password>", None),
            ("<input name=address><button>Join</button>", None),
            ("<select name=size></select><button>Add to cart</button>", None),
            ("<input name=surname><button>Go</button>", Some(Purpose::Unknown)),
            ("<button>Log out</button>", None),
        ];
        for (fields, purpose) in cases {
            let dom = Dom::parse(&format!("<form method=post>{fields}</form>"));
            let at = dom.nodes.iter().position(|node| node.name() == "form").unwrap();
            let form = Form::read(&dom, at, &"http://a.test/".parse().unwrap());
            assert_eq!(form.map(|form| form.purpose), purpose, "{fields}");
        }
    }
}
