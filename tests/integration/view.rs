//! show_calendar and its resource.
