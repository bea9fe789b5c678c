//! The machine's time zone, which is the viewer's unless a setting names another.
//!
//! Only its IANA name is taken from the machine. The offsets come from the built-in database.

use super::environment::Environment;
use crate::calendar::clock::{DAY, Instant};
use crate::calendar::iana::{Iana, Rules};
use crate::calendar::windows_zones;
use crate::config::{self, ConfigError, Values};
use crate::io::Fatal;
use crate::io::system_clock::Clock;
use crate::message::message;
use crate::setting::Setting;
use std::cmp::Reverse;
use std::fs::{self, File};
use std::io::Read;
use std::ops::Range;
use std::path::Path;

const SYSTEM_FILE: &str = "/etc/localtime";
const MAX_ZONE_FILE: u64 = 1 << 20;
/// The years from 1970 to 2020. Old and new releases of the database agree on nearly all of them,
/// and they tell zones apart.
const SETTLED_PAST: Range<Instant> = Instant(0)..Instant(1_577_836_800);
/// The years from 2015 to 2020, which show whether a file holds the zone that its name says.
const RECENT_PAST: Range<Instant> = Instant(1_420_070_400)..SETTLED_PAST.end;
/// The POSIX rules that leave out their dates and by custom have those of the USA.
const US_RULES: [(&str, &str); 4] = [
    ("EST5EDT", "America/New_York"),
    ("CST6CDT", "America/Chicago"),
    ("MST7MDT", "America/Denver"),
    ("PST8PDT", "America/Los_Angeles"),
];

/// The name of the zone that `values` set, or else of the machine's, if there is either.
pub fn viewer_zone(
    environment: &Environment,
    values: &Values,
) -> Result<Option<&'static str>, Fatal> {
    let zone = match config::timezone(values) {
        Ok(None) => of_machine(environment.tz().as_deref()),
        set_or_unusable => set_or_unusable,
    };
    zone.map_err(Fatal::within(values))
}

/// The name of the zone in `TZ`, or else of the system's. It gives `None` if nobody has chosen one.
fn of_machine(tz: Option<&str>) -> Result<Option<&'static str>, ConfigError> {
    let now = Clock::new().now().instant();
    // What follows a colon is up to the system (POSIX, section 8.3), and all take a name or a path.
    match tz.map(|value| value.trim().trim_start_matches(':')) {
        // The C library reads an empty TZ as UTC, and does not look at the system's zone.
        Some("") => Ok(None),
        None | Some(SYSTEM_FILE | "localtime") => of_system(now),
        Some(value) => match of_variable(value, now) {
            Some(zone) => Ok(Some(name_of(zone))),
            None => Err(unknown_zone("TZ")),
        },
    }
}

/// The name of the system's zone. A system in UTC counts as having none, because that is how
/// containers and servers come, wherever their users live.
fn of_system(now: Instant) -> Result<Option<&'static str>, ConfigError> {
    let file = Path::new(SYSTEM_FILE);
    let reported = iana_time_zone::get_timezone().ok();
    if reported.is_none() && !file.exists() {
        return Ok(None);
    }
    match of_file(file, reported.as_deref(), now).map(name_of) {
        Some("UTC") => Ok(None),
        Some(name) => Ok(Some(name)),
        None => Err(unknown_zone("The system's zone")),
    }
}

fn unknown_zone(subject: &str) -> ConfigError {
    ConfigError::general(message!(
        subject,
        " is not a known time zone. Set ",
        Setting::Timezone,
        " to a name such as Europe/Berlin or America/Chicago."
    ))
}

/// The zone's name, with `UTC` for each of its many aliases. Times are stored as UTC only under
/// that name.
fn name_of(zone: Iana) -> &'static str {
    let rules = zone.rules();
    let never_changes = rules
        .transitions(Instant::MIN..Instant::MAX)
        .next()
        .is_none();
    if never_changes && zone.offset_at(Instant::MIN) == 0 {
        "UTC"
    } else {
        zone.name()
    }
}

/// The zone of a value of `TZ`, which may be a path, a name or a POSIX rule.
fn of_variable(value: &str, now: Instant) -> Option<Iana> {
    if Path::new(value).has_root() {
        return of_file(Path::new(value), None, now);
    }
    let name = US_RULES
        .iter()
        .find(|(rule, _)| *rule == value)
        .map_or(value, |(_, name)| name);
    // A rule goes before a Windows name, since UTC-11 is both, with opposite meanings.
    in_zoneinfo(name).or_else(|| match Rules::from_posix(value) {
        Some(rules) => best_match(&rules, &[ten_years_from(now)], now),
        None => windows_zones::find(value),
    })
}

/// The zone of a path within a zoneinfo directory, which may have a second copy of each file under
/// `posix` or `right`.
fn in_zoneinfo(path: &str) -> Option<Iana> {
    let name = path.strip_prefix("posix/").or(path.strip_prefix("right/"));
    Iana::named(name.unwrap_or(path))
}

/// The zone of a zone file. `reported` is the name that the system gives for it.
///
/// It goes by the name of the file or of its link's target, unless the content says otherwise, as
/// in a container that has the host's file mounted over its own. A copy of a zone file has only
/// its content to go by.
fn of_file(path: &Path, reported: Option<&str>, now: Instant) -> Option<Iana> {
    let paths = [
        Some(path.to_owned()),
        fs::read_link(path).ok(),
        fs::canonicalize(path).ok(),
    ];
    let by_path = paths.iter().flatten().filter_map(|path| {
        let (_, from_directory) = path.to_str()?.rsplit_once("zoneinfo")?;
        in_zoneinfo(from_directory.split_once('/')?.1)
    });
    let mut named = by_path.chain(reported.and_then(Iana::named));
    let Some(rules) = read_rules(path) else {
        return named.next();
    };
    if let Some(zone) = named.find(|&zone| kept_the_same_time(zone, &rules)) {
        return Some(zone);
    }
    let end = ten_years_from(now).end;
    let spans = [
        SETTLED_PAST.start..end,
        SETTLED_PAST,
        RECENT_PAST.start..end,
    ];
    best_match(&rules, &spans, now)
}

/// Whether a zone had the offsets of `rules` in recent years. It compares only samples, because a
/// file that counts leap seconds has each change a little later.
fn kept_the_same_time(zone: Iana, rules: &Rules) -> bool {
    (RECENT_PAST.start.0..RECENT_PAST.end.0)
        .step_by(90 * DAY as usize)
        .map(Instant)
        .all(|at| zone.offset_at(at) == rules.offset_at(at))
}

fn read_rules(path: &Path) -> Option<Rules> {
    // Opening a pipe would wait for a writer.
    if !path.is_file() {
        return None;
    }
    let mut bytes = Vec::new();
    let file = File::open(path).ok()?;
    file.take(MAX_ZONE_FILE).read_to_end(&mut bytes).ok()?;
    Rules::from_file(&bytes)
}

fn ten_years_from(now: Instant) -> Range<Instant> {
    now..now.plus(10 * 366 * DAY)
}

/// A zone that keeps the time of `rules` throughout the first of the spans in which any does.
///
/// Of several it prefers one with the same abbreviation, then a plain offset, then a well-known
/// one, then a city.
fn best_match(rules: &Rules, spans: &[Range<Instant>], now: Instant) -> Option<Iana> {
    let rank = |&zone: &Iana| {
        let has_same_abbreviation = zone.rules().abbreviation_at(now) == rules.abbreviation_at(now);
        let is_an_offset = zone.name().starts_with("Etc/");
        let is_well_known = windows_zones::is_well_known(zone);
        let is_a_city = zone.name().contains('/');
        Reverse((
            has_same_abbreviation,
            is_an_offset,
            is_well_known,
            is_a_city,
        ))
    };
    spans.iter().find_map(|span| {
        Iana::names()
            .filter_map(Iana::named)
            .filter(|zone| zone.rules().agrees_with(rules, span))
            .min_by_key(rank)
    })
}
