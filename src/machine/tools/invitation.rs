//! respond_to_event.

use super::get::{id_of, locate};
use super::question::{self, Confirmable};
use crate::calendar::details::Audience;
use crate::calendar::{Kind, edit};
use crate::dav::id;
use crate::machine::call::Call;
use crate::machine::error::Result;
use crate::machine::plan::{Plan, Write};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Deserialize, JsonSchema)]
pub struct Arguments {
    id: String,
    response: Answer,
    #[serde(flatten)]
    _confirmable: Confirmable,
}

#[derive(Clone, Copy, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "UPPERCASE")]
enum Answer {
    Accepted,
    Declined,
    Tentative,
}

#[derive(Serialize, JsonSchema)]
pub struct Responded {
    responded: bool,
    id: String,
    response: Answer,
    attendee: String,
    scheduling: bool,
}

pub async fn respond(call: &Call, Arguments { id, response, .. }: Arguments) -> Result<Plan<Responded>> {
    let (place, slot) = id::decode(&id, Kind::Event, &call.account.registry)?;
    let (entry, current) = call.read_for_write(&place, Kind::Event).await?;
    let subject = locate(&entry, slot)?;
    let (status, verb) = match response {
        Answer::Accepted => ("ACCEPTED", "Accept"),
        Answer::Declined => ("DECLINED", "Decline"),
        Answer::Tentative => ("TENTATIVE", "Tentatively accept"),
    };
    let (answered, address) = edit::reply(&entry, subject.slot, status, call.editing())?;
    let scheduling = call.account.schedules();
    let result = Responded {
        responded: true,
        id: id_of(&place, &entry, subject.slot),
        response,
        attendee: address.scrubbed(),
        scheduling,
    };
    let bytes = answered.document.to_bytes();
    if bytes == current.bytes() {
        call.note("That was already the user's answer, so nothing was written.");
        return Ok(Plan::answer(result));
    }

    if !scheduling {
        call.note("This server sends no replies, so the organiser has not been told.");
    }
    let mut question = format!(
        "{verb} {}? {}",
        question::subject(call, &place, &entry, &subject),
        question::notices(Audience::Organizer)
    );
    if let Some(warning) = call.account.product.occurrence_reply_warning.filter(|_| subject.slot.is_some()) {
        question += &format!(" Warning: {warning}.");
        call.note(format!("Tell the organiser directly as well: {warning}."));
    }
    Ok(Plan::write(Kind::Event, Write::Replace { current, bytes }, |_| result).asking(Some(question)))
}
