//! The two transports, stdio and Streamable HTTP: which session a message belongs to.

use super::Server;
use super::phase::{Lifecycle, RunningCall};
use crate::machine::runtime::Input;
use crate::machine::session::{Ending, Session, SessionKey};
use crate::mcp::{
    Authorization, Caller, ClientRequest, Event, HttpAction, OpenStream, Rejection, ResponsePart,
    StreamId,
};
use serde_json::Value;

const SESSION_ENDED: &str =
    "The session ended before this call was done. Nothing was changed. Connect again.";

impl Server {
    /// Takes a line from the one client on stdio.
    pub(super) fn on_line(&mut self, line: &[u8]) {
        let Some(session) = self.sessions.get(&SessionKey::Stdio) else {
            return;
        };
        for event in self.wire.receive_line(&mut session.handshake, line) {
            self.on_event(&SessionKey::Stdio, event);
        }
    }

    /// Takes a client's HTTP request, whose response goes to `stream`.
    pub(super) fn on_request(&mut self, stream: StreamId, request: &ClientRequest) {
        if let Err(rejection) = self.run_action(stream, request) {
            self.wire
                .streams
                .respond(stream, ResponsePart::rejecting(&rejection));
        }
    }

    /// Notes that an HTTP client has gone. For a client without a session, that cancels its call.
    pub(super) fn on_hangup(&mut self, stream: StreamId) {
        let is_meant = |caller: &Caller| caller.stream() == Some(stream);
        let has_it = |call: &&RunningCall| call.caller.as_ref().is_some_and(is_meant);
        if self.wire.streams.hang_up(stream)
            && let Some(call) = self.calls.values().find(has_it)
        {
            self.cancel(&call.session.clone(), is_meant);
        }
    }

    /// Does what an HTTP request asks for, or says why it is rejected.
    fn run_action(&mut self, stream: StreamId, request: &ClientRequest) -> Result<(), Rejection> {
        if self.lifecycle != Lifecycle::Serving {
            return Err(Rejection::stopping());
        } else if request.body().len() > Input::MAX_LINE {
            return Err(Rejection::too_large());
        }
        let grant = request.authorization().cloned();
        if let Some(grant) = &grant {
            self.sessions.add_grant(grant, &self.config);
        }
        match request.action()? {
            HttpAction::Initialize(message) => self.begin_session(grant, stream, message),
            HttpAction::InSession { id, message } => {
                let key = self.known_session(grant, id)?;
                self.post(&key, stream, message);
            }
            HttpAction::Modern(message) => self.post(&SessionKey::Shared(grant), stream, message),
            HttpAction::EndSession { id } => {
                let key = self.known_session(grant, id)?;
                self.end_session(&key, Ending::SessionClosed);
                self.wire
                    .streams
                    .respond(stream, ResponsePart::whole(200, String::new(), None));
            }
        }
        Ok(())
    }

    /// The key of that grant's session with that id, which now counts as used.
    fn known_session(
        &mut self,
        grant: Option<Authorization>,
        id: String,
    ) -> Result<SessionKey, Rejection> {
        let key = SessionKey::Named(grant, id);
        if self.sessions.touch(&key) {
            Ok(key)
        } else {
            Err(Rejection::unknown_session())
        }
    }

    /// Hands a message that came over HTTP to its session.
    fn post(&mut self, key: &SessionKey, stream: StreamId, message: Value) {
        let Some(session) = self.sessions.get(key) else {
            return;
        };
        let mut open = OpenStream::new(&message, self.now.0);
        let is_shared = matches!(key, SessionKey::Shared(_));
        open.is_modern = is_shared;
        self.wire.streams.open(stream, open);
        for event in self
            .wire
            .receive(&mut session.handshake, message, Some(stream))
        {
            // Clients that share a session may use the same ids, so an id cannot say which call to
            // cancel.
            if !(is_shared && matches!(event, Event::Cancel { .. })) {
                self.on_event(key, event);
            }
        }
    }

    /// Answers an `initialize` request, and keeps its session if the handshake succeeds.
    fn begin_session(&mut self, grant: Option<Authorization>, stream: StreamId, initialize: Value) {
        let id = format!("{:032x}", u128::from_be_bytes(self.runtime.random()));
        let (mut session, mut open) = (
            Session::new(&self.config),
            OpenStream::new(&initialize, self.now.0),
        );
        open.new_session = Some(id.clone());
        self.wire.streams.open(stream, open);
        self.wire
            .receive(&mut session.handshake, initialize, Some(stream));
        if session.handshake.is_done()
            && let Some(least_used) = self.sessions.add(SessionKey::Named(grant, id), session)
        {
            self.end_session(&least_used, Ending::SessionEvicted);
        }
    }

    /// Ends a session and its reads. Its commits run on, and are answered.
    fn end_session(&mut self, key: &SessionKey, why: Ending) {
        self.sessions.remove(&mut self.wire, key, why);
        for caller in self.stop_planning(|call| call.session == *key) {
            self.wire.fail(&caller, SESSION_ENDED);
        }
    }
}
