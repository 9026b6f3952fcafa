//! Sheets as tables for sites.
//!
//! Heritrix stacks the sheets of every prefix that a URL has, the longest on top. In messor only the most
//! specific table applies, so each table repeats what it inherits.

use std::collections::{BTreeMap, HashMap};
use std::iter::successors;

use messor_seeds::Prefix;
use toml::Value;

use crate::limits::{Limiters, Limits};
use crate::lists;
use crate::scope::Scope;
use crate::spring::{Bean, Beans, Overlay, Setting};

type Table = (String, Vec<(&'static str, Value)>);

/// A sheet that blocks its URLs narrows `scope` instead.
pub(crate) fn site_tables(
    beans: &Beans,
    limiters: &Limiters,
    general: &Limits,
    scope: &mut Scope,
) -> Vec<Table> {
    let overlays: HashMap<usize, Overlay> = beans
        .of_class("Sheet")
        .inspect(|sheet| sheet.claim())
        .map(|sheet| (sheet.key(), sheet.overlay()))
        .collect();
    for association in beans.of_class("DecideRuledSheetAssociation") {
        association.remark("left out, since settings can differ only by site");
    }
    let mut by_site: BTreeMap<String, Vec<&Overlay>> = BTreeMap::new();
    for association in beans.of_class("SurtPrefixesSheetAssociation") {
        association.claim();
        let sheet = |name: Setting| {
            let overlay = beans.named(name.text()?).and_then(|sheet| overlays.get(&sheet.key()));
            overlay.or_else(|| name.refuse("left out, since there is no such sheet"))
        };
        let sheets: Vec<&Overlay> =
            association.list("targetSheetNames").into_iter().filter_map(sheet).collect();
        let blocks = limiters.preselector.is_some_and(|preselector| blocks_all(preselector.under(&sheets)));
        for setting in association.list("surtPrefixes") {
            match prefix(setting) {
                Some(prefix) if blocks => scope.block(prefix),
                Some(prefix) if prefix.path == "/" => {
                    by_site.entry(site_pattern(&prefix)).or_default().extend(&sheets)
                }
                Some(_) => setting.remark("left out, since settings can differ only by site, not by path"),
                None => {}
            }
        }
    }
    let table = |(name, own): (&String, &Vec<&Overlay>)| {
        let host = name.trim_start_matches("*.");
        let above =
            successors(Some(host), |host| Some(host.split_once('.')?.1)).map(|host| format!("*.{host}"));
        let above: Vec<_> = above.filter(|tree| tree != name).filter_map(|tree| by_site.get(&tree)).collect();
        let stack: Vec<&Overlay> = above.iter().rev().copied().flatten().chain(own).copied().collect();
        let keys = limiters.limits(&stack).beyond(general);
        // An empty table still shields its site from those above.
        (!keys.is_empty() || !above.is_empty()).then(|| (name.clone(), keys))
    };
    by_site.iter().filter_map(table).collect()
}

/// A sheet that lifts a block stays unread, and so is listed.
fn blocks_all(preselector: Bean) -> bool {
    let setting = preselector.peek("blockAll").filter(|setting| setting.flag() == Some(true));
    setting.inspect(|setting| setting.mark()).is_some() && preselector.is_enabled()
}

fn prefix(setting: Setting) -> Option<Prefix> {
    let text = setting.text()?;
    if !text.contains("://(") {
        return setting.refuse("left out; Heritrix too takes only SURTs here, such as http://(org,example,");
    }
    if lists::is_whole_web(text) {
        return setting
            .refuse("left out, since it covers every site; set its sheets' values for the whole job");
    }
    let prefix = lists::prefix(text).map_or_else(|problem| setting.refuse(problem), Some)?;
    if lists::ends_within_label(text) {
        setting.remark(lists::WHOLE_LABEL);
    }
    Some(prefix)
}

fn site_pattern(prefix: &Prefix) -> String {
    let mut site = prefix.host.as_str();
    while let Some(rest) = site.strip_prefix("www.").filter(|rest| rest.contains('.')) {
        site = rest;
    }
    if prefix.subdomains { format!("*.{site}") } else { site.to_owned() }
}
