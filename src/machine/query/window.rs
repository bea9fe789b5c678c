//! The arguments that say which time, and which calendars, a question is about.

use super::Call;
use crate::calendar::Window;
use crate::calendar::clock::{DAY, Instant};
use crate::calendar::time_argument::TimeArgument;
use crate::calendar::zone::Zone;
use crate::machine::error::{Result, fail};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// The window and the calendars of a question, as the call gives them.
#[derive(Clone, Default, Deserialize, JsonSchema)]
pub struct WindowArguments {
    /// 2027-03-04, 2027-03-04T09:30, today or tomorrow. Default now
    pub from: Option<String>,
    /// Exclusive, unless equal to from. Default 30 days on; at most 366
    pub to: Option<String>,
    /// IANA zone of from and to. Default the user's
    pub timezone: Option<String>,
    /// Ids or names. Default all
    #[serde(default)]
    pub calendars: Vec<String>,
}

/// How long a tool's window is by default, and how long it may be.
#[derive(Clone, Copy)]
pub struct Reach {
    pub default_days: i64,
    pub max_days: i64,
    /// If this is set, a window without `from` reaches back instead of forward. It then ends at
    /// this time, unless the call gives `to`.
    pub back_from: Option<Instant>,
}

impl Reach {
    pub const LISTING: Self = Self {
        default_days: 30,
        max_days: 366,
        back_from: None,
    };
    pub const SEARCH: Self = Self {
        default_days: 365,
        max_days: 3_653,
        back_from: None,
    };
}

// A window as a result states it, in UTC.
#[derive(Clone, Serialize, JsonSchema)]
pub struct WindowView {
    from: String,
    to: String,
}

impl From<&Window> for WindowView {
    fn from(window: &Window) -> Self {
        Self {
            from: window.from.iso_with_millis(),
            to: window.to.iso_with_millis(),
        }
    }
}

/// Reads the argument with that name as a date or a time. `zone` decides which day `today` is.
pub fn instant(call: &Call, name: &str, text: &str, zone: &Zone) -> Result<TimeArgument> {
    match TimeArgument::parse_at(text, call.now, zone) {
        Some(time) => Ok(time),
        None => fail(format!(
            "`{name}` is not a valid date or time. Write it as {}.",
            TimeArgument::FORMS
        )),
    }
}

/// Reads the argument with that name as a time zone, if the call has given it.
pub fn zone(name: &str, text: Option<&str>) -> Result<Option<Zone>> {
    let Some(text) = text else {
        return Ok(None);
    };
    match Zone::named(text.trim()) {
        Some(zone) => Ok(Some(zone)),
        None => fail(format!(
            "`{name}` is not a known time zone. Give an IANA name such as Europe/Berlin or \
             America/New_York."
        )),
    }
}

/// The ends of a span of time, as far as a call gives them.
pub struct Ends {
    pub from: Option<Instant>,
    pub to: Option<Instant>,
}

impl Ends {
    /// Reads two arguments, each given with its name. The end is exclusive, except that the same
    /// date for both stands for that whole day.
    pub fn read(
        call: &Call,
        from: (&str, Option<&str>),
        to: (&str, Option<&str>),
        zone: &Zone,
    ) -> Result<Self> {
        let read = |(name, text): (&str, Option<&str>)| {
            text.map(|text| instant(call, name, text, zone)).transpose()
        };
        let (from, to) = (read(from)?, read(to)?);
        Ok(Self {
            from: from.map(|time| time.instant(zone)),
            to: to.map(|time| match time {
                TimeArgument::Date(day) if to == from => zone.instant(day.plus_days(1)),
                time => time.instant(zone),
            }),
        })
    }
}

impl WindowArguments {
    /// Whether the call gives `from` or `to`.
    pub fn names_a_range(&self) -> bool {
        self.from.is_some() || self.to.is_some()
    }

    /// Checks the arguments, and gives their window. It begins now unless they say otherwise.
    pub fn resolve(&self, call: &Call, reach: Reach) -> Result<Window> {
        self.resolve_from(call.now, call, reach)
    }

    /// Does the same as [`WindowArguments::resolve`], with another start in the place of now.
    pub fn resolve_from(
        &self,
        default_start: Instant,
        call: &Call,
        reach: Reach,
    ) -> Result<Window> {
        let zone = zone("timezone", self.timezone.as_deref())?;
        let zone = zone.unwrap_or_else(|| call.viewer().clone());
        let (from, to) = (("from", self.from.as_deref()), ("to", self.to.as_deref()));
        let given = Ends::read(call, from, to, &zone)?;

        let days_after = |start, days| zone.instant(zone.wall(start).plus_days(days));
        let (from, to) = match (given.from, reach.back_from) {
            (None, Some(default_end)) => {
                let to = given.to.unwrap_or(default_end);
                (days_after(to.min(call.now), -reach.default_days), to)
            }
            _ => {
                let from = given.from.unwrap_or(default_start);
                let default_end = days_after(from, reach.default_days);
                (from, given.to.unwrap_or(default_end))
            }
        };
        if to <= from {
            let hint = match given.from {
                None => " `from` is now unless you give it.",
                Some(_) => "",
            };
            return fail(format!(
                "`to` must be after `from`.{hint} For one day, give its date as both."
            ));
        }
        let max_days = reach.max_days;
        if to > days_after(from, max_days).max(from.plus(max_days * DAY)) {
            return fail(format!(
                "The window is longer than the limit of {max_days} days. Ask for it in parts."
            ));
        }
        Ok(Window {
            from: from.max(Instant::MIN),
            to: to.min(Instant::MAX),
            zone,
        })
    }
}
