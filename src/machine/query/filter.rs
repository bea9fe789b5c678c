//! What narrows and orders a listing of any kind. A cursor pins all of it.

use super::Call;
use super::window;
use crate::calendar::clock::Instant;
use crate::calendar::details::{Details, OwnAddresses, TextField};
use crate::calendar::zone::Zone;
use crate::machine::error::{Result, fail};
use crate::message::message;
use crate::setting::Setting;
use crate::text::{SearchQuery, Untrusted};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

/// The arguments of search_events, and those that other listings fill in.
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
    /// Adds the events and minutes of all pages
    #[serde(default, skip_serializing_if = "is_off")]
    pub totals: bool,
    #[schemars(skip)]
    pub parent_id: Option<String>,
    #[schemars(skip)]
    pub(super) display_timezone: Option<String>,
    /// What `changed_since` meant on the first page.
    #[schemars(skip)]
    since: Option<i64>,
}

fn is_off(switch: &bool) -> bool {
    !switch
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Match {
    Phrase,
    Words,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "UPPERCASE")]
pub enum Field {
    Summary,
    Description,
    Location,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "SCREAMING-KEBAB-CASE")]
enum OwnReply {
    NeedsAction,
    Accepted,
    Tentative,
    Declined,
}

impl Filter {
    /// As tasks and journals are searched.
    pub fn of_words(query: Option<String>) -> Self {
        Self {
            r#match: query.as_ref().map(|_| Match::Words),
            query,
            ..Self::default()
        }
    }

    pub fn narrows(&self) -> bool {
        [
            &self.query,
            &self.person,
            &self.category,
            &self.changed_since,
        ]
        .into_iter()
        .any(Option::is_some)
            || self.my_reply.is_some()
    }

    /// Whether it says no more than a phrase and its fields.
    pub(super) fn is_a_phrase(&self) -> bool {
        let phrase = Self {
            query: self.query.clone(),
            fields: self.fields.clone(),
            ..Self::default()
        };
        *self == phrase
            || *self
                == Self {
                    r#match: Some(Match::Phrase),
                    ..phrase
                }
    }

    pub fn searched(&self) -> Vec<TextField> {
        let all = [
            (Field::Summary, TextField::Summary),
            (Field::Description, TextField::Description),
            (Field::Location, TextField::Location),
        ];
        let is_named = |field| {
            self.fields
                .as_ref()
                .is_none_or(|fields| fields.contains(&field))
        };
        all.into_iter()
            .filter(|&(field, _)| is_named(field))
            .map(|(_, text)| text)
            .collect()
    }

    /// With whatever it leaves open taken from `pinned`.
    pub(super) fn upon(&self, pinned: &Self) -> Option<Self> {
        let [mut merged, given] =
            [pinned, self].map(|filter| serde_json::to_value(filter).unwrap_or_default());
        merged.as_object_mut()?.extend(given.as_object()?.clone());
        serde_json::from_value(merged).ok()
    }

    /// Checks it, and fixes what depends on the day. `zone` is that of the window.
    pub(super) fn settle(&mut self, call: &Call, zone: &Zone) -> Result<()> {
        for (name, text) in [
            ("query", &self.query),
            ("person", &self.person),
            ("category", &self.category),
        ] {
            if text
                .as_ref()
                .is_some_and(|text| SearchQuery::new(text).is_empty())
            {
                return fail(format!(
                    "`{name}` has nothing to search for. Give a word, or leave it out."
                ));
            }
        }
        if let (Some(text), None) = (&self.changed_since, self.since) {
            self.since = Some(
                window::instant(call, "changed_since", text, zone)?
                    .instant(zone)
                    .0,
            );
        }
        for (account, found) in call.accounts().each() {
            if self.my_reply.is_some() && found.own.emails().next().is_none() {
                let there = account
                    .config
                    .id
                    .name()
                    .map(|name| format!(" in the account {name}"))
                    .unwrap_or_default();
                let advice = message![
                    "The server does not tell the user's address, so no invitation",
                    there,
                    " is known to be theirs. Set ",
                    Setting::UserEmail,
                    "."
                ];
                call.note(advice.in_account(account.id()));
            }
        }
        Ok(())
    }

    /// Whether a component passes. `None` if all do.
    pub fn test(&self) -> Option<impl Fn(Details, &OwnAddresses) -> bool> {
        let [query, person] =
            [&self.query, &self.person].map(|text| text.as_deref().map(SearchQuery::new));
        let searched = self.searched();
        let reply = self.my_reply.map(|reply| match reply {
            OwnReply::NeedsAction => "NEEDS-ACTION",
            OwnReply::Accepted => "ACCEPTED",
            OwnReply::Tentative => "TENTATIVE",
            OwnReply::Declined => "DECLINED",
        });
        self.narrows()
            .then_some(move |part: Details, own: &OwnAddresses| {
                let mut texts = searched.iter().filter_map(|&field| part.text(field));
                let has_text = |needle| match self.r#match {
                    Some(Match::Words) => {
                        Untrusted::contain_all_words(&texts.collect::<Vec<_>>(), needle)
                    }
                    Some(Match::Phrase) | None => texts.any(|text| text.contains(needle)),
                };
                let has_person = |needle| {
                    (part.organizer(own).into_iter().chain(part.attendees(own))).any(|one| {
                        Untrusted::contain_all_words(
                            &[one.name, one.email].map(Option::unwrap_or_default),
                            needle,
                        )
                    })
                };
                self.since
                    .is_none_or(|since| part.changed_at() >= Some(Instant(since)))
                    && reply.is_none_or(|reply| {
                        part.own_reply(own)
                            .is_some_and(|given| given.same_words_as(reply))
                    })
                    && (self.category.as_ref()).is_none_or(|name| {
                        part.categories().iter().any(|own| own.same_words_as(name))
                    })
                    && person.as_ref().is_none_or(has_person)
                    && query.as_ref().is_none_or(has_text)
            })
    }
}
