//! ureq's agents, and what their errors say about whether a request has left.
//!
//! An I/O error looks the same before and after the first byte. So the resolver and the connector
//! are wrapped, and only an error from inside them counts as "nothing was sent".

use super::Certificates;
use crate::dav::{Failure, Method};
use std::cell::Cell;
use std::io::ErrorKind;
use std::net::SocketAddr;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;
use ureq::config::{Config, ConfigBuilder};
use ureq::http::Uri;
use ureq::tls::{RootCerts, TlsConfig};
use ureq::typestate::AgentScope;
use ureq::unversioned::resolver::{DefaultResolver, ResolvedSocketAddrs, Resolver};
use ureq::unversioned::transport::{
    ConnectionDetails, Connector, DefaultConnector, NextTimeout, Transport,
};
use ureq::{Agent, Error, Proxy};

/// The number of idle connections to keep, which is the number of requests that the engine has in
/// flight at most.
const POOL_SIZE: usize = 6;

thread_local! {
    /// Whether this thread has opened a connection. ureq connects on the thread that sends.
    static HAS_CONNECTED: Cell<bool> = const { Cell::new(false) };
}

/// The two agents for one server: one that reuses connections, and one that does not.
pub struct Agents {
    /// Makes an agent that keeps the given number of idle connections.
    make: Box<dyn Fn(usize) -> Agent + Send + Sync>,
    pooled: Mutex<Agent>,
    fresh: Agent,
}

impl Agents {
    /// `timeout` is for a whole request, and half of it for connecting.
    pub fn new(certificates: Certificates, proxy: Option<&Proxy>, timeout: Duration) -> Self {
        let tls = tls_config(certificates);
        // A connector loads the trust store at its first TLS connection, so the agents share one.
        let connector = Connecting(Arc::new(DefaultConnector::new()));
        let proxy = proxy.cloned();
        let agent = move |idle_connections| {
            let config = usual_config(tls.clone(), proxy.clone(), timeout)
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

    /// The agent for a request. A write gets a new connection, because a server may close an idle
    /// one just as a request arrives, and only a read can then be sent again.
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

    /// The agent that opens a connection for each request.
    pub fn with_new_connections(&self) -> &Agent {
        &self.fresh
    }

    /// Closes the idle connections. After a change of network they are all as dead as the one that
    /// has just failed.
    pub fn drop_pool(&self) {
        *self.pooled.lock().unwrap_or_else(PoisonError::into_inner) = (self.make)(POOL_SIZE);
    }
}

/// An agent that keeps no connection. Without a proxy, it connects only to these `addresses`.
pub fn agent_for_one_request(
    certificates: Certificates,
    proxy: Option<Proxy>,
    timeout: Duration,
    addresses: Vec<SocketAddr>,
) -> Agent {
    /// How long it may take to connect, however long the reply may take.
    const TIME_TO_CONNECT: Duration = Duration::from_secs(15);
    let has_proxy = proxy.is_some();
    let config = usual_config(tls_config(certificates), proxy, timeout)
        .timeout_connect(Some(TIME_TO_CONNECT))
        .max_idle_connections(0)
        .build();
    let connector = Connecting(Arc::new(DefaultConnector::new()));
    if has_proxy {
        // The only name that is resolved then is the proxy's.
        Agent::with_parts(config, connector, Resolving(DefaultResolver::default()))
    } else {
        Agent::with_parts(config, connector, Resolving(Known(addresses)))
    }
}

fn tls_config(certificates: Certificates) -> TlsConfig {
    #[expect(
        deprecated,
        reason = "ring has no post-quantum key exchange, but is the lighter build"
    )]
    let provider = rustls::crypto::ring::default_provider();
    TlsConfig::builder()
        .unversioned_rustls_crypto_provider(Arc::new(provider))
        .root_certs(RootCerts::PlatformVerifier)
        .disable_verification(certificates == Certificates::Any)
        .build()
}

/// The settings of every agent. `timeout` is for a whole request, and half of it for connecting.
fn usual_config(
    tls: TlsConfig,
    proxy: Option<Proxy>,
    timeout: Duration,
) -> ConfigBuilder<AgentScope> {
    Agent::config_builder()
        .allow_non_standard_methods(true)
        .http_status_as_error(false)
        .max_redirects(0)
        .proxy(proxy)
        .tls_config(tls)
        .user_agent(concat!("caldav-mcp/", env!("CARGO_PKG_VERSION")))
        .timeout_global(Some(timeout))
        .timeout_connect(Some(timeout / 2))
}

/// Whether this thread has opened a connection since it last asked.
pub fn has_connected() -> bool {
    HAS_CONNECTED.take()
}

/// What an error of ureq means for the request.
pub fn failure(error: Error) -> Failure {
    match error {
        Error::Other(cause) => cause
            .downcast_ref()
            .map_or(Failure::Interrupted, |NothingSent(failure)| *failure),
        Error::Timeout(_) => Failure::Timeout,
        _ => Failure::Interrupted,
    }
}

/// Carries a failure from the resolver or the connector through ureq.
#[derive(Debug, thiserror::Error)]
#[error("nothing was sent: {0:?}")]
struct NothingSent(Failure);

fn nothing_sent(failure: Failure) -> Error {
    Error::Other(Box::new(NothingSent(failure)))
}

/// A resolver that marks its errors as [`NothingSent`].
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

/// A resolver that gives the addresses which were looked up beforehand.
#[derive(Debug)]
struct Known(Vec<SocketAddr>);

impl Resolver for Known {
    fn resolve(&self, _: &Uri, _: &Config, _: NextTimeout) -> Result<ResolvedSocketAddrs, Error> {
        /// How many addresses ureq has room for.
        const MAX_ADDRESSES: usize = 16;
        let mut resolved = self.empty();
        for &address in self.0.iter().take(MAX_ADDRESSES) {
            resolved.push(address);
        }
        if resolved.is_empty() {
            return Err(Error::HostNotFound);
        }
        Ok(resolved)
    }
}

/// A connector that marks its errors as [`NothingSent`].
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

/// Tells why a connection could not be opened.
fn connection_failure(error: &Error, details: &ConnectionDetails<'_>) -> Failure {
    let io_error = match error {
        // This comes from setting up, when the system has no trust store.
        Error::Rustls(_) => return Failure::Certificate,
        Error::Tls(_) => return Failure::Tls,
        Error::Io(io_error) => Some(io_error),
        _ => None,
    };
    let handshake_error = io_error.and_then(|error| error.get_ref()?.downcast_ref());
    let was_hung_up_on = io_error.is_some_and(|error| {
        matches!(
            error.kind(),
            ErrorKind::UnexpectedEof | ErrorKind::ConnectionReset
        )
    });
    match handshake_error {
        Some(rustls::Error::InvalidCertificate(_)) => Failure::Certificate,
        Some(_) => Failure::Tls,
        None if details.config.proxy().is_some() => Failure::Proxy,
        None if details.needs_tls() && was_hung_up_on => Failure::Tls,
        None => Failure::Unreachable,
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
