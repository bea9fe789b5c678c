//! Reading an entry after its write, to learn how the server spells it and whether its notices went out.

use super::writer::{TIME_TO_READ_AGAIN, is_as_written};
use super::{Notice, Write};
use crate::calendar::Entry;
use crate::calendar::zone::Zone;
use crate::dav::object::Etag;
use crate::machine::account::Fetcher;

const NOT_DELIVERED: &str = "The server reports that its notice did not reach everybody: get the entry, and tell \
    those with `delivery: \"failed\"` another way.";
/// Nextcloud's status for a person is that of its e-mail, whatever became of the delivery to their calendar.
const NOT_MAILED: &str = "The server could not send its e-mail to those with `delivery: \"failed\"` in the entry. \
    Those of them who have an account on this server get the change in their calendar anyway. Tell any others another way.";

/// What reading an entry after its write has shown.
#[derive(Default)]
pub struct ReadBack {
    pub etag: Option<Etag>,
    /// What the server made of the entry.
    pub stored: Option<Vec<u8>>,
    /// A note on notices that failed.
    pub note: Option<&'static str>,
}

/// Reads the entry if its ETag is missing, if the history `wants_bytes`, or for news of a notice. The write stands
/// whatever happens here.
pub async fn read_back(
    fetcher: &Fetcher,
    write: &Write,
    etag: Option<Etag>,
    wants_bytes: bool,
) -> ReadBack {
    let is_sent = write.notice == Notice::Sent;
    let Some((place, written)) = write
        .operation
        .result()
        .filter(|_| etag.is_none() || wants_bytes || is_sent)
    else {
        return ReadBack {
            etag,
            ..ReadBack::default()
        };
    };
    let fetcher = fetcher.on(fetcher.port.for_at_most(TIME_TO_READ_AGAIN / 2));
    let Ok(Some(now)) = fetcher.get(place).await else {
        return ReadBack {
            etag,
            ..ReadBack::default()
        };
    };
    let has_failed = is_sent
        && Entry::parse(&now.body, &Zone::Utc).is_ok_and(|entry| entry.has_failed_delivery());
    let reports_mail = fetcher
        .accounts
        .of(&place.calendar)
        .1
        .quirks
        .reports_only_mail;
    // Anything else is already somebody else's version, whose ETag must not pass for ours.
    let is_ours = is_as_written(&now, written, etag.as_ref());
    ReadBack {
        etag: etag.or(Etag::of(&now).filter(|_| is_ours)),
        stored: is_ours.then_some(now.body),
        note: has_failed.then_some(if reports_mail {
            NOT_MAILED
        } else {
            NOT_DELIVERED
        }),
    }
}
