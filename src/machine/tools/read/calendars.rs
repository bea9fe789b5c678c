//! list_calendars, which lists the calendars that may be used.

use crate::calendar::details::OwnAddresses;
use crate::dav::registry::Calendar;
use crate::machine::account::{Account, Discovery};
use crate::machine::error::Result;
use crate::machine::present::{Shortener, ToolResult, non_empty};
use crate::machine::query::Call;
use crate::machine::query::not_busy::NotBusy;
use crate::message::{Message, message};
use crate::setting::Setting;
use crate::text::{self, Untrusted};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

/// How many characters of a calendar's name or description are shown.
const MAX_TEXT_LENGTH: usize = 2_000;

/// The arguments of a tool that takes none.
#[derive(Deserialize, JsonSchema)]
pub struct NoArguments {}

/// The result of list_calendars.
#[skip_serializing_none]
#[derive(Clone, Serialize, JsonSchema)]
pub struct CalendarList {
    calendars: Vec<CalendarView>,
    count: usize,
    // How many of the user's calendars the allow-lists hide.
    withheld: usize,
    // The numbers of the allow-lists' entries that match no calendar.
    unmatched: Option<Vec<usize>>,
}

// A calendar, with the texts that its owner has given it.
#[skip_serializing_none]
#[derive(Clone, Serialize, JsonSchema)]
struct CalendarView {
    #[serde(flatten)]
    abilities: Abilities,
    url: String,
    name: Option<String>,
    // What short rows call it.
    short_name: String,
    // It is set if the settings say that its events are not the user's own time.
    not_busy: Option<bool>,
    description: Option<String>,
    color: Option<String>,
    // The address of the owner, if that is somebody other than the user.
    owner: Option<String>,
    warnings: Option<Vec<&'static str>>,
}

// What a calendar can hold and whether it can be written. It has none of the calendar's own text.
#[skip_serializing_none]
#[derive(Clone, Serialize, JsonSchema)]
pub(super) struct Abilities {
    id: String,
    account: Option<String>,
    components: Vec<&'static str>,
    read_only: bool,
    subscribed: Option<bool>,
    feed: Option<bool>,
}

impl Abilities {
    pub(super) fn of(call: &Call, calendar: &Calendar) -> Self {
        let facts = &calendar.facts;
        Self {
            id: calendar.id().to_owned(),
            account: calendar.account().name().map(str::to_owned),
            components: facts.components.clone(),
            read_only: facts.is_read_only || call.has_read_only_grant(),
            subscribed: facts.is_subscribed.then_some(true),
            feed: facts.is_feed.then_some(true),
        }
    }
}

pub async fn list(call: &Call, _: NoArguments) -> Result<CalendarList> {
    for gap in call.gaps() {
        call.note(gap.note.clone());
    }
    let (mut known, not_busy) = (call.known_calendars(), NotBusy::of(call));
    for fault in &not_busy.faults {
        call.note(fault.clone());
    }
    let look_up = async |_: &Account, discovery: &Discovery| owners_in(call, discovery).await;
    let owners_by_account = call.reader().for_each_account(look_up).await;
    let (mut calendars, mut withheld, mut unmatched) = (Vec::new(), 0, Vec::new());
    for ((account, discovery), owners) in call.accounts().each().zip(owners_by_account) {
        let allowed = &discovery.allowed;
        note_doubtful_settings(call, account, discovery);
        let owners = owners.unwrap_or_else(|error| {
            let text = "Whether any calendar is somebody else's could not be looked up. ";
            note_on(call, account, message![text, error.message()]);
            vec![None; allowed.calendars.len()]
        });
        if allowed.calendars.is_empty() && allowed.withheld == 0 {
            let text = "The account has no calendars. Create one in the server's own app.";
            note_on(call, account, text.into());
        }
        for (calendar, owner) in allowed.calendars.iter().zip(owners) {
            let short_name = known.name_in_rows(calendar);
            calendars.push(CalendarView::new(
                call, calendar, owner, short_name, &not_busy,
            ));
        }
        withheld += allowed.withheld;
        unmatched.extend(&allowed.unmatched);
    }
    Ok(CalendarList {
        count: calendars.len(),
        calendars,
        withheld,
        unmatched: non_empty(unmatched),
    })
}

impl CalendarView {
    fn new(
        call: &Call,
        calendar: &Calendar,
        owner: Option<Untrusted>,
        short_name: String,
        not_busy: &NotBusy,
    ) -> Self {
        let show = |text: &Option<Untrusted>| {
            let shown = text.as_ref()?.shown(MAX_TEXT_LENGTH).text;
            (!shown.is_empty()).then_some(shown)
        };
        let facts = &calendar.facts;
        let texts = [&facts.name, &facts.description, &facts.color, &owner];
        Self {
            abilities: Abilities::of(call, calendar),
            url: calendar.url().to_string(),
            name: show(&facts.name),
            short_name,
            not_busy: not_busy.lists(calendar).then_some(true),
            description: show(&facts.description),
            color: show(&facts.color),
            owner: show(&owner),
            warnings: non_empty(text::inspect(texts.into_iter().flatten()).warnings),
        }
    }
}

/// Looks up the owner's address for each of an account's calendars. The user's own have none.
async fn owners_in(call: &Call, discovery: &Discovery) -> Result<Vec<Option<Untrusted>>> {
    let mut owners = Vec::new();
    for calendar in &discovery.allowed.calendars {
        let ownership = call.caldav().ownership(calendar).await?;
        owners.push(ownership.owner.as_ref().and_then(OwnAddresses::best));
    }
    Ok(owners)
}

/// Notes those settings of an account that do not lead where the user probably meant.
fn note_doubtful_settings(call: &Call, account: &Account, discovery: &Discovery) {
    for number in &discovery.allowed.unmatched {
        let text = message![
            Setting::Calendars,
            format!(": entry {number} matches no calendar. "),
            "Use a calendar's path or last path segment, not its display name.",
        ];
        note_on(call, account, text);
    }
    if discovery.url_was_not_found {
        let text = message![
            "The server has nothing at ",
            Setting::Url,
            " (HTTP 404), so the whole account was found from its root. If that was to be one \
             calendar, correct its spelling.",
        ];
        note_on(call, account, text);
    }
}

/// Adds a note about one account, headed by the account's name if it has one.
fn note_on(call: &Call, account: &Account, text: Message) {
    let heading = account.id().name().map(|name| format!("Account {name}: "));
    call.note(message![heading.unwrap_or_default(), text].in_account(account.id()));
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
