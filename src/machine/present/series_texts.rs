//! Remembering the views of series, so that the text of a series is inspected and scrubbed once
//! however many occurrences and pages show it.

use super::{Depth, EntryView};
use crate::calendar::edit::Context;
use crate::calendar::{Entry, Occurrence, Schedule};
use crate::dav::registry::Calendar;
use crate::machine::account::{Accounts, Discovery};
use crate::machine::cache::CachedEntry;
use crate::machine::error::Result;
use std::collections::BTreeMap;
use std::rc::{Rc, Weak};

/// How much is kept between two pages. Entries are weighed as in the cache, so this is a few
/// thousand ordinary series.
const MAX_BYTES_KEPT: usize = 4 << 20;

/// The views of the series that listings have shown.
#[derive(Default)]
pub struct SeriesTexts {
    /// The discoveries under which the views were made. Their addresses decided who `is_self`.
    discoveries: Vec<Weak<Discovery>>,
    /// The views, by the address of the cached entry and the number of its part.
    views: BTreeMap<(*const CachedEntry, usize), Kept>,
    bytes: usize,
}

struct Kept {
    view: EntryView,
    /// This reserves the entry's address, so that no other version of an entry can be given it.
    _entry: Weak<CachedEntry>,
}

impl SeriesTexts {
    /// Forgets the views of earlier pages if they were made under other discoveries.
    pub fn begin_page(&mut self, accounts: &Accounts) {
        let current = || accounts.each().map(|(_, discovery)| discovery);
        let known = self.discoveries.iter().map(Weak::as_ptr);
        if !known.eq(current().map(Rc::as_ptr)) {
            *self = Self::default();
            self.discoveries = current().map(Rc::downgrade).collect();
        }
    }

    /// Forgets all views if they have become too many.
    pub fn end_page(&mut self) {
        if self.bytes > MAX_BYTES_KEPT {
            *self = Self::default();
        }
    }

    /// Gives the view of an occurrence. `open` parses its entry, and is called only if no view of
    /// that part is kept.
    pub fn view(
        &mut self,
        context: Context,
        calendar: &Calendar,
        cached: &Rc<CachedEntry>,
        schedule: &Schedule,
        occurrence: &Occurrence,
        open: impl FnOnce() -> Result<Rc<Entry>>,
    ) -> Result<EntryView> {
        let key = (Rc::as_ptr(cached), occurrence.part);
        if let Some(kept) = self.views.get(&key) {
            return Ok(kept.view.clone().at(context, schedule, occurrence));
        }
        let (entry, name) = (open()?, &cached.name);
        let view = EntryView::new(context, calendar, name, &entry, occurrence, Depth::LISTING);
        if schedule.recurs() {
            self.bytes += cached.weight();
            let kept = Kept {
                view: view.clone(),
                _entry: Rc::downgrade(cached),
            };
            self.views.insert(key, kept);
        }
        Ok(view)
    }
}
