//! Changes to an entry. Each takes the entry as read and gives a new one; lines it does not name keep their bytes.

mod apply;
mod changes;
mod completion;
mod derived;
mod editor;
mod exceptions;
mod fields;
mod occurrence;
mod recurrence;
mod refusal;
mod reply;
mod restore;
mod series;
mod shift;
mod split;
mod storage;
mod times;

pub use apply::{create, update};
pub use changes::{Changes, Context, Effect, Followed, Patch, Storage, Target};
pub use completion::{Completion, complete, reopen};
pub use fields::{FieldEdit, NewAlarm};
pub use occurrence::delete_occurrence;
pub use refusal::Refusal;
pub use reply::reply;
pub use restore::{restore, revive, with_overrides_of};
pub use split::split;

use refusal::refuse;
