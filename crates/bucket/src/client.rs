//! Signed requests to one bucket.

use std::io::{self, ErrorKind, Read};
use std::time::Duration;

use rusty_s3::{Credentials, S3Action};
use ureq::http::{Request, Response};
use ureq::{Agent, AsSendBody, Body};

use crate::environment;

const CONNECTING: Duration = Duration::from_secs(10);
const SILENCE: Duration = Duration::from_secs(60);
const SIGNATURE_LIFE: Duration = Duration::from_secs(3600);
/// The waits between the tries of one request, in milliseconds. Only a store that says it is busy gets them all.
const WAITS: [u64; 4] = [100, 400, 1500, 4000];
const WAITS_FOR_AN_ANSWER: usize = 2;
const LONGEST_ANSWER: u64 = 64 << 10;

/// Paths are relative to its prefix.
#[derive(Clone)]
pub(crate) struct Bucket {
    prefix: String,
    pub(crate) address: rusty_s3::Bucket,
    pub(crate) credentials: Credentials,
    agent: Agent,
}

impl Bucket {
    /// Reads the `AWS_*` variables, and sends nothing yet.
    pub(crate) fn new(name: &str, prefix: &str) -> io::Result<Self> {
        let (credentials, address) = (environment::credentials()?, environment::bucket(name)?);
        let config = Agent::config_builder()
            .proxy(environment::proxy_for(address.base_url(), environment::variable)?)
            .tls_config(environment::tls()?)
            .user_agent(concat!("messor/", env!("CARGO_PKG_VERSION")))
            .http_status_as_error(false)
            .max_redirects(0)
            .max_redirects_will_error(false)
            .timeout_resolve(Some(CONNECTING))
            .timeout_connect(Some(CONNECTING))
            .timeout_per_read(Some(SILENCE))
            .timeout_per_write(Some(SILENCE));
        Ok(Self { prefix: prefix.into(), credentials, address, agent: config.build().new_agent() })
    }

    pub(crate) fn key(&self, path: &str) -> String {
        format!("{}{path}", self.prefix)
    }

    /// Any answer but a success is an error.
    pub(crate) fn request<'a, A: S3Action<'a>>(
        &self,
        mut action: A,
        headers: &[(&'static str, String)],
        body: impl AsSendBody,
    ) -> io::Result<Response<Body>> {
        headers.iter().for_each(|(name, value)| action.headers_mut().insert(*name, value.clone()));
        let request = Request::builder().method(A::METHOD.to_str()).uri(action.sign(SIGNATURE_LIFE).as_str());
        let request = headers.iter().fold(request, |request, (name, value)| request.header(*name, value));
        let response = self.agent.run(request.body(body).map_err(io::Error::other)?);
        let response = response.map_err(|error| self.unreachable(error))?;
        let status = response.status().as_u16();
        if (200..300).contains(&status) {
            return Ok(response);
        }
        let region = response.headers().get("x-amz-bucket-region").and_then(|region| region.to_str().ok());
        let region = region.filter(|region| {
            *region != self.address.region() && region.len() < 40 && environment::is_region(region)
        });
        let advice =
            region.map(|region| format!("; the bucket is in another region, so set AWS_REGION={region}"));
        let page = text_of(response).unwrap_or_default();
        let kind = match (status, error_code(&page)) {
            (404, _) => ErrorKind::NotFound,
            (416, _) => ErrorKind::InvalidData,
            (408 | 429 | 500.., _) | (400, Some("RequestTimeout" | "IncompleteBody" | "BadDigest")) => {
                ErrorKind::ResourceBusy
            }
            _ if advice.is_some() => ErrorKind::InvalidData,
            _ => ErrorKind::PermissionDenied,
        };
        let code = error_code(&page).map(|code| format!(" {code}")).unwrap_or_default();
        Err(io::Error::new(kind, format!("the store answers {status}{code}{}", advice.unwrap_or_default())))
    }

    fn unreachable(&self, error: ureq::Error) -> io::Error {
        let kind =
            if matches!(error, ureq::Error::Timeout(_)) { ErrorKind::TimedOut } else { ErrorKind::Other };
        let cause = match error {
            ureq::Error::BadUri(_) => "its address is not usable".to_owned(),
            other => other.into_io().to_string(),
        };
        let server = self.address.base_url().origin().ascii_serialization();
        let proxy = self.agent.config().proxy();
        let way = proxy.map(|proxy| format!(" through the proxy {}:{}", proxy.host(), proxy.port()));
        io::Error::new(kind, format!("no answer from {server}{}: {cause}", way.unwrap_or_default()))
    }
}

pub(crate) fn text_of(response: Response<Body>) -> io::Result<String> {
    io::read_to_string(response.into_body().into_reader().take(LONGEST_ANSWER))
}

/// Such as `NoSuchBucket`.
pub(crate) fn error_code(page: &str) -> Option<&str> {
    let code = page.split_once("<Code>")?.1.split_once("</Code>")?.0;
    (code.len() <= 64 && code.chars().all(|c| c.is_ascii_alphanumeric() || c == '.')).then_some(code)
}

/// Whether the store has answered, and would answer the same again.
pub(crate) fn is_refusal(error: &io::Error) -> bool {
    matches!(error.kind(), ErrorKind::NotFound | ErrorKind::PermissionDenied | ErrorKind::InvalidData)
}

/// Gets over a dropped connection or a busy moment. Longer outages are the caller's to wait out.
pub(crate) fn retried<T>(mut attempt: impl FnMut() -> io::Result<T>) -> io::Result<T> {
    for (tries, wait) in WAITS.into_iter().enumerate() {
        let may_pass = |error: &io::Error| match error.kind() {
            ErrorKind::ResourceBusy => true,
            kind => tries < WAITS_FOR_AN_ANSWER && !is_refusal(error) && kind != ErrorKind::TimedOut,
        };
        match attempt() {
            Err(error) if may_pass(&error) => std::thread::sleep(Duration::from_millis(wait)),
            result => return result,
        }
    }
    attempt()
}
