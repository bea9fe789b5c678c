//! Finding events that have the same title and start as another.

use super::hit::Hit;
use crate::calendar::details::{Details, TextField};
use crate::machine::error::Result;
use crate::text::SearchQuery;
use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

/// Keeps those of the `hits` that have a duplicate among `all`, which must include them and come
/// from the same scan. Titles are compared as searches compare them, and a cancelled event is
/// nobody's duplicate.
pub fn keep_duplicates(hits: &mut Vec<Hit>, all: &[Hit]) -> Result<()> {
    let mut count_by_start = BTreeMap::new();
    for hit in all {
        *count_by_start.entry(hit.occurrence.start).or_insert(0) += 1;
    }
    let shares_its_start = |hit: &&Hit| count_by_start[&hit.occurrence.start] > 1;
    let key = |hit: &Hit| (Rc::as_ptr(&hit.source), hit.occurrence.slot);

    let mut alike: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for of_one_entry in Hit::by_entry(all) {
        let candidates: Vec<_> = of_one_entry.iter().filter(shares_its_start).collect();
        if candidates.is_empty() {
            continue;
        }
        let mut titles = Vec::new();
        for part in of_one_entry[0].source.open()?.all_details() {
            titles.push((!part.is_cancelled()).then(|| Rc::new(folded_title(part))));
        }
        for hit in candidates {
            if let Some(title) = &titles[hit.occurrence.part] {
                let group = alike.entry((hit.occurrence.start, Rc::clone(title)));
                group.or_default().push(key(hit));
            }
        }
    }
    let groups = alike.into_values().filter(|group| group.len() > 1);
    let duplicates: BTreeSet<_> = groups.flatten().collect();
    hits.retain(|hit| duplicates.contains(&key(hit)));
    Ok(())
}

/// An event's title in the form in which searches compare it.
pub fn folded_title(event: Details) -> SearchQuery {
    let title = event.text(TextField::Summary).unwrap_or_default();
    SearchQuery::new(&title.scrubbed())
}
