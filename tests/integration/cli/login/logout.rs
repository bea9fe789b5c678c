//! What `logout` removes, and what it says stays behind.

use super::site;
use crate::program::{Home, account_section, assert_mentions, files_in};
use serde_json::json;

#[test]
fn logout_takes_the_accounts_calendars_out_of_the_other_settings() {
    let rest = "[accounts.ab]\n";
    let home = Home::with_settings(format!(
        "default_calendar = 'a:work'\nnot_busy = ['a', 'ab:home', 'a:/x/', 'Holidays']\n\
         {rest}[accounts.a]\n"
    ));
    home.program().run(&["logout", "a"]).success();
    assert_eq!(
        home.settings(),
        format!("not_busy = [\"ab:home\", \"Holidays\"]\n{rest}")
    );
}

#[test]
fn logout_removes_one_account_with_its_secret_and_its_cache() {
    let mock = site("/");
    let kept = format!(
        "cache_dir = '~/cache'\n{}",
        account_section("work-2", &mock.url)
    );
    let home = Home::with_settings(kept.clone() + &account_section("work", &mock.url));
    let files = ["work-2.1.caldav-cache", "work.txt", "work.1.caldav-cache"]
        .map(|name| home.write(&format!("cache/{name}"), ""));
    home.program().run(&["logout", "work"]).success();
    assert_eq!(
        (home.settings(), files_in(&home.0.path().join("cache"))),
        (kept, files[..2].to_vec())
    );
    assert_mentions(
        &home.program().run(&["logout", "work"]).error(),
        &["no account", "work-2"],
    );
}

#[test]
fn logout_leaves_no_draft_and_a_running_server_saves_no_cache_afterwards() {
    let mock = site("/");
    let home = Home::with_settings(format!(
        "cache_dir = '~/cache'\n{}",
        account_section("work", &mock.url)
    ));
    let mut host = home.program().serve();
    host.call("list_events", json!({})).unwrap();
    let drafts = [
        home.write("cache/.caldav-mcp-draft-Ab12Cd", "BEGIN:VEVENT"),
        home.write(
            ".config/caldav-mcp/.caldav-mcp-draft-Ab12Cd",
            "password = 'secret'",
        ),
        home.write(
            ".config/caldav-mcp/.tmpAb12Cd",
            "# Settings of caldav-mcp.\npassword = 'secret'",
        ),
    ];
    home.program().run(&["logout", "work"]).success();
    host.call(
        "create_event",
        json!({"calendar_id": "work", "summary": "Lunch", "start": "2027-01-04"}),
    )
    .unwrap();
    host.call("list_events", json!({"from": "2027-01-01"}))
        .unwrap();
    host.close();
    assert!(
        drafts.iter().all(|draft| !draft.exists())
            && files_in(&home.0.path().join("cache")).is_empty()
    );
}

#[test]
fn logout_says_what_stays_behind_but_shows_no_secret_that_was_given_as_a_file() {
    let home = Home::with_settings(
        "history_dir = '~/old'\n[accounts.a]\npassword_file = '~/own.txt'\n\
         [accounts.b]\npassword_file = 'hunter2'",
    );
    home.write("own.txt", "secret");
    assert!(
        !home
            .program()
            .run(&["logout", "b"])
            .success()
            .contains("hunter2")
    );
    home.write("old/a.ics", "");
    assert_mentions(
        &home.program().run(&["logout", "a"]).success(),
        &["own.txt is your own", "changed are still in"],
    );
}
