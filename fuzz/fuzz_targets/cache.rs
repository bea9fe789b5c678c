//! Any bytes as the content of every cache file. With a wrong checksum they change no answer. With the right one they
//! may, but they cause no panic and no request outside the allow-list, and an edit still starts from the server's entry.
#![no_main]

use caldav_mcp::Config;
use caldav_mcp::sim::Profile;
use caldav_mcp_fuzz::support::{KnownServers, Session};
use caldav_mcp_fuzz::{call, check_requests, session_on};
use serde_json::{Value, json};

libfuzzer_sys::fuzz_target!(|content: &[u8]| {
    let profiles = [
        Profile::default,
        Profile::indexed,
        Profile::radicale,
        Profile::without_sync,
    ];
    let mut session = session_on(
        profiles[content.len() % profiles.len()](),
        Config::with_cache_on_disk,
    );
    let fresh = read(&mut session);

    restart_with(&mut session, content, |checksum| !checksum);
    assert_eq!(read(&mut session), fresh);

    restart_with(&mut session, content, |checksum| checksum);
    call(&mut session, "list_events", json!({"limit": 5}));
    call(&mut session, "list_tasks", json!({"limit": 5}));
    call(&mut session, "get_free_busy", json!({}));
    let id = session.dav.id("e1", "work", "meeting.ics");
    session
        .call("update_event", json!({"id": id, "location": "Attic"}))
        .unwrap();
    assert!(
        session
            .dav
            .text("work", "meeting.ics")
            .unwrap()
            .contains("SUMMARY:Planning")
    );
    check_requests(&session);
});

fn read(session: &mut Session) -> Value {
    let listing = session
        .call(
            "list_events",
            json!({"from": "2027-01-04", "to": "2027-01-10"}),
        )
        .unwrap();
    // Until the files are saved.
    session.advance(2_000);
    listing
}

fn restart_with(session: &mut Session, content: &[u8], seal: fn(u32) -> u32) {
    assert!(!session.cache.files.is_empty());
    for (name, file) in &mut session.cache.files {
        file.truncate(file.iter().position(|&byte| byte == b'\n').unwrap() + 1);
        file.extend(content);
        file.extend(seal(crc32fast::hash(&[name.as_bytes(), file].concat())).to_le_bytes());
    }
    session.restart().unwrap();
}
