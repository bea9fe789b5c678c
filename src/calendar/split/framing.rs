//! The lines that we put around components to make a file of them.

use crate::calendar::unfold::line_end_of;
use std::borrow::Cow;

/// The lines with which every file that we put together begins.
pub const HEADER: &[u8] = b"BEGIN:VCALENDAR\r\nVERSION:2.0\r\nPRODID:-//caldav-mcp//EN\r\n";
/// The line with which it ends.
pub const FOOTER: &[u8] = b"END:VCALENDAR\r\n";

/// Gives a file whose lines end in a CR alone the line end CRLF. The lines of any other file can
/// stand beside those of [`HEADER`] as they are.
pub fn with_usual_line_ends(file: Cow<'_, [u8]>) -> Cow<'_, [u8]> {
    if line_end_of(&file) != b"\r" {
        return file;
    }
    let mut usual = Vec::with_capacity(file.len());
    for (at, &byte) in file.iter().enumerate() {
        usual.push(byte);
        if byte == b'\r' && file.get(at + 1) != Some(&b'\n') {
            usual.push(b'\n');
        }
    }
    Cow::Owned(usual)
}
