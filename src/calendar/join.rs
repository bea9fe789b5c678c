//! Joins entries into one .ics file, for an export. Their components keep their bytes, apart from
//! getting the line end CRLF, which XML does not preserve and RFC 5545 asks for.
//!
//! A TZID can have only one definition in a VCALENDAR, and floating times only one zone. Entries
//! that disagree with the earlier ones about those go into a further VCALENDAR of the same file.

use super::clock::Wall;
use super::document::Component;
use super::facts::same_component;
use super::iana::Iana;
use super::line::Line;
use super::split::{FOOTER, HEADER, with_usual_line_ends};
use super::used_zones::{UsedZones, first_value, is_floating};
use super::zone_resolver::bare;
use super::{Entry, Unreadable};
use std::cmp::Reverse;
use std::collections::BTreeMap;

/// A file that is being put together.
#[derive(Default)]
pub struct Joiner {
    first: Section,
    /// The further VCALENDARs, by the text of the zones that their entries have.
    others: BTreeMap<Vec<u8>, Section>,
}

/// The content of one VCALENDAR.
#[derive(Default)]
struct Section {
    zones: Zones,
    used: UsedZones,
    /// The components other than zones, as they will be written.
    components: Vec<u8>,
}

/// What gives the times of some entries their meaning.
#[derive(Default)]
struct Zones {
    /// The VTIMEZONEs by the [`key_of`] their TZIDs.
    definitions: BTreeMap<String, Definition>,
    floating: Floating,
}

/// One VTIMEZONE.
struct Definition {
    component: Component,
    /// This is greater for one that reaches further back, or else has more observances. It is
    /// stored, since one large definition may be compared with those of thousands of entries.
    reach: (Reverse<Wall>, usize),
}

/// How floating times are read.
#[derive(Default, PartialEq)]
enum Floating {
    /// There are none.
    #[default]
    Unused,
    InViewersZone,
    /// They are in the zone that X-WR-TIMEZONE names.
    In(String),
}

impl Joiner {
    /// Adds the components of one entry. Its times need not be readable.
    pub fn add(&mut self, entry: &[u8]) -> Result<(), Unreadable> {
        let calendar = Entry::parse_lines(&with_usual_line_ends(entry.into()))?.calendar;
        let zones = Zones::of(&calendar);
        let section = if self.first.zones.agree_with(&zones) {
            &mut self.first
        } else {
            let mut text = Vec::new();
            zones.write(&mut text);
            text.push(u8::from(zones.floating == Floating::Unused));
            self.others.entry(text).or_default()
        };
        section.zones.take_in(zones);
        for component in calendar.components().filter(|one| !one.is("VTIMEZONE")) {
            section.used.add(component);
            write(component, &mut section.components);
        }
        Ok(())
    }

    /// Whether the file has more than one VCALENDAR.
    pub fn has_several_calendars(&self) -> bool {
        !self.others.is_empty()
    }

    /// The file, which gives its calendar that name.
    pub fn finish(self, name: Option<&str>) -> Vec<u8> {
        let mut file = Vec::new();
        for section in std::iter::once(self.first).chain(self.others.into_values()) {
            file.extend(HEADER);
            if let Some(name) = name {
                Line::with_text("X-WR-CALNAME", name).write(b"\r\n", &mut file);
            }
            section.zones.write(&mut file);
            let is_defined = |tzid: &str| section.zones.definitions.contains_key(&key_of(tzid));
            for definition in section.used.missing_definitions(is_defined) {
                write(&definition, &mut file);
            }
            file.extend(section.components);
            file.extend(FOOTER);
        }
        file
    }
}

impl Definition {
    fn of(zone: &Component) -> Self {
        let starts = zone
            .components()
            .filter_map(|one| first_value(one.line("DTSTART")?));
        let earliest = starts.map(|start| start.wall()).min().unwrap_or(Wall::MAX);
        Self {
            component: zone.clone(),
            reach: (Reverse(earliest), zone.components().count()),
        }
    }

    /// Whether both say the same, under the same spelling of their TZID.
    fn is_same_as(&self, other: &Self) -> bool {
        let tzid = |zone: &Self| zone.component.line("TZID").map(Line::text);
        self.reach == other.reach
            && tzid(self) == tzid(other)
            && same_component(&self.component, &other.component)
    }
}

impl Zones {
    fn of(calendar: &Component) -> Self {
        let named =
            |zone: &Component| Some((key_of(&zone.line("TZID")?.text()), Definition::of(zone)));
        let mut lines = calendar
            .components()
            .filter(|one| one.kind().is_some())
            .flat_map(Component::lines);
        Self {
            definitions: calendar.children("VTIMEZONE").filter_map(named).collect(),
            floating: match calendar.line("X-WR-TIMEZONE") {
                _ if !lines.any(is_floating) => Floating::Unused,
                Some(line) => Floating::In(line.text()),
                None => Floating::InViewersZone,
            },
        }
    }

    /// Whether the times of both mean the same in one VCALENDAR.
    fn agree_with(&self, other: &Self) -> bool {
        let agrees = |(name, theirs): (&String, &Definition)| {
            let ours = self.definitions.get(name);
            ours.is_none_or(|ours| is_well_known(name) || ours.is_same_as(theirs))
        };
        let floating = [&self.floating, &other.floating];
        (floating.contains(&&Floating::Unused) || self.floating == other.floating)
            && other.definitions.iter().all(agrees)
    }

    /// Adds zones that agree with these. Of two definitions, the one with the greater reach is
    /// kept.
    fn take_in(&mut self, other: Self) {
        if other.floating != Floating::Unused {
            self.floating = other.floating;
        }
        for (name, theirs) in other.definitions {
            let ours = self.definitions.get(&name);
            if ours.is_none_or(|ours| theirs.reach > ours.reach) {
                self.definitions.insert(name, theirs);
            }
        }
    }

    fn write(&self, out: &mut Vec<u8>) {
        if let Floating::In(zone) = &self.floating {
            Line::with_text("X-WR-TIMEZONE", zone).write(b"\r\n", out);
        }
        for definition in self.definitions.values() {
            write(&definition.component, out);
        }
    }
}

/// Whether a TZID is a name such as Europe/Berlin, of which every app writes its own definition.
fn is_well_known(tzid: &str) -> bool {
    tzid.contains('/') && Iana::named(tzid).is_some_and(|zone| zone.name() == tzid)
}

/// The name under which a VCALENDAR has only one definition. A well-known zone is read by its name,
/// so another spelling of that name can have a definition of its own.
fn key_of(tzid: &str) -> String {
    if is_well_known(tzid) {
        tzid.to_owned()
    } else {
        bare(tzid)
    }
}

/// Appends a component, with CRLF for each line end that is an LF alone.
fn write(component: &Component, out: &mut Vec<u8>) {
    let mut bytes = Vec::new();
    component.write(b"\r\n", &mut bytes);
    for line in bytes.split_inclusive(|&byte| byte == b'\n') {
        match line.strip_suffix(b"\n") {
            Some(text) if !text.ends_with(b"\r") => {
                out.extend(text);
                out.extend(b"\r\n");
            }
            _ => out.extend(line),
        }
    }
}
