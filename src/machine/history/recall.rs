//! Reading changes back, to list or to undo them.

use super::record::{stem, time_of};
use super::{Action, Direction, History, Link, OtherHalf, Record};
use crate::calendar::clock::Instant;
use crate::calendar::zone::Zone;
use crate::calendar::{Entry, Kind};
use crate::machine::error::{ErrorKind, Result};
use crate::machine::runtime::{FileRequest, FileResult, Port};
use crate::message::message;
use crate::setting::Setting;
use std::collections::BTreeSet;

/// All that one call has written.
pub struct Change {
    pub id: String,
    pub at: Instant,
    pub tool: String,
    pub undoes: Option<Link>,
    /// The steps in the order of their writes. There is at least one.
    pub steps: Vec<ChangeStep>,
    /// Every step that was planned is known to have been written.
    pub is_complete: bool,
}

/// What a change has done to one entry.
pub struct ChangeStep {
    pub kind: Kind,
    pub record: Record,
    /// The entry's bytes from before the step. They are empty for a create.
    pub before: Vec<u8>,
}

/// Reads the change with that id from the disk.
pub async fn recall(port: &Port, id: String) -> Result<Change> {
    let unknown = || {
        ErrorKind::NotFound.error(
            "There is no such change: they are kept 30 days. Give a `change_id` exactly as a \
             write returned it, or as `caldav-mcp history` lists it.",
        )
    };
    let unusable = |reason: String| {
        ErrorKind::Disk.error(format!(
            "Change {id} cannot be undone: {reason}. Make the reverse change by hand."
        ))
    };
    let time_in_id = time_of(&id).ok_or_else(unknown)?;
    let mut steps = Vec::new();
    let mut planned = 1;
    while steps.len() < planned {
        let step = load_step(port, &stem(&id, steps.len())).await;
        let Some(step) = step.map_err(unusable)? else {
            break;
        };
        planned = step.record.steps.unwrap_or(1);
        steps.push(step);
    }
    pair_halves_of_old_splits(&mut steps);
    let first = &steps.first().ok_or_else(unknown)?.record;
    let is_complete = steps.len() == planned && steps.iter().all(|step| step.record.confirmed);
    Ok(Change {
        at: first.made_at(time_in_id),
        tool: first.tool(),
        undoes: first.undoes.clone(),
        id,
        steps,
        is_complete,
    })
}

/// Reads the step whose files have that stem, if there is one. An error says why it cannot be used.
async fn load_step(port: &Port, stem: &str) -> Result<Option<ChangeStep>, String> {
    let Some(json) = load(port, format!("{stem}.json")).await? else {
        return Ok(None);
    };
    let (record, kind) = Record::parse(&json)?;
    let before = match record.action {
        Action::Create => None,
        _ => load(port, format!("{stem}.ics")).await?,
    };
    record.check_before(before.as_deref())?;
    Ok(Some(ChangeStep {
        kind,
        record,
        before: before.unwrap_or_default(),
    }))
}

async fn load(port: &Port, name: String) -> Result<Option<Vec<u8>>, String> {
    match port.file(FileRequest::Load { name }).await {
        FileResult::Content(bytes) => Ok(Some(bytes)),
        FileResult::Failed(reason) => Err(format!("its file cannot be read ({reason})")),
        _ => Ok(None),
    }
}

/// Names the other half in the steps of a split that 0.2.0 has recorded, which did not.
fn pair_halves_of_old_splits(steps: &mut [ChangeStep]) {
    for new in 0..steps.len() {
        let Some(old) = unpaired_origin_of(&steps[new].record, steps) else {
            continue;
        };
        steps[new].record.other_half = Some(OtherHalf {
            name: steps[old].record.name.clone(),
            bytes: steps[old].before.clone(),
            direction: Direction::Takes,
        });
        steps[old].record.other_half = Some(OtherHalf {
            name: steps[new].record.name.clone(),
            bytes: steps[new].record.after.clone(),
            direction: Direction::Gives,
        });
    }
}

/// Finds the step that cut the old series, if the record is that of a new half which does not name
/// it. A new half is known by the link to its old series.
fn unpaired_origin_of(record: &Record, steps: &[ChangeStep]) -> Option<usize> {
    let is_a_plain_create = record.action == Action::Create && record.undoes.is_none();
    if !is_a_plain_create || record.other_half.is_some() || record.in_bulk {
        return None;
    }
    let read = |bytes: &[u8]| Entry::parse(bytes, &Zone::Utc).ok();
    let origin = read(&record.after)?.main_details().siblings().last()?;
    steps.iter().position(|step| {
        read(&step.before).is_some_and(|old| old.main_details().uid().as_ref() == Some(&origin))
    })
}

/// A change, as [`Recent`] gives it.
pub struct RecentChange {
    pub change: Change,
    /// Whether a later change, which is complete and still stands, has reversed it.
    pub is_undone: bool,
}

/// Walks through the changes on disk, newest first.
pub struct Recent {
    port: Port,
    /// The ids that are still to come, oldest first.
    ids: Vec<String>,
    /// The ids that the changes so far have undone.
    undone: BTreeSet<String>,
    /// How many changes could not be read so far.
    pub damaged: usize,
}

impl Recent {
    /// Lists the changes on disk, without those that `history` is removing.
    pub async fn open(port: &Port, history: Option<&History>) -> Result<Self> {
        let names = match port.file(FileRequest::List).await {
            FileResult::Names(names) => names,
            FileResult::Failed(reason) => {
                return Err(ErrorKind::Disk.error(message![
                    Setting::HistoryDir,
                    format!(" cannot be read ({reason}). Check its permissions.")
                ]));
            }
            _ => Vec::new(),
        };
        let ids = names
            .iter()
            .filter_map(|name| name.strip_suffix(".json"))
            .filter(|id| time_of(id).is_some());
        let ids = ids.filter(|id| history.is_none_or(|history| !history.expiry.has_expired(id)));
        Ok(Self {
            port: port.clone(),
            ids: ids.map(str::to_owned).collect(),
            undone: BTreeSet::new(),
            damaged: 0,
        })
    }

    /// The next older change that can be read.
    pub async fn next(&mut self) -> Option<RecentChange> {
        loop {
            let Ok(change) = recall(&self.port, self.ids.pop()?).await else {
                self.damaged += 1;
                continue;
            };
            let is_undone = self.undone.contains(&change.id);
            if let Some(link) = &change.undoes
                && change.is_complete
                && !is_undone
            {
                self.undone.insert(link.id.clone());
            }
            return Some(RecentChange { change, is_undone });
        }
    }
}
