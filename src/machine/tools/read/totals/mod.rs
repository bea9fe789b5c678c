//! Adding up the events that a search has found, as a whole and in groups.

mod labels;
mod measure;
mod periods;

use crate::calendar::busy::Span;
use crate::calendar::clock::{MINUTE, When};
use crate::calendar::details::{Details, OwnAddresses};
use crate::calendar::{Occurrence, Window};
use crate::machine::error::Result;
use crate::machine::present::{Shortener, counted, non_empty};
use crate::machine::query::Call;
use crate::machine::query::duplicates::folded_title;
use crate::machine::query::filter::Grouping;
use crate::machine::query::hit::Hit;
use crate::machine::query::listing::Listing;
use crate::machine::query::not_busy::NotBusy;
use crate::text::{self, Untrusted};
use labels::{Label, Labelled, categories_of, people_of};
use measure::{Repeats, Ruler, Sum};
use periods::Periods;
use schemars::JsonSchema;
use serde::Serialize;
use serde_with::skip_serializing_none;
use std::collections::BTreeMap;

/// How many groups a result may have. That is enough for the weeks of the longest window.
const MAX_GROUPS: usize = 600;
/// The groups may take one of so many parts of a host's limit.
const PARTS_FOR_GROUPS: usize = 2;
const MAX_KEY_LENGTH: usize = 100;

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
        let filter = &listing.filter;
        let mut sums = Sums::new(call, &listing.window, filter.totals_by);
        let (mut known, not_busy) = (call.known_calendars(), NotBusy::of(call));
        for of_one_entry in Hit::by_entry(hits) {
            let source = &of_one_entry[0].source;
            let (entry, own) = (source.open()?, &call.discovery(&source.calendar).own);
            let parts = entry.all_details();
            let mut by_part: BTreeMap<usize, Vec<_>> = BTreeMap::new();
            for Hit { occurrence, .. } in of_one_entry {
                by_part.entry(occurrence.part).or_default().push(occurrence);
            }
            by_part.retain(|&part, _| {
                let is_declined = parts[part].is_not_attended_by(own);
                !parts[part].is_cancelled() && (!is_declined || filter.asks_for_declined())
            });
            if !by_part.is_empty()
                && listing.calendars.is_empty()
                && not_busy.lists(&source.calendar)
            {
                call.note(format!(
                    "`total` includes {}, which is not the user's own time. To leave it out, \
                     give `calendars`.",
                    call.short_name(&source.calendar)
                ));
            }
            for (part, occurrences) in by_part {
                let calendar = || known.name_in_rows(&source.calendar);
                let labels = labels_of(parts[part], filter.totals_by, own, calendar);
                sums.add(parts[part], labels, &occurrences)?;
            }
        }
        Ok(sums.finish(call, filter.totals_by))
    }

    /// Cuts the texts of its groups. Their number has been fitted already.
    pub fn shorten(&mut self, shortener: &mut Shortener) {
        for group in self.groups.iter_mut().flatten() {
            shortener.texts("total", group.name.iter_mut().chain([&mut group.key]));
        }
    }
}

/// The groups by calendar, category or person that an event belongs to.
fn labels_of(
    event: Details,
    grouping: Option<Grouping>,
    own: &OwnAddresses,
    name_of_its_calendar: impl FnOnce() -> String,
) -> Vec<Label> {
    match grouping {
        Some(Grouping::Calendar) => vec![Label::of(name_of_its_calendar())],
        Some(Grouping::Category) => categories_of(event),
        Some(Grouping::Person) => people_of(event, own),
        Some(Grouping::Week | Grouping::Month) | None => Vec::new(),
    }
}

/// The sums so far. Events with the same title, start and end all count as events, but their time
/// counts once.
struct Sums<'a> {
    ruler: Ruler<'a>,
    whole: Sum,
    periods: Periods,
    labelled: Labelled,
    repeats: Repeats,
    /// How many occurrences have added no time to the whole.
    repeat_count: usize,
    /// The time of each all-day occurrence.
    all_day_spans: Vec<Span>,
}

impl<'a> Sums<'a> {
    fn new(call: &Call, window: &'a Window, grouping: Option<Grouping>) -> Self {
        Self {
            ruler: Ruler::new(call, window),
            whole: Sum::default(),
            periods: Periods::new(grouping, window),
            labelled: Labelled::default(),
            repeats: Repeats::default(),
            repeat_count: 0,
            all_day_spans: Vec::new(),
        }
    }

    /// Adds the occurrences of one part of an event.
    fn add(
        &mut self,
        event: Details,
        labels: Vec<Label>,
        occurrences: &[&Occurrence],
    ) -> Result<()> {
        let window = self.ruler.window;
        let mut description = vec![folded_title(event)];
        let in_whole = self.repeats.number_of(description.clone());
        // A copy with other labels, such as one in another calendar, counts in its own groups.
        description.extend(labels.iter().map(Label::folded));
        let in_groups = self.repeats.number_of(description);

        let mut for_labels = Sum::default();
        for occurrence in occurrences {
            let is_first = self.repeats.is_first(in_whole, occurrence);
            let measure = |span| {
                if is_first {
                    self.ruler.measure(occurrence, span)
                } else {
                    Sum::REPEAT
                }
            };
            self.whole += measure(window.from..window.to);
            self.repeat_count += usize::from(!is_first);
            if let Some(span) = occurrence.span(&window.zone) {
                if matches!(occurrence.start, Some(When::Day(_))) {
                    self.all_day_spans.push(span.clone());
                }
                self.periods.add(span, measure)?;
            }
            if !labels.is_empty() {
                for_labels += if self.repeats.is_first(in_groups, occurrence) {
                    self.ruler.measure(occurrence, window.from..window.to)
                } else {
                    Sum::REPEAT
                };
            }
        }
        self.labelled.add(labels, for_labels);
        Ok(())
    }

    fn finish(self, call: &Call, grouping: Option<Grouping>) -> Total {
        if self.repeat_count > 0 {
            call.note(format!(
                "Events with the same title, start and end add their time to `total` only once, \
                 which leaves out that of {}.",
                counted(self.repeat_count, "event")
            ));
        }
        let distinct = self.ruler.measure_distinct_days(self.all_day_spans);
        if distinct.days < self.whole.days {
            call.note(format!(
                "Some all-day events overlap, and `total` adds up the days of each. Together they \
                 cover {} ({}).",
                counted(distinct.days as usize, "day"),
                counted(distinct.workdays as usize, "workday")
            ));
        }
        let groups = grouping.map(|grouping| match grouping {
            Grouping::Week | Grouping::Month => self.periods.into_groups(),
            Grouping::Calendar | Grouping::Category | Grouping::Person => {
                self.labelled.into_groups()
            }
        });
        Total {
            events: self.whole.events,
            minutes: self.whole.seconds / MINUTE,
            days: self.whole.days,
            workdays: self.whole.workdays,
            groups: groups.map(|all| fitted(call, all.into_iter().map(Group::new).collect())),
        }
    }
}

impl Group {
    fn new((label, sum): (Label, Sum)) -> Self {
        let show = |text: &Untrusted| text.shown(MAX_KEY_LENGTH).text;
        let signals = text::inspect(label.name.iter().chain([&label.key]));
        Self {
            key: show(&label.key),
            name: label.name.as_ref().map(show),
            events: sum.events,
            minutes: sum.seconds / MINUTE,
            days: sum.days,
            workdays: (sum.days > 0).then_some(sum.workdays),
            warnings: non_empty(signals.warnings),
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
