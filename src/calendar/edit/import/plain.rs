//! Writes a stranger's component again in the plain form of RFC 5545.
//!
//! We read leniently, and servers do so in other ways. What is text within a line to us could be an
//! ATTENDEE line of its own to a server, which would then send an invitation. In the plain form
//! there is only one reading.

use super::unfit::Unfit;
use crate::calendar::document::Component;
use crate::calendar::line::Line;

/// The property that keeps the text of a line which is no property, such as the rest of one that
/// was folded wrongly.
const STRAY_LINE: &str = "X-CALDAV-MCP-STRAY-LINE";

/// Copies a component with all that is in it. Properties without a value are left out, since they
/// say nothing and some servers refuse them.
pub fn rewrite(component: &Component) -> Result<Component, Unfit> {
    let name = component.name();
    if !is_a_name(&name) {
        return Err(Unfit::MisnamedComponent);
    }
    let mut lines = Vec::new();
    for line in component.lines() {
        let text = str::from_utf8(line.unfolded()).map_err(|_| Unfit::NotUtf8)?;
        let mut plain = Line::from_unfolded(on_one_line(text).into_bytes());
        if !is_a_name(&plain.name()) {
            plain = Line::with_text(STRAY_LINE, text);
        }
        if !plain.value().trim().is_empty() {
            lines.push(plain);
        }
    }
    let mut copy = Component::new(&name, lines);
    for child in component.components() {
        copy.push_child(rewrite(child)?);
    }
    Ok(copy)
}

/// Whether the text can name a property or a component. BEGIN and END cannot, since a line that
/// only now has such a name would change what lies in which component.
fn is_a_name(text: &str) -> bool {
    let is_allowed = |byte: u8| byte.is_ascii_alphanumeric() || b"-_".contains(&byte);
    !["", "BEGIN", "END"].contains(&text) && text.bytes().all(is_allowed)
}

/// Escapes whatever some server takes for a line break, and drops the other control characters, as
/// [`crate::calendar::value::escape`] does.
fn on_one_line(text: &str) -> String {
    let mut line = String::with_capacity(text.len());
    for character in text.chars() {
        match character {
            '\r' | '\u{b}' | '\u{c}' | '\u{85}' | '\u{2028}' | '\u{2029}' => line.push_str("\\n"),
            '\u{fffe}' | '\u{ffff}' => {}
            _ if character.is_control() && character != '\t' => {}
            _ => line.push(character),
        }
    }
    line
}
