//! The history as `caldav-mcp history` prints it.

use super::record::read_stem;
use super::{Action, Record};
use crate::calendar::Entry;
use crate::calendar::clock::{Instant, When};
use crate::calendar::details::TextField;
use crate::calendar::zone::Zone;
use crate::config::Config;
use crate::text::Untrusted;
use std::collections::BTreeMap;

/// One printable line for each write among the files of a history directory, oldest first.
pub fn describe_history(files: &[(String, Vec<u8>)], config: &Config) -> Vec<String> {
    let zone = Zone::named(&config.timezone).unwrap_or(Zone::Utc);
    let files: BTreeMap<_, _> = files
        .iter()
        .map(|(name, bytes)| (name.as_str(), bytes.as_slice()))
        .collect();
    let describe = |stem: &str, id: &str, at: Instant, bytes: &[u8]| {
        let (record, kind) = Record::parse(bytes)?;
        let before = files.get(format!("{stem}.ics").as_str()).copied();
        record.check_before(before)?;
        let verb = match record.action {
            Action::Create => "created",
            Action::Edit => "edited",
            Action::Delete => "deleted",
            Action::Move => "moved",
        };
        let title = Entry::parse(before.unwrap_or(&record.after), &zone)
            .ok()
            .and_then(|entry| {
                let details = entry.main_details();
                Some(format!(
                    " \"{}\"",
                    details.text(TextField::Summary)?.shown(60).text
                ))
            });
        let mut line = format!(
            "{id}  {}  {verb} {}{} in {}",
            zone.readable(When::At(record.made_at(at))),
            kind.noun(),
            title.unwrap_or_default(),
            record.calendar
        );
        line.extend(record.destination.map(|to| format!(" to {to}")));
        line.extend(record.undoes.map(|link| format!(" (undoes {})", link.id)));
        line.extend((!record.confirmed).then_some(" (not confirmed by the server)"));
        Ok::<_, &str>(line)
    };
    let steps = files.iter().filter_map(|(name, bytes)| {
        let stem = name.strip_suffix(".json")?;
        Some((read_stem(stem)?, (stem, bytes)))
    });
    let lines =
        steps
            .collect::<BTreeMap<_, _>>()
            .into_iter()
            .map(|((id, _, at), (stem, bytes))| {
                describe(stem, id, at, bytes)
                    .unwrap_or_else(|reason| format!("{id}  skipped: {reason}"))
            });
    lines
        .map(|line| Untrusted::new(line).scrubbed().replace('\n', " "))
        .collect()
}
