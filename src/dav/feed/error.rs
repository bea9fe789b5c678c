//! Why a feed could not be fetched, with the fix. No message has any part of the link.

use super::MAX_REDIRECTS;
use crate::calendar::split::Unsplittable;
use crate::dav::Failure;
use crate::message::{Message, SetTo, message};
use crate::setting::Setting::{Feed, HttpsProxy, InsecureTls, NoProxy};
use serde::{Deserialize, Serialize};

const PUBLISH_LESS: &str = "Have a shorter span of time published.";

/// Why there is no fresh copy of a feed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum FeedError {
    /// No complete reply came.
    Transport(Failure),
    /// The reply has not come yet. It is still taken when it does.
    Pending,
    /// The reply has a status other than 200.
    Status(u16),
    /// The body is no whole calendar, or is past the limits.
    Unusable(Unsplittable),
    /// Its entries would take more memory than the cache has.
    TooHeavy,
    /// The rules of its time zones would take too long to follow for all its entries.
    CostlyZones,
}

impl FeedError {
    /// Whether the server has sent something new that could not be read. An earlier copy is then
    /// no proof of what the feed holds, however young it is.
    pub fn discredits_the_copy(self) -> bool {
        matches!(self, Self::Unusable(_) | Self::TooHeavy | Self::CostlyZones)
    }

    /// Says what went wrong and what to do about it.
    pub fn message(self) -> Message {
        match self {
            Self::Transport(failure) => explain_failure(failure),
            Self::Pending => message![
                "The feed's server is slow, and has not answered yet. Try again in a moment."
            ],
            Self::Status(status @ (401 | 403 | 404 | 410)) => check_link(&format!(
                "The feed's server answered HTTP {status}: the link is wrong or has been \
                 withdrawn, or it needs a login."
            )),
            Self::Status(429) => message![
                "The feed's server limits how often it is asked (HTTP 429). Try again later."
            ],
            Self::Status(status @ 500..) => message![format!(
                "The feed's server failed or is unavailable (HTTP {status}). Try again later."
            )],
            Self::Status(status) => check_link(&format!(
                "The feed's server answered HTTP {status}, and sent no calendar."
            )),
            Self::Unusable(reason) => {
                message![
                    format!("The feed cannot be used: {reason}. "),
                    advice_on(reason)
                ]
            }
            Self::CostlyZones => message![
                "The feed's time zones have unusual rules, which pass the limit on work for this \
                 many entries. ",
                PUBLISH_LESS
            ],
            Self::TooHeavy => message![
                "The feed's entries would take more than the limit of 256 MiB of memory. ",
                PUBLISH_LESS
            ],
        }
    }
}

impl From<Failure> for FeedError {
    fn from(failure: Failure) -> Self {
        match failure {
            Failure::Interrupted => Self::Unusable(Unsplittable::CutShort),
            Failure::TooLarge => Self::Unusable(Unsplittable::TooLarge),
            other => Self::Transport(other),
        }
    }
}

fn advice_on(reason: Unsplittable) -> Message {
    match reason {
        Unsplittable::TooLarge | Unsplittable::TooManyEntries | Unsplittable::TooManyZoneCopies => {
            PUBLISH_LESS.into()
        }
        Unsplittable::CutShort => "Try again later.".into(),
        _ => message![
            "Check that the link in ",
            Feed,
            " leads to the .ics file itself, and not to a web page or a login.",
        ],
    }
}

fn check_link(cause: &str) -> Message {
    message![cause, " Check the link in ", Feed, "."]
}

fn check_network(cause: &str) -> Message {
    message![cause, " Check the network, and the link in ", Feed, "."]
}

fn explain_failure(failure: Failure) -> Message {
    match failure {
        Failure::Proxy => message![
            "Could not reach the feed through the proxy. Check ",
            HttpsProxy,
            ", or list the feed's host in ",
            NoProxy,
            ".",
        ],
        Failure::Certificate => message![
            "The TLS certificate of the feed's server is not trusted. Add its authority to the \
             system's trust store. Or, for a server of your own, ",
            SetTo(InsecureTls, true),
            ".",
        ],
        Failure::Timeout => message!["The feed's server did not answer in time. Try again later."],
        Failure::UnknownHost => check_network("The feed's host name was not found."),
        Failure::Unreachable => check_network("Could not connect to the feed's server."),
        Failure::Tls => message![
            "The TLS handshake with the feed's server failed. If it does not speak HTTPS, write \
             http:// at the start of the link in ",
            Feed,
            ".",
        ],
        Failure::TooManyRedirects => check_link(&format!(
            "The feed's server redirected more than {MAX_REDIRECTS} times."
        )),
        Failure::UnsafeRedirect => message![
            "The feed's server redirected to an address that is not safe to follow: from https to \
             http, to no web address, to one with a login in it, or to this machine or a private \
             network. Open the link in a browser to see where it leads. If you trust that address, \
             make it the link in ",
            Feed,
            ".",
        ],
        Failure::NotSent | Failure::Interrupted | Failure::TooLarge => {
            check_link("The feed could not be fetched.")
        }
    }
}
