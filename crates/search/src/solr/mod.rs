//! The engine for archives that outgrow one machine: a collection of Apache Solr in cloud mode.

mod finder;
mod writer;

use std::sync::Arc;
use std::time::Duration;

use serde_json::Value;
use ureq::Agent;
use ureq::tls::TlsConfig;
use url::Url;

use crate::document::Field;
use crate::error::{Error, Result};

const PATIENCE: Duration = Duration::from_secs(600);
const LARGEST_ANSWER: u64 = 2 << 30;
/// By [`crate::Facet`], under warc-indexer's names.
const FACET_FIELDS: [&str; 4] = ["host", "content_type_norm", "content_language", "collection"];

pub(crate) struct Solr {
    agent: Agent,
    /// Without a final slash.
    url: String,
    archive: String,
    /// What has not been sent yet, and its size.
    waiting: (Vec<Value>, usize),
}

fn token_field(field: usize) -> String {
    format!("messor_{}", Field::NAMES[field])
}

/// As it is recorded.
pub(crate) fn checked(text: &str) -> Result<String> {
    let url = Url::parse(text.trim().trim_end_matches('/')).ok().filter(|url| {
        url.scheme().starts_with("http")
            && url.path_segments().is_some_and(|parts| parts.count() >= 2)
            && url.query().is_none()
            && url.fragment().is_none()
    });
    match url {
        Some(url) if url.password().is_some() || !url.username().is_empty() => Err(Error::Usage(
            "--solr is recorded, so it takes no password; put user:password into SOLR_AUTH".into(),
        )),
        Some(url) => Ok(url.into()),
        None => Err(Error::Usage(
            "--solr takes a collection's URL, such as http://localhost:8983/solr/archive, or none".into(),
        )),
    }
}

/// Makes any text one term of a query.
fn quoted(text: &str) -> String {
    format!("\"{}\"", text.replace('\\', "\\\\").replace('"', "\\\""))
}

impl Solr {
    pub(crate) fn new(url: &str, archive: &str) -> Result<Self> {
        let tls = TlsConfig::builder()
            .unversioned_rustls_crypto_provider(Arc::new(rustls::crypto::aws_lc_rs::default_provider()));
        let config = Agent::config_builder()
            .tls_config(tls.build())
            .timeout_connect(Some(Duration::from_secs(10)))
            .timeout_global(Some(PATIENCE));
        let agent = config.max_redirects(0).proxy(None).http_status_as_error(false).build().into();
        Ok(Self { agent, url: checked(url)?, archive: archive.into(), waiting: Default::default() })
    }

    fn failure(&self, problem: impl ToString) -> Error {
        Error::Solr {
            url: self.url.clone(),
            problem: problem.to_string().chars().take(500).collect::<String>().replace(char::is_control, " "),
        }
    }

    /// Gives the status and the answer. A request with a body is a POST.
    fn ask(&self, address: &str, body: Option<(&str, &str)>) -> Result<(u16, Value)> {
        let mut request =
            ureq::http::Request::builder().method(if body.is_some() { "POST" } else { "GET" }).uri(address);
        if let Ok(login) = std::env::var("SOLR_AUTH") {
            request = request
                .header("authorization", format!("Basic {}", data_encoding::BASE64.encode(login.as_bytes())));
        }
        let (media_type, body) = body.unwrap_or(("text/plain", ""));
        let request =
            request.header("content-type", media_type).body(body).map_err(|error| self.failure(error))?;
        let mut response = self.agent.run(request).map_err(|error| self.failure(error))?;
        let bytes = response
            .body_mut()
            .with_config()
            .limit(LARGEST_ANSWER)
            .read_to_vec()
            .map_err(|error| self.failure(error))?;
        Ok((response.status().as_u16(), serde_json::from_slice(&bytes).unwrap_or_default()))
    }

    fn expect(&self, address: &str, body: Option<(&str, &str)>) -> Result<Value> {
        match self.ask(address, body)? {
            (200, answer)
                if answer["responseHeader"]["status"] == 0
                    && answer["responseHeader"]["partialResults"] != true =>
            {
                Ok(answer)
            }
            (status, answer) => Err(self.failure(format_args!(
                "it answers {status} {}",
                answer["error"]["msg"].as_str().unwrap_or_default()
            ))),
        }
    }

    fn post(&self, path: &str, body: &Value) -> Result<Value> {
        self.expect(&format!("{}/{path}", self.url), Some(("application/json", &body.to_string())))
    }

    fn own_documents(&self) -> String {
        format!("messor_archive:{}", quoted(&self.archive))
    }
}
