//! list_calendars and get_server_info.

use crate::calendar::Kind;
use crate::calendar::clock::DAY;
use crate::calendar::details::OwnAddresses;
use crate::config::keys::as_keys;
use crate::dav::DavError;
use crate::dav::registry::Calendar;
use crate::machine::account::{Account, Discovery};
use crate::machine::error::{Result, ToolError};
use crate::machine::present::non_empty;
use crate::machine::query::Call;
use crate::text::{self, Untrusted};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;
use std::rc::Rc;

const MAX_TEXT_LENGTH: usize = 2_000;

#[derive(Deserialize, JsonSchema)]
pub struct NoArguments {}

#[skip_serializing_none]
#[derive(Clone, Serialize, JsonSchema)]
struct Abilities {
    id: String,
    account: Option<String>,
    components: Vec<&'static str>,
    read_only: bool,
    subscribed: Option<bool>,
}

#[skip_serializing_none]
#[derive(Serialize, JsonSchema)]
struct CalendarView {
    #[serde(flatten)]
    abilities: Abilities,
    url: String,
    name: Option<String>,
    description: Option<String>,
    color: Option<String>,
    owner: Option<String>,
    warnings: Option<Vec<&'static str>>,
}

#[skip_serializing_none]
#[derive(Serialize, JsonSchema)]
pub struct CalendarList {
    calendars: Vec<CalendarView>,
    count: usize,
    withheld: usize,
    unmatched: Option<Vec<usize>>,
}

fn abilities(calendar: &Calendar) -> Abilities {
    let facts = &calendar.facts;
    Abilities {
        id: calendar.id().to_owned(),
        account: calendar.account().map(str::to_owned),
        components: facts.components.clone(),
        read_only: facts.is_read_only,
        subscribed: facts.is_subscribed.then_some(true),
    }
}

pub async fn list(call: &Call, _: NoArguments) -> Result<CalendarList> {
    call.gaps().iter().for_each(|gap| call.note(&gap.note));
    let (mut owners, mut withheld, mut unmatched) = (Vec::new(), 0, Vec::new());
    let found = call
        .for_each_account(async |_, discovery| owners_in(call, discovery).await)
        .await;
    for ((account, discovery), found) in call.accounts().each().zip(found) {
        let (allowed, name) = (&discovery.allowed, account.config.id.name());
        let note = |text: &str| {
            call.note(name.map_or_else(
                || text.to_owned(),
                |name| format!("Account {name}: {}", as_keys(text)),
            ))
        };
        for number in &allowed.unmatched {
            note(&format!(
                "CALDAV_CALENDARS: entry {number} matches no calendar. Use a calendar's path or last path segment, not its display name."
            ));
        }
        if discovery.url_was_not_found {
            note(
                "The server has nothing at CALDAV_URL (HTTP 404), so the whole account was found from its root. If that was to be one calendar, correct its spelling.",
            );
        }
        owners.extend(found.unwrap_or_else(|error| {
            note(&format!(
                "Whether any calendar is somebody else's could not be looked up. {error}"
            ));
            vec![None; allowed.calendars.len()]
        }));
        if allowed.calendars.is_empty() && allowed.withheld == 0 {
            note("The account has no calendars. Create one in the server's own app.");
        }
        withheld += allowed.withheld;
        unmatched.extend(&allowed.unmatched);
    }
    let registry = call.registry();
    let describe = |(calendar, owner): (&Rc<Calendar>, Option<Untrusted>)| {
        let texts = [
            &calendar.facts.name,
            &calendar.facts.description,
            &calendar.facts.color,
            &owner,
        ];
        let [name, description, color, owner] = texts.map(|text| {
            Some(text.as_ref()?.shown(MAX_TEXT_LENGTH).text).filter(|text| !text.is_empty())
        });
        let warnings = non_empty(text::inspect(texts.into_iter().flatten()).warnings);
        CalendarView {
            abilities: abilities(calendar),
            url: calendar.url().to_string(),
            name,
            description,
            color,
            owner,
            warnings,
        }
    };
    Ok(CalendarList {
        calendars: registry.all().iter().zip(owners).map(describe).collect(),
        count: registry.all().len(),
        withheld,
        unmatched: non_empty(unmatched),
    })
}

/// One for each calendar.
async fn owners_in(call: &Call, discovery: &Discovery) -> Result<Vec<Option<Untrusted>>> {
    let mut owners = Vec::new();
    for calendar in &discovery.allowed.calendars {
        owners.push(
            call.ownership(calendar)
                .await?
                .owner
                .as_ref()
                .and_then(OwnAddresses::best),
        );
    }
    Ok(owners)
}

#[derive(Clone, Serialize, JsonSchema)]
struct Features {
    text_match: bool,
    free_busy: bool,
}

/// Of the first account that answers, and of each if they have names.
#[skip_serializing_none]
#[derive(Serialize, JsonSchema)]
pub struct ServerInfo {
    #[serde(flatten)]
    first: AccountInfo,
    accounts: Option<Vec<NamedInfo>>,
}

#[skip_serializing_none]
#[derive(Serialize, JsonSchema)]
struct NamedInfo {
    name: String,
    #[serde(flatten)]
    info: Option<AccountInfo>,
    error: Option<String>,
}

#[skip_serializing_none]
#[derive(Clone, Serialize, JsonSchema)]
struct AccountInfo {
    url: String,
    principal: Option<String>,
    calendar_homes: Vec<String>,
    dav: Vec<String>,
    allowed_methods: Vec<String>,
    scheduling: bool,
    calendars: Vec<Abilities>,
    withheld: usize,
    delegated: Option<Vec<String>>,
    features: Features,
    self_addresses: Vec<String>,
}

pub async fn server_info(call: &Call, _: NoArguments) -> Result<ServerInfo> {
    let outcomes = call
        .for_each_account(async |account, discovery| describe(call, account, discovery).await)
        .await;
    let first = outcomes
        .iter()
        .find(|outcome| outcome.is_ok())
        .or(outcomes.first())
        .cloned()
        .ok_or_else(ToolError::bug)??;
    let reached = call
        .accounts()
        .each()
        .zip(outcomes)
        .map(|((account, _), outcome)| NamedInfo {
            name: account.config.id.name().unwrap_or_default().to_owned(),
            error: outcome
                .as_ref()
                .err()
                .map(|error| as_keys(&error.to_string())),
            info: outcome.ok(),
        });
    let missing = call.accounts().missing().iter().cloned();
    let all: Vec<_> = reached
        .chain(missing.map(|(name, error)| NamedInfo {
            name,
            info: None,
            error: Some(error),
        }))
        .collect();
    for NamedInfo { name, .. } in all.iter().filter(|one| one.error.is_some()) {
        call.note(format!(
            "The account {name} could not be read: see its `error`."
        ));
    }
    Ok(ServerInfo {
        first,
        accounts: Some(all).filter(|all| all.iter().any(|one| !one.name.is_empty())),
    })
}

async fn describe(call: &Call, account: &Account, discovery: &Discovery) -> Result<AccountInfo> {
    let works = |probe: Result<bool, DavError>| {
        probe.or_else(|error| {
            if error.allows_fallback() {
                Ok(false)
            } else {
                Err(error)
            }
        })
    };
    let features = match discovery
        .allowed
        .calendars
        .iter()
        .find(|calendar| calendar.facts.holds(Kind::Event) && !calendar.facts.is_subscribed)
    {
        Some(calendar) => Features {
            text_match: works(call.probe_text_match(calendar).await)?,
            free_busy: works(
                call.ask_free_busy(calendar, &(call.now..call.now.plus(DAY)))
                    .await
                    .map(|_| true),
            )?,
        },
        None => {
            call.note("There is no calendar of events to probe `features` on.");
            Features {
                text_match: false,
                free_busy: false,
            }
        }
    };
    let show = |text: Untrusted| text.shown(MAX_TEXT_LENGTH / 10).text;
    let tokens = |list: &[String]| {
        list.iter()
            .take(100)
            .map(Untrusted::new)
            .map(show)
            .collect()
    };
    Ok(AccountInfo {
        url: discovery.url.to_string(),
        principal: discovery
            .principal
            .as_ref()
            .map(|principal| principal.path().to_owned()),
        calendar_homes: discovery
            .homes
            .iter()
            .map(|home| home.path().to_owned())
            .collect(),
        dav: tokens(&discovery.classes),
        allowed_methods: tokens(&discovery.methods),
        scheduling: discovery.schedules() == Some(true),
        calendars: discovery
            .allowed
            .calendars
            .iter()
            .map(|calendar| abilities(calendar))
            .collect(),
        withheld: discovery.allowed.withheld,
        delegated: non_empty(call.delegated(account, discovery).await?),
        features,
        self_addresses: discovery.own.emails().map(show).collect(),
    })
}
