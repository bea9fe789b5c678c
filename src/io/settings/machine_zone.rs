//! The machine's time zone, which is the viewer's unless a setting names another.
//!
//! Only its IANA name is taken from the machine. The offsets come from the built-in database.

use super::variables::Variables;
use crate::calendar::clock::{DAY, Instant};
use crate::calendar::iana::{Iana, Rules};
use crate::calendar::windows_zones;
use crate::config;
use crate::io::Fatal;
use crate::io::system_clock::Clock;
use std::fs::{self, File};
use std::io::Read;
use std::ops::Range;
use std::path::Path;

const SYSTEM_FILE: &str = "/etc/localtime";
const MAX_ZONE_FILE: u64 = 1 << 20;
/// From 1970 to 2020. Old and new releases of the database agree on nearly all of it, and it tells zones apart.
const SETTLED_PAST: Range<Instant> = Instant(0)..Instant(1_577_836_800);
/// From 2015 to 2020, which is enough to see that a file does not hold the zone of its name.
const RECENT_PAST: Range<Instant> = Instant(1_420_070_400)..SETTLED_PAST.end;
/// POSIX rules that leave out their dates, and by custom have those of the USA.
const US_RULES: [(&str, &str); 4] = [
    ("EST5EDT", "America/New_York"),
    ("CST6CDT", "America/Chicago"),
    ("MST7MDT", "America/Denver"),
    ("PST8PDT", "America/Los_Angeles"),
];

/// The name of the zone in `CALDAV_TIMEZONE`, else of the machine's. `None` if there is neither.
pub fn viewer_zone(variables: &Variables) -> Result<Option<&'static str>, Fatal> {
    match variables
        .get("CALDAV_TIMEZONE")
        .map(str::trim)
        .filter(|name| !name.is_empty())
    {
        Some(name) => Ok(Some(
            config::timezone(name).map_err(|error| variables.locate(error))?,
        )),
        None => of_machine(variables),
    }
}

/// The name of the zone of `TZ`, else of the system's. `None` if nobody has chosen one.
///
/// A system in UTC counts as having none, because that is how containers and servers come, wherever their users live.
fn of_machine(variables: &Variables) -> Result<Option<&'static str>, Fatal> {
    let unknown = |what| {
        Fatal(format!(
            "{what} is not a known time zone. Set CALDAV_TIMEZONE to a name such as Europe/Berlin or America/Chicago."
        ))
    };
    let now = Clock::new().now().instant();
    let tz = variables.lossy("TZ");
    // What follows a colon is up to the system, and every system takes a name or a path (POSIX, section 8.3).
    match tz
        .as_deref()
        .map(|value| value.trim().trim_start_matches(':'))
    {
        // The C library reads an empty TZ as UTC, and does not look at the system's zone.
        Some("") => Ok(None),
        None | Some(SYSTEM_FILE | "localtime") => {
            let reported = iana_time_zone::get_timezone().ok();
            if reported.is_none() && !Path::new(SYSTEM_FILE).exists() {
                return Ok(None);
            }
            let zone = of_file(Path::new(SYSTEM_FILE), reported.as_deref(), now);
            Ok(
                Some(name_of(zone.ok_or_else(|| unknown("The system's zone"))?))
                    .filter(|&name| name != "UTC"),
            )
        }
        Some(value) => Ok(Some(name_of(
            of_variable(value, now).ok_or_else(|| unknown("TZ"))?,
        ))),
    }
}

/// The database has many names for UTC, and times are stored as UTC only under that one.
fn name_of(zone: Iana) -> &'static str {
    let is_utc = zone.offset_at(Instant::MIN) == 0
        && zone
            .rules()
            .transitions(Instant::MIN..Instant::MAX)
            .next()
            .is_none();
    if is_utc { "UTC" } else { zone.name() }
}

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
        Some(rules) => best_match(&rules, &[years_from(now)], now),
        None => windows_zones::find(value),
    })
}

/// The zone of a path within a zoneinfo directory, which may have a second copy of each under `posix` or `right`.
fn in_zoneinfo(path: &str) -> Option<Iana> {
    Iana::named(
        path.strip_prefix("posix/")
            .or(path.strip_prefix("right/"))
            .unwrap_or(path),
    )
}

/// Goes by the name of the file or of its link's target, unless the content says otherwise. It does so in a container
/// that has the host's file mounted over its own. A copy of a zone file has only its content to go by.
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
    // Only samples are compared, because a file that counts leap seconds has each change a little later.
    let samples = || {
        (RECENT_PAST.start.0..RECENT_PAST.end.0)
            .step_by(90 * DAY as usize)
            .map(Instant)
    };
    let end = years_from(now).end;
    (named.find(|zone| samples().all(|at| zone.offset_at(at) == rules.offset_at(at)))).or_else(
        || {
            best_match(
                &rules,
                &[
                    SETTLED_PAST.start..end,
                    SETTLED_PAST,
                    RECENT_PAST.start..end,
                ],
                now,
            )
        },
    )
}

fn read_rules(path: &Path) -> Option<Rules> {
    let mut bytes = Vec::new();
    // Opening a pipe would wait for a writer.
    path.is_file()
        .then(|| File::open(path).ok())??
        .take(MAX_ZONE_FILE)
        .read_to_end(&mut bytes)
        .ok()?;
    Rules::from_file(&bytes)
}

fn years_from(now: Instant) -> Range<Instant> {
    now..now.plus(10 * 366 * DAY)
}

/// A zone that keeps the same time in the first of the spans in which any does.
/// Of several it prefers one with the same abbreviation, then a plain offset, then a well-known one, then a city.
fn best_match(rules: &Rules, spans: &[Range<Instant>], now: Instant) -> Option<Iana> {
    spans.iter().find_map(|span| {
        let agreeing = Iana::names()
            .filter_map(Iana::named)
            .filter(|zone| zone.rules().agrees_with(rules, span));
        agreeing.min_by_key(|&zone| {
            let is_called_otherwise =
                zone.rules().abbreviation_at(now) != rules.abbreviation_at(now);
            let (is_an_offset, is_a_city) =
                (zone.name().starts_with("Etc/"), zone.name().contains('/'));
            (
                is_called_otherwise,
                !is_an_offset,
                !windows_zones::is_well_known(zone),
                !is_a_city,
            )
        })
    })
}
