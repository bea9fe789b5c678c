//! The sums for each calendar, category or person.

use super::measure::Sum;
use crate::calendar::details::{Details, OwnAddresses};
use crate::text::{SearchQuery, Untrusted};
use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

/// The key of the events that have no category.
const NO_CATEGORY: &str = "(none)";

/// What a group is called. Somebody else may have written both texts.
pub struct Label {
    pub key: Untrusted,
    pub name: Option<Untrusted>,
}

impl Label {
    pub fn of(key: impl Into<String>) -> Self {
        Self {
            key: Untrusted::new(key),
            name: None,
        }
    }

    /// The key, without differences of case or spacing.
    pub fn folded(&self) -> SearchQuery {
        SearchQuery::new(&self.key.scrubbed())
    }
}

/// The sum for each label. Keys that differ only in case or spacing are the same.
#[derive(Default)]
pub struct Labelled(BTreeMap<SearchQuery, (Label, Sum)>);

impl Labelled {
    /// Adds a sum once to each of the labels, even if one of them is repeated.
    pub fn add(&mut self, labels: Vec<Label>, sum: Sum) {
        let mut seen = BTreeSet::new();
        for label in labels {
            let (folded, Label { key, name }) = (label.folded(), label);
            if seen.insert(folded.clone()) {
                let new = (Label { key, name: None }, Sum::default());
                let (label, total) = self.0.entry(folded).or_insert(new);
                label.name = label.name.take().or(name);
                *total += sum;
            }
        }
    }

    /// Gives each label and its sum, with the one that takes the most time first.
    pub fn into_groups(self) -> Vec<(Label, Sum)> {
        let mut all: Vec<_> = self.0.into_values().collect();
        all.sort_by_key(|(_, sum)| Reverse((sum.seconds, sum.days, sum.events)));
        all
    }
}

pub fn categories_of(event: Details) -> Vec<Label> {
    let categories = event.categories();
    if categories.is_empty() {
        return vec![Label::of(NO_CATEGORY)];
    }
    let as_label = |key| Label { key, name: None };
    categories.into_iter().map(as_label).collect()
}

/// Labels the organiser and the attendees other than the user, each by address or else by name.
pub fn people_of(event: Details, own: &OwnAddresses) -> Vec<Label> {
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
