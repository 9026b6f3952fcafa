//! Posts alerts, each at least once, in their order.

use std::sync::Arc;
use std::time::Duration;

use messor_model::count;
use serde_json::json;
use ureq::Agent;
use ureq::tls::TlsConfig;
use url::Url;

use crate::Register;
use crate::error::{Result, failed};

const IN_ONE_POST: i64 = 100;
const SHORTEST_WAIT: Duration = Duration::from_secs(1);
const LONGEST_WAIT: Duration = Duration::from_secs(600);

/// Without an address alerts count as sent, so that a later webhook gets no backlog.
pub(super) fn start(register: Register, address: Option<Url>) {
    let tls = TlsConfig::builder()
        .unversioned_rustls_crypto_provider(Arc::new(rustls::crypto::aws_lc_rs::default_provider()));
    let config =
        Agent::config_builder().tls_config(tls.build()).timeout_global(Some(Duration::from_secs(30)));
    let agent: Agent = config.max_redirects(0).build().into();
    std::thread::spawn(move || {
        let mut wait = SHORTEST_WAIT;
        loop {
            wait = match send(&register, &agent, address.as_ref()) {
                Ok(()) => SHORTEST_WAIT,
                Err(error) => {
                    tracing::warn!("the webhook has not taken the alerts, which are kept: {error}");
                    (wait * 2).min(LONGEST_WAIT)
                }
            };
            std::thread::sleep(wait);
        }
    });
}

fn send(register: &Register, agent: &Agent, address: Option<&Url>) -> Result<()> {
    let alerts = register.unsent_alerts(IN_ONE_POST)?;
    let Some(last) = alerts.last() else { return Ok(()) };
    if let Some(address) = address {
        // A chat shows `text` as markup, so that has nothing from the web.
        let kinds: std::collections::BTreeSet<&str> = alerts.iter().map(|alert| &*alert.kind).collect();
        let text = format!(
            "messor has {}: {}",
            count(alerts.len() as u64, "new alert"),
            Vec::from_iter(kinds).join(", ")
        );
        let body = json!({ "text": text, "alerts": alerts }).to_string();
        let answer =
            agent.post(address.as_str()).content_type("application/json").send(body).map_err(failed)?;
        if !answer.status().is_success() {
            return Err(failed(format_args!("it answers with status {}", answer.status())));
        }
    }
    register.note_sent(last.id)
}
