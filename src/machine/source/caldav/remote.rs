//! One calendar on its server, and the single requests that a refresh is made of.

use crate::dav::members::Members;
use crate::dav::registry::Calendar;
use crate::dav::status::{self, ChangeHint};
use crate::dav::sync_strategy::{Listing, SyncStrategy};
use crate::dav::{DavError, Request, report};
use crate::machine::account::Fetcher;
use crate::machine::cache::Etags;
use std::time::Duration;

/// How long a calendar may take to answer the smallest request, and still count as alive.
const TIME_FOR_A_SIGN_OF_LIFE: Duration = Duration::from_secs(2);

/// The outcome of asking a server for something.
pub type Fetched<T> = Result<T, DavError>;

/// Turns a refusal into `None`, so that another way can be tried. Other failures stay errors.
pub fn unless_refused<T>(outcome: Fetched<T>) -> Fetched<Option<T>> {
    match outcome {
        Err(error) if error.allows_fallback() => Ok(None),
        outcome => outcome.map(Some),
    }
}

/// A calendar as its server has it.
#[derive(Clone, Copy)]
pub struct RemoteCalendar<'a> {
    pub fetcher: &'a Fetcher,
    pub calendar: &'a Calendar,
    pub strategy: SyncStrategy,
}

/// The server's own account of which entries a calendar has.
pub struct EtagList {
    pub etags: Etags,
    /// The calendar's sync token from before the list, if that came with it.
    pub token: Option<ChangeHint>,
    pub has_strays: bool,
}

impl<'a> RemoteCalendar<'a> {
    pub fn new(fetcher: &'a Fetcher, calendar: &'a Calendar) -> Self {
        let strategy = if calendar.facts.is_subscribed {
            SyncStrategy::SUBSCRIPTION
        } else {
            fetcher.accounts.of(calendar).1.quirks.sync
        };
        Self {
            fetcher,
            calendar,
            strategy,
        }
    }

    /// Sends a request whose reply lists entries.
    pub async fn members(self, request: Request) -> Fetched<Members> {
        let response = self.fetcher.read_in(self.calendar, request).await?;
        Members::read(self.calendar, &response)
    }

    /// Lists the ETags of all entries. It fails with [`DavError::CutShort`] on a partial list.
    pub async fn list(self) -> Fetched<EtagList> {
        let listing = self.strategy.listing.unwrap_or(Listing::Propfind);
        let members = self.members(report::list(self.calendar, listing)).await?;
        if members.is_truncated {
            return Err(DavError::CutShort);
        }
        let present = members.present.into_iter();
        Ok(EtagList {
            etags: present.map(|member| (member.name, member.etag)).collect(),
            token: members.token,
            has_strays: members.has_strays,
        })
    }

    /// Asks for the calendar's hint. It gives `None` if the server has none to give.
    pub async fn hint(self) -> Fetched<Option<ChangeHint>> {
        let Some(kind) = self.strategy.hint else {
            return Ok(None);
        };
        let request = status::ask_hint(self.calendar, kind);
        let response = self.fetcher.read_in(self.calendar, request).await;
        let now = self.fetcher.port.now().instant();
        let hint = response.and_then(|response| status::read_hint(&response, kind, now));
        Ok(unless_refused(hint)?.flatten())
    }

    /// Whether the calendar answers a small request quickly. After a timeout, that tells a large
    /// calendar from a server that hangs.
    pub async fn is_alive(self) -> bool {
        let port = self.fetcher.port.for_at_most(TIME_FOR_A_SIGN_OF_LIFE);
        let (fetcher, request) = (self.fetcher.on(port), status::ask_type(self.calendar));
        fetcher.read_in(self.calendar, request).await.is_ok()
    }
}
