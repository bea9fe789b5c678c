//! The other people in a write: whose copy it changes, who hears of it, and whether that needs a yes.

use crate::calendar::budget::Budget;
use crate::calendar::edit::{self, Context, Storage};
use crate::calendar::meeting::{Audience, Recipients};
use crate::calendar::{Entry, Kind};
use crate::dav::registry::Place;
use crate::machine::account::{Custody, Discovery};
use crate::machine::error::{Result, fail};
use crate::machine::query::Call;
use crate::machine::query::selection::locate;
use crate::machine::write::{Asking, Current, Notice};
use std::rc::Rc;

pub const NOBODY_IS_NOTIFIED: &str = "Nobody is notified.";

/// An entry that is about to be written, and what is known of its calendar.
pub struct Held {
    pub entry: Entry,
    pub custody: Rc<Custody>,
    pub discovery: Rc<Discovery>,
}

impl Held {
    pub async fn read(call: &Call, place: &Place, kind: Kind) -> Result<(Self, Current)> {
        let (entry, current) = call.read_for_write(place, kind).await?;
        Ok((Self::new(call, place, entry).await?, current))
    }

    /// Asks whose the calendar is only if that can matter.
    pub async fn new(call: &Call, place: &Place, entry: Entry) -> Result<Self> {
        let is_confidential = entry.all_details().iter().any(|part| part.is_confidential());
        let discovery = Rc::clone(call.discovery(&place.calendar));
        let custody = match entry.has_attendees() || is_confidential || discovery.product.may_hide_alarms {
            true => call.custody(&place.calendar).await?,
            false => Rc::new(Custody::plain(&discovery)),
        };
        if custody.conceals_entries && is_confidential {
            return fail(
                "The entry is confidential and in somebody else's calendar, where this server (Nextcloud) shows only a mask \
                 of it. A write would replace the original with that mask. Ask the calendar's owner to make the change.",
            );
        }
        Ok(Self { entry, custody, discovery })
    }

    /// Notes and gives a warning, if setting `private` there would hide the entry from the user too.
    pub async fn vanishing(call: &Call, place: &Place, private: Option<bool>) -> Result<Option<String>> {
        if private != Some(true) || !call.custody(&place.calendar).await?.conceals_entries {
            return Ok(None);
        }
        let warning = "Warning: in somebody else's calendar this server (Nextcloud) hides a private entry from the user too, \
            so only the calendar's owner can see it or change it back.";
        call.note(warning);
        Ok(Some(warning.to_owned()))
    }

    pub fn editing<'a>(&'a self, call: &'a Call) -> Context<'a> {
        let product = self.discovery.product;
        let storage = Storage {
            owner: self.custody.owner.as_ref(),
            sends_notices: self.discovery.schedules() != Some(false),
            goes_by_last_status: product.goes_by_last_status,
            drops_early_overrides: product.drops_early_overrides,
        };
        Context { storage, viewer: call.viewer(), now: call.now, own: &self.discovery.own }
    }

    /// Refuses a new version that the server would turn into the opposite reply.
    pub fn require_sendable(&self, new: &Entry) -> Result<()> {
        let deleted = || self.entry.schedule.deleted_slots(&Budget::for_one_series());
        if self.discovery.product.declines_on_undelete
            && Recipients::of(&self.entry, &self.custody.sender) == Some(Recipients::Organizer)
            && deleted().into_iter().any(|slot| locate(new, Some(slot)).is_ok())
        {
            return fail(
                "This server (SOGo) would tell the organiser that the user declines the whole series, if a deleted occurrence \
                 of it came back. Ask the organiser to send it again.",
            );
        }
        Ok(())
    }

    /// The reply to send before the whole is deleted, where the delete itself would send a broken one.
    pub fn farewell(&self, call: &Call) -> Option<Vec<u8>> {
        let others = self.others(call, None);
        let is_needed = self.discovery.product.blanks_answers_on_delete
            && (others.recipients, others.notice) == (Some(Recipients::Organizer), Notice::Sent)
            && self.entry.parts().len() > 1;
        let context = Context { own: &self.custody.sender, ..self.editing(call) };
        let (declined, _) = is_needed.then(|| edit::reply(&self.entry, None, "DECLINED", context))?.ok()?;
        Some(declined.document.to_bytes())
    }

    /// `new` is what will replace it. Without one it is deleted, or put back.
    pub fn others(&self, call: &Call, new: Option<&Entry>) -> Others {
        let (entry, sender) = (&self.entry, &self.custody.sender);
        let recipients = Recipients::of(entry, sender).filter(|_| entry.schedule.kind != Kind::Journal);
        let is_unscheduled = entry.schedule.kind == Kind::Task && self.discovery.product.schedules_only_events;
        let schedules = if is_unscheduled { Some(false) } else { self.discovery.schedules() };
        // In a share the server would take a delete of the owner's copy for the user's own refusal.
        let speaks_for_holder = self.custody.owner.as_ref().is_none_or(|owner| owner.shares_any_with(sender));
        let is_an_answer = || {
            new.map_or(speaks_for_holder, |new| {
                let is_in_both = |slot| [entry, new].into_iter().all(|one| locate(one, slot).is_ok());
                entry.other_answers(new, sender).into_iter().any(|slot| speaks_for_holder || is_in_both(slot))
            })
        };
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
                        && address.chars().all(|letter| letter.is_ascii_alphanumeric() || "@.+-_/".contains(letter))
                };
                owner
                    .best()
                    .map(|address| address.scrubbed())
                    .filter(is_plain)
                    .unwrap_or_else(|| "somebody else".to_owned())
            }),
            is_withheld: self.discovery.product.withholds_single_cancellations
                && recipients == Some(Recipients::Attendees)
                && new.is_some_and(|new| cancels_an_occurrence(entry, new)),
            erases_alarms: self.custody.hides_alarms && new.is_some(),
        }
    }
}

fn cancels_an_occurrence(old: &Entry, new: &Entry) -> bool {
    let is_live = |entry: &Entry, slot| locate(entry, slot).is_ok_and(|found| !entry.details(&found).is_cancelled());
    let (parts, mut overridden) = (new.all_details(), new.schedule.overridden());
    is_live(new, None) && overridden.any(|one| parts[one.part].is_cancelled() && is_live(old, one.slot))
}

pub struct Others {
    /// Of the person whose calendar it is.
    pub audience: Audience,
    pub notice: Notice,
    recipients: Option<Recipients>,
    schedules: Option<bool>,
    /// Of the calendar, if it is not the user's and the entry has attendees.
    owner: Option<String>,
    is_withheld: bool,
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
        let who = self.who_hears().unwrap_or_else(|| NOBODY_IS_NOTIFIED.to_owned());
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
            (Notice::Sent, ..) if self.is_withheld => {
                "Warning: this server (Cyrus) may not pass a cancelled occurrence on, \
                so the attendees may go on seeing it. Deleting the occurrence does reach them."
                    .to_owned()
            }
            (Notice::Sent, Some(_), _) => format!("{who} may be notified."),
            (Notice::Sent, None, _) => {
                format!("{who} may be notified, but this server does not say whether it sends notices.")
            }
            (Notice::Suppressed, ..) if self.owner.is_some() => {
                "Nobody is notified, so all other copies stay as they are.".to_owned()
            }
            (Notice::Suppressed, ..) => NOBODY_IS_NOTIFIED.to_owned(),
            (_, Some(false), _) => format!("This server sends no notices about it, so {whom} will not be told."),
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
