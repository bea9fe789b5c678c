//! Turns the times in a tool's arguments into the stored times of one part.

use super::{Changes, Effect, Field, Patch, Refusal, refuse};
use crate::calendar::Kind;
use crate::calendar::clock::{DAY, HOUR, Instant, MINUTE, When};
use crate::calendar::document::Component;
use crate::calendar::line::Line;
use crate::calendar::moment::{Frame, Moment};
use crate::calendar::part::Part;
use crate::calendar::time_argument::TimeArgument;
use crate::calendar::value::{DateValue, Length};
use crate::calendar::zone::Zone;

impl Part {
    /// The part's start, as it is to be written.
    pub(super) fn start(&self) -> Option<Moment> {
        self.start_from(self.anchor.as_ref()?)
    }

    /// The part's end or due time, as it is to be written.
    pub(super) fn end(&self) -> Option<Moment> {
        let anchor = self.anchor.as_ref()?;
        if !self.has_start {
            return Some(anchor.clone());
        }
        Some(
            self.end_frame
                .as_ref()
                .unwrap_or(&anchor.frame)
                .moment_at(self.end_from(anchor)?),
        )
    }

    /// Whether the part ends in a named zone that differs from its start's, like a flight from New
    /// York to Berlin.
    fn ends_in_a_zone_of_its_own(&self) -> bool {
        let zone_name = |frame: &Frame| frame.iana().map(|zone| zone.name());
        let of_the_start = self
            .anchor
            .as_ref()
            .and_then(|start| zone_name(&start.frame));
        let of_the_end = self.end_frame.as_ref().and_then(zone_name);
        of_the_end.is_some() && of_the_end != of_the_start
    }

    /// Gives the same times, moved to another anchor.
    #[must_use]
    pub(super) fn anchored_at(&self, anchor: Moment) -> Self {
        Self {
            anchor: Some(anchor),
            ..self.clone()
        }
    }
}

/// What the times will belong to.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    Single,
    Series,
    Occurrence,
}

/// Works out the times that `old` has after the changes.
pub fn resolve(
    kind: Kind,
    old: &Part,
    changes: &Changes,
    role: Role,
    viewer: &Zone,
) -> Result<Part, Refusal> {
    if !changes.names_a_time() {
        return Ok(old.clone());
    }
    let [start_name, end_name] = Field::times_of(kind).map(Field::name);
    let reader = TimeReader {
        zone: changes.zone.as_ref(),
        viewer,
    };
    let (old_start, old_end) = (old.start(), old.end());
    // Apple's reminders have their due time as their start too, and so does a repeating task that
    // was given no start. The two move together.
    let is_one_point = kind == Kind::Task && old.has_start && old.length == Some(Length::default());
    let start_patch = match (changes.start, changes.end) {
        (Patch::Keep, Patch::Set(due)) if is_one_point => Patch::Set(due),
        (start, _) => start,
    };
    let start = match start_patch {
        Patch::Keep => old_start.clone(),
        Patch::Clear => None,
        Patch::Set(typed) => Some(reader.read(
            start_name,
            typed,
            old_start.as_ref().or(old_end.as_ref()),
            role,
        )?),
    };
    let end = match changes.end {
        Patch::Keep if kind == Kind::Task => old_end,
        Patch::Keep | Patch::Clear => None,
        Patch::Set(typed) => {
            let replaced = old_end
                .as_ref()
                .filter(|end| !end.frame.is_date())
                .or(old_start.as_ref());
            let reader = TimeReader {
                zone: changes.end_zone.as_ref().or(reader.zone),
                viewer,
            };
            // A rule counts from the end only if there is no start.
            let role = if start.is_none() { role } else { Role::Single };
            Some(reader.read(end_name, typed, replaced, role)?)
        }
    };

    let (start, end) = match (start, end) {
        (Some(start), Some(due)) if kind == Kind::Task => {
            let (start, due) = in_one_form(start, due, old, reader.zone.unwrap_or(viewer));
            (Some(start), Some(due))
        }
        others => others,
    };

    let mut new = Part {
        anchor: start.clone(),
        has_start: start.is_some(),
        length: None,
        end_frame: None,
        lead_time: None,
        ..old.clone()
    };
    match (start, end) {
        (None, Some(due)) => {
            new.length = Some(Length::default());
            new.end_frame = Some(due.frame.clone());
            new.anchor = Some(due);
        }
        (Some(start), Some(end)) => {
            new.length = Some(checked_length(kind, &start, &end)?);
            new.end_frame = Some(end.frame);
        }
        // Without an end, an event keeps its length, unless it changes between all-day and timed.
        (Some(start), None) if kind != Kind::Task => {
            let is_all_day = start.frame.is_date();
            let default = if is_all_day {
                Length::days(1)
            } else {
                Length::seconds(HOUR)
            };
            new.length = Some(default);
            if old_start.is_some_and(|old| old.frame.is_date() == is_all_day) {
                new.length = old.length.or(new.length);
                if changes.zone.is_none() || old.ends_in_a_zone_of_its_own() {
                    new.end_frame = old.end_frame.clone();
                }
            }
        }
        (_, None) => {}
    }
    if old.lead_time.is_some() {
        new = new.anchored_at_due();
    }
    let is_in_range = |when| {
        (Instant::MIN.plus(48 * HOUR)..Instant::MAX.plus(-48 * HOUR))
            .contains(&viewer.start_of(when))
    };
    if !new
        .start()
        .into_iter()
        .chain(new.end())
        .all(|moment| is_in_range(moment.when()))
    {
        return refuse(
            "That time is outside the years 0001 to 9999, or within two days of their ends. \
             Give another.",
        );
    }
    Ok(new)
}

/// Gives a task's start or due date a time of day if the other has one, since RFC 5545 §3.8.2.3
/// wants both in one form.
///
/// The date keeps the time that it had on that `clock` in the `old` task. If it had none, a start
/// is at the beginning of its day, and a due time at the end.
fn in_one_form(start: Moment, due: Moment, old: &Part, clock: &Zone) -> (Moment, Moment) {
    let with_time = |date: &Moment, old: Option<Moment>, other: &Moment, default| {
        let old = old.filter(|old| !old.frame.is_date());
        let time_of_day = old
            .as_ref()
            .map_or(default, |old| clock.wall_of(old.when()).time_of_day());
        let instant = clock.instant(date.wall.plus(time_of_day));
        old.as_ref()
            .unwrap_or(other)
            .frame
            .moment_at(When::At(instant))
    };
    match (start.frame.is_date(), due.frame.is_date()) {
        (true, false) => (with_time(&start, old.start(), &due, 0), due),
        (false, true) => {
            let due = with_time(&due, old.end(), &start, DAY - MINUTE);
            (start, due)
        }
        _ => (start, due),
    }
}

/// The length from `start` to `end`. It refuses a pair that cannot be stored.
fn checked_length(kind: Kind, start: &Moment, end: &Moment) -> Result<Length, Refusal> {
    let [_, end_name] = Field::times_of(kind).map(Field::name);
    if start.frame.is_date() != end.frame.is_date() {
        return refuse(format!(
            "`start` and `{end_name}` must both be dates or both have a time. Give both in one \
             form."
        ));
    }
    let length = start.until(end.when());
    if length.nominal_seconds() < 0 {
        return refuse(format!(
            "`{end_name}` would be before `start`. Give both, in order."
        ));
    } else if kind == Kind::Event && start.frame.is_date() && length.days == 0 {
        let next = start.wall.plus_days(1).iso_date();
        return refuse(format!(
            "`end` is exclusive: for one whole day give {next}, or leave `end` out."
        ));
    }
    Ok(length)
}

/// Decides the zone and the form in which a typed time is stored.
struct TimeReader<'a> {
    /// The `timezone` argument.
    zone: Option<&'a Zone>,
    viewer: &'a Zone,
}

impl TimeReader<'_> {
    /// Reads the argument with this `name`. `old` is the time being replaced, whose zone is kept.
    /// `role` is [`Role::Series`] only if a rule will count from this time.
    fn read(
        &self,
        name: &str,
        typed: TimeArgument,
        old: Option<&Moment>,
        role: Role,
    ) -> Result<Moment, Refusal> {
        let anchors_series = role == Role::Series;
        if let TimeArgument::Date(day) = typed {
            return Ok(Frame::date(self.viewer).at(day));
        }
        let old = old.filter(|old| !old.frame.is_date());
        let instant = typed.instant(self.zone.unwrap_or(self.viewer));
        let frame = match (self.zone, old) {
            (Some(zone), _) => frame_of_given_zone(name, typed, zone, old)?,
            (None, Some(old)) => self.kept_frame(name, typed, old)?,
            (None, None) => self.new_frame(name, typed, role)?,
        };

        // A time in a skipped hour is shown as the one that the clocks jump to. Given back, it has
        // not moved.
        if let Some(old) =
            old.filter(|old| old.frame.form == frame.form && old.when() == When::At(instant))
        {
            return Ok(old.clone());
        }
        let moment = match typed {
            // A series keeps its wall time even if the first one falls in a skipped hour.
            TimeArgument::Local(wall)
                if anchors_series && frame.when(wall) == When::At(instant) =>
            {
                frame.at(wall)
            }
            _ => frame.moment_at(When::At(instant)),
        };
        if anchors_series && moment.frame.form != frame.form {
            return refuse(format!(
                "`{name}` is the second pass of an hour that the clocks repeat, where a series \
                 cannot start. Give another time."
            ));
        }
        Ok(moment)
    }

    /// The frame of the time being replaced. A time without an offset is refused if it would mean
    /// something else in the entry's zone than in the viewer's.
    fn kept_frame(&self, name: &str, typed: TimeArgument, old: &Moment) -> Result<Frame, Refusal> {
        let differs = |at| old.frame.zone.offset_at(at) != self.viewer.offset_at(at);
        if let (TimeArgument::Local(_), Some(own)) = (typed, old.frame.iana())
            && (differs(typed.instant(self.viewer)) || differs(old.frame.zone.instant(old.wall)))
        {
            let (own, viewer) = (own.name(), self.viewer.name());
            return refuse(format!(
                "`{name}` could be a time in {own}, the entry's zone, or in {viewer}, the \
                 viewer's. Add an offset to keep the entry's zone, or give `timezone` to store \
                 it in that one."
            ));
        }
        Ok(old.frame.clone())
    }

    /// The frame of a time that replaces none, which is that of the viewer's zone.
    fn new_frame(&self, name: &str, typed: TimeArgument, role: Role) -> Result<Frame, Refusal> {
        if role == Role::Series
            && let Some(actual) = typed.disagrees_with(self.viewer)
        {
            let viewer = self.viewer.name();
            return refuse(format!(
                "A series needs a zone to follow clock changes, and the offset in `{name}` is \
                 not that of {viewer} ({actual}). Leave the offset out for {viewer}, or give \
                 `timezone`."
            ));
        }
        Ok(Frame::of(self.viewer))
    }
}

/// The frame of the zone in the `timezone` argument. If the `old` time was in that zone, it keeps
/// its spelling of the name.
fn frame_of_given_zone(
    name: &str,
    typed: TimeArgument,
    zone: &Zone,
    old: Option<&Moment>,
) -> Result<Frame, Refusal> {
    if let (TimeArgument::WithOffset(..), Some(actual)) = (typed, typed.disagrees_with(zone)) {
        let zone = zone.name();
        return refuse(format!(
            "The offset in `{name}` contradicts `timezone`: {zone} is at {actual} then. Leave \
             the offset out."
        ));
    }
    match old {
        Some(old)
            if old
                .frame
                .iana()
                .is_some_and(|own| own.name() == zone.name()) =>
        {
            Ok(old.frame.clone())
        }
        _ => Ok(Frame::of(zone)),
    }
}

/// Records in `effect` which arguments made a difference, and returns whether any did.
pub fn note_changes(
    kind: Kind,
    old: &Part,
    new: &Part,
    changes: &Changes,
    effect: &mut Effect,
) -> bool {
    let [start_field, end_field] = Field::times_of(kind);
    let mut changed = false;
    // An event's end follows its start, which is no change of its own.
    let end_counts = !changes.end.is_keep() || kind == Kind::Task;
    for (field, old, new, counts) in [
        (start_field, old.start(), new.start(), true),
        (end_field, old.end(), new.end(), end_counts),
    ] {
        if counts && old.as_ref().map(Moment::when) != new.as_ref().map(Moment::when) {
            effect.note(field);
            changed = true;
        }
        let is_rezoned = old.zip(new).is_some_and(|(old, new)| {
            !old.frame.is_date() && !new.frame.is_date() && old.frame.form != new.frame.form
        });
        if counts && is_rezoned && (changes.zone.is_some() || changes.end_zone.is_some()) {
            effect.note(Field::Timezone);
            changed = true;
        }
    }
    changed
}

/// Writes a part's start, and its end or due time.
pub fn write(part: &mut Component, kind: Kind, times: &Part) {
    let old_start = part
        .line("DTSTART")
        .and_then(|line| DateValue::parse(&line.value()));
    let was_all_day = old_start.map(|start| matches!(start, DateValue::Date(_)));
    set(part, "DTSTART", times.start().as_ref());
    if kind == Kind::Journal {
        return;
    }
    let end = times.end();
    // An end that is implied, by DURATION or by default, may stay implied while that gives the
    // right time.
    let implied = times.start().and_then(|start| {
        let is_all_day = start.frame.is_date();
        if was_all_day != Some(is_all_day) {
            return None;
        }
        let length = match part.line("DURATION") {
            Some(line) => Length::parse(&line.value())?,
            None if kind != Kind::Event => return None,
            None if is_all_day => Length::days(1),
            None => Length::default(),
        };
        Some(start.after(length))
    });
    if part.line(kind.end_property()).is_some()
        || implied.is_none()
        || implied != end.as_ref().map(Moment::when)
    {
        set(part, kind.end_property(), end.as_ref());
        part.remove("DURATION");
    }
}

/// Sets a property to a moment, or removes it. A line that already says so keeps its bytes.
pub fn set(part: &mut Component, name: &str, moment: Option<&Moment>) {
    let Some(moment) = moment else {
        return part.remove(name);
    };
    let line = moment.line(name);
    let reads_as_meant = |written: Line| {
        written.parameters().is_some() && written.parameter("TZID") == line.parameter("TZID")
    };
    match part.line(name) {
        // A time beside malformed parameters might be read in another zone, or not at all.
        Some(old) if !reads_as_meant(moment.written_on(old)) => part.set(line),
        Some(old)
            if old.value() == line.value() && old.parameter("TZID") == line.parameter("TZID") => {}
        Some(old) => part.set(moment.written_on(old)),
        None => part.add(line),
    }
}
