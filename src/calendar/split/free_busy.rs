//! Turns the periods of a VFREEBUSY into events. A calendar that is published as busy times only
//! may hold nothing else.

use super::framing::{FOOTER, HEADER};
use super::grouping::digest;
use super::outcome::{MAX_ENTRIES, Piece, Unsplittable};
use super::outline::FreeBusy;
use crate::calendar::Kind;
use crate::calendar::busy::{BusyKind, Span, periods_on};
use crate::calendar::clock::Instant;
use crate::calendar::line::Line;
use crate::calendar::value::DateValue;
use std::collections::BTreeSet;

/// What the VFREEBUSY components of a file say.
#[derive(Default)]
pub struct BusyTimes {
    /// The stretch of time that each says it covers.
    pub spans: Vec<Span>,
    pub periods: Vec<Period>,
}

/// One busy period.
pub struct Period {
    /// The line on which its VFREEBUSY begins.
    line: usize,
    /// When it is, or `None` if that cannot be read.
    time: Option<(Instant, Instant, BusyKind)>,
}

/// Reads the components. A period that is given twice is kept once.
pub fn read(file: &[u8], components: &[FreeBusy]) -> Result<BusyTimes, Unsplittable> {
    let mut found = BusyTimes::default();
    let mut seen = BTreeSet::new();
    for component in components {
        let (mut start, mut end) = (None, None);
        for line in Line::split(&file[component.range.clone()]) {
            let instant = || DateValue::parse(&line.value()).map(DateValue::as_utc);
            if line.is("DTSTART") {
                start = instant();
            } else if line.is("DTEND") {
                end = instant();
            } else if line.is("FREEBUSY") {
                for period in periods_on(&line, &line.value()) {
                    let time = period.map(|(span, kind)| (span.start, span.end, kind));
                    if seen.insert(time) {
                        found.periods.push(Period {
                            line: component.line,
                            time,
                        });
                    }
                    if seen.len() > MAX_ENTRIES {
                        return Err(Unsplittable::TooManyEntries);
                    }
                }
            }
        }
        found
            .spans
            .extend(start.zip(end).map(|(start, end)| start..end));
    }
    Ok(found)
}

impl Period {
    /// The period as an event. One that could not be read becomes an event without a start, so that
    /// its time does not pass for free.
    pub fn to_piece(&self) -> Piece {
        let times = self.time.map_or_else(String::new, |(start, end, kind)| {
            let status = match kind {
                BusyKind::Firm => "CONFIRMED",
                BusyKind::Tentative => "TENTATIVE",
            };
            let (start, end) = (start.compact(), end.compact());
            format!("DTSTAMP:{start}\r\nDTSTART:{start}\r\nDTEND:{end}\r\nSTATUS:{status}\r\n")
        });
        let uid = digest([times.as_bytes()]);
        let event = format!("BEGIN:VEVENT\r\nUID:{uid}\r\nSUMMARY:Busy\r\n{times}END:VEVENT\r\n");
        Piece {
            key: digest([b"FREEBUSY".as_slice(), b"", uid.as_bytes()]),
            uid,
            kind: Kind::Event,
            line: self.line,
            shared_uid: None,
            is_busy_period: true,
            bytes: [HEADER, event.as_bytes(), FOOTER].concat(),
        }
    }
}
