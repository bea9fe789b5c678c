//! One HTTP request on its way to the engine, and the response on its way back.

use super::sign_in::SignIn;
use super::token::{BearerToken, bearer_in};
use crate::machine::Input;
use crate::mcp::{AccessRules, ClientRequest, ENDPOINT, Rejection, ResponsePart, StreamId};
use crate::oauth;
use bytes::Bytes;
use http_body_util::{BodyExt, Either, Full, LengthLimitError, Limited, StreamBody};
use hyper::body::{Body, Frame, Incoming};
use hyper::http;
use smol::channel::{self, Receiver, Sender};
use smol::stream::{self, BoxedLocal, StreamExt};
use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::convert::Infallible;
use std::rc::Rc;
use std::time::Instant;

const BROKEN_BODY: &str = "The body is cut short or badly chunked. Send it again.";

type ResponseBody = Either<Full<Bytes>, StreamBody<BoxedLocal<Result<Frame<Bytes>, Infallible>>>>;

/// What a connection is doing. When there are too many, those in the earlier states are closed
/// first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Activity {
    /// It has shown no token, or is being closed.
    Unproven,
    /// It has its answer, or is still taking it.
    Answered,
    /// It has shown the token, and is sending a request's body.
    Uploading,
    /// Its request is with the engine.
    AwaitingEngine,
}

/// A connection's activity and the time at which that began. Clones share the same state.
#[derive(Clone)]
pub struct ConnectionState(Rc<Cell<(Activity, Instant)>>);

impl ConnectionState {
    pub fn new() -> Self {
        Self(Rc::new(Cell::new((Activity::Unproven, Instant::now()))))
    }

    pub fn get(&self) -> (Activity, Instant) {
        self.0.get()
    }

    pub fn set(&self, activity: Activity) {
        self.0.set((activity, Instant::now()));
    }
}

/// Passes the requests that may come in to the engine, and each response to its connection.
pub struct Router {
    token: Option<BearerToken>,
    sign_in: Option<SignIn>,
    rules: AccessRules,
    inputs: Sender<Input>,
    /// The streams whose response is not complete. The engine never waits for a client, and at most
    /// one response piles up for a client that does not read.
    waiting: RefCell<BTreeMap<StreamId, WaitingClient>>,
    streams_begun: Cell<u64>,
}

/// The engine's end of a stream.
struct WaitingClient {
    parts: Sender<ResponsePart>,
    state: ConnectionState,
}

/// The client's end of a stream. hyper drops it when the client hangs up.
struct Subscription {
    id: StreamId,
    parts: Receiver<ResponsePart>,
    router: Rc<Router>,
}

impl Drop for Subscription {
    fn drop(&mut self) {
        let unfinished = self.router.waiting.borrow_mut().remove(&self.id);
        if unfinished.is_some() {
            // This fails only if the engine has stopped.
            let _ = self.router.inputs.try_send(Input::Hangup(self.id));
        }
    }
}

impl Router {
    pub fn new(
        token: Option<BearerToken>,
        sign_in: Option<SignIn>,
        rules: AccessRules,
        inputs: Sender<Input>,
    ) -> Self {
        Self {
            token,
            sign_in,
            rules,
            inputs,
            waiting: RefCell::default(),
            streams_begun: Cell::new(0),
        }
    }

    /// Answers one request, with a refusal or with what the engine responds.
    pub async fn answer(
        self: Rc<Self>,
        request: http::Request<Incoming>,
        state: ConnectionState,
    ) -> http::Result<http::Response<ResponseBody>> {
        let (head, body) = request.into_parts();
        // A repeated header is joined into a list, which matches no token or host.
        let header = |name: &str| {
            let values = head
                .headers
                .get_all(name)
                .iter()
                .map(|value| String::from_utf8_lossy(value.as_bytes()));
            values
                .map(String::from)
                .reduce(|all, value| format!("{all}, {value}"))
        };
        let path = head.uri.path();
        if let (Some(sign_in), Some(endpoint)) = (&self.sign_in, oauth::Endpoint::at(path)) {
            return last_response(match self.rules.check_names(header) {
                Ok(()) => answer_oauth(sign_in, endpoint, &head, body).await,
                Err(rejection) => ResponsePart::rejecting(&rejection),
            });
        }

        let shown = header("authorization").and_then(|value| bearer_in(&value));
        let is_static = matches!((&self.token, &shown), (Some(own), Some(shown)) if own.is(shown));
        let authorization = match &self.sign_in {
            Some(sign_in) if path == ENDPOINT && !is_static => {
                match sign_in.authenticate(shown).await {
                    Ok(authorization) => Some(authorization),
                    Err(refusal) => return last_response(refusal),
                }
            }
            _ => None,
        };
        let has_token = is_static || authorization.is_some();
        if let Some(response) = self.rules.turn_away(path, has_token, header) {
            return last_response(response);
        }
        state.set(Activity::Uploading);
        let body = match read_body(body, Input::MAX_LINE).await {
            Ok(body) => body,
            Err(BodyError::TooLarge) => {
                return last_response(ResponsePart::rejecting(&Rejection::too_large()));
            }
            Err(BodyError::Broken) => {
                return last_response(ResponsePart::rejecting(&Rejection::new(400, BROKEN_BODY)));
            }
        };
        let subscription = self.submit(
            ClientRequest::new(head.method.as_str(), header, body).under(authorization),
            state,
        );
        match subscription.parts.recv().await {
            Ok(first) => response(first, Some(subscription)),
            Err(_) => last_response(ResponsePart::rejecting(&Rejection::stopping())),
        }
    }

    /// Gives a request to the engine, and returns the stream on which its response will come.
    fn submit(self: Rc<Self>, request: ClientRequest, state: ConnectionState) -> Subscription {
        self.streams_begun.update(|count| count + 1);
        let id = StreamId(self.streams_begun.get());
        let (sender, parts) = channel::unbounded();
        if self
            .inputs
            .try_send(Input::ClientRequest(id, request))
            .is_ok()
        {
            state.set(Activity::AwaitingEngine);
            self.waiting.borrow_mut().insert(
                id,
                WaitingClient {
                    parts: sender,
                    state,
                },
            );
        }
        Subscription {
            id,
            parts,
            router: self,
        }
    }

    /// Passes a part of the engine's response on to its client, if that is still there.
    pub fn deliver(&self, stream: StreamId, part: ResponsePart) {
        let mut waiting = self.waiting.borrow_mut();
        let is_last = matches!(part, ResponsePart::Whole { .. } | ResponsePart::End);
        if let Some(client) = waiting.get(&stream)
            && client.parts.try_send(part).is_ok()
            && is_last
        {
            client.state.set(Activity::Answered);
            waiting.remove(&stream);
        }
    }

    /// Turns away all requests that are waiting or still to come, once the engine has stopped.
    pub fn close(&self) {
        self.inputs.close();
        self.waiting.borrow_mut().clear();
    }
}

/// Answers a request to an OAuth endpoint. Anybody may send one, so its connection stays among the
/// first to be closed.
async fn answer_oauth(
    sign_in: &SignIn,
    endpoint: oauth::Endpoint,
    head: &http::request::Parts,
    body: Incoming,
) -> ResponsePart {
    let body = match read_body(body, oauth::MAX_BODY_BYTES).await {
        Ok(body) => body,
        Err(BodyError::TooLarge) => return oauth::Response::too_large().into(),
        Err(BodyError::Broken) => {
            return oauth::Response::error(400, "invalid_request", BROKEN_BODY).into();
        }
    };
    let request = oauth::Request {
        endpoint,
        method: head.method.to_string(),
        query: head.uri.query().unwrap_or_default().to_owned(),
        body,
    };
    sign_in.answer(request).await
}

/// Why a request's body was not read to its end.
enum BodyError {
    TooLarge,
    Broken,
}

async fn read_body(body: Incoming, limit: usize) -> Result<Vec<u8>, BodyError> {
    if body.size_hint().lower() > limit as u64 {
        return Err(BodyError::TooLarge);
    }
    let (mut body, mut bytes) = (Limited::new(body, limit), Vec::new());
    while let Some(frame) = body.frame().await {
        match frame {
            Ok(frame) => bytes.extend_from_slice(frame.data_ref().map_or(&[], |data| data)),
            Err(error) if error.is::<LengthLimitError>() => return Err(BodyError::TooLarge),
            Err(_) => return Err(BodyError::Broken),
        }
    }
    Ok(bytes)
}

/// A response after which the connection is closed, so a stranger gets one request out of each.
fn last_response(whole: ResponsePart) -> http::Result<http::Response<ResponseBody>> {
    let mut response = response(whole, None)?;
    response.headers_mut().insert(
        http::header::CONNECTION,
        http::HeaderValue::from_static("close"),
    );
    Ok(response)
}

/// The response that begins with `first`. If it is a stream, its other parts come from `rest`.
fn response(
    first: ResponsePart,
    rest: Option<Subscription>,
) -> http::Result<http::Response<ResponseBody>> {
    let (status, headers, body) = match first {
        ResponsePart::Whole {
            status,
            headers,
            body,
        } => (status, headers, Either::Left(Full::from(body))),
        ResponsePart::Head(headers) => {
            let texts =
                stream::unfold(rest, async |rest| match rest.as_ref()?.parts.recv().await {
                    Ok(ResponsePart::Text(text)) => Some((Ok(Frame::data(text.into())), rest)),
                    _ => None,
                });
            (
                200,
                headers,
                Either::Right(StreamBody::new(texts.boxed_local())),
            )
        }
        ResponsePart::Text(_) | ResponsePart::End => {
            (500, Vec::new(), Either::Left(Full::default()))
        }
    };
    let mut head = http::Response::builder().status(status);
    for (name, value) in headers {
        head = head.header(name, value);
    }
    head.body(body)
}
