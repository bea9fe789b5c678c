//! What can go wrong with an exchange, with its cause and fix. No message quotes the server.

use super::Failure;
use super::xml::XmlError;

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum DavError {
    #[error("{}", explain_failure(*.0))]
    Transport(Failure),
    #[error(
        "The server rejected the login (HTTP 401). Check CALDAV_USERNAME and CALDAV_PASSWORD, or CALDAV_TOKEN. \
         Nextcloud with two-factor login, Fastmail and iCloud want an app password, not the account's own. To avoid a \
         lock-out, the account is left alone for 15 minutes after that. list_calendars tries again, up to five times."
    )]
    Unauthorized,
    #[error(
        "The server accepted the login, but not for this calendar (HTTP 401). Check the account's rights to it. To avoid \
         a lock-out, this is not tried again for 15 minutes after that. list_calendars tries again, up to five times."
    )]
    Denied,
    #[error("The server is busy or limits the rate of requests, and asks for a pause of {}. Try again after that.", format_wait(*seconds))]
    Paused { seconds: i64 },
    #[error(
        "The server turns requests away (HTTP 429), after too many requests or too many failed logins from this address. \
         Nothing is sent to it for {}. Try again after that; a block for failed logins may last 30 minutes.",
        format_wait(*seconds)
    )]
    Throttled { seconds: i64 },
    #[error(
        "Its server has not answered for a while, and the other accounts were not kept waiting. Try again, or name only its calendars to wait longer."
    )]
    Silent,
    #[error("So far {read} of its {} entries are read, and those are kept. {}", of.map_or("many".to_owned(), |all| all.to_string()), explain_stop(cause))]
    Unfinished {
        read: usize,
        of: Option<usize>,
        cause: Box<Self>,
    },
    #[error("The server answered HTTP {0}: {explanation}", explanation = explain_status(*.0))]
    Status(u16),
    #[error(
        "The server pointed to another origin, {0}, which was not followed: credentials go only to the configured \
         one. If that server is yours, set CALDAV_URL to it."
    )]
    ForeignOrigin(String),
    #[error(
        "The server redirected in a circle, or out of the calendar, and was not followed. Check CALDAV_URL and any proxy in front of the server."
    )]
    BadRedirect,
    #[error(
        "The server answered with a web page (HTML), not CalDAV. Set CALDAV_URL to its CalDAV address, such as \
         https://HOST/remote.php/dav on Nextcloud, and check that no login page stands in front of it."
    )]
    WebPage,
    #[error(
        "The server's reply cannot be used: {0}. Try again, and check that CALDAV_URL is a CalDAV address."
    )]
    Xml(#[from] XmlError),
    #[error(
        "The server's reply is not a complete WebDAV answer. Try again, and check that CALDAV_URL is a CalDAV address."
    )]
    Incomplete,
    #[error(
        "The server answered HTTP 502 to the move. Behind a proxy it does so when it takes its own address for another \
         server's: have the proxy pass on the Host, X-Forwarded-Host, X-Forwarded-Port and X-Forwarded-Proto headers."
    )]
    DestinationDisowned,
    #[error("The server lists more than the limit of {0} {1}. Set CALDAV_URL to one calendar.")]
    TooMany(usize, &'static str),
    #[error(
        "The calendar lists more than the limit of {0} entries. Move old ones to another calendar."
    )]
    TooManyEntries(usize),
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
            | Self::Unfinished { .. }
            | Self::Paused { .. }
            | Self::Throttled { .. }
            | Self::TooMany(..) => false,
            _ => true,
        }
    }
}

/// Statuses that say "not now".
pub(crate) fn is_transient(status: u16) -> bool {
    matches!(status, 408 | 429 | 502..=504)
}

fn explain_stop(cause: &DavError) -> String {
    match cause {
        DavError::Transport(Failure::Timeout) => {
            "The time of one call is up: call again to go on.".to_owned()
        }
        other => format!("{other} A later call goes on from there."),
    }
}

fn format_wait(seconds: i64) -> String {
    match seconds {
        ..2 => "a second".to_owned(),
        2..120 => format!("{seconds} seconds"),
        _ => format!("{} minutes", seconds.unsigned_abs().div_ceil(60)),
    }
}

fn explain_failure(failure: Failure) -> &'static str {
    match failure {
        Failure::UnknownHost => {
            "The server's host name was not found. Check the spelling of CALDAV_URL and the network."
        }
        Failure::Unreachable => {
            "Could not connect to the server. Check the host and port in CALDAV_URL, and that the server is running."
        }
        Failure::Proxy => {
            "Could not connect through the proxy. Check HTTPS_PROXY, or list the server in NO_PROXY."
        }
        Failure::Certificate => {
            "The server's TLS certificate is not trusted: it may be self-signed, expired or for another name. Add its \
             authority to the system's trust store. A self-signed one can be added only if it was made with CA:FALSE, \
             which is not openssl's default. Or, for a server of your own, set CALDAV_INSECURE_TLS=true."
        }
        Failure::Tls => "The TLS handshake failed. Check that the port in CALDAV_URL speaks HTTPS.",
        Failure::NotSent => {
            "The request could not be sent. Try again, and check CALDAV_URL and the credentials."
        }
        Failure::Timeout => {
            "The server did not answer within the limit of 30 s for a request and 55 s for a call. Try again, or ask for less."
        }
        Failure::Interrupted => {
            "The connection to the server broke before its reply was complete. Try again."
        }
        Failure::TooLarge => {
            "The server's reply is larger than the limit of 128 MiB. Move old entries to another calendar."
        }
    }
}

fn explain_status(status: u16) -> &'static str {
    match status {
        300..=399 => "it redirects elsewhere. Check CALDAV_URL.",
        403 => {
            "it does not permit this, or does not accept the entry. Check the account's rights to the calendar."
        }
        404 | 410 => "it has nothing at that address. Call list_calendars, and check CALDAV_URL.",
        405 | 501 => {
            "it does not support this request there. Check that CALDAV_URL is a CalDAV address."
        }
        413 => "the entry is larger than it accepts. Make it smaller.",
        423 => "the entry is locked by another client. Try again later.",
        507 => {
            "it is out of storage, or the answer would be too large. Free some space, or ask for less."
        }
        400..=499 => "it did not accept the request. Its log may say why.",
        500..=599 => "it failed or is unavailable. Try again later; its log may say why.",
        _ => "that is not a CalDAV answer. Check CALDAV_URL.",
    }
}
