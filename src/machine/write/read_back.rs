//! Reading an entry after its write, to learn how the server spells it and whether its notices went
//! out.

use super::exchange::quirks_at;
use super::writer::{TIME_TO_READ_AGAIN, is_as_written};
use super::{Notice, Write};
use crate::calendar::Entry;
use crate::calendar::zone::Zone;
use crate::dav::object::Etag;
use crate::machine::account::Fetcher;

const NOT_DELIVERED: &str = "The server reports that its notice did not reach everybody: get the \
    entry, and tell those with `delivery: \"failed\"` another way.";
/// This note is for Nextcloud, whose status for a person is that of its e-mail, whatever became of
/// the delivery to their calendar.
const NOT_MAILED: &str = "The server could not send its e-mail to those with `delivery: \
    \"failed\"` in the entry. Those of them who have an account on this server get the change in \
    their calendar anyway. Tell any others another way.";

/// What the caller wants to know of the entry that was written.
#[derive(Clone, Copy, PartialEq)]
pub enum Wanted {
    Etag,
    /// The history needs the bytes too, to recognise the entry later.
    EtagAndBytes,
}

/// What reading an entry after its write has shown.
#[derive(Default)]
pub struct ReadBack {
    pub etag: Option<Etag>,
    /// The entry as the server spells it.
    pub stored: Option<Vec<u8>>,
    /// A note on notices that failed.
    pub note: Option<&'static str>,
}

/// Reads the entry if the write's reply did not give all that is wanted, or if notices were to go
/// out. The write stands whatever happens here.
pub async fn read_back(
    fetcher: &Fetcher,
    write: &Write,
    etag: Option<Etag>,
    wanted: Wanted,
) -> ReadBack {
    let unread = ReadBack {
        etag: etag.clone(),
        ..ReadBack::default()
    };
    let is_sent = write.notice == Notice::Sent;
    let Some((place, written)) = write.operation.result() else {
        return unread;
    };
    if etag.is_some() && wanted == Wanted::Etag && !is_sent {
        return unread;
    }
    let fetcher = fetcher.on(fetcher.port.for_at_most(TIME_TO_READ_AGAIN / 2));
    let Ok(Some(found)) = fetcher.get(place).await else {
        return unread;
    };
    let has_failed = is_sent
        && Entry::parse(&found.body, &Zone::Utc).is_ok_and(|entry| entry.has_failed_delivery());
    let note = if !has_failed {
        None
    } else if quirks_at(&fetcher, place).reports_only_mail {
        Some(NOT_MAILED)
    } else {
        Some(NOT_DELIVERED)
    };
    if !is_as_written(&found, written, etag.as_ref()) {
        // This is already somebody else's version, whose ETag must not pass for ours.
        return ReadBack { note, ..unread };
    }
    ReadBack {
        etag: etag.or(Etag::of(&found)),
        stored: Some(found.body),
        note,
    }
}
