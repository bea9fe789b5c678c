//! From a line or an HTTP request to the session that it belongs to.

use super::Server;
use super::phase::Lifecycle;
use crate::machine::runtime::Input;
use crate::machine::session::{Ending, Session, SessionKey};
use crate::mcp::{ClientRequest, Event, HttpAction, OpenStream, Rejection, ResponsePart, StreamId};
use serde_json::Value;

const SESSION_ENDED: &str =
    "The session ended before this call was done. Nothing was changed. Connect again.";

impl Server {
    pub(super) fn on_line(&mut self, line: &[u8]) {
        let Some(session) = self.sessions.get(&SessionKey::Stdio) else {
            return;
        };
        let events = self.wire.receive_line(&mut session.handshake, line);
        events
            .into_iter()
            .for_each(|event| self.on_event(&SessionKey::Stdio, event));
    }

    pub(super) fn on_request(&mut self, stream: StreamId, request: &ClientRequest) {
        if let Err(rejection) = self.run_action(stream, request) {
            self.wire
                .streams
                .respond(stream, ResponsePart::rejecting(&rejection));
        }
    }

    pub(super) fn on_hangup(&mut self, stream: StreamId) {
        if self.wire.streams.hang_up(stream) {
            self.cancel(&SessionKey::Shared, |caller| {
                caller.stream() == Some(stream)
            });
        }
    }

    fn run_action(&mut self, stream: StreamId, request: &ClientRequest) -> Result<(), Rejection> {
        if self.lifecycle != Lifecycle::Serving {
            return Err(Rejection::stopping());
        } else if request.body().len() > Input::MAX_LINE {
            return Err(Rejection::too_large());
        }
        match request.action()? {
            HttpAction::Initialize(message) => self.begin_session(stream, message),
            HttpAction::InSession { id, message } => {
                let key = self.known_session(id)?;
                self.post(&key, stream, message);
            }
            HttpAction::Modern(message) => self.post(&SessionKey::Shared, stream, message),
            HttpAction::EndSession { id } => {
                let key = self.known_session(id)?;
                self.end_session(&key, Ending::SessionClosed);
                self.wire
                    .streams
                    .respond(stream, ResponsePart::whole(200, String::new(), None));
            }
        }
        Ok(())
    }

    fn known_session(&mut self, id: String) -> Result<SessionKey, Rejection> {
        Some(SessionKey::Named(id))
            .filter(|key| self.sessions.touch(key))
            .ok_or_else(Rejection::unknown_session)
    }

    fn post(&mut self, key: &SessionKey, stream: StreamId, message: Value) {
        let Some(session) = self.sessions.get(key) else {
            return;
        };
        let mut open = OpenStream::new(&message, self.now.0);
        open.is_modern = *key == SessionKey::Shared;
        self.wire.streams.open(stream, open);
        for event in self
            .wire
            .receive(&mut session.handshake, message, Some(stream))
        {
            // Clients that share a session may use the same ids, so an id cannot say which call to
            // cancel.
            if !(*key == SessionKey::Shared && matches!(event, Event::Cancel { .. })) {
                self.on_event(key, event);
            }
        }
    }

    fn begin_session(&mut self, stream: StreamId, initialize: Value) {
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
            && let Some(least_used) = self.sessions.add(SessionKey::Named(id), session)
        {
            self.end_session(&least_used, Ending::SessionEvicted);
        }
    }

    /// Its commits run on, and are answered.
    fn end_session(&mut self, key: &SessionKey, why: Ending) {
        self.sessions.remove(&mut self.wire, key, why);
        for caller in self.stop_planning(|call| call.session == *key) {
            self.wire.fail(&caller, SESSION_ENDED);
        }
    }
}
