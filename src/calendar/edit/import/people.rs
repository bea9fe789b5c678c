//! Keeps a server from writing to the people whom an imported entry names.
//!
//! RFC 6638 has a parameter that asks for silence, but not every server obeys it. So the lines get
//! names that mean nothing to any server, and keep all that they say.

use super::Context;
use crate::calendar::document::Component;
use crate::calendar::edit::derived::drop_copies;
use crate::calendar::line::Line;
use crate::calendar::{Entry, Kind};

/// What goes before the name of an ORGANIZER or ATTENDEE line to make it inert.
const INERT: &[u8] = b"X-CALDAV-MCP-";

/// What had to be changed in an entry.
#[derive(Default)]
pub struct Silenced {
    pub people: bool,
    pub alarms: bool,
}

/// Changes the entry so that storing it tells nobody, then or later.
pub fn silence(entry: &mut Entry, context: Context) -> Silenced {
    let mut changed = Silenced::default();
    let kind = entry.schedule.kind;
    if context.storage.sends_notices && kind == Kind::Event {
        // Without its attendees, a meeting that the user has declined would take up their time.
        let details = entry.all_details().into_iter();
        let declined: Vec<_> = details
            .map(|part| part.is_not_attended_by(context.own))
            .collect();
        let parts = entry.document.calendar.children_mut(kind.component());
        for (part, _) in parts.zip(declined).filter(|(_, is_declined)| *is_declined) {
            part.set(Line::new("TRANSP", "TRANSPARENT"));
            drop_copies(part, "TRANSP");
        }
    }
    silence_component(&mut entry.document.calendar, context, &mut changed);
    changed
}

fn silence_component(component: &mut Component, context: Context, changed: &mut Silenced) {
    if component.is("VALARM") {
        let mails_others = component
            .all("ATTENDEE")
            .any(|line| !context.own.include(line));
        if mails_others || component.says("ACTION", "PROCEDURE") {
            only_display(component);
            changed.alarms = true;
        }
    } else if context.storage.sends_notices {
        changed.people |= make_people_inert(component);
    }
    for child in component.components_mut() {
        silence_component(child, context, changed);
    }
}

/// Turns an alarm into one that shows a message.
fn only_display(alarm: &mut Component) {
    make_people_inert(alarm);
    alarm.remove("ACTION");
    alarm.add(Line::new("ACTION", "DISPLAY"));
    if alarm.line("DESCRIPTION").is_none() {
        alarm.add(Line::new("DESCRIPTION", "Reminder"));
    }
}

/// Renames the component's own ORGANIZER and ATTENDEE lines, and tells whether it had any.
fn make_people_inert(component: &mut Component) -> bool {
    let mut had_people = false;
    for line in component.lines_mut() {
        if line.is("ORGANIZER") || line.is("ATTENDEE") {
            *line = Line::from_unfolded([INERT, line.unfolded()].concat());
            had_people = true;
        }
    }
    had_people
}
