//! The server's side of TLS, by OpenSSL: good and bad certificates, new and old protocols.

use std::collections::HashMap;
use std::net::TcpStream;
use std::sync::LazyLock;
use std::time::SystemTime;

use openssl::asn1::Asn1Time;
use openssl::bn::BigNum;
use openssl::ec::{EcGroup, EcKey};
use openssl::error::ErrorStack;
use openssl::hash::MessageDigest;
use openssl::nid::Nid;
use openssl::pkey::{PKey, Private};
use openssl::rsa::Rsa;
use openssl::ssl::{NameType, SniError, Ssl, SslContext, SslMethod, SslStream, SslVersion};
use openssl::x509::extension::{BasicConstraints, SubjectAlternativeName};
use openssl::x509::{X509, X509Builder, X509Name};
use parking_lot::Mutex;

const CA_NAME: &str = "testweb CA";
const YEAR: i64 = 365 * 24 * 3600;
/// A TLS 1.0 hello has this minor version at this offset.
const HELLO_VERSION: (u8, usize) = (1, 10);

/// What a server presents.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Certificate {
    /// Signed by the CA of [`ca_pem`], for the host asked for.
    Trusted,
    /// Signed by that CA, and a year out of date.
    Expired,
    /// Signed by that CA, for another host.
    WrongHost,
    /// Signed by its own key.
    SelfSigned,
    /// Self-signed, X.509 version 1, with a 1024-bit RSA key.
    Ancient,
}

/// What a server speaks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Protocol {
    /// TLS 1.3.
    Tls13,
    /// TLS 1.2.
    Tls12,
    /// TLS 1.2 with only RSA key exchange and CBC.
    Tls12OldCipher,
    /// TLS 1.1 only.
    Tls11,
    /// TLS 1.0 only.
    Tls10,
    /// TLS 1.0, hanging up on a client that offers more.
    Tls10Intolerant,
}

static CA: LazyLock<(X509, PKey<Private>)> = LazyLock::new(|| make_ca().expect("OpenSSL makes a CA"));

/// The certificate of this process's test CA.
pub fn ca_pem() -> String {
    String::from_utf8(CA.0.to_pem().expect("a certificate has a PEM form")).expect("PEM is ASCII")
}

pub(crate) struct Acceptor {
    context: SslContext,
    intolerant: bool,
}

impl Acceptor {
    pub(crate) fn new(kind: Certificate, protocol: Protocol) -> Result<Acceptor, ErrorStack> {
        let key = match (kind, protocol) {
            (Certificate::Ancient, _) => Rsa::generate(1024)?.try_into()?,
            (_, Protocol::Tls12OldCipher) => Rsa::generate(2048)?.try_into()?,
            _ => curve_key()?,
        };
        let version = Some(match protocol {
            Protocol::Tls13 => SslVersion::TLS1_3,
            Protocol::Tls12 | Protocol::Tls12OldCipher => SslVersion::TLS1_2,
            Protocol::Tls11 => SslVersion::TLS1_1,
            Protocol::Tls10 | Protocol::Tls10Intolerant => SslVersion::TLS1,
        });
        let mut context = SslContext::builder(SslMethod::tls_server())?;
        context.set_security_level(0);
        context.set_min_proto_version(version)?;
        context.set_max_proto_version(version)?;
        context.set_cipher_list(if protocol == Protocol::Tls12OldCipher {
            "AES128-SHA"
        } else {
            "DEFAULT"
        })?;
        let unnamed = issue(kind, "localhost", &key)?;
        context.set_certificate(&unnamed)?;
        context.set_private_key(&key)?;

        let issued = Mutex::new(HashMap::new());
        context.set_servername_callback(move |session, _| {
            let Some(host) = session.servername(NameType::HOST_NAME).map(str::to_owned) else {
                return Ok(());
            };
            let certificate =
                issued.lock().entry(host).or_insert_with_key(|host| issue(kind, host, &key)).clone();
            certificate
                .and_then(|certificate| session.set_certificate(&certificate))
                .map_err(|_| SniError::ALERT_FATAL)
        });
        Ok(Acceptor { context: context.build(), intolerant: protocol == Protocol::Tls10Intolerant })
    }

    pub(crate) fn accept<'a>(&self, socket: &'a TcpStream) -> Option<SslStream<&'a TcpStream>> {
        if self.intolerant {
            let mut hello = [0; HELLO_VERSION.1 + 1];
            socket.peek(&mut hello).ok().filter(|_| hello[HELLO_VERSION.1] == HELLO_VERSION.0)?;
        }
        Ssl::new(&self.context).ok()?.accept(socket).ok()
    }
}

pub(crate) fn curve_key() -> Result<PKey<Private>, ErrorStack> {
    let group = EcGroup::from_curve_name(Nid::X9_62_PRIME256V1)?;
    EcKey::generate(&group)?.try_into()
}

fn make_ca() -> Result<(X509, PKey<Private>), ErrorStack> {
    let key = curve_key()?;
    let mut draft = draft(CA_NAME, CA_NAME, &key, YEAR)?;
    draft.set_version(2)?;
    draft.append_extension(BasicConstraints::new().critical().ca().build()?)?;
    draft.sign(&key, MessageDigest::sha256())?;
    Ok((draft.build(), key))
}

pub(crate) fn issue(kind: Certificate, host: &str, key: &PKey<Private>) -> Result<X509, ErrorStack> {
    let host = if kind == Certificate::WrongHost { "elsewhere.test" } else { host };
    let self_signed = matches!(kind, Certificate::SelfSigned | Certificate::Ancient);
    let (issuer, signer) = if self_signed { ("testweb site", key) } else { (CA_NAME, &CA.1) };
    let mut draft =
        draft("testweb site", issuer, key, if kind == Certificate::Expired { -YEAR } else { YEAR })?;
    if kind != Certificate::Ancient {
        draft.set_version(2)?;
        let names = SubjectAlternativeName::new()
            .dns(host)
            .ip("127.0.0.1")
            .build(&draft.x509v3_context(None, None))?;
        draft.append_extension(names)?;
    }
    draft.sign(signer, MessageDigest::sha256())?;
    Ok(draft.build())
}

fn draft(
    subject: &str,
    issuer: &str,
    key: &PKey<Private>,
    seconds_left: i64,
) -> Result<X509Builder, ErrorStack> {
    let name = |common_name| {
        let mut name = X509Name::builder()?;
        name.append_entry_by_nid(Nid::COMMONNAME, common_name).map(|()| name.build())
    };
    let now = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs() as i64;
    let mut draft = X509::builder()?;
    draft.set_serial_number(&*BigNum::from_u32(1)?.to_asn1_integer()?)?;
    draft.set_subject_name(&*name(subject)?)?;
    draft.set_issuer_name(&*name(issuer)?)?;
    draft.set_not_before(&*Asn1Time::from_unix(now - 2 * YEAR)?)?;
    draft.set_not_after(&*Asn1Time::from_unix(now + seconds_left)?)?;
    draft.set_pubkey(key)?;
    Ok(draft)
}
