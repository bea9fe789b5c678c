//! What can go wrong with an exchange, with its cause and fix. No message quotes the server.

use super::Failure;
use super::feed::FeedError;
use super::xml::XmlError;
use crate::message::{ByCaller, LOOK_AT_THE_CALENDARS, Message, SetTo, message};
use crate::setting::Setting::{HttpsProxy, InsecureTls, NoProxy, Password, Token, Url, Username};
use std::time::Duration;

/// What follows a 401. A command has ended by then, so the next one tries again.
const PAUSE_AFTER_A_REFUSAL: ByCaller = ByCaller {
    to_a_model: " To avoid a lock-out, this is not tried again for 15 minutes after that. \
        list_calendars tries again, up to five times.",
    to_a_person: "",
};

/// Why a request to a CalDAV server, or for a feed, gave nothing that can be used.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum DavError {
    /// No complete reply came.
    Transport(Failure),
    /// The server rejected the login.
    Unauthorized,
    /// The server accepted the login, but answered 401 for one calendar.
    Denied,
    /// The server has asked us to wait for so long.
    Paused(Duration),
    /// The server answered 429 without saying how long to wait, so we chose this pause.
    Throttled(Duration),
    /// The server stayed silent after another account's had answered.
    Silent,
    /// A calendar was only partly read when the `cause` stopped it.
    Unfinished {
        /// How many entries have been read so far.
        read: usize,
        /// How many there are to read, if the server has said.
        of: Option<usize>,
        cause: Box<Self>,
    },
    /// The reply has a status that the request does not allow for.
    Status(u16),
    /// The server pointed to this other origin, to which no credentials may go.
    ForeignOrigin(String),
    /// A redirect led in a circle, or out of the calendar.
    BadRedirect,
    /// The reply is HTML, such as a login page.
    WebPage,
    /// The reply is not usable XML.
    Xml(XmlError),
    /// The reply lacks something that it must have.
    Incomplete,
    /// The server sent only a part of a list, and no way to get the rest.
    CutShort,
    /// What was found as a calendar is none any more.
    CalendarGone,
    /// The server took the destination of a move for another server's.
    DestinationDisowned,
    /// The server listed more than this limit of the things that are named.
    TooMany(usize, &'static str),
    /// A calendar has more than this limit of entries.
    TooManyEntries(usize),
    /// The calendar is a feed, and there is no copy of it.
    Feed(FeedError),
}

impl DavError {
    /// Whether the server is there but will not do this, so that another way may work.
    pub fn allows_fallback(&self) -> bool {
        match self {
            Self::Transport(failure) => *failure == Failure::TooLarge,
            Self::Status(status) => !is_transient(*status),
            Self::Unauthorized
            | Self::Denied
            | Self::Silent
            | Self::CalendarGone
            | Self::Unfinished { .. }
            | Self::Paused(_)
            | Self::Throttled(_)
            | Self::Feed(_)
            | Self::TooMany(..) => false,
            _ => true,
        }
    }

    /// Whether the server will not answer that question at all, so that it has no such feature.
    pub fn is_refusal_to_say(&self) -> bool {
        matches!(self, Self::Status(400..=405 | 501) | Self::WebPage)
    }

    /// Says what went wrong and what to do about it.
    pub fn message(&self) -> Message {
        match self {
            Self::Transport(failure) => explain_failure(*failure),
            Self::Feed(error) => error.message(),
            Self::Unauthorized => message![
                "The server rejected the login (HTTP 401). Check ",
                Username,
                " and ",
                Password,
                ", or ",
                Token,
                ". Nextcloud with two-factor login, Fastmail and iCloud want an app password, not \
                 the account's own.",
                PAUSE_AFTER_A_REFUSAL,
            ],
            Self::Denied => message![
                "The server accepted the login, but not for this calendar (HTTP 401). Check the \
                 account's rights to it.",
                PAUSE_AFTER_A_REFUSAL,
            ],
            Self::Paused(pause) => message![
                "The server is busy or limits the rate of requests, and asks for a pause of ",
                format_pause(*pause),
                ". Try again after that.",
            ],
            Self::Throttled(pause) => message![
                "The server turns requests away (HTTP 429), after too many requests or too many \
                 failed logins from this address. Nothing is sent to it for ",
                format_pause(*pause),
                ". Try again after that; a block for failed logins may last 30 minutes.",
            ],
            Self::Silent => message![
                "Its server has not answered for a while, and the other accounts were not kept \
                 waiting. Try again, or name only its calendars to wait longer."
            ],
            Self::Unfinished { read, of, cause } => {
                let all = of.map_or("many".to_owned(), |all| all.to_string());
                message![
                    format!("So far {read} of its {all} entries are read, and those are kept. "),
                    explain_stop(cause),
                ]
            }
            Self::Status(status) => message![
                format!("The server answered HTTP {status}: "),
                explain_status(*status),
            ],
            Self::ForeignOrigin(origin) => message![
                format!("The server pointed to another origin, {origin}, which was not followed: "),
                "credentials go only to the configured one. If that server is yours, set ",
                Url,
                " to it.",
            ],
            Self::BadRedirect => message![
                "The server redirected in a circle, or out of the calendar, and was not followed. \
                 Check ",
                Url,
                " and any proxy in front of the server.",
            ],
            Self::WebPage => message![
                "The server answered with a web page (HTML), not CalDAV. Set ",
                Url,
                " to its CalDAV address, such as https://HOST/remote.php/dav on Nextcloud, and \
                 check that no login page stands in front of it.",
            ],
            Self::Xml(error) => message![
                format!("The server's reply cannot be used: {error}. Try again, and check that "),
                Url,
                " is a CalDAV address.",
            ],
            Self::Incomplete => message![
                "The server's reply is not a complete WebDAV answer. Try again, and check that ",
                Url,
                " is a CalDAV address.",
            ],
            Self::CutShort => message![
                "The server cuts its lists short, so the calendar cannot be read whole. Move old \
                 entries to another calendar."
            ],
            Self::CalendarGone => message![
                "The calendar has been deleted. It may be in the server's trash bin, from which \
                 it can be restored. ",
                LOOK_AT_THE_CALENDARS,
                " for those that are there."
            ],
            Self::DestinationDisowned => message![
                "The server answered HTTP 502 to the move. Behind a proxy it does so when it takes \
                 its own address for another server's: have the proxy pass on the Host, \
                 X-Forwarded-Host, X-Forwarded-Port and X-Forwarded-Proto headers."
            ],
            Self::TooMany(limit, things) => message![
                format!("The server lists more than the limit of {limit} {things}. Set "),
                Url,
                " to one calendar.",
            ],
            Self::TooManyEntries(limit) => message![
                format!("The calendar lists more than the limit of {limit} entries. "),
                "Move old ones to another calendar.",
            ],
        }
    }
}

impl From<FeedError> for DavError {
    fn from(error: FeedError) -> Self {
        Self::Feed(error)
    }
}

impl From<XmlError> for DavError {
    fn from(error: XmlError) -> Self {
        Self::Xml(error)
    }
}

/// Whether a status means "not now", so that the same request may succeed later.
pub(crate) fn is_transient(status: u16) -> bool {
    matches!(status, 408 | 429 | 502..=504)
}

fn explain_stop(cause: &DavError) -> Message {
    match cause {
        DavError::Transport(Failure::Timeout) => {
            message!["The time of one call is up: call again to go on."]
        }
        other => message![other.message(), " A later call goes on from there."],
    }
}

/// Puts a pause in words, rounded up.
fn format_pause(pause: Duration) -> String {
    match pause.as_millis().div_ceil(1_000) {
        ..2 => "a second".to_owned(),
        seconds @ 2..120 => format!("{seconds} seconds"),
        seconds => format!("{} minutes", seconds.div_ceil(60)),
    }
}

fn explain_failure(failure: Failure) -> Message {
    match failure {
        Failure::UnknownHost => message![
            "The server's host name was not found. Check the spelling of ",
            Url,
            " and the network.",
        ],
        Failure::Unreachable => message![
            "Could not connect to the server. Check the host and port in ",
            Url,
            ", and that the server is running.",
        ],
        Failure::Proxy => message![
            "Could not connect through the proxy. Check ",
            HttpsProxy,
            ", or list the server in ",
            NoProxy,
            ".",
        ],
        Failure::Certificate => message![
            "The server's TLS certificate is not trusted: it may be self-signed, expired or for \
             another name. Add its authority to the system's trust store. A self-signed one can be \
             added only if it was made with CA:FALSE, which is not openssl's default. Or, for a \
             server of your own, ",
            SetTo(InsecureTls, true),
            ".",
        ],
        Failure::Tls => message![
            "The TLS handshake failed. Check that the port in ",
            Url,
            " speaks HTTPS.",
        ],
        Failure::NotSent => message![
            "The request could not be sent. Try again, and check ",
            Url,
            " and the credentials.",
        ],
        Failure::Timeout => message![
            "The server did not answer within the limit of 30 s for a request and 55 s for a call. \
             Try again, or ask for less."
        ],
        Failure::Interrupted => {
            message!["The connection to the server broke before its reply was complete. Try again."]
        }
        Failure::TooManyRedirects | Failure::UnsafeRedirect => DavError::BadRedirect.message(),
        Failure::TooLarge => message![
            "The server's reply is larger than the limit of 128 MiB. Move old entries to another \
             calendar."
        ],
    }
}

fn explain_status(status: u16) -> Message {
    match status {
        300..=399 => message!["it redirects elsewhere. Check ", Url, "."],
        403 => message![
            "it does not permit this, or does not accept the entry. Check the account's rights to \
             the calendar."
        ],
        404 | 410 => message![
            "it has nothing at that address. ",
            LOOK_AT_THE_CALENDARS,
            ", and check ",
            Url,
            ".",
        ],
        405 | 501 => message![
            "it does not support this request there. Check that ",
            Url,
            " is a CalDAV address.",
        ],
        413 => message!["the entry is larger than it accepts. Make it smaller."],
        423 => message!["the entry is locked by another client. Try again later."],
        507 => message![
            "it is out of storage, or the answer would be too large. Free some space, or ask for \
             less."
        ],
        400..=499 => message!["it did not accept the request. Its log may say why."],
        500..=599 => {
            message!["it failed or is unavailable. Try again later; its log may say why."]
        }
        _ => message!["that is not a CalDAV answer. Check ", Url, "."],
    }
}
