//! The tests of scrubbing, searching and inspecting.

mod properties;
mod scrubbing;
mod searching;
mod signals;

/// Writes ASCII in Unicode's invisible tag characters.
fn in_tag_characters(ascii: &str) -> String {
    ascii
        .bytes()
        .map(|byte| char::from_u32(0xE0000 + u32::from(byte)).unwrap())
        .collect()
}
