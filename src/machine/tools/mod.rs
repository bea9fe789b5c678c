//! The tools. Each is declared once, in [`catalog`], and its schemas and its part of the manual
//! follow from that.
//!
//! A tool is given a `Call`, which can only read.

mod calendar_app;
mod catalog;
mod change;
pub mod define;
mod read;

pub use catalog::{Catalog, instructions};
