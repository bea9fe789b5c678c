//! An edit changes what it names, and never overwrites somebody else's.

use super::world::*;
use serde_json::{Value, json};

fn workshop() -> String {
    let details = "LOCATION:Room 4
        DESCRIPTION:Bring a laptop\\, and a pen.
        CATEGORIES:Training
        ATTACH;FMTTYPE=application/pdf:https://files.example.test/plan.pdf
        X-PHONE-COLOUR;X-SHADE=dark:teal
        BEGIN:VALARM
        ACTION:DISPLAY
        DESCRIPTION:Soon
        TRIGGER:-PT15M
        END:VALARM";
    meeting(
        "Workshop",
        "20360325T1000",
        &format!("{}\n{details}", invitation("NEEDS-ACTION")),
    )
}

#[test]
fn a_rename_changes_one_line_even_when_the_host_fills_the_rest_with_blanks() {
    let world = World::new();
    let entry = world.work.put("workshop.ics", &workshop());
    let before = entry.content();
    let mut assistant = world.assistant();
    for (round, blank) in [Value::Null, json!(""), json!("null"), json!([])]
        .into_iter()
        .enumerate()
    {
        let mut arguments = json!({"id": entry.id, "summary": format!("Course {round}")});
        for unset in
            "start end timezone location description categories alarms recurrence status scope clear".split(' ')
        {
            arguments[unset] = blank.clone();
        }
        assert_eq!(
            assistant.edit_privately(arguments)["changed"],
            json!(["summary"])
        );
        assert_eq!(
            entry.changes_since(&before),
            [["SUMMARY:Workshop"], [&format!("SUMMARY:Course {round}")]]
        );
    }
}

#[test]
fn clear_removes_a_field_and_an_edit_that_changes_nothing_writes_nothing() {
    let world = World::new();
    let entry = world.work.put("workshop.ics", &workshop());
    let before = entry.content();
    let mut assistant = world.assistant();
    let same = world.unchanged_by(|| {
        assistant.call(
            "update_event",
            json!({"id": entry.id, "location": "Room 4"}),
        )
    });
    assert_eq!(same["written"], false);
    assistant.edit_privately(json!({"id": entry.id, "clear": ["location"]}));
    assert_eq!(
        entry.changes_since(&before),
        [vec!["LOCATION:Room 4"], vec![]]
    );
}

#[test]
fn an_answer_changes_only_the_users_own_line() {
    let world = World::new();
    let entry = world.work.put("workshop.ics", &workshop());
    let before = entry.content();
    world.assistant().approve(
        "respond_to_event",
        json!({"id": entry.id, "response": "declined"}),
    );
    // A scheduling server records on the organiser's line whether it could deliver the reply (RFC
    // 6638 §7.3).
    let [gone, come] = entry.changes_since(&before).map(|mut lines| {
        lines.retain(|line| !line.starts_with("ORGANIZER"));
        lines
    });
    assert!(
        matches!(&gone[..], [line] if line.ends_with("alice@example.test")),
        "{gone:?}"
    );
    assert_eq!(come, [gone[0].replace("NEEDS-ACTION", "DECLINED")]);
}

#[test]
fn an_answer_to_one_occurrence_leaves_the_others_open_or_is_refused() {
    let world = World::new();
    let series = world
        .work
        .put("sync.ics", &weekly("Sync", &invitation("NEEDS-ACTION")));
    let mut assistant = world.assistant();
    let arguments = json!({"id": series.occurrence("20360331T0900"), "response": "DECLINED"});
    if World::mishandles_a_reply_to_one_occurrence() {
        let refusal = world.refuses(|| assistant.attempt("respond_to_event", arguments));
        return assert!(
            refusal.contains("Answer the whole series instead"),
            "{refusal}"
        );
    }
    assistant.approve("respond_to_event", arguments);
    let events = assistant.spring("events");
    assert_eq!(
        answers(&events, "alice"),
        ["NEEDS-ACTION", "NEEDS-ACTION", "DECLINED", "NEEDS-ACTION"]
    );
    assert_eq!(answers(&events, "dan"), ["TENTATIVE"; 4]);
}

#[test]
fn a_move_takes_the_entry_as_it_is() {
    let world = World::new();
    let entry = world.work.put("workshop.ics", &workshop());
    let before = entry.content();
    let mut assistant = world.assistant();
    let moved = assistant.approve(
        "move_event",
        json!({"id": entry.id, "destination_calendar_id": world.home.id}),
    );
    assert_eq!(
        (world.work.content(), world.home.content()),
        (vec![], vec![before])
    );
    assert_eq!(
        assistant.call("get_event", json!({"id": moved["id"]}))["event"]["calendar"],
        world.home.id
    );
}

#[test]
fn a_move_never_replaces_an_entry_of_the_same_name() {
    let world = World::new();
    let entry = world
        .work
        .put("same.ics", &meeting("Lunch", "20360325T1200", ""));
    let mut assistant = world.assistant();
    let arguments = json!({"id": entry.id, "destination_calendar_id": world.home.id});
    let question = assistant.attempt("move_event", arguments).question();
    // SOGo names a moved entry after its UID.
    for name in ["same.ics", &format!("{}.ics", entry.uid())] {
        world
            .home
            .put(name, &meeting("Dinner", "20360325T1900", ""));
    }
    world.refuses(|| assistant.answer(&question, true));
}

#[test]
fn calls_sent_together_on_one_entry_all_land() {
    let world = World::new();
    let series = world.work.put("standup.ics", &weekly("Standup", ""));
    let rename = |(slot, summary)| json!({"id": series.occurrence(slot), "summary": summary});
    let edits = [
        ("20360317T0900", "One"),
        ("20360324T0900", "Two"),
        ("20360407T0900", "Four"),
    ]
    .map(rename);
    let mut assistant = world.assistant();
    assistant.call_together("update_event", &edits);
    assert_eq!(
        column(&assistant.spring("events"), "/summary"),
        ["One", "Two", "Standup", "Four"]
    );
}

#[test]
fn a_change_made_while_the_question_is_open_is_a_conflict() {
    let world = World::new();
    let series = world.work.put("standup.ics", &weekly("Standup", ""));
    let mut assistant = world.assistant();
    for (tool, arguments) in [
        ("update_event", json!({"id": series.id, "summary": "Mine"})),
        ("delete_event", json!({"id": series.id})),
        (
            "delete_event",
            json!({"id": series.occurrence("20360324T0900")}),
        ),
        (
            "move_event",
            json!({"id": series.id, "destination_calendar_id": world.home.id}),
        ),
    ] {
        let theirs = weekly(&format!("Theirs {}", arguments.to_string().len()), "");
        let question = assistant.attempt(tool, arguments).question();
        series.replace(&theirs);
        let failure = world.refuses(|| assistant.answer(&question, true));
        assert!(
            is_conflict(&failure) && !failure.contains("Theirs"),
            "{tool}: {failure}"
        );
    }
}

#[test]
fn an_entry_deleted_while_the_question_is_open_is_not_brought_back() {
    let world = World::new();
    let series = world.work.put("standup.ics", &weekly("Standup", ""));
    let mut assistant = world.assistant();
    let question = assistant
        .attempt("update_event", json!({"id": series.id, "summary": "Mine"}))
        .question();
    series.delete();
    world.refuses(|| assistant.answer(&question, true));
}

#[test]
fn an_entry_made_anew_while_the_question_is_open_is_not_deleted() {
    let world = World::new();
    let entry = world
        .work
        .put("lunch.ics", &meeting("Lunch", "20360325T1200", ""));
    let mut assistant = world.assistant();
    let question = assistant
        .attempt("delete_event", json!({"id": entry.id}))
        .question();
    // SOGo gives the new entry the old one's ETag.
    entry.delete();
    entry.replace(&meeting("Interview", "20360325T1200", ""));
    assert!(is_conflict(
        &world.refuses(|| assistant.answer(&question, true))
    ));
}

#[test]
fn an_expected_etag_holds_until_somebody_else_writes() {
    let world = World::new();
    let entry = world
        .work
        .put("lunch.ics", &meeting("Lunch", "20360325T1200", ""));
    let mut assistant = world.assistant();
    let rename = |summary, read: &Value| json!({"id": entry.id, "summary": summary, "expected_etag": read["etag"]});
    let read = assistant.call("get_event", json!({"id": entry.id}));
    let first = assistant.call("update_event", rename("Brunch", &read));
    let second = assistant.call("update_event", rename("Picnic", &first));
    entry.replace(&meeting("Theirs", "20360325T1200", ""));
    assert!(is_conflict(&world.refuses(|| {
        assistant.attempt("update_event", rename("Tea", &second))
    })));
}
