//! Declaring a tool, and what follows from that: its schemas, the checks on its arguments, and the filter.
//!
//! It names no particular tool, but for the advice in `misuse`.

mod arguments;
mod declaration;
mod fillers;
pub mod filter;
mod misuse;
mod schema;

pub use declaration::{About, Flag, Outcome, Tool};
