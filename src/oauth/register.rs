//! Dynamic client registration (RFC 7591). It stores nothing, so it cannot be flooded, and a
//! registration never expires.

use super::http::Response;
use super::issuer::{CLIENT_ID, GRANT_TYPES, Issuer};
use super::redirects::CHATGPT;
use serde::Deserialize;
use serde_json::json;

/// The part of a registration that is read. A client's name is not, since anybody can claim any.
#[derive(Deserialize)]
struct Registration {
    #[serde(default)]
    redirect_uris: Vec<String>,
    token_endpoint_auth_method: Option<String>,
}

impl Issuer {
    /// Gives a client the one id, and tells it which of its redirect addresses are allowed.
    pub(super) fn register(&self, body: &[u8]) -> Response {
        let Ok(asked) = serde_json::from_slice::<Registration>(body) else {
            let text = "Send a JSON object whose redirect_uris is a list of addresses.";
            return Response::error(400, "invalid_client_metadata", text);
        };
        let mut redirects = asked.redirect_uris;
        redirects.retain(|address| self.redirects.allow(address).is_some());
        if redirects.is_empty() {
            let text = format!(
                "No redirect address is allowed. {}",
                self.redirects.advice()
            );
            return Response::error(400, "invalid_redirect_uri", &text);
        }
        let method = asked.token_endpoint_auth_method;
        let method = method.filter(|method| method == "client_secret_post");
        let mut client = json!({
            "client_id": CLIENT_ID,
            "redirect_uris": redirects,
            "grant_types": GRANT_TYPES,
            "response_types": ["code"],
            "token_endpoint_auth_method": method.as_deref().unwrap_or("none"),
        });
        // No secret is ever checked. These clients fail without one, and others fail with one.
        if method.is_some() || redirects.iter().any(|address| address == CHATGPT) {
            client["client_secret"] = "unused".into();
            client["client_secret_expires_at"] = 0.into();
        }
        Response::json(201, &client)
    }
}
