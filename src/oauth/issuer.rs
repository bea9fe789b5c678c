//! The authorization server: its metadata, the way to each endpoint, and the check of a token.

use super::grant::Secret;
use super::http::{Endpoint, MAX_BODY_BYTES, Request, Response};
use super::throttle::Throttle;
use super::{Access, Authorization, Grants, PublicUrl, Redirects};
use crate::machine::Timestamp;
use serde_json::{Value, json};

/// The id that every client is given. Anybody may register, so an id would prove nothing.
pub(super) const CLIENT_ID: &str = "caldav-mcp";
pub(super) const GRANT_TYPES: [&str; 2] = ["authorization_code", "refresh_token"];

/// Answers the OAuth endpoints and checks access tokens. The same inputs give the same outputs.
pub struct Issuer {
    pub(super) url: PublicUrl,
    pub(super) redirects: Redirects,
    /// The most that any grant allows under the server's present settings.
    pub(super) max_access: Access,
    pub(super) throttle: Throttle,
}

impl Issuer {
    pub fn new(url: PublicUrl, redirects: Redirects, max_access: Access) -> Self {
        Self {
            url,
            redirects,
            max_access,
            throttle: Throttle::default(),
        }
    }

    /// Answers a request. If that changes `grants`, they must be saved before the response is sent.
    /// `random` may become the key of a grant, so it must be fresh.
    pub fn handle(
        &mut self,
        grants: &mut Grants,
        request: &Request,
        now: Timestamp,
        random: [u8; 32],
    ) -> Response {
        let methods = request.endpoint.methods();
        if !methods.split(", ").any(|method| method == request.method) {
            let text = format!("This endpoint takes only {methods}.");
            return Response::error(405, "invalid_request", &text).with("allow", methods);
        }
        if request.body.len() > MAX_BODY_BYTES {
            return Response::too_large();
        }
        match request.endpoint {
            Endpoint::ResourceMetadata => Response::json(200, &self.resource_metadata()),
            Endpoint::ServerMetadata => Response::json(200, &self.server_metadata()),
            Endpoint::Register => self.register(&request.body),
            Endpoint::Authorize => self.authorize(grants, request, now, random),
            Endpoint::Token => self.token(grants, &request.body, now),
        }
    }

    /// Checks the bearer token of a request to the MCP endpoint, and notes the use of its grant.
    /// The error is the 401 that tells a client how to sign in.
    pub fn authenticate(
        &mut self,
        grants: &mut Grants,
        token: Option<&str>,
        now: Timestamp,
    ) -> Result<Authorization, Response> {
        let Some(token) = token else {
            return Err(self.unauthorized("", "Sign in with OAuth, or send a bearer token."));
        };
        match grants.find(&self.url, Secret::AccessToken, token, now) {
            Some((grant, expires)) if now < Timestamp(expires) => {
                grant.note_use(now);
                Ok(Authorization {
                    grant: grant.id.clone(),
                    access: grant.access.min(self.max_access),
                })
            }
            _ => {
                let text = "The token is wrong, expired or revoked. Refresh it, or sign in again.";
                let refusal = self.unauthorized(r#"error="invalid_token", "#, text);
                Err(refusal.after(self.throttle.count(now)))
            }
        }
    }

    /// A 401 whose challenge begins with `error`. RFC 6750 wants none named if no token was sent.
    fn unauthorized(&self, error: &str, description: &str) -> Response {
        let metadata = self.address_of(Endpoint::ResourceMetadata);
        let scope = scope_of(Access::ReadWrite);
        let challenge = format!(r#"Bearer {error}resource_metadata="{metadata}", scope="{scope}""#);
        Response::error(401, "invalid_token", description).with("www-authenticate", challenge)
    }

    fn address_of(&self, endpoint: Endpoint) -> String {
        self.url.issuer() + endpoint.path()
    }

    fn resource_metadata(&self) -> Value {
        json!({
            "resource": self.url.resource(),
            "authorization_servers": [self.url.issuer()],
            "scopes_supported": ["read", "write"],
            "bearer_methods_supported": ["header"],
        })
    }

    fn server_metadata(&self) -> Value {
        json!({
            "issuer": self.url.issuer(),
            "authorization_endpoint": self.address_of(Endpoint::Authorize),
            "token_endpoint": self.address_of(Endpoint::Token),
            "registration_endpoint": self.address_of(Endpoint::Register),
            "response_types_supported": ["code"],
            "response_modes_supported": ["query"],
            "grant_types_supported": GRANT_TYPES,
            "code_challenge_methods_supported": ["S256"],
            "token_endpoint_auth_methods_supported": ["none"],
            "authorization_response_iss_parameter_supported": true,
            "scopes_supported": ["read", "write", "offline_access"],
        })
    }
}

/// The OAuth scope that stands for an access.
pub(super) fn scope_of(access: Access) -> &'static str {
    match access {
        Access::Read => "read",
        Access::ReadWrite => "read write",
    }
}
