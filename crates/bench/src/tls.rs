//! TLS as at Let's Encrypt: each site has a P-256 certificate of its own, under two P-384 authorities.

use std::sync::Arc;

use rcgen::{BasicConstraints, CertificateParams, CertifiedIssuer, DnType, IsCa, KeyPair};
use rustls::crypto::aws_lc_rs;
use rustls::pki_types::PrivatePkcs8KeyDer;
use rustls::server::ResolvesServerCertUsingSni;
use rustls::sign::CertifiedKey;
use tokio_rustls::TlsAcceptor;

use crate::Result;

/// Also gives the root as PEM.
pub(crate) fn for_hosts(hosts: impl Iterator<Item = String>, resumes: bool) -> Result<(TlsAcceptor, String)> {
    let authority = |name: &str| {
        let mut params = CertificateParams::default();
        params.distinguished_name.push(DnType::CommonName, name);
        params.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
        params
    };
    let authority_key = || KeyPair::generate_for(&rcgen::PKCS_ECDSA_P384_SHA384);
    let root = CertifiedIssuer::self_signed(authority("root"), authority_key()?)?;
    let middle = CertifiedIssuer::signed_by(authority("middle"), authority_key()?, &root)?;
    let mut provider = aws_lc_rs::default_provider();
    // As nginx and Apache do. rustls would send the client back for P-384.
    provider.kx_groups = vec![aws_lc_rs::kx_group::X25519];
    let mut certificates = ResolvesServerCertUsingSni::new();
    for host in hosts {
        let key = KeyPair::generate_for(&rcgen::PKCS_ECDSA_P256_SHA256)?;
        let leaf = CertificateParams::new([host.clone()])?.signed_by(&key, &middle)?;
        let (chain, key) =
            (vec![leaf.der().clone(), middle.der().clone()], PrivatePkcs8KeyDer::from(key.serialize_der()));
        certificates.add(&host, CertifiedKey::from_der(chain, key.into(), &provider)?)?;
    }
    let mut config = rustls::ServerConfig::builder_with_provider(provider.into())
        .with_safe_default_protocol_versions()?
        .with_no_client_auth()
        .with_cert_resolver(Arc::new(certificates));
    if resumes {
        config.ticketer = aws_lc_rs::Ticketer::new()?;
    } else {
        config.send_tls13_tickets = 0;
    }
    Ok((Arc::new(config).into(), root.pem()))
}
