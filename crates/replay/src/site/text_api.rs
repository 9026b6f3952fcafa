//! `/textsearch` and `/textextracted`, as Arquivo.pt has them.

use std::collections::HashMap;
use std::io;

use http::StatusCode;
use itertools::Itertools;
use messor_collection::{Capture, Period, Stamp, of_key, starting_with};
use messor_search::{Hit, Query};
use messor_text::text_of;
use messor_warc::surt;
use serde_json::{Map, Value, json};
use url::form_urlencoded::{Serializer, byte_serialize};

use super::{Reply, Visit};
use crate::typed_url::typed_url;

const USUAL_ITEMS: usize = 50;
const MOST_ITEMS: usize = 500;
/// Each with the filter that it is.
const PARAMETERS: [(&str, &str); 6] = [
    ("siteSearch", "site"),
    ("type", "type"),
    ("collection", "collection"),
    ("language", "lang"),
    ("from", "from"),
    ("to", "to"),
];

fn failure(status: StatusCode, message: &str) -> Reply {
    Reply::new(
        status,
        "application/json",
        json!({ "httpStatus": status.as_u16(), "message": message }).to_string(),
    )
}

impl Visit<'_> {
    /// The capture that `URL/TIME` names.
    fn named(&self, text: &str) -> io::Result<Option<Capture>> {
        let parts =
            text.rsplit_once('/').and_then(|(url, time)| Some((typed_url(url)?, Stamp::start_of(time)?)));
        let Some((url, stamp)) = parts else { return Ok(None) };
        let in_that_second =
            self.catalog.index.forward(starting_with(&format!("{} {stamp}", surt(url.as_str()))))?;
        in_that_second.filter_ok(|it| it.is_of(&url) && !it.redirects()).next().transpose()
    }

    pub(super) fn extracted_text(&self) -> io::Result<Reply> {
        let _turn = self.turns.take();
        let capture = self.named(&self.argument("m"))?;
        Ok(match capture.map(|capture| text_of(self.catalog, &capture, None)).transpose()?.flatten() {
            Some(Ok(text)) => Reply::text(StatusCode::OK, text.prose.main + &text.prose.menus),
            _ => Reply::text(StatusCode::NOT_FOUND, "There is no text of that; name a capture as m=URL/TIME"),
        })
    }

    fn item(&self, capture: &Capture, hit: Option<&Hit>) -> Value {
        let (own, url, stamp) = (&self.origins.own, capture.url(), capture.stamp);
        let name: String = byte_serialize(format!("{url}/{stamp}").as_bytes()).collect();
        let mut item = json!({
            "title": url, "originalURL": url, "tstamp": stamp.to_string(), "date": stamp.timestamp().as_second().to_string(),
            "linkToArchive": format!("{own}/web/{stamp}/{url}"),
            "linkToNoFrame": format!("{own}/web/{stamp}mp_/{url}"),
            "linkToOriginalFile": format!("{own}/web/{stamp}id_/{url}"),
            "linkToExtractedText": format!("{own}/textextracted?m={name}"),
            "linkToMetadata": format!("{own}/textsearch?metadata={name}"),
            "contentLength": capture.length, "digest": capture.digest(), "mimeType": capture.field("mime"),
            "statusCode": capture.status().unwrap_or(200), "fileName": capture.filename(), "offset": capture.offset,
            "collection": self.options.title,
        });
        let screenshots = self.catalog.index.forward(of_key(&surt(&format!("urn:view:{url}"))));
        if screenshots.is_ok_and(|mut all| all.next().is_some()) {
            item["linkToScreenshot"] = format!("{own}/web/{stamp}id_/urn:view:{url}").into();
        }
        if let Some(Hit { title, snippet, media_type, collection, language, .. }) = hit {
            let html = |(piece, is_marked): &(String, bool)| {
                let piece = piece
                    .replace('&', "&amp;")
                    .replace('<', "&lt;")
                    .replace('>', "&gt;")
                    .replace('"', "&quot;");
                if *is_marked { format!("<em>{piece}</em>") } else { piece }
            };
            item["snippet"] = snippet.0.iter().map(html).collect::<String>().into();
            for (name, value) in [
                ("title", title),
                ("mimeType", media_type),
                ("collection", collection),
                ("language", language),
            ] {
                if !value.is_empty() {
                    item[name] = value.as_str().into();
                }
            }
        }
        let wanted = self.argument("fields");
        let is_wanted = |name: &String| wanted.is_empty() || wanted.split(',').any(|it| it.trim() == name);
        item.as_object_mut().into_iter().for_each(|fields| fields.retain(|name, _| is_wanted(name)));
        item
    }

    /// `None` if there is no index to ask.
    fn items_for(&self, query: &Query, offset: usize, limit: usize) -> Option<(u64, Vec<Value>)> {
        let per_site = self
            .argument("dedupValue")
            .parse::<usize>()
            .ok()
            .filter(|most| *most > 0 && self.argument("dedupField") != "url");
        let Some(most) = per_site.filter(|_| self.argument("siteSearch").is_empty()) else {
            let results = self.results(query, offset, limit)?;
            return Some((
                results.total,
                results.hits.iter().map(|hit| self.item(&hit.capture, Some(hit))).collect(),
            ));
        };
        let (mut hits, mut counts) =
            (self.results(query, 0, MOST_ITEMS)?.hits, HashMap::<String, usize>::new());
        hits.retain(|hit| {
            *counts
                .entry(hit.capture.key.split(')').take(1).collect())
                .and_modify(|count| *count += 1)
                .or_insert(1)
                <= most
        });
        Some((
            hits.len() as u64,
            hits.iter().skip(offset).take(limit).map(|hit| self.item(&hit.capture, Some(hit))).collect(),
        ))
    }

    /// A URL's captures, the latest first.
    fn history(&self, typed: &str, offset: usize, limit: usize) -> io::Result<(u64, Vec<Value>)> {
        let [from, to] = ["from", "to"].map(|name| Some(self.argument(name)).filter(|text| !text.is_empty()));
        let (period, mut total, mut items) =
            (Period::parse(from.as_deref(), to.as_deref()).unwrap_or_default(), 0, Vec::new());
        let key = typed_url(typed).map(|url| surt(url.as_str())).unwrap_or_default();
        for capture in self.catalog.index.backward(of_key(&key))?.filter_ok(|it| period.contains(it.stamp)) {
            let capture = capture?;
            items.extend((total >= offset && items.len() < limit).then(|| self.item(&capture, None)));
            total += 1;
        }
        Ok((total as u64, items))
    }

    pub(super) fn text_api(&self) -> io::Result<Reply> {
        let number = |name| self.argument(name).trim().parse::<usize>().ok();
        let (offset, limit) =
            (number("offset").unwrap_or(0), number("maxItems").unwrap_or(USUAL_ITEMS).min(MOST_ITEMS));
        let mut query = Query::parse(&self.argument("q"));
        for (name, value) in self.arguments().filter(|(_, value)| !value.trim().is_empty()) {
            if PARAMETERS.iter().any(|(own, filter)| *own == name && !query.filter(filter, &value)) {
                return Ok(failure(
                    StatusCode::BAD_REQUEST,
                    "from and to read like 20240331235959, or the start of that",
                ));
            }
        }
        let (total, items) = match [self.argument("versionHistory"), self.argument("metadata")] {
            [url, _] if !url.is_empty() => self.history(&url, offset, limit)?,
            [_, name] if !name.is_empty() => {
                self.named(&name)?.map_or((0, Vec::new()), |it| (1, vec![self.item(&it, None)]))
            }
            _ if let Some(found) = self.items_for(&query, offset, limit) => found,
            _ if self.searcher().is_some() => {
                return Ok(failure(StatusCode::SERVICE_UNAVAILABLE, "the search index cannot be reached"));
            }
            _ => return Ok(failure(StatusCode::NOT_FOUND, "this archive has no search index")),
        };
        let page = |offset: usize| {
            let others = self.arguments().filter(|(name, _)| name != "offset");
            let query = Serializer::new(String::new())
                .extend_pairs(others)
                .append_pair("offset", &offset.to_string())
                .finish();
            format!("{}/textsearch?{query}", self.origins.own)
        };
        let mut asked = Map::from_iter(self.arguments().map(|(name, value)| (name, value.into())));
        asked.extend([("offset".into(), offset.into()), ("maxItems".into(), limit.into())]);
        let mut answer = json!({
            "serviceName": self.options.title, "linkToService": self.origins.own, "estimated_nr_results": total,
            "request_parameters": asked, "response_items": items,
        });
        if limit > 0 && (offset.saturating_add(limit) as u64) < total {
            answer["next_page"] = page(offset + limit).into();
        }
        if offset > 0 {
            answer["previous_page"] = page(offset.saturating_sub(limit)).into();
        }
        let text =
            if self.argument("prettyPrint") == "true" { format!("{answer:#}") } else { answer.to_string() };
        Ok(Reply::new(StatusCode::OK, "application/json", text))
    }
}
