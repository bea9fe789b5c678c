//! The tools. Each is declared once, in [`catalog`]; schemas, filtering and the reference all come from there.
//!
//! A tool is given a `Call`, which can only read.

mod calendar_app;
mod catalog;
mod change;
pub mod define;
mod read;

pub use catalog::{Catalog, instructions};
