//! Keeps an attendee's own edits out of their replies.
//!
//! A server builds a reply from the attendee's copy, so it would show the organiser a title or a
//! note that was meant for nobody else. An attendee's edit therefore keeps the organiser's lines
//! beside the new ones, and a reply is sent from a version that has those lines back. The
//! organiser's next update replaces the whole copy, and these with it.

use super::editor::Editor;
use super::{Context, Refusal, refuse};
use crate::calendar::Entry;
use crate::calendar::document::Component;
use crate::calendar::line::Line;
use base64::{Engine, prelude::BASE64_STANDARD};
use std::collections::BTreeSet;

/// The property of our own that holds the organiser's lines of one group, which its X-PROPERTY
/// parameter names.
const MARKER: &str = "X-CALDAV-MCP-ORIGINAL";

/// Properties that are kept and put back together. The first gives the group its name.
type Group = &'static [&'static str];

const TIMES: Group = &["DTSTART", "DTEND", "DUE", "DURATION", "RRULE"];
const GROUPS: [Group; 6] = [
    &["SUMMARY"],
    &["DESCRIPTION", "X-ALT-DESC", "STYLED-DESCRIPTION"],
    &["LOCATION"],
    &["URL"],
    &["CATEGORIES"],
    TIMES,
];

fn belongs_to(line: &Line, group: Group) -> bool {
    group.iter().any(|name| line.is(name))
}

fn is_marker_of(line: &Line, group: Group) -> bool {
    line.is(MARKER) && line.parameter_is("X-PROPERTY", group[0])
}

/// Encodes the group's present lines in a form that no server rewrites. It begins with `=`, because
/// some servers drop an empty value.
fn packed(part: &Component, group: Group) -> String {
    let mut bytes = Vec::new();
    for line in group.iter().flat_map(|name| part.all(name)) {
        line.refolded().write(b"\r\n", &mut bytes);
    }
    format!("={}", BASE64_STANDARD.encode(bytes))
}

/// The organiser's lines of a group, if the attendee has changed them. Anybody can send a marker in
/// an invitation, so lines of other properties in it are ignored.
fn original_lines(part: &Component, group: Group) -> Option<Vec<Line>> {
    let marker = part.lines().find(|line| is_marker_of(line, group))?;
    let bytes = BASE64_STANDARD
        .decode(marker.value().trim().strip_prefix('=')?)
        .ok()?;
    Some(
        Line::split(&bytes)
            .filter(|line| belongs_to(line, group))
            .map(|line| line.refolded())
            .collect(),
    )
}

/// Saves the present lines of every group that has no marker yet. Call [`forget_unchanged`] after
/// the edit.
pub fn remember_originals(part: &mut Component) {
    for group in GROUPS {
        if !part.lines().any(|line| is_marker_of(line, group)) {
            part.add(
                Line::new(MARKER, &packed(part, group))
                    .with_parameter("X-PROPERTY", Some(group[0])),
            );
        }
    }
}

/// Drops the markers of the groups that are as the organiser sent them.
pub fn forget_unchanged(part: &mut Component) {
    for group in GROUPS {
        let present = packed(part, group);
        part.remove_lines(|line| is_marker_of(line, group) && line.value() == present);
    }
}

/// Drops the marker of the times from a new override, which has times of its own.
pub fn forget_times(part: &mut Component) {
    part.remove_lines(|line| is_marker_of(line, TIMES));
}

/// Builds the version from which the server should make the reply that turns `stored` into
/// `answered`. It has the new answers, and none of the attendee's own edits.
pub fn without_private_edits(
    stored: &Entry,
    answered: &Entry,
    context: Context,
) -> Result<Entry, Refusal> {
    let schedule = &answered.schedule;
    let is_moved =
        schedule.master.is_some() && original_lines(answered.main_details().part, TIMES).is_some();
    if is_moved && !(schedule.overrides.is_empty() && schedule.excluded.is_empty()) {
        return refuse(
            "The user's own copy of this series was given other times than the organiser's, so \
             a reply would show them, and name occurrences that the organiser does not have. \
             Move it back first, or tell the organiser directly.",
        );
    }
    // A server replies for every new override, even one that was made only for an edit.
    let answers: BTreeSet<_> = stored
        .other_answers(answered, context.own)
        .into_iter()
        .flatten()
        .collect();
    let is_edit_only =
        |slot| !stored.schedule.overrides.contains_key(&slot) && !answers.contains(&slot);
    let mut editor = Editor::open(answered, context)?;
    editor.remove_parts(|index| schedule.slot_of_part(index).is_some_and(is_edit_only));
    for part in editor.parts_mut() {
        for group in GROUPS {
            if let Some(lines) = original_lines(part, group) {
                part.remove_lines(|line| belongs_to(line, group) || is_marker_of(line, group));
                part.add_all(lines);
            }
        }
    }
    editor.finish()
}
