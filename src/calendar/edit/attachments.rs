//! Files that the server keeps for an entry (RFC 8607). It deletes one once no entry refers to it.

use super::editor::reread;
use super::{Context, Refusal};
use crate::calendar::Entry;
use crate::calendar::line::Line;
use crate::calendar::meeting::Audience;
use std::collections::BTreeSet;

fn managed_id(line: &Line) -> Option<String> {
    line.is("ATTACH").then(|| line.parameter("MANAGED-ID"))?
}

/// The ids of the entry's managed attachments.
pub fn managed_attachments(entry: &Entry) -> BTreeSet<String> {
    entry
        .parts()
        .into_iter()
        .flat_map(|part| part.lines().filter_map(managed_id))
        .collect()
}

/// The entry in a form that the server takes although it does not have the files with those ids. An attendee keeps
/// them as plain links to the organiser's files. Anybody else's files are gone, and so their lines go too.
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
