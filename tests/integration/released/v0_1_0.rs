//! What 0.1.0 offered still works, and what it stored still opens.

use super::{
    assert_keeps, assert_same_result, disk_with, fixture, list, put_entries, undo, values,
};
use crate::program::{Program, assert_mentions};
use crate::support::Session;
use caldav_mcp::sim::Dav;
use caldav_mcp::*;
use serde_json::{Value, json};

/// A new process on the calendars and the history directory that 0.1.0 left.
fn upgraded() -> Session {
    let (account, mut dav) = (
        values("released/0.1.0/account.json").remove(0),
        Dav::default(),
    );
    put_entries(&mut dav, &account["entries"]);
    let variables = [
        ("CALDAV_TIMEZONE", "Europe/Berlin"),
        ("CALDAV_HISTORY_DIR", "history"),
    ];
    let mut session =
        Session::new(&variables, dav, Timestamp(account["at"].as_i64().unwrap())).unwrap();
    session.disk = disk_with("history/v1");
    session
}

#[test]
fn its_calls_with_their_ids_and_cursors_give_the_same_fields_and_values() {
    let (mut session, calls) = (upgraded(), values("released/0.1.0/calls.jsonl"));
    assert!(
        calls
            .iter()
            .any(|call| call["arguments"]["after"].is_string())
    );
    for call in calls {
        // The ETags were the server's, and the demo had more calendars.
        assert_same_result(
            &mut session,
            &call,
            &["etag", "now", "notes", "follow_up", "calendars"],
        );
    }
}

fn assert_accepts(released: &Value, current: &Value, path: &str) {
    for keyword in ["type", "maximum", "maxLength", "maxItems"] {
        assert_eq!(released[keyword], current[keyword], "{path}");
    }
    assert!(
        current["minimum"].as_i64() <= released["minimum"].as_i64(),
        "{path}"
    );
    assert!(
        list(&released["enum"])
            .iter()
            .all(|value| list(&current["enum"]).contains(value)),
        "{path}"
    );
    assert!(
        list(&current["required"])
            .iter()
            .all(|name| list(&released["required"]).contains(name)),
        "{path}"
    );
    for (name, property) in released["properties"].as_object().into_iter().flatten() {
        assert_accepts(
            property,
            &current["properties"][name],
            &format!("{path}/{name}"),
        );
    }
    if let Some(items) = released.get("items") {
        assert_accepts(items, &current["items"], path);
    }
}

#[test]
fn its_tools_take_the_same_arguments_and_declare_the_same_fields() {
    let tools = upgraded().request("tools/list", json!({}))["result"]["tools"].take();
    for released in values("released/0.1.0/tools.jsonl") {
        let name = released["name"].as_str().unwrap();
        let current = list(&tools)
            .iter()
            .find(|tool| tool["name"] == name)
            .unwrap();
        assert_eq!(released["annotations"], current["annotations"], "{name}");
        assert_accepts(&released["inputSchema"], &current["inputSchema"], name);
        assert_keeps(
            &released["outputSchema"],
            &current["outputSchema"],
            &["required", "minimum"],
            name,
        );
    }
}

#[test]
fn its_history_is_listed() {
    let listing = Program::new()
        .with("CALDAV_HISTORY_DIR", fixture("history/v1"))
        .run(&["history"])
        .success();
    let changes = [
        "created event \"Created\"",
        "edited event \"Before the edit\"",
        "deleted event",
        "moved event",
        "(undoes ",
    ];
    assert_mentions(&listing, &changes);
    assert!(
        !listing.contains("skipped") && !listing.contains("not confirmed"),
        "{listing}"
    );
}

#[test]
fn every_kind_of_change_in_its_history_is_undone() {
    let cases = [
        ("create", Some("Mon 2019-03-04 09:00 Created work/"), None),
        (
            "edit",
            Some("Tue 2019-03-05 11:00 Edited work/"),
            Some("Tue 2019-03-05 09:00 Before the edit work/"),
        ),
        ("delete", None, Some("Wed 2019-03-06 09:00 Deleted work/")),
        (
            "move",
            Some("Thu 2019-03-07 09:00 Moved home/"),
            Some("Thu 2019-03-07 09:00 Moved work/"),
        ),
        (
            "undo",
            Some("Fri 2019-03-08 09:00 Before the undone edit work/"),
            Some("Fri 2019-03-08 09:00 Redone work/"),
        ),
        (
            "delete_occurrence",
            None,
            Some("Mon 2019-03-25 18:00 Choir work/"),
        ),
        ("complete", None, Some("Thu 2019-03-21 Completed work/")),
        (
            "edit_journal",
            Some("Fri 2019-03-22 Minutes After work/"),
            Some("Fri 2019-03-22 Minutes Before work/"),
        ),
    ];
    let (mut session, account) = (upgraded(), values("released/0.1.0/account.json").remove(0));
    for (change, goes, comes) in cases {
        let difference = undo(&mut session, &account["changes"][change]);
        assert_eq!(difference.gone, goes.as_slice(), "{change}");
        assert_eq!(difference.new, comes.as_slice(), "{change}");
    }
}

/// Every item of the Rust API of 0.1.0, with its type. It holds for as long as this compiles.
#[expect(dead_code, clippy::type_complexity)]
fn its_rust_api(request: Request, response: Response, input: Input, output: Output, step: Step) {
    fn is_data<
        T: Clone + std::fmt::Debug + Eq + Send + Sync + serde::Serialize + serde::de::DeserializeOwned,
    >() {
    }
    fn is_error<T: std::error::Error + Clone + Eq + Send + Sync>() {}
    fn is_key<T: Copy + Ord>() {}
    is_data::<(
        Config,
        Failure,
        Method,
        Request,
        Response,
        FileRequest,
        FileResult,
        Input,
        Output,
        RequestId,
        Timestamp,
    )>();
    is_key::<(RequestId, Timestamp)>();
    let _ = [
        is_error::<ConfigError>,
        is_error::<ToolError>,
        is_error::<TraceError>,
    ];

    let _: Result<Config, ConfigError> =
        Config::from_variables(|_: &str| None::<String>).or(Ok(Config::default()));
    let _: fn(&Config, &str) -> bool = Config::may_send_credentials_to;
    let _: fn(Config, [u8; 32]) -> Result<Server, ConfigError> = Server::new;
    let _: fn(&mut Server, Timestamp, Input) = Server::handle;
    let _: fn(&mut Server) -> Option<Output> = Server::poll_output;
    let _: fn(&Server) -> Option<Timestamp> = Server::poll_timeout;
    let _: fn(Config, [u8; 32], Timestamp, &str, &str) -> Result<Machine, ToolError> =
        Machine::read;
    let _: fn(&mut Machine, Timestamp) -> Step = Machine::poll;
    let _: fn(&mut Machine, RequestId, Result<Response, Failure>) = Machine::handle;
    let _: fn(&Machine) -> Option<Timestamp> = Machine::poll_timeout;
    let _: fn(&[u8]) -> Result<Replay, TraceError> = replay;
    let _: (
        fn(&Replay) -> bool,
        fn(&Replay) -> usize,
        fn(&Replay) -> String,
    ) = (Replay::is_exact, Replay::steps, Replay::to_string);
    let _: (fn(Method) -> &'static str, fn(Method) -> bool) = (Method::as_str, Method::is_write);

    let _: (Method, String, Vec<(String, String)>, Vec<u8>) =
        (request.method, request.url, request.headers, request.body);
    let _: (u16, Vec<(String, String)>, Vec<u8>) =
        (response.status, response.headers, response.body);
    let _: Option<&str> = Request::new(Method::Get, "")
        .with_header("", "")
        .with_body("")
        .header("");
    let _: Option<&str> = Response::new(200)
        .with_header("", "")
        .with_body("")
        .header("");
    let _: (&[&str], usize, Timestamp, RequestId) = (
        Response::HEADERS,
        Input::MAX_LINE,
        Timestamp(0_i64),
        RequestId(0_u64),
    );
    let _ = [
        Method::Options,
        Method::Propfind,
        Method::Report,
        Method::Put,
        Method::Delete,
        Method::Move,
    ];
    let _ = [
        Failure::UnknownHost,
        Failure::Unreachable,
        Failure::Proxy,
        Failure::Certificate,
        Failure::Tls,
    ];
    let _ = [
        Failure::NotSent,
        Failure::Timeout,
        Failure::Interrupted,
        Failure::TooLarge,
    ];

    let (id, name, bytes) = (RequestId(0), String::new, Vec::<u8>::new);
    let _ = [
        input,
        Input::Line(bytes()),
        Input::LineTooLong,
        Input::Closed,
        Input::Timeout,
    ];
    let _ = [
        Input::Http(id, Ok(Response::new(200))),
        Input::File(id, FileResult::Done),
    ];
    let _ = [
        FileResult::Content(bytes()),
        FileResult::Names(vec![name()]),
        FileResult::Missing,
        FileResult::Failed(name()),
    ];
    let _ = [
        output,
        Output::Line(name()),
        Output::Http(id, Request::new(Method::Get, "")),
        Output::Exit,
    ];
    let _ = [
        FileRequest::Save {
            name: name(),
            content: bytes(),
        },
        FileRequest::Load { name: name() },
    ];
    let _ = [FileRequest::Remove { name: name() }, FileRequest::List]
        .map(|request| Output::File(id, request));
    let _ = [
        step,
        Step::Send(id, Request::new(Method::Get, "")),
        Step::Wait,
        Step::Done(Ok(name())),
    ];
}
