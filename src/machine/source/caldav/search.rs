//! From an account's settings to its [`Discovery`]: where to look for its calendars, in which
//! order, and what to make of what is found (RFC 6764 §6).

use super::discoverer::{Discoverer, Found, Multistatus, User, is_dead_end};
use super::prefetch::Prefetch;
use crate::calendar::details::OwnAddresses;
use crate::config::{AccountConfig, Login};
use crate::dav::feed::names_a_file;
use crate::dav::properties::CalendarFacts;
use crate::dav::quirks::{self, ServerQuirks};
use crate::dav::registry::Allowed;
use crate::dav::{DavError, Response};
use crate::machine::account::{Channel, Discovery};
use crate::machine::cache::Cache;
use crate::machine::error::{ErrorKind, Result, ToolError, fail};
use crate::message::{Message, message};
use crate::setting::Setting;
use std::cell::OnceCell;
use url::Url;

/// How many of the folders in the configured URL are searched for a server's usual paths.
const MAX_FOLDERS: usize = 4;

/// One way to look for calendars.
enum Attempt {
    /// Follow the links from this URL.
    From(Url),
    /// Take the configured URL for a home, and list it.
    AsHome,
}

/// Finds the calendars of the channel's account.
pub async fn discover(channel: Channel<'_>, cache: &Cache) -> Result<Discovery> {
    let url = usable_url(&channel.account.config)?;
    let discoverer = Discoverer {
        channel,
        configured: url,
        prefetch: Prefetch::start(channel, cache, url).await,
    };
    let at_url = discoverer.explore(url).await;
    // Any URL but a server's root may be meant as one calendar, or be the link of a feed.
    let error_at_path = at_url.as_ref().err().filter(|_| url.path() != "/").cloned();
    let outcome = match at_url {
        Ok(Some(found)) => Ok(found),
        Ok(None) => search_elsewhere(&discoverer, Vec::new()).await,
        // A passing fault must not widen the URL of one calendar to the whole account.
        Err(error) if error.allows_fallback() && error_at_path.as_ref().is_none_or(is_dead_end) => {
            search_elsewhere(&discoverer, vec![error]).await
        }
        Err(error) => Err(error.into()),
    };
    let url_was_refused = error_at_path
        .as_ref()
        .is_some_and(DavError::allows_fallback);
    if outcome.is_err() && url_was_refused && names_a_file(url) {
        return Err(ErrorKind::Dav.error(advice_on_a_link()));
    }
    let url_was_not_found = error_at_path == Some(DavError::Status(404));
    let discovery = conclude(&discoverer, outcome?, url_was_not_found).await?;
    discoverer.prefetch.store(channel, cache, url);
    Ok(discovery)
}

/// Tries the other ways to the calendars, after the configured URL has led to none. `failures`
/// holds its error, if it gave one.
async fn search_elsewhere(
    discoverer: &Discoverer<'_>,
    mut failures: Vec<DavError>,
) -> Result<Found> {
    for attempt in further_attempts(discoverer.configured) {
        match try_once(discoverer, attempt).await {
            Ok(Some(found)) => return Ok(found),
            Ok(None) => {}
            Err(error) if error.allows_fallback() => failures.push(error),
            Err(error) => return Err(error.into()),
        }
    }
    Err(nothing_found(&failures))
}

/// What to do about the link of a feed that was given as the address of a CalDAV server.
fn advice_on_a_link() -> Message {
    message![
        "It seems that ",
        Setting::Url,
        " is the link of an .ics file, and no CalDAV address. To read it as a feed, leave out that \
         address and its credentials. Then give the link alone to `caldav-mcp login`, or set ",
        Setting::Feeds.variable(),
        " to NAME=LINK.",
    ]
}

/// The account's URL, if its settings are complete and name a server that can be used.
fn usable_url(account: &AccountConfig) -> Result<&Url> {
    match (&account.url, account.login, account.id.name()) {
        (Some(url), ..) if quirks::is_google(url) => fail(message![
            "Google Calendar is not supported: its CalDAV needs OAuth. Set ",
            Setting::Url,
            " to another CalDAV server. To read a Google calendar, add its secret address in iCal \
             format as a feed, with `caldav-mcp login`.",
        ]),
        (Some(url), Login::Password | Login::Token, _) => Ok(url),
        (Some(url), ..) if names_a_file(url) => fail(advice_on_a_link()),
        (None, _, Some(_)) => fail("It has no url."),
        (Some(_), _, Some(_)) => fail("It has no username and password, and no token."),
        (url, _, None) => fail(message![
            "No calendar account is set up: ",
            match url {
                None => message![Setting::Url, " is missing"],
                Some(_) => message!["the credentials are missing"],
            },
            ". Run `caldav-mcp login` in a terminal. Or, in this server's environment, set ",
            Setting::Url.variable(),
            " to the CalDAV address, and ",
            Setting::Username.variable(),
            " and ",
            Setting::Password.variable(),
            " (or ",
            Setting::Token.variable(),
            "). Restart it; `caldav-mcp check` tests the settings.",
        ]),
    }
}

/// Where to look after `url` itself, from what the standards say to guesses.
fn further_attempts(url: &Url) -> Vec<Attempt> {
    let mut attempts = Vec::new();
    for path in [quirks::WELL_KNOWN, "/"] {
        if let Ok(start) = url.join(path)
            && start != *url
        {
            attempts.push(Attempt::From(start));
        }
    }
    attempts.push(Attempt::AsHome);
    attempts.extend(usual_places(url).into_iter().map(Attempt::From));
    attempts
}

/// The paths at which known servers offer CalDAV, under each folder that is at or above `url`.
fn usual_places(url: &Url) -> Vec<Url> {
    let is_page = |segment: &str| segment.ends_with(".php") || segment.ends_with(".html");
    let mut places = Vec::new();
    for folder in quirks::folders_above(url, MAX_FOLDERS, is_page) {
        let under_it = |path| url.join(&format!("{folder}{path}")).ok();
        places.extend(quirks::USUAL_PATHS.into_iter().filter_map(under_it));
    }
    places.retain(|place| place != url);
    places
}

async fn try_once(
    discoverer: &Discoverer<'_>,
    attempt: Attempt,
) -> Result<Option<Found>, DavError> {
    match attempt {
        Attempt::From(start) => discoverer.explore(&start).await,
        Attempt::AsHome => {
            let homes = vec![discoverer.configured.clone()];
            let found = discoverer.list(User::default(), homes).await?;
            Ok((!found.calendars.is_empty()).then_some(found))
        }
    }
}

/// The error when every attempt has failed. It gives the failure that says most about the cause.
fn nothing_found(failures: &[DavError]) -> ToolError {
    let is_foreign = |error: &&DavError| matches!(error, DavError::ForeignOrigin(_));
    let says_more = |error: &&DavError| !matches!(error, DavError::Status(404 | 405 | 501));
    let telling = failures
        .iter()
        .find(is_foreign)
        .or(failures.iter().find(says_more));
    let advice = match telling {
        Some(error) => error.message(),
        None => message![
            "Set ",
            Setting::Url,
            " to the server's CalDAV address, such as https://HOST/remote.php/dav on Nextcloud.",
        ],
    };
    ErrorKind::Dav.error(message![
        "No calendars were found at ",
        Setting::Url,
        ", at /.well-known/caldav or at the server's root. ",
        advice,
    ])
}

/// Applies the allow-list to what was found, and asks the server what it supports.
async fn conclude(
    discoverer: &Discoverer<'_>,
    mut found: Found,
    url_was_not_found: bool,
) -> Result<Discovery> {
    let account = &discoverer.channel.account.config;
    let mut allowed = allow(account, &found, Vec::new())?;
    // The allow-list may name a calendar that somebody has delegated to the user.
    if !allowed.unmatched.is_empty() && !found.homes.is_empty() {
        let delegated = discoverer.delegated(found.user.principal.as_ref()).await?;
        allowed = allow(account, &found, delegated)?;
    }
    // Nothing can be missing if every calendar that the allow-list names is there.
    if !account.calendars.is_empty() && allowed.unmatched.is_empty() {
        found.gaps.clear();
    }

    let Found { user, sample, .. } = &found;
    let (quirks, classes) = identify_server(discoverer, sample).await?;

    let addresses = user.addresses.iter().map(String::as_str);
    let reported = addresses.chain(user.principal.as_ref().map(Url::path));
    let own = OwnAddresses::new(reported.clone().chain(account.user_emails()));
    let mut known_as = OwnAddresses::new(reported);
    if known_as.emails().next().is_none() {
        known_as = own.clone();
    }
    Ok(Discovery {
        url: discoverer.configured.clone(),
        principal: user.principal.clone(),
        own,
        known_as,
        allowed,
        quirks,
        classes,
        homes: found.homes,
        gaps: found.gaps,
        url_was_not_found,
        ownerships: OnceCell::new(),
    })
}

/// Those of the calendars that were `found` or are `delegated` which the account's settings allow.
fn allow(
    account: &AccountConfig,
    found: &Found,
    delegated: Vec<(Url, CalendarFacts)>,
) -> Result<Allowed> {
    let mut calendars = [found.calendars.clone(), delegated].concat();
    for (_, facts) in &mut calendars {
        facts.is_read_only |= account.is_read_only;
    }
    let mut allowed = Allowed::new(&account.id, calendars, &account.calendars)?;
    // A URL that is one calendar names it, as an allow-list would.
    allowed.were_named |= found.homes.is_empty();
    Ok(allowed)
}

/// Recognises the server, and gives the features in its DAV header.
///
/// Some servers say all that in any reply. The others are sent OPTIONS, which is the only place
/// where Cyrus names itself. A server that refuses it is merely read in the general way.
async fn identify_server(
    discoverer: &Discoverer<'_>,
    sample: &Multistatus,
) -> Result<(ServerQuirks, Vec<String>), DavError> {
    let identify = |replies: &[&Response]| {
        let quirks =
            ServerQuirks::recognise(discoverer.configured, replies, &sample.root, &sample.rows);
        // A proxy may answer OPTIONS itself, so only a header that speaks of calendars counts.
        let classes = replies
            .iter()
            .map(|reply| reply.header_list("dav"))
            .find(|classes| classes.iter().any(|class| class.starts_with("calendar-")));
        (quirks, classes.unwrap_or_default())
    };
    let (quirks, classes) = identify(&[&sample.response]);
    if quirks != ServerQuirks::default() && !classes.is_empty() {
        return Ok((quirks, classes));
    }
    Ok(match discoverer.options(&sample.url).await? {
        Some(options) => identify(&[&options, &sample.response]),
        None => (quirks, classes),
    })
}
