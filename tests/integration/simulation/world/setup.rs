//! What a seed settles before its run begins.

use super::feed::FEED_NAME;
use super::servers::SECOND_ACCOUNT;
use crate::simulation::account::{FIXTURES, Fixture, INVITATION, PLAIN, SERIES, TASK};
use crate::support::{KnownServers, Route};
use caldav_mcp::Config;
use caldav_mcp::sim::{Dav, Profile};
use fastrand::Rng;
use std::fmt;
use std::sync::LazyLock;

static ALL_PROFILES: LazyLock<Vec<Profile>> = LazyLock::new(Profile::all);
/// The servers on which a write takes a way of its own. They get more than their share of seeds.
const COMMON_PROFILES: [fn() -> Profile; 7] = [
    Profile::default,
    Profile::indexed,
    Profile::sogo,
    Profile::without_move,
    Profile::respelling,
    Profile::nextcloud,
    Profile::nextcloud_30,
];

/// The calendar that is not the user's own time.
#[derive(Clone, Copy, PartialEq)]
pub enum NotBusy {
    /// The first account's calendar `home`.
    Home,
    Feed,
}

/// The servers, the settings and the kinds of trouble in one seed's run.
pub struct Setup {
    /// The server of each account. There are one or two.
    pub profiles: Vec<Profile>,
    pub route: Route,
    pub has_history: bool,
    pub has_extra_tools: bool,
    pub has_disk_cache: bool,
    pub has_feed: bool,
    pub not_busy: Option<NotBusy>,
    /// Free slots keep to 09:00 to 17:00.
    pub has_working_hours: bool,
    pub shows_titles: bool,
    pub prefers_agenda: bool,
    /// Many of its calls import a file.
    pub has_imports: bool,
    pub has_rival: bool,
    /// An older version of the contested entry was deleted from the other calendar.
    pub has_old_copy_in_trash: bool,
    /// A proxy in front of the servers sends some writes twice.
    pub has_repeating_proxy: bool,
    /// Another process shares the servers and the directories, and undoes changes.
    pub has_second_process: bool,
    /// Its waves have one call each, and move, split, delete and undo the same entry in turn. That
    /// reaches the long chains of changes which a crowd of random calls seldom makes.
    pub is_focused: bool,
    /// The entry that calls prefer, so that they meet.
    pub contested: Fixture,
    /// At the end, a server's data changes in a way that no sync reports.
    pub has_mishap: bool,
}

impl Setup {
    pub fn draw(rng: &mut Rng) -> Self {
        let is_focused = rng.u8(..5) < 2;
        let accounts = if rng.u8(..3) == 0 { 2 } else { 1 };
        let profile = |_| match rng.u8(..3) {
            0 => rng.choice(&*ALL_PROFILES).unwrap().clone(),
            _ => rng.choice(COMMON_PROFILES).unwrap()(),
        };
        let mut profiles: Vec<_> = (0..accounts).map(profile).collect();
        // A move to another account is where a respelled copy matters most.
        if accounts == 2 && rng.u8(..4) == 0 {
            profiles[1] = Profile::respelling();
        }
        let has_history = is_focused || rng.bool();
        let contested: &[_] = if is_focused {
            &[PLAIN, PLAIN, SERIES, SERIES, SERIES, TASK, INVITATION]
        } else {
            &FIXTURES
        };
        let has_extra_tools = is_focused || rng.u8(..3) == 0;
        let has_imports = has_extra_tools && rng.u8(..3) == 0;
        // Only a server that sends no invitations gets an imported meeting as it is.
        if has_imports && rng.u8(..8) == 0 {
            profiles[0] = Profile::radicale();
        }
        let has_feed = rng.u8(..6) == 0;
        Self {
            profiles,
            route: rng.choice(Route::ALL).unwrap(),
            has_history,
            has_extra_tools,
            has_disk_cache: rng.u8(..if has_feed { 2 } else { 4 }) == 0,
            has_feed,
            not_busy: match rng.u8(..6) {
                0 => Some(NotBusy::Home),
                1 if has_feed => Some(NotBusy::Feed),
                _ => None,
            },
            has_working_hours: rng.u8(..6) == 0,
            shows_titles: rng.u8(..3) == 0,
            prefers_agenda: rng.u8(..3) == 0,
            has_imports,
            has_rival: rng.u8(..3) > 0,
            has_old_copy_in_trash: rng.u8(..3) == 0,
            has_repeating_proxy: rng.u8(..4) == 0,
            has_second_process: has_history && rng.bool(),
            is_focused,
            contested: *rng.choice(contested).unwrap(),
            has_mishap: !has_feed && rng.u8(..4) == 0,
        }
    }

    /// Returns the engine's settings. The first account has no name.
    pub fn config(&self) -> Config {
        let allow_list = ("CALDAV_CALENDARS", "work,home");
        let mut variables = vec![allow_list, ("CALDAV_TIMEZONE", "Europe/Berlin")];
        let first = Dav::new(self.profiles[0].clone());
        let (home, feeds) = (
            first.calendar_path("home"),
            format!("{FEED_NAME}=https://feeds.example.test/lessons.ics"),
        );
        for (is_set, name, value) in [
            (self.has_history, "CALDAV_HISTORY_DIR", "history"),
            (self.has_extra_tools, "CALDAV_EXTRA_TOOLS", "true"),
            (self.has_feed, "CALDAV_FEEDS", &feeds),
            (
                self.not_busy == Some(NotBusy::Home),
                "CALDAV_NOT_BUSY",
                &home,
            ),
            (
                self.not_busy == Some(NotBusy::Feed),
                "CALDAV_NOT_BUSY",
                FEED_NAME,
            ),
            (
                self.has_working_hours,
                "CALDAV_WORKING_HOURS",
                "Mon-Fri 09:00-17:00",
            ),
            (self.shows_titles, "CALDAV_SHOW_TITLES", "true"),
            (self.prefers_agenda, "CALDAV_VIEW", "agenda"),
        ] {
            variables.extend(is_set.then_some((name, value)));
        }
        let mut config = first.config(&variables).unwrap();
        if let Some(second) = self.profiles.get(1) {
            let own = [
                allow_list,
                ("CALDAV_URL", second.url),
                // The two servers may have one URL. With one login too, they would be one server.
                ("CALDAV_USERNAME", "alice2"),
                ("CALDAV_PASSWORD", "other"),
            ];
            let lookup = |name: &str| {
                own.iter()
                    .find(|(key, _)| *key == name)
                    .map(|(_, value)| (*value).to_owned())
            };
            config = config.with_account(SECOND_ACCOUNT, lookup).unwrap();
        }
        if self.has_disk_cache {
            config.with_cache_on_disk()
        } else {
            config
        }
    }
}

impl fmt::Display for Setup {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let servers: Vec<_> = self.profiles.iter().map(|profile| profile.name).collect();
        write!(
            formatter,
            "{}, {:?} route",
            servers.join(" and "),
            self.route
        )?;
        if self.has_history {
            write!(formatter, ", history")?;
        }
        if self.has_disk_cache {
            write!(formatter, ", disk cache")?;
        }
        if self.has_feed {
            write!(formatter, ", feed")?;
        }
        Ok(())
    }
}
