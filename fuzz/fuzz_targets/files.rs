//! Any bytes as a whole .ics file. Each entry gets a name of its own. Made ready for an import, it
//! names no person whom a server could write to, and an export of it splits into it again.
#![no_main]

use caldav_mcp::calendar::clock::Instant;
use caldav_mcp::calendar::details::OwnAddresses;
use caldav_mcp::calendar::edit::import::{self, Standing};
use caldav_mcp::calendar::edit::{Context, Storage};
use caldav_mcp::calendar::join::Joiner;
use caldav_mcp::calendar::split::{Split, looks_like_calendar};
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

    let context = Context {
        viewer: &viewer(input),
        now: Instant(1_798_200_000),
        own: &OwnAddresses::default(),
        storage: Storage {
            sends_notices: true,
            ..Storage::default()
        },
    };
    for piece in &pieces {
        let Ok(imported) = import::prepare(piece, context) else {
            continue;
        };
        let bytes = imported.entry.document.to_bytes();
        for line in str::from_utf8(&bytes)
            .unwrap()
            .replace("\r\n ", "")
            .split(['\r', '\n'])
        {
            let name = line.split([':', ';']).next().unwrap();
            assert!(!name.trim().eq_ignore_ascii_case("ATTENDEE"), "{line}");
        }
        let standing = import::standing(&imported, &imported.entry, context);
        assert!(matches!(standing, Standing::Unchanged));

        let mut joiner = Joiner::default();
        joiner.add(&bytes).unwrap();
        assert!(!Split::of(&joiner.finish(None)).unwrap().is_empty());
    }
});
