//! The other people in a write: whose copy it changes, who hears of it, and whether that needs a yes.

use crate::calendar::edit::{Context, Storage};
use crate::calendar::meeting::{Audience, Recipients};
use crate::calendar::{Entry, Kind};
use crate::dav::registry::Place;
use crate::machine::account::Custody;
use crate::machine::error::{Result, fail};
use crate::machine::query::Call;
use crate::machine::write::{Asking, Current, Notice};
use std::rc::Rc;

/// An entry that is about to be written, and what is known of its calendar.
pub struct Held {
    pub entry: Entry,
    pub custody: Rc<Custody>,
}

impl Held {
    pub async fn read(call: &Call, place: &Place, kind: Kind) -> Result<(Self, Current)> {
        let (entry, current) = call.read_for_write(place, kind).await?;
        Ok((Self::new(call, place, entry).await?, current))
    }

    /// Asks whose the calendar is only if that can matter.
    pub async fn new(call: &Call, place: &Place, entry: Entry) -> Result<Self> {
        let is_confidential = entry.all_details().iter().any(|part| part.is_confidential());
        let custody = match entry.has_attendees() || is_confidential || call.discovery.product.may_hide_alarms {
            true => call.custody(&place.calendar).await?,
            false => Rc::new(Custody::plain(&call.discovery)),
        };
        if custody.conceals_entries && is_confidential {
            return fail(
                "The entry is confidential and in somebody else's calendar, where this server (Nextcloud) shows only a mask \
                 of it. A write would replace the original with that mask. Ask the calendar's owner to make the change.",
            );
        }
        Ok(Self { entry, custody })
    }

    pub fn editing<'a>(&'a self, call: &'a Call) -> Context<'a> {
        let product = call.discovery.product;
        let storage = Storage {
            owner: self.custody.owner.as_ref(),
            sends_notices: call.discovery.schedules() != Some(false),
            goes_by_last_status: product.goes_by_last_status,
            drops_early_overrides: product.drops_early_overrides,
        };
        Context { storage, ..call.editing() }
    }

    /// `new` is what will replace it. Without one it is deleted, or put back.
    pub fn others(&self, call: &Call, new: Option<&Entry>) -> Others {
        let (entry, sender) = (&self.entry, &self.custody.sender);
        let recipients = Recipients::of(entry, sender).filter(|_| entry.schedule.kind != Kind::Journal);
        let schedules = call.discovery.schedules();
        let is_an_answer = || new.is_none_or(|new| !entry.other_answers(new, sender).is_empty());
        Others {
            audience: Audience::of(entry, self.editing(call).holder()),
            notice: match recipients.filter(|_| schedules != Some(false)) {
                Some(Recipients::Organizer) if !is_an_answer() => Notice::Suppressed,
                Some(Recipients::Organizer | Recipients::Attendees) => Notice::Sent,
                Some(Recipients::LeftToAnApp | Recipients::NotAParty) | None => Notice::None,
            },
            recipients,
            schedules,
            owner: self.custody.owner.as_ref().filter(|_| entry.has_attendees()).map(|owner| {
                // A question is made of our own words, so it takes an address only if that is nothing more.
                let is_plain = |address: &String| {
                    address.len() <= 80
                        && address.chars().all(|letter| letter.is_ascii_alphanumeric() || "@.+-_".contains(letter))
                };
                owner
                    .emails()
                    .map(|address| address.scrubbed())
                    .find(is_plain)
                    .unwrap_or_else(|| "somebody else".to_owned())
            }),
            erases_alarms: self.custody.hides_alarms && new.is_some(),
        }
    }
}

pub struct Others {
    /// Of the person whose calendar it is.
    pub audience: Audience,
    pub notice: Notice,
    recipients: Option<Recipients>,
    schedules: Option<bool>,
    /// Of the calendar, if it is not the user's and the entry has attendees.
    owner: Option<String>,
    erases_alarms: bool,
}

impl Others {
    /// For an edit that nothing else calls for a question about. `is_significant` for a new time, rule or status.
    pub fn asking(&self, is_significant: bool) -> Asking {
        if is_significant && self.owner.is_some() {
            Asking::Always
        } else if self.notice == Notice::Sent || self.erases_alarms {
            Asking::InADialog
        } else {
            Asking::Never
        }
    }

    pub fn is_in_own_calendar(&self) -> bool {
        self.owner.is_none()
    }

    /// For a question.
    pub fn sentences(&self) -> String {
        let who = self.who_hears().unwrap_or_else(|| "Nobody is notified.".to_owned());
        self.whose_copy().into_iter().chain([who]).chain(self.alarms()).collect::<Vec<_>>().join(" ")
    }

    /// The same for the model, which may see no question.
    pub fn note(&self, call: &Call) {
        [self.whose_copy(), self.who_hears(), self.alarms()].into_iter().flatten().for_each(|note| call.note(note));
    }

    pub fn whose_copy(&self) -> Option<String> {
        self.owner.as_ref().map(|owner| format!("The calendar belongs to {owner}, so it is their copy that changes."))
    }

    fn who_hears(&self) -> Option<String> {
        let recipients = self.recipients?;
        let (who, whom) = match (recipients, self.audience) {
            (Recipients::Attendees, _) | (Recipients::LeftToAnApp | Recipients::NotAParty, Audience::Attendees) => {
                ("Its attendees", "the attendees")
            }
            (Recipients::Organizer, Audience::Attendees) if self.notice != Notice::Sent => {
                ("Its attendees", "the attendees")
            }
            _ => ("Its organiser", "the organiser"),
        };
        Some(match (self.notice, self.schedules, recipients) {
            (Notice::Sent, Some(_), _) => format!("{who} may be notified."),
            (Notice::Sent, None, _) => {
                format!("{who} may be notified, but this server does not say whether it sends notices.")
            }
            (Notice::Suppressed, ..) if self.owner.is_some() => {
                "Nobody is notified, so all other copies stay as they are.".to_owned()
            }
            (Notice::Suppressed, ..) => "Nobody is notified.".to_owned(),
            (_, Some(false), _) => format!("This server sends no notices, so {whom} will not be told."),
            (.., Recipients::LeftToAnApp) => {
                format!(
                    "The entry leaves notices to another app (SCHEDULE-AGENT), so {whom} will not be told by the server."
                )
            }
            _ => format!(
                "The server does not take this for a meeting of the calendar's user, so {whom} will not be told."
            ),
        })
    }

    fn alarms(&self) -> Option<String> {
        self.erases_alarms.then(|| {
            "Warning: this calendar is set to hide its alarms from apps (SOGo), so the change erases any that the entry has.".to_owned()
        })
    }
}
