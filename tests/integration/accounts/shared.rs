//! One calendar that both accounts reach, and the settings and names that span the accounts.

use super::{
    NAMES, Pair, assert_says, calendar_id, each, entry, event_id, lookup, monday, with_account,
};
use caldav_mcp::Config;
use caldav_mcp::sim::Dav;
use serde_json::{Value, json};

const AT_THREE: &str = "SUMMARY:both\nDTSTART:20270104T150000Z\nDURATION:PT1H";

/// Starts two users' accounts with that setting of the calendars that are not busy.
fn with_not_busy(entries: &str) -> Pair {
    with_logins(["alice", "sam"], entries)
}

/// Starts both accounts with those user names, and that setting of the calendars that are not busy.
fn with_logins(users: [&str; 2], not_busy: &str) -> Pair {
    let mut pair = Pair::new();
    let mut config = Config::from_variables(lookup(&[("CALDAV_NOT_BUSY", not_busy)])).unwrap();
    for (name, user) in NAMES.into_iter().zip(users) {
        config = with_account(config, name, &[("CALDAV_USERNAME", user)]);
    }
    pair.session.restart_as(config).unwrap();
    pair
}

fn agenda(pair: &mut Pair, calendars: &[&str]) -> Value {
    let arguments = monday(json!({"view": "agenda", "calendars": calendars}));
    pair.call("list_events", arguments)["days"][0]["events"].take()
}

#[test]
fn an_entry_that_both_accounts_have_at_one_address_counts_once() {
    let mut pair = Pair::with([&[("CALDAV_READ_ONLY", "true")], &[]]);
    for name in NAMES {
        let event = entry("VEVENT", "b", AT_THREE);
        pair.server(name).put("work", "b", event);
    }
    // The entries `a` have one address too, but differ, so the servers cannot be the same for them.
    let rows = agenda(&mut pair, &[]);
    assert_eq!(each(&rows, "summary"), ["one", "two", "both"]);
    assert_eq!(
        (&rows[2]["calendar"], rows[2].get("clashes")),
        (&json!("two:Work"), None)
    );
    let search = pair.call("search_events", monday(json!({"totals": true})));
    assert_eq!(search["total"]["minutes"], 180);
    assert_eq!(
        pair.call("search_events", monday(json!({"duplicates": true})))["count"],
        0
    );
    assert_eq!(pair.call("get_free_busy", monday(json!({})))["count"], 3);
    assert_eq!(
        each(&agenda(&mut pair, &["one"]), "summary"),
        ["one", "both"]
    );
}

#[test]
fn an_entry_counts_once_also_under_another_host_name() {
    let mut pair = Pair::with([&[], &[("CALDAV_URL", "https://alias.example.test/")]]);
    let known_as = Dav::default().profile.url;
    pair.route(move |dav, request| {
        let mut request = request.clone();
        request.url = request.url.replace("https://alias.example.test/", known_as);
        Ok(dav.respond(&request))
    });
    for name in NAMES {
        let event = entry("VEVENT", "b", AT_THREE);
        pair.server(name).put("work", "b", event);
    }
    let rows = agenda(&mut pair, &[]);
    assert_eq!(each(&rows, "summary"), ["one", "two", "both"]);
    let search = pair.call("search_events", monday(json!({"totals": true})));
    assert_eq!(search["total"]["events"], 3);
}

#[test]
fn an_event_does_not_run_into_itself_in_the_other_account() {
    for account in NAMES {
        let mut pair = Pair::new();
        for name in NAMES {
            let event = entry("VEVENT", "b", AT_THREE);
            pair.server(name).put("work", "b", event);
        }
        let later = json!({"id": event_id(account, "work", "b"), "start": "2027-01-04T15:30"});
        assert_eq!(pair.call("update_event", later).get("conflicts"), None);
    }
}

#[test]
fn a_meeting_does_not_clash_with_its_copy_that_has_a_travel_time() {
    let mut pair = Pair::new();
    let travel = format!("{AT_THREE}\nX-APPLE-TRAVEL-DURATION;VALUE=DURATION:PT30M");
    pair.server("one")
        .put("home", "b", entry("VEVENT", "b", &travel));
    pair.server("two")
        .put("work", "b", entry("VEVENT", "b", AT_THREE));
    let rows = agenda(&mut pair, &[]);
    assert_eq!(each(&rows, "summary"), ["one", "two", "both", "both"]);
    assert!(!rows.to_string().contains("clashes"), "{rows}");
}

#[test]
fn a_share_on_nextcloud_is_shown_as_its_owner_has_it_and_a_mere_copy_stays() {
    let mut pair = Pair::new();
    let event = entry("VEVENT", "b", AT_THREE);
    let masked = event.replace("both", "Busy");
    pair.server("one").put("club_shared_by_alice", "b", masked);
    pair.server("one").put("copies", "b", event.clone());
    pair.server("two").put("club", "b", event);
    let listed = pair.call("list_events", json!({"from": "2027-01-04T14:00"}));
    assert_eq!(
        each(&listed["events"], "calendar"),
        [calendar_id("one", "copies"), calendar_id("two", "club")]
    );
}

#[test]
fn a_short_name_is_unique_among_all_accounts_also_in_a_call_on_one() {
    let mut pair = Pair::new();
    let task = entry("VTODO", "c", "SUMMARY:club\nDUE;VALUE=DATE:20270105");
    pair.server("two").put("club", "c", task);
    let names = |pair: &mut Pair| {
        let arguments = json!({"view": "agenda", "calendars": ["two"]});
        each(&pair.call("list_tasks", arguments)["rows"], "calendar")
    };
    assert_eq!(names(&mut pair), ["two:Work", "two:club"]);
    pair.call("list_calendars", json!({}));
    assert_eq!(names(&mut pair), ["two:Work", "club"]);
}

#[test]
fn a_row_of_one_account_clashes_with_the_other_or_says_that_it_could_not_look() {
    let mut pair = Pair::new();
    let lines = "SUMMARY:other\nDTSTART:20270104T113000Z\nDURATION:PT1H";
    pair.server("one")
        .put("home", "b", entry("VEVENT", "b", lines));
    assert_eq!(agenda(&mut pair, &["two"])[0]["clashes"], true);
    pair.cut_off("one");
    pair.session.restart().unwrap();
    let page = pair.call(
        "list_events",
        monday(json!({"view": "agenda", "calendars": ["two"]})),
    );
    assert_says(&page["notes"], "could be checked for clashes, as one:");
    let search = pair.call(
        "search_events",
        monday(json!({"clashing": true, "calendars": ["two"]})),
    );
    assert_eq!(
        (&search["count"], &search["incomplete"]),
        (&json!(0), &json!(true))
    );
}

#[test]
fn an_account_or_a_calendar_that_is_not_busy_counts_when_the_call_names_just_that() {
    for (setting, calendars, count) in [
        ("two", json!([]), 1),
        ("two", json!(["two"]), 2),
        ("two", json!(["two:work"]), 1),
        ("two:club", json!([]), 2),
        // The other account has its own calendar at that path.
        ("two:work", json!([]), 2),
        ("club", json!(["two"]), 1),
        ("club", json!(["two", "two:club"]), 2),
        ("two:work, two:home, two:club", json!(["two"]), 2),
    ] {
        let mut pair = with_not_busy(setting);
        let event = entry("VEVENT", "b", AT_THREE);
        pair.server("two").put("club", "b", event);
        let busy = pair.call("get_free_busy", monday(json!({"calendars": calendars})));
        assert_eq!(
            (&busy["count"], busy.get("notes")),
            (&json!(count), None),
            "{setting} {calendars}"
        );
    }
}

#[test]
fn a_calendar_of_an_account_that_is_not_busy_stays_so_where_it_is_shared() {
    let mut pair = with_not_busy("two");
    let event = entry("VEVENT", "b", AT_THREE);
    pair.server("one")
        .put("club_shared_by_alice", "b", event.clone());
    pair.server("two").put("club", "b", event);
    let busy = pair.call("get_free_busy", monday(json!({})));
    assert_eq!(
        each(&busy["busy"], "calendar"),
        [calendar_id("one", "work")]
    );
}

#[test]
fn a_calendar_that_is_not_busy_stays_so_in_a_second_account_with_the_same_login() {
    let mut pair = with_logins(["alice", "alice"], "two:club");
    for name in NAMES {
        pair.server(name)
            .put("club", "b", entry("VEVENT", "b", AT_THREE));
    }
    let busy = pair.call("get_free_busy", monday(json!({})));
    assert_eq!(
        each(&busy["busy"], "calendar"),
        NAMES.map(|name| calendar_id(name, "work"))
    );
}

#[test]
fn free_slots_say_whose_time_is_not_counted_and_do_not_need_that_account() {
    let mut pair = with_not_busy("two");
    let question = monday(json!({"min_minutes": 30, "view": "agenda"}));
    let answer = pair.call("get_free_busy", question.clone());
    assert_says(&answer["notes"], "not the user's own time: two:");
    assert_eq!((answer.get("busy"), &answer["count"]), (None, &json!(2)));

    pair.cut_off("two");
    pair.session.restart().unwrap();
    let without = pair.call("get_free_busy", question);
    assert_eq!(without["free"], answer["free"]);
    assert_eq!(without["free"].as_array().unwrap().len(), 2);
}

#[test]
fn without_a_calendar_of_the_users_own_there_are_no_free_slots_and_a_note_says_why() {
    let answer =
        with_not_busy("one, two").call("get_free_busy", monday(json!({"min_minutes": 30})));
    assert_eq!((answer.get("free"), answer.get("incomplete")), (None, None));
    assert_says(
        &answer["notes"],
        "No calendar counts as the user's own time",
    );
}

#[test]
fn an_accounts_name_means_all_its_calendars_though_one_of_them_has_that_name() {
    let mut pair = Pair::new();
    pair.server("two")
        .put("two", "b", entry("VEVENT", "b", AT_THREE));
    let rows = agenda(&mut pair, &["two"]);
    assert_eq!(each(&rows, "summary"), ["two", "both"]);
    let of_the_second = rows[1]["calendar"].as_str().unwrap();
    assert_eq!(
        each(&agenda(&mut pair, &[of_the_second]), "summary"),
        ["both"]
    );
    let refusal = pair.refusal("list_events", json!({"calendars": ["two", "three"]}));
    assert_says(
        refusal,
        "Name 2 of the calendars: No such calendar is available. Use",
    );
}

#[test]
fn a_name_that_may_be_in_an_account_that_is_down_is_refused_with_the_known_id_first() {
    let mut pair = Pair::new();
    pair.cut_off("two");
    pair.session.restart().unwrap();
    let arguments = monday(json!({"calendars": ["Work"]}));
    let refusal = pair.session.call("list_events", arguments).unwrap_err();
    let advice = format!("If you mean {}, give that id.", calendar_id("one", "work"));
    assert!(refusal.starts_with(&advice), "{refusal}");
}
