//! The text of a series is inspected and scrubbed once, however many occurrences and pages show it.

use super::scan::{Hit, Opened};
use super::view::{Depth, EntryView};
use crate::machine::cache::Stored;
use crate::machine::call::Call;
use crate::machine::discovery::Account;
use crate::machine::error::Result;
use std::collections::BTreeMap;
use std::rc::{Rc, Weak};

/// Counted as in the cache, so a few thousand ordinary series.
const MOST_BYTES_KEPT: usize = 4 << 20;

#[derive(Default)]
pub struct SeriesTexts {
    /// Its addresses decided who `is_self`.
    account: Weak<Account>,
    /// By version of an entry, and part. The `Weak` keeps any other version from getting the same address.
    views: BTreeMap<(*const Stored, usize), (Weak<Stored>, EntryView)>,
    bytes: usize,
}

impl SeriesTexts {
    /// Those of earlier pages, if they still hold.
    pub fn take(call: &Call) -> Self {
        let (kept, account) = (call.series_texts().take(), Rc::downgrade(&call.account));
        if kept.account.ptr_eq(&account) { kept } else { Self { account, ..Self::default() } }
    }

    pub fn keep(self, call: &Call) {
        if self.bytes <= MOST_BYTES_KEPT {
            call.series_texts().replace(self);
        }
    }

    pub fn view(&mut self, call: &Call, Hit { source, occurrence }: &Hit, opened: &mut Opened) -> Result<EntryView> {
        let key = (Rc::as_ptr(&source.stored), occurrence.part);
        if let Some((_, view)) = self.views.get(&key) {
            return Ok(view.clone().at(call, &source.schedule, occurrence));
        }
        let entry = opened.entry(source)?;
        let view = EntryView::new(call, &source.calendar, &source.stored.name, &entry, occurrence, Depth::LISTING);
        if source.schedule.recurs() {
            self.bytes += source.stored.weight();
            self.views.insert(key, (Rc::downgrade(&source.stored), view.clone()));
        }
        Ok(view)
    }
}
