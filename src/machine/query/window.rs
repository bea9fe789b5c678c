//! The arguments that say which time, and which calendars, a question is about.

use super::Call;
use crate::calendar::Window;
use crate::calendar::clock::{DAY, Instant};
use crate::calendar::typed::Typed;
use crate::calendar::zone::Zone;
use crate::machine::error::{ErrorKind, Result, fail};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Clone, Default, Deserialize, JsonSchema)]
pub struct WindowArguments {
    /// 2027-03-04 or 2027-03-04T09:30. Default now
    pub from: Option<String>,
    /// Exclusive: a date means its midnight. Default 30 days on; at most 366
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
}

impl Reach {
    pub const LISTING: Self = Self { default_days: 30, most_days: 366 };
    pub const SEARCH: Self = Self { default_days: 365, most_days: 3_653 };
}

#[derive(Serialize, JsonSchema)]
pub struct WindowView {
    from: String,
    to: String,
}

impl From<&Window> for WindowView {
    fn from(window: &Window) -> Self {
        Self { from: window.from.iso_with_millis(), to: window.to.iso_with_millis() }
    }
}

pub fn instant(name: &str, text: &str) -> Result<Typed> {
    Typed::parse(text).ok_or_else(|| {
        ErrorKind::Arguments.error(format!("`{name}` is not a valid date or time. Write it as {}.", Typed::FORMS))
    })
}

pub fn zone(name: Option<&str>) -> Result<Option<Zone>> {
    let unknown = || {
        ErrorKind::Arguments
            .error("`timezone` is not an IANA zone. Give a name such as Europe/Berlin or America/New_York.".to_owned())
    };
    name.map(|name| Zone::named(name.trim()).ok_or_else(unknown)).transpose()
}

impl WindowArguments {
    pub fn names_a_range(&self) -> bool {
        self.from.is_some() || self.to.is_some()
    }

    pub fn resolve(&self, call: &Call, reach: Reach) -> Result<Window> {
        self.resolve_from(call.now, call, reach)
    }

    pub fn resolve_from(&self, default_start: Instant, call: &Call, reach: Reach) -> Result<Window> {
        let zone = zone(self.timezone.as_deref())?.unwrap_or_else(|| call.viewer().clone());
        let typed_from = self.from.as_deref().map(|text| instant("from", text)).transpose()?;
        let typed_to = self.to.as_deref().map(|text| instant("to", text)).transpose()?;
        let from = typed_from.map_or(default_start, |from| from.instant(&zone));
        let days_on = |days| zone.instant(zone.wall(from).plus_days(days));
        let to = match typed_to {
            Some(Typed::Date(day)) if typed_to == typed_from => zone.instant(day.plus_days(1)),
            Some(to) => to.instant(&zone),
            None => days_on(reach.default_days),
        };
        if to <= from {
            let default = if typed_from.is_none() { " `from` is now unless you give it." } else { "" };
            return fail(format!("`to` must be after `from`.{default} For one day, give its date as both."));
        } else if to > days_on(reach.most_days).max(from.plus(reach.most_days * DAY)) {
            return fail(format!(
                "The window is longer than the limit of {} days. Ask for it in parts.",
                reach.most_days
            ));
        }
        Ok(Window { from: from.max(Instant::MIN), to: to.min(Instant::MAX), zone })
    }
}
