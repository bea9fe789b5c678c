//! The setting that names the user's time zone.

use super::{ConfigError, Values};
use crate::calendar::zone::Zone;
use crate::setting::Setting;

/// The IANA name of the zone that the settings name, if they name one.
pub(crate) fn timezone(values: &Values) -> Result<Option<&'static str>, ConfigError> {
    match values.text(Setting::Timezone).map(Zone::named) {
        None => Ok(None),
        Some(Some(zone)) => Ok(Some(zone.name())),
        Some(None) => Err(unknown_timezone()),
    }
}

/// The error for a `timezone` that is not in the database.
pub(crate) fn unknown_timezone() -> ConfigError {
    ConfigError::about(
        Setting::Timezone,
        "is not a known time zone. Use a name such as Europe/Berlin or America/Chicago.",
    )
}
