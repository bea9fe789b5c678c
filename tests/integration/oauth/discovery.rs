//! How a client finds the issuer and registers, and which addresses the settings take.

use crate::support::oauth::{BASE, CALLBACK, Site};
use caldav_mcp::oauth::{Endpoint, Grants, MAX_BODY_BYTES, PublicUrl, Redirects};
use serde_json::{Value, json};

fn register(site: &mut Site, metadata: Value) -> (u16, Value) {
    let reply = site.send("POST", "/register", metadata.to_string());
    (reply.status, reply.last())
}

#[test]
fn a_401_leads_to_the_metadata_and_that_to_the_endpoints() {
    let mut site = Site::default();
    let metadata = format!("{BASE}/.well-known/oauth-protected-resource/mcp");
    for (token, error) in [(None, ""), (Some("wrong"), r#"error="invalid_token", "#)] {
        let reply = site.show(token).unwrap_err();
        let challenge =
            format!(r#"Bearer {error}resource_metadata="{metadata}", scope="read write""#);
        assert_eq!(reply.status, 401);
        assert_eq!(reply.header("www-authenticate"), Some(&*challenge));
    }
    for path in ["/mcp", ""] {
        let path = format!("/.well-known/oauth-protected-resource{path}");
        let resource = site.send("GET", &path, "").last();
        assert_eq!(resource["resource"], format!("{BASE}/mcp"));
        assert_eq!(resource["authorization_servers"], json!([BASE]));
    }
    let server = site.send("GET", Endpoint::ServerMetadata.path(), "").last();
    assert_eq!(server["issuer"], BASE);
    assert_eq!(server["token_endpoint"], format!("{BASE}/token"));
    assert_eq!(server["code_challenge_methods_supported"], json!(["S256"]));
    assert_eq!(
        server["authorization_response_iss_parameter_supported"],
        true
    );
}

#[test]
fn registering_keeps_the_allowed_redirects_and_stores_nothing() {
    let mut site = Site::default();
    let foreign = "https://other.example.test/callback";
    let (status, client) = register(
        &mut site,
        json!({"redirect_uris": [foreign, CALLBACK], "client_name": "<b>Claude</b>"}),
    );
    assert_eq!(
        (status, &client["redirect_uris"]),
        (201, &json!([CALLBACK]))
    );
    assert!(!client.to_string().contains("Claude") && site.grants == Grants::default());
    for (metadata, error) in [
        (json!({"redirect_uris": [foreign]}), "invalid_redirect_uri"),
        (json!({}), "invalid_redirect_uri"),
        (
            json!({"redirect_uris": CALLBACK}),
            "invalid_client_metadata",
        ),
        (json!("text"), "invalid_client_metadata"),
    ] {
        let (status, refusal) = register(&mut site, metadata);
        assert_eq!((status, refusal["error"].as_str()), (400, Some(error)));
    }
}

#[test]
fn only_the_clients_that_want_a_secret_get_one() {
    let chatgpt = "https://chatgpt.com/connector_platform_oauth_redirect";
    for (redirect, asked, given, has_secret) in [
        (CALLBACK, "none", "none", false),
        (CALLBACK, "client_secret_basic", "none", false),
        (CALLBACK, "client_secret_post", "client_secret_post", true),
        (chatgpt, "none", "none", true),
    ] {
        let metadata = json!({"redirect_uris": [redirect], "token_endpoint_auth_method": asked});
        let (_, client) = register(&mut Site::default(), metadata);
        assert_eq!(client["token_endpoint_auth_method"], given);
        assert_eq!(client["client_secret"].is_string(), has_secret);
    }
}

#[test]
fn each_endpoint_takes_only_its_methods_and_16_kib() {
    let mut site = Site::default();
    for endpoint in Endpoint::ALL {
        let reply = site.send("OPTIONS", endpoint.path(), "");
        assert!(reply.status == 405 && reply.header("allow").is_some());
    }
    assert_eq!(site.send("GET", "/token", "").status, 405);
    let metadata = json!({"redirect_uris": [CALLBACK]}).to_string();
    for (size, status) in [(MAX_BODY_BYTES, 201), (MAX_BODY_BYTES + 1, 413)] {
        let body = format!("{metadata:size$}");
        assert_eq!(site.send("POST", "/register", body).status, status);
    }
}

#[test]
fn the_public_address_is_https_or_loopback_and_has_no_path() {
    let issuer = |text| PublicUrl::parse(text).map(|url| url.issuer());
    for typed in [
        "https://calendar.example.test/",
        "HTTPS://Calendar.example.test:443",
        "https://calendar.example.test/mcp",
        "https://calendar.example.test/mcp/",
    ] {
        assert_eq!(issuer(typed).as_deref(), Some(BASE));
    }
    assert_eq!(issuer("http://[::1]:81").unwrap(), "http://[::1]:81");
    for typed in [
        "calendar.example.test",
        "http://calendar.example.test",
        "ftp://localhost",
        "https://calendar.example.test/calendar",
        "https://ada@calendar.example.test",
        "https://calendar.example.test?a",
        "https://calendar.example.test#a",
    ] {
        assert_eq!(issuer(typed), None, "{typed}");
    }
}

#[test]
fn an_added_redirect_is_a_whole_https_address() {
    let add = |item| Redirects::new(&["", item], String::new()).err();
    assert_eq!(add("https://app.example.test/done"), None);
    for item in [
        "app.example.test",
        "http://app.example.test/done",
        "https://*.example.test/done",
        "https://app.example.test/done#a",
        "https://ada@app.example.test/done",
        "javascript:alert(1)",
    ] {
        assert_eq!(add(item), Some(2), "{item}");
    }
}
