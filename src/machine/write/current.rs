//! An entry as it must have been read before it can be written.

use crate::calendar::zone::Zone;
use crate::calendar::{Entry, Kind};
use crate::dav::Response;
use crate::dav::object::Etag;
use crate::dav::registry::{Calendar, Place};
use crate::machine::account::Fetcher;
use crate::machine::error::{ErrorKind, Result, fail};
use crate::setting::{Setting, SettingName};
use std::rc::Rc;

/// An entry as the server has just given it, whole and with a usable ETag, or as a plan's earlier
/// step leaves it.
///
/// Only such an entry can be replaced, moved or deleted, so no write is unconditional or stale.
#[derive(Clone)]
pub struct Current {
    place: Place,
    etag: Etag,
    response: Rc<Response>,
    /// The bytes that the plan's earlier steps give the entry, if there are such steps.
    amended: Option<Rc<[u8]>>,
}

impl Current {
    /// Reads the entry at that place from the server.
    pub async fn read(
        fetcher: &Fetcher,
        place: &Place,
        kind: Kind,
        viewer: &Zone,
    ) -> Result<(Entry, Self)> {
        let (entry, response) = fetcher.entry(place, kind, viewer).await?;
        Ok((entry, Self::of(fetcher, place, response).await?))
    }

    /// The entry in the reply to a GET that was just made.
    pub(super) async fn of(fetcher: &Fetcher, place: &Place, response: Response) -> Result<Self> {
        let Some(etag) = fetcher.strong_etag(place, &response).await? else {
            return Err(ErrorKind::Dav.error(
                "The server gives this entry no strong ETag, so a write could overwrite somebody \
                 else's change unnoticed. A proxy that compresses replies is the usual cause: \
                 turn that off for CalDAV.",
            ));
        };
        Ok(Self {
            place: place.clone(),
            etag,
            response: Rc::new(response),
            amended: None,
        })
    }

    /// The entry as an earlier change of the same plan will leave it. The write of a later change
    /// must be joined with that of the earlier one, or it would be a conflict.
    #[must_use]
    pub fn amended(&self, bytes: &[u8]) -> Self {
        Self {
            amended: Some(bytes.into()),
            ..self.clone()
        }
    }

    pub fn place(&self) -> &Place {
        &self.place
    }

    pub fn etag(&self) -> &Etag {
        &self.etag
    }

    /// The entry with the plan's earlier changes.
    pub fn bytes(&self) -> &[u8] {
        self.amended.as_deref().unwrap_or(self.stored_bytes())
    }

    /// The entry as the server has it, without the plan's earlier changes.
    pub fn stored_bytes(&self) -> &[u8] {
        &self.response.body
    }

    /// The ETag header as the server sent it. Unlike [`Self::etag`], it may be weak or missing.
    pub fn etag_header(&self) -> Option<&str> {
        self.response.header("etag")
    }
}

/// Refuses a calendar that the user cannot write to.
pub fn require_writable(calendar: &Calendar) -> Result<()> {
    if !calendar.facts.is_read_only {
        return Ok(());
    }
    if calendar.facts.is_feed {
        return fail(format!(
            "The calendar {} is a feed, which is a published copy and can only be read. The user \
             can change its entries in the app that publishes it. For a new entry, choose another \
             calendar.",
            calendar.id()
        ));
    }
    let mut cause = "by its server".to_owned();
    // Only an account of the settings file can be read-only while there are tools that write.
    if !calendar.account().is_unnamed() {
        let setting = SettingName::in_account(calendar.account(), Setting::ReadOnly);
        cause += &format!(" or by {setting}");
    }
    fail(format!(
        "The calendar {} is read-only for this account, {cause}. Choose another, or get write \
         access.",
        calendar.id()
    ))
}
