//! Drives the OAuth issuer: gives it the stored grants, the time and randomness.

use crate::config::{Config, ConfigError, Values};
use crate::io::grant_store::GrantStore;
use crate::io::system_clock::wall_clock;
use crate::io::{Fatal, Settings, random_bytes, terminal};
use crate::mcp::{Access, Authorization, ResponsePart};
use crate::message::message;
use crate::oauth::{Issuer, PublicUrl, Redirects, Request, Response};
use crate::setting::Setting;
use async_io::Timer;
use smol::lock::Mutex;
use std::sync::Arc;

/// Reads the server's public address. If there is one, OAuth is on.
pub fn public_url(values: &Values) -> Result<Option<PublicUrl>, Fatal> {
    let Some(text) = values.text(Setting::HttpUrl) else {
        return Ok(None);
    };
    PublicUrl::parse(text).map(Some).ok_or_else(|| {
        Fatal::within(values)(ConfigError::about(
            Setting::HttpUrl,
            "must be this server's public address without a path, such as \
             https://calendar.example.com. Only on loopback may it begin with http://.",
        ))
    })
}

/// Reads the redirect addresses that the owner adds to the built-in ones.
pub fn redirects(values: &Values) -> Result<Redirects, Fatal> {
    let setting = Setting::HttpRedirects;
    let name = values.naming().name_of(setting).to_string();
    Redirects::new(&values.items(setting), name).map_err(|number| {
        let fault = message!(
            format!("Item {number} of "),
            setting,
            " is not a whole https address. List addresses such as \
             https://app.example.com/callback, with commas between them and without a wildcard, \
             login or fragment."
        );
        Fatal::within(values)(ConfigError::new(setting, fault))
    })
}

/// The most that any grant allows. A model may confirm its own changes, so it may make only those
/// that can be undone.
pub fn max_access(config: &Config) -> Access {
    if config.history && !config.read_only {
        Access::ReadWrite
    } else {
        Access::Read
    }
}

/// OAuth for one running server. It works on one request at a time, and on another thread, so that
/// neither the disk nor a flood of requests holds up the loop.
pub struct SignIn(Arc<Mutex<Worker>>);

struct Worker {
    issuer: Issuer,
    store: GrantStore,
    /// The latest fault that was logged. It is not repeated, since a stranger could fill the log.
    logged: String,
}

impl SignIn {
    /// Checks the settings, and that the grants can be read.
    pub fn new(settings: &Settings, url: PublicUrl) -> Result<Self, Fatal> {
        let redirects = redirects(&settings.global)?;
        let store = GrantStore::of(settings)?;
        store.print_warnings();
        store.open()?;
        Ok(Self(Arc::new(Mutex::new(Worker {
            issuer: Issuer::new(url, redirects, max_access(&settings.config)),
            store,
            logged: String::new(),
        }))))
    }

    /// Answers a request to one of the OAuth endpoints.
    pub async fn answer(&self, request: Request) -> ResponsePart {
        let outcome = self.in_turn(move |worker| worker.answer(&request)).await;
        when_due(outcome.unwrap_or_else(unavailable)).await
    }

    /// Finds the grant behind a bearer token. The error is the response that refuses the request.
    pub async fn authenticate(&self, token: Option<String>) -> Result<Authorization, ResponsePart> {
        let check = move |worker: &mut Worker| worker.authenticate(token.as_deref());
        match self.in_turn(check).await {
            Some(Ok(authorization)) => Ok(authorization),
            Some(Err(refusal)) => Err(when_due(refusal).await),
            None => Err(unavailable().into()),
        }
    }

    /// Does a job after those before it. If it fails, the reason goes to the log.
    async fn in_turn<T: Send + 'static>(
        &self,
        job: impl FnOnce(&mut Worker) -> Result<T, Fatal> + Send + 'static,
    ) -> Option<T> {
        let mut worker = self.0.lock_arc().await;
        smol::unblock(move || job(&mut worker).map_err(|fault| worker.log(fault)).ok()).await
    }
}

impl Worker {
    fn answer(&mut self, request: &Request) -> Result<Response, Fatal> {
        let mut open = self.store.open()?;
        let response = self
            .issuer
            .handle(&mut open.grants, request, wall_clock(), random_bytes()?);
        open.save()?;
        if let Some(warning) = &response.warning {
            terminal::warn(warning);
        }
        Ok(response)
    }

    fn authenticate(
        &mut self,
        token: Option<&str>,
    ) -> Result<Result<Authorization, Response>, Fatal> {
        let mut open = self.store.open()?;
        let outcome = self
            .issuer
            .authenticate(&mut open.grants, token, wall_clock());
        // Only the time of the last use has changed, so a full disk need not fail the request.
        if let Err(fault) = open.save() {
            self.log(fault);
        }
        Ok(outcome)
    }

    fn log(&mut self, Fatal(fault): Fatal) {
        if fault != self.logged {
            terminal::warn(&fault);
            self.logged = fault;
        }
    }
}

/// The response while the grants cannot be read or saved. After a 401, a client would throw away
/// tokens that are still good.
fn unavailable() -> Response {
    let text = "The server cannot read or save its grants. Its log says why.";
    Response::error(503, "temporarily_unavailable", text)
}

/// Holds a response back for as long as the issuer has asked.
async fn when_due(response: Response) -> ResponsePart {
    if !response.delay.is_zero() {
        Timer::after(response.delay).await;
    }
    response.into()
}
