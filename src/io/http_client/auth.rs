//! Makes the `Authorization` header: Bearer, Basic, or Digest (RFC 7616) once the server has asked
//! for that.

use crate::dav::{Failure, Method};
use base64::{Engine, prelude::BASE64_STANDARD};
use http_auth::{ChallengeParser, DigestClient, PasswordParams};
use std::sync::{Mutex, MutexGuard, PoisonError};
use ureq::http::{HeaderMap, header};
use url::{Position, Url};

/// A request may go with Basic, then with Digest, and again if the nonce went stale in between.
const MAX_ATTEMPTS: usize = 3;

/// What an account logs in with. It has no `Debug`, so that it cannot be printed.
#[derive(Clone)]
pub enum Credentials {
    Password { username: String, password: String },
    Token(String),
}

/// Authorizes the requests of one account, and remembers which scheme its server wants.
pub struct Authenticator {
    credentials: Credentials,
    /// The latest challenge, so that later requests need one round trip.
    digest: Mutex<Option<DigestClient>>,
}

impl Authenticator {
    pub fn new(credentials: Credentials) -> Self {
        Self {
            credentials,
            digest: Mutex::new(None),
        }
    }

    /// Begins the attempts of one request.
    pub fn attempts<'a>(&'a self, method: Method, url: &'a Url) -> Attempts<'a> {
        let target = &url[Position::BeforePath..Position::AfterQuery];
        Attempts {
            authenticator: self,
            method,
            target,
            count: 0,
            sent_basic: false,
            challenge: None,
        }
    }

    fn digest(&self) -> MutexGuard<'_, Option<DigestClient>> {
        self.digest.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// The attempts to get one request past the server's login.
pub struct Attempts<'a> {
    authenticator: &'a Authenticator,
    method: Method,
    /// The path and query of the request, which a Digest response covers.
    target: &'a str,
    count: usize,
    /// Whether the latest attempt used Basic.
    sent_basic: bool,
    /// The challenge that this request was given. Other requests get it only when this one is
    /// over, so that none can overtake it with a higher nonce count.
    challenge: Option<DigestClient>,
}

impl Attempts<'_> {
    /// The header for the next attempt.
    pub fn authorization(&mut self) -> Result<String, Failure> {
        self.count += 1;
        let (username, password) = match &self.authenticator.credentials {
            Credentials::Token(token) => return Ok(format!("Bearer {token}")),
            Credentials::Password { username, password } => (username, password),
        };
        let mut shared = self.authenticator.digest();
        let digest = self.challenge.as_mut().or(shared.as_mut());
        self.sent_basic = digest.is_none();
        match digest {
            Some(digest) => digest
                .respond(&PasswordParams {
                    username,
                    password,
                    uri: self.target,
                    method: self.method.as_str(),
                    body: None,
                })
                .map_err(|_| Failure::NotSent),
            None => Ok(format!(
                "Basic {}",
                BASE64_STANDARD.encode(format!("{username}:{password}"))
            )),
        }
    }

    /// Reads the headers of a 401, and says whether another attempt could succeed.
    pub fn accept_challenge(&mut self, headers: &HeaderMap) -> bool {
        let offers: Vec<_> = headers
            .get_all(header::WWW_AUTHENTICATE)
            .iter()
            .filter_map(|value| value.to_str().ok())
            .flat_map(|value| ChallengeParser::new(value).map_while(Result::ok))
            .collect();
        let Some(digest) = offers
            .iter()
            .find_map(|offer| DigestClient::try_from(offer).ok())
        else {
            return false;
        };
        let basic_was_wrong = self.sent_basic
            && offers
                .iter()
                .any(|offer| offer.scheme.eq_ignore_ascii_case("Basic"));
        // A remembered nonce may be refused without `stale`, as after a restart of the server.
        // A new nonce is refused in that way only for a wrong password.
        let digest_was_wrong = self.challenge.is_some() && !digest.stale();
        let has_password = matches!(self.authenticator.credentials, Credentials::Password { .. });
        let retries =
            has_password && !basic_was_wrong && !digest_was_wrong && self.count < MAX_ATTEMPTS;
        if retries {
            self.challenge = Some(digest);
        }
        retries
    }
}

impl Drop for Attempts<'_> {
    fn drop(&mut self) {
        if let Some(challenge) = self.challenge.take() {
            *self.authenticator.digest() = Some(challenge);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn login() -> Authenticator {
        Authenticator::new(Credentials::Password {
            username: "test".into(),
            password: "123£".into(),
        })
    }

    /// The headers that one request sends to a server that first answers with these challenges.
    fn sent(login: &Authenticator, challenges: &[&str]) -> Vec<String> {
        let url = "https://dav.example.test/a%20b/?c".parse().unwrap();
        let mut attempts = login.attempts(Method::Report, &url);
        let mut sent = vec![attempts.authorization().unwrap()];
        for challenge in challenges {
            if !attempts.accept_challenge(&HeaderMap::from_iter([(
                header::WWW_AUTHENTICATE,
                challenge.parse().unwrap(),
            )])) {
                break;
            }
            sent.push(attempts.authorization().unwrap());
        }
        sent
    }

    const FIRST: &str = r#"Digest realm="r", qop="auth", nonce="first""#;
    const SECOND: &str = r#"Digest realm="r", qop="auth", nonce="second""#;
    const STALE: &str = r#"Digest realm="r", qop="auth", nonce="renewed", stale=true"#;

    #[test]
    fn basic_is_utf8_as_in_rfc_7617() {
        assert_eq!(sent(&login(), &[]), ["Basic dGVzdDoxMjPCow=="]);
    }

    #[test]
    fn a_challenge_is_remembered_and_counted_and_renewed() {
        let login = login();
        assert!(
            sent(&login, &[FIRST])[1]
                .contains(r#"uri="/a%20b/?c", nonce="first", algorithm=MD5, nc=00000001"#)
        );
        assert!(sent(&login, &[])[0].contains(r#"nonce="first", algorithm=MD5, nc=00000002"#));
        assert!(
            sent(&login, &[SECOND, STALE])[2]
                .contains(r#"nonce="renewed", algorithm=MD5, nc=00000001"#)
        );
    }

    #[test]
    fn a_refusal_never_loops() {
        assert_eq!(sent(&login(), &[FIRST, SECOND, FIRST, SECOND]).len(), 2);
        assert_eq!(sent(&login(), &[STALE; 9]).len(), 3);
        assert_eq!(
            sent(&login(), &[&format!(r#"Basic realm="r", {FIRST}"#)]).len(),
            1
        );
        assert_eq!(
            sent(
                &Authenticator::new(Credentials::Token("t".into())),
                &[FIRST]
            ),
            ["Bearer t"]
        );
    }
}
