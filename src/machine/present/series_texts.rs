//! The text of a series is inspected and scrubbed once, however many occurrences and pages show it.

use super::{Depth, EntryView};
use crate::calendar::edit::Context;
use crate::calendar::{Entry, Occurrence, Schedule};
use crate::dav::registry::Calendar;
use crate::machine::account::{Accounts, Discovery};
use crate::machine::cache::CachedEntry;
use crate::machine::error::Result;
use std::collections::BTreeMap;
use std::rc::{Rc, Weak};

/// Counted as in the cache, so a few thousand ordinary series.
const MAX_BYTES_KEPT: usize = 4 << 20;

#[derive(Default)]
pub struct SeriesTexts {
    /// Their addresses decided who `is_self`.
    discoveries: Vec<Weak<Discovery>>,
    /// By version of an entry, and part. The `Weak` keeps any other version from getting the same address.
    views: BTreeMap<(*const CachedEntry, usize), (Weak<CachedEntry>, EntryView)>,
    bytes: usize,
}

impl SeriesTexts {
    /// Keeps those of earlier pages only if they still hold.
    pub fn begin_page(&mut self, accounts: &Accounts) {
        let discoveries: Vec<_> = accounts
            .each()
            .map(|(_, discovery)| Rc::downgrade(discovery))
            .collect();
        if !self
            .discoveries
            .iter()
            .map(Weak::as_ptr)
            .eq(discoveries.iter().map(Weak::as_ptr))
        {
            *self = Self {
                discoveries,
                ..Self::default()
            };
        }
    }

    pub fn end_page(&mut self) {
        if self.bytes > MAX_BYTES_KEPT {
            *self = Self::default();
        }
    }

    /// `open` parses the entry, if its text is not known.
    pub fn view(
        &mut self,
        context: Context,
        (calendar, cached, schedule): (&Calendar, &Rc<CachedEntry>, &Schedule),
        occurrence: &Occurrence,
        open: impl FnOnce() -> Result<Rc<Entry>>,
    ) -> Result<EntryView> {
        let key = (Rc::as_ptr(cached), occurrence.part);
        if let Some((_, view)) = self.views.get(&key) {
            return Ok(view.clone().at(context, schedule, occurrence));
        }
        let view = EntryView::new(
            context,
            calendar,
            &cached.name,
            &*open()?,
            occurrence,
            Depth::LISTING,
        );
        if schedule.recurs() {
            self.bytes += cached.weight();
            self.views
                .insert(key, (Rc::downgrade(cached), view.clone()));
        }
        Ok(view)
    }
}
