//! Adding up the events that a search has found, as a whole and in groups.

use crate::calendar::clock::{DAY, Instant, MINUTE, Wall, When};
use crate::calendar::details::{Details, OwnAddresses};
use crate::calendar::{Occurrence, Window};
use crate::machine::error::{Result, fail};
use crate::machine::present::{Shortener, non_empty};
use crate::machine::query::Call;
use crate::machine::query::filter::Grouping;
use crate::machine::query::hit::Hit;
use crate::machine::query::listing::Listing;
use crate::machine::query::not_busy::NotBusy;
use crate::text::{self, SearchQuery, Untrusted};
use schemars::JsonSchema;
use serde::Serialize;
use serde_with::skip_serializing_none;
use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::ops::{AddAssign, Range};
use time::Weekday;

/// How many groups a result may have. That is enough for the weeks of the longest window.
const MAX_GROUPS: usize = 600;
/// The groups may take one of so many parts of a host's limit.
const PARTS_FOR_GROUPS: usize = 2;
const MAX_KEY_LENGTH: usize = 100;
/// How often events may be split between two weeks or months in one call. Only a dense series of
/// very long events comes near it.
const MAX_SPLITS: usize = 2_000_000;
/// The key of the events that have no category.
const NO_CATEGORY: &str = "(none)";

// The sum of the events on all pages of a search.
#[skip_serializing_none]
#[derive(Clone, Serialize, JsonSchema)]
pub struct Total {
    events: usize,
    // The length of the events that have times.
    minutes: i64,
    // The length of the events that take whole days.
    days: i64,
    // How many of those days are days on which the user works.
    workdays: i64,
    groups: Option<Vec<Group>>,
}

// The sum of the events of one week, month, calendar, category or person.
#[skip_serializing_none]
#[derive(Clone, Serialize, JsonSchema)]
struct Group {
    key: String,
    // A person's name, where the key is their address.
    name: Option<String>,
    events: usize,
    minutes: i64,
    days: i64,
    // It is left out if there are no `days`.
    workdays: Option<i64>,
    warnings: Option<Vec<&'static str>>,
}

impl Total {
    /// Adds the hits up. Of an event that sticks out of the window, only the part within counts.
    /// Cancelled events are left out, and so are declined ones unless the search asks for those.
    pub fn of(call: &Call, listing: &Listing, hits: &[Hit]) -> Result<Self> {
        let (window, filter) = (&listing.window, &listing.filter);
        let ruler = Ruler::new(call, window);
        let mut periods = Periods::new(filter.totals_by, window);
        let (mut whole, mut labelled) = (Sum::default(), Labelled::default());
        let (mut known, not_busy) = (call.known_calendars(), NotBusy::of(call));
        for of_one_entry in Hit::by_entry(hits) {
            let source = &of_one_entry[0].source;
            let (entry, own) = (source.open()?, &call.discovery(&source.calendar).own);
            let parts = entry.all_details();
            let counts = |part: &Details| {
                !part.is_cancelled()
                    && (filter.asks_for_declined() || !part.is_not_attended_by(own))
            };
            let counted: Vec<_> = parts.iter().map(counts).collect();
            let mut by_part: BTreeMap<usize, Sum> = BTreeMap::new();
            for Hit { occurrence, .. } in of_one_entry {
                if counted[occurrence.part] {
                    let sum = ruler.measure(occurrence, window.from..window.to);
                    *by_part.entry(occurrence.part).or_default() += sum;
                    periods.add(&ruler, occurrence)?;
                }
            }
            for (part, sum) in by_part {
                whole += sum;
                let labels = match filter.totals_by {
                    Some(Grouping::Calendar) => {
                        vec![Label::of(known.name_in_rows(&source.calendar))]
                    }
                    Some(Grouping::Category) => categories_of(parts[part]),
                    Some(Grouping::Person) => people_of(parts[part], own),
                    Some(Grouping::Week | Grouping::Month) | None => Vec::new(),
                };
                labelled.add(labels, sum);
                if listing.calendars.is_empty() && not_busy.lists(&source.calendar) {
                    call.note(format!(
                        "`total` includes {}, which is not the user's own time. To leave it out, \
                         give `calendars`.",
                        call.short_name(&source.calendar)
                    ));
                }
            }
        }
        let groups = filter.totals_by.map(|grouping| match grouping {
            Grouping::Week | Grouping::Month => periods.into_groups(),
            Grouping::Calendar | Grouping::Category | Grouping::Person => labelled.into_groups(),
        });
        Ok(Self {
            events: whole.events,
            minutes: whole.seconds / MINUTE,
            days: whole.days,
            workdays: whole.workdays,
            groups: groups.map(|groups| fitted(call, groups)),
        })
    }

    /// Cuts the texts of its groups. Their number has been fitted already.
    pub fn shorten(&mut self, shortener: &mut Shortener) {
        for group in self.groups.iter_mut().flatten() {
            shortener.texts("total", group.name.iter_mut().chain([&mut group.key]));
        }
    }
}

/// Keeps as many of the first groups as there is room for, and says so if that is not all.
fn fitted(call: &Call, mut groups: Vec<Group>) -> Vec<Group> {
    let all = groups.len();
    groups.truncate(MAX_GROUPS);
    groups.truncate(call.count_fitting(&groups, PARTS_FOR_GROUPS));
    if groups.len() < all {
        call.note(format!(
            "For lack of room, `total.groups` has only the first {} of {all}. Narrow the search \
             for the rest.",
            groups.len()
        ));
    }
    groups
}

/// The number and the length of some occurrences.
#[derive(Clone, Copy, Default)]
struct Sum {
    events: usize,
    seconds: i64,
    days: i64,
    workdays: i64,
}

impl AddAssign for Sum {
    fn add_assign(&mut self, more: Self) {
        self.events += more.events;
        self.seconds += more.seconds;
        self.days += more.days;
        self.workdays += more.workdays;
    }
}

impl Sum {
    fn into_group(self, label: Label) -> Group {
        let show = |text: &Untrusted| text.shown(MAX_KEY_LENGTH).text;
        let signals = text::inspect(label.name.iter().chain([&label.key]));
        Group {
            key: show(&label.key),
            name: label.name.as_ref().map(show),
            events: self.events,
            minutes: self.seconds / MINUTE,
            days: self.days,
            workdays: (self.days > 0).then_some(self.workdays),
            warnings: non_empty(signals.warnings),
        }
    }
}

/// Measures occurrences by the days of the window's zone.
struct Ruler<'a> {
    window: &'a Window,
    /// The days on which the user works, which are Monday to Friday unless the settings say more.
    workdays: Vec<Weekday>,
}

impl<'a> Ruler<'a> {
    fn new(call: &Call, window: &'a Window) -> Self {
        let mut workdays: Vec<_> = (0..7).map(|days| Weekday::Monday.nth_next(days)).collect();
        workdays.retain(|&day| match &call.config().working_hours {
            Some(hours) => hours.has_a_shift_on(day),
            None => !matches!(day, Weekday::Saturday | Weekday::Sunday),
        });
        Self { window, workdays }
    }

    /// Measures the part of one occurrence that lies within a span.
    fn measure(&self, occurrence: &Occurrence, span: Range<Instant>) -> Sum {
        let mut sum = Sum {
            events: 1,
            ..Sum::default()
        };
        match (occurrence.start, occurrence.end) {
            (Some(When::At(start)), Some(When::At(end))) => {
                sum.seconds = (end.min(span.end).0 - start.max(span.start).0).max(0);
            }
            (Some(start @ When::Day(_)), Some(end)) => {
                let zone = &self.window.zone;
                let first = zone.wall_of(start).max(zone.wall(span.start));
                let last = zone.wall_of(end).plus(-1).min(zone.wall(span.end.plus(-1)));
                sum.days = (last.day_number() - first.day_number() + 1).max(0);
                sum.workdays = self.count_workdays(first.date().weekday(), sum.days);
            }
            _ => {}
        }
        sum
    }

    /// Counts the workdays among so many days in a row, from a `first` one on.
    fn count_workdays(&self, first: Weekday, days: i64) -> i64 {
        let in_whole_weeks = days / 7 * self.workdays.len() as i64;
        let rest = (0..days % 7).map(|offset| first.nth_next(offset as u8));
        in_whole_weeks + rest.filter(|day| self.workdays.contains(day)).count() as i64
    }
}

/// The weeks or months of a window, in order. There are none for any other grouping.
struct Periods {
    all: Vec<Period>,
    /// How often an event has been split between two of them so far.
    splits: usize,
}

/// One week or month, with the sum of its events.
struct Period {
    /// The date of a week's Monday, or a month such as `2027-03`.
    key: String,
    /// As much of its time as lies in the window.
    span: Range<Instant>,
    sum: Sum,
}

impl Periods {
    fn new(grouping: Option<Grouping>, window: &Window) -> Self {
        let (mut all, zone) = (Vec::<Period>::new(), &window.zone);
        let last_day = zone.wall(window.to.plus(-1)).day_number();
        for number in zone.wall(window.from).day_number()..=last_day {
            let day = Wall(number * DAY);
            let date = day.date();
            let key = match grouping {
                Some(Grouping::Week) => {
                    let days_since_monday = date.weekday().number_days_from_monday();
                    day.plus_days(-i64::from(days_since_monday)).iso_date()
                }
                Some(Grouping::Month) => {
                    format!("{:04}-{:02}", date.year(), u8::from(date.month()))
                }
                _ => break,
            };
            let end = zone.instant(day.plus_days(1)).min(window.to);
            match all.last_mut() {
                Some(period) if period.key == key => period.span.end = end,
                _ => all.push(Period {
                    key,
                    span: zone.instant(day).max(window.from)..end,
                    sum: Sum::default(),
                }),
            }
        }
        Self { all, splits: 0 }
    }

    /// Adds to each period the part of the occurrence that lies in it.
    fn add(&mut self, ruler: &Ruler, occurrence: &Occurrence) -> Result<()> {
        let Some(span) = occurrence.span(&ruler.window.zone) else {
            return Ok(());
        };
        // An event without a length belongs to the period in which it starts.
        let end = span.end.max(span.start.plus(1));
        let first = self.all.partition_point(|one| one.span.end <= span.start);
        let count = self.all[first..].partition_point(|one| one.span.start < end);
        self.splits += count.saturating_sub(1);
        if self.splits > MAX_SPLITS {
            return fail("There are too many long events to add up. Ask for a shorter window.");
        }
        for period in &mut self.all[first..first + count] {
            period.sum += ruler.measure(occurrence, period.span.clone());
        }
        Ok(())
    }

    /// Gives a group for each period that has events.
    fn into_groups(self) -> Vec<Group> {
        let used = self.all.into_iter().filter(|period| period.sum.events > 0);
        used.map(|period| period.sum.into_group(Label::of(period.key)))
            .collect()
    }
}

/// What a group is called. Somebody else may have written both texts.
struct Label {
    key: Untrusted,
    name: Option<Untrusted>,
}

impl Label {
    fn of(key: impl Into<String>) -> Self {
        Self {
            key: Untrusted::new(key),
            name: None,
        }
    }
}

/// The sum for each label. Keys that differ only in case or spacing are the same.
#[derive(Default)]
struct Labelled(BTreeMap<SearchQuery, (Label, Sum)>);

impl Labelled {
    /// Adds a sum once to each of the labels, even if one of them is repeated.
    fn add(&mut self, labels: Vec<Label>, sum: Sum) {
        let mut seen = BTreeSet::new();
        for Label { key, name } in labels {
            let folded = SearchQuery::new(&key.scrubbed());
            if seen.insert(folded.clone()) {
                let new = (Label { key, name: None }, Sum::default());
                let (label, total) = self.0.entry(folded).or_insert(new);
                label.name = label.name.take().or(name);
                *total += sum;
            }
        }
    }

    /// Gives a group for each label, with the one that takes the most time first.
    fn into_groups(self) -> Vec<Group> {
        let mut all: Vec<_> = self.0.into_values().collect();
        all.sort_by_key(|(_, sum)| Reverse((sum.seconds, sum.days, sum.events)));
        let groups = all.into_iter().map(|(label, sum)| sum.into_group(label));
        groups.collect()
    }
}

fn categories_of(event: Details) -> Vec<Label> {
    let categories = event.categories();
    if categories.is_empty() {
        return vec![Label::of(NO_CATEGORY)];
    }
    let as_label = |key| Label { key, name: None };
    categories.into_iter().map(as_label).collect()
}

/// Labels the organiser and the attendees other than the user, each by address or else by name.
fn people_of(event: Details, own: &OwnAddresses) -> Vec<Label> {
    let mut labels = Vec::new();
    for person in event.organizer(own).into_iter().chain(event.attendees(own)) {
        match (person.email, person.name) {
            _ if person.is_self => {}
            (Some(key), name) => labels.push(Label { key, name }),
            (None, Some(key)) => labels.push(Label { key, name: None }),
            (None, None) => {}
        }
    }
    labels
}
