//! TLS to the database, by libpq's options.

use std::error::Error;

use openssl::pkey::PKey;
use openssl::ssl::{SslConnector, SslFiletype, SslMethod, SslVerifyMode, SslVersion};
use openssl::x509::store::{X509Lookup, X509StoreBuilder};
use openssl::x509::verify::X509VerifyFlags;
use postgres_openssl::MakeTlsConnector;
use tokio_postgres::config::SslMode;

use super::options::Options;

/// What a connection demands of the server.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Demand {
    NoTls,
    TlsIfOffered,
    Tls,
    TrustedChain,
    TrustedName,
}

/// As libpq, except that a named root is never passed over: libpq would still fall back to plain text.
fn demand(mode: Option<&str>, root: Option<&str>) -> std::result::Result<Demand, &'static str> {
    let asked = match mode {
        None if root == Some("system") => Demand::TrustedName,
        Some("disable") => Demand::NoTls,
        None | Some("allow" | "prefer") => Demand::TlsIfOffered,
        Some("require") => Demand::Tls,
        Some("verify-ca") => Demand::TrustedChain,
        Some("verify-full") => Demand::TrustedName,
        _ => return Err("sslmode is one of disable, allow, prefer, require, verify-ca and verify-full"),
    };
    match root {
        // Anybody can get a certificate that the system trusts, so only its name proves anything.
        Some("system") if asked < Demand::TrustedName => Err("sslrootcert=system needs sslmode=verify-full"),
        Some(_) if asked == Demand::NoTls => {
            Err("sslmode=disable contradicts sslrootcert; remove one of them")
        }
        Some(_) => Ok(asked.max(Demand::TrustedChain)),
        None if asked == Demand::TrustedChain => {
            Err("sslmode=verify-ca needs sslrootcert, or a root in ~/.postgresql/root.crt")
        }
        None => Ok(asked),
    }
}

fn usual_file(name: &str) -> Option<String> {
    let path = std::env::home_dir()?.join(".postgresql").join(name);
    path.exists().then(|| path.to_string_lossy().into_owned())
}

/// Takes the options that are about TLS.
pub(super) fn connector(options: &mut Options) -> Result<(MakeTlsConnector, SslMode), Box<dyn Error>> {
    let mode = options.take("sslmode");
    let insists = matches!(mode.as_deref(), Some("require" | "verify-ca" | "verify-full"));
    let root = options.take("sslrootcert").or_else(|| usual_file("root.crt").filter(|_| insists));
    let demand = demand(mode.as_deref(), root.as_deref())?;
    let mut builder = SslConnector::builder(SslMethod::tls_client())?;
    builder.set_verify(if demand >= Demand::TrustedChain {
        SslVerifyMode::PEER
    } else {
        SslVerifyMode::NONE
    });
    let revoked = options.take("sslcrl").or_else(|| usual_file("root.crl"));
    if let Some(path) = root.filter(|path| path != "system") {
        let mut store = X509StoreBuilder::new()?;
        if let Some(path) = revoked {
            let list = store.add_lookup(X509Lookup::file())?.load_crl_file(&path, SslFiletype::PEM);
            list.map_err(|_| format!("cannot read revocations from {path}"))?;
            store.set_flags(X509VerifyFlags::CRL_CHECK | X509VerifyFlags::CRL_CHECK_ALL)?;
        }
        builder.set_cert_store(store.build());
        builder.set_ca_file(&path).map_err(|_| format!("cannot read certificates from {path}"))?;
    }
    let (key, passphrase) = (options.take("sslkey"), options.take("sslpassword").unwrap_or_default());
    let usual_certificate = || usual_file("postgresql.crt").filter(|_| demand != Demand::NoTls);
    if let Some(path) = options.take("sslcert").or_else(usual_certificate) {
        builder
            .set_certificate_chain_file(&path)
            .map_err(|_| format!("cannot read a certificate from {path}"))?;
        let path = key.or_else(|| usual_file("postgresql.key")).unwrap_or(path);
        let key = std::fs::read(&path).ok();
        let key = key.and_then(|pem| {
            PKey::private_key_from_pem_passphrase(&pem, passphrase.replace('\0', "").as_bytes()).ok()
        });
        key.and_then(|key| builder.set_private_key(&key).ok())
            .ok_or(format!("cannot read a key from {path}"))?;
    }
    if options.take("ssl_min_protocol_version").is_some_and(|version| version.ends_with("1.3")) {
        builder.set_min_proto_version(Some(SslVersion::TLS1_3))?;
    }
    if options.take("ssl_max_protocol_version").is_some_and(|version| !version.ends_with("1.3")) {
        builder.set_max_proto_version(Some(SslVersion::TLS1_2))?;
    }
    let (mut connector, checks_name) =
        (MakeTlsConnector::new(builder.build()), demand == Demand::TrustedName);
    connector.set_callback(move |session, _| (session.set_verify_hostname(checks_name), Ok(())).1);
    let mode = match demand {
        Demand::NoTls => SslMode::Disable,
        Demand::TlsIfOffered => SslMode::Prefer,
        _ => SslMode::Require,
    };
    Ok((connector, mode))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_named_root_rules_out_plain_text_and_unverified_servers() {
        for mode in [None, Some("allow"), Some("prefer"), Some("require"), Some("verify-ca")] {
            assert_eq!(demand(mode, Some("root.pem")), Ok(Demand::TrustedChain), "{mode:?}");
            assert_eq!(demand(mode, Some("system")).ok(), mode.is_none().then_some(Demand::TrustedName));
        }
        assert_eq!(demand(Some("verify-full"), Some("root.pem")), Ok(Demand::TrustedName));
        assert!(demand(Some("disable"), Some("root.pem")).is_err());
        assert_eq!(demand(None, None), Ok(Demand::TlsIfOffered));
        assert!(demand(Some("verify-ca"), None).is_err());
    }
}
