//! The tool undo_change, which reverses all the steps of a change, or none. Only the undo of an
//! import leaves some entries and reverses the rest.

mod bulk;
mod links;
mod obstacle;
mod recorded;
mod reversal;
mod reverse_write;
mod revert;
mod safeguards;
mod tool;

pub use tool::change;
