//! Sends the engine's requests with ureq, and adds the credentials.

mod anonymous;
mod auth;
mod connection;
mod endpoint;
mod feed;
mod proxy;
mod redact;
mod session;

pub use anonymous::AnonymousClient;
pub use auth::Credentials;
pub use endpoint::{Certificates, Endpoint};
pub use feed::FeedClient;
pub use proxy::proxy_for;

use crate::dav::origin::may_receive_credentials;
use crate::dav::{Failure, Request, Response};
use auth::Authenticator;
use connection::{Agents, failure, has_connected};
use redact::Redactor;
use session::{Session, SessionKeeper};
use std::io::Read;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, Instant};
use ureq::http::{self, StatusCode, header};
use ureq::{Agent, AsSendBody, Body};
use url::Url;

const MAX_BODY: u64 = 128 << 20;

/// Sends one account's requests. Threads may share it, and nothing is set up before the first one.
pub struct Client {
    endpoint: Endpoint,
    timeout: Duration,
    authenticator: Authenticator,
    sessions: SessionKeeper,
    /// The agents that check certificates.
    verifying: OnceLock<Agents>,
    /// The agents that accept any certificate, which only the configured origin may get.
    trusting: OnceLock<Agents>,
    /// How many replies have come, which tells whether the server is alive.
    replies: AtomicU64,
}

impl Client {
    /// `timeout` covers a whole request, from resolving the host to the last byte, including any
    /// second attempt that Digest authentication needs.
    pub fn new(endpoint: Endpoint, timeout: Duration) -> Self {
        let authenticator = Authenticator::new(endpoint.credentials.clone());
        Self {
            endpoint,
            timeout,
            authenticator,
            sessions: SessionKeeper::default(),
            verifying: OnceLock::new(),
            trusting: OnceLock::new(),
            replies: AtomicU64::new(0),
        }
    }

    /// Sends a request with the credentials, unless it is for an origin that must not get them.
    pub fn send(&self, request: &Request) -> Result<Response, Failure> {
        let url = Url::parse(&request.url).map_err(|_| Failure::NotSent)?;
        if !may_receive_credentials(&self.endpoint.url, &url) {
            return Err(Failure::NotSent);
        }
        let agents = self.agents(&url);
        let replies_before = self.replies.load(Ordering::Relaxed);
        let outcome = self.exchange(&agents.for_method(request.method), request, &url);
        let was_pooled = !has_connected();
        match outcome {
            Ok(_) => _ = self.replies.fetch_add(1, Ordering::Relaxed),
            Err(Failure::Interrupted) => agents.drop_pool(),
            Err(Failure::Timeout) if was_pooled => {
                agents.drop_pool();
                // If nothing else has come back either, the connections may be dead rather than
                // the server slow. The engine tries an interrupted read again.
                if self.replies.load(Ordering::Relaxed) == replies_before {
                    return Err(Failure::Interrupted);
                }
            }
            Err(_) => {}
        }
        outcome
    }

    /// Sends a request, and again if the server refuses the way in which it was authorized.
    fn exchange(&self, agent: &Agent, request: &Request, url: &Url) -> Result<Response, Failure> {
        let deadline = Instant::now() + self.timeout;
        let mut attempts = self.authenticator.attempts(request.method, url);
        let may_use_session = self.may_use_session(request, url);
        let mut time_left = None;
        loop {
            let session = self.sessions.for_reading(url).filter(|_| may_use_session);
            let authorization = attempts.authorization()?;
            let reply = transmit(
                agent,
                request,
                url,
                &authorization,
                session.as_deref(),
                time_left,
            )?;
            let (status, headers) = (reply.status(), reply.headers());
            if may_use_session && session.is_none() {
                self.sessions.note_login(url, status, headers);
            }
            let is_session_refused =
                session.is_some() && self.sessions.must_repeat(status, headers);
            // A 401 says that the server did not act, so even a write may go again.
            if is_session_refused
                || (status == StatusCode::UNAUTHORIZED && attempts.accept_challenge(headers))
            {
                time_left = Some(deadline.saturating_duration_since(Instant::now()));
                continue;
            }
            let cookies = session.iter().flat_map(|session| session.secrets());
            let redactor = Redactor::new(&self.endpoint, &authorization, cookies);
            return Ok(redactor.clean(receive(request, reply)?));
        }
    }

    /// Whether a request may begin a session or be sent in one. A write never is, so that nothing
    /// about cookies can refuse or repeat it.
    fn may_use_session(&self, request: &Request, url: &Url) -> bool {
        !request.method.is_write()
            && matches!(self.endpoint.credentials, Credentials::Password { .. })
            && url.origin() == self.endpoint.url.origin()
    }

    /// The agents for a URL. Another origin than the configured one is always verified.
    fn agents(&self, url: &Url) -> &Agents {
        let endpoint = &self.endpoint;
        let (agents, certificates) = match endpoint.certificates {
            Certificates::Any if url.origin() == endpoint.url.origin() => {
                (&self.trusting, Certificates::Any)
            }
            _ => (&self.verifying, Certificates::Trusted),
        };
        agents.get_or_init(|| Agents::new(certificates, endpoint.proxy.as_ref(), self.timeout))
    }
}

/// Sends one attempt, and reads the head of its reply. Only a repeated attempt has a `time_left`.
fn transmit(
    agent: &Agent,
    request: &Request,
    url: &Url,
    authorization: &str,
    session: Option<&Session>,
    time_left: Option<Duration>,
) -> Result<http::Response<Body>, Failure> {
    let mut head = http::Request::builder()
        .method(request.method.as_str())
        .uri(url.as_str());
    for (name, value) in &request.headers {
        head = head.header(name, value);
    }
    head = head.header(header::AUTHORIZATION, authorization);
    if let Some(session) = session {
        head = head.header(header::COOKIE, session.header());
    }
    if request.body.is_empty() {
        run(agent, head.body(()), time_left)
    } else {
        run(agent, head.body(request.body.as_slice()), time_left)
    }
}

fn run(
    agent: &Agent,
    request: http::Result<http::Request<impl AsSendBody>>,
    time_left: Option<Duration>,
) -> Result<http::Response<Body>, Failure> {
    let mut request = request.map_err(|_| Failure::NotSent)?;
    // Only a repeated attempt gets settings of its own. With them, ureq would not keep the trust
    // store that a first attempt loads.
    if time_left.is_some() {
        request = agent
            .configure_request(request)
            .timeout_global(time_left)
            .build();
    }
    agent.run(request).map_err(failure)
}

/// Reads a reply into what the engine gets: the status, the headers that it uses, and the body.
fn receive(request: &Request, mut reply: http::Response<Body>) -> Result<Response, Failure> {
    let mut response = Response::new(reply.status().as_u16());
    for (name, value) in reply
        .headers()
        .iter()
        .filter(|(name, _)| Response::HEADERS.contains(&name.as_str()))
    {
        response = response.with_header(name.as_str(), String::from_utf8_lossy(value.as_bytes()));
    }
    // These two statuses settle a write. A 200 may be a login page's, which only its body shows.
    if request.method.is_write()
        && matches!(reply.status(), StatusCode::CREATED | StatusCode::NO_CONTENT)
    {
        return Ok(response);
    }
    // ureq's own limit is not used, since it doubles and zeroes the buffer once more before it
    // notices that the body is too large.
    let mut body = Vec::new();
    let failure = match reply
        .body_mut()
        .as_reader()
        .take(MAX_BODY + 1)
        .read_to_end(&mut body)
    {
        Ok(length) if length as u64 <= MAX_BODY => return Ok(response.with_body(body)),
        Ok(_) => Failure::TooLarge,
        Err(error) => failure(error.into()),
    };
    // A refusal stands even if its page is broken.
    if reply.status().is_success() {
        Err(failure)
    } else {
        Ok(response)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::dav::Method;
    use std::io::{BufRead, BufReader, Write};
    use std::net::{TcpListener, TcpStream};
    use std::thread;

    fn listen() -> (TcpListener, String) {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("http://{}/", listener.local_addr().unwrap());
        (listener, url)
    }

    fn client(url: &str, timeout: Duration) -> Client {
        let credentials = Credentials::Token("token".into());
        Client::new(
            Endpoint {
                url: url.parse().unwrap(),
                credentials,
                certificates: Certificates::Any,
                proxy: None,
            },
            timeout,
        )
    }

    fn exchange(
        method: Method,
        timeout: Duration,
        answer: fn(TcpStream),
    ) -> Result<Response, Failure> {
        let (listener, url) = listen();
        thread::spawn(move || {
            let (stream, _) = listener.accept().unwrap();
            BufReader::new(&stream)
                .lines()
                .find(|line| line.as_ref().unwrap().is_empty());
            answer(stream);
        });
        client(&url, timeout).send(&Request::new(method, url))
    }

    const AMPLE: Duration = Duration::from_secs(30);

    #[test]
    fn a_dripping_body_times_out() {
        let outcome = exchange(Method::Get, Duration::from_millis(600), |mut stream| {
            stream
                .write_all(b"HTTP/1.1 200 OK\r\nContent-Length: 1000\r\n\r\n")
                .unwrap();
            while stream.write_all(b"x").is_ok() {
                thread::sleep(Duration::from_millis(20));
            }
        });
        assert_eq!(outcome, Err(Failure::Timeout));
    }

    #[test]
    fn a_request_that_left_is_never_reported_as_unsent() {
        assert_eq!(
            exchange(Method::Delete, AMPLE, drop),
            Err(Failure::Interrupted)
        );
        let garbled = |mut stream: TcpStream| stream.write_all(b"not HTTP\r\n\r\n").unwrap();
        assert_eq!(
            exchange(Method::Delete, AMPLE, garbled),
            Err(Failure::Interrupted)
        );
    }

    #[test]
    fn a_short_body_fails_a_read_but_not_a_write() {
        let short = |mut stream: TcpStream| {
            stream
                .write_all(
                    b"HTTP/1.1 201 Created\r\nETag: \"1\"\r\nSet-Cookie: a=b\r\n\
                      Content-Length: 9\r\n\r\nx",
                )
                .unwrap();
        };
        assert_eq!(
            exchange(Method::Get, AMPLE, short),
            Err(Failure::Interrupted)
        );
        assert_eq!(
            exchange(Method::Delete, AMPLE, short),
            Ok(Response::new(201).with_header("etag", "\"1\""))
        );
    }

    #[test]
    fn one_dead_connection_in_the_pool_ends_them_all() {
        for is_silent in [false, true] {
            let ((listener, url), (report, waiting)) = (listen(), std::sync::mpsc::channel());
            // The first two answer together, so that both are pooled, and are dead from then on.
            let together = std::sync::Arc::new(std::sync::Barrier::new(2));
            thread::spawn(move || {
                for (number, stream) in listener.incoming().enumerate() {
                    let (mut stream, together, report) =
                        (stream.unwrap(), together.clone(), report.clone());
                    thread::spawn(move || {
                        let mut lines = BufReader::new(stream.try_clone().unwrap())
                            .lines()
                            .map_while(Result::ok);
                        lines.find(String::is_empty);
                        if number < 2 {
                            together.wait();
                        }
                        stream
                            .write_all(b"HTTP/1.1 200 OK\r\nContent-Length: 0\r\n\r\n")
                            .unwrap();
                        lines.find(String::is_empty);
                        // A silent connection stays open for as long as the channel holds it.
                        report.send(is_silent.then_some(stream))
                    });
                }
            });
            let client = client(
                &url,
                if is_silent {
                    Duration::from_secs(2)
                } else {
                    AMPLE
                },
            );
            let get = || {
                client
                    .send(&Request::new(Method::Get, &url))
                    .map(|response| response.status)
            };
            thread::scope(|scope| {
                [scope.spawn(get), scope.spawn(get)].map(|sender| sender.join().unwrap().unwrap())
            });
            assert_eq!([get(), get()], [Err(Failure::Interrupted), Ok(200)]);
            drop(waiting);
        }
    }

    #[test]
    fn another_origin_gets_no_connection() {
        let ((_own, url), (foreign, foreign_url)) = (listen(), listen());
        assert_eq!(
            client(&url, AMPLE).send(&Request::new(Method::Get, foreign_url)),
            Err(Failure::NotSent)
        );
        foreign.set_nonblocking(true).unwrap();
        assert!(foreign.accept().is_err());
    }

    #[test]
    fn only_the_configured_origin_goes_unverified() {
        let client = client("https://caldav.icloud.com/", AMPLE);
        let is_unverified = |url: &str| {
            client
                .agents(&url.parse().unwrap())
                .for_method(Method::Get)
                .config()
                .tls_config()
                .disable_verification()
        };
        assert!(
            is_unverified("https://caldav.icloud.com/1/")
                && !is_unverified("https://p1-caldav.icloud.com/1/")
        );
    }
}
