//! Any bytes as a whole .ics file: each entry gets a name of its own, holds only what the file
//! does, and comes out the same when it is split again.
#![no_main]

use caldav_mcp::calendar::split::{Split, looks_like_calendar};
use caldav_mcp::calendar::{Entry, Flaw};
use caldav_mcp_fuzz::viewer;
use std::collections::BTreeSet;

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    looks_like_calendar(input);
    let Ok(split) = Split::of(input) else {
        return;
    };
    let pieces: Vec<_> = split.pieces().collect();
    let keys: BTreeSet<_> = pieces.iter().map(|piece| &piece.key).collect();
    assert_eq!((pieces.len(), keys.len()), (split.len(), split.len()));

    let zone = viewer(input);
    for piece in &pieces {
        let Ok(entry) = Entry::parse(&piece.bytes, &zone) else {
            continue;
        };
        assert_eq!(entry.schedule.kind, piece.kind);
        assert!(entry.document.calendar.line("METHOD").is_none());
        if entry.schedule.flaws.contains(&Flaw::SeveralEntries) {
            // One UID was written in several ways.
            continue;
        }
        let again = Split::of(&piece.bytes).expect("an entry is a file too");
        assert_eq!(again.len(), 1);
    }
});
