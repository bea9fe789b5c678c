//! The three ways of asking a person.

use super::host::{Host, MODERN, REVISIONS, error_text, forms, only, yes};
use serde_json::{Value, json};

const FIVE_MINUTES: i64 = 300_000;

/// The results of a form that must not count as a yes.
fn refusals() -> [Value; 6] {
    [
        json!({"action": "decline"}),
        json!({"action": "cancel", "content": {"confirm": true}}),
        json!({"action": "accept"}),
        json!({"action": "accept", "content": {}}),
        json!({"action": "accept", "content": {"confirm": false}}),
        json!({"action": "accept", "content": {"confirm": "true"}}),
    ]
}

fn assert_is_form(request: &Value) {
    assert_eq!(request["method"], "elicitation/create");
    assert!(
        request["params"]["message"]
            .as_str()
            .unwrap()
            .contains("2027-01-05 11:00")
    );
    let schema = &request["params"]["requestedSchema"];
    assert!(
        schema
            .as_object()
            .unwrap()
            .keys()
            .eq(["type", "properties", "required"])
    );
    assert_eq!(schema["required"], json!(["confirm"]));
    assert_eq!(schema["properties"]["confirm"]["type"], "boolean");
}

fn assert_deleted(host: &Host, reply: &Value) {
    assert_eq!(
        reply["result"]["structuredContent"]["deleted"], true,
        "{reply}"
    );
    assert!(!host.has_lunch());
}

/// Repeats the deletion as a modern client does after `input_required`.
fn retry(host: &mut Host, state: &Value, answer: Option<Value>) -> Value {
    let mut call = host.deletion(2);
    call["params"]["requestState"] = state.clone();
    if let Some(answer) = answer {
        call["params"]["inputResponses"]["confirm"] = answer;
    }
    only(host.send(&call))
}

fn token_in(reply: &Value) -> Value {
    let token = error_text(reply)
        .split_once("confirm_token=\"")
        .unwrap()
        .1
        .split_once('"')
        .unwrap()
        .0;
    assert!(
        token.len() == 32
            && token
                .bytes()
                .all(|digit| matches!(digit, b'0'..=b'9' | b'a'..=b'f'))
    );
    token.into()
}

/// Repeats the deletion with a `confirm_token`.
fn repeat_with(host: &mut Host, token: &Value) -> Value {
    let mut call = host.deletion(2);
    call["params"]["arguments"]["confirm_token"] = token.clone();
    only(host.send(&call))
}

#[test]
fn a_dialog_keeps_the_call_open_while_others_are_served() {
    for (revision, modes) in [
        ("2025-06-18", json!({})),
        ("2025-11-25", json!({"form": {}, "url": {}})),
    ] {
        let mut host = Host::speaking(revision, json!({"elicitation": modes}));
        let question = host.begin_deletion();
        assert_is_form(&question);
        assert!(host.wait(FIVE_MINUTES - 1).is_empty());
        let same_id = host.listing(question["id"].clone());
        assert_eq!(
            only(host.send(&same_id))["result"]["structuredContent"]["count"],
            1
        );

        let reply = only(host.answer(&question, yes()));
        assert_eq!(reply["id"], 1);
        assert_deleted(&host, &reply);
        assert!(host.answer(&question, yes()).is_empty());
    }
}

#[test]
fn only_accepting_with_true_is_a_yes() {
    let (mut legacy, mut modern) = (
        Host::speaking("2025-11-25", forms()),
        Host::speaking(MODERN, forms()),
    );
    for answer in refusals() {
        let (question, state) = (
            legacy.begin_deletion(),
            modern.begin_deletion()["result"]["requestState"].take(),
        );
        for reply in [
            only(legacy.answer(&question, answer.clone())),
            retry(&mut modern, &state, Some(answer)),
        ] {
            assert!(error_text(&reply).contains("ELICITATION=false"));
        }
    }
    let failure = json!({"jsonrpc": "2.0", "id": legacy.begin_deletion()["id"], "error": {"code": -1, "message": "no"}});
    assert!(error_text(&only(legacy.send(&failure))).contains("Not confirmed"));
    assert!(legacy.session.writes().is_empty() && modern.session.writes().is_empty());
}

#[test]
fn an_unanswered_dialog_is_withdrawn_after_five_minutes() {
    let mut host = Host::speaking("2025-06-18", forms());
    let question = host.begin_deletion();
    let [withdrawal, reply] = host.wait(FIVE_MINUTES).try_into().unwrap();
    assert_eq!(withdrawal["params"]["requestId"], question["id"]);
    assert!(error_text(&reply).contains("Not confirmed"));
    assert!(host.answer(&question, yes()).is_empty() && host.has_lunch());
}

#[test]
fn the_newest_revision_ends_the_call_and_takes_the_answer_in_a_retry() {
    let mut host = Host::speaking(MODERN, forms());
    let asked = host.begin_deletion()["result"].take();
    assert_eq!(asked["resultType"], "input_required");
    assert!(asked.get("content").is_none() && asked.get("structuredContent").is_none());
    assert_is_form(&asked["inputRequests"]["confirm"]);

    let reply = retry(&mut host, &asked["requestState"], Some(yes()));
    assert_deleted(&host, &reply);
}

#[test]
fn a_retry_without_an_answer_or_a_live_state_is_asked_again() {
    let mut host = Host::speaking(MODERN, forms());
    let [lapsed, unanswered] = [FIVE_MINUTES, 0].map(|millis| {
        let state = host.begin_deletion()["result"]["requestState"].take();
        assert!(host.wait(millis).is_empty());
        state
    });
    for (state, answer) in [
        (unanswered, None),
        (lapsed, Some(yes())),
        (json!("made up"), Some(yes())),
    ] {
        assert_eq!(
            retry(&mut host, &state, answer)["result"]["resultType"],
            "input_required"
        );
    }
    assert!(host.has_lunch());
}

#[test]
fn a_client_without_forms_confirms_with_a_token() {
    let too_old = [("2024-11-05", forms()), ("2025-03-26", forms())];
    let only_urls =
        ["2025-11-25", MODERN].map(|revision| (revision, json!({"elicitation": {"url": {}}})));
    for (revision, capabilities) in REVISIONS
        .map(|all| (all, json!({})))
        .into_iter()
        .chain(too_old)
        .chain(only_urls)
    {
        let mut host = Host::speaking(revision, capabilities);
        let token = token_in(&host.begin_deletion());
        assert!(
            error_text(&repeat_with(&mut host, &"0".repeat(32).into()))
                .contains("Nothing was changed")
        );
        let reply = repeat_with(&mut host, &token);
        assert_deleted(&host, &reply);
    }
}

#[test]
fn the_setting_forces_the_token() {
    for revision in ["2025-11-25", MODERN] {
        let mut host = Host::new(&[("ELICITATION", "false")]);
        host.greet(revision, forms());
        let token = token_in(&host.begin_deletion());
        let reply = repeat_with(&mut host, &token);
        assert_deleted(&host, &reply);
    }
}

#[test]
fn an_approval_is_no_good_on_another_route() {
    let mut host = Host::speaking(MODERN, json!({}));
    let token = token_in(&host.begin_deletion());
    host.greet(MODERN, forms());
    let state = retry(&mut host, &token, Some(yes()))["result"]["requestState"].take();
    assert_eq!(
        repeat_with(&mut host, &token)["result"]["resultType"],
        "input_required"
    );
    host.greet("2025-11-25", json!({}));
    assert!(error_text(&repeat_with(&mut host, &state)).contains("Nothing was changed"));
    assert!(host.answer(&json!({"id": token}), yes()).is_empty());
    assert!(host.has_lunch());
}

#[test]
fn each_proof_gets_its_verdict_on_each_route() {
    let no = || Some(json!({"action": "decline"}));
    // The route, whether the ticket is still live, whether the call is the same, the answer, and
    // the verdict.
    let cases = [
        ("dialog", true, true, Some(yes()), "approved"),
        ("dialog", true, true, no(), "declined"),
        ("dialog", false, true, Some(yes()), "ignored"),
        ("retry", true, true, Some(yes()), "approved"),
        ("retry", true, true, no(), "declined"),
        ("retry", false, true, no(), "declined"),
        ("retry", true, false, Some(yes()), "invalid"),
        ("retry", true, false, no(), "invalid"),
        ("retry", true, true, None, "asked again"),
        ("retry", false, true, Some(yes()), "asked again"),
        ("token", true, true, None, "approved"),
        ("token", true, false, None, "invalid"),
        ("token", false, true, None, "invalid"),
    ];
    for case in cases {
        let (route, is_live, is_same, answer, expected) = case.clone();
        let revision = if route == "retry" {
            MODERN
        } else {
            "2025-11-25"
        };
        let mut host = Host::speaking(revision, if route == "token" { json!({}) } else { forms() });
        let asked = host.begin_deletion();
        host.wait(if is_live { 0 } else { FIVE_MINUTES });
        let show = |host: &mut Host, is_same: bool, answer: Option<Value>| {
            let mut call = host.deletion(2);
            match route {
                "dialog" => return host.answer(&asked, answer.unwrap()).pop(),
                "token" => call["params"]["arguments"]["confirm_token"] = token_in(&asked),
                _ => call["params"]["requestState"] = asked["result"]["requestState"].clone(),
            }
            answer
                .into_iter()
                .for_each(|answer| call["params"]["inputResponses"]["confirm"] = answer);
            if !is_same {
                call["params"]["arguments"]["scope"] = "entire_series".into();
            }
            host.send(&call).pop()
        };
        let verdict = match show(&mut host, is_same, answer) {
            None => "ignored",
            Some(reply) if reply["result"]["resultType"] == "input_required" => "asked again",
            Some(reply) if reply["result"]["structuredContent"]["deleted"] == true => "approved",
            Some(reply) if error_text(&reply).starts_with("Not confirmed") => "declined",
            Some(reply) if error_text(&reply).contains("for other arguments") => "invalid",
            Some(reply) => panic!("{reply}"),
        };
        assert_eq!(
            (verdict, host.has_lunch()),
            (expected, expected != "approved"),
            "{case:?}"
        );
        show(&mut host, true, Some(yes()));
        assert_eq!(
            host.has_lunch(),
            expected != "approved" && is_same,
            "only another call leaves a ticket good: {case:?}"
        );
    }
}
