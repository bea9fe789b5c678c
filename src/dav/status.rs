//! Asking a calendar about itself: whether it is still one, and whether it has changed.

use super::http::read_date;
use super::multistatus::{self, RESOURCE_TYPE, Row, SYNC_TOKEN};
use super::registry::Calendar;
use super::sync_strategy::HintKind;
use super::xml::Namespace;
use super::{DavError, Request, Response};
use crate::calendar::clock::Instant;

/// How far a calendar's last change must lie before the reply for its time to be a hint. That time
/// is in whole seconds, so a second change within the same one would not show.
const SECONDS_TO_SETTLE: i64 = 3;

/// When a calendar was put into Nextcloud's trash bin. Unless this is asked for too, Nextcloud gives
/// the type of such a calendar as that of a live one.
const DELETED_AT: &str = r#"<n:deleted-at xmlns:n="http://nextcloud.com/ns"/>"#;

/// A value that every write through the server changes.
///
/// It is only a hint, because a restore from a backup or a copied file may leave it as it was.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum ChangeHint {
    SyncToken(String),
    /// The time of the last change, in seconds since 1970.
    LastModified(i64),
}

/// Asks only what the calendar is, which is the smallest request that it can answer.
pub fn ask_type(calendar: &Calendar) -> Request {
    ask(calendar, "")
}

/// Asks what the calendar is, and for that kind of hint.
pub fn ask_hint(calendar: &Calendar, kind: HintKind) -> Request {
    match kind {
        HintKind::SyncToken => ask(calendar, "<d:sync-token/>"),
        HintKind::LastModified => ask(calendar, "<d:getlastmodified/>"),
    }
}

fn ask(calendar: &Calendar, property: &str) -> Request {
    let properties = format!("<d:resourcetype/>{DELETED_AT}{property}");
    calendar.prepare(multistatus::propfind(calendar.url(), 0, &properties))
}

/// Reads the reply to [`ask_type`], and fails unless the calendar is still there.
pub fn read_type(response: &Response) -> Result<(), DavError> {
    own_row(response).map(drop)
}

/// Reads the reply to [`ask_hint`]. It gives `None` if the server has no hint that can be trusted.
pub fn read_hint(
    response: &Response,
    kind: HintKind,
    now: Instant,
) -> Result<Option<ChangeHint>, DavError> {
    let row = own_row(response)?;
    Ok(row.and_then(|row| match kind {
        HintKind::SyncToken => sync_token(&row),
        HintKind::LastModified => {
            let changed = read_date(row.text((Namespace::Dav, "getlastmodified"))?)?;
            // The reply's date may be that of a proxy whose clock is ahead, so ours must agree.
            let is_settled = response.date()?.min(now.0) - changed >= SECONDS_TO_SETTLE;
            is_settled.then_some(ChangeHint::LastModified(changed))
        }
    }))
}

/// The sync token in a calendar's own row.
pub(super) fn sync_token(row: &Row) -> Option<ChangeHint> {
    Some(ChangeHint::SyncToken(row.text(SYNC_TOKEN)?.to_owned()))
}

/// Whether a calendar's own row says that it is something else now. Nextcloud goes on serving a
/// calendar that is in its trash bin, and even takes writes to it, but under another type.
pub(super) fn is_no_calendar(row: &Row) -> bool {
    row.found.child(RESOURCE_TYPE).is_some() && row.calendar().is_none()
}

fn own_row(response: &Response) -> Result<Option<Row>, DavError> {
    let mut first = None;
    multistatus::read(response, |row| _ = first.get_or_insert(row))?;
    match first {
        Some(row) if is_no_calendar(&row) => Err(DavError::CalendarGone),
        row => Ok(row),
    }
}
