//! The tools that return a plan of writes.

pub mod complete;
pub mod create;
pub mod delete;
mod fields;
pub mod invitation;
mod question;
pub mod relocate;
mod remarks;
pub mod undo;
pub mod update;
