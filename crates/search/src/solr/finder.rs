//! A plan as one request to Solr.

use itertools::Itertools;
use messor_collection::Stamp;
use serde_json::{Value, json};
use url::form_urlencoded::Serializer;

use super::{FACET_FIELDS, Solr, quoted, token_field};
use crate::document::Stored;
use crate::engine::{Answer, FACET_SIZE, Facet, Finder, Match, Plan, Window};
use crate::error::Result;

const FIRST_YEAR: i16 = 1990;
const PAGES: &str = "unique(messor_page)";
/// In the order of [`Stored`].
const STORED: [&str; 9] = [
    "url",
    "hash",
    "title",
    "content",
    "messor_source",
    "content_language",
    "content_type_norm",
    "content_type",
    "collection",
];

fn any(matches: &[Match]) -> String {
    matches
        .iter()
        .map(|it| {
            // Such a token has no sign that Lucene's syntax knows.
            let text = if it.is_rough { it.tokens.concat() + "~1" } else { quoted(&it.tokens.join(" ")) };
            format!("{}:{text}^{}", token_field(it.field as usize), it.weight)
        })
        .join(" ")
}

/// What is shown in a stretch of time. The hidden places of window `n` are the parameter `hidden{n}`.
fn shown(windows: &[Window], from: Stamp, to: Stamp) -> Option<String> {
    let parts = windows.iter().enumerate().filter_map(|(number, Window { time, .. })| {
        let (from, to) = (from.max(*time.start()), to.min(*time.end()));
        let end = if to == Stamp::LATEST { "*".into() } else { quoted(&to.timestamp().to_string()) };
        (from <= to).then(|| {
            format!("(+crawl_dates:[\"{}\" TO {end}] -{{!lucene v=$hidden{number}}})", from.timestamp())
        })
    });
    Some(Vec::from_iter(parts).join(" ")).filter(|all| !all.is_empty())
}

fn facets(plan: &Plan) -> Value {
    // All versions count here, and not only the one that is shown.
    let mut years = json!({ "type": "query", "q": "*:*", "domain": { "excludeTags": "one" }, "facet": {} });
    for year in FIRST_YEAR..=Stamp::now().year() {
        let ends = Stamp::start_of(&year.to_string()).zip(Stamp::end_of(&year.to_string()));
        if let Some(query) = ends.and_then(|(from, to)| shown(&plan.windows, from, to)) {
            years["facet"][format!("y{year}")] =
                json!({ "type": "query", "q": query, "facet": { "pages": PAGES } });
        }
    }
    let mut all = json!({ "years": years });
    for field in FACET_FIELDS {
        all[field] = json!({ "type": "terms", "field": field, "limit": FACET_SIZE + 1, "refine": true });
    }
    all
}

impl Solr {
    fn parameters(&self, plan: &Plan, shown: &str) -> String {
        let needed = plan.needed.iter().map(|matches| format!("+({})", any(matches))).join(" ");
        let forbidden =
            if plan.forbidden.is_empty() { String::new() } else { format!("-({})", any(&plan.forbidden)) };
        let query = format!(
            "{} {} {forbidden}",
            if needed.is_empty() { "+*:*" } else { &needed },
            any(&plan.welcome)
        );
        let mut form = Serializer::new(String::new());
        form.extend_pairs([
            ("q", &*query),
            ("q.op", "OR"),
            ("defType", "lucene"),
            ("sort", "score desc, crawl_date desc"),
            ("wt", "json"),
        ]);
        form.extend_pairs([
            ("start", plan.offset.to_string()),
            ("rows", plan.limit.to_string()),
            ("fl", STORED.join(",") + ",crawl_dates"),
        ]);
        form.extend_pairs([
            ("fq", &*self.own_documents()),
            ("fq", shown),
            ("json.facet", &facets(plan).to_string()),
        ]);
        form.append_pair("fq", "{!collapse tag=one field=messor_page sort='score desc, crawl_date desc'}");
        for (facet, values, is_barred) in plan.all_filters() {
            let sign = if is_barred { "-" } else { "" };
            let field = if facet == Facet::Site { "messor_sites" } else { FACET_FIELDS[facet as usize] };
            form.append_pair(
                "fq",
                &format!("{sign}{field}:({})", values.iter().map(|value| quoted(value)).join(" OR ")),
            );
        }
        for (number, window) in plan.windows.iter().enumerate() {
            // Single places go into one set, since Solr allows a query only so many clauses.
            let (single, ranges): (Vec<_>, Vec<_>) =
                window.hidden.ranges.iter().partition(|range| range.start() == range.end());
            let ranges = ranges
                .iter()
                .map(|range| format!("messor_places:[{} TO {}]", quoted(range.start()), quoted(range.end())))
                .join(" ");
            form.append_pair(
                &format!("hidden{number}"),
                &format!("filter({ranges} {{!terms f=messor_places separator=$between v=$single{number}}})"),
            );
            form.append_pair(
                &format!("single{number}"),
                &single.iter().map(|range| range.start().as_str()).chain(["none"]).join("\t"),
            );
        }
        form.append_pair("between", "\t").finish()
    }
}

fn hit(plan: &Plan, document: &Value) -> (Stored, Stamp) {
    let [url, digest, title, text, source, language, kind, media_type, collection] = STORED
        .map(|name| document[name].as_str().or(document[name][0].as_str()).unwrap_or_default().to_owned());
    let dates = document["crawl_dates"]
        .as_array()
        .into_iter()
        .flatten()
        .filter_map(|date| Stamp::from_date(date.as_str()?));
    let date = dates.filter(|date| plan.windows.iter().any(|window| window.time.contains(date))).max();
    (
        Stored { url, digest, title, text, source, language, kind, media_type, collection },
        date.unwrap_or(Stamp::LATEST),
    )
}

impl Finder for Solr {
    fn find(&self, plan: &Plan) -> Result<Answer> {
        let Some(shown) = shown(&plan.windows, Stamp::EARLIEST, Stamp::LATEST) else {
            return Ok(Answer::default());
        };
        let body = self.parameters(plan, &shown);
        let found =
            self.expect(&format!("{}/select", self.url), Some(("application/x-www-form-urlencoded", &body)))?;
        let list = |value: &Value| value.as_array().cloned().unwrap_or_default();
        let facet = |field: &str| {
            let pairs = list(&found["facets"][field]["buckets"])
                .into_iter()
                .filter_map(|it| Some((it["val"].as_str()?.to_owned(), it["count"].as_u64()?)));
            pairs.filter(|(name, _)| !name.is_empty()).take(FACET_SIZE).collect()
        };
        let years = found["facets"]["years"].as_object().into_iter().flatten();
        Ok(Answer {
            total: found["response"]["numFound"].as_u64().unwrap_or_default(),
            hits: found["response"]["docs"]
                .as_array()
                .into_iter()
                .flatten()
                .map(|document| hit(plan, document))
                .collect(),
            facets: FACET_FIELDS.map(facet),
            years: years
                .filter_map(|(name, year)| {
                    Some((
                        name.strip_prefix('y')?.parse().ok()?,
                        year["pages"].as_u64().filter(|count| *count > 0)?,
                    ))
                })
                .collect(),
        })
    }
}
