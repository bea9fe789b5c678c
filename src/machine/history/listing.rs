//! Puts the history into sentences, for `caldav-mcp history` and `caldav-mcp undo`.

use super::difference::{self, quoted};
use super::record::{change_of, read_stem};
use super::{Action, Record};
use crate::calendar::clock::{Instant, When};
use crate::calendar::details::TextField;
use crate::calendar::zone::Zone;
use crate::calendar::{Entry, Kind};
use crate::config::Config;
use crate::text::Untrusted;
use std::collections::BTreeMap;

/// One write of a change, put into words that can be printed.
pub struct StepInWords {
    pub change_id: String,
    /// What the write did, or why its files cannot be read.
    pub description: Result<Description, &'static str>,
}

/// What is known about one write.
pub struct Description {
    /// The time of the change, in the user's zone.
    pub made_at: String,
    /// One line with the sentences that say what was done.
    pub sentences: String,
    /// The id of the change that it reversed, if it is an undo.
    pub undoes: Option<String>,
}

/// Groups the names of a history directory's files by the id of their change. The ids sort by
/// time, and files that are not ours are left out.
pub fn files_by_change(names: &[String]) -> BTreeMap<&str, Vec<&str>> {
    let mut changes: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for name in names {
        if let Some((id, _)) = change_of(name) {
            changes.entry(id).or_default().push(name.as_str());
        }
    }
    changes
}

/// Keeps only the first few steps among the files of a change that has very many, as an import may.
/// Returns how many steps that has left out, if any.
pub fn shorten_change(files: &mut Vec<&str>) -> Option<usize> {
    /// A change with more steps is shortened.
    const MAX_STEPS_SHOWN: usize = 100;
    const STEPS_KEPT: usize = 10;
    let steps = files.iter().filter(|name| name.ends_with(".json")).count();
    if steps <= MAX_STEPS_SHOWN {
        return None;
    }
    files.retain(|name| {
        let step = name.rsplit_once('.').and_then(|(stem, _)| read_stem(stem));
        step.is_some_and(|(_, number, _)| number < STEPS_KEPT)
    });
    Some(steps - STEPS_KEPT)
}

/// Describes each write among these files of a history directory, oldest first.
pub fn describe_history(files: &BTreeMap<&str, Vec<u8>>, config: &Config) -> Vec<StepInWords> {
    let zone = config.viewer();
    let mut steps = BTreeMap::new();
    for (name, record) in files {
        if let Some(stem) = name.strip_suffix(".json")
            && let Some((id, number, time_in_id)) = read_stem(stem)
        {
            let before = files.get(format!("{stem}.ics").as_str());
            let step = StepInWords {
                change_id: id.to_owned(),
                description: describe(record, before.map(Vec::as_slice), time_in_id, &zone),
            };
            steps.insert((id, number), step);
        }
    }
    steps.into_values().collect()
}

/// Describes a write from its record, and from the entry's earlier version if it had one.
fn describe(
    record: &[u8],
    before: Option<&[u8]>,
    time_in_id: Instant,
    zone: &Zone,
) -> Result<Description, &'static str> {
    let (record, kind) = Record::parse(record)?;
    record.check_before(before)?;
    let old = before.and_then(|bytes| Entry::parse(bytes, zone).ok());
    let new = Entry::parse(&record.after, zone).ok();
    let entry = name_entry(kind, old.as_ref().or(new.as_ref()), zone);
    let calendar = name_calendar(&record.calendar, record.calendar_name.as_deref());
    let mut sentences = match record.action {
        Action::Create => format!("Created {entry} in {calendar}."),
        Action::Delete => format!("Deleted {entry} from {calendar}."),
        Action::Move => {
            let id = record.destination.as_deref().unwrap_or_default();
            let destination = name_calendar(id, record.destination_name.as_deref());
            format!("Moved {entry} from {calendar} to {destination}.")
        }
        Action::Edit => {
            let versions = old.as_ref().zip(new.as_ref());
            match versions.and_then(|(old, new)| difference::describe(old, new, zone)) {
                Some(difference) => format!("Changed {entry} in {calendar}: {difference}."),
                None => format!("Changed {entry} in {calendar}."),
            }
        }
    };
    if !record.confirmed {
        sentences += " The server has not confirmed that.";
    }
    Ok(Description {
        made_at: zone.readable(When::At(record.made_at(time_in_id))),
        sentences: one_line(sentences),
        undoes: record.undoes.map(|link| one_line(link.id)),
    })
}

fn one_line(text: String) -> String {
    Untrusted::new(text).scrubbed().replace('\n', " ")
}

/// Names an entry, as in `the event "Lunch" (Mon 2027-01-04 12:00)`.
fn name_entry(kind: Kind, entry: Option<&Entry>, zone: &Zone) -> String {
    let mut name = format!("the {}", kind.noun());
    let Some(entry) = entry else {
        return name;
    };
    if let Some(title) = entry.main_details().text(TextField::Summary) {
        name += &format!(" {}", quoted(&title));
    }
    if let Some(time) = entry.schedule.whole().anchor() {
        let series = if entry.schedule.recurs() {
            "repeating from "
        } else {
            ""
        };
        name += &format!(" ({series}{})", zone.readable(time));
    }
    name
}

/// Names a calendar by its account and its last path segment, as in `work:team`. Many apps put a
/// random text into the path, so the name that they show comes first where it differs.
fn name_calendar(id: &str, shown_name: Option<&str>) -> String {
    let account = id.split('/').next().unwrap_or_default();
    let segment = id
        .trim_end_matches('/')
        .rsplit('/')
        .next()
        .unwrap_or_default();
    let segment = percent_encoding::percent_decode_str(segment).decode_utf8_lossy();
    let short = if segment.is_empty() || segment == account {
        id.to_owned()
    } else {
        format!("{account}{segment}")
    };
    match shown_name.map(Untrusted::new) {
        Some(name) if !name.is_empty() && !name.same_words_as(&segment) => {
            format!("{} ({short})", quoted(&name))
        }
        _ => short,
    }
}
