//! Handshakes by OpenSSL, with everything old switched on.

use std::error::Error;
use std::pin::Pin;
use std::sync::OnceLock;

use openssl::error::ErrorStack;
use openssl::ssl::{Ssl, SslContext, SslMethod, SslMode, SslOptions, SslVerifyMode, SslVersion};
use rustls::pki_types::CertificateDer;
use tokio::net::TcpStream;
use tokio_openssl::SslStream;
use url::Host;

use super::judge::Judge;
use super::{Handshake, Refusal, Secured, Tls, server_name};
use crate::Version;

// OpenSSL's options that the bindings do not name.
const LEGACY_SERVER_CONNECT: SslOptions = SslOptions::from_bits_retain(1 << 2);
const IGNORE_UNEXPECTED_EOF: SslOptions = SslOptions::from_bits_retain(1 << 7);

/// OpenSSL is set up when the first old server is met.
#[derive(Default)]
pub(super) struct Legacy(OnceLock<Result<SslContext, ErrorStack>>);

impl Legacy {
    pub(super) async fn connect(
        &self,
        tcp: TcpStream,
        host: &Host<&str>,
        only_tls10: bool,
        judge: &Judge,
    ) -> Handshake {
        let stream = self
            .shake_hands(tcp, host, only_tls10)
            .await
            .map_err(|error| Refusal { words: error.to_string(), is_of_version: false })?;
        let session = stream.ssl();
        let chain = session.peer_cert_chain().into_iter().flatten();
        let chain: Vec<CertificateDer<'_>> =
            chain.map_while(|member| Some(member.to_der().ok()?.into())).collect();
        let tls = Tls {
            protocol: match session.version2() {
                Some(SslVersion::TLS1_3) => "tls/1.3",
                Some(SslVersion::TLS1_2) => "tls/1.2",
                Some(SslVersion::TLS1_1) => "tls/1.1",
                Some(SslVersion::TLS1) => "tls/1.0",
                _ => "ssl/3",
            },
            cipher: session
                .current_cipher()
                .and_then(|cipher| cipher.standard_name())
                .unwrap_or_default()
                .to_owned(),
            fault: judge.fault(&chain, server_name(host).as_ref()).map(str::to_owned),
        };
        Ok(Secured { stream: Box::new(stream), tls, version: Version::One })
    }

    async fn shake_hands(
        &self,
        tcp: TcpStream,
        host: &Host<&str>,
        only_tls10: bool,
    ) -> Result<SslStream<TcpStream>, Box<dyn Error>> {
        let mut session = Ssl::new(self.0.get_or_init(context).as_ref().map_err(Clone::clone)?)?;
        if only_tls10 {
            session.set_max_proto_version(Some(SslVersion::TLS1))?;
        }
        if let Host::Domain(name) = host {
            session.set_hostname(name.trim_end_matches('.'))?;
        }
        let mut stream = SslStream::new(session, tcp)?;
        Pin::new(&mut stream).connect().await?;
        Ok(stream)
    }
}

fn context() -> Result<SslContext, ErrorStack> {
    // RC4 lives in this provider, which must stay loaded for as long as the process runs.
    std::mem::forget(openssl::provider::Provider::try_load(None, "legacy", true));
    let mut context = SslContext::builder(SslMethod::tls_client())?;
    context.set_security_level(0);
    context.set_min_proto_version(None)?;
    context.set_cipher_list("ALL:!aNULL:!eNULL:@SECLEVEL=0")?;
    context.set_verify(SslVerifyMode::NONE);
    context.set_options(
        SslOptions::ALL
            | SslOptions::ALLOW_UNSAFE_LEGACY_RENEGOTIATION
            | LEGACY_SERVER_CONNECT
            | IGNORE_UNEXPECTED_EOF,
    );
    context.set_mode(
        SslMode::ACCEPT_MOVING_WRITE_BUFFER | SslMode::ENABLE_PARTIAL_WRITE | SslMode::RELEASE_BUFFERS,
    );
    Ok(context.build())
}
