//! Finds the zones that entries use, and writes the definitions that a file lacks for them.

use super::clock::Wall;
use super::document::Component;
use super::line::{DATE_PROPERTIES, Line};
use super::value::DateValue;
use super::vtimezone;
use super::zone::Zone;
use std::collections::BTreeMap;

/// The TZIDs that some parts use, each with the earliest time that is written in it.
#[derive(Default)]
pub struct UsedZones(BTreeMap<String, Wall>);

impl UsedZones {
    pub fn add(&mut self, part: &Component) {
        for line in part.lines().filter(|line| is_a_time(line)) {
            if let Some((tzid, first)) = line.parameter("TZID").zip(first_value(line)) {
                let earliest = self.0.entry(tzid).or_insert(Wall::MAX);
                *earliest = first.wall().min(*earliest);
            }
        }
    }

    /// A VTIMEZONE for each TZID that is not defined yet, and that names a known zone.
    pub fn missing_definitions(&self, is_defined: impl Fn(&str) -> bool) -> Vec<Component> {
        let missing = self.0.iter().filter(|(tzid, _)| !is_defined(tzid));
        let define = |(tzid, earliest): (&String, &Wall)| {
            let Zone::Iana(zone) = Zone::named(tzid)? else {
                return None;
            };
            let mut definition = vtimezone::describe(zone, *earliest);
            definition.set(Line::with_text("TZID", tzid));
            Some(definition)
        };
        missing.filter_map(define).collect()
    }
}

/// Whether the line places an entry or an occurrence in time.
pub fn is_a_time(line: &Line) -> bool {
    DATE_PROPERTIES.iter().any(|name| line.is(name))
}

/// Whether the line has a time that is neither in UTC nor in a zone that it names.
pub fn is_floating(line: &Line) -> bool {
    is_a_time(line)
        && matches!(first_value(line), Some(DateValue::Local(_)))
        && line.parameter_as_written("TZID").is_none()
}

/// The first date or time on a line, which may have a list of them, or of periods.
pub fn first_value(line: &Line) -> Option<DateValue> {
    DateValue::parse(line.value().split([',', '/']).next()?)
}
