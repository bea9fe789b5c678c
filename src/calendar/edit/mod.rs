//! Changes to an entry. Each takes the entry as read and gives a new one; lines it does not name keep their bytes.

mod apply;
mod changes;
mod completion;
mod editor;
mod exceptions;
mod fields;
mod occurrence;
mod recurrence;
mod refusal;
mod reply;
mod series;
mod shift;
mod times;

pub use apply::{create, restore, update};
pub use changes::{Changes, Context, Effect, Patch, Target};
pub use completion::{Completion, complete, reopen};
pub use fields::{FieldEdit, NewAlarm};
pub use occurrence::delete_occurrence;
pub use refusal::Refusal;
pub use reply::reply;

use refusal::refuse;
