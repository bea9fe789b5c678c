//! The token endpoint, where a client trades an authorization code or a refresh token for tokens.

use super::Grants;
use super::grant::{Grant, Secret};
use super::http::{Parameters, Response};
use super::issuer::{CLIENT_ID, Issuer, scope_of};
use crate::machine::Timestamp;
use serde_json::json;
use url::Url;

/// Why a client gets no tokens.
enum Refusal {
    /// The parameter with that name is missing or repeated.
    Malformed(&'static str),
    /// The code or token is not, or is no longer, one of ours, or is not this client's.
    Invalid,
    /// A secret of a grant has been used before, so it may be stolen.
    Replayed { id: String, secret: &'static str },
}

impl Issuer {
    pub(super) fn token(&mut self, grants: &mut Grants, body: &[u8], now: Timestamp) -> Response {
        let form = Parameters::parse(body);
        // A client that sends its id as a Basic login has none here.
        if form.all("client_id").any(|id| id != CLIENT_ID) {
            let text = "The client_id is unknown. Register again.";
            return Response::error(400, "invalid_client", text);
        }
        if !form.all("resource").all(|one| self.url.is_resource(one)) {
            let text = format!("The only resource is {}.", self.url.resource());
            return Response::error(400, "invalid_target", &text);
        }
        let outcome = match form.one("grant_type") {
            Some("authorization_code") => self.redeem(grants, &form, now),
            Some("refresh_token") => self.refresh(grants, &form, now),
            Some(_) => {
                let text = "The grant_type must be authorization_code or refresh_token.";
                return Response::error(400, "unsupported_grant_type", text);
            }
            None => Err(Refusal::Malformed("grant_type")),
        };
        match outcome {
            Ok(tokens) => tokens,
            Err(Refusal::Malformed(name)) => {
                let text = format!("Send {name} once, in a URL-encoded form.");
                Response::error(400, "invalid_request", &text)
            }
            Err(Refusal::Invalid) => {
                let text = "The code or token is wrong, expired or revoked, or does not belong \
                    with the other parameters. Sign in again.";
                Response::error(400, "invalid_grant", text).after(self.throttle.count(now))
            }
            Err(Refusal::Replayed { id, secret }) => {
                let warning = grants.revoke(&id).map(|grant| {
                    format!(
                        "The grant {id} to {} is revoked, because its {secret} was used again and \
                         may be stolen. To sign in again, run `caldav-mcp pair`.",
                        grant.redirect.authority()
                    )
                });
                let text = "The code or token was used before, so its grant is revoked. Sign in \
                    again.";
                Response {
                    warning,
                    ..Response::error(400, "invalid_grant", text)
                }
            }
        }
    }

    /// Trades an authorization code for the first tokens. Somebody who has only seen the code can
    /// neither use it nor spoil it.
    ///
    /// A client of OAuth 2.1 sends no `redirect_uri`, since PKCE does its job (section 10.2 of the
    /// draft). One that is sent must be right.
    fn redeem(
        &self,
        grants: &mut Grants,
        form: &Parameters,
        now: Timestamp,
    ) -> Result<Response, Refusal> {
        let code = required(form, "code")?;
        let verifier = required(form, "code_verifier")?;
        let found = grants.find(&self.url, Secret::Code, code, now);
        let (grant, _) = found.ok_or(Refusal::Invalid)?;
        let is_its_redirect = |text| Url::parse(text).as_ref() == Ok(&grant.redirect);
        if !grant.is_proved_by(verifier) || !form.all("redirect_uri").all(is_its_redirect) {
            return Err(Refusal::Invalid);
        }
        if grant.is_redeemed() {
            let (id, secret) = (grant.id.clone(), "authorization code");
            return Err(Refusal::Replayed { id, secret });
        }
        grant.renew(now);
        Ok(self.current_tokens(grant, now))
    }

    /// Trades a refresh token for new tokens. One that has just been replaced gets the current ones.
    /// A `scope` is ignored, since some clients ask for more than they were granted.
    fn refresh(
        &self,
        grants: &mut Grants,
        form: &Parameters,
        now: Timestamp,
    ) -> Result<Response, Refusal> {
        let token = required(form, "refresh_token")?;
        let found = grants.find(&self.url, Secret::RefreshToken, token, now);
        let (grant, generation) = found.ok_or(Refusal::Invalid)?;
        if generation == grant.generation() {
            grant.renew(now);
        } else if !grant.is_in_grace(generation, now) {
            let (id, secret) = (grant.id.clone(), "refresh token");
            return Err(Refusal::Replayed { id, secret });
        }
        Ok(self.current_tokens(grant, now))
    }

    fn current_tokens(&self, grant: &Grant, now: Timestamp) -> Response {
        let expires = grant.access_expires();
        let tokens = json!({
            "access_token": grant.secret(&self.url, Secret::AccessToken, expires.0),
            "token_type": "Bearer",
            "expires_in": expires.since(now).as_secs(),
            "refresh_token": grant.secret(&self.url, Secret::RefreshToken, grant.generation()),
            "scope": scope_of(grant.access.min(self.max_access)),
        });
        Response::json(200, &tokens).with("pragma", "no-cache")
    }
}

fn required<'a>(form: &'a Parameters, name: &'static str) -> Result<&'a str, Refusal> {
    form.one(name).ok_or(Refusal::Malformed(name))
}
