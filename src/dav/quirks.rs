//! What we know about particular servers. One that is not here is treated in the way that is right
//! everywhere.

use super::Response;
use super::multistatus::Row;
use super::sync_strategy::SyncStrategy;
use super::xml::{Element, Namespace};
use crate::text::is_within;
use url::Url;

/// The path at which a server says where its CalDAV is (RFC 6764 §5).
pub const WELL_KNOWN: &str = "/.well-known/caldav";
/// Where Baikal, Nextcloud and SOGo serve CalDAV, under the folder of their web pages.
pub const USUAL_PATHS: [&str; 3] = ["dav.php/", "remote.php/dav/", "SOGo/dav/"];

/// How one kind of server departs from the standards, or from what one would expect. In the
/// comments on the fields, "it" is the server.
///
/// To schedule is to pass a change to a meeting on to the other people in it (RFC 6638).
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct ServerQuirks {
    /// The cheapest way to read its calendars and to keep them fresh.
    pub sync: SyncStrategy,
    /// Whatever name a MOVE asks for, it stores the entry as `UID.ics`.
    pub moves_to_uid: bool,
    /// It serves only the entries within this many days back and this many ahead.
    pub sliding_window: Option<(i64, i64)>,
    /// It takes the last STATUS line in a meeting for that of the whole meeting, even if that line
    /// belongs to one occurrence.
    pub goes_by_last_status: bool,
    /// It sends no notices about tasks.
    pub schedules_only_events: bool,
    /// When an attendee deletes a series, it declines that but sends an empty answer for each
    /// override.
    pub blanks_answers_on_delete: bool,
    /// It sends nothing for a write that asks it not to.
    pub stays_quiet_when_asked: bool,
    /// It sends nothing for an attendee's edit that changes no answer.
    pub replies_only_to_answers: bool,
    /// It sends its notices before it stores the entry, so they go out even if storing fails, and a
    /// notice to the calendar's owner does not find the entry that is being created.
    pub notifies_before_storing: bool,
    /// An organiser's update replaces each attendee's copy whole, with their own alarms.
    pub replaces_attendees_copies: bool,
    /// The status of delivery that it gives an attendee is that of the e-mail, even if it has
    /// updated that person's calendar directly.
    pub reports_only_mail: bool,
    /// It finds nothing to send in an organiser's change of status.
    pub misses_status_changes: bool,
    /// It does not pass on a new rule or EXDATE of a meeting that has no override.
    pub misses_new_rules: bool,
    /// It tells the other side wrongly, or not at all, when an override is removed.
    pub misses_dropped_overrides: bool,
    /// It does not take an attendee's EXDATE for a refusal of that occurrence.
    pub misses_deleted_occurrences: bool,
    /// It cannot apply a reply to one occurrence of a series with COUNT, or to one that an RDATE
    /// gives.
    pub misses_answers_to_counted_series: bool,
    /// It writes the answer in an attendee's last part into every part of the organiser's copy.
    pub has_one_answer_per_series: bool,
    /// For each PUT it tells the others of only one part: the last override that has changed, or
    /// else the master.
    pub schedules_one_part: bool,
    /// It takes any change to an attendee's EXDATEs for a refusal. If one was removed and none
    /// added, it declines the whole series.
    pub declines_on_undelete: bool,
    /// It drops an override before DTSTART, unless an RDATE names it.
    pub drops_early_overrides: bool,
    /// In a shared calendar it schedules in the name of the user, not the owner.
    pub schedules_as_sharee: bool,
    /// A calendar can be set to be served without its alarms.
    pub may_hide_alarms: bool,
    /// It stores a floating time in the zone of its own settings.
    pub zones_floating_times: bool,
    /// It carries out a DELETE whatever ETag that names.
    pub ignores_etags_on_delete: bool,
    /// It keeps deleted entries in Nextcloud's trash bin.
    pub has_trash_bin: bool,
    /// Behind a proxy it takes a MOVE's destination for another host, and answers 502, unless that
    /// is a bare path.
    pub may_disown_destinations: bool,
}

impl ServerQuirks {
    /// Tells the kind of server from the headers of any replies of discovery, and from the root and
    /// the rows of one that lists calendars.
    pub fn recognise(
        url: &Url,
        replies: &[&Response],
        multistatus: &Element,
        rows: &[Row],
    ) -> Self {
        let has = |name| replies.iter().any(|reply| reply.header(name).is_some());
        let is_served_by = |name| {
            replies.iter().any(|reply| {
                reply
                    .header("server")
                    .is_some_and(|server| server.starts_with(name))
            })
        };
        // A proxy replaces `Server`, but leaves the namespaces of a calendar's privileges.
        let uses = |namespace: Namespace| {
            multistatus
                .attributes
                .iter()
                .any(|(_, value)| value == namespace.uri())
                || rows.iter().any(|row| row.found.has_any_from(namespace))
        };
        let is_nextcloud = replies.iter().any(|reply| {
            reply
                .header_list("dav")
                .iter()
                .any(|class| class == "nc-calendar-trashbin")
        });
        if is_hosted_at(url, "mailbox.org") {
            Self {
                sliding_window: Some((30, 365)),
                ..Self::default()
            }
        } else if rows.iter().any(is_from_radicale) {
            Self {
                sync: SyncStrategy::RADICALE,
                may_disown_destinations: true,
                ..Self::default()
            }
        } else if has("x-sabre-version") || uses(Namespace::Sabre) || is_nextcloud {
            Self {
                goes_by_last_status: true,
                schedules_only_events: true,
                blanks_answers_on_delete: true,
                stays_quiet_when_asked: true,
                notifies_before_storing: true,
                replaces_attendees_copies: true,
                reports_only_mail: is_nextcloud,
                has_trash_bin: is_nextcloud,
                ..Self::default()
            }
        } else if is_served_by("Cyrus") || uses(Namespace::Cyrus) {
            Self {
                sync: SyncStrategy::CYRUS,
                drops_early_overrides: true,
                schedules_as_sharee: true,
                stays_quiet_when_asked: true,
                replaces_attendees_copies: true,
                misses_status_changes: true,
                misses_dropped_overrides: true,
                misses_deleted_occurrences: true,
                misses_answers_to_counted_series: true,
                ..Self::default()
            }
        } else if has("x-davical-version") {
            Self {
                sync: SyncStrategy::DAVICAL,
                misses_new_rules: true,
                misses_dropped_overrides: true,
                misses_deleted_occurrences: true,
                has_one_answer_per_series: true,
                ..Self::default()
            }
        } else if is_served_by("SOPE") || is_served_by("SOGo") || uses(Namespace::Sogo) {
            Self {
                moves_to_uid: true,
                sync: SyncStrategy::SOGO,
                may_hide_alarms: true,
                zones_floating_times: true,
                ignores_etags_on_delete: true,
                declines_on_undelete: true,
                replies_only_to_answers: true,
                replaces_attendees_copies: true,
                misses_dropped_overrides: true,
                schedules_one_part: true,
                ..Self::default()
            }
        } else {
            Self::default()
        }
    }
}

/// Whether a row has one of Radicale's own properties. Before 3.7 it does not tell its version.
fn is_from_radicale(row: &Row) -> bool {
    let has = |name| row.text((Namespace::Radicale, name)).is_some();
    has("version") || has("displayname")
}

/// Whether the URL is one of Google's, whose CalDAV takes only OAuth.
pub fn is_google(url: &Url) -> bool {
    ["google.com", "googleusercontent.com", "googleapis.com"]
        .into_iter()
        .any(|domain| is_hosted_at(url, domain))
}

fn is_hosted_at(url: &Url, domain: &str) -> bool {
    url.domain().is_some_and(|host| is_within(host, domain))
}

/// The folders under which to try [`USUAL_PATHS`], from the deepest up to `/`.
///
/// They are those of `url` down to `max_depth`, above the first segment that is a web page's.
pub fn folders_above(url: &Url, max_depth: usize, is_page: impl Fn(&str) -> bool) -> Vec<String> {
    let segments = url.path().split('/').filter(|segment| !segment.is_empty());
    let mut path = "/".to_owned();
    let mut folders = vec![path.clone()];
    for segment in segments
        .take_while(|segment| !is_page(segment))
        .take(max_depth)
    {
        path = format!("{path}{segment}/");
        folders.push(path.clone());
    }
    folders.reverse();
    folders
}
