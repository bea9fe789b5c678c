//! Edits entries. Each edit takes an entry as it was read and gives a new one, in which the lines
//! that it does not name keep their bytes.
//!
//! [`create`] and [`update`] are the main entry points. Most edits work on an `Editor`, which holds
//! the working copy, stamps the changed parts, and reads the result again before returning it.

mod alarms;
mod apply;
mod attachments;
mod changes;
mod comparison;
mod completion;
mod date_lists;
mod derived;
mod editor;
mod exceptions;
mod field;
mod fields;
pub mod import;
mod midnights;
mod occurrence;
mod own_values;
mod private;
mod recurrence;
mod refusal;
mod reply;
mod restore;
mod scheduling;
mod series;
mod series_alarms;
mod shift;
mod skip;
mod split;
mod storage;
mod times;

pub use alarms::NewAlarm;
pub use apply::{create, update, with_zone};
pub use attachments::{managed_attachments, without_attachments};
pub use changes::{Changes, Context, Effect, Patch, SideEffect, Storage, Target};
pub use comparison::{changed_slots, exceptional_slots, fields_that_differ, own_answer};
pub use completion::{Completion, complete, reopen};
pub use field::Field;
pub use fields::FieldEdit;
pub use occurrence::delete_occurrence;
pub use private::without_private_edits;
pub use refusal::Refusal;
pub use reply::reply;
pub use restore::{restore, revive, with_later_answers, with_new_stamps, with_overrides_of};
pub use scheduling::{
    PartChanges, with_all_cancelled, with_an_override, with_declined_overrides,
    with_forced_notices, with_forced_statuses, with_unchanged_parts_of, without_forced_notices,
};
pub use skip::{Gap, skip};
pub use split::split;

use refusal::refuse;
