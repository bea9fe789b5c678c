//! The tools that return a plan of writes.

pub mod batch;
pub mod complete;
pub mod create;
pub mod delete;
mod delivery;
mod fields;
pub mod invitation;
mod loss;
mod others;
mod question;
pub mod relocate;
mod remarks;
mod reversal;
mod several;
mod slips;
pub mod split;
mod steps;
mod subtasks;
mod target;
pub mod undo;
pub mod update;
