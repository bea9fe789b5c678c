//! Reads working hours in the many ways in which people write them.
//!
//! The text is a list of groups, each with some days and some hours, in either order. Anything that
//! could mean two things is refused, since a wrong guess would hide free time without a word.

use super::{MINUTES_PER_DAY, Shift, WorkingHours};
use regex::{Captures, Regex};
use std::ops::Range;

/// The days' names from Monday, which may be cut short, each with its German abbreviation.
const DAYS: [(&str, &str); 7] = [
    ("mondays", "mo"),
    ("tuesdays", "di"),
    ("wednesdays", "mi"),
    ("thursdays", "do"),
    ("fridays", "fr"),
    ("saturdays", "sa"),
    ("sundays", "so"),
];
const MONDAY_TO_FRIDAY: Range<usize> = 0..5;
const NOON: u16 = 12 * 60;
/// The most minutes of a shift that runs past midnight. A longer one is more likely a slip, as in
/// `09:00-05:00`.
const LONGEST_NIGHT_SHIFT: u16 = 16 * 60;

/// Matches one token of the text in lower case, or something that only separates tokens.
const TOKEN: &str = r"(?x)
      (?<hour>[0-9]{1,2}?) (?: [:.h]? (?<minute>[0-5][0-9]) (?::00)? )?
        (?: \s* (?<half>[ap]) \.?m\b | \s* (?:h|uhr)\b | \b )
    | (?<dash> [\p{Dash_Punctuation}−] | \b (?:to|till|until|through|thru|bis) \b )
    | \b (?:and|from|on|every|und) \b | [\s,;:./&]
    | (?<word> [a-z]+ )
    | (?<other> . )";

enum Token {
    /// A day, counted from Monday.
    Day(usize),
    /// A word for several days, such as `weekdays`.
    Days(Range<usize>),
    Time(Time),
    Dash,
}

/// A time of day as it was written.
#[derive(Clone, Copy)]
struct Time {
    minutes: u16,
    clock: Clock,
}

/// The clock by which a time was written.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Clock {
    /// The time has `am` or `pm`.
    TwelveHour,
    /// The time has a leading zero, or an hour after 12.
    TwentyFourHour,
    /// The time is written like `5` or `5:30`, which may be in the morning or in the afternoon.
    Either,
}

/// What one token stands for, or two tokens with a dash between them.
enum Item {
    Days(Vec<usize>),
    Hours(Shift),
}

impl WorkingHours {
    /// Reads working hours, or gives `None` if their meaning is not clear. Hours without any day
    /// are those of Monday to Friday.
    pub fn parse(text: &str) -> Option<Self> {
        let mut items = items(&tokens(&text.to_lowercase())?)?;
        let is_days = |item: &Item| matches!(item, Item::Days(_));
        if !items.iter().any(is_days) {
            items.push(Item::Days(MONDAY_TO_FRIDAY.collect()));
        }
        let runs: Vec<_> = items
            .chunk_by(|one, next| is_days(one) == is_days(next))
            .collect();
        let mut hours = Self::default();
        for group in runs.chunks(2) {
            let (mut days, mut shifts) = (Vec::new(), Vec::<Shift>::new());
            for item in group.iter().copied().flatten() {
                match item {
                    Item::Days(named) => days.extend(named),
                    Item::Hours(new) if shifts.iter().any(|old| old.overlaps(*new)) => return None,
                    Item::Hours(new) => shifts.push(*new),
                }
            }
            if days.is_empty() || shifts.is_empty() {
                return None;
            }
            for day in days {
                hours.add(day, &shifts);
            }
        }
        Some(hours)
    }
}

fn tokens(text: &str) -> Option<Vec<Token>> {
    let mut tokens = Vec::new();
    for found in Regex::new(TOKEN).ok()?.captures_iter(text) {
        if found.name("hour").is_some() {
            tokens.push(Token::Time(time(&found)?));
        } else if found.name("dash").is_some() {
            tokens.push(Token::Dash);
        } else if let Some(word) = found.name("word") {
            tokens.push(days(word.as_str())?);
        } else if found.name("other").is_some() {
            return None;
        }
    }
    Some(tokens)
}

fn time(found: &Captures) -> Option<Time> {
    let digits = &found["hour"];
    let hour: u16 = digits.parse().ok()?;
    let minute: u16 = found
        .name("minute")
        .map_or("0", |text| text.as_str())
        .parse()
        .ok()?;
    let is_on_the_dial = (1..=12).contains(&hour);
    let (hour, clock) = match found.name("half").map(|half| half.as_str()) {
        Some(_) if !is_on_the_dial => return None,
        Some("a") => (hour % 12, Clock::TwelveHour),
        Some(_) => (hour % 12 + 12, Clock::TwelveHour),
        None if is_on_the_dial && !digits.starts_with('0') => (hour, Clock::Either),
        None => (hour, Clock::TwentyFourHour),
    };
    let minutes = hour * 60 + minute;
    (minutes <= MINUTES_PER_DAY).then_some(Time { minutes, clock })
}

fn days(word: &str) -> Option<Token> {
    let is_meant = |&day: &usize| {
        let (english, german) = DAYS[day];
        english.starts_with(word) || german == word
    };
    match word {
        "weekday" | "weekdays" | "workdays" => Some(Token::Days(MONDAY_TO_FRIDAY)),
        "weekend" | "weekends" => Some(Token::Days(5..7)),
        "daily" | "day" | "everyday" => Some(Token::Days(0..7)),
        "weds" => Some(Token::Day(2)),
        _ => match (0..7).filter(is_meant).collect::<Vec<_>>()[..] {
            [only] => Some(Token::Day(only)),
            _ => None,
        },
    }
}

fn items(mut tokens: &[Token]) -> Option<Vec<Item>> {
    use Token::{Dash, Day, Days, Time};
    let mut items = Vec::new();
    while !tokens.is_empty() {
        let (item, rest) = match tokens {
            [Time(start), Dash, Time(end), rest @ ..] => (Item::Hours(shift(*start, *end)?), rest),
            [Day(first), Dash, Day(last), rest @ ..] => {
                // The range may run through the weekend, as in `Sun-Thu`.
                let last = if last < first { last + 7 } else { *last };
                (
                    Item::Days((*first..=last).map(|day| day % 7).collect()),
                    rest,
                )
            }
            [Day(day), rest @ ..] => (Item::Days(vec![*day]), rest),
            [Days(days), rest @ ..] => (Item::Days(days.clone().collect()), rest),
            _ => return None,
        };
        items.push(item);
        tokens = rest;
    }
    Some(items)
}

/// The shift between two times. A time that may be in either half of the day is taken to be in the
/// one that makes sense of the other, so that `9-5` and `1-5pm` both end at 17:00.
fn shift(start: Time, end: Time) -> Option<Shift> {
    /// A start from 1 o'clock until this time is seldom meant to be at night.
    const EARLY_MORNING: u16 = 5 * 60;
    const TEN_O_CLOCK: u16 = 10 * 60;
    let other_half = |time: Time| (time.minutes + NOON) % MINUTES_PER_DAY;
    let length = |from: u16, to: u16| {
        if to > from {
            to - from
        } else {
            to + MINUTES_PER_DAY - from
        }
    };
    let (mut from, mut to) = (start.minutes, end.minutes);
    match (start.clock, end.clock) {
        _ if from == MINUTES_PER_DAY => return None,
        (Clock::Either, Clock::Either) if from < EARLY_MORNING => return None,
        // `14-6` may end in the evening or the next morning, while `22-6` is clear.
        (Clock::TwentyFourHour, Clock::Either)
            if from > NOON && to < TEN_O_CLOCK && length(from, to) > NOON =>
        {
            return None;
        }
        // An end such as that of `20:00-10:00` cannot have a leading zero to show its clock.
        (Clock::TwentyFourHour, _) if from > NOON => {}
        (_, Clock::Either) if to <= from && length(from, to) > NOON => to = other_half(end),
        (Clock::Either, Clock::TwelveHour)
            if (from < EARLY_MORNING || to <= from) && length(from, to) > NOON =>
        {
            from = other_half(start);
        }
        _ => {}
    }
    let length = length(from, to);
    let is_overnight = from + length > MINUTES_PER_DAY;
    if is_overnight && length > LONGEST_NIGHT_SHIFT {
        return None;
    }
    Some(Shift {
        start: from,
        end: from + length,
    })
}
