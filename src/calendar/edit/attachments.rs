//! Handles managed attachments, which are files that the server keeps for an entry (RFC 8607). The
//! server deletes such a file once no entry refers to it.

use super::editor::reread;
use super::{Context, Refusal};
use crate::calendar::Entry;
use crate::calendar::line::Line;
use crate::calendar::meeting::Audience;
use std::collections::BTreeSet;

fn managed_id(line: &Line) -> Option<String> {
    if line.is("ATTACH") {
        line.parameter("MANAGED-ID")
    } else {
        None
    }
}

/// The ids of the entry's managed attachments.
pub fn managed_attachments(entry: &Entry) -> BTreeSet<String> {
    entry
        .parts()
        .into_iter()
        .flat_map(|part| part.lines().filter_map(managed_id))
        .collect()
}

/// Rewrites an entry so that the server takes it although it does not have the files with these
/// ids. An attendee keeps them as plain links to the organiser's files. For anybody else the files
/// are gone, so their lines are removed.
pub fn without_attachments(
    entry: &Entry,
    ids: &BTreeSet<String>,
    context: Context,
) -> Result<Entry, Refusal> {
    let is_meant = |line: &Line| managed_id(line).is_some_and(|id| ids.contains(&id));
    let mut document = entry.document.clone();
    let is_attendee = Audience::of(entry, context.holder()) == Audience::Organizer;
    for part in document
        .calendar
        .children_mut(entry.schedule.kind.component())
    {
        for line in part
            .lines_mut()
            .filter(|line| is_attendee && is_meant(line))
        {
            *line = line.with_parameter("MANAGED-ID", None);
        }
        part.remove_lines(is_meant);
    }
    reread(document, context.viewer)
}
