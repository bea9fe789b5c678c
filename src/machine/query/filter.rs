//! What narrows and orders a listing of any kind. A cursor pins all of it.

use super::Call;
use super::window::{self, Ends};
use crate::calendar::busy::Span;
use crate::calendar::clock::Instant;
use crate::calendar::details::{Details, OwnAddresses, TextField};
use crate::calendar::zone::Zone;
use crate::machine::account::Discovery;
use crate::machine::error::{Result, fail};
use crate::message::message;
use crate::setting::Setting;
use crate::text::{SearchQuery, Untrusted};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

/// The filters of a listing. search_events takes them as its arguments, and the other listings
/// fill in those that they have.
#[skip_serializing_none]
#[derive(Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Filter {
    #[schemars(length(max = 1000))]
    pub query: Option<String>,
    /// words: all, in any order. Default phrase
    pub r#match: Option<Match>,
    /// For query. Default all
    pub fields: Option<Vec<Field>>,
    /// Part of an organiser's or attendee's name or address
    #[schemars(length(max = 200))]
    pub person: Option<String>,
    #[schemars(length(max = 200))]
    category: Option<String>,
    /// NEEDS-ACTION: unanswered invitations
    my_reply: Option<OwnReply>,
    /// A date or time
    pub changed_since: Option<String>,
    /// Only a series' first match, with `occurrences`
    #[serde(default, skip_serializing_if = "is_off")]
    pub one_per_series: bool,
    /// Without from, searches the past year
    #[serde(default, skip_serializing_if = "is_off")]
    pub latest_first: bool,
    /// Only events that overlap other busy time
    #[serde(default, skip_serializing_if = "is_off")]
    pub clashing: bool,
    /// Only events with another's title and start
    #[serde(default, skip_serializing_if = "is_off")]
    pub duplicates: bool,
    /// Sums all pages: minutes, and all-day events as days and workdays
    #[serde(default, skip_serializing_if = "is_off")]
    pub totals: bool,
    /// Totals in groups; lists events only with limit
    pub totals_by: Option<Grouping>,
    /// The task whose subtasks are listed.
    #[schemars(skip)]
    pub parent_id: Option<String>,
    /// What `changed_since` meant on the first page, in seconds since 1970.
    #[schemars(skip)]
    since: Option<i64>,
    /// The earliest time at which a listed task was completed.
    #[schemars(skip)]
    pub completed_from: Option<String>,
    /// The time before which a listed task was completed.
    #[schemars(skip)]
    pub completed_to: Option<String>,
    /// What those two meant on the first page, in seconds since 1970.
    #[schemars(skip)]
    completed: Option<std::ops::Range<i64>>,
}

fn is_off(switch: &bool) -> bool {
    !switch
}

// How a query of several words is matched.
#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Match {
    #[default]
    Phrase,
    Words,
}

// A text of an entry that a query can be matched with.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "UPPERCASE")]
pub enum Field {
    Summary,
    Description,
    Location,
}

// What the events of a total are grouped by.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Grouping {
    Week,
    Month,
    Calendar,
    Category,
    Person,
}

// The user's answer to an invitation.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "SCREAMING-KEBAB-CASE")]
enum OwnReply {
    NeedsAction,
    Accepted,
    Tentative,
    Declined,
}

impl OwnReply {
    /// The answer as iCalendar writes it in an attendee's PARTSTAT.
    fn as_str(self) -> &'static str {
        match self {
            Self::NeedsAction => "NEEDS-ACTION",
            Self::Accepted => "ACCEPTED",
            Self::Tentative => "TENTATIVE",
            Self::Declined => "DECLINED",
        }
    }
}

impl Filter {
    /// A filter that looks for all words of the query, as the searches of tasks and journals do.
    pub fn of_words(query: Option<String>) -> Self {
        Self {
            r#match: query.is_some().then_some(Match::Words),
            query,
            ..Self::default()
        }
    }

    /// Whether it leaves out entries for what is written in them.
    pub fn narrows(&self) -> bool {
        self.query.is_some()
            || self.person.is_some()
            || self.category.is_some()
            || self.changed_since.is_some()
            || self.my_reply.is_some()
    }

    /// Whether it leaves out events for how they relate to other events.
    pub fn compares_events(&self) -> bool {
        self.clashing || self.duplicates
    }

    pub fn wants_totals(&self) -> bool {
        self.totals || self.totals_by.is_some()
    }

    /// Whether it asks for the invitations that the user has declined.
    pub fn asks_for_declined(&self) -> bool {
        self.my_reply == Some(OwnReply::Declined)
    }

    /// The time in which the listed tasks were completed, if the filter asks for completed ones.
    pub fn completed_within(&self) -> Option<Span> {
        let seconds = self.completed.as_ref()?;
        Some(Instant(seconds.start)..Instant(seconds.end))
    }

    /// Whether a later page depends on the part of the window that earlier pages have covered.
    pub(super) fn needs_whole_window(&self) -> bool {
        self.one_per_series || self.wants_totals()
    }

    /// Whether all that this filter says is also said by the `pinned` one.
    pub(super) fn is_part_of(&self, pinned: &Self) -> bool {
        fn agrees<T: PartialEq>(given: &Option<T>, pinned: &Option<T>) -> bool {
            given.is_none() || given == pinned
        }
        // Naming every field here makes the compiler point to this function when one is added.
        let Self {
            query,
            r#match,
            fields,
            person,
            category,
            my_reply,
            changed_since,
            one_per_series,
            latest_first,
            clashing,
            duplicates,
            totals,
            totals_by,
            parent_id,
            since: _,
            completed_from,
            completed_to,
            completed: _,
        } = self;
        agrees(query, &pinned.query)
            && agrees(r#match, &Some(pinned.r#match.unwrap_or_default()))
            && (fields.is_none() || self.searched_fields() == pinned.searched_fields())
            && agrees(person, &pinned.person)
            && agrees(category, &pinned.category)
            && agrees(my_reply, &pinned.my_reply)
            && agrees(changed_since, &pinned.changed_since)
            && (!one_per_series || pinned.one_per_series)
            && (!latest_first || pinned.latest_first)
            && (!clashing || pinned.clashing)
            && (!duplicates || pinned.duplicates)
            && (!totals || pinned.wants_totals())
            && agrees(totals_by, &pinned.totals_by)
            && agrees(completed_from, &pinned.completed_from)
            && agrees(completed_to, &pinned.completed_to)
            && agrees(parent_id, &pinned.parent_id)
    }

    /// Checks the filter, and fixes the times in it, which are read in `zone`.
    pub(super) fn settle(&mut self, call: &Call, zone: &Zone) -> Result<()> {
        for (name, text) in [
            ("query", &self.query),
            ("person", &self.person),
            ("category", &self.category),
        ] {
            if let Some(text) = text
                && SearchQuery::new(text).is_empty()
            {
                return fail(format!(
                    "`{name}` has nothing to search for. Give a word, or leave it out."
                ));
            }
        }
        if let (Some(text), None) = (&self.changed_since, self.since) {
            let time = window::instant(call, "changed_since", text, zone)?;
            self.since = Some(time.instant(zone).0);
        }
        if self.completed.is_none() {
            self.settle_completion(call, zone)?;
        }
        if self.my_reply.is_some() {
            note_unknown_addresses(call);
        }
        Ok(())
    }

    /// Fixes the time that `completed_from` and `completed_to` mean. An end that is not given is
    /// left open.
    fn settle_completion(&mut self, call: &Call, zone: &Zone) -> Result<()> {
        let from = ("completed_from", self.completed_from.as_deref());
        let to = ("completed_to", self.completed_to.as_deref());
        let Ends { from, to } = Ends::read(call, from, to, zone)?;
        if from.is_none() && to.is_none() {
            return Ok(());
        }
        let (from, to) = (from.unwrap_or(Instant::MIN), to.unwrap_or(Instant::MAX));
        if to <= from {
            return fail(
                "`completed_to` must be after `completed_from`. For one day, give its date as both.",
            );
        }
        self.completed = Some(from.0..to.0);
        Ok(())
    }

    /// Prepares the filter for testing entries. Returns `None` if every entry would pass.
    pub fn matcher(&self) -> Option<Matcher<'_>> {
        self.narrows().then(|| Matcher {
            filter: self,
            query: self.query.as_deref().map(SearchQuery::new),
            person: self.person.as_deref().map(SearchQuery::new),
            fields: self
                .searched_fields()
                .into_iter()
                .map(Field::text)
                .collect(),
        })
    }

    /// The fields in which the query is looked for, in a fixed order.
    fn searched_fields(&self) -> Vec<Field> {
        let mut searched = vec![Field::Summary, Field::Description, Field::Location];
        if let Some(named) = &self.fields {
            searched.retain(|field| named.contains(field));
        }
        searched
    }
}

impl Field {
    fn text(self) -> TextField {
        match self {
            Self::Summary => TextField::Summary,
            Self::Description => TextField::Description,
            Self::Location => TextField::Location,
        }
    }
}

/// Notes each account in which no invitation can be recognised as the user's.
fn note_unknown_addresses(call: &Call) {
    for (account, discovery) in call.accounts().each() {
        if discovery.own.emails().next().is_some() {
            continue;
        }
        let name = account.id().name();
        let advice = message![
            "The server does not tell the user's address, so no invitation",
            name.map_or(String::new(), |name| format!(" in the account {name}")),
            " is known to be theirs. Set ",
            Setting::UserEmail,
            "."
        ];
        call.note(advice.in_account(account.id()));
    }
}

/// A [`Filter`] whose texts are prepared for searching many entries.
pub struct Matcher<'a> {
    filter: &'a Filter,
    query: Option<SearchQuery>,
    person: Option<SearchQuery>,
    fields: Vec<TextField>,
}

impl Matcher<'_> {
    /// Whether a part of an entry passes the filter. `account` is the one that it is in.
    pub fn admits(&self, part: Details, account: &Discovery) -> bool {
        let own = &account.own;
        self.has_changed(part, account)
            && self.has_reply(part, own)
            && self.has_category(part)
            && self.has_person(part, own)
            && self.has_text(part)
    }

    fn has_changed(&self, part: Details, account: &Discovery) -> bool {
        let Some(since) = self.filter.since.map(Instant) else {
            return true;
        };
        // In a feed, DTSTAMP is when the file was made (RFC 5545 §3.8.7.2).
        let changed_at = if account.is_feed() {
            part.last_modified().or_else(|| part.created())
        } else {
            part.changed_at()
        };
        changed_at >= Some(since)
    }

    fn has_reply(&self, part: Details, own: &OwnAddresses) -> bool {
        let Some(wanted) = self.filter.my_reply else {
            return true;
        };
        part.own_reply(own)
            .is_some_and(|reply| reply.same_words_as(wanted.as_str()))
    }

    fn has_category(&self, part: Details) -> bool {
        let Some(wanted) = &self.filter.category else {
            return true;
        };
        let categories = part.categories();
        categories.iter().any(|name| name.same_words_as(wanted))
    }

    fn has_person(&self, part: Details, own: &OwnAddresses) -> bool {
        let Some(wanted) = &self.person else {
            return true;
        };
        let mut people = part.organizer(own).into_iter().chain(part.attendees(own));
        people.any(|person| {
            let texts = [person.name, person.email].map(Option::unwrap_or_default);
            Untrusted::contain_all_words(&texts, wanted)
        })
    }

    fn has_text(&self, part: Details) -> bool {
        let Some(query) = &self.query else {
            return true;
        };
        let mut texts = self.fields.iter().filter_map(|&field| part.text(field));
        match self.filter.r#match.unwrap_or_default() {
            Match::Phrase => texts.any(|text| text.contains(query)),
            Match::Words => Untrusted::contain_all_words(&texts.collect::<Vec<_>>(), query),
        }
    }
}
