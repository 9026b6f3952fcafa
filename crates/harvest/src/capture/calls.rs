//! Decides whether the answer to a script's call is filed under its URL, where all replay tools look, or apart.
//!
//! It must never displace the page that a reader gets at that URL.

use messor_frontier::{Answer, Order};
use messor_history::History;
use messor_model::{Call, Discovery, Method, Relation, names_a_command, path_and_query};

use super::Content;
use crate::error::Result;

/// The call, if its answer is filed apart. Where the URL may hold a page, that is wanted too, unless it would act again.
pub(super) fn filed_apart<'a>(
    order: &'a Order,
    content: &Content,
    history: Option<&History>,
    answer: &mut Answer,
) -> Result<Option<&'a Call>> {
    let Some(call) = order.entry.call.as_deref() else { return Ok(None) };
    if call.method != Method::Get || order.is_twin {
        return Ok(Some(call));
    }
    let is_chosen_by_script = |name: &str| name != "accept" && call.header(name).is_some();
    let last = history.map(|history| history.last_capture(&order.url)).transpose()?.flatten();
    let may_hold_page = content.status < 300 && content.media_type().contains("html")
        || content.varies_by().any(|name| is_chosen_by_script(&name))
        || last.is_some_and(|last| last.status < 300 && last.media_type.contains("html"));
    if may_hold_page && !names_a_command(path_and_query(&order.url)) {
        answer.found.push(Discovery::new(order.url.clone(), Relation::Embed));
    }
    Ok(may_hold_page.then_some(call))
}
