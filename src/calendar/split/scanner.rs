//! Finds where the components of a file lie, in one pass and without parsing most of its lines.

use super::outcome::{LeftOut, MAX_ENTRIES, Reason, Unsplittable};
use super::outline::{Calendar, FreeBusy, Outline, Part};
use crate::calendar::Kind;
use crate::calendar::line::Line;
use crate::calendar::unfold::{LogicalLine, logical_lines};
use crate::text::Untrusted;
use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::rc::Rc;

const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();
/// How many spellings of a line's parameters are remembered with the TZID that they give.
const MAX_REMEMBERED_HEADS: usize = 1_000;

/// The components that lie directly in a VCALENDAR.
#[derive(Clone, Copy, PartialEq, Eq)]
enum ComponentType {
    Entry(Kind),
    Zone,
    FreeBusy,
    Other,
}

impl ComponentType {
    fn named(name: &[u8]) -> Self {
        let is = |known: &str| name.eq_ignore_ascii_case(known.as_bytes());
        match Kind::ALL.into_iter().find(|kind| is(kind.component())) {
            Some(kind) => Self::Entry(kind),
            None if is("VTIMEZONE") => Self::Zone,
            None if is("VFREEBUSY") => Self::FreeBusy,
            None => Self::Other,
        }
    }
}

/// A component that has begun and not yet ended, with what its lines have said so far.
struct OpenComponent {
    component_type: ComponentType,
    start: usize,
    /// How many components are open inside it.
    depth: usize,
    /// Its UID, or the TZID of a zone.
    name: Option<String>,
    sequence: Option<u32>,
    is_override: bool,
    recurs: bool,
    tzids: BTreeSet<Rc<str>>,
}

impl OpenComponent {
    fn new(component_type: ComponentType, start: usize) -> Self {
        Self {
            component_type,
            start,
            depth: 0,
            name: None,
            sequence: None,
            is_override: false,
            recurs: false,
            tzids: BTreeSet::new(),
        }
    }

    /// Takes note of one of its own properties.
    fn read(&mut self, name: &[u8], text: &[u8]) {
        let is = |known: &str| name.eq_ignore_ascii_case(known.as_bytes());
        let naming = if self.component_type == ComponentType::Zone {
            "TZID"
        } else {
            "UID"
        };
        if is(naming) && self.name.is_none() {
            self.name = Some(Line::from_unfolded(text.to_vec()).text().trim().to_owned());
        } else if is("SEQUENCE") && self.sequence.is_none() {
            let value = text.rsplit(|&byte| byte == b':').next().unwrap_or_default();
            self.sequence = Some(String::from_utf8_lossy(value).trim().parse().unwrap_or(0));
        } else if is("RECURRENCE-ID") {
            self.is_override = true;
        } else if is("RRULE") || is("RDATE") {
            self.recurs = true;
        }
    }
}

/// A VCALENDAR that has begun and not yet ended.
struct OpenCalendar {
    calendar: Calendar,
    /// Why its components are left out, if its METHOD says that they are not entries.
    leaves_out: Option<Reason>,
    /// The index that its first part has in [`Outline::parts`].
    first_part: usize,
    /// Where the last thing in it that is accounted for ends.
    accounted_to: usize,
}

/// The state of the pass over a file.
struct Scanner<'a> {
    file: &'a [u8],
    outline: Outline,
    calendar: Option<OpenCalendar>,
    component: Option<OpenComponent>,
    has_seen_a_calendar: bool,
    /// How many components have been met that are neither overrides nor zones.
    entries: usize,
    /// The latest offset whose line number was asked for, and that number.
    counted: (usize, usize),
    /// The TZID that each spelling of a line's name and parameters gives. Parsing parameters is
    /// slow, and a file has few spellings.
    tzids: BTreeMap<Vec<u8>, Option<Rc<str>>>,
}

/// Makes the outline of a file.
pub fn scan(file: &[u8]) -> Result<Outline, Unsplittable> {
    if is_markup(file) {
        return Err(Unsplittable::WebPage);
    }
    let mut scanner = Scanner {
        file,
        outline: Outline::default(),
        calendar: None,
        component: None,
        has_seen_a_calendar: false,
        entries: 0,
        counted: (0, 1),
        tzids: BTreeMap::new(),
    };
    for line in logical_lines(file) {
        scanner.read_line(&line)?;
    }
    if scanner.calendar.is_some() {
        Err(Unsplittable::CutShort)
    } else if scanner.has_seen_a_calendar {
        Ok(scanner.outline)
    } else {
        Err(Unsplittable::NoCalendar)
    }
}

impl Scanner<'_> {
    fn read_line(&mut self, line: &LogicalLine) -> Result<(), Unsplittable> {
        let text = line.unfolded.trim_ascii_start();
        let Some(name_length) = text.iter().position(|byte| matches!(byte, b':' | b';')) else {
            return Ok(());
        };
        let (name, rest) = (&text[..name_length], &text[name_length + 1..]);
        if name.eq_ignore_ascii_case(b"BEGIN") {
            self.begin(rest.trim_ascii(), &line.raw)?;
        } else if name.eq_ignore_ascii_case(b"END") {
            self.end(rest.trim_ascii(), &line.raw)?;
        } else if self.component.is_some() {
            let has_parameters = text[name_length] == b';';
            let tzid = has_parameters.then(|| self.tzid_in(text)).flatten();
            if let Some(component) = &mut self.component {
                component.tzids.extend(tzid);
                if component.depth == 0 {
                    component.read(name, text);
                }
            }
        } else {
            self.read_calendar_property(text, &line.raw)?;
        }
        Ok(())
    }

    fn begin(&mut self, name: &[u8], line: &Range<usize>) -> Result<(), Unsplittable> {
        if name.eq_ignore_ascii_case(b"VCALENDAR") {
            return self.begin_calendar(line.end);
        }
        let component_type = ComponentType::named(name);
        if self.calendar.is_none() {
            return Err(
                if component_type == ComponentType::Other && !self.has_seen_a_calendar {
                    Unsplittable::NoCalendar
                } else {
                    Unsplittable::OutsideCalendar {
                        line: self.line_number(line.start),
                    }
                },
            );
        }
        match &mut self.component {
            Some(component) if component_type == ComponentType::Other => component.depth += 1,
            // No entry lies inside another, so one that is still open has lost its END. It stays
            // unreadable, and those after it are not harmed.
            _ => {
                self.end_component(line.start)?;
                self.component = Some(OpenComponent::new(component_type, line.start));
            }
        }
        Ok(())
    }

    fn end(&mut self, name: &[u8], line: &Range<usize>) -> Result<(), Unsplittable> {
        if let Some(rest) = strip_keyword(name, "VCALENDAR") {
            self.end_component(line.start)?;
            self.end_calendar();
            // Joining files that have no final line end puts both on one line.
            if begins_a_calendar(rest) {
                self.begin_calendar(line.end)?;
            }
            return Ok(());
        }
        let component_type = ComponentType::named(name);
        match (&mut self.component, &self.calendar) {
            (Some(component), _)
                if component_type == ComponentType::Other && component.depth > 0 =>
            {
                component.depth -= 1;
            }
            (Some(component), _) if component_type == component.component_type => {
                self.end_component(line.end)?
            }
            // An entry that has lost its BEGIN must not vanish without a word.
            (None, Some(calendar)) if matches!(component_type, ComponentType::Entry(_)) => {
                self.component = Some(OpenComponent::new(component_type, calendar.accounted_to));
                self.end_component(line.end)?;
            }
            _ => {}
        }
        Ok(())
    }

    fn begin_calendar(&mut self, start: usize) -> Result<(), Unsplittable> {
        if self.calendar.is_some() {
            return Err(Unsplittable::CutShort);
        }
        self.has_seen_a_calendar = true;
        self.calendar = Some(OpenCalendar {
            calendar: Calendar::default(),
            leaves_out: None,
            first_part: self.outline.parts.len(),
            accounted_to: start,
        });
        Ok(())
    }

    /// Applies the calendar's METHOD, which may have come after its components.
    fn end_calendar(&mut self) {
        let Some(open) = self.calendar.take() else {
            return;
        };
        let Outline {
            parts,
            calendars,
            left_out,
            ..
        } = &mut self.outline;
        match open.leaves_out {
            Some(Reason::Cancellation) => {
                for part in &mut parts[open.first_part..] {
                    part.is_cancellation = true;
                }
            }
            Some(reason) => left_out.extend(parts.drain(open.first_part..).map(|part| LeftOut {
                line: part.line,
                reason,
                range: part.range,
            })),
            None => {}
        }
        if parts.len() > open.first_part {
            calendars.push(open.calendar);
        }
    }

    /// Records the open component, if there is one, as ending at `end`.
    fn end_component(&mut self, end: usize) -> Result<(), Unsplittable> {
        let Some(component) = self.component.take() else {
            return Ok(());
        };
        self.entries +=
            usize::from(!component.is_override && component.component_type != ComponentType::Zone);
        if self.entries > MAX_ENTRIES {
            return Err(Unsplittable::TooManyEntries);
        }
        let (range, line) = (component.start..end, self.line_number(component.start));
        let Some(open) = &mut self.calendar else {
            return Ok(());
        };
        open.accounted_to = end;
        match component.component_type {
            ComponentType::Entry(kind) => self.outline.parts.push(Part {
                range,
                line,
                kind,
                calendar: self.outline.calendars.len(),
                uid: component.name.filter(|uid| !uid.is_empty()),
                sequence: component.sequence.unwrap_or(0),
                is_override: component.is_override,
                recurs: component.recurs,
                is_cancellation: false,
                tzids: component.tzids.into_iter().collect(),
            }),
            ComponentType::Zone => {
                if let Some(tzid) = &component.name {
                    open.calendar.define_zone(tzid, range);
                }
            }
            ComponentType::FreeBusy => self.outline.free_busy.push(FreeBusy { range, line }),
            ComponentType::Other => self.outline.left_out.push(LeftOut {
                line,
                reason: Reason::NoEntry,
                range,
            }),
        }
        Ok(())
    }

    /// Takes note of a line that lies in no component.
    fn read_calendar_property(
        &mut self,
        text: &[u8],
        raw: &Range<usize>,
    ) -> Result<(), Unsplittable> {
        let Some(open) = &mut self.calendar else {
            return Ok(());
        };
        let line = Line::from_unfolded(text.to_vec());
        if line.is("VERSION") && line.value_is("1.0") {
            return Err(Unsplittable::VCalendar);
        } else if line.is("METHOD") {
            open.leaves_out = reason_to_leave_out(&line);
        } else if line.is("X-WR-TIMEZONE") {
            open.calendar.floating_zone.get_or_insert(raw.clone());
        } else if (line.is("X-WR-CALNAME") || line.is("NAME")) && self.outline.name.is_none() {
            let name = Some(line.text()).filter(|name| !name.trim().is_empty());
            self.outline.name = name.map(Untrusted::new);
        }
        Ok(())
    }

    /// The TZID parameter of a line.
    fn tzid_in(&mut self, text: &[u8]) -> Option<Rc<str>> {
        memchr::memchr_iter(b';', text)
            .find(|&at| strip_keyword(&text[at..], ";TZID").is_some())?;
        let head = &text[..memchr::memrchr(b':', text)?];
        if let Some(known) = self.tzids.get(head) {
            return known.clone();
        }
        let tzid = Line::from_unfolded(text.to_vec()).parameter("TZID");
        let tzid = tzid.map(|tzid| Rc::from(tzid.trim()));
        if self.tzids.len() < MAX_REMEMBERED_HEADS {
            self.tzids.insert(head.to_vec(), tzid.clone());
        }
        tzid
    }

    /// The number of the line that begins at `offset`. The offsets that are asked for never
    /// decrease, so the file is counted only once.
    fn line_number(&mut self, offset: usize) -> usize {
        let (from, number) = self.counted;
        let skipped = self.file.get(from..offset).unwrap_or_default();
        self.counted = (offset, number + memchr::memchr_iter(b'\n', skipped).count());
        self.counted.1
    }
}

/// Why a calendar with this METHOD holds no entries, if it does not (RFC 5546 §1.4).
fn reason_to_leave_out(method: &Line) -> Option<Reason> {
    let others = ["REPLY", "REFRESH", "COUNTER", "DECLINECOUNTER"];
    if method.value_is("CANCEL") {
        Some(Reason::Cancellation)
    } else {
        let is_message = others.iter().any(|name| method.value_is(name));
        is_message.then_some(Reason::Message)
    }
}

/// What follows `keyword`, if the text begins with it in any letter case.
fn strip_keyword<'a>(text: &'a [u8], keyword: &str) -> Option<&'a [u8]> {
    let (start, rest) = text.split_at_checked(keyword.len())?;
    start
        .eq_ignore_ascii_case(keyword.as_bytes())
        .then_some(rest)
}

/// The text without a byte order mark before it and white space around it.
fn trimmed(text: &[u8]) -> &[u8] {
    let text = text.trim_ascii_start();
    let text = text.strip_prefix(BYTE_ORDER_MARK).unwrap_or(text);
    text.trim_ascii()
}

/// Whether a line is `BEGIN:VCALENDAR`.
pub fn begins_a_calendar(line: &[u8]) -> bool {
    trimmed(line).eq_ignore_ascii_case(b"BEGIN:VCALENDAR")
}

/// Whether a file is HTML or XML. Such a page may quote a calendar, but with its text escaped.
pub fn is_markup(file: &[u8]) -> bool {
    trimmed(file).starts_with(b"<")
}
