//! The questions that `login` asks on a terminal once an account is known to work.
//!
//! Each proposes an answer that Enter accepts, and is asked again if the answer cannot be used.

use crate::config::{ACCOUNT_NAME_RULE, Values, is_account_name, mail_addresses};
use crate::io::cli::check::Discovered;
use crate::io::cli::results::Calendar;
use crate::io::settings::{Edit, SettingsFile, SettingsStore, belongs_to, list_edit};
use crate::io::{Fatal, terminal};
use crate::setting::Setting;

/// The last path segments of the calendar that Nextcloud, SOGo, Cyrus, Baikal, DAViCal and iCloud
/// make for a new user.
const USUAL_DEFAULTS: [&str; 4] = ["personal", "default", "calendar", "home"];
/// The answer that chooses nothing.
const NONE: &str = "none";
/// The answer that leaves a setting as it is.
const KEEP: &str = "keep";

/// The user's answers about a new account. Calendars are named by their paths.
pub struct Preferences {
    addresses: Vec<String>,
    not_busy: Vec<String>,
    /// Whether those are all of its calendars, so that the whole account is somebody else's.
    is_somebody_elses: bool,
    /// It is `None` if the file is to keep the default calendar that it has, or to have none.
    default_calendar: Option<String>,
}

impl Preferences {
    /// Asks the questions that apply to the account `name` of `draft`. `likely_address` is
    /// proposed as the user's own, if it is a mail address.
    pub fn ask(
        found: &Discovered,
        draft: &SettingsFile,
        name: &str,
        likely_address: &str,
    ) -> Result<Self, Fatal> {
        let has_address = !found.info.self_addresses.is_empty()
            || draft
                .account(name)
                .is_some_and(|account| account.is_set(Setting::UserEmail));
        let addresses = if has_address {
            Vec::new()
        } else {
            ask_for_addresses(likely_address)?
        };

        let all = found.listing.calendars.iter();
        let calendars: Vec<_> = all.filter(|calendar| calendar.holds("VEVENT")).collect();
        let not_busy = ask_whose(&calendars)?;
        let can_be_default =
            |calendar: &Calendar| !calendar.read_only && !not_busy.contains(&calendar.id);
        let current = draft.top_level.text(Setting::DefaultCalendar);
        let current = current.filter(|calendar| !belongs_to(name, calendar));
        let default_calendar = ask_for_default(&calendars, can_be_default, current)?;
        Ok(Self {
            addresses,
            is_somebody_elses: not_busy.len() == calendars.len(),
            not_busy,
            default_calendar,
        })
    }

    /// Writes the answers for the account `name`, in place of any earlier ones for that name.
    pub fn save(&self, store: &mut SettingsStore, name: &str) -> Result<(), Fatal> {
        if !self.addresses.is_empty() {
            store.edit_account(name, &[list_edit(Setting::UserEmail, &self.addresses)])?;
        }
        store.forget_calendars_of(name)?;
        store.edit_top_level(&self.top_level_edits(&store.parse()?.top_level, name))
    }

    fn top_level_edits(&self, top_level: &Values, name: &str) -> Vec<Edit> {
        let id = |path: &String| format!("{name}:{path}");
        let mut edits = Vec::new();
        if let Some(path) = &self.default_calendar {
            edits.push((Setting::DefaultCalendar, Some(id(path).into())));
        }
        if !self.not_busy.is_empty() {
            let earlier = top_level
                .items(Setting::NotBusy)
                .into_iter()
                .map(String::from);
            let mut all: Vec<_> = earlier.collect();
            if self.is_somebody_elses {
                all.push(name.to_owned());
            } else {
                all.extend(self.not_busy.iter().map(id));
            }
            edits.push(list_edit(Setting::NotBusy, &all));
        }
        edits
    }
}

/// Asks what to call a new account, which no account of `file` may be called already.
pub fn ask_for_name(proposal: &str, file: &SettingsFile) -> Result<String, Fatal> {
    terminal::print("")?;
    ask(
        "A name for this account, such as work or family",
        proposal,
        |answer| {
            let name = answer.to_lowercase().replace(' ', "-");
            if !is_account_name(&name) {
                Err(ACCOUNT_NAME_RULE.to_owned())
            } else if file.account(&name).is_some() {
                Err("Another account has that name.".to_owned())
            } else {
                Ok(name)
            }
        },
    )
}

/// Asks whether the events of a new feed make the user busy.
pub fn ask_if_own_time() -> Result<bool, Fatal> {
    let question = "Somebody else's calendar, such as a partner's or the holidays, is shown but does \
        not make you busy.\nDo this feed's events make you busy? Type yes or no";
    ask(question, "yes", |answer| {
        match answer.to_lowercase().as_str() {
            "yes" | "y" => Ok(true),
            "no" | "n" => Ok(false),
            _ => Err("Type yes or no.".to_owned()),
        }
    })
}

fn ask_for_addresses(likely: &str) -> Result<Vec<String>, Fatal> {
    let proposal = match mail_addresses(likely) {
        Some(_) => likely,
        None => NONE,
    };
    let question = "Your mail address, as it stands in invitations";
    ask(question, proposal, |answer| {
        if answer.eq_ignore_ascii_case(NONE) {
            return Ok(Vec::new());
        }
        mail_addresses(answer)
            .ok_or_else(|| format!("Write it like ada@example.com, or type {NONE}."))
    })
}

/// Lists the calendars with numbers, and gives the ids of those that are somebody else's. It
/// proposes the subscriptions, and those for which the server names another owner.
fn ask_whose(calendars: &[&Calendar]) -> Result<Vec<String>, Fatal> {
    if calendars.is_empty() {
        return Ok(Vec::new());
    }
    let (mut lines, mut likely) = (vec![String::new()], Vec::new());
    for (calendar, number) in calendars.iter().zip(1..) {
        let remark = match &calendar.owner {
            Some(owner) => format!(" (of {owner})"),
            None if calendar.subscribed => " (a subscription)".to_owned(),
            None => String::new(),
        };
        lines.push(format!("  {number}  {}{remark}", calendar.label()));
        if !remark.is_empty() {
            likely.push(number.to_string());
        }
    }
    terminal::print_lines(&lines)?;
    let proposal = if likely.is_empty() {
        NONE.to_owned()
    } else {
        likely.join(", ")
    };
    let question = "Somebody else's calendars, such as a partner's or the holidays, are shown but \
        do not make you busy.\nWhich are somebody else's? Give their numbers, all or none";
    ask(question, &proposal, |answer| {
        let chosen = match answer.to_lowercase().as_str() {
            NONE => Vec::new(),
            "all" => calendars.to_vec(),
            _ => pick_several(answer, calendars)?,
        };
        let mut ids: Vec<_> = chosen.iter().map(|calendar| calendar.id.clone()).collect();
        ids.sort();
        ids.dedup();
        Ok(ids)
    })
}

/// Asks where new entries go, by the numbers that [`ask_whose`] has shown. `current` is the default
/// calendar that the settings have in another account.
fn ask_for_default(
    calendars: &[&Calendar],
    can_be_default: impl Fn(&Calendar) -> bool,
    current: Option<&str>,
) -> Result<Option<String>, Fatal> {
    let candidates = calendars.iter().enumerate();
    let best = candidates
        .filter(|(_, calendar)| can_be_default(calendar))
        .min_by_key(|(_, calendar)| rank_as_default(calendar));
    let Some((index, _)) = best else {
        return Ok(None);
    };
    let question = "Which calendar takes new entries? Give its number";
    let (question, proposal, no_choice) = match current {
        Some(current) => (
            format!("{question}, or {KEEP} {current}"),
            KEEP.to_owned(),
            KEEP,
        ),
        None => (
            format!("{question}, or {NONE}"),
            (index + 1).to_string(),
            NONE,
        ),
    };
    ask(&question, &proposal, |answer| {
        if answer.eq_ignore_ascii_case(no_choice) {
            return Ok(None);
        }
        match pick(answer, calendars)? {
            calendar if can_be_default(calendar) => Ok(Some(calendar.id.clone())),
            _ => Err("That calendar is read-only or somebody else's.".to_owned()),
        }
    })
}

/// A calendar's place among [`USUAL_DEFAULTS`]. All other calendars come after those.
fn rank_as_default(calendar: &Calendar) -> usize {
    let is_its_segment = |usual: &&str| usual.eq_ignore_ascii_case(calendar.segment());
    USUAL_DEFAULTS
        .iter()
        .position(is_its_segment)
        .unwrap_or(USUAL_DEFAULTS.len())
}

/// The calendar that has this number in the list, or is the only one with this name.
fn pick<'a>(answer: &str, calendars: &[&'a Calendar]) -> Result<&'a Calendar, String> {
    let answer = answer.trim().to_lowercase();
    if let Ok(number @ 1..) = answer.parse::<usize>()
        && let Some(calendar) = calendars.get(number - 1)
    {
        return Ok(calendar);
    }
    let mut matching = calendars.to_vec();
    matching.retain(|calendar| calendar.label().to_lowercase() == answer);
    match matching[..] {
        [only] => Ok(only),
        _ => Err(format!("The numbers go from 1 to {}.", calendars.len())),
    }
}

/// The calendars in a list of numbers or names with commas, or of numbers with spaces.
fn pick_several<'a>(answer: &str, calendars: &[&'a Calendar]) -> Result<Vec<&'a Calendar>, String> {
    let has_names = answer.contains(char::is_alphabetic);
    answer
        .split(|letter| letter == ',' || (letter == ' ' && !has_names))
        .filter(|item| !item.trim().is_empty())
        .map(|item| pick(item, calendars))
        .collect()
}

/// Asks until `parse` takes the answer. Its error is shown, and says what to type instead.
fn ask<T>(
    question: &str,
    proposal: &str,
    parse: impl Fn(&str) -> Result<T, String>,
) -> Result<T, Fatal> {
    loop {
        let answer = terminal::ask(&format!("{question} [{proposal}]: "))
            .ok_or_else(|| Fatal::new("There was no answer."))?;
        match parse(if answer.is_empty() { proposal } else { &answer }) {
            Ok(value) => return Ok(value),
            Err(advice) => terminal::warn(&advice),
        }
    }
}
