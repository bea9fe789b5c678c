//! Variables, `call`, `undo` and `--demo`, through the built binary.

use crate::loopback::{BASIC, Mock, account_with};
use crate::program::{Program, assert_mentions};
use caldav_mcp::sim::Dav;
use serde_json::json;
use std::fs;
use tempfile::{NamedTempFile, tempdir};

#[test]
fn help_and_version_need_no_valid_settings() {
    let broken = || Program::new().with("CALDAV_URL", "nonsense");
    assert_mentions(
        &broken().run(&["--help"]).success(),
        &["call", "check", "history", "replay", "--demo", "CALDAV_URL"],
    );
    assert_eq!(
        broken().run(&["--version"]).success().trim(),
        concat!("caldav-mcp ", env!("CARGO_PKG_VERSION"))
    );
}

#[test]
fn completions_name_the_commands_and_their_options_for_each_shell() {
    let broken = || Program::new().with("CALDAV_URL", "nonsense");
    for shell in ["bash", "elvish", "fish", "powershell", "zsh"] {
        let script = broken().run(&["completions", shell]).success();
        assert_mentions(&script, &["caldav-mcp", "agenda", "dry-run"]);
    }
    let unknown = broken().run(&["completions", "dos"]);
    assert_eq!((unknown.code, unknown.stdout.as_str()), (Some(2), ""));
    assert_mentions(&unknown.stderr, &["bash", "zsh"]);
}

#[test]
#[cfg(target_os = "linux")]
fn bash_completes_a_command_and_its_option() {
    let script = Program::new().run(&["completions", "bash"]).success();
    for (words, expected) in [
        (&["ag"][..], "agenda"),
        (&["agenda", "--cal"], "--calendar"),
    ] {
        let typing = format!(
            "COMP_WORDS=(caldav-mcp {}) COMP_CWORD={}\n\
             _caldav-mcp caldav-mcp \"${{COMP_WORDS[-1]}}\" \"${{COMP_WORDS[-2]}}\"\n\
             echo \"${{COMPREPLY[*]}}\"",
            words.join(" "),
            words.len()
        );
        let mut bash = std::process::Command::new("bash");
        let output = bash
            .args(["-c", &(script.clone() + &typing)])
            .output()
            .unwrap();
        assert_eq!(String::from_utf8(output.stdout).unwrap().trim(), expected);
    }
}

#[test]
fn a_fatal_setting_is_one_line_that_names_the_variable_and_not_its_value() {
    let file = NamedTempFile::new().unwrap();
    let beneath_a_file = file.path().join("hunter2");
    for (variable, value) in [
        ("CALDAV_URL", "https://alice:hunter2@calendar.invalid/"),
        ("CALDAV_TIMEZONE", "hunter2"),
        ("CALDAV_READ_ONLY", "hunter2"),
        ("CALDAV_CALENDARS", ""),
        ("CALDAV_ALLOW_TOOLS", "hunter2"),
        ("CALDAV_DENY_TOOLS", "*"),
        ("CALDAV_TOKEN", "Bearer hunter2"),
        ("CALDAV_PASSWORD_FILE", beneath_a_file.to_str().unwrap()),
        ("CALDAV_TOKEN_FILE", file.path().to_str().unwrap()),
        ("CALDAV_TRACE", beneath_a_file.to_str().unwrap()),
    ] {
        for command in [&[][..], &["check"], &["call", "list_calendars"]] {
            let message = Program::new().with(variable, value).run(command).error();
            assert!(
                message.contains(variable) && !message.contains("hunter2"),
                "{message}"
            );
            assert_eq!(message.lines().count(), 1, "{message}");
        }
    }
}

#[cfg(unix)]
#[test]
fn a_value_in_another_encoding_is_not_taken_for_unset() {
    use std::os::unix::ffi::OsStrExt;
    let program = Program::new().with("CALDAV_CALENDARS", std::ffi::OsStr::from_bytes(b"b\xfcro"));
    assert_mentions(&program.run(&[]).error(), &["CALDAV_CALENDARS", "UTF-8"]);
}

#[test]
fn without_an_account_it_lists_its_tools_and_each_call_explains_the_set_up() {
    let mut host = Program::new().serve();
    host.request("tools/list", json!({}));
    assert_eq!(
        host.receive()["result"]["tools"].as_array().unwrap().len(),
        22
    );
    assert_mentions(
        &host.call("list_events", json!({})).unwrap_err(),
        &["CALDAV_URL"],
    );
    host.close();
}

#[test]
fn a_secret_file_gives_its_content_less_the_final_line_break() {
    for (username, variable, content, header) in [
        ("alice", "CALDAV_PASSWORD_FILE", "secret\r\n", BASIC),
        (
            "alice",
            "CALDAV_PASSWORD_FILE",
            " é \n\n",
            "Basic YWxpY2U6IMOpIAo=",
        ),
        ("", "CALDAV_TOKEN_FILE", "a.token\n", "Bearer a.token"),
    ] {
        let (mock, file) = (Mock::caldav(Dav::default()), NamedTempFile::new().unwrap());
        fs::write(&file, content).unwrap();
        let program = Program::new()
            .with("CALDAV_URL", &mock.url)
            .with("CALDAV_USERNAME", username);
        program
            .with(variable, file.path())
            .run(&["call", "list_calendars"])
            .success();
        assert_eq!(mock.requests()[0].header("authorization"), Some(header));
    }
}

#[cfg(target_os = "linux")]
#[test]
fn secrets_are_wiped_from_the_environment_and_still_used() {
    for (username, variable, header) in [
        ("alice", "CALDAV_PASSWORD", "Basic YWxpY2U6aHVudGVyMg=="),
        ("", "CALDAV_TOKEN", "Bearer hunter2"),
    ] {
        let mock = Mock::caldav(Dav::default());
        let program = Program::new()
            .with("CALDAV_URL", &mock.url)
            .with("CALDAV_USERNAME", username);
        let mut host = program.with(variable, "hunter2").serve();
        let environment = fs::read_to_string(format!("/proc/{}/environ", host.child.id())).unwrap();
        assert!(
            environment.contains(&mock.url) && !environment.contains("unter2"),
            "{environment:?}"
        );
        host.call("list_calendars", json!({})).unwrap();
        assert_eq!(mock.requests()[0].header("authorization"), Some(header));
        host.close();
    }
}

#[test]
fn the_demo_ignores_the_account_and_honours_the_other_settings() {
    let mock = Mock::caldav(Dav::default());
    let program = Program::logged_in(&mock.url)
        .with("CALDAV_TOKEN_FILE", "absent")
        .with("CALDAV_CALENDARS", "");
    let listing = program
        .with("CALDAV_TIMEZONE", "Asia/Tokyo")
        .with("CALDAV_MAX_EVENTS", "3");
    let listing = listing.run(&["--demo", "call", "list_events"]).json();
    assert_eq!(listing["count"], 3);
    assert_mentions(listing["now"].as_str().unwrap(), &["Asia/Tokyo"]);
    assert_eq!(mock.connections(), 0);
}

#[test]
fn the_demo_has_a_second_account_with_a_calendar_that_is_not_the_users_time() {
    let listing = Program::new()
        .run(&["--demo", "call", "list_calendars"])
        .json();
    let calendars = listing["calendars"].as_array().unwrap().iter();
    let of_the_family: Vec<_> = calendars
        .filter(|calendar| calendar["account"] == "family")
        .map(|calendar| (calendar["name"].as_str(), calendar["not_busy"].as_bool()))
        .collect();
    assert_eq!(
        of_the_family,
        [(Some("Kids"), None), (Some("Sam"), Some(true))]
    );
}

#[test]
fn a_call_that_fails_says_why_on_stderr() {
    let error = |tool, arguments| {
        Program::new()
            .run(&["--demo", "call", tool, arguments])
            .error()
    };
    assert_mentions(&error("list_evnts", "{}"), &["list_evnts", "list_events, "]);
    assert_mentions(
        &error("list_events", r#"{"form": "2027-01-04"}"#),
        &["from"],
    );
    for arguments in ["{from}", "[]"] {
        let refused = Program::new().run(&["--demo", "call", "list_events", arguments]);
        assert_mentions(&refused.usage_error(), &["not a JSON object"]);
    }
}

#[test]
fn without_a_terminal_a_guarded_tool_needs_yes_whatever_elicitation_says() {
    for elicitation in ["true", "false"] {
        let (dav, id) = account_with("Lunch");
        let (mock, arguments) = (Mock::caldav(dav), json!({"id": id}).to_string());
        let program = || Program::logged_in(&mock.url).with("ELICITATION", elicitation);
        assert_mentions(
            &program().run(&["call", "delete_event", &arguments]).error(),
            &["2027-01-04", "--yes"],
        );
        assert_eq!(mock.writes(), 0);
        assert_eq!(
            program()
                .run(&["call", "delete_event", &arguments, "--yes"])
                .json()["deleted"],
            true
        );
        assert_eq!(mock.writes(), 1);
    }
}

#[test]
fn a_change_is_listed_and_undone_by_later_processes() {
    let (dav, id) = account_with("Lunch");
    let (mock, parent) = (Mock::caldav(dav), tempdir().unwrap());
    let run = |arguments: &[&str]| {
        Program::logged_in(&mock.url)
            .with("CALDAV_HISTORY_DIR", parent.path().join("history"))
            .run(arguments)
    };
    assert_eq!(run(&["history"]).success(), "");
    let deletion = run(&[
        "call",
        "delete_event",
        &json!({"id": id}).to_string(),
        "--yes",
    ])
    .json();
    assert_mentions(
        &run(&["history"]).success(),
        &[deletion["change_id"].as_str().unwrap()],
    );
    run(&[
        "call",
        "undo_change",
        &json!({"change_id": deletion["change_id"]}).to_string(),
        "--yes",
    ])
    .success();
    assert_eq!(
        run(&["call", "get_event", &json!({"id": id}).to_string()]).json()["event"]["summary"],
        "Lunch"
    );
}

#[test]
fn nothing_is_written_when_its_history_cannot_be() {
    let (dav, id) = account_with("Lunch");
    let (mock, file) = (Mock::caldav(dav), NamedTempFile::new().unwrap());
    let program =
        Program::logged_in(&mock.url).with("CALDAV_HISTORY_DIR", file.path().join("history"));
    let error = program
        .run(&[
            "call",
            "delete_event",
            &json!({"id": id}).to_string(),
            "--yes",
        ])
        .error();
    assert_mentions(&error, &["CALDAV_HISTORY_DIR"]);
    assert_eq!(mock.writes(), 0);
}

#[test]
fn history_says_when_it_is_off() {
    assert_mentions(
        &Program::new().run(&["history"]).error(),
        &["CALDAV_HISTORY_DIR is not set"],
    );
}

#[test]
fn undo_goes_back_through_the_changes_of_earlier_processes() {
    let (mock, history) = (Mock::caldav(Dav::default()), tempdir().unwrap());
    let program = || {
        Program::logged_in(&mock.url)
            .with("CALDAV_HISTORY_DIR", history.path())
            .with("CALDAV_EXTRA_TOOLS", "true")
    };
    let task = |summary| {
        let arguments = json!({"calendar_id": "work", "summary": summary});
        json!({"tool": "create_task", "arguments": arguments})
    };
    for changes in [vec![task("First")], vec![task("Second"), task("Third")]] {
        program()
            .run(&[
                "call",
                "apply_changes",
                &json!({"changes": changes}).to_string(),
                "--yes",
            ])
            .success();
    }
    assert_eq!(program().run(&["history"]).success().lines().count(), 3);
    assert_eq!(program().run(&["undo"]).code, Some(1));
    for left in ["\"count\": 1", "\"count\": 0"] {
        program().run(&["undo", "--yes"]).success();
        assert_mentions(
            &program()
                .run(&["call", "list_tasks", r#"{"all_open": true}"#])
                .success(),
            &[left],
        );
    }
    assert_mentions(
        &program().run(&["undo", "--yes"]).stderr,
        &["no change to undo"],
    );
}

#[test]
fn undo_does_not_pass_over_a_change_that_it_cannot_read() {
    let (mock, history) = (Mock::caldav(Dav::default()), tempdir().unwrap());
    let program = || Program::logged_in(&mock.url).with("CALDAV_HISTORY_DIR", history.path());
    let create = || {
        program()
            .run(&[
                "call",
                "create_task",
                r#"{"calendar_id": "work", "summary": "x"}"#,
            ])
            .json()
    };
    let [_, latest] = [create(), create()];
    std::fs::write(
        history
            .path()
            .join(format!("{}.json", latest["change_id"].as_str().unwrap())),
        "{",
    )
    .unwrap();
    assert_mentions(
        &program().run(&["undo", "--yes"]).error(),
        &["cannot be read", "change_id"],
    );
    assert_eq!(
        program()
            .run(&["call", "list_tasks", r#"{"all_open": true}"#])
            .json()["count"],
        2
    );
}

#[test]
fn call_undoes_only_its_own_changes_without_an_id_and_undo_those_of_any_client() {
    let (history, mock) = (tempdir().unwrap(), Mock::caldav(account_with("Lunch").0));
    let program = || Program::logged_in(&mock.url).with("CALDAV_HISTORY_DIR", history.path());
    let event = |summary| json!({"calendar_id": "home", "summary": summary, "start": "2027-02-01"});
    program()
        .run(&["call", "create_event", &event("Script").to_string()])
        .success();
    let mut host = program().serve();
    host.call("create_event", event("Assistant")).unwrap();
    host.close();
    let listing = || {
        program()
            .run(&[
                "call",
                "list_events",
                r#"{"from": "2027-02-01", "to": "2027-02-02"}"#,
            ])
            .json()
    };

    program().run(&["call", "undo_change", "--yes"]).success();
    assert_mentions(
        &program().run(&["call", "undo_change", "--yes"]).error(),
        &["another client's", "`change_id`"],
    );
    assert_eq!(
        (&listing()["count"], &listing()["events"][0]["summary"]),
        (&json!(1), &json!("Assistant"))
    );
    program().run(&["undo", "--yes"]).success();
    assert_eq!(listing()["count"], 0);
}
