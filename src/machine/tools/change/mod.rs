//! The tools that return a plan of writes.

pub mod batch;
mod combined_plan;
pub mod complete;
pub mod create;
pub mod delete;
mod delivery;
mod fields;
pub mod invitation;
mod loss;
mod question;
pub mod relocate;
mod remarks;
mod reversal;
mod scheduling;
pub mod split;
mod steps;
mod subtasks;
mod target;
mod time_warnings;
pub mod undo;
pub mod update;
