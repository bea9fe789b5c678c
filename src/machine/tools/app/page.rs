//! The view's source files, joined into one page.

pub const PAGE: &str = "<!doctype html><title>Calendar</title>";
