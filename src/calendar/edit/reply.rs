//! Answers an invitation.

use super::editor::{Editor, Significance};
use super::occurrence::override_for;
use super::{Context, Refusal, refuse};
use crate::calendar::clock::When;
use crate::calendar::line::Line;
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
    let only = slot
        .map(|slot| override_for(&mut editor, slot))
        .transpose()?;
    let stamper = editor.stamper;
    let (mut address, mut changed) = (None, false);
    for (_, part) in editor
        .parts_mut()
        .enumerate()
        .filter(|(index, _)| only.is_none_or(|only| only == *index))
    {
        address = address.or_else(|| {
            part.all("ATTENDEE")
                .find_map(|line| context.own.matching(line))
        });
        let mut answered = false;
        for line in part
            .lines_mut()
            .filter(|line| is_unanswered(line, answer, context))
        {
            *line = line.with_parameter("PARTSTAT", Some(answer));
            answered = true;
        }
        if answered && answer != "DECLINED" {
            outlook::claim_time(part);
        }
        if answered {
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

/// Whether the line names the user as an attendee, and does not have this answer yet.
fn is_unanswered(line: &Line, answer: &str, context: Context) -> bool {
    line.is("ATTENDEE") && context.own.include(line) && !line.parameter_is("PARTSTAT", answer)
}
