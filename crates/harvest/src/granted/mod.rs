//! Access that a publisher has granted. Secrets live in memory alone: they are added to a request last, and are out of
//! its response before a worker sees it.

mod censor;
mod lapse;
mod log_out;
mod password;

use std::collections::{BTreeMap, VecDeque};
use std::fmt::{self, Debug};
use std::path::PathBuf;

use hashbrown::{HashMap, HashSet};
use jiff::Timestamp;
use messor_collection::Context;
use messor_extract::{Extracted, Kind};
use messor_fetch::{CookieJar, Credentials, Exchange, Failure};
use messor_frontier::{Order, Veto};
use messor_job::{Password, Secrets};
use messor_model::{Outcome, Secret, Want, domain_name, origin_name, site_name, with_parents};
use parking_lot::Mutex;
use tracing::warn;
use url::Url;

pub(crate) use censor::WITHHELD_COOKIE;
use censor::parted;
use lapse::Doorway;
use password::Realm;

/// Sessions' ids are masked for a while after they were replaced.
const MOST_EARNED: usize = 128;
const MOST_NAMES: usize = 10_000;

/// What was kept out of an exchange.
#[derive(Debug, Default)]
pub(crate) struct Withheld {
    /// Whether the request had a secret, so that the capture is closed.
    pub(crate) is_granted: bool,
    pub(crate) of_request: Vec<&'static str>,
    pub(crate) of_response: Vec<&'static str>,
}

#[derive(Default)]
struct Domain {
    jar: CookieJar,
    /// Whether those cookies may stand for a secret.
    is_signed_in: bool,
    /// The names of those that may sign a reader in: given, earned by a secret, or a session that has gone with one.
    keys: HashSet<Vec<u8>>,
    /// Whether they may go without TLS.
    allows_plain: bool,
    given: Vec<Vec<u8>>,
    earned: VecDeque<Vec<u8>>,
    /// By origin.
    realms: HashMap<String, Realm>,
    doorway: Doorway,
    has_warned: bool,
}

#[derive(Default)]
pub(crate) struct Grants {
    passwords: BTreeMap<String, Password>,
    domains: HashMap<String, Mutex<Domain>>,
    log_outs: Mutex<log_out::Known>,
}

impl Debug for Grants {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_set().entries(self.domains.keys()).finish()
    }
}

impl Domain {
    fn note_keys<'a>(&mut self, cookies: impl Iterator<Item = &'a [u8]>) {
        let room = MOST_NAMES.saturating_sub(self.keys.len());
        self.keys.extend(cookies.take(room).map(|cookie| parted(cookie).0.to_vec()));
    }

    /// Whether a request had what may open more than the public gets.
    fn has_opened(&mut self, sent: &Credentials) -> bool {
        let cookies = sent.cookie.iter().flat_map(|all| all.expose().split(|byte| *byte == b';'));
        let is_key = |cookie| self.keys.contains(parted(cookie).0) || self.keys.len() >= MOST_NAMES;
        let has_opened = sent.authorization.is_some() || cookies.clone().any(is_key);
        self.note_keys(
            cookies.filter(|cookie| has_opened && parted(cookie).1.len() >= censor::SHORTEST_MASKED),
        );
        has_opened
    }

    fn keep_cookies<'a>(
        &mut self,
        url: &Url,
        password: Option<&Password>,
        cookies: impl Iterator<Item = &'a [u8]> + Clone,
    ) {
        for value in cookies.clone().filter_map(censor::credential_in).flat_map(censor::spellings) {
            if !self.earned.contains(&value) {
                self.earned.truncate(MOST_EARNED - 1);
                self.earned.push_front(value);
            }
        }
        // What a password earns needs TLS as it does, although other cookies of the domain may go without.
        let needs_tls = url.scheme() == "https" && password.is_some_and(|it| !it.plain_http);
        let cookies = Vec::from_iter(
            cookies.map(|cookie| [cookie, if needs_tls { b"; Secure" } else { b"" }].concat()),
        );
        self.jar.store(url, cookies.iter().map(Vec::as_slice));
    }
}

impl Grants {
    /// `log_outs` is a file of the harvest's state.
    pub(crate) fn new(secrets: &Secrets, log_outs: PathBuf) -> Result<Self, messor_collection::Error> {
        let log_outs = Mutex::new(log_out::Known::read(log_outs.clone()).cannot("read", &log_outs)?);
        let (mut domains, mut expired) = (HashMap::<String, Domain>::new(), HashSet::new());
        for (site, Password { user, password, plain_http }) in &secrets.passwords {
            let domain = domains.entry_ref(domain_name(site.trim_start_matches("*."))).or_default();
            let token =
                data_encoding::BASE64.encode(format!("{}:{}", user.expose(), password.expose()).as_bytes());
            // A word of the language, or the site's own name, would be masked all over its pages.
            let is_word = password.expose().chars().all(char::is_alphabetic);
            domain.given.extend(
                [token]
                    .into_iter()
                    .chain((!is_word).then(|| password.expose().clone()))
                    .flat_map(|secret| censor::spellings(secret.as_bytes())),
            );
            domain.allows_plain |= plain_http;
        }
        for cookie in &secrets.cookies {
            let (name, text) = (domain_name(site_name(&cookie.url)), cookie.set_cookie.expose().as_bytes());
            let domain = domains.entry_ref(name).or_default();
            let credential = censor::credential_in(text);
            domain.given.extend(credential.into_iter().flat_map(censor::spellings));
            if cookie.expires.is_some_and(|end| end < Timestamp::now().as_second()) {
                expired.extend(credential.map(|_| name));
                continue;
            }
            domain.jar.store(&cookie.url, [text].into_iter());
            domain.note_keys([text].into_iter());
            // Each one's own flag says whether it needs TLS.
            (domain.is_signed_in, domain.allows_plain) = (true, true);
        }
        expired.iter().for_each(|name| warn!("--cookies has expired cookies for {name}, which are not sent"));
        let domains = domains.into_iter().map(|(name, domain)| (name, Mutex::new(domain))).collect();
        Ok(Self { passwords: secrets.passwords.clone(), domains, log_outs })
    }

    fn domain_of(&self, url: &Url) -> Option<&Mutex<Domain>> {
        if self.domains.is_empty() {
            None
        } else {
            with_parents(site_name(url)).find_map(|name| self.domains.get(name))
        }
    }

    fn password_for(&self, url: &Url) -> Option<&Password> {
        let wider = || with_parents(site_name(url)).find_map(|name| self.passwords.get(&format!("*.{name}")));
        self.passwords.get(site_name(url)).or_else(wider)
    }

    /// Whether a page there may have been made with a secret.
    pub(crate) fn may_cover(&self, url: &Url) -> bool {
        self.domain_of(url).is_some_and(|domain| domain.lock().is_signed_in)
            || self.password_for(url).is_some()
    }

    pub(crate) fn credentials(&self, order: &Order) -> Option<Credentials> {
        let (url, mut domain) = (&order.url, self.domain_of(&order.url)?.lock());
        let (password, is_secure) = (self.password_for(url), url.scheme() == "https");
        let authorization = password.filter(|it| is_secure || it.plain_http).and_then(|password| {
            domain.realms.get_mut(origin_name(url))?.authorization(password, url, order.entry.call.as_deref())
        });
        let cookie = domain.jar.header(url).filter(|_| is_secure || domain.allows_plain).map(Secret::new);
        domain.is_signed_in |= authorization.is_some();
        let need_sound_certificate = domain.is_signed_in && password.is_none_or(|it| !it.plain_http);
        (authorization.is_some() || cookie.is_some()).then_some(Credentials {
            authorization,
            cookie,
            need_sound_certificate,
        })
    }

    /// Takes in a response, and cleans it. `None` if it asks for a password that the request can now be given.
    pub(crate) fn receive(
        &self,
        url: &Url,
        sent: Option<&Credentials>,
        exchange: &mut Exchange,
    ) -> Result<Option<Withheld>, Failure> {
        let Some(domain) = self.domain_of(url) else { return Ok(Some(Withheld::default())) };
        let (mut domain, password) = (domain.lock(), self.password_for(url));
        // A session that began before the password was sent may be signed in by it.
        let keeps_cookies = sent.is_some() || password.is_some();
        let is_secret = |cookie: &[u8]| {
            keeps_cookies
                && (censor::credential_in(cookie).is_some()
                    || !messor_judge::Switch { url, returns: false, forwards: false, may_be_a_gates: false }
                        .keeps_a_choice(cookie))
        };
        let cookies = Vec::from_iter(exchange.head.all("set-cookie").filter(|cookie| is_secret(cookie)));
        let is_granted = sent.is_some_and(|sent| domain.has_opened(sent));
        domain.note_keys(cookies.iter().copied().filter(|_| is_granted));
        domain.keep_cookies(url, password, cookies.into_iter());
        if password.is_some_and(|it| url.scheme() == "https" || it.plain_http) {
            let had_password = sent.is_some_and(|sent| sent.authorization.is_some());
            if domain.realms.entry_ref(origin_name(url)).or_default().hear(url, &exchange.head, had_password)
            {
                return Ok(None);
            }
        } else if password.is_some()
            && exchange.head.status == 401
            && !std::mem::replace(&mut domain.has_warned, true)
        {
            warn!(
                "{} asks for its password without TLS; plain-http = true in --secrets permits that",
                origin_name(url)
            );
        }
        let mut secrets = Vec::from_iter(domain.given.iter().chain(&domain.earned).cloned());
        // From a Digest's answer, a password can be guessed at leisure.
        let digest = sent.and_then(|sent| {
            sent.authorization.as_ref()?.expose().split_once("response=\"")?.1.split('"').next()
        });
        secrets.extend(digest.map(Vec::from));
        secrets.extend(censor::unmasked(url, sent).map(|(_, cookie)| cookie));
        drop(domain);
        let of_response = censor::censor(exchange, is_secret, &secrets)?;
        Ok(Some(Withheld {
            is_granted,
            of_request: sent.iter().flat_map(|sent| sent.headers()).collect(),
            of_response,
        }))
    }

    /// Tells whether a script's cookie is kept here, and so must not be stored.
    pub(crate) fn keeps_cookie(&self, url: &Url, cookie: &[u8]) -> bool {
        let domain = self.domain_of(url).filter(|_| self.may_cover(url));
        let Some(mut domain) = domain.map(Mutex::lock) else { return false };
        let is_signed_in = domain.is_signed_in;
        domain.note_keys([cookie].into_iter().filter(|_| is_signed_in));
        domain.keep_cookies(url, self.password_for(url), [cookie].into_iter());
        true
    }

    /// Learns a page's links that log out. If the response stands in for a page that access should have opened, tells
    /// whether it is the first, which is stored as evidence.
    pub(crate) fn examine(
        &self,
        order: &Order,
        status: u16,
        extracted: &Extracted,
        body: impl Fn() -> Vec<u8>,
    ) -> Option<bool> {
        let entry = &order.entry;
        if self.domains.is_empty()
            || !matches!(entry.want, Want::Seed | Want::Link | Want::Embed | Want::Witness)
        {
            return None;
        }
        let is_redirected_to = entry.hop_path().ends_with('R');
        // A login page may lie on another domain.
        let sender = || Url::parse(&entry.via).ok().filter(|_| is_redirected_to);
        let own = self.domain_of(&order.url);
        let mut domain = own.or_else(|| self.domain_of(&sender()?))?.lock();
        if own.is_some() && extracted.page.is_some() {
            let (body, links) =
                (body(), extracted.links.iter().filter(|found| found.label != 0 && found.url != order.url));
            let labelled =
                links.filter(|found| found.span.end > 0 && log_out::is_labelled_so(&body, found.span.end));
            // A script's button may have any page for its address.
            for found in labelled.filter(|found| found.url.path() != "/" || found.url.query().is_some()) {
                if let Err(error) = self.log_outs.lock().add(&found.url) {
                    warn!("cannot note a link that logs out, so a resumed harvest may follow it: {error}");
                }
            }
        }
        let mut targets = extracted.links.iter().filter(|found| found.kind == Kind::Redirect);
        let is_login = status == 401 && own.is_some()
            || targets.any(|found| domain.doorway.leads_there(&found.url))
            || extracted
                .page
                .as_ref()
                .filter(|_| status == 200 || status == 403)
                .is_some_and(|page| domain.doorway.is_login_page(&order.url, page, is_redirected_to));
        is_login.then(|| !std::mem::replace(&mut domain.doorway.has_stored_one, true))
    }
}

/// The URL as its page had it.
pub(crate) fn url_to_send(url: &Url, credentials: Option<&Credentials>) -> Url {
    censor::unmasked(url, credentials).map_or_else(|| url.clone(), |(whole, _)| whole)
}

impl Veto for Grants {
    fn against(&self, url: &Url) -> Option<Outcome> {
        self.domain_of(url)?;
        let is_log_out = self.log_outs.lock().has(url) || log_out::is_named_so(url);
        is_log_out.then_some(Outcome::LogOut)
    }
}
