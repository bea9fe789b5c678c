//! One step of a plan: what is done to one entry.

use super::Current;
use crate::calendar::Kind;
use crate::dav::id;
use crate::dav::registry::Place;
use crate::machine::account::TrashAction;
use crate::machine::history::Direction;

/// What is done to an entry.
pub enum Operation {
    Create {
        place: Place,
        bytes: Vec<u8>,
        origin: Origin,
    },
    Replace {
        current: Current,
        bytes: Vec<u8>,
    },
    Delete {
        current: Current,
    },
    Move {
        current: Current,
        to: Place,
        /// What to store at the destination if the entry has to be copied and deleted. A meeting
        /// has none, since that would cancel it for its attendees.
        copy: Option<Vec<u8>>,
        /// What to do about deleted versions in the destination's trash bin, which would keep the
        /// entry out.
        trash: TrashAction,
    },
}

/// Where a created entry comes from.
pub enum Origin {
    /// It has a new UID and a new name.
    New,
    /// It was deleted, and is put back where it was.
    History(TrashAction),
    /// It is imported, under a name that follows from its UID.
    File(TrashAction),
}

impl Operation {
    /// The entry as it was read, unless it is created.
    pub fn current(&self) -> Option<&Current> {
        match self {
            Self::Create { .. } => None,
            Self::Replace { current, .. }
            | Self::Delete { current }
            | Self::Move { current, .. } => Some(current),
        }
    }

    /// Where the entry is before the write, or will first be.
    pub fn place(&self) -> &Place {
        match self {
            Self::Create { place, .. } => place,
            Self::Replace { current, .. }
            | Self::Delete { current }
            | Self::Move { current, .. } => current.place(),
        }
    }

    /// Every place that it writes to: one, or for a move two.
    pub fn places(&self) -> impl Iterator<Item = &Place> {
        let destination = match self {
            Self::Move { to, .. } => Some(to),
            _ => None,
        };
        std::iter::once(self.place()).chain(destination)
    }

    /// Where the entry will be afterwards, and what it will say.
    pub fn result(&self) -> Option<(&Place, &[u8])> {
        match self {
            Self::Create { place, bytes, .. } => Some((place, bytes)),
            Self::Replace { current, bytes } => Some((current.place(), bytes)),
            Self::Delete { .. } => None,
            Self::Move {
                current, to, copy, ..
            } => Some((to, copy.as_deref().unwrap_or(current.bytes()))),
        }
    }
}

/// What a write means for the other people in a meeting, from the quietest to the loudest.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Notice {
    /// There is nobody to tell, or the server tells nobody.
    None,
    /// The server is asked not to tell them, and is known not to.
    Suppressed,
    /// The server is asked not to tell them, but may do so all the same.
    Possible,
    /// The server is meant to tell them.
    Sent,
}

impl Notice {
    /// Whether the request asks the server to tell nobody.
    pub fn is_held_back(self) -> bool {
        matches!(self, Self::Suppressed | Self::Possible)
    }

    /// Whether the server will or may tell anybody of the write.
    pub fn may_reach_others(self) -> bool {
        self >= Self::Possible
    }
}

/// The tie between two entries when occurrences pass from one to the other, as in a split.
#[derive(Clone)]
pub struct Handover {
    /// The entry on the other side of the handover.
    pub other: Place,
    /// The version of the other entry that has those occurrences.
    pub others_bytes: Vec<u8>,
    pub direction: Direction,
    /// An earlier write, which would take the occurrences from the other entry, may still be on its
    /// way.
    pub is_threatened: bool,
}

impl Handover {
    /// The handover of a write that gives occurrences up to the entry at `other`.
    pub fn giving_to(other: &Place, others_bytes: &[u8]) -> Self {
        Self {
            other: other.clone(),
            others_bytes: others_bytes.to_vec(),
            direction: Direction::Gives,
            is_threatened: false,
        }
    }

    /// The handover of a write that takes occurrences over from the entry at `other`.
    pub fn taking_from(other: &Place, others_bytes: &[u8]) -> Self {
        Self {
            direction: Direction::Takes,
            ..Self::giving_to(other, others_bytes)
        }
    }

    /// Whether the entry that is written loses the occurrences.
    pub fn gives(&self) -> bool {
        self.direction == Direction::Gives
    }
}

/// One step of a plan.
pub struct Write {
    pub kind: Kind,
    pub operation: Operation,
    pub notice: Notice,
    /// The versions that the server is to turn into notices, where the operation itself would send
    /// wrong ones. Each is stored by a request of its own, and the operation is carried out
    /// quietly: after them or, for a create, before.
    pub announcements: Vec<Vec<u8>>,
    pub handover: Option<Handover>,
    pub fallback: Option<Fallback>,
    /// How many other entries have the UID of the entry that is deleted. An undo may put the entry
    /// back beside that many.
    pub duplicates: usize,
}

/// What to write instead if the server refuses a step.
pub struct Fallback {
    pub write: Box<Write>,
    /// A note for the result, which says what differs.
    pub note: &'static str,
}

impl Write {
    /// A step that takes nothing but its operation.
    pub fn new(kind: Kind, operation: Operation, notice: Notice) -> Self {
        Self {
            kind,
            operation,
            notice,
            announcements: Vec::new(),
            handover: None,
            fallback: None,
            duplicates: 0,
        }
    }

    /// This step's handover, if it takes occurrences over from an entry that one of the `others`
    /// writes.
    pub(super) fn takes_from<'a>(
        &self,
        others: impl IntoIterator<Item = &'a Self>,
    ) -> Option<&Handover> {
        let handover = self.handover.as_ref()?;
        let writes_the_other = |step: &Self| *step.operation.place() == handover.other;
        (!handover.gives() && others.into_iter().any(writes_the_other)).then_some(handover)
    }

    /// The id of the entry as it will be, or as it was before a delete.
    pub fn id(&self) -> String {
        let place = match self.operation.result() {
            Some((place, _)) => place,
            None => self.operation.place(),
        };
        id::series(self.kind, &place.calendar, place.name())
    }
}
