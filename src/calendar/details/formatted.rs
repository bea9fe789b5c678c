//! The HTML form of a description, which some apps keep beside the plain one and some in its place.

use crate::calendar::document::Component;
use crate::calendar::line::Line;
use crate::text::text_of_html;

/// The properties that hold a formatted description: Outlook's, and that of RFC 9073 §6.5.
pub(in crate::calendar) const FORMATTED_DESCRIPTIONS: [&str; 2] =
    ["X-ALT-DESC", "STYLED-DESCRIPTION"];

/// Whether the line holds a formatted description itself, and not a link to one.
pub(in crate::calendar) fn is_formatted_description(line: &Line) -> bool {
    FORMATTED_DESCRIPTIONS.iter().any(|name| line.is(name)) && !line.parameter_is("VALUE", "URI")
}

/// The plain description or, where that is blank, the text of the formatted one.
pub(in crate::calendar) fn description_of(part: &Component) -> String {
    // A journal may have several (RFC 5545 §3.6.3).
    let plain = part
        .all("DESCRIPTION")
        .map(Line::text)
        .collect::<Vec<_>>()
        .join("\n\n");
    match part.lines().find(|line| is_formatted_description(line)) {
        Some(formatted) if plain.trim().is_empty() => text_of_html(&formatted.text()),
        _ => plain,
    }
}
