//! The authorization endpoint, where the owner gives a client access.
//!
//! A GET shows the consent page, which posts the pairing code to the same address. So the request
//! is checked anew from its query each time, and nothing is kept in between.
//!
//! A browser is redirected only after a right pairing code. An error goes back to the client by a
//! link, so that nobody can use this server as a redirector (RFC 9700, section 4.11.2).

use super::grant::{Grant, Secret};
use super::http::{Parameters, Request, Response};
use super::issuer::{CLIENT_ID, Issuer};
use super::page::{self, Consent};
use super::{Access, Grants};
use crate::machine::Timestamp;
use base64::{Engine, prelude::BASE64_URL_SAFE_NO_PAD};
use url::Url;

/// The longest redirect address with its `state` and `iss`, as it is encoded. It goes into the
/// header `Location`, and nginx by default has 4 KiB for all headers of a response.
const MAX_RETURN_BYTES: usize = 3_072;
/// The parameters that an answer adds to the redirect address.
const ANSWER_PARAMETERS: [&str; 4] = ["code", "error", "iss", "state"];

/// What is wrong with a request: the error's code in OAuth, and a sentence for a person.
type Fault = (&'static str, &'static str);

impl Issuer {
    pub(super) fn authorize(
        &mut self,
        grants: &mut Grants,
        request: &Request,
        now: Timestamp,
        random: [u8; 32],
    ) -> Response {
        let query = Parameters::parse(request.query.as_bytes());
        let redirect = match self.redirect_of(&query) {
            Ok(redirect) => redirect,
            Err(text) => return page::refusal(&text, None),
        };
        let mut way_back = redirect.clone();
        way_back
            .query_pairs_mut()
            .extend_pairs(query.one("state").map(|state| ("state", state)))
            .append_pair("iss", &self.url.issuer());
        if way_back.as_str().len() > MAX_RETURN_BYTES {
            let text = format!(
                "The app's redirect_uri and state are too long. Encoded, the address that leads \
                 back to it must be within the limit of {MAX_RETURN_BYTES} bytes."
            );
            return page::refusal(&text, None);
        }
        let reply = |name, value: &str| {
            let mut url = way_back.clone();
            url.query_pairs_mut().append_pair(name, value);
            url
        };
        let challenge = match self.challenge_of(&query) {
            Ok(challenge) => challenge,
            Err((code, text)) => return page::refusal(text, Some(&reply("error", code))),
        };
        let consent = Consent {
            server: self.url.authority(),
            access: requested_access(&query).min(self.max_access),
            cancel: reply("error", "access_denied"),
        };
        if request.method != "POST" {
            return consent.ask();
        }

        let form = Parameters::parse(&request.body);
        let typed = form.one("pairing_code").unwrap_or_default();
        let Some(paired) = grants.take_pairing(&self.url, typed, now) else {
            return consent.ask_again().after(self.throttle.count(now));
        };
        let access = paired.min(consent.access);
        let grant = Grant::new(&self.url, access, redirect, challenge, now, random);
        let code = grant.secret(&self.url, Secret::Code, 0);
        grants.add(grant);
        page::see_other(reply("code", &code))
    }

    /// Where the answer to a request may go. The error says why there is no such place.
    fn redirect_of(&self, query: &Parameters) -> Result<Url, String> {
        let Some(address) = query.one("redirect_uri") else {
            return Err("The link is incomplete. Start the sign-in from your assistant.".into());
        };
        let Some(redirect) = self.redirects.allow(address) else {
            let advice = self.redirects.advice();
            return Err(format!("The app's redirect_uri is not allowed. {advice}"));
        };
        if query.one("client_id") != Some(CLIENT_ID) {
            return Err(format!(
                "The app's client_id is unknown. Remove this server from the app and add it \
                 again. If the app asks for a client ID, give {CLIENT_ID}."
            ));
        }
        let is_taken = |name: &&str| redirect.query_pairs().any(|(other, _)| other == *name);
        if let Some(name) = ANSWER_PARAMETERS.into_iter().find(is_taken) {
            return Err(format!(
                "The app's redirect_uri has the parameter {name}, which OAuth needs for its \
                 answer. The app must leave it out."
            ));
        }
        Ok(redirect)
    }

    /// Checks the rest of a request, and gives its PKCE challenge. Unknown parameters are ignored.
    fn challenge_of<'a>(&self, query: &'a Parameters) -> Result<&'a str, Fault> {
        if query.all("state").count() > 1 || query.all("scope").count() > 1 {
            return Err(("invalid_request", "The app has sent a parameter twice."));
        }
        if query.one("response_type") != Some("code") {
            let text = "The app must ask for the response_type code.";
            return Err(("unsupported_response_type", text));
        }
        if !query.all("resource").all(|one| self.url.is_resource(one)) {
            let text = "The app asks for access to another server. Give it exactly the address \
                that caldav-mcp pair shows.";
            return Err(("invalid_target", text));
        }
        let is_digest = |text: &&str| {
            let bytes = BASE64_URL_SAFE_NO_PAD.decode(text);
            bytes.is_ok_and(|bytes| bytes.len() == 32)
        };
        let challenge = query.one("code_challenge").filter(is_digest);
        match (challenge, query.one("code_challenge_method")) {
            (Some(challenge), Some("S256")) => Ok(challenge),
            _ => Err(("invalid_request", "The app must use PKCE with S256.")),
        }
    }
}

/// The access that a client asks for. Unless it asks only to read, the pairing code decides.
fn requested_access(query: &Parameters) -> Access {
    let scope = query.one("scope").unwrap_or_default();
    let has = |wanted| scope.split(' ').any(|word| word == wanted);
    if has("read") && !has("write") {
        Access::Read
    } else {
        Access::ReadWrite
    }
}
