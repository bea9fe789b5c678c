//! Logging in, and finding the calendars.

use super::world::*;
use serde_json::json;

fn with_lunch(world: &World) -> [&'static str; 1] {
    world
        .work
        .put("lunch.ics", &meeting("Lunch", "20360325T1200", ""));
    ["Tue 2036-03-25 12:00 Lunch"]
}

#[test]
fn the_url_may_be_the_home_set_or_one_calendar() {
    let world = World::new();
    let lunch = with_lunch(&world);
    let calendar = url::Url::parse(&world.variable("CALDAV_URL"))
        .unwrap()
        .join(&world.work.id)
        .unwrap();

    let mut assistant = world.assistant_with(
        Route::Dialog,
        &[("CALDAV_URL", calendar.join("..").unwrap().as_str())],
    );
    assert_eq!(rows(&assistant.spring("events")), lunch);

    let mut assistant = world.assistant_with(
        Route::Dialog,
        &[("CALDAV_URL", calendar.as_str()), ("CALDAV_CALENDARS", "")],
    );
    assert_eq!(
        only(&assistant.call("list_calendars", json!({}))["calendars"])["id"],
        world.work.id
    );
    assert_eq!(rows(&assistant.spring("events")), lunch);
}

#[test]
fn a_calendar_outside_the_allow_list_is_out_of_reach() {
    let world = World::new();
    with_lunch(&world);
    let private = world
        .home
        .put("doctor.ics", &meeting("Doctor", "20360325T1500", ""));
    let mut assistant =
        world.assistant_with(Route::Dialog, &[("CALDAV_CALENDARS", &world.work.id)]);
    assert_eq!(only(&assistant.spring("events"))["summary"], "Lunch");
    assistant
        .attempt("get_event", json!({"id": private.id}))
        .failure();
    world.refuses(|| {
        assistant.attempt("update_event", json!({"id": private.id, "summary": "Seen"}))
    });
}

#[test]
#[ignore = "needs a real server: tests/servers/run"]
fn a_default_calendar_that_is_also_an_outbox_is_a_calendar_needs_outbox() {
    let world = World::new();
    let personal = world.calendar("personal");
    let mut assistant = world.assistant_with(Route::Dialog, &[("CALDAV_CALENDARS", "personal")]);
    assistant.call(
        "create_event",
        json!({"calendar_id": "personal", "summary": "Walk", "start": "2035-06-01T08:00"}),
    );
    let walk = only(&assistant.list("events", "2035-06-01", "2035-06-02"));
    assert_eq!(walk["calendar"], personal.id);
    assistant.approve("delete_event", json!({"id": walk["id"]}));
}

#[test]
#[ignore = "needs a real server: tests/servers/run"]
fn a_wrong_password_is_named_and_the_process_keeps_serving_needs_passwords() {
    let world = World::new();
    let mut assistant = world.assistant_with(Route::Dialog, &[("CALDAV_PASSWORD", "mistyped")]);
    for tool in ["list_calendars", "list_events"] {
        let failure = assistant.attempt(tool, json!({})).failure();
        assert!(
            failure.contains("CALDAV_PASSWORD") && !failure.contains("mistyped"),
            "{failure}"
        );
    }
}

#[test]
#[ignore = "needs a real server: tests/servers/run"]
fn digest_login_holds_for_calls_sent_together_needs_digest() {
    let world = World::new();
    let talk = |hour| json!({"calendar_id": world.work.id, "summary": "Talk", "start": format!("2036-03-25T{hour}:00")});
    world
        .assistant()
        .call_together("create_event", &[10, 11, 12, 13, 14, 15].map(talk));
    assert_eq!(world.work.stored().len(), 6);
}

#[test]
#[ignore = "needs a real server: tests/servers/run"]
fn a_self_signed_certificate_is_refused_until_the_user_accepts_it_needs_tls() {
    let world = World::new();
    let lunch = with_lunch(&world);
    let mut careful = world.assistant_with(Route::Dialog, &[("CALDAV_INSECURE_TLS", "")]);
    let failure = careful.attempt("list_events", json!({})).failure();
    assert!(
        failure.contains("certificate") && failure.contains("CALDAV_INSECURE_TLS"),
        "{failure}"
    );
    let mut trusting = world.assistant_with(Route::Dialog, &[("CALDAV_INSECURE_TLS", "true")]);
    assert_eq!(rows(&trusting.spring("events")), lunch);
}
