//! iCalendar text as another client would write it. Properties are given one to a line, and may be
//! indented.

const CENTRAL_EUROPE: &str = "BEGIN:STANDARD
    DTSTART:19961027T030000
    TZOFFSETFROM:+0200
    TZOFFSETTO:+0100
    RRULE:FREQ=YEARLY;BYDAY=-1SU;BYMONTH=10
    END:STANDARD
    BEGIN:DAYLIGHT
    DTSTART:19810329T020000
    TZOFFSETFROM:+0100
    TZOFFSETTO:+0200
    RRULE:FREQ=YEARLY;BYDAY=-1SU;BYMONTH=3
    END:DAYLIGHT";

fn component(kind: &str, properties: &str) -> String {
    format!("BEGIN:{kind}\nUID:<uid>\nDTSTAMP:20200101T000000Z\n{properties}\nEND:{kind}\n")
}

pub fn event(properties: &str) -> String {
    component("VEVENT", properties)
}

pub fn task(properties: &str) -> String {
    component("VTODO", properties)
}

pub fn journal(properties: &str) -> String {
    component("VJOURNAL", properties)
}

/// Returns an event that lasts an hour from a Berlin time such as `20360324T0900`.
pub fn meeting(summary: &str, start: &str, more: &str) -> String {
    let (day, time) = start.split_once('T').unwrap();
    let end = time.parse::<u16>().unwrap() + 100;
    event(&format!(
        "SUMMARY:{summary}
        DTSTART;TZID=Europe/Berlin:{start}00
        DTEND;TZID=Europe/Berlin:{day}T{end:04}00
        {more}"
    ))
}

/// Returns a series on Mondays at 09:00 from 17 March 2036: two before the clocks change and two
/// after.
pub fn weekly(summary: &str, more: &str) -> String {
    meeting(
        summary,
        "20360317T0900",
        &format!("RRULE:FREQ=WEEKLY;COUNT=4\n{more}"),
    )
}

/// Returns the lines by which Carol, who has no account, invites Alice and Dan.
pub fn invitation(answer: &str) -> String {
    format!(
        "ORGANIZER;CN=Carol:mailto:carol@example.test
        ATTENDEE;CN=Alice;PARTSTAT={answer}:mailto:alice@example.test
        ATTENDEE;CN=Dan;PARTSTAT=TENTATIVE:mailto:dan@example.test"
    )
}

/// Wraps components into a whole file. A TZID in quotes gets no VTIMEZONE.
pub fn file(components: &str, uid: &str) -> String {
    let zones = ["Europe/Berlin", "W. Europe Standard Time"]
        .into_iter()
        .filter(|name| components.contains(&format!("TZID={name}")))
        .map(|name| format!("BEGIN:VTIMEZONE\nTZID:{name}\n{CENTRAL_EUROPE}\nEND:VTIMEZONE\n"))
        .collect::<String>();
    let head = "BEGIN:VCALENDAR\nVERSION:2.0\nPRODID:-//Another client//EN";
    format!("{head}\n{zones}{components}END:VCALENDAR")
        .replace("<uid>", uid)
        .lines()
        .map(str::trim)
        .filter(|line| !line.is_empty())
        .flat_map(|line| [line, "\r\n"])
        .collect()
}
