//! Handshakes by rustls: TLS 1.2 and 1.3, with resumption.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use rustls::client::Resumption;
use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::crypto::aws_lc_rs::{self, kx_group};
use rustls::crypto::{
    CryptoProvider, WebPkiSupportedAlgorithms, verify_tls12_signature, verify_tls13_signature,
};
use rustls::pki_types::{CertificateDer, ServerName, UnixTime};
use rustls::{
    AlertDescription, CipherSuite, ClientConfig, DigitallySignedStruct, Error, ProtocolVersion,
    SignatureScheme,
};
use tokio::net::TcpStream;
use tokio_rustls::TlsConnector;

use super::judge::Judge;
use super::renegotiation::Watched;
use super::sessions::Sessions;
use super::{Handshake, Refusal, Secured, Tls};
use crate::Version;
use crate::connection::Stream;

const H2: &[u8] = b"h2";

/// Offers no post-quantum key exchange: it costs CPU, and public pages are no secret.
pub(super) fn provider() -> CryptoProvider {
    let mut provider = aws_lc_rs::default_provider();
    provider.kx_groups = vec![kx_group::X25519, kx_group::SECP256R1, kx_group::SECP384R1];
    provider.cipher_suites.sort_by_key(|suite| suite.suite() != CipherSuite::TLS13_AES_128_GCM_SHA256);
    provider
}

pub(super) struct Modern {
    connector: TlsConnector,
    sessions: Arc<Sessions>,
}

impl Modern {
    pub(super) fn new(provider: Arc<CryptoProvider>) -> Result<Modern, Error> {
        let verifier = Arc::new(JudgedLater(provider.signature_verification_algorithms));
        let mut config = ClientConfig::builder_with_provider(provider)
            .with_safe_default_protocol_versions()?
            .dangerous()
            .with_custom_certificate_verifier(verifier)
            .with_no_client_auth();
        let sessions = Arc::new(Sessions::default());
        config.resumption = Resumption::store(sessions.clone());
        Ok(Modern { connector: Arc::new(config).into(), sessions })
    }

    pub(super) async fn connect(
        &self,
        tcp: TcpStream,
        name: &ServerName<'static>,
        offered: Version,
        renegotiates: &Arc<AtomicBool>,
        judge: &Judge,
    ) -> Handshake {
        let protocols = [H2, b"http/1.1"].into_iter().skip(usize::from(offered == Version::One));
        let connector = self.connector.with_alpn(protocols.map(<[u8]>::to_vec).collect());
        let stream = connector.connect(name.clone(), tcp).await.map_err(|error| Refusal {
            words: error.to_string(),
            is_of_version: error.get_ref().and_then(|cause| cause.downcast_ref())
                == Some(&Error::AlertReceived(AlertDescription::NoApplicationProtocol)),
        })?;
        let (_, session) = stream.get_ref();
        let chain = session.peer_certificates().unwrap_or_default();
        let fault = self.sessions.verdict(name, chain, || judge.fault(chain, Some(name)));
        let suite = session.negotiated_cipher_suite().and_then(|suite| suite.suite().as_str());
        let tls = Tls {
            protocol: if session.protocol_version() == Some(ProtocolVersion::TLSv1_3) {
                "tls/1.3"
            } else {
                "tls/1.2"
            },
            cipher: suite.unwrap_or_default().replace("TLS13_", "TLS_"),
            fault: fault.map(str::to_owned),
        };
        let version = if session.alpn_protocol() == Some(H2) { Version::Two } else { Version::One };
        // TLS 1.3 has no renegotiation, and HTTP/2 forbids it.
        let may_renegotiate =
            version == Version::One && session.protocol_version() == Some(ProtocolVersion::TLSv1_2);
        let stream: Box<dyn Stream> = if may_renegotiate {
            Box::new(Watched { stream, was_asked: renegotiates.clone() })
        } else {
            Box::new(stream)
        };
        Ok(Secured { stream, tls, version })
    }
}

/// Makes the server prove that it holds the certificate's key, and leaves the chain to the judge.
#[derive(Debug)]
struct JudgedLater(WebPkiSupportedAlgorithms);

impl ServerCertVerifier for JudgedLater {
    fn verify_server_cert(
        &self,
        _leaf: &CertificateDer<'_>,
        _intermediates: &[CertificateDer<'_>],
        _name: &ServerName<'_>,
        _ocsp: &[u8],
        _now: UnixTime,
    ) -> Result<ServerCertVerified, Error> {
        Ok(ServerCertVerified::assertion())
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        leaf: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        verify_tls12_signature(message, leaf, signature, &self.0)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        leaf: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        verify_tls13_signature(message, leaf, signature, &self.0)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.0.supported_schemes()
    }
}
