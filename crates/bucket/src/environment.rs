//! The `AWS_*` variables. Their values are never quoted.

use std::io;
use std::sync::Arc;

use hyper_util::client::proxy::matcher::Matcher;
use rusty_s3::{Credentials, UrlStyle};
use ureq::Proxy;
use ureq::tls::{PemItem, RootCerts, TlsConfig, parse_pem};
use url::Url;

pub(crate) fn variable(name: &str) -> Option<String> {
    Some(std::env::var(name).ok()?.trim().to_owned()).filter(|value| !value.is_empty())
}

pub(crate) fn credentials() -> io::Result<Credentials> {
    let needed = |name| variable(name).ok_or_else(|| io::Error::other(format!("{name} is not set")));
    let (key, secret) = (needed("AWS_ACCESS_KEY_ID")?, needed("AWS_SECRET_ACCESS_KEY")?);
    Ok(match variable("AWS_SESSION_TOKEN") {
        Some(token) => Credentials::new_with_token(key, secret, token),
        None => Credentials::new(key, secret),
    })
}

pub(crate) fn bucket(name: &str) -> io::Result<rusty_s3::Bucket> {
    let region = variable("AWS_REGION").or_else(|| variable("AWS_DEFAULT_REGION"));
    let endpoint = variable("AWS_ENDPOINT_URL_S3").or_else(|| variable("AWS_ENDPOINT_URL"));
    addressed(name, region.as_deref().unwrap_or("us-east-1"), endpoint).map_err(io::Error::other)
}

pub(crate) fn is_region(name: &str) -> bool {
    name.chars().all(|c| c.is_ascii_alphanumeric() || "-_".contains(c))
}

/// Each scheme has its own variable, as in curl. `variable` looks one up.
pub(crate) fn proxy_for(store: &Url, variable: impl Fn(&str) -> Option<String>) -> io::Result<Option<Proxy>> {
    let in_either_case = |scope: &str| {
        let name = format!("{scope}_proxy");
        [name.clone(), name.to_uppercase()].into_iter().find_map(|name| Some((variable(&name)?, name)))
    };
    let chosen = in_either_case(store.scheme()).or_else(|| in_either_case("all"));
    let is_direct = in_either_case("no").is_some_and(|(list, _)| is_exempt(store, &list));
    let Some((proxy, name)) = chosen.filter(|_| !is_direct) else { return Ok(None) };
    // The client would take a mistyped port for none.
    let is_sound = Url::parse(&format!("http://{}", proxy.rsplit("://").next().unwrap_or_default())).is_ok();
    let proxy = Proxy::new(&proxy).ok().filter(|_| is_sound);
    proxy.map(Some).ok_or_else(|| io::Error::other(format!("{name} is not a proxy's URL")))
}

fn is_exempt(store: &Url, list: &str) -> bool {
    let matcher = Matcher::builder().all("http://proxy").no(list.replace(' ', ",")).build();
    list == "*" || store.as_str().parse().is_ok_and(|store| matcher.intercept(&store).is_none())
}

fn addressed(name: &str, region: &str, endpoint: Option<String>) -> Result<rusty_s3::Bucket, &'static str> {
    if !is_region(region) {
        return Err("AWS_REGION is not a region's name, such as eu-west-1");
    }
    // Amazon's certificate covers one more label, so no name with a dot.
    let is_label = name.chars().all(|c| c.is_ascii_lowercase() || c.is_ascii_digit() || c == '-');
    let style = if endpoint.is_none() && is_label { UrlStyle::VirtualHost } else { UrlStyle::Path };
    Url::parse(&endpoint.unwrap_or_else(|| format!("https://s3.{region}.amazonaws.com")))
        .ok()
        .and_then(|url| rusty_s3::Bucket::new(url, style, name.to_owned(), region.to_owned()).ok())
        .ok_or("AWS_ENDPOINT_URL is not a URL that starts with https:// or http://")
}

pub(crate) fn tls() -> io::Result<TlsConfig> {
    let provider = Arc::new(rustls::crypto::aws_lc_rs::default_provider());
    let config = TlsConfig::builder().unversioned_rustls_crypto_provider(provider);
    let Some(path) = variable("AWS_CA_BUNDLE") else { return Ok(config.build()) };
    let wrong = |problem: String| io::Error::other(format!("AWS_CA_BUNDLE {path}: {problem}"));
    let mut roots = Vec::new();
    for item in parse_pem(&std::fs::read(&path).map_err(|error| wrong(error.to_string()))?) {
        if let PemItem::Certificate(root) = item.map_err(|error| wrong(error.to_string()))? {
            roots.push(root);
        }
    }
    if roots.is_empty() {
        return Err(wrong("it holds no PEM certificate".into()));
    }
    Ok(config.root_certs(RootCerts::new_with_certs(&roots)).build())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn proxy_variables_mean_what_they_do_to_curl() {
        let port = |store: &str, variables: &str| {
            let variable = |name: &str| {
                Some(
                    variables
                        .split(';')
                        .find_map(|pair| pair.strip_prefix(name)?.strip_prefix('='))?
                        .to_owned(),
                )
            };
            proxy_for(&store.parse().unwrap(), variable).ok().map(|proxy| proxy.map(|proxy| proxy.port()))
        };
        let all = "HTTPS_PROXY=http://p.test:1;ALL_PROXY=socks5://p.test:2";
        assert_eq!([port("https://s.test", all), port("http://s.test", all)], [Some(Some(1)), Some(Some(2))]);
        for list in ["*", "x.test, s.test, 10.0.0.0/8", "x.test .s.test 10.1.2.3"] {
            for store in ["https://web.s.test", "http://s.test:9000", "http://10.1.2.3"] {
                assert_eq!(port(store, &format!("{all};no_proxy={list}")), Some(None), "{store} {list}");
            }
        }
        assert_eq!(port("https://as.test", &format!("{all};no_proxy=s.test;NO_PROXY=*")), Some(Some(1)));
        assert_eq!(port("http://s.test", "http_proxy=me:secret@p.test:3"), Some(Some(3)));
        assert_eq!(port("http://s.test", "http_proxy=http://p.test:312x"), None);
    }

    #[test]
    fn a_bucket_is_a_host_name_at_amazon_and_a_path_elsewhere() {
        let url = |name, endpoint: Option<&str>| {
            addressed(name, "eu-west-1", endpoint.map(Into::into)).map(|bucket| bucket.base_url().to_string())
        };
        assert_eq!(url("web", None).unwrap(), "https://web.s3.eu-west-1.amazonaws.com/");
        assert_eq!(url("web.pt", None).unwrap(), "https://s3.eu-west-1.amazonaws.com/web.pt/");
        assert_eq!(url("web", Some("http://s.test:9000")).unwrap(), "http://s.test:9000/web/");
        assert!(url("web", Some("s.test:9000")).is_err());
        assert!(addressed("web", "x.test/", None).is_err());
    }
}
