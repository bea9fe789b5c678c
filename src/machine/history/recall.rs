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

pub struct Change {
    pub id: String,
    pub at: Instant,
    pub tool: String,
    pub undoes: Option<Link>,
    /// In the order of their writes. There is at least one.
    pub steps: Vec<ChangeStep>,
    /// Every step that was planned is known to have been written.
    pub is_complete: bool,
}

pub struct ChangeStep {
    pub kind: Kind,
    pub record: Record,
    /// Empty for a create.
    pub before: Vec<u8>,
}

pub async fn recall(port: &Port, id: String) -> Result<Change> {
    let unknown = || {
        ErrorKind::NotFound
            .error("There is no such change: they are kept 30 days. Give a `change_id` exactly as a write returned it, or as `caldav-mcp history` lists it.")
    };
    let unusable = |reason: &str| {
        ErrorKind::Disk.error(format!(
            "Change {id} cannot be undone: {reason}. Make the reverse change by hand."
        ))
    };
    let (at, mut steps, mut planned) = (time_of(&id).ok_or_else(unknown)?, Vec::new(), 1);
    while steps.len() < planned {
        let name = |extension| format!("{}.{extension}", stem(&id, steps.len()));
        let load = async |extension| match port
            .file(FileRequest::Load {
                name: name(extension),
            })
            .await
        {
            FileResult::Content(bytes) => Ok(Some(bytes)),
            FileResult::Failed(reason) => {
                Err(unusable(&format!("its file cannot be read ({reason})")))
            }
            _ => Ok(None),
        };
        let Some(json) = load("json").await? else {
            break;
        };
        let (record, kind) = Record::parse(&json).map_err(unusable)?;
        let before = if record.action == Action::Create {
            None
        } else {
            load("ics").await?
        };
        record.check_before(before.as_deref()).map_err(unusable)?;
        planned = record.steps.unwrap_or(1);
        steps.push(ChangeStep {
            kind,
            record,
            before: before.unwrap_or_default(),
        });
    }
    pair_halves_of_old_splits(&mut steps);
    let first = &steps.first().ok_or_else(unknown)?.record;
    let is_complete = steps.len() == planned && steps.iter().all(|step| step.record.confirmed);
    Ok(Change {
        at: first.made_at(at),
        tool: first.tool(),
        undoes: first.undoes.clone(),
        id,
        steps,
        is_complete,
    })
}

/// Records of 0.2.0 do not name the other half of a split. A new half is known by the link to its old series.
fn pair_halves_of_old_splits(steps: &mut [ChangeStep]) {
    let read = |bytes: &[u8]| Entry::parse(bytes, &Zone::Utc).ok();
    for new in 0..steps.len() {
        let record = &steps[new].record;
        let is_unpaired = record.action == Action::Create
            && record.undoes.is_none()
            && record.other_half.is_none();
        let Some(half) = is_unpaired.then(|| read(&record.after)).flatten() else {
            continue;
        };
        let Some(origin) = half.main_details().siblings().last() else {
            continue;
        };
        let is_origin = |step: &ChangeStep| {
            read(&step.before).is_some_and(|old| old.main_details().uid().as_ref() == Some(&origin))
        };
        let Some(old) = steps.iter().position(is_origin) else {
            continue;
        };
        let (new_name, bytes) = (record.name.clone(), record.after.clone());
        steps[new].record.other_half = Some(OtherHalf {
            name: steps[old].record.name.clone(),
            bytes: steps[old].before.clone(),
            direction: Direction::Takes,
        });
        steps[old].record.other_half = Some(OtherHalf {
            name: new_name,
            bytes,
            direction: Direction::Gives,
        });
    }
}

/// Walks through the changes on disk, newest first.
pub struct Recent {
    port: Port,
    ids: Vec<String>,
    undone: BTreeSet<String>,
    /// How many could not be read so far.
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

    /// With whether it has been undone.
    pub async fn next(&mut self) -> Option<(Change, bool)> {
        loop {
            let Ok(change) = recall(&self.port, self.ids.pop()?).await else {
                self.damaged += 1;
                continue;
            };
            let is_undone = self.undone.contains(&change.id);
            let reversed = change
                .undoes
                .as_ref()
                .filter(|_| change.is_complete && !is_undone);
            self.undone.extend(reversed.map(|link| link.id.clone()));
            return Some((change, is_undone));
        }
    }
}
