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

/// The most connections at once. Each open dialog holds one, and the rest are left for the answers
/// to those and for other requests.
const MAX_CONNECTIONS: usize = MAX_DIALOGS + 64;
const MAX_HEAD_BYTES: usize = 32 << 10;
/// The time to send a request's head. It also ends a connection that is idle between requests.
const TIME_FOR_HEAD: Duration = Duration::from_secs(10);
/// The time to send a request's body, or to take a response.
const TIME_FOR_BODY: Duration = Duration::from_secs(30);
const TIME_TO_CLOSE: Duration = Duration::from_secs(1);
const PAUSE_AFTER_ERROR: Duration = Duration::from_millis(10);

/// A connection that is being served. Dropping it closes the socket.
struct OpenConnection {
    state: ConnectionState,
    task: Task<()>,
}

impl OpenConnection {
    /// When it is closed unless it gets on. It has no deadline while it waits for the engine,
    /// which has limits of its own.
    fn deadline(&self) -> Option<Instant> {
        let (activity, since) = self.state.get();
        (activity != Activity::AwaitingEngine).then(|| since + TIME_FOR_BODY)
    }
}

/// Accepts connections, and serves each in a task of its own.
pub struct Connections<'a> {
    executor: &'a LocalExecutor<'static>,
    router: Rc<Router>,
    open: Vec<OpenConnection>,
    /// Closing this channel tells the tasks that the process stops. Nothing is ever sent on it.
    stop: Sender<()>,
    stopped: Receiver<()>,
}

impl<'a> Connections<'a> {
    pub fn new(executor: &'a LocalExecutor<'static>, router: Rc<Router>) -> Self {
        let (stop, stopped) = channel::bounded(1);
        Self {
            executor,
            router,
            open: Vec::new(),
            stop,
            stopped,
        }
    }

    /// Accepts connections and closes overdue ones. It never returns.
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
            // This keeps a flood from pushing a connection out before its head was read.
            future::yield_now().await;
        }
    }

    /// Closes the oldest connection without a token, or else the one that has been idle longest.
    /// It tells whether there was one to close.
    fn make_room(&mut self) -> bool {
        let states = self.open.iter().map(|open| open.state.get());
        match states.enumerate().min_by_key(|&(_, state)| state) {
            Some((index, (activity, _))) if activity <= Activity::Answered => {
                self.open.remove(index);
                true
            }
            _ => false,
        }
    }

    fn add(&mut self, socket: TcpStream) {
        let state = ConnectionState::new();
        let work = serve_connection(
            socket,
            state.clone(),
            Rc::clone(&self.router),
            self.stopped.clone(),
        );
        self.open.push(OpenConnection {
            state,
            task: self.executor.spawn(work),
        });
    }

    /// Closes all connections, after giving the last answers a moment to leave.
    pub async fn finish(self) {
        self.stop.close();
        let all_closed = async {
            for open in self.open {
                open.task.await;
            }
        };
        all_closed.or(after(Timer::after(TIME_TO_CLOSE), ())).await;
    }
}

/// Serves the requests of one connection. Errors are not logged, since a stranger could fill the
/// log with them.
async fn serve_connection(
    socket: TcpStream,
    state: ConnectionState,
    router: Rc<Router>,
    stopped: Receiver<()>,
) {
    let _ = socket.set_nodelay(true);
    let service = service_fn(|request| Rc::clone(&router).answer(request, state.clone()));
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
        let is_stopping = ended.or(async { stopped.recv().await.is_err() }).await;
        if is_stopping {
            connection.as_mut().graceful_shutdown();
            let _ = connection.await;
            return;
        }
    }
    // Closing with unread bytes would reset the connection, and could take a refusal with it.
    state.set(Activity::Unproven);
    let _ = socket.shutdown(Shutdown::Write);
    discard(socket)
        .or(after(Timer::after(TIME_TO_CLOSE), ()))
        .await;
}

/// Reads and drops all that the client still sends.
async fn discard(mut socket: TcpStream) {
    let mut bytes = vec![0; MAX_HEAD_BYTES];
    while socket.read(&mut bytes).await.is_ok_and(|count| count > 0) {
        future::yield_now().await;
    }
}

/// Gives `value` when the timer fires.
async fn after<T>(timer: Timer, value: T) -> T {
    timer.await;
    value
}
