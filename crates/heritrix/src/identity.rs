//! Who is harvesting: the contact, the user agent and its name in robots.txt.

use url::Url;

use crate::job_file::JobFile;
use crate::spring::{Beans, Setting};

const CONTACT: &str = "@OPERATOR_CONTACT_URL@";

pub(crate) fn write(beans: &Beans, job: &mut JobFile) {
    let setting = |name| beans.the("metadata", "CrawlMetadata")?.get(name);
    let contact = setting("operatorContactUrl").and_then(contact);
    job.optional("contact", contact.as_deref(), "From metadata.operatorContactUrl.");
    if contact.is_none() {
        job.explain(
            "The job has no contact URL. Give --contact a page that tells webmasters who is harvesting.",
        );
    }
    let Some(agent) = setting("userAgentTemplate").and_then(|template| user_agent(template, contact)) else {
        return;
    };
    job.explain("From metadata.userAgentTemplate. Without this, messor goes by its own name.");
    job.key("user-agent", agent.as_str());
    let name = product(&agent);
    if !name.is_empty() && name.bytes().all(|byte| byte.is_ascii_alphabetic() || b"_-".contains(&byte)) {
        job.key("robots-agent", name);
    } else {
        job.explain("No name for robots.txt could be taken from it. Set robots-agent, or it is messor.");
    }
}

fn contact(setting: Setting) -> Option<String> {
    match Url::parse(setting.text()?) {
        Ok(url) if matches!(url.scheme(), "http" | "https" | "mailto") && url.password().is_none() => {
            let typed = setting.text().filter(|text| text.bytes().all(|byte| byte.is_ascii_graphic()));
            Some(typed.map_or(url.into(), str::to_owned))
        }
        _ => setting.refuse("left out, since it is not an http, https or mailto URL"),
    }
}

fn user_agent(setting: Setting, contact: Option<String>) -> Option<String> {
    let template = setting.text()?;
    if contact.is_none() && template.contains(CONTACT) {
        return setting.refuse("left out, since there is no contact URL to put in it");
    }
    let agent = template
        .replace("heritrix/@VERSION@", "messor/@VERSION@")
        .replace("@VERSION@", env!("CARGO_PKG_VERSION"))
        .replacen(CONTACT, &contact.unwrap_or_default(), 1);
    if !agent.bytes().all(|byte| matches!(byte, b' '..=b'~')) {
        return setting.refuse("left out, since a header must be one line of ASCII");
    }
    Some(agent)
}

/// The name in `Name/1.0 (…)` or in `Mozilla/5.0 (compatible; Name/1.0 …)`.
fn product(agent: &str) -> &str {
    let rest = agent.split_once("compatible;").map_or(agent, |(_, rest)| rest.trim_start());
    rest.split(['/', ' ', ';', '(', ')'])
        .next()
        .filter(|name| !["Mozilla", "MSIE"].contains(name))
        .unwrap_or_default()
}
