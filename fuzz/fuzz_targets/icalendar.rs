//! Any bytes as an entry: what is read is written back byte for byte.
#![no_main]

use caldav_mcp::calendar::details::OwnAddresses;
use caldav_mcp::calendar::document::Document;
use caldav_mcp::calendar::line::Line;
use caldav_mcp::calendar::{Entry, busy, fingerprint};
use caldav_mcp::text;
use caldav_mcp_fuzz::viewer;

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let mut joined = Vec::new();
    Line::split(input).for_each(|line| line.write(b"\r\n", &mut joined));
    assert_eq!(joined, input);
    text_stays_one_line(&String::from_utf8_lossy(input));

    let Ok(document) = Document::parse(input) else {
        return;
    };
    assert_eq!(document.to_bytes(), input);
    assert!(fingerprint::same_content(input, input));
    assert!(
        busy::read_free_busy(input)
            .into_iter()
            .flatten()
            .all(|(span, _)| span.start <= span.end)
    );

    let Ok(entry) = Entry::from_document(document, &viewer(input)) else {
        return;
    };
    let own = OwnAddresses::new(["mailto:alice@example.test"]);
    for details in entry.all_details() {
        assert!(details.attendees(&own).count() <= details.part.all("ATTENDEE").count());
        assert!(details.attachments().count() <= details.part.all("ATTACH").count());
        assert!(details.alarms().count() <= details.part.children("VALARM").count());
        let texts = details.all_text(usize::MAX);
        assert!(text::inspect(texts.iter()).lookalike_words.len() <= 5);
        for shown in texts.iter().map(|text| text.shown(2_000).text) {
            assert!(
                !shown.contains(['\0', '\u{1b}', '\u{200b}', '\u{202e}']),
                "{shown:?}"
            );
        }
    }
});

/// So that no argument can add a property.
fn text_stays_one_line(text: &str) {
    let (line, mut bytes) = (Line::with_text("SUMMARY", text), Vec::new());
    line.write(b"\r\n", &mut bytes);
    assert!(
        str::from_utf8(&bytes)
            .unwrap()
            .split("\r\n")
            .all(|folded| folded.len() <= 75)
    );
    let read: Vec<_> = Line::split(&bytes).collect();
    assert!(matches!(&read[..], [only] if only.says_the_same_as(&line)));
}
