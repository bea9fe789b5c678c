//! What a write means beyond its entry: whose copy changes, who hears of it, and what is lost for
//! good.
//!
//! The model is told the same in notes, since it may see no question. So each fact has one
//! sentence, which serves both.

/// The facts that close a question.
#[derive(Clone, Default)]
pub struct Consequences {
    /// The calendar's owner, if that is not the user and the entry has attendees.
    pub owner: Option<Owner>,
    pub notification: Notification,
    /// Whole sentences on what the server will do that the user may not expect.
    pub warnings: Vec<&'static str>,
    pub losses: Vec<Loss>,
}

impl Consequences {
    /// A sentence for each warning and each loss.
    pub fn cautions(&self) -> impl Iterator<Item = &'static str> {
        let losses = self.losses.iter().map(|loss| loss.sentence());
        self.warnings.iter().copied().chain(losses)
    }
}

/// Somebody else, whose calendar the user may write to.
#[derive(Clone)]
pub struct Owner {
    /// Their e-mail address, if it is known and holds nothing but an address.
    pub address: Option<String>,
}

impl Owner {
    pub fn sentence(&self) -> String {
        let owner = self.address.as_deref().unwrap_or("somebody else");
        format!("The calendar belongs to {owner}, so it is their copy that changes.")
    }
}

/// The other side of a meeting.
#[derive(Clone, Copy, PartialEq)]
pub enum Party {
    Attendees,
    Organizer,
}

/// Whether the other side of a meeting hears of a write, and why not if it does not.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Notification {
    /// There is nobody to tell, or the change is the user's own business.
    #[default]
    Nobody,
    /// Nobody is told of a change to somebody else's copy.
    OnlyThisCopy,
    Sent(Party),
    /// They are meant to be told, but the server does not say whether it sends notices.
    Uncertain(Party),
    /// The server is asked to tell nobody, but is not known to obey.
    Unwanted(Party),
    /// The server sends no notices about such an entry.
    Unsupported(Party),
    /// The entry says that some app sends its notices.
    LeftToAnApp(Party),
    /// The server knows the calendar's user neither as the organiser nor as an attendee.
    NotAParty(Party),
}

impl Notification {
    pub fn may_reach_others(self) -> bool {
        matches!(self, Self::Sent(_) | Self::Uncertain(_) | Self::Unwanted(_))
    }

    pub fn sentence(self) -> String {
        let its = |party| match party {
            Party::Attendees => "Its attendees",
            Party::Organizer => "Its organiser",
        };
        let the = |party| match party {
            Party::Attendees => "the attendees",
            Party::Organizer => "the organiser",
        };
        match self {
            Self::Nobody => "Nobody is notified.".to_owned(),
            Self::OnlyThisCopy => {
                "Nobody is notified, so all other copies stay as they are.".to_owned()
            }
            Self::Sent(party) => format!("{} may be notified.", its(party)),
            Self::Uncertain(party) => format!(
                "{} may be notified, but this server does not say whether it sends notices.",
                its(party)
            ),
            Self::Unwanted(party) => format!(
                "{} may be notified, although the server is asked to send nothing.",
                its(party)
            ),
            Self::Unsupported(party) => format!(
                "This server sends no notices about it, so {} will not be told.",
                the(party)
            ),
            Self::LeftToAnApp(party) => format!(
                "The entry leaves notices to another app (SCHEDULE-AGENT), so {} will not be \
                 told by the server.",
                the(party)
            ),
            Self::NotAParty(party) => format!(
                "The server does not take this for a meeting of the calendar's user, so {} will \
                 not be told.",
                the(party)
            ),
        }
    }
}

/// Something that goes with a write, and that no undo brings back.
#[derive(Clone, Copy, PartialEq)]
pub enum Loss {
    /// The server deletes the files that it keeps for the entry.
    Attachments,
    /// The server has left alarms out of the entry, so the history cannot keep them.
    HiddenAlarms,
    /// The entry goes to a trash bin that the user cannot reach.
    InOwnersTrash,
    /// The entry becomes private in a share that then hides it from the user.
    Vanishes,
}

impl Loss {
    /// Whether it can keep an undo from bringing back anything at all.
    pub fn is_total(self) -> bool {
        matches!(self, Self::InOwnersTrash | Self::Vanishes)
    }

    pub fn sentence(self) -> &'static str {
        match self {
            Self::Attachments => {
                "The server deletes the attached files too, and that cannot be undone."
            }
            Self::HiddenAlarms => {
                "This calendar hides alarms from apps (SOGo), so deleting the entry's alarms \
                 cannot be undone."
            }
            Self::InOwnersTrash => {
                "This cannot be undone from here, unless the server is an older Nextcloud such \
                 as 30: the entry goes to the trash bin of the calendar's owner, who can restore \
                 it there."
            }
            Self::Vanishes => {
                "Warning: in somebody else's calendar this server (Nextcloud) hides a private \
                 entry from the user too, so only the calendar's owner can see it or change it \
                 back."
            }
        }
    }
}
