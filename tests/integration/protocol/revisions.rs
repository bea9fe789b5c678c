//! Handshakes, and deciding the era of each request.

use super::host::{
    CAPABILITIES_KEY, Host, MODERN, REVISIONS, VERSION_KEY, error_text, forms, only,
};
use serde_json::{Value, json};

#[test]
fn one_process_serves_all_five_revisions() {
    let mut host = Host::new(&[]);
    let mut catalogs = Vec::new();
    for revision in REVISIONS {
        let is_modern = revision == MODERN;
        let hello = host.greet(revision, json!({}));
        assert_eq!(hello["capabilities"], json!({"tools": {}}));
        assert!((1..=2_048).contains(&hello["instructions"].as_str().unwrap().len()));
        if is_modern {
            assert!(
                hello["supportedVersions"]
                    .as_array()
                    .unwrap()
                    .iter()
                    .rev()
                    .eq(&REVISIONS)
            );
        } else {
            assert_eq!(hello["protocolVersion"], revision);
            assert_eq!(hello["serverInfo"]["name"], "caldav-mcp");
        }

        let listed = host.ask("tools/list", json!({}))["result"].take();
        for result in [&hello, &listed] {
            assert_eq!(
                [result["ttlMs"].is_u64(), result["cacheScope"] == "private"],
                [is_modern; 2]
            );
        }
        catalogs.push(listed["tools"].clone());

        let called = host.ask("tools/call", json!({"name": "list_events"}))["result"].take();
        assert_eq!(called["structuredContent"]["events"][0]["summary"], "Lunch");
        let text: Value =
            serde_json::from_str(called["content"][0]["text"].as_str().unwrap()).unwrap();
        assert_eq!(text, called["structuredContent"]);

        let failed = host.ask("tools/call", json!({"name": "get_event"}));
        assert!(error_text(&failed).contains("id"));
        for result in [&hello, &listed, &called, &failed["result"]] {
            let is_signed =
                result["_meta"]["io.modelcontextprotocol/serverInfo"]["name"] == "caldav-mcp";
            assert_eq!(
                [result["resultType"] == "complete", is_signed],
                [is_modern; 2]
            );
        }
    }
    assert!(
        catalogs
            .iter()
            .all(|tools| tools[0].is_object() && *tools == catalogs[0])
    );
}

#[test]
fn initialize_answers_any_other_version_with_the_newest_that_has_a_handshake() {
    for asked in [json!(MODERN), json!("2024-10-07"), json!(7), Value::Null] {
        let params = json!({"protocolVersion": asked, "_meta": {VERSION_KEY: MODERN}});
        assert_eq!(
            Host::new(&[]).ask("initialize", params)["result"]["protocolVersion"],
            "2025-11-25"
        );
    }
}

#[test]
fn only_ping_is_answered_before_a_handshake() {
    let mut host = Host::new(&[]);
    assert_eq!(host.ask("ping", json!({}))["result"], json!({}));
    for method in ["tools/list", "tools/call", "server/discover"] {
        assert_eq!(
            host.ask(method, json!({"_meta": {"progressToken": 1}}))["error"]["code"],
            -32602
        );
    }
    host.switch_to(MODERN);
    assert!(host.ask("tools/list", json!({}))["result"]["tools"].is_array());
}

#[test]
fn ping_belongs_to_the_older_revisions_and_discover_to_the_newest() {
    for revision in REVISIONS {
        let mut host = Host::speaking(revision, json!({}));
        let (known, unknown) = if revision == MODERN {
            ("server/discover", "ping")
        } else {
            ("ping", "server/discover")
        };
        assert!(host.ask(known, json!({}))["result"].is_object());
        assert_eq!(host.ask(unknown, json!({}))["error"]["code"], -32601);
    }
}

#[test]
fn each_request_has_its_own_era_and_capabilities() {
    let mut host = Host::speaking(MODERN, json!({}));
    host.greet("2025-11-25", forms());
    host.greet(MODERN, json!({}));
    assert!(error_text(&host.begin_deletion()).contains("confirm_token"));
    host.switch_to("2025-11-25");
    assert_eq!(host.begin_deletion()["method"], "elicitation/create");
}

#[test]
fn a_repeated_initialize_replaces_the_capabilities() {
    let mut host = Host::speaking("2025-11-25", forms());
    host.greet("2025-06-18", json!({}));
    assert!(error_text(&host.begin_deletion()).contains("confirm_token"));
}

#[test]
fn a_modern_request_needs_a_known_version_and_capabilities() {
    let mut host = Host::speaking(MODERN, json!({}));
    let mut error_for = |meta: Value| {
        let mut request = host.request(1, "tools/list", json!({}));
        request["params"]["_meta"] = meta;
        only(host.send(&request))["error"].take()
    };
    let unknown = error_for(json!({VERSION_KEY: "2099-01-01", CAPABILITIES_KEY: {}}));
    assert_eq!(unknown["code"], -32022);
    assert_eq!(
        unknown["data"],
        json!({"supported": [MODERN, "2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05"], "requested": "2099-01-01"})
    );
    assert_eq!(error_for(json!({VERSION_KEY: MODERN}))["code"], -32602);
    assert_eq!(
        error_for(json!({VERSION_KEY: 2026, CAPABILITIES_KEY: {}}))["code"],
        -32602
    );
}
