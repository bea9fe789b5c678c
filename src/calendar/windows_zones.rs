//! What Windows and Outlook call zones: names such as `W. Europe Standard Time`, and display names
//! such as `(UTC+01:00) Amsterdam, Berlin, Bern, Rome, Stockholm, Vienna`.
//!
//! Display names differ by language and by the age of the system, so they are not looked up whole.
//! One names a zone if it mentions a place there and states an offset that the zone has had, or if
//! its offset leaves no choice.

use super::clock::{DAY, HOUR, Instant};
use super::iana::Iana;
use super::value::parse_loose_offset;
use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::LazyLock;
use time_tz::{TimeZone, timezones};
use unicode_normalization::{UnicodeNormalization, char::is_combining_mark};

/// The years whose offsets a display name may state, which are 1995 to 2040.
const YEARS_OF_WINDOWS: Range<Instant> = Instant(788_918_400)..Instant(2_208_988_800);
/// The year 2100, in which each zone follows the rule that it has today.
const A_LATER_YEAR: Range<Instant> = Instant(4_102_444_800)..Instant(4_133_980_800);

/// Zones, each with parts of words that point to it. The cities in IANA names need no row, except
/// for their other spellings, and where a display name lists them after a city of another zone. The
/// first row that fits counts.
const PLACES: &[(&str, &str)] = &[
    (
        "Europe/London",
        "london|londr|londen|londyn|dublin|лондон|λονδίνο|ロンドン|伦敦|倫敦|런던|לונדון|لندن|ลอนดอน",
    ),
    (
        "Europe/Berlin",
        "berli|amsterdam|amesterd|берлин|берлін|βερολίνο|ベルリン|柏林|베를린|ברלין|برلين|برلین|เบอร์ลิน",
    ),
    (
        "Europe/Paris",
        "paris|madri|madryt|париж|παρίσι|パリ|巴黎|파리|פריז|باريس|پاریس|ปารีส",
    ),
    (
        "Europe/Budapest",
        "budap|prague|будапе|βουδαπέστη|ブダペスト|布达佩斯|布達佩斯|부다페스트|בודפשט|بودابست",
    ),
    (
        "Europe/Warsaw",
        "saraje|skopj|szkopj|skopy|zagreb|warsaw|варшав|βαρσοβία|ワルシャワ|华沙|華沙|바르샤바|ורשה|وارسو",
    ),
    (
        "Europe/Bucharest",
        "athen|athin|aten|atina|bucharest|bukarest|бухарест|букурещ|αθήνα|アテネ|雅典|아테네|אתונה|أثينا",
    ),
    (
        "Europe/Kyiv",
        "helsin|kyiv|kiev|riga|рига|ελσίνκι|ヘルシンキ|赫尔辛基|赫爾辛基|헬싱키|הלסינקי|هلسنكي",
    ),
    ("Europe/Chisinau", "кишин"),
    ("Europe/Kaliningrad", "kalinin|калинин"),
    ("Europe/Moscow", "mosc|mosk|москва"),
    ("Europe/Istanbul", "stanbul|stambul"),
    ("Atlantic/Azores", "azor|acores|azzorre"),
    ("Atlantic/Cape_Verde", "verd"),
    ("Atlantic/Reykjavik", "monrov|reykjav"),
    (
        "Africa/Lagos",
        "west central africa|zentralafrika|afrique centrale|africa central",
    ),
    ("Africa/Cairo", "cair|kair|القاهرة"),
    ("Africa/Johannesburg", "pretoria"),
    ("Asia/Jerusalem", "jerusal|jeruzal|jerozol|gerusal|ירושלים"),
    ("Asia/Beirut", "beir|beyr|bejr|بيروت"),
    ("Asia/Riyadh", "kuwait"),
    ("Asia/Dubai", "abu dhabi"),
    ("Asia/Dhaka", "dhaka"),
    ("Asia/Almaty", "astana"),
    ("Asia/Karachi", "islamabad"),
    ("Asia/Yekaterinburg", "katerinburg"),
    ("Asia/Kolkata", "delhi|mumbai"),
    ("Asia/Colombo", "jayawardenepura"),
    ("Asia/Shanghai", "beijing|peking|pekin|北京"),
    ("Asia/Tokyo", "osaka|東京"),
    ("Asia/Seoul", "서울"),
    ("Asia/Vladivostok", "wladiwostok|владивосток"),
    ("Australia/Adelaide", "adela|аделаид|アデレード"),
    (
        "Australia/Sydney",
        "canberra|kanber|sydney|sidney|канбер|シドニー|悉尼|雪梨|시드니",
    ),
    ("Pacific/Guadalcanal", "solomon|salom"),
    (
        "Pacific/Auckland",
        "ellington|elington|веллингтон|ウェリントン|惠灵顿|威靈頓|웰링턴",
    ),
    ("Pacific/Fiji", "fidji|fidschi|fiyi|figi"),
    ("Pacific/Tongatapu", "alofa"),
    ("Pacific/Honolulu", "hawa|havai|ハワイ|夏威夷"),
    (
        "Pacific/Easter",
        "easter island|osterinsel|pascua|pascoa|pasqua|paques",
    ),
    ("America/Adak", "aleut|aleout"),
    ("America/Anchorage", "alask|alasc"),
    (
        "America/Tijuana",
        "baja california|baixa california|niederkalifornien|basse californie",
    ),
    ("America/Phoenix", "arizona"),
    ("America/Mazatlan", "mazatlan"),
    ("America/Whitehorse", "yukon"),
    ("America/Vancouver", "british columbia"),
    ("America/Edmonton", "alberta"),
    ("America/Regina", "saskatchewan|薩克其萬"),
    ("America/Winnipeg", "manitoba"),
    ("America/Mexico_City", "guadalajara"),
    (
        "America/Guatemala",
        "central america|america central|centroamerica|mittelamerika|amerique centrale",
    ),
    ("America/Cancun", "chetumal"),
    ("America/Havana", "havan|habana|avana"),
    ("America/Port-au-Prince", "haiti"),
    (
        "America/Indiana/Indianapolis",
        "indiana east|indiana ost|indiana est|indiana leste",
    ),
    ("America/Grand_Turk", "caicos"),
    ("America/Caracas", "caracas"),
    ("America/La_Paz", "la paz"),
    ("America/Argentina/Buenos_Aires", "buenos aires"),
    (
        "America/Sao_Paulo",
        "brasi|brazi|brazy|бразил|ブラジリア|巴西利",
    ),
    ("America/Bahia", "salvador"),
    ("America/St_Johns", "newfoundland"),
    (
        "America/Nuuk",
        "greenland|gronland|grønland|groenlan|grenland",
    ),
    ("America/Noronha", "mid atlantic|mittelatlantik"),
];

/// The zones of the USA and Canada from east to west, each with its English name.
const NORTH_AMERICA: [(&str, &str); 5] = [
    ("America/Halifax", "atlantic time"),
    ("America/New_York", "eastern time"),
    ("America/Chicago", "central time"),
    ("America/Denver", "mountain time"),
    ("America/Los_Angeles", "pacific time"),
];
/// The display names of those zones mention Canada in every language.
const CANADA: &str = "canad|kanad|канад|καναδ|カナダ|加拿大|캐나다|קנדה|كندا|کانادا|แคนาดา";
/// Names that Windows has retired, and that the current list therefore lacks.
const RETIRED_NAMES: [(&str, &str); 5] = [
    ("Armenian Standard Time", "Asia/Yerevan"),
    ("Kamchatka Standard Time", "Asia/Kamchatka"),
    ("Mexico Standard Time", "America/Mexico_City"),
    ("Mexico Standard Time 2", "America/Mazatlan"),
    ("Mid-Atlantic Standard Time", "America/Noronha"),
];
/// These mark Coordinated Universal Time, and the zones at a fixed offset from it.
const UNIVERSAL: &str =
    "universal|universel|univerzal|uniwersal|weltzeit|формате utc|世界时|世界時|세계시";

/// The zone that Windows, or a person who copied from it, means by a name that is not an IANA name.
pub fn find(name: &str) -> Option<Iana> {
    match split_display_name(name) {
        Some((offset, text)) => by_display_name(offset, text),
        None => by_name(name).or_else(|| by_bare_display_name(name)),
    }
}

/// The offset in front of a display name. It is within an hour of the truth even if the zone cannot
/// be told.
pub fn stated_offset(name: &str) -> Option<i64> {
    split_display_name(name).map(|(offset, _)| offset)
}

/// Whether a display name can stand for this zone, which makes it one of the best known with its
/// rules.
pub fn is_well_known(zone: Iana) -> bool {
    PLACES
        .iter()
        .chain(&NORTH_AMERICA)
        .any(|(name, _)| *name == zone.name())
}

/// Looks up a name such as `W. Europe Standard Time`, in any letter case.
fn by_name(name: &str) -> Option<Iana> {
    if let Some((_, zone)) = RETIRED_NAMES
        .iter()
        .find(|(retired, _)| retired.eq_ignore_ascii_case(name))
    {
        return Iana::named(zone);
    }
    // Outlook numbers a second definition of one zone, and people write the name of the season.
    let name = name
        .rsplit_once(' ')
        .filter(|(_, last)| last.parse::<u8>().is_ok())
        .map_or([name; 2], |(front, _)| [name, front]);
    let spellings = name.into_iter().flat_map(|name| {
        let title = title_case(name).replace(" Daylight Time", " Standard Time");
        let acronym_first = title
            .split_once(' ')
            .map(|(first, rest)| format!("{} {rest}", first.to_uppercase()));
        [name.to_owned(), title].into_iter().chain(acronym_first)
    });
    spellings
        .filter_map(|name| timezones::get_by_name(&name))
        .find_map(|zone| Iana::named(zone.name()))
}

fn title_case(text: &str) -> String {
    let before = std::iter::once(' ').chain(text.chars());
    let format = |(before, letter): (char, char)| match before {
        ' ' | '(' => letter.to_ascii_uppercase(),
        _ => letter.to_ascii_lowercase(),
    };
    before.zip(text.chars()).map(format).collect()
}

/// Splits a display name such as `(UTC+01:00) Berlin` or `(GMT) London` into its offset in seconds
/// and the rest.
fn split_display_name(name: &str) -> Option<(i64, &str)> {
    let (front, text) = name.strip_prefix('(')?.split_once(')')?;
    let front = front
        .to_ascii_uppercase()
        .replace(' ', "")
        .replace(['−', '–'], "-");
    let offset = front.strip_prefix("UTC").or(front.strip_prefix("GMT"))?;
    let offset = if offset.is_empty() {
        0
    } else {
        parse_loose_offset(offset)?
    };
    Some((offset, text.trim())).filter(|(_, text)| !text.is_empty())
}

/// Finds the zone of a display name, from the `offset` that it states and the `text` after that.
fn by_display_name(offset: i64, text: &str) -> Option<Iana> {
    static FOLDED_PLACES: LazyLock<Vec<(&str, String)>> = LazyLock::new(|| {
        PLACES
            .iter()
            .flat_map(|&(zone, parts)| parts.split('|').map(move |part| (zone, fold(part))))
            .collect()
    });
    let words = fold(text);
    let mentions = |parts: &str| parts.split('|').any(|part| words.contains(&fold(part)));
    let places = FOLDED_PLACES
        .iter()
        .filter(|(_, part)| words.contains(part))
        .map(|&(zone, _)| zone);
    // Some programs state the offset of the season, so an English name goes before the mere mention
    // of Canada.
    let in_canada = NORTH_AMERICA
        .iter()
        .filter(|_| mentions(CANADA))
        .map(|&(zone, _)| zone);
    let regions = by_english_region(&words).into_iter().chain(in_canada);
    let named = places
        .chain(cities(&words))
        .chain(regions)
        .filter_map(Iana::named);
    (by_name(text)
        .into_iter()
        .chain(named)
        .find(|&zone| has_had(zone, offset)))
    .or_else(|| fixed(offset).filter(|_| mentions(UNIVERSAL)))
    .or_else(|| only_zone_at(offset))
}

/// Finds the zone of a display name without an offset, as Exchange writes them. One city alone
/// could be its namesake elsewhere, so the name must mention two at one offset.
fn by_bare_display_name(name: &str) -> Option<Iana> {
    let words = fold(name);
    if let Some(zone) = by_english_region(&words) {
        return Iana::named(zone);
    }
    let mut offsets = cities(&words).filter_map(Iana::named).map(standard_offset);
    let first = offsets.next()?;
    by_display_name(offsets.find(|&other| other == first)?, name)
}

/// Finds a North American zone by its English name, such as `Eastern Time (US & Canada)`. A name
/// that goes on with another country, such as `Central Time (Mexico)`, finds none.
fn by_english_region(words: &str) -> Option<&'static str> {
    let is_meant = |english| {
        words
            .strip_prefix(english)
            .is_some_and(|rest: &str| rest.is_empty() || rest.contains("canada"))
    };
    NORTH_AMERICA
        .into_iter()
        .find(|&(_, english)| is_meant(english))
        .map(|(zone, _)| zone)
}

/// Puts text in lower case, drops its accents, and leaves one space between its words.
fn fold(text: &str) -> String {
    let letters: String = text
        .nfkd()
        .filter(|&letter| !is_combining_mark(letter))
        .flat_map(char::to_lowercase)
        .collect();
    letters
        .split(|letter: char| !letter.is_alphanumeric())
        .filter(|word| !word.is_empty())
        .collect::<Vec<_>>()
        .join(" ")
}

/// The zones whose cities are among the folded words, in the order of mention.
fn cities(words: &str) -> impl Iterator<Item = &'static str> {
    static CITIES: LazyLock<BTreeMap<String, &str>> = LazyLock::new(|| {
        // Old names such as US/Central and Australia/West end in words that are no cities.
        let is_a_city = |name: &&str| {
            !["Brazil/", "Canada/", "Chile/", "Etc/", "Mexico/", "US/"]
                .iter()
                .any(|old| name.starts_with(old))
                && !["/North", "/South", "/West"]
                    .iter()
                    .any(|old| name.ends_with(old))
        };
        Iana::names()
            .filter(is_a_city)
            .filter_map(|name| Some((fold(name.rsplit_once('/')?.1), name)))
            .collect()
    });
    let words: Vec<_> = words.split(' ').collect();
    let starts = 0..words.len();
    let city_at = move |start| {
        (1..=3).find_map(|length| CITIES.get(&words.get(start..start + length)?.join(" ")))
    };
    starts.filter_map(city_at).copied()
}

/// Whether the zone has had this offset at any time in [`YEARS_OF_WINDOWS`].
fn has_had(zone: Iana, offset: i64) -> bool {
    zone.offset_at(YEARS_OF_WINDOWS.start) == offset
        || zone
            .rules()
            .transitions(YEARS_OF_WINDOWS)
            .any(|change| change.to == offset)
}

/// The offset that the zone has today outside summer time.
fn standard_offset(zone: Iana) -> i64 {
    zone.offset_at(A_LATER_YEAR.start)
        .min(zone.offset_at(A_LATER_YEAR.start.plus(182 * DAY)))
}

/// The database's zone that is always at this offset. Its name has the opposite sign.
fn fixed(offset: i64) -> Option<Iana> {
    let name = if offset == 0 {
        "UTC".to_owned()
    } else {
        format!("Etc/GMT{:+}", -offset / HOUR)
    };
    Iana::named(&name).filter(|_| offset % HOUR == 0)
}

/// Finds a zone with this standard offset, if all such zones keep the same time, as they do at
/// +05:30 or +09:00.
fn only_zone_at(offset: i64) -> Option<Iana> {
    static BY_OFFSET: LazyLock<BTreeMap<i64, Option<Iana>>> = LazyLock::new(|| {
        let mut by_offset = BTreeMap::new();
        for zone in Iana::names().filter_map(Iana::named) {
            let only: &mut Option<Iana> =
                by_offset.entry(standard_offset(zone)).or_insert(Some(zone));
            let agreeing =
                only.filter(|only| only.rules().agrees_with(zone.rules(), &A_LATER_YEAR));
            *only = agreeing.map(|only| if is_well_known(only) { only } else { zone });
        }
        by_offset
    });
    let zone = (*BY_OFFSET.get(&offset)?)?;
    let has_summer_time = zone.rules().transitions(A_LATER_YEAR).next().is_some();
    fixed(offset).filter(|_| !has_summer_time).or(Some(zone))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_and_display_names_of_any_age_and_language_are_zones() {
        for (name, zone) in [
            ("W. Europe Standard Time", "Europe/Berlin"),
            ("aus eastern standard time", "Australia/Sydney"),
            ("Pacific Daylight Time", "America/Los_Angeles"),
            ("Eastern Standard Time 1", "America/New_York"),
            ("Kamchatka Standard Time", "Asia/Kamchatka"),
            ("Russia Time Zone 3", "Europe/Samara"),
            ("(UTC-03:30) Newfoundland", "America/St_Johns"),
            ("(GMT-03:30) Terre-Neuve", "America/St_Johns"),
            (
                "(GMT+01:00) Amsterdam, Berlin, Bern, Rome, Stockholm, Vienna",
                "Europe/Berlin",
            ),
            (
                "(UTC+01:00) アムステルダム、ベルリン､ベルン、ローマ､ストックホルム､ウィーン",
                "Europe/Berlin",
            ),
            ("(GMT+01.00) Sarajevo/Warsaw/Zagreb", "Europe/Warsaw"),
            (
                "(UTC+01:00) Brüssel, Kopenhagen, Madrid, Paris",
                "Europe/Paris",
            ),
            ("(UTC+01:00) West Central Africa", "Africa/Lagos"),
            (
                "(GMT) Greenwich Mean Time : Dublin, Edinburgh, Lisbon, London",
                "Europe/London",
            ),
            ("(GMT) Casablanca, Monrovia", "Atlantic/Reykjavik"),
            ("(UTC) Coordinated Universal Time", "UTC"),
            ("(UTC-09:00) Coordinated Universal Time-09", "Etc/GMT+9"),
            (
                "(GMT+02:00) Athens, Bucharest, Istanbul",
                "Europe/Bucharest",
            ),
            ("(UTC+02:00) Amman", "Asia/Amman"),
            ("(UTC-05:00) Eastern Time (US & Canada)", "America/New_York"),
            (
                "(UTC-06:00) Центральное время (США и Канада)",
                "America/Chicago",
            ),
            ("(UTC-06:00) Central America", "America/Guatemala"),
            (
                "(GMT-07:00) Pacific Time (US and Canada)",
                "America/Los_Angeles",
            ),
            ("(GMT-07:00) Mountain Time - Phoenix", "America/Phoenix"),
            (
                "(UTC-07:00) Chihuahua, La Paz, Mazatlan",
                "America/Mazatlan",
            ),
            (
                "(UTC-04:00) Georgetown, La Paz, Manaus, San Juan",
                "America/La_Paz",
            ),
            ("(UTC+07:00) 曼谷，河内，雅加达", "Etc/GMT-7"),
            (
                "Amsterdam, Berlin, Bern, Rom, Stockholm, Wien",
                "Europe/Berlin",
            ),
            ("Pacific Time (US & Canada); Tijuana", "America/Los_Angeles"),
        ] {
            assert_eq!(find(name).map(Iana::name), Some(zone), "{name}");
        }
    }

    #[test]
    fn a_name_that_leaves_a_choice_is_no_zone() {
        for name in [
            "(UTC+01:00) Office",
            "(UTC-05:00) Berlin",
            "Paris, Texas",
            "(GMT-06:00) Central Time (Mexico)",
            "(UTC",
            "",
        ] {
            assert_eq!(find(name), None, "{name}");
        }
    }

    #[test]
    fn each_row_names_a_zone_of_the_database() {
        for (name, _) in PLACES.iter().chain(&NORTH_AMERICA) {
            assert_eq!(Iana::named(name).map(Iana::name), Some(*name));
        }
    }
}
