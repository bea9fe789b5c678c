//! Any text as a settings file: no message shows a password, line ends do not matter, and what is accepted can start.
#![no_main]

use caldav_mcp::io::parse_settings;
use caldav_mcp::{Config, Server};

/// It is longer than a fuzzer could guess, and too long for an account's name, which messages show.
const PASSWORD: &str = "7c1e9a0b6f3d4e52b8c0f1a25d8e3b7a9c4f6012";

libfuzzer_sys::fuzz_target!(|input: &str| {
    // A mutation would spoil the password itself, so the input has a `$` for it.
    let text = input.replace('$', PASSWORD);
    let outcome = parse(&text);
    match &outcome {
        Ok(config) => {
            Server::new(config.clone(), [0; 32]).unwrap();
            assert_eq!(
                &serde_json::from_value::<Config>(serde_json::json!(config)).unwrap(),
                config
            );
        }
        Err(message) => assert!(
            !message.contains(PASSWORD) && !message.contains('\n'),
            "{message}"
        ),
    }
    // Within a string of several lines, a line's end is part of the value.
    if !["\r", "'''", "\"\"\""]
        .iter()
        .any(|mark| text.contains(mark))
    {
        assert_eq!(parse(&text.replace('\n', "\r\n")).ok(), outcome.ok());
    }
});

fn parse(text: &str) -> Result<Config, String> {
    parse_settings(text).map_err(|error| error.to_string())
}
