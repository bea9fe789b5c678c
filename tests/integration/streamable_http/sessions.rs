//! What belongs to one client, in the engine alone.

use super::{begin_write, cancellation, creation, engine, exchange, listing, ping};
use crate::program::assert_mentions;
use crate::support::{Call, Question, Route, outcome};
use serde_json::{Value, json};

#[test]
fn an_answer_counts_only_in_the_session_that_was_asked() {
    for (route, other_route) in Route::ALL
        .into_iter()
        .flat_map(|route| Route::ALL.map(|other| (route, other)))
    {
        // That revision has no sessions.
        if (route, other_route) == (Route::Retry, Route::Retry) {
            continue;
        }
        let (mut session, deletion) = engine();
        let (asked, other) = (session.connect(route), session.connect(other_route));
        let question =
            Question::asked_by(&exchange(&mut session, &asked, &deletion.request(route, 1)).last());
        let yes = question.unwrap().answer(true, &deletion, 2).unwrap();
        let mut borrowed = yes.clone();
        if let Some(params) = borrowed.get_mut("params") {
            params.as_object_mut().unwrap().shift_remove("_meta");
            borrowed = other_route.request(2, "tools/call", params.take());
        }
        exchange(&mut session, &other, &borrowed);
        assert!(session.writes().is_empty(), "{route:?} {other_route:?}");
        exchange(&mut session, &asked, &yes);
        assert!(
            session.dav.list("work").is_empty(),
            "{route:?} {other_route:?}"
        );
    }
}

#[test]
fn a_cancellation_reaches_only_its_own_session() {
    let (mut session, _) = engine();
    session.round_trip = 100;
    let clients = [Route::Dialog, Route::Dialog, Route::Retry, Route::Retry]
        .map(|route| session.connect(route));
    let streams = clients
        .each_ref()
        .map(|client| session.post(client, &listing().request(client.route, 1)));
    session.post(&clients[0], &cancellation(1));
    session.post(&clients[2], &cancellation(1));
    session.hang_up(streams[3]);
    session.advance(60_000);
    assert_eq!(
        streams.map(|stream| outcome(&session.streams[stream].last()).is_ok()),
        [false, true, true, false]
    );
}

#[test]
fn the_latest_change_is_that_of_the_session() {
    let (mut session, _) = engine();
    let (author, other) = (session.connect(Route::Token), session.connect(Route::Token));
    let created =
        outcome(&exchange(&mut session, &author, &creation().request(Route::Token, 1)).last())
            .unwrap();
    let mut undo = |client, arguments| {
        let call = Call::new("undo_change", arguments).request(Route::Token, 2);
        outcome(&exchange(&mut session, client, &call).last()).unwrap_err()
    };
    assert_mentions(&undo(&other, json!({})), &["no change to undo"]);
    assert_mentions(&undo(&author, json!({})), &["Confirmation needed"]);
    assert_mentions(
        &undo(&other, json!({"change_id": created["change_id"]})),
        &["Confirmation needed"],
    );
}

#[test]
fn sessions_share_discovery_and_the_cache() {
    let (mut session, _) = engine();
    let counts = [Route::Dialog, Route::Retry].map(|route| {
        let client = session.connect(route);
        assert!(
            outcome(&exchange(&mut session, &client, &listing().request(route, 1)).last()).is_ok()
        );
        std::mem::take(&mut session.requests).len()
    });
    assert!(counts[0] > 3 && counts[1] <= 2, "{counts:?}");
}

#[test]
fn the_257th_session_ends_the_least_recently_used() {
    let (mut session, deletion) = engine();
    let (oldest, idle) = (
        session.connect(Route::Dialog),
        session.connect(Route::Dialog),
    );
    let dialog = session.post(&idle, &deletion.request(Route::Dialog, 1));
    let others: Vec<_> = (2..256).map(|_| session.connect(Route::Token)).collect();
    assert_eq!(exchange(&mut session, &oldest, &ping()).status, 200);
    assert!(!session.streams[dialog].is_complete);

    session.connect(Route::Token);
    assert_mentions(
        &outcome(&session.streams[dialog].last()).unwrap_err(),
        &["ended to make room"],
    );
    let statuses =
        [&oldest, &idle, &others[0]].map(|client| exchange(&mut session, client, &ping()).status);
    assert_eq!(statuses, [200, 404, 200]);
}

#[test]
fn ending_a_session_stops_its_reads_and_not_its_commit() {
    let (mut session, _) = engine();
    let client = session.connect(Route::Token);
    let write = begin_write(&mut session, &client, 2);
    let read = session.post(&client, &listing().request(Route::Token, 3));
    session.send_http("DELETE", &client.headers(&Value::Null), "");
    session.advance(60_000);
    assert_eq!(
        outcome(&session.streams[write].last()).unwrap()["created"],
        true
    );
    assert_mentions(
        &outcome(&session.streams[read].last()).unwrap_err(),
        &["session ended"],
    );
}

#[test]
fn clients_without_sessions_neither_undo_each_others_changes_nor_block_each_others_questions() {
    let (mut session, deletion) = engine();
    let [one, other] = [(); 2].map(|()| session.connect(Route::Retry));
    let created =
        outcome(&exchange(&mut session, &one, &creation().request(Route::Retry, 1)).last())
            .unwrap();
    let undo = |arguments| Call::new("undo_change", arguments).request(Route::Retry, 2);
    assert_mentions(
        &outcome(&exchange(&mut session, &other, &undo(json!({}))).last()).unwrap_err(),
        &["`change_id`"],
    );

    for id in 0..100 {
        assert!(
            Question::asked_by(
                &exchange(&mut session, &other, &deletion.request(Route::Retry, id)).last()
            )
            .is_some()
        );
    }
    let by_id = exchange(
        &mut session,
        &one,
        &undo(json!({"change_id": created["change_id"]})),
    )
    .last();
    assert!(Question::asked_by(&by_id).is_some(), "{by_id}");
}
