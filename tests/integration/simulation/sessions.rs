//! Two clients over HTTP that use the same request ids. What one does must decide nothing for the
//! other.

use super::account::START;
use crate::support::{Call, Question, RemoteClient, Route, Session, outcome};
use caldav_mcp::Input;
use caldav_mcp::sim::Dav;
use fastrand::Rng;
use serde_json::json;
use std::collections::BTreeSet;

/// What the client means to do with its call.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Aim {
    Read,
    Confirm,
    Decline,
    Cancel,
}

/// One call, about an entry of its own.
struct PendingCall {
    client: usize,
    id: u64,
    name: String,
    aim: Aim,
    call: Call,
    stream: Option<usize>,
    is_done: bool,
}

impl PendingCall {
    fn new(dav: &mut Dav, client: usize, id: u64, rng: &mut Rng) -> Self {
        let name = format!("entry-{client}-{id}");
        let event = format!(
            "BEGIN:VEVENT\nUID:{name}\nSUMMARY:{name}\nDTSTART:20270104T090000Z\nEND:VEVENT"
        );
        dav.put(
            "work",
            &name,
            format!("BEGIN:VCALENDAR\n{event}\nEND:VCALENDAR\n"),
        );
        let aim = rng
            .choice([Aim::Read, Aim::Confirm, Aim::Decline, Aim::Cancel])
            .unwrap();
        let tool = if aim == Aim::Read {
            "get_event"
        } else {
            "delete_event"
        };
        let call = Call::new(tool, json!({"id": dav.id("e1", "work", &name)}));
        Self {
            client,
            id,
            name,
            aim,
            call,
            stream: None,
            is_done: false,
        }
    }

    /// Takes the client's next step in this call. Now and then the other client tries to give the
    /// yes.
    fn step(&mut self, session: &mut Session, clients: &[RemoteClient; 2], rng: &mut Rng) {
        let (own, other) = (&clients[self.client], &clients[1 - self.client]);
        let Some(stream) = self.stream else {
            self.stream = Some(session.post(own, &self.call.request(own.route, self.id)));
            self.is_done = self.aim == Aim::Read;
            return;
        };
        let question = Question::asked_by(&session.streams[stream].last());
        let answer = |is_yes| question.as_ref()?.answer(is_yes, &self.call, self.id);
        if let Some(yes) = answer(true).filter(|_| own.session_id != other.session_id && rng.bool())
        {
            session.post(other, &yes);
        } else if self.aim == Aim::Cancel {
            let params = json!({"requestId": self.id});
            session.post(
                own,
                &json!({"jsonrpc": "2.0", "method": "notifications/cancelled", "params": params}),
            );
            if own.route == Route::Retry || rng.bool() {
                session.hang_up(stream);
            }
            self.is_done = true;
        } else if question.is_some() {
            let repeated =
                answer(self.aim == Aim::Confirm).map(|answer| session.post(own, &answer));
            self.stream = repeated
                .filter(|_| own.route != Route::Dialog)
                .or(self.stream);
            self.is_done = true;
        } else {
            assert!(
                !session.streams[stream].is_complete,
                "{} ended unasked: {:?}",
                self.name, session.streams[stream]
            );
        }
    }

    fn check(&self, session: &Session, route: Route) {
        let reply = session.streams[self.stream.unwrap()].last();
        let context = format!("{} to {:?}: {reply}", self.name, self.aim);
        assert_eq!(
            session.dav.get("work", &self.name).is_none(),
            self.aim == Aim::Confirm,
            "{context}"
        );
        assert!(
            self.aim == Aim::Cancel || reply["id"] == self.id,
            "{context}"
        );
        match (self.aim, outcome(&reply)) {
            (Aim::Read, Ok(result)) => assert_eq!(
                result["event"]["id"], self.call.arguments["id"],
                "{context}"
            ),
            (Aim::Confirm, Ok(result)) => {
                assert_eq!(result["id"], self.call.arguments["id"], "{context}")
            }
            (Aim::Cancel, _) if route == Route::Dialog => {
                assert!(reply.get("result").is_none(), "{context}")
            }
            (Aim::Decline | Aim::Cancel, Err(_)) => {}
            _ => panic!("{context}"),
        }
    }
}

#[test]
fn equal_request_ids_in_two_sessions_stay_apart() {
    let mut seen = BTreeSet::new();
    for seed in 0..200 {
        println!("seed {seed}");
        let (mut rng, mut dav) = (Rng::with_seed(seed), Dav::default());
        let mut calls: Vec<_> = (0..6)
            .map(|n| PendingCall::new(&mut dav, n % 2, n as u64 / 2, &mut rng))
            .collect();
        let mut session = Session::new(&[], dav, START).unwrap();
        let clients = [(); 2].map(|()| session.connect(rng.choice(Route::ALL).unwrap()));
        while let Some(call) = rng.choice(
            calls
                .iter_mut()
                .filter(|call| !call.is_done)
                .collect::<Vec<_>>(),
        ) {
            session.round_trip = rng.i64(0..400);
            call.step(&mut session, &clients, &mut rng);
            session.advance(rng.i64(0..300));
        }
        // A token that was borrowed leads to a question, which lapses.
        session.advance(360_000);
        assert!(
            session
                .streams
                .iter()
                .all(|reply| reply.is_complete || reply.has_hung_up)
        );
        for call in &calls {
            call.check(&session, clients[call.client].route);
        }
        session.feed(Input::Closed);
        assert!(session.has_exited);
        seen.extend(
            calls
                .chunks(2)
                .map(|pair| (clients[0].route, pair[0].aim, pair[1].aim)),
        );
    }
    assert_eq!(
        seen.len(),
        3 * 4 * 4,
        "each pair of aims met under one id on each route"
    );
}
