//! The discovery of a feed, which needs no request.
//!
//! So a feed that is down never keeps a name from being resolved, nor an entry from being created.

use crate::calendar::Kind;
use crate::calendar::details::OwnAddresses;
use crate::dav::feed;
use crate::dav::properties::CalendarFacts;
use crate::dav::quirks::ServerQuirks;
use crate::dav::registry::Allowed;
use crate::machine::account::{Account, Discovery};
use crate::machine::error::{Result, ToolError};
use crate::text::Untrusted;
use std::cell::OnceCell;
use std::collections::BTreeMap;

/// Gives the one calendar of an account that is a feed.
pub fn discover(account: &Account) -> Result<Discovery> {
    let name = account.id().name().ok_or_else(ToolError::bug)?;
    let url = feed::calendar_url(name).ok_or_else(ToolError::bug)?;
    let calendar = (url.clone(), calendar_facts(name));
    let own = OwnAddresses::new(account.config.user_emails());
    Ok(Discovery {
        url,
        principal: None,
        homes: Vec::new(),
        known_as: own.clone(),
        own,
        allowed: Allowed::new(account.id(), vec![calendar], &[])?,
        quirks: ServerQuirks::default(),
        classes: Vec::new(),
        gaps: Vec::new(),
        url_was_not_found: false,
        // There is no server to ask about an owner.
        ownerships: OnceCell::from(BTreeMap::new()),
    })
}

/// What is known of a feed's calendar without fetching it.
///
/// It is called what the user has called the feed. If its publisher could name it, they could make
/// the name of another calendar ambiguous.
fn calendar_facts(name: &str) -> CalendarFacts {
    CalendarFacts {
        name: Some(Untrusted::new(name)),
        description: None,
        color: None,
        components: Kind::ALL.map(Kind::component).into(),
        is_read_only: true,
        is_subscribed: false,
        is_feed: true,
        is_transparent: false,
        grants_only_free_busy: false,
        delegator: None,
    }
}
