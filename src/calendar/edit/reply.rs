//! Answers an invitation.

use super::editor::{Editor, Significance};
use super::occurrence::override_for;
use super::{Context, Refusal, refuse};
use crate::calendar::clock::When;
use crate::calendar::details::OwnAddresses;
use crate::calendar::document::Component;
use crate::calendar::{Entry, outlook};
use crate::message::message;
use crate::setting::Setting;
use crate::text::Untrusted;

/// Sets the user's answer, which is a PARTSTAT such as `ACCEPTED`, in one occurrence or in every
/// part. Returns the new entry and the address that answered.
pub fn reply(
    entry: &Entry,
    slot: Option<When>,
    answer: &str,
    context: Context,
) -> Result<(Entry, Untrusted), Refusal> {
    let mut editor = Editor::open(entry, context)?;
    let only = match slot {
        Some(slot) => Some(override_for(&mut editor, slot)?),
        None => None,
    };
    let stamper = editor.stamper;
    let mut address = None;
    let mut changed = false;
    for (index, part) in editor.parts_mut().enumerate() {
        if only.is_some_and(|only| only != index) {
            continue;
        }
        if address.is_none() {
            address = part
                .all("ATTENDEE")
                .find_map(|line| context.own.matching(line));
        }
        if write_answer(part, answer, context.own) {
            stamper.touch(part, Significance::Minor);
            changed = true;
        }
    }
    let Some(address) = address else {
        return refuse(message![
            "None of the user's addresses is among the attendees. If the invitation went to \
             another address of theirs, set ",
            Setting::UserEmail,
            " to it."
        ]);
    };
    let answered = if changed {
        editor.finish()?
    } else {
        entry.clone()
    };
    Ok((answered, address))
}

/// Puts the answer on each of the user's ATTENDEE lines in a part. Returns whether any changed.
fn write_answer(part: &mut Component, answer: &str, own: &OwnAddresses) -> bool {
    let mut changed = false;
    for line in part.lines_mut() {
        if line.is("ATTENDEE") && own.include(line) && !line.parameter_is("PARTSTAT", answer) {
            *line = line.with_parameter("PARTSTAT", Some(answer));
            changed = true;
        }
    }
    if changed && answer != "DECLINED" {
        outlook::claim_time(part);
    }
    changed
}
