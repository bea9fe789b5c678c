//! The tests of the settings that hold for all accounts.

use super::report::{Report, Verdict};
use crate::io::blocking::{LocalClient, with_reader};
use crate::io::files::Directory;
use crate::io::grant_store::GrantStore;
use crate::io::http_server::{max_access, public_url, redirects};
use crate::io::{Fatal, Settings};
use crate::message::{Message, message};
use crate::oauth::Access;
use crate::setting::Setting;
use serde::de::IgnoredAny;
use serde_json::json;

impl Report<'_> {
    /// Runs all of these tests. The report must already include the verdicts on the accounts.
    pub fn shared_settings(&mut self, settings: &Settings) -> Result<(), Fatal> {
        let config = &settings.config;
        self.time_zone()?;
        if let Some(hours) = &config.working_hours {
            self.row(Verdict::Passed, "Working hours", hours.to_string())?;
        }
        let names_calendars = config.default_calendar.is_some() || !config.not_busy.is_empty();
        // While an account fails, a name that matches nothing may be one of its calendars.
        if names_calendars && self.worst != Verdict::Failed {
            with_reader(settings.without_cache(), |client| {
                self.default_calendar(client)?;
                self.not_busy(client)
            })?;
        }
        if let Some(history) = settings.history_directory.clone() {
            self.history(&Directory(history))?;
        }
        if let Some(cache) = settings.cache_directory.clone() {
            self.cache(&Directory(cache))?;
        }
        self.oauth(settings)
    }

    fn time_zone(&mut self) -> Result<(), Fatal> {
        if !self.config.is_timezone_a_fallback {
            return Ok(());
        }
        let advice = message!(
            "Times are in UTC, because this machine has no local time zone. Set ",
            Setting::Timezone,
            " to yours, such as America/Chicago, or to UTC."
        );
        self.row(Verdict::Warning, "Time zone", advice)
    }

    fn default_calendar(&mut self, client: &mut LocalClient) -> Result<(), Fatal> {
        let Some(name) = &self.config.default_calendar else {
            return Ok(());
        };
        let (setting, step) = (Setting::DefaultCalendar, "Default calendar");
        match look_up_calendar(client, name) {
            Ok(()) => self.row(Verdict::Passed, step, message!(setting, " is found")),
            Err(Fatal(cause)) => {
                let advice = message!("Correct or remove ", setting, ". ", cause);
                self.row(Verdict::Warning, step, advice)
            }
        }
    }

    /// An entry that matches no calendar, or several, fails: somebody else's time would count as
    /// the user's.
    fn not_busy(&mut self, client: &mut LocalClient) -> Result<(), Fatal> {
        let (setting, step) = (Setting::NotBusy, "Not busy");
        for (entry, number) in self.config.not_busy.iter().zip(1..) {
            let subject = message!(format!("entry {number} of "), setting);
            match look_up_calendar(client, entry) {
                Ok(()) => self.row(Verdict::Passed, step, message!(subject, " is found"))?,
                Err(Fatal(cause)) => {
                    let advice = message!("Correct or remove ", subject, ". ", cause);
                    self.row(Verdict::Failed, step, advice)?;
                }
            }
        }
        Ok(())
    }

    fn history(&mut self, history: &Directory) -> Result<(), Fatal> {
        let (setting, step) = (Setting::HistoryDir, "History");
        match try_writing(history) {
            Ok(()) => self.row(Verdict::Passed, step, message!(setting, " can be written")),
            Err(error) => {
                let fault = unwritable(setting, &error, "Every change would be refused.");
                self.row(Verdict::Failed, step, fault)
            }
        }
    }

    /// A cache that cannot be written is only a warning, since it makes only the start slower.
    fn cache(&mut self, cache: &Directory) -> Result<(), Fatal> {
        let (setting, step) = (Setting::CacheDir, "Cache");
        match try_writing(cache) {
            Ok(()) => self.row(Verdict::Passed, step, message!(setting, " can be written")),
            Err(error) => {
                let fault = unwritable(setting, &error, "Each start reads all calendars anew.");
                self.row(Verdict::Warning, step, fault)
            }
        }
    }

    /// Says whether `serve --http` offers OAuth, and if so tests its settings and its store.
    fn oauth(&mut self, settings: &Settings) -> Result<(), Fatal> {
        let (values, step) = (&settings.global, "OAuth");
        let url = match public_url(values) {
            Ok(Some(url)) => url,
            Ok(None) => return self.row(Verdict::Passed, step, "off"),
            Err(Fatal(cause)) => return self.row(Verdict::Failed, step, cause),
        };
        let mode = match max_access(self.config) {
            Access::Read => ", read-only",
            Access::ReadWrite => "",
        };
        match redirects(values) {
            Ok(_) => self.row(
                Verdict::Passed,
                step,
                format!("on at {}{mode}", url.resource()),
            )?,
            Err(Fatal(cause)) => self.row(Verdict::Failed, step, cause)?,
        }
        match GrantStore::of(settings) {
            Ok(store) => self.grants(&store),
            Err(Fatal(cause)) => self.row(Verdict::Failed, "Grants", cause),
        }
    }

    fn grants(&mut self, store: &GrantStore) -> Result<(), Fatal> {
        let step = "Grants";
        for warning in store.warnings() {
            self.row(Verdict::Warning, step, warning)?;
        }
        let writing = |()| try_writing(&store.directory).map_err(|error| store.unusable(&error));
        match store.open().map(drop).and_then(writing) {
            Ok(()) => self.row(Verdict::Passed, step, "they can be read and written"),
            Err(Fatal(cause)) => self.row(Verdict::Failed, step, cause),
        }
    }
}

/// Lists a day of the calendar with that name, so that the engine's rules resolve the name.
fn look_up_calendar(client: &mut LocalClient, name: &str) -> Result<(), Fatal> {
    let today = json!({"calendars": [name], "from": "today", "to": "today", "limit": 1});
    client.read::<IgnoredAny>("list_events", today).map(drop)
}

fn try_writing(directory: &Directory) -> std::io::Result<()> {
    const PROBE: &str = "write-test";
    // An empty file would fit on a full disk.
    directory.save(PROBE, &[0; 64 << 10])?;
    directory.remove(PROBE)
}

fn unwritable(setting: Setting, error: &std::io::Error, consequence: &str) -> Message {
    let rest = format!(
        " cannot be written: {error}. {consequence} Name a writable directory, or unset it."
    );
    message!(setting, rest)
}
