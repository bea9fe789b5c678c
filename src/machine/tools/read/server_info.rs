//! get_server_info, which describes each account's server for somebody who is looking for a fault.

use super::calendars::{Abilities, NoArguments};
use crate::calendar::Kind;
use crate::calendar::clock::DAY;
use crate::dav::DavError;
use crate::machine::account::{Account, Discovery};
use crate::machine::error::{Result, ToolError};
use crate::machine::present::{Shortener, ToolResult, non_empty};
use crate::machine::query::Call;
use crate::setting::AccountId;
use crate::text::Untrusted;
use schemars::JsonSchema;
use serde::Serialize;
use serde_with::skip_serializing_none;

/// How many characters are shown of an address, or of a word from a server's header.
const MAX_TEXT_LENGTH: usize = 200;
/// How many words of a server's header are shown.
const MAX_WORDS: usize = 100;

/// The result of get_server_info. Its own fields describe the first account that answers, which
/// is a feed only if no CalDAV server does.
#[skip_serializing_none]
#[derive(Clone, Serialize, JsonSchema)]
pub struct ServerInfo {
    #[serde(flatten)]
    first: AccountInfo,
    // All accounts, if any of them has a name.
    accounts: Option<Vec<NamedInfo>>,
}

// One account, with either its description or the reason why there is none.
#[skip_serializing_none]
#[derive(Clone, Serialize, JsonSchema)]
struct NamedInfo {
    name: String,
    #[serde(flatten)]
    info: Option<AccountInfo>,
    error: Option<String>,
}

// What an account's server says about itself and the user.
#[skip_serializing_none]
#[derive(Clone, Serialize, JsonSchema)]
struct AccountInfo {
    url: String,
    principal: Option<String>,
    calendar_homes: Vec<String>,
    // The features that the server names in its DAV header.
    dav: Vec<String>,
    allowed_methods: Vec<String>,
    // Whether the server itself sends invitations and replies.
    scheduling: bool,
    calendars: Vec<Abilities>,
    withheld: usize,
    // The paths of other people's calendars that the allow-list could name.
    delegated: Option<Vec<String>>,
    features: Features,
    self_addresses: Vec<String>,
    // How many entries it has, if the account is a feed.
    feed_entries: Option<usize>,
}

// The optional queries that the server has answered when they were tried.
#[derive(Clone, Default, Serialize, JsonSchema)]
struct Features {
    text_match: bool,
    free_busy: bool,
}

pub async fn get(call: &Call, _: NoArguments) -> Result<ServerInfo> {
    let ask = async |account: &Account, found: &Discovery| describe(call, account, found).await;
    let outcomes = call.reader().for_each_account(ask).await;
    let successes = outcomes.iter().filter(|outcome| outcome.is_ok());
    let first_success =
        successes.min_by_key(|it| it.as_ref().is_ok_and(|info| info.feed_entries.is_some()));
    let first = match first_success.or(outcomes.first()) {
        Some(outcome) => outcome.clone()?,
        None => return Err(ToolError::bug()),
    };

    let mut accounts = Vec::new();
    for ((account, _), outcome) in call.accounts().each().zip(outcomes) {
        accounts.push(NamedInfo::new(call, account.id(), outcome));
    }
    for (id, error) in call.accounts().missing() {
        accounts.push(NamedInfo::new(call, id, Err(error.clone())));
    }
    for NamedInfo { name, error, .. } in &accounts {
        if error.is_some() {
            call.note(format!(
                "The account {name} could not be read: see its `error`."
            ));
        }
    }
    let any_has_a_name = accounts.iter().any(|account| !account.name.is_empty());
    Ok(ServerInfo {
        first,
        accounts: any_has_a_name.then_some(accounts),
    })
}

impl NamedInfo {
    fn new(call: &Call, id: &AccountId, outcome: Result<AccountInfo>) -> Self {
        let explain = |error: &ToolError| call.render(error.message().in_account(id));
        Self {
            name: id.name().unwrap_or_default().to_owned(),
            error: outcome.as_ref().err().map(explain),
            info: outcome.ok(),
        }
    }
}

async fn describe(call: &Call, account: &Account, discovery: &Discovery) -> Result<AccountInfo> {
    let (mut features, mut methods, mut feed_entries) = (Features::default(), Vec::new(), None);
    match &discovery.allowed.calendars[..] {
        [feed] if feed.facts.is_feed => {
            feed_entries = Some(call.count_entries_of_feed(feed).await?)
        }
        _ => {
            features = probe_features(call, discovery).await?;
            methods = call.caldav().allowed_methods(account, discovery).await?;
        }
    }
    let show = |text: Untrusted| text.shown(MAX_TEXT_LENGTH).text;
    let show_words = |words: &[String]| {
        let first_words = words.iter().take(MAX_WORDS);
        first_words.map(Untrusted::new).map(show).collect()
    };
    let path = |url: &url::Url| url.path().to_owned();
    let calendars = discovery.allowed.calendars.iter();
    Ok(AccountInfo {
        url: discovery.url_to_show().to_string(),
        principal: discovery.principal.as_ref().map(path),
        calendar_homes: discovery.homes.iter().map(path).collect(),
        dav: show_words(&discovery.classes),
        allowed_methods: show_words(&methods),
        scheduling: discovery.schedules() == Some(true),
        calendars: calendars
            .map(|calendar| Abilities::of(call, calendar))
            .collect(),
        withheld: discovery.allowed.withheld,
        delegated: non_empty(delegated(call, account, discovery).await?),
        features,
        self_addresses: discovery.own.emails().map(show).collect(),
        feed_entries,
    })
}

/// Tries each optional query on the account's first calendar of events.
async fn probe_features(call: &Call, discovery: &Discovery) -> Result<Features> {
    let mut calendars = discovery.allowed.calendars.iter();
    let Some(calendar) =
        calendars.find(|one| one.facts.holds(Kind::Event) && !one.facts.is_subscribed)
    else {
        call.note("There is no calendar of events to probe `features` on.");
        return Ok(Features::default());
    };
    let works = |probe: Result<bool, DavError>| match probe {
        Err(error) if error.allows_fallback() => Ok(false),
        other => other,
    };
    let text_match = works(call.caldav().can_match_text(calendar, call.uuid()).await)?;
    let next_day = call.now..call.now.plus(DAY);
    let busy_time = call.caldav().free_busy(calendar, &next_day).await;
    Ok(Features {
        text_match,
        free_busy: works(busy_time.map(|_| true))?,
    })
}

/// Lists the paths of other people's calendars that the allow-list could name. An account that has
/// an allow-list shows them only to a reader who may know what that list hides.
async fn delegated(call: &Call, account: &Account, discovery: &Discovery) -> Result<Vec<String>> {
    if !account.config.calendars.is_empty() && !call.config().reveals_unlisted_calendars {
        return Ok(Vec::new());
    }
    Ok(call.caldav().unlisted_delegated(account, discovery).await?)
}

impl ToolResult for ServerInfo {
    fn shorten(&mut self, shortener: &mut Shortener) {
        self.first.shorten(shortener);
        for account in shortener.list("accounts", &mut self.accounts) {
            shortener.texts("accounts", &mut account.error);
            if let Some(info) = &mut account.info {
                shortener.within("accounts", |inner| info.shorten(inner));
            }
        }
    }
}

impl AccountInfo {
    fn shorten(&mut self, shortener: &mut Shortener) {
        shortener.texts("url", [&mut self.url]);
        shortener.texts("principal", &mut self.principal);
        shortener.list("calendars", &mut self.calendars);
        for (field, list) in [
            ("calendar_homes", Some(&mut self.calendar_homes)),
            ("dav", Some(&mut self.dav)),
            ("allowed_methods", Some(&mut self.allowed_methods)),
            ("delegated", self.delegated.as_mut()),
            ("self_addresses", Some(&mut self.self_addresses)),
        ] {
            let kept = shortener.list(field, list);
            shortener.texts(field, kept);
        }
    }
}
