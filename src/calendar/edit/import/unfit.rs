//! What keeps an entry of a file out of any calendar.

use crate::calendar::Unreadable;

/// Why an entry of a file cannot be stored, in words that never quote it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Unfit {
    #[error("It cannot be read: {0}. Repair it in the file.")]
    Unreadable(#[from] Unreadable),
    #[error("Its text is not in UTF-8. Save the file as UTF-8.")]
    NotUtf8,
    #[error("One of its BEGIN lines has no proper name. Repair it in the file.")]
    MisnamedComponent,
    #[error("It is only a period of busy time (VFREEBUSY), not an entry.")]
    BusyPeriod,
}
