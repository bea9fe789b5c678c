//! ureq's agents, and what their errors say about whether a request has left.
//!
//! An I/O error looks the same before and after the first byte. So the resolver and the connector are wrapped,
//! and only an error from inside them counts as "nothing was sent".

use crate::dav::{Failure, Method};
use std::cell::Cell;
use std::io::ErrorKind;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;
use ureq::config::Config;
use ureq::http::Uri;
use ureq::tls::{RootCerts, TlsConfig};
use ureq::unversioned::resolver::{DefaultResolver, ResolvedSocketAddrs, Resolver};
use ureq::unversioned::transport::{
    ConnectionDetails, Connector, DefaultConnector, NextTimeout, Transport,
};
use ureq::{Agent, Error, Proxy};

/// As many as the engine has requests in flight.
const POOL_SIZE: usize = 6;

thread_local! {
    /// ureq connects on the thread that sends.
    static HAS_CONNECTED: Cell<bool> = const { Cell::new(false) };
}

pub struct Agents {
    /// With room for so many idle connections.
    make: Box<dyn Fn(usize) -> Agent + Send + Sync>,
    pooled: Mutex<Agent>,
    fresh: Agent,
}

impl Agents {
    pub fn new(verifies_certificates: bool, proxy: Option<&Proxy>, timeout: Duration) -> Self {
        #[expect(
            deprecated,
            reason = "ring has no post-quantum key exchange, but is the lighter build"
        )]
        let provider = rustls::crypto::ring::default_provider();
        let tls = TlsConfig::builder()
            .unversioned_rustls_crypto_provider(Arc::new(provider))
            .root_certs(RootCerts::PlatformVerifier)
            .disable_verification(!verifies_certificates)
            .build();
        // The connector loads the trust store at its first TLS connection. Sharing it does that once.
        let connector = Connecting(Arc::new(DefaultConnector::new()));
        let proxy = proxy.cloned();
        let agent = move |idle_connections| {
            let config = Agent::config_builder()
                .allow_non_standard_methods(true)
                .http_status_as_error(false)
                .max_redirects(0)
                .proxy(proxy.clone())
                .tls_config(tls.clone())
                .user_agent(concat!("caldav-mcp/", env!("CARGO_PKG_VERSION")))
                .timeout_global(Some(timeout))
                .timeout_connect(Some(timeout / 2))
                .max_idle_connections(idle_connections)
                .max_idle_connections_per_host(idle_connections)
                .max_idle_age(Duration::from_secs(60));
            Agent::with_parts(
                config.build(),
                connector.clone(),
                Resolving(DefaultResolver::default()),
            )
        };
        Self {
            pooled: Mutex::new(agent(POOL_SIZE)),
            fresh: agent(0),
            make: Box::new(agent),
        }
    }

    /// A server may close an idle connection just as a request arrives. A read can go again; a write cannot.
    pub fn for_method(&self, method: Method) -> Agent {
        if method.is_write() {
            self.fresh.clone()
        } else {
            self.pooled
                .lock()
                .unwrap_or_else(PoisonError::into_inner)
                .clone()
        }
    }

    /// After a change of network, every idle connection is as dead as the one that has just failed.
    pub fn drop_pool(&self) {
        *self.pooled.lock().unwrap_or_else(PoisonError::into_inner) = (self.make)(POOL_SIZE);
    }
}

/// Whether this thread has opened a connection since it last asked.
pub fn has_connected() -> bool {
    HAS_CONNECTED.take()
}

pub fn failure(error: Error) -> Failure {
    match error {
        Error::Other(cause) => cause
            .downcast_ref()
            .map_or(Failure::Interrupted, |NothingSent(failure)| *failure),
        Error::Timeout(_) => Failure::Timeout,
        _ => Failure::Interrupted,
    }
}

#[derive(Debug, thiserror::Error)]
#[error("nothing was sent: {0:?}")]
struct NothingSent(Failure);

fn nothing_sent(failure: Failure) -> Error {
    Error::Other(Box::new(NothingSent(failure)))
}

#[derive(Debug)]
struct Resolving<R>(R);

impl<R: Resolver> Resolver for Resolving<R> {
    fn resolve(
        &self,
        uri: &Uri,
        config: &Config,
        timeout: NextTimeout,
    ) -> Result<ResolvedSocketAddrs, Error> {
        self.0
            .resolve(uri, config, timeout)
            .map_err(|_| nothing_sent(Failure::UnknownHost))
    }
}

#[derive(Clone, Debug)]
struct Connecting(Arc<DefaultConnector>);

impl Connector for Connecting {
    type Out = Box<dyn Transport>;

    fn connect(
        &self,
        details: &ConnectionDetails<'_>,
        chained: Option<()>,
    ) -> Result<Option<Self::Out>, Error> {
        HAS_CONNECTED.set(true);
        self.0
            .connect(details, chained)
            .map_err(|error| nothing_sent(connection_failure(&error, details)))
    }
}

fn connection_failure(error: &Error, details: &ConnectionDetails<'_>) -> Failure {
    let (handshake, kind) = match error {
        Error::Io(error) => (
            error.get_ref().and_then(|cause| cause.downcast_ref()),
            Some(error.kind()),
        ),
        _ => (None, None),
    };
    match (error, handshake) {
        // `Error::Rustls` comes from setting up, when the system has no trust store.
        (Error::Rustls(_), _) | (_, Some(rustls::Error::InvalidCertificate(_))) => {
            Failure::Certificate
        }
        (Error::Tls(_), _) | (_, Some(_)) => Failure::Tls,
        _ if details.config.proxy().is_some() => Failure::Proxy,
        _ if details.needs_tls()
            && matches!(
                kind,
                Some(ErrorKind::UnexpectedEof | ErrorKind::ConnectionReset)
            ) =>
        {
            Failure::Tls
        }
        _ => Failure::Unreachable,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[derive(Debug)]
    struct KnowsNoHost;

    impl Resolver for KnowsNoHost {
        fn resolve(
            &self,
            _: &Uri,
            _: &Config,
            _: NextTimeout,
        ) -> Result<ResolvedSocketAddrs, Error> {
            Err(std::io::Error::other("failed to lookup address information").into())
        }
    }

    #[test]
    fn an_error_of_the_resolver_is_an_unknown_host() {
        let config = Agent::config_builder().proxy(None).build();
        let agent = Agent::with_parts(config, DefaultConnector::new(), Resolving(KnowsNoHost));
        assert_eq!(
            failure(agent.get("http://calendar.invalid/").call().unwrap_err()),
            Failure::UnknownHost
        );
    }
}
