//! One entry, or one occurrence of it, in full.

mod cutter;
mod parts;
mod texts;
mod view;

pub use parts::Time;
pub use view::EntryView;
