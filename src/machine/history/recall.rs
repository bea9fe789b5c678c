//! Reading a change back, to undo it.

use super::record::time_of;
use super::{Action, Record};
use crate::calendar::Kind;
use crate::calendar::clock::Instant;
use crate::machine::error::{ErrorKind, Result};
use crate::machine::runtime::{FileRequest, FileResult, Port};

pub struct Change {
    pub id: String,
    pub at: Instant,
    pub kind: Kind,
    pub record: Record,
    /// Empty for a create.
    pub before: Vec<u8>,
}

/// `account` is the identity of the one that the change must have been made in.
pub async fn recall(port: &Port, account: &str, id: String) -> Result<Change> {
    let unknown = || {
        ErrorKind::NotFound
            .error("There is no such change: they are kept 30 days. Give a `change_id` exactly as a write returned it.")
    };
    let unusable = |reason: &str| {
        ErrorKind::Disk.error(format!("Change {id} cannot be undone: {reason}. Make the reverse change by hand."))
    };
    let at = time_of(&id).ok_or_else(unknown)?;
    let load = async |extension| match port.file(FileRequest::Load { name: format!("{id}.{extension}") }).await {
        FileResult::Content(bytes) => Ok(Some(bytes)),
        FileResult::Failed(reason) => Err(unusable(&format!("its file cannot be read ({reason})"))),
        _ => Ok(None),
    };
    let (record, kind) = Record::parse(&load("json").await?.ok_or_else(unknown)?).map_err(unusable)?;
    if record.account != account {
        return Err(unusable("it was made in another account"));
    }
    let before = if record.action == Action::Create { None } else { load("ics").await? };
    record.check_before(before.as_deref()).map_err(unusable)?;
    Ok(Change { id, at, kind, record, before: before.unwrap_or_default() })
}
