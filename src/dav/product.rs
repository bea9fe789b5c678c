//! What we know about particular servers. One that is not here is read in the way that is right everywhere.

use super::Response;
use super::multistatus::Row;
use super::xml::{Element, Namespace};
use url::Url;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Product {
    /// It answers a time range from an index, and what that misses is known. The others are fetched whole.
    pub has_index: bool,
    /// Its index knows only the first of several overrides that have no master.
    pub loses_lone_overrides: bool,
    /// Whatever name a MOVE asks for, it stores the entry as `UID.ics`.
    pub moves_to_uid: bool,
    /// Nothing tells reliably what changed: its sync token is a time in whole seconds, and its ETags recur.
    /// So each read asks for its window and its series again.
    pub hides_changes: bool,
    /// What it does with an attendee's reply to one occurrence, if that is wrong.
    pub occurrence_reply_warning: Option<&'static str>,
    /// It reads every entry to answer a sync or a range, but gives the time of a calendar's last change from its files alone.
    pub dates_its_calendars: bool,
    /// It serves only this many days back and ahead.
    pub sliding_window: Option<(i64, i64)>,
}

impl Product {
    /// From any replies of discovery, and the root and rows of a multistatus.
    pub fn recognise(url: &Url, replies: &[&Response], multistatus: &Element, rows: &[Row]) -> Self {
        let has = |name| replies.iter().any(|reply| reply.header(name).is_some());
        let is_served_by =
            |name| replies.iter().any(|reply| reply.header("server").is_some_and(|server| server.starts_with(name)));
        let declares = |namespace| multistatus.attributes.iter().any(|(_, value)| value == namespace);
        let indexed = Self { has_index: true, ..Self::default() };
        if is_hosted_at(url, "mailbox.org") {
            Self { sliding_window: Some((30, 365)), ..Self::default() }
        } else if rows.iter().any(|row| row.text((Namespace::Radicale, "version")).is_some()) {
            Self { dates_its_calendars: true, ..Self::default() }
        } else if has("x-sabre-version") || declares("http://sabredav.org/ns") {
            Self { loses_lone_overrides: true, ..indexed }
        } else if is_served_by("Cyrus") {
            Self {
                occurrence_reply_warning: Some(
                    "this server (Cyrus) may not show a reply to one occurrence in the organiser's calendar",
                ),
                ..indexed
            }
        } else if has("x-davical-version") {
            Self {
                occurrence_reply_warning: Some(
                    "this server (DAViCal) shows the organiser a reply to one occurrence as a reply to the whole series",
                ),
                ..indexed
            }
        } else if is_served_by("SOPE") || is_served_by("SOGo") {
            Self { moves_to_uid: true, hides_changes: true, ..indexed }
        } else {
            Self::default()
        }
    }
}

/// Google's CalDAV takes only OAuth.
pub fn is_google(url: &Url) -> bool {
    ["google.com", "googleusercontent.com", "googleapis.com"].into_iter().any(|domain| is_hosted_at(url, domain))
}

fn is_hosted_at(url: &Url, domain: &str) -> bool {
    url.domain().and_then(|host| host.strip_suffix(domain)).is_some_and(|rest| rest.is_empty() || rest.ends_with('.'))
}
