//! What a write can destroy beyond the reach of an undo.

/// Something that goes with a write, and that no undo brings back.
#[derive(Clone, Copy, PartialEq)]
pub enum Loss {
    Attachments,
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
                "This calendar hides alarms from apps (SOGo), so deleting the entry's alarms cannot be undone."
            }
            Self::InOwnersTrash => {
                "This cannot be undone from here, unless the server is an older Nextcloud such as 30: the entry goes \
                 to the trash bin of the calendar's owner, who can restore it there."
            }
            Self::Vanishes => {
                "Warning: in somebody else's calendar this server (Nextcloud) hides a private entry from the user too, \
                 so only the calendar's owner can see it or change it back."
            }
        }
    }
}
