//! HTTP servers on loopback for the built binary to talk to.

use caldav_mcp::sim::{self, Dav};
use caldav_mcp::{Method, Request, Response};
use rustls::pki_types::{CertificateDer, PrivatePkcs8KeyDer, pem::PemObject};
use rustls::{ServerConfig, ServerConnection, StreamOwned};
use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::mpsc::{self, Receiver, Sender};
use std::sync::{Arc, Mutex};
use std::thread;

/// Self-signed, for 127.0.0.1, from 2020 to 2120. Its Ed25519 key is 32 bytes of 7.
pub const CERTIFICATE: &str = include_str!("loopback.pem");

/// `alice:secret`
pub const BASIC: &str = "Basic YWxpY2U6c2VjcmV0";

type Handler = Arc<Mutex<dyn FnMut(&Request) -> Response + Send>>;

#[derive(Clone, Default)]
struct Log {
    connections: usize,
    requests: Vec<(usize, Request)>,
}

/// A request's `url` is the path as it was on the wire.
pub struct Mock {
    pub url: String,
    log: Arc<Mutex<Log>>,
}

impl Mock {
    pub fn new(handler: impl FnMut(&Request) -> Response + Send + 'static) -> Self {
        Self::start(None, Arc::new(Mutex::new(handler)))
    }

    pub fn caldav(mut dav: Dav) -> Self {
        Self::new(move |request| respond(&mut dav, request))
    }

    /// The receiver hears of each write as it arrives, and the sender lets it be answered.
    pub fn holding_writes() -> (Self, Receiver<()>, Sender<()>) {
        let ((arrival, arrived), (release, released)) = (mpsc::channel(), mpsc::channel());
        let mut dav = Dav::default();
        let mock = Self::new(move |request| {
            if request.method.is_write() {
                arrival.send(()).unwrap();
                released.recv().unwrap()
            }
            respond(&mut dav, request)
        });
        (mock, arrived, release)
    }

    pub fn caldav_over_tls(mut dav: Dav) -> Self {
        Self::over_tls(move |request| respond(&mut dav, request))
    }

    pub fn over_tls(handler: impl FnMut(&Request) -> Response + Send + 'static) -> Self {
        let key = [
            &b"\x30\x2e\x02\x01\x00\x30\x05\x06\x03\x2b\x65\x70\x04\x22\x04\x20"[..],
            &[7; 32],
        ]
        .concat();
        let chain = vec![CertificateDer::from_pem_slice(CERTIFICATE.as_bytes()).unwrap()];
        #[expect(deprecated, reason = "ring is the only provider that is built")]
        let builder = ServerConfig::builder();
        let tls = builder
            .with_no_client_auth()
            .with_single_cert(chain, PrivatePkcs8KeyDer::from(key).into());
        Self::start(Some(Arc::new(tls.unwrap())), Arc::new(Mutex::new(handler)))
    }

    fn start(tls: Option<Arc<ServerConfig>>, handler: Handler) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!(
            "{}://{}/",
            if tls.is_some() { "https" } else { "http" },
            listener.local_addr().unwrap()
        );
        let mock = Self {
            url,
            log: Arc::default(),
        };
        let log = mock.log.clone();
        thread::spawn(move || {
            for (number, stream) in listener.incoming().enumerate() {
                log.lock().unwrap().connections += 1;
                let (stream, tls, handler, log) =
                    (stream.unwrap(), tls.clone(), handler.clone(), log.clone());
                stream.set_nodelay(true).unwrap();
                let answer = move |request: Request| {
                    log.lock().unwrap().requests.push((number, request.clone()));
                    handler.lock().unwrap()(&request)
                };
                thread::spawn(move || match tls {
                    Some(tls) => converse(
                        StreamOwned::new(ServerConnection::new(tls).unwrap(), stream),
                        answer,
                    ),
                    None => converse(stream, answer),
                });
            }
        });
        mock
    }

    pub fn connections(&self) -> usize {
        self.log.lock().unwrap().connections
    }

    /// Each with the number of the connection that it came on.
    pub fn numbered_requests(&self) -> Vec<(usize, Request)> {
        self.log.lock().unwrap().requests.clone()
    }

    pub fn requests(&self) -> Vec<Request> {
        self.numbered_requests()
            .into_iter()
            .map(|(_, request)| request)
            .collect()
    }

    pub fn writes(&self) -> usize {
        self.requests()
            .iter()
            .filter(|request| request.method.is_write())
            .count()
    }
}

/// Has the in-memory server answer a request that a [`Mock`] took.
pub fn respond(dav: &mut Dav, request: &Request) -> Response {
    let mut request = request.clone();
    request.url = format!("{}{}", sim::URL.trim_end_matches('/'), request.url);
    dav.respond(&request)
}

/// An account with one event, whose id is the second value.
pub fn account_with(summary: &str) -> (Dav, String) {
    let mut dav = Dav::default();
    let event = format!(
        "BEGIN:VEVENT\nUID:one\nDTSTAMP:20270101T000000Z\nDTSTART:20270104T090000Z\nSUMMARY:{summary}"
    );
    let entry =
        format!("BEGIN:VCALENDAR\nVERSION:2.0\nPRODID:test\n{event}\nEND:VEVENT\nEND:VCALENDAR\n");
    dav.put("work", "one.ics", entry.replace('\n', "\r\n"));
    let id = dav.id("e1", "work", "one.ics");
    (dav, id)
}

/// Arguments for `list_events` that cover the event of [`account_with`].
pub const THAT_DAY: &str = r#"{"from": "2027-01-04", "to": "2027-01-05"}"#;

pub fn web_page(status: u16, text: &str) -> Response {
    Response::new(status)
        .with_header("Content-Type", "text/html")
        .with_body(format!("<html><body>{text}</body></html>"))
}

/// A port that refuses connections. It is the near end of a connection of ours, so nobody else can take it.
pub struct ClosedPort {
    pub url: String,
    _held: (TcpListener, TcpStream),
}

impl ClosedPort {
    pub fn new() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let stream = TcpStream::connect(listener.local_addr().unwrap()).unwrap();
        Self {
            url: format!("http://{}/", stream.local_addr().unwrap()),
            _held: (listener, stream),
        }
    }
}

fn converse(stream: impl Read + Write, answer: impl Fn(Request) -> Response) -> io::Result<()> {
    let mut stream = BufReader::new(stream);
    // A TLS handshake on a plain port gets the answer that a web server gives.
    while stream
        .fill_buf()?
        .first()
        .is_some_and(u8::is_ascii_uppercase)
    {
        let response = answer(read_request(&mut stream)?);
        let headers: String = response
            .headers
            .iter()
            .map(|(name, value)| format!("{name}: {value}\r\n"))
            .collect();
        let (status, length) = (response.status, response.body.len());
        stream.get_mut().write_all(
            format!("HTTP/1.1 {status} X\r\n{headers}Content-Length: {length}\r\n\r\n").as_bytes(),
        )?;
        stream.get_mut().write_all(&response.body)?;
    }
    stream
        .get_mut()
        .write_all(b"HTTP/1.1 400 Bad Request\r\n\r\n")
}

fn read_request(stream: &mut impl BufRead) -> io::Result<Request> {
    let head = stream
        .lines()
        .take_while(|line| line.as_ref().map_or(true, |line| !line.is_empty()));
    let head = head.collect::<io::Result<Vec<_>>>()?;
    let [method, target, _] = head[0].split(' ').collect::<Vec<_>>()[..] else {
        panic!("{head:?}")
    };
    // A proxy's CONNECT is logged as OPTIONS, with the host and port as its `url`.
    let method = if method == "CONNECT" {
        Method::Options
    } else {
        serde_json::from_value(method.into())?
    };
    let mut request = Request::new(method, target);
    for (name, value) in head[1..].iter().filter_map(|line| line.split_once(": ")) {
        request = request.with_header(name, value);
    }
    request.body = vec![
        0;
        request
            .header("content-length")
            .map_or(0, |length| length.parse().unwrap())
    ];
    stream.read_exact(&mut request.body)?;
    Ok(request)
}
