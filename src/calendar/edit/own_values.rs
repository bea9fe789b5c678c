//! Keeps an occurrence's own status or privacy while its whole series is cancelled or private.
//!
//! Cancelling a series writes CANCELLED into every override, because other apps read each part by
//! itself. That would hide which of them were cancelled or tentative on their own. So such an
//! override carries a line that says so, until the series is confirmed again. The same holds for
//! privacy.

use crate::calendar::document::Component;
use crate::calendar::line::Line;

/// The property of our own that holds the value. Its X-PROPERTY parameter says whose value it is.
const MARKER: &str = "X-CALDAV-MCP-OWN";

fn is_marker_for(line: &Line, property: &str) -> bool {
    line.is(MARKER) && line.parameter_is("X-PROPERTY", property)
}

/// Notes the value that an override has for itself, before its series imposes another.
pub fn remember(part: &mut Component, property: &str, value: &str) {
    forget(part, property);
    part.add(Line::with_text(MARKER, value).with_parameter("X-PROPERTY", Some(property)));
}

/// Removes the note, and gives the value that it held.
pub fn forget(part: &mut Component, property: &str) -> Option<String> {
    let value = part
        .lines()
        .find(|line| is_marker_for(line, property))?
        .text();
    part.remove_lines(|line| is_marker_for(line, property));
    Some(value)
}
