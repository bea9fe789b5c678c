//! The OAuth issuer in memory, with its owner and a client.

use super::HttpReply;
use caldav_mcp::Timestamp;
use caldav_mcp::oauth::{
    Access, Authorization, Endpoint, Grants, Issuer, PublicUrl, Redirects, Request, Response,
};
use serde_json::Value;
use std::time::Duration;
use url::{Url, form_urlencoded};

pub const BASE: &str = "https://calendar.example.test";
pub const CALLBACK: &str = "http://127.0.0.1:4000/callback";
/// The one redirect address that the owner has added.
pub const ADDED: &str = "https://app.example.test/done?from=calendar";
/// The PKCE example of RFC 7636, appendix B.
pub const VERIFIER: &str = "dBjftJeZ4CVP-mB92K27uhbUJU1p1r_wW1gFWFOEjXk";
pub const CHALLENGE: &str = "E9Melhoa2OwvFrEMTJguCHaoeK1t8URWbuGJSstw-cM";

/// Names and values, for a query or a form.
pub type Fields<'a> = &'a [(&'a str, &'a str)];

/// Encodes `usual`, with `changes` in place of the fields of the same name.
pub fn form(usual: Fields, changes: Fields) -> String {
    let is_kept = |(name, _): &&(&str, &str)| changes.iter().all(|(other, _)| other != name);
    form_urlencoded::Serializer::new(String::new())
        .extend_pairs(usual.iter().filter(is_kept).chain(changes))
        .finish()
}

/// The query of a good authorization request, with these changes.
pub fn authorization_query(changes: Fields) -> String {
    let usual = [
        ("response_type", "code"),
        ("client_id", "caldav-mcp"),
        ("redirect_uri", CALLBACK),
        ("code_challenge", CHALLENGE),
        ("code_challenge_method", "S256"),
        ("state", "xyz"),
    ];
    form(&usual, changes)
}

/// The form that redeems an authorization code, with these changes.
pub fn redemption(code: &str, changes: Fields) -> String {
    let usual = [
        ("grant_type", "authorization_code"),
        ("code", code),
        ("code_verifier", VERIFIER),
        ("redirect_uri", CALLBACK),
    ];
    form(&usual, changes)
}

/// The value of a parameter in the query of an address.
pub fn parameter(address: &str, name: &str) -> Option<String> {
    let url = Url::parse(address).unwrap();
    let found = url.query_pairs().find(|(other, _)| other == name);
    found.map(|(_, value)| value.into())
}

/// What the token endpoint gives.
#[derive(Clone, Debug, PartialEq)]
pub struct Tokens {
    pub access: String,
    pub refresh: String,
    pub scope: String,
    pub expires_in: u64,
}

impl Tokens {
    /// Reads a reply of the token endpoint. The error is its OAuth error code.
    pub fn from(reply: &HttpReply) -> Result<Self, String> {
        let body: Value = serde_json::from_str(&reply.body).unwrap();
        let text = |name: &str| body[name].as_str().unwrap().to_owned();
        assert_eq!(reply.header("cache-control"), Some("no-store"));
        if reply.status != 200 {
            return Err(text("error"));
        }
        Ok(Self {
            access: text("access_token"),
            refresh: text("refresh_token"),
            scope: text("scope"),
            expires_in: body["expires_in"].as_u64().unwrap(),
        })
    }
}

/// An issuer with its stored grants, a clock and a counter for randomness.
pub struct Site {
    pub grants: Grants,
    pub now: Timestamp,
    /// How long the latest response was to be held back.
    pub delay: Duration,
    url: PublicUrl,
    issuer: Issuer,
    draws: u64,
}

impl Default for Site {
    fn default() -> Self {
        Self::at(BASE, Access::ReadWrite)
    }
}

impl Site {
    fn at(base: &str, max_access: Access) -> Self {
        let url = PublicUrl::parse(base).unwrap();
        let redirects = Redirects::new(&[ADDED], "CALDAV_HTTP_REDIRECTS".into()).unwrap();
        Self {
            grants: Grants::default(),
            now: Timestamp(1_798_801_200_000),
            delay: Duration::ZERO,
            issuer: Issuer::new(url.clone(), redirects, max_access),
            url,
            draws: 0,
        }
    }

    /// Starts again from what is stored, with these settings.
    pub fn restart(&mut self, base: &str, max_access: Access) {
        *self = Self {
            grants: Grants::decode(self.grants.encode().as_bytes()).unwrap(),
            now: self.now,
            draws: self.draws,
            ..Self::at(base, max_access)
        };
    }

    pub fn wait(&mut self, time: Duration) {
        self.now = self.now + time;
    }

    /// Bytes that differ from all earlier ones, also in their lowest five bits.
    fn random<const COUNT: usize>(&mut self) -> [u8; COUNT] {
        self.draws += 1;
        std::array::from_fn(|index| (self.draws >> (index % 8 * 5)) as u8)
    }

    pub fn pair(&mut self, access: Access) -> String {
        let random = self.random();
        self.grants.pair(&self.url, access, self.now, random)
    }

    fn reply(&mut self, response: Response) -> HttpReply {
        self.delay = response.delay;
        let mut reply = HttpReply::default();
        reply.add(response.into());
        reply
    }

    /// Sends a request to a path with its query.
    pub fn send(&mut self, method: &str, target: &str, body: impl Into<Vec<u8>>) -> HttpReply {
        let (path, query) = target.split_once('?').unwrap_or((target, ""));
        let request = Request {
            endpoint: Endpoint::at(path).unwrap(),
            method: method.to_owned(),
            query: query.to_owned(),
            body: body.into(),
        };
        let random = self.random();
        let response = self
            .issuer
            .handle(&mut self.grants, &request, self.now, random);
        self.reply(response)
    }

    /// Submits the consent page of a request with these changes.
    pub fn submit(&mut self, pairing_code: &str, changes: Fields) -> HttpReply {
        let target = format!("/authorize?{}", authorization_query(changes));
        self.send(
            "POST",
            &target,
            form(&[("pairing_code", pairing_code)], &[]),
        )
    }

    /// The authorization code that the consent page gives for a pairing code, if any.
    pub fn approve(&mut self, pairing_code: &str, changes: Fields) -> Option<String> {
        parameter(
            self.submit(pairing_code, changes).header("location")?,
            "code",
        )
    }

    pub fn redeem(&mut self, code: &str, changes: Fields) -> Result<Tokens, String> {
        Tokens::from(&self.send("POST", "/token", redemption(code, changes)))
    }

    pub fn refresh(&mut self, token: &str) -> Result<Tokens, String> {
        let fields = [("grant_type", "refresh_token"), ("refresh_token", token)];
        Tokens::from(&self.send("POST", "/token", form(&fields, &[])))
    }

    /// Shows a token, or none, at the MCP endpoint.
    pub fn show(&mut self, token: Option<&str>) -> Result<Authorization, HttpReply> {
        self.delay = Duration::ZERO;
        let outcome = self.issuer.authenticate(&mut self.grants, token, self.now);
        outcome.map_err(|refusal| self.reply(refusal))
    }

    /// What an access token allows, if it is accepted.
    pub fn access(&mut self, token: &str) -> Option<Access> {
        Some(self.show(Some(token)).ok()?.access)
    }

    /// Pairs, and gives the authorization code.
    pub fn code(&mut self, access: Access) -> String {
        let pairing_code = self.pair(access);
        self.approve(&pairing_code, &[]).unwrap()
    }

    /// Goes all the way from a pairing code to tokens.
    pub fn sign_in(&mut self, access: Access) -> Tokens {
        let code = self.code(access);
        self.redeem(&code, &[]).unwrap()
    }
}
