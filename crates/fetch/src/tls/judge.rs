//! Names what is wrong with a server's certificate chain.

use std::path::Path;

use openssl::x509::X509;
use rustls::RootCertStore;
use rustls::crypto::WebPkiSupportedAlgorithms;
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, ServerName, UnixTime};
use webpki::{EndEntityCert, Error, KeyUsage};

use super::signatures::Remembering;
use crate::SetupError;

pub(super) struct Judge {
    roots: RootCertStore,
    extra_roots: Vec<CertificateDer<'static>>,
    algorithms: Vec<Remembering>,
}

impl Judge {
    pub(super) fn new(
        pem_file: Option<&Path>,
        algorithms: WebPkiSupportedAlgorithms,
    ) -> Result<Judge, SetupError> {
        let roots = RootCertStore { roots: webpki_roots::TLS_SERVER_ROOTS.to_vec() };
        let algorithms = algorithms.all.iter().map(|&algorithm| Remembering::new(algorithm)).collect();
        let mut judge = Judge { roots, extra_roots: Vec::new(), algorithms };
        if let Some(path) = pem_file {
            judge.trust(path).map_err(|why| {
                SetupError(format!("cannot read certificates from {}: {why}", path.display()))
            })?;
        }
        Ok(judge)
    }

    fn trust(&mut self, pem_file: &Path) -> Result<(), Box<dyn std::error::Error>> {
        for certificate in CertificateDer::pem_file_iter(pem_file)? {
            let certificate = certificate?;
            self.roots.add(certificate.clone())?;
            self.extra_roots.push(certificate);
        }
        if self.extra_roots.is_empty() { Err("it holds none in PEM form".into()) } else { Ok(()) }
    }

    /// The first fault of `chain`, which starts with the server's own certificate.
    pub(super) fn fault(
        &self,
        chain: &[CertificateDer<'_>],
        name: Option<&ServerName<'_>>,
    ) -> Option<&'static str> {
        let Some((der, intermediates)) = chain.split_first() else { return Some("invalid") };
        let Ok(leaf) = EndEntityCert::try_from(der) else { return Some(fault_of_obsolete(der)) };
        let algorithms: Vec<_> = self.algorithms.iter().map(|algorithm| algorithm as _).collect();
        let (roots, usage) = (&self.roots.roots, KeyUsage::server_auth());
        match leaf.verify_for_usage(&algorithms, roots, intermediates, UnixTime::now(), usage, None, None) {
            Err(Error::CertExpired { .. }) => return Some("expired"),
            Err(Error::CertNotValidYet { .. }) => return Some("not-yet-valid"),
            Ok(_) => {}
            // The operator trusts this very certificate.
            Err(_) if self.extra_roots.contains(der) => {}
            Err(_) if leaf.subject() == leaf.issuer() => return Some("self-signed"),
            Err(Error::UnknownIssuer) => return Some("unknown-issuer"),
            Err(Error::UnsupportedSignatureAlgorithmContext(_)) => return Some("weak-signature"),
            Err(_) => return Some("invalid"),
        }
        match name {
            Some(name) => leaf.verify_is_valid_for_subject_name(name).is_err().then_some("wrong-host"),
            None => Some("unchecked-host"),
        }
    }
}

/// webpki reads only well-formed version 3 certificates, and home-made ones are often version 1.
fn fault_of_obsolete(der: &[u8]) -> &'static str {
    let order = X509::from_der(der).and_then(|leaf| leaf.subject_name().try_cmp(leaf.issuer_name()));
    if order.is_ok_and(|order| order.is_eq()) { "self-signed" } else { "invalid" }
}
