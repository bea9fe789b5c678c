//! The tools. Each is declared once, in [`catalog`]; schemas, filtering and the reference all come from there.
//!
//! A tool is given a `Call`, which can only read.

mod app;
mod catalog;
mod change;
mod read;

pub use catalog::{Catalog, instructions};
