//! The open connections: how many there may be, for how long, and which one gives way.

use super::exchange::{Activity, ConnectionState, Router};
use crate::machine::MAX_DIALOGS;
use async_io::Timer;
use hyper::server::conn::http1;
use hyper::service::service_fn;
use smol::channel::{self, Receiver, Sender};
use smol::future::{self, FutureExt};
use smol::io::AsyncReadExt;
use smol::net::{TcpListener, TcpStream};
use smol::{LocalExecutor, Task};
use smol_hyper::rt::{FuturesIo, SmolTimer};
use std::net::Shutdown;
use std::pin::pin;
use std::rc::Rc;
use std::time::{Duration, Instant};

/// However many dialogs are open, some are left for their answers and for other requests.
const MAX_CONNECTIONS: usize = MAX_DIALOGS + 64;
const MAX_HEAD_BYTES: usize = 32 << 10;
/// It also ends a connection that is idle between requests.
const TIME_FOR_HEAD: Duration = Duration::from_secs(10);
/// To send a body, or to take an answer.
const TIME_FOR_BODY: Duration = Duration::from_secs(30);
const TIME_TO_CLOSE: Duration = Duration::from_secs(1);
const PAUSE_AFTER_ERROR: Duration = Duration::from_millis(10);

/// Dropping it closes the socket.
struct OpenConnection {
    standing: ConnectionState,
    task: Task<()>,
}

impl OpenConnection {
    /// The engine has limits of its own.
    fn deadline(&self) -> Option<Instant> {
        let (activity, since) = self.standing.get();
        (activity != Activity::AwaitingEngine).then(|| since + TIME_FOR_BODY)
    }
}

pub struct Connections<'a> {
    executor: &'a LocalExecutor<'static>,
    switchboard: Rc<Router>,
    open: Vec<OpenConnection>,
    /// Nothing is sent on it. It is closed when the process stops.
    serving: (Sender<()>, Receiver<()>),
}

impl<'a> Connections<'a> {
    pub fn new(executor: &'a LocalExecutor<'static>, switchboard: Rc<Router>) -> Self {
        Self {
            executor,
            switchboard,
            open: Vec::new(),
            serving: channel::bounded(1),
        }
    }

    /// Never returns.
    pub async fn accept_from(&mut self, listener: TcpListener) {
        loop {
            // A deadline that is set meanwhile cannot be earlier than this.
            let wake_at = self.open.iter().filter_map(OpenConnection::deadline).min();
            let timer = wake_at.map_or_else(|| Timer::after(TIME_FOR_BODY), Timer::at);
            let accepted = async { Some(listener.accept().await) }
                .or(after(timer, None))
                .await;
            let now = Instant::now();
            self.open.retain(|open| {
                !open.task.is_finished() && open.deadline().is_none_or(|deadline| now < deadline)
            });
            match accepted {
                Some(Ok((socket, _))) if self.open.len() < MAX_CONNECTIONS || self.make_room() => {
                    self.add(socket)
                }
                Some(Ok(_)) | None => {}
                // Most likely the process may open no more files.
                Some(Err(_)) => {
                    self.make_room();
                    Timer::after(PAUSE_AFTER_ERROR).await;
                }
            }
            // So that a flood cannot push a connection out before its head was read.
            future::yield_now().await;
        }
    }

    /// Closes the oldest connection without a token, or else the one that has been idle longest.
    fn make_room(&mut self) -> bool {
        let spare = self
            .open
            .iter()
            .map(|open| open.standing.get())
            .zip(0..)
            .min();
        spare
            .filter(|((activity, _), _)| *activity <= Activity::Answered)
            .map(|(_, at)| self.open.remove(at))
            .is_some()
    }

    fn add(&mut self, socket: TcpStream) {
        let standing = ConnectionState::new();
        let work = converse(
            socket,
            standing.clone(),
            Rc::clone(&self.switchboard),
            self.serving.1.clone(),
        );
        self.open.push(OpenConnection {
            standing,
            task: self.executor.spawn(work),
        });
    }

    /// Gives the last answers a moment to leave.
    pub async fn finish(self) {
        self.serving.0.close();
        let all_closed = async {
            for open in self.open {
                open.task.await;
            }
        };
        all_closed.or(after(Timer::after(TIME_TO_CLOSE), ())).await;
    }
}

/// Errors are the client's business, and a log of them would be a stranger's to fill.
async fn converse(
    socket: TcpStream,
    standing: ConnectionState,
    switchboard: Rc<Router>,
    serving: Receiver<()>,
) {
    let _ = socket.set_nodelay(true);
    let service = service_fn(|request| Rc::clone(&switchboard).answer(request, standing.clone()));
    {
        let mut connection = pin!(
            http1::Builder::new()
                .timer(SmolTimer::new())
                .header_read_timeout(TIME_FOR_HEAD)
                .max_header_size(MAX_HEAD_BYTES)
                .serve_connection(FuturesIo::new(socket.clone()), service)
        );
        let ended = async {
            let _ = connection.as_mut().await;
            false
        };
        let is_stopping = ended.or(async { serving.recv().await.is_err() }).await;
        if is_stopping {
            connection.as_mut().graceful_shutdown();
            let _ = connection.await;
            return;
        }
    }
    // Closing with unread bytes would reset the connection, and could take a refusal with it.
    standing.set(Activity::Unproven);
    let _ = socket.shutdown(Shutdown::Write);
    discard(socket)
        .or(after(Timer::after(TIME_TO_CLOSE), ()))
        .await;
}

async fn discard(mut socket: TcpStream) {
    let mut bytes = vec![0; MAX_HEAD_BYTES];
    while socket.read(&mut bytes).await.is_ok_and(|count| count > 0) {
        future::yield_now().await;
    }
}

async fn after<T>(timer: Timer, value: T) -> T {
    timer.await;
    value
}
