//! The I/O that both examples need: the settings, a clock, randomness and an HTTP client.

use base64::{Engine, prelude::BASE64_STANDARD};
use caldav_mcp::{Config, Failure, Request, Response, Timestamp};
use std::error::Error;
use std::time::{Duration, SystemTime};

/// The engine expects the outcome of each request within this time.
const TIMEOUT: Duration = Duration::from_secs(30);
/// The engine expects a larger reply to be reported as [`Failure::TooLarge`].
const MAX_REPLY_BYTES: u64 = 128 << 20;

/// Reads the few `CALDAV_` variables that these examples support.
pub fn config() -> Result<Config, Box<dyn Error>> {
    let config = Config::from_variables(|name| match name {
        "CALDAV_URL" | "CALDAV_USERNAME" | "CALDAV_PASSWORD" | "CALDAV_TIMEZONE"
        | "CALDAV_CALENDARS" | "CALDAV_READ_ONLY" => std::env::var(name).ok(),
        _ => None,
    })?;
    Ok(config)
}

/// The engine has no clock, so it is told the time with each input.
pub fn now() -> Timestamp {
    let elapsed = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default();
    Timestamp(elapsed.as_millis() as i64)
}

/// The engine has no randomness either. It makes its UIDs and tokens from this seed.
pub fn seed() -> Result<[u8; 32], getrandom::Error> {
    let mut seed = [0; 32];
    getrandom::fill(&mut seed)?;
    Ok(seed)
}

/// Sends the engine's requests. It holds the password, which the engine does not keep.
#[derive(Clone)]
pub struct HttpClient {
    agent: ureq::Agent,
    config: Config,
    authorization: String,
}

impl HttpClient {
    pub fn new(config: &Config) -> Result<Self, Box<dyn Error>> {
        let variable = |name| {
            std::env::var(name).map_err(|_| "Set CALDAV_URL, CALDAV_USERNAME and CALDAV_PASSWORD.")
        };
        let login = variable("CALDAV_USERNAME")? + ":" + &variable("CALDAV_PASSWORD")?;
        // This package builds ureq without choosing the cryptography for TLS.
        #[expect(deprecated, reason = "ring has no post-quantum key exchange")]
        let provider = rustls::crypto::ring::default_provider();
        // This fails only if a provider is installed already.
        _ = provider.install_default();
        let settings = ureq::Agent::config_builder()
            // CalDAV has methods of its own, such as PROPFIND.
            .allow_non_standard_methods(true)
            // The engine reads every status itself, and decides which redirects to follow.
            .http_status_as_error(false)
            .max_redirects(0)
            .timeout_global(Some(TIMEOUT))
            // A new connection for each request is slower, but cannot have gone stale.
            .max_idle_connections(0)
            .build();
        Ok(Self {
            agent: settings.into(),
            config: config.clone(),
            authorization: format!("Basic {}", BASE64_STANDARD.encode(login)),
        })
    }

    /// Sends a request once, and waits for the whole reply.
    pub fn send(&self, request: Request) -> Result<Response, Failure> {
        if !self.config.may_send_credentials_to(&request.url) {
            return Err(Failure::NotSent);
        }
        let mut builder = ureq::http::Request::builder()
            .method(request.method.as_str())
            .uri(&request.url)
            .header("Authorization", &self.authorization);
        for (name, value) in &request.headers {
            builder = builder.header(name, value);
        }
        let request = builder.body(request.body).map_err(|_| Failure::NotSent)?;
        let mut reply = self.agent.run(request).map_err(failure)?;

        let mut response = Response::new(reply.status().as_u16());
        for name in Response::HEADERS {
            for value in reply.headers().get_all(*name) {
                response = response.with_header(name, String::from_utf8_lossy(value.as_bytes()));
            }
        }
        let body = reply.body_mut().with_config().limit(MAX_REPLY_BYTES);
        Ok(response.with_body(body.read_to_vec().map_err(failure)?))
    }
}

/// Tells the engine why a request failed. When in doubt, choose `Interrupted`: the engine then
/// checks whether a write has arrived after all.
fn failure(error: ureq::Error) -> Failure {
    match error {
        ureq::Error::HostNotFound => Failure::UnknownHost,
        ureq::Error::Io(error) if error.kind() == std::io::ErrorKind::ConnectionRefused => {
            Failure::Unreachable
        }
        ureq::Error::Timeout(_) => Failure::Timeout,
        ureq::Error::BodyExceedsLimit(_) => Failure::TooLarge,
        _ => Failure::Interrupted,
    }
}
