//! The tools that write. Each reads what it needs, and returns a plan.
//!
//! The public modules hold the tools, and the private ones what several of them share.

mod amendment;
mod arguments;
pub mod batch;
mod combined_plan;
pub mod complete;
pub mod create;
pub mod delete;
mod delivery;
mod describe;
mod destination;
mod fields;
pub mod import;
pub mod invitation;
mod move_step;
mod notes;
pub mod relocate;
mod replaced;
mod scheduling;
mod skip;
pub mod split;
mod steps;
mod subtasks;
mod target;
pub mod undo;
pub mod update;
