//! Signed requests to one bucket.

use std::io::{self, ErrorKind, Read};
use std::time::Duration;

use rusty_s3::{Credentials, S3Action};
use ureq::http::{Request, Response};
use ureq::{Agent, AsSendBody, Body};

use crate::{Location, environment};

const CONNECTING: Duration = Duration::from_secs(10);
const SILENCE: Duration = Duration::from_secs(60);
const SIGNATURE_LIFE: Duration = Duration::from_secs(3600);
/// The waits between the tries of one request.
const WAITS: [Duration; 2] = [Duration::from_millis(100), Duration::from_millis(400)];
const LONGEST_ANSWER: u64 = 64 << 10;

/// A [`Location`] with the means to reach it. Paths are relative to its prefix.
#[derive(Clone)]
pub struct Bucket {
    pub(crate) location: Location,
    pub(crate) address: rusty_s3::Bucket,
    pub(crate) credentials: Credentials,
    agent: Agent,
}

impl Bucket {
    /// Reads the `AWS_*` variables, and sends nothing yet.
    pub fn new(location: &Location) -> io::Result<Self> {
        let config = Agent::config_builder()
            .tls_config(environment::tls()?)
            .user_agent(concat!("messor/", env!("CARGO_PKG_VERSION")))
            .http_status_as_error(false)
            .max_redirects(0)
            .max_redirects_will_error(false)
            .timeout_resolve(Some(CONNECTING))
            .timeout_connect(Some(CONNECTING))
            .timeout_per_read(Some(SILENCE))
            .timeout_per_write(Some(SILENCE));
        Ok(Self {
            location: location.clone(),
            credentials: environment::credentials()?,
            address: environment::bucket(&location.bucket)?,
            agent: config.build().new_agent(),
        })
    }

    pub fn location(&self) -> &Location {
        &self.location
    }

    pub(crate) fn key(&self, path: &str) -> String {
        format!("{}{path}", self.location.prefix)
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
        let kind = match status {
            200..300 => return Ok(response),
            404 => ErrorKind::NotFound,
            416 => ErrorKind::InvalidData,
            408 | 429 | 500.. => ErrorKind::ResourceBusy,
            _ => ErrorKind::PermissionDenied,
        };
        let page = text_of(response).unwrap_or_default();
        let code = error_code(&page).map(|code| format!(" {code}")).unwrap_or_default();
        Err(io::Error::new(kind, format!("the store answers {status}{code}")))
    }

    fn unreachable(&self, error: ureq::Error) -> io::Error {
        let kind =
            if matches!(error, ureq::Error::Timeout(_)) { ErrorKind::TimedOut } else { ErrorKind::Other };
        let cause = match error {
            ureq::Error::BadUri(_) => "its address is not usable".to_owned(),
            other => other.into_io().to_string(),
        };
        let server = self.address.base_url().origin().ascii_serialization();
        io::Error::new(kind, format!("no answer from {server}: {cause}"))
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
    for wait in WAITS {
        match attempt() {
            Err(error) if !is_refusal(&error) && error.kind() != ErrorKind::TimedOut => {
                std::thread::sleep(wait)
            }
            result => return result,
        }
    }
    attempt()
}
