//! Declaring a tool, and what follows from that: its schemas, the checks on its arguments, and
//! whether the settings admit it.
//!
//! It names no particular tool, except in the advice of `misuse`.

mod arguments;
mod declaration;
mod fillers;
pub mod filter;
mod misuse;
mod schema;
mod validation;

pub use declaration::{About, Flag, Outcome, Tool};
pub use misuse::explain_unknown_tool;
