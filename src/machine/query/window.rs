//! The arguments that say which time, and which calendars, a question is about.

use super::Call;
use crate::calendar::Window;
use crate::calendar::clock::{DAY, Instant};
use crate::calendar::time_argument::TimeArgument;
use crate::calendar::zone::Zone;
use crate::machine::error::{ErrorKind, Result, fail};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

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

#[derive(Clone, Copy)]
pub struct Reach {
    pub default_days: i64,
    pub most_days: i64,
    /// Without `from` the window reaches back, from this time unless `to` is given.
    pub back_from: Option<Instant>,
}

impl Reach {
    pub const LISTING: Self = Self {
        default_days: 30,
        most_days: 366,
        back_from: None,
    };
    pub const SEARCH: Self = Self {
        default_days: 365,
        most_days: 3_653,
        back_from: None,
    };
}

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

/// `zone` decides which day `today` is.
pub fn instant(call: &Call, name: &str, text: &str, zone: &Zone) -> Result<TimeArgument> {
    TimeArgument::parse_at(text, call.now, zone).ok_or_else(|| {
        ErrorKind::Arguments.error(format!(
            "`{name}` is not a valid date or time. Write it as {}.",
            TimeArgument::FORMS
        ))
    })
}

pub fn zone(name: &str, text: Option<&str>) -> Result<Option<Zone>> {
    let unknown = || {
        ErrorKind::Arguments.error(format!(
            "`{name}` is not a known time zone. Give an IANA name such as Europe/Berlin or America/New_York."
        ))
    };
    text.map(|text| Zone::named(text.trim()).ok_or_else(unknown))
        .transpose()
}

impl WindowArguments {
    pub fn names_a_range(&self) -> bool {
        self.from.is_some() || self.to.is_some()
    }

    pub fn resolve(&self, call: &Call, reach: Reach) -> Result<Window> {
        self.resolve_from(call.now, call, reach)
    }

    pub fn resolve_from(
        &self,
        default_start: Instant,
        call: &Call,
        reach: Reach,
    ) -> Result<Window> {
        let zone =
            zone("timezone", self.timezone.as_deref())?.unwrap_or_else(|| call.viewer().clone());
        let typed_from = self
            .from
            .as_deref()
            .map(|text| instant(call, "from", text, &zone))
            .transpose()?;
        let typed_to = self
            .to
            .as_deref()
            .map(|text| instant(call, "to", text, &zone))
            .transpose()?;
        let days_after = |start, days| zone.instant(zone.wall(start).plus_days(days));
        let to = typed_to.map(|to| match to {
            TimeArgument::Date(day) if typed_to == typed_from => zone.instant(day.plus_days(1)),
            to => to.instant(&zone),
        });
        let (from, to) = match (typed_from, reach.back_from) {
            (None, Some(end)) => (
                days_after(to.unwrap_or(end).min(call.now), -reach.default_days),
                to.or(Some(end)),
            ),
            (from, _) => (from.map_or(default_start, |from| from.instant(&zone)), to),
        };
        let days_on = |days| days_after(from, days);
        let to = to.unwrap_or_else(|| days_on(reach.default_days));
        if to <= from {
            let default = if typed_from.is_none() {
                " `from` is now unless you give it."
            } else {
                ""
            };
            return fail(format!(
                "`to` must be after `from`.{default} For one day, give its date as both."
            ));
        } else if to > days_on(reach.most_days).max(from.plus(reach.most_days * DAY)) {
            return fail(format!(
                "The window is longer than the limit of {} days. Ask for it in parts.",
                reach.most_days
            ));
        }
        Ok(Window {
            from: from.max(Instant::MIN),
            to: to.min(Instant::MAX),
            zone,
        })
    }
}
