//! One read outside MCP, for a driver of the caller's own.

use super::Server;
use super::phase::CALL_TIME;
use crate::config::Config;
use crate::dav::{Failure, Request, Response};
use crate::machine::error::{ToolError, fail};
use crate::machine::runtime::{Answer, Need, RequestId, Stepper, Timestamp};
use crate::machine::tools::define::{Flag, Outcome, Tool};
use std::rc::Rc;

/// What a [`Machine`] needs next.
#[derive(Debug)]
#[non_exhaustive]
pub enum Step {
    /// Send this, and give the outcome to [`Machine::handle`]. Poll again meanwhile: there may be
    /// more to send.
    Send(RequestId, Request),
    /// Nothing to do until a response comes, or the time of [`Machine::poll_timeout`].
    Wait,
    /// The end, with the tool's result as a JSON object.
    Done(Result<String, ToolError>),
}

/// A deterministic state machine that emits requests and consumes responses.
///
/// Its states are those of an `async fn`, which the compiler writes out. It is stepped by hand,
/// with no executor, and does no I/O.
///
/// ```
/// use caldav_mcp::{Config, Machine, Method, Response, Step, Timestamp};
///
/// let config = Config::from_variables(|name| match name {
///     "CALDAV_URL" => Some("https://dav.example.test/".to_owned()),
///     "CALDAV_TOKEN" => Some("stays with the driver".to_owned()),
///     _ => None,
/// })?;
/// let now = Timestamp(1_798_200_000_000);
/// let mut machine = Machine::read(config, [0; 32], now, "list_calendars", "{}")?;
///
/// let Step::Send(id, request) = machine.poll(now) else { unreachable!() };
/// assert_eq!((request.method, request.url.as_str()), (Method::Propfind, "https://dav.example.test/"));
/// assert!(matches!(machine.poll(now), Step::Wait));
///
/// machine.handle(id, Ok(Response::new(401)));
/// let Step::Done(Err(error)) = machine.poll(now) else { unreachable!() };
/// assert!(error.to_string().contains("rejected the login"));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct Machine(Stepper<String>);

impl Machine {
    /// Starts one call of a tool that only reads. Its arguments and its result are JSON objects.
    ///
    /// `seed` is the source of the random marks around a stranger's text.
    pub fn read(
        mut config: Config,
        seed: [u8; 32],
        now: Timestamp,
        tool: &str,
        arguments: &str,
    ) -> Result<Self, ToolError> {
        // Its driver has no directories.
        config.caches_on_disk = false;
        config.history = false;
        let server = Server::new(config, seed).or_else(|error| fail(error.to_string()))?;
        let is_usable = |tool: &&Tool| !tool.writes() && !tool.is(Flag::NeedsHistory);
        let Some(tool) = server.catalog.find(tool).filter(is_usable) else {
            return fail(
                "There is no such tool among those that only read. Use a `Server` to write.",
            );
        };
        let arguments = serde_json::from_str(arguments)
            .or_else(|error| fail(format!("The arguments are not JSON: {error}.")))?;
        let arguments = tool.check(arguments, server.catalog.tools())?.arguments;
        let planner = tool.planner(server.lend(None, Rc::default()), arguments);
        let (reader, limit) = (server.config.reader, server.result_limit(None));
        let body = async move |port| match planner(port).await? {
            Outcome::Answer(reply) => Ok(reply.render(reader, limit)?.json.to_string()),
            Outcome::Plan(_) => Err(ToolError::bug()),
        };
        Ok(Self(Stepper::new(&server.runtime, now, CALL_TIME, body)))
    }

    /// Advances as far as it can. After [`Step::Done`] it only waits.
    pub fn poll(&mut self, now: Timestamp) -> Step {
        match self.0.poll(now) {
            Need::Send(id, request) => Step::Send(id, request),
            Need::Wait => Step::Wait,
            Need::Done(result) => Step::Done(result),
            // No tool that is admitted here touches the history.
            Need::File(..) | Need::Cache(..) => Step::Done(Err(ToolError::bug())),
        }
    }

    /// Gives it the outcome of a [`Step::Send`]. One that it no longer awaits is ignored.
    pub fn handle(&mut self, id: RequestId, outcome: Result<Response, Failure>) {
        self.0.answer(id, Answer::Http(outcome));
    }

    /// When to poll again even if no response has come.
    pub fn poll_timeout(&self) -> Option<Timestamp> {
        self.0.poll_timeout()
    }
}
