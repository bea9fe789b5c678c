//! The tool respond_to_event.

use super::arguments::Confirmable;
use super::describe;
use super::scheduling::{Scheduling, WriteKind};
use super::target::WriteTarget;
use crate::calendar::{Kind, edit};
use crate::machine::error::{Result, fail};
use crate::machine::present::{Shortener, ToolResult};
use crate::machine::query::Call;
use crate::machine::query::selection::{Scope, Selection, id_of};
use crate::machine::write::question::{Action, Answer, Deed, Detail, EntryQuestion};
use crate::machine::write::{Approval, Notice, Plan, Summary};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

const GOES_ON: &str = "The user organises this meeting, so it goes on for the others. To cancel it \
    for everybody, use update_event with status CANCELLED, or delete_event.";
const MAY_SEND_NO_REPLY: &str =
    "The event is marked as cancelled here, so the server may send no reply.";

/// The arguments of respond_to_event.
#[derive(Deserialize, JsonSchema)]
pub struct RespondToEvent {
    id: String,
    response: Participation,
    /// Default: what the id names
    scope: Option<Scope>,
    #[serde(flatten)]
    _confirmable: Confirmable,
}

// The answers that the user can give.
#[derive(Clone, Copy, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "UPPERCASE")]
enum Participation {
    Accepted,
    Declined,
    Tentative,
}

/// The result of respond_to_event.
#[derive(Clone, Serialize, JsonSchema)]
pub struct Responded {
    responded: bool,
    id: String,
    response: Participation,
    /// The address under which the user has answered.
    attendee: String,
    /// Whether the server is known to send the answer to the organiser.
    scheduling: bool,
}

/// Plans to set the user's own answer in a meeting.
pub async fn respond(call: &Call, arguments: RespondToEvent) -> Result<Plan<Responded>> {
    let (place, slot) = call.resolve(&arguments.id, Kind::Event).await?;
    let (target, current) = WriteTarget::read(call, &place, Kind::Event).await?;
    let entry = &target.entry;
    call.note_guessed_zone(entry);
    let subject = Selection::new(entry, slot, arguments.scope)?.subject;
    let (status, answer) = match arguments.response {
        Participation::Accepted => ("ACCEPTED", Answer::Accept),
        Participation::Declined => ("DECLINED", Answer::Decline),
        Participation::Tentative => ("TENTATIVE", Answer::Tentative),
    };
    let (own, details) = (&target.discovery.own, entry.details(&subject));
    let is_organizer = details.organizer(own).is_some_and(|person| person.is_self);
    if is_organizer && !details.attendees(own).any(|person| person.is_self) {
        return fail(
            "The user is this event's organiser and has no invitation to answer, so it goes on \
             for any others. To cancel it for everybody, use update_event with status CANCELLED, \
             or delete_event.",
        );
    }
    let (answered, address) = edit::reply(entry, subject.slot, status, target.editing(call))?;
    let notice = Scheduling::of(call, &target, WriteKind::Replaced(&answered)).notice;
    let is_sent = target.discovery.schedules() == Some(true) && notice == Notice::Sent;
    let result = Responded {
        responded: true,
        id: id_of(&place, entry, subject.slot),
        response: arguments.response,
        attendee: address.scrubbed(),
        scheduling: is_sent,
    };
    let summary = Summary::new(Action::Answer, &result.id, None);
    let has_others = details.attendees(own).any(|person| !person.is_self);
    let goes_on_for_others = is_organizer && has_others && answer == Answer::Decline;
    if goes_on_for_others {
        call.note(GOES_ON);
    }
    let new_subject = Selection::new(&answered, subject.slot, None)?.subject;
    if answer != Answer::Decline && answered.details(&new_subject).transparent() == Some(true) {
        call.note(
            "The event is marked as free time, and stays so. To have it count as busy, use \
             update_event with transparent in `clear`.",
        );
    }
    if answered.document.to_bytes() == current.bytes() {
        call.note("That was already the user's answer, so nothing was written.");
        return Ok(Plan::answer(result).with_summary(summary));
    }

    let (write, scheduling) = target.replacement(call, current, &answered)?;
    // Where all goes as expected, `scheduling` in the result says enough.
    if !is_sent || !scheduling.is_in_own_calendar() || !scheduling.warnings.is_empty() {
        scheduling.note(call);
    }
    let mut question = EntryQuestion {
        deed: Deed::Answer(answer),
        subject: describe::subject(call, &place, entry, &subject),
        details: Vec::new(),
        consequences: scheduling.consequences(),
    };
    if goes_on_for_others {
        question.details.push(Detail::GoesOnForOthers);
    }
    if subject.slot.is_none() && entry.schedule.overridden().next().is_some() {
        question.details.push(Detail::ReplacesSingleAnswers);
    }
    if details.is_cancelled() && scheduling.notice == Notice::Sent {
        question.consequences.warnings.push(MAY_SEND_NO_REPLY);
        call.note(MAY_SEND_NO_REPLY);
    }
    let plan = Plan::write(write, |_| result);
    Ok(plan
        .asking(Approval::Needed, question)
        .with_summary(summary))
}

impl ToolResult for Responded {
    fn shorten(&mut self, shortener: &mut Shortener) {
        shortener.texts("attendee", [&mut self.attendee]);
    }
}
