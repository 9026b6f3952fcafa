//! Basic and Digest for one origin. As in a browser, a password goes only where it was asked for, so what a site shows
//! to all stays a public capture.

use http_auth::{PasswordClient, PasswordParams};
use messor_fetch::Head;
use messor_job::Password;
use messor_model::{Call, Secret, path_and_query};
use url::Url;

/// With more, all that they have in common counts as asking, or each article's folder would cost a request.
const MOST_FOLDERS: usize = 3;

#[derive(Default)]
pub(super) struct Realm {
    client: Option<PasswordClient>,
    folders: Vec<String>,
    has_worked: bool,
    /// The last URL whose password was refused.
    refused: String,
}

impl Realm {
    pub(super) fn authorization(
        &mut self,
        password: &Password,
        url: &Url,
        call: Option<&Call>,
    ) -> Option<Secret<String>> {
        let client = self
            .client
            .as_mut()
            .filter(|_| self.folders.iter().any(|folder| url.path().starts_with(folder)))?;
        let parameters = PasswordParams {
            username: password.user.expose(),
            password: password.password.expose(),
            uri: path_and_query(url),
            method: Call::method_of(call).name(),
            body: Some(call.map_or(&[], |call| &call.body)),
        };
        client.respond(&parameters).ok().map(Secret::new)
    }

    /// Tells whether the request is to be made again.
    pub(super) fn hear(&mut self, url: &Url, head: &Head, had_password: bool) -> bool {
        if head.status != 401 {
            self.has_worked |= had_password;
            return false;
        }
        let challenges = Vec::from_iter(head.all("www-authenticate").map(String::from_utf8_lossy));
        let builder = challenges.iter().fold(PasswordClient::builder(), |all, one| all.challenges(one));
        let Ok(client) = builder.build() else { return false };
        let may_be_stale = matches!(client, PasswordClient::Digest(_))
            && (self.has_worked
                || challenges.iter().any(|one| one.to_ascii_lowercase().contains("stale=true")));
        self.client = Some(client);
        if had_password {
            return may_be_stale && std::mem::replace(&mut self.refused, url.to_string()) != url.as_str();
        }
        let folder = url.path().trim_end_matches(|c| c != '/');
        if self.folders.iter().any(|known| folder.starts_with(known)) {
            // No answer to this challenge can be made.
            return false;
        }
        self.folders.push(folder.to_owned());
        if self.folders.len() > MOST_FOLDERS {
            let mut starts = folder.rmatch_indices('/').map(|(at, _)| &folder[..=at]);
            let shared = starts.find(|start| self.folders.iter().all(|known| known.starts_with(start)));
            self.folders = vec![shared.unwrap_or("/").to_owned()];
        }
        true
    }
}
