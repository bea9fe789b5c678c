//! Choosing the calendar that an entry is put in.

use crate::calendar::Kind;
use crate::dav::registry::{Calendar, ids};
use crate::machine::error::{Result, ToolError, fail};
use crate::machine::query::Call;
use crate::machine::write::require_writable;
use crate::message::{ByCaller, LOOK_AT_THE_CALENDARS, message};
use crate::setting::Setting;
use std::rc::Rc;

/// Finds the calendar with that id or name, and checks that an entry of this kind can be put in it.
pub fn destination(call: &Call, calendar_id: &str, kind: Kind) -> Result<Rc<Calendar>> {
    let calendar = call.registry().find(calendar_id)?;
    require_writable(&calendar)?;
    if !calendar.facts.holds(kind) {
        let (noun, component) = (kind.noun(), kind.component());
        return fail(format!(
            "The calendar {} holds no {noun}s. Call list_calendars, and choose one whose \
             components include {component}.",
            calendar.id()
        ));
    }
    Ok(calendar)
}

/// The calendar for a create that names none. That is the one in the settings, else the only one
/// that can take the entry, else the server's default.
pub async fn default_destination(call: &Call, kind: Kind) -> Result<Rc<Calendar>> {
    let (registry, noun) = (call.registry(), kind.noun());
    if let Some(name) = &call.config().default_calendar {
        let calendar = registry
            .find(name)
            .map_err(|error| ToolError::from(error).about(Setting::DefaultCalendar))?;
        if calendar.facts.holds(kind) {
            return destination(call, calendar.id(), kind);
        }
    }
    call.require_accounts(|_| true)?;
    let can_take =
        |calendar: &Rc<Calendar>| !calendar.facts.is_read_only && calendar.facts.holds(kind);
    let choices: Vec<_> = registry
        .all()
        .iter()
        .filter(|calendar| can_take(calendar))
        .collect();
    match choices[..] {
        [] => {
            let advice = match call.gaps().first() {
                Some(gap) => gap.note.clone(),
                None => message![LOOK_AT_THE_CALENDARS, " to see why."],
            };
            fail(message![
                format!("No available calendar can take a new {noun}. "),
                advice
            ])
        }
        [only] if call.gaps().is_empty() => Ok(Rc::clone(only)),
        _ => match servers_default(call, can_take).await? {
            Some(calendar) => Ok(calendar),
            None => fail(message![
                format!("There is no default calendar for {noun}s. "),
                match call.uploaded() {
                    Some(_) => "Give --calendar, with one of: ",
                    None => "Give `calendar_id`, one of: ",
                },
                ids(choices.into_iter()),
                ByCaller {
                    to_a_model: ". The user can set ",
                    to_a_person: ". Or set ",
                },
                Setting::DefaultCalendar,
                ".",
            ]),
        },
    }
}

/// The calendar that a server delivers invitations to, in the first account that names one which
/// `can_take` the entry.
async fn servers_default(
    call: &Call,
    can_take: impl Fn(&Rc<Calendar>) -> bool,
) -> Result<Option<Rc<Calendar>>> {
    let has_several_accounts = call.config().has_several_accounts();
    // An entry must not go to another account only because the usual one is down.
    if has_several_accounts && !call.accounts().all_answered() {
        return Ok(None);
    }
    for (account, discovery) in call.accounts().each() {
        let default = call.caldav().default_calendar(account, discovery).await?;
        let Some(calendar) = default.filter(&can_take) else {
            continue;
        };
        if has_several_accounts {
            call.note(message![
                format!(
                    "No default calendar is set, so it goes to {}, ",
                    call.short_name(&calendar)
                ),
                "which is that server's. Tell the user; they can set ",
                Setting::DefaultCalendar,
                ".",
            ]);
        }
        return Ok(Some(calendar));
    }
    Ok(None)
}
