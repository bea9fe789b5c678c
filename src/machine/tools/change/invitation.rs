//! respond_to_event.

use super::question::{self, Confirmable};
use super::scheduling::{Scheduling, WriteKind};
use super::target::WriteTarget;
use crate::calendar::{Kind, edit};
use crate::machine::error::{Result, fail};
use crate::machine::present::{Shortener, ToolResult};
use crate::machine::query::Call;
use crate::machine::query::selection::{Scope, Selection, id_of};
use crate::machine::write::{Asking, Notice, Plan};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Deserialize, JsonSchema)]
pub struct RespondToEvent {
    id: String,
    response: Participation,
    /// Default: what the id names
    scope: Option<Scope>,
    #[serde(flatten)]
    _confirmable: Confirmable,
}

#[derive(Clone, Copy, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "UPPERCASE")]
enum Participation {
    Accepted,
    Declined,
    Tentative,
}

#[derive(Clone, Serialize, JsonSchema)]
pub struct Responded {
    responded: bool,
    id: String,
    response: Participation,
    attendee: String,
    scheduling: bool,
}

pub async fn respond(
    call: &Call,
    RespondToEvent {
        id,
        response,
        scope,
        ..
    }: RespondToEvent,
) -> Result<Plan<Responded>> {
    let (place, slot) = call.resolve(&id, Kind::Event).await?;
    let (held, current) = WriteTarget::read(call, &place, Kind::Event).await?;
    call.note_guessed_zone(&held.entry);
    let entry = &held.entry;
    let subject = Selection::new(entry, slot, scope)?.subject;
    let (status, verb) = match response {
        Participation::Accepted => ("ACCEPTED", "Accept"),
        Participation::Declined => ("DECLINED", "Decline"),
        Participation::Tentative => ("TENTATIVE", "Tentatively accept"),
    };
    let own = &held.discovery.own;
    let details = entry.details(&subject);
    if details
        .organizer(own)
        .is_some_and(|organizer| organizer.is_self)
        && !details.attendees(own).any(|person| person.is_self)
    {
        return fail(
            "The user is this event's organiser, and has no invitation to answer. To call it off, use update_event or delete_event.",
        );
    }
    let (answered, address) = edit::reply(entry, subject.slot, status, held.editing(call))?;
    let others = Scheduling::of(call, &held, WriteKind::Replaced(&answered));
    let scheduling = held.discovery.schedules() == Some(true) && others.notice == Notice::Sent;
    let result = Responded {
        responded: true,
        id: id_of(&place, entry, subject.slot),
        response,
        attendee: address.scrubbed(),
        scheduling,
    };
    let stays_free = answered
        .details(&Selection::new(&answered, subject.slot, None)?.subject)
        .transparent()
        == Some(true);
    if !matches!(response, Participation::Declined) && stays_free {
        call.note("The event is marked as free time, and stays so. To have it count as busy, use update_event with transparent in `clear`.");
    }
    if answered.document.to_bytes() == current.bytes() {
        call.note("That was already the user's answer, so nothing was written.");
        return Ok(Plan::answer(result));
    }

    let (write, others) = held.replacement(call, current, &answered)?;
    if !scheduling || !others.is_in_own_calendar() || !others.warnings.is_empty() {
        others.note(call);
    }
    let mut question = format!(
        "{verb} {}? {}",
        question::subject(call, &place, entry, &subject),
        others.sentences()
    );
    if subject.slot.is_none() && entry.schedule.overridden().next().is_some() {
        question += " This also replaces any answer given for a single occurrence.";
    }
    if details.is_cancelled() && others.notice == Notice::Sent {
        let warning = "The event is marked as cancelled here, so the server may send no reply.";
        question += &format!(" {warning}");
        call.note(warning);
    }
    Ok(Plan::write(write, |_| result).asking(Asking::Always, details, question))
}

impl ToolResult for Responded {
    fn shorten(&mut self, shortener: &mut Shortener) {
        shortener.texts("attendee", [&mut self.attendee]);
    }
}
