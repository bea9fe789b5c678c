//! list_calendars and get_server_info.

use crate::calendar::Kind;
use crate::calendar::clock::DAY;
use crate::calendar::details::OwnAddresses;
use crate::dav::DavError;
use crate::dav::registry::Calendar;
use crate::machine::account::{Account, Discovery};
use crate::machine::error::{Result, ToolError};
use crate::machine::present::non_empty;
use crate::machine::present::{Shortener, ToolResult};
use crate::machine::query::Call;
use crate::message::{Message, message};
use crate::setting::Setting;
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
#[derive(Clone, Serialize, JsonSchema)]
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
#[derive(Clone, Serialize, JsonSchema)]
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
        account: calendar.account().name().map(str::to_owned),
        components: facts.components.clone(),
        read_only: facts.is_read_only,
        subscribed: facts.is_subscribed.then_some(true),
    }
}

pub async fn list(call: &Call, _: NoArguments) -> Result<CalendarList> {
    call.gaps()
        .iter()
        .for_each(|gap| call.note(gap.note.clone()));
    let (mut owners, mut withheld, mut unmatched) = (Vec::new(), 0, Vec::new());
    let found = call
        .reader()
        .for_each_account(async |_, discovery| owners_in(call, discovery).await)
        .await;
    for ((account, discovery), found) in call.accounts().each().zip(found) {
        let (allowed, name) = (&discovery.allowed, account.config.id.name());
        let note = |text: Message| {
            let heading = name.map(|name| format!("Account {name}: "));
            call.note(message![heading.unwrap_or_default(), text].in_account(account.id()));
        };
        for number in &allowed.unmatched {
            note(message![
                Setting::Calendars,
                format!(": entry {number} matches no calendar. "),
                "Use a calendar's path or last path segment, not its display name.",
            ]);
        }
        if discovery.url_was_not_found {
            note(message![
                "The server has nothing at ",
                Setting::Url,
                " (HTTP 404), so the whole account was found from its root. If that was to be one \
                 calendar, correct its spelling.",
            ]);
        }
        owners.extend(found.unwrap_or_else(|error| {
            note(message![
                "Whether any calendar is somebody else's could not be looked up. ",
                error.message(),
            ]);
            vec![None; allowed.calendars.len()]
        }));
        if allowed.calendars.is_empty() && allowed.withheld == 0 {
            note("The account has no calendars. Create one in the server's own app.".into());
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
            call.caldav()
                .ownership(calendar)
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
#[derive(Clone, Serialize, JsonSchema)]
pub struct ServerInfo {
    #[serde(flatten)]
    first: AccountInfo,
    accounts: Option<Vec<NamedInfo>>,
}

#[skip_serializing_none]
#[derive(Clone, Serialize, JsonSchema)]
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
        .reader()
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
                .map(|error| call.render(error.message())),
            info: outcome.ok(),
        });
    let missing = call.accounts().missing();
    let all: Vec<_> = reached
        .chain(missing.map(|(account, error)| NamedInfo {
            name: account.name().unwrap_or_default().to_owned(),
            info: None,
            error: Some(call.render(error.message().in_account(account))),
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
            text_match: works(call.caldav().can_match_text(calendar, call.uuid()).await)?,
            free_busy: works(
                call.caldav()
                    .free_busy(calendar, &(call.now..call.now.plus(DAY)))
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
        allowed_methods: tokens(&call.caldav().allowed_methods(account, discovery).await?),
        scheduling: discovery.schedules() == Some(true),
        calendars: discovery
            .allowed
            .calendars
            .iter()
            .map(|calendar| abilities(calendar))
            .collect(),
        withheld: discovery.allowed.withheld,
        delegated: non_empty(delegated(call, account, discovery).await?),
        features,
        self_addresses: discovery.own.emails().map(show).collect(),
    })
}

/// The paths of other people's calendars that the allow-list could name, for whoever may know of
/// them.
async fn delegated(call: &Call, account: &Account, discovery: &Discovery) -> Result<Vec<String>> {
    if !account.config.calendars.is_empty() && !call.config().reveals_unlisted_calendars {
        return Ok(Vec::new());
    }
    Ok(call.caldav().unlisted_delegated(account, discovery).await?)
}

impl ToolResult for CalendarList {
    fn shorten(&mut self, shortener: &mut Shortener) {
        for calendar in shortener.list("calendars", &mut self.calendars) {
            let texts = [
                &mut calendar.name,
                &mut calendar.description,
                &mut calendar.color,
                &mut calendar.owner,
            ];
            shortener.texts("calendars", texts.into_iter().flatten());
        }
        shortener.list("unmatched", &mut self.unmatched);
    }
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
