//! The requests by which one kind of server is read and compared with the cache.
//!
//! Every strategy gives the same answers. They differ only in what they cost on that server.

/// How a server's calendars are kept in step with the cache. It is chosen once, when the server is
/// recognised.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SyncStrategy {
    pub first_read: FirstRead,
    /// How the ETags of all entries are listed. It is `None` where ETags prove nothing, so that
    /// nothing is kept from one call to the next.
    pub listing: Option<Listing>,
    /// What can tell more cheaply than a listing that nothing has changed, if anything can.
    pub hint: Option<HintKind>,
    /// How many multigets run side by side.
    pub parallel_downloads: usize,
}

/// How a calendar of which nothing is known yet is read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FirstRead {
    /// All of it is read with one `sync-collection` report (RFC 6578).
    Sync,
    /// All of it is read with one `calendar-query` report that has no filter.
    Query,
    /// Its ETags are listed, and then all of it is read with `calendar-multiget` reports.
    Multiget,
    /// Only the window and the series are read, with the server's own filters. This is only for a
    /// server whose filters are known to lose nothing else.
    Window,
}

/// A request that lists the name and the ETag of every entry.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Listing {
    /// A PROPFIND, which brings the calendar's sync token too.
    Propfind,
    /// A `calendar-query` report with no filter and no data.
    Query,
}

/// A property of a calendar that changes with every write through the server.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum HintKind {
    SyncToken,
    LastModified,
}

impl SyncStrategy {
    /// The strategy that is right on any server.
    ///
    /// It is also the quickest on sabre/dav, whose filters parse every entry and still lose some.
    pub const GENERAL: Self = Self {
        first_read: FirstRead::Sync,
        listing: Some(Listing::Propfind),
        hint: Some(HintKind::SyncToken),
        parallel_downloads: 4,
    };

    /// Radicale opens every entry for any report, and for a sync token too, but gives the time of
    /// the last change from the dates of its files. Its range filter loses entries. Its threads
    /// share Python's one lock, so multigets side by side take longer than in turn.
    pub const RADICALE: Self = Self {
        first_read: FirstRead::Query,
        listing: Some(Listing::Query),
        hint: Some(HintKind::LastModified),
        parallel_downloads: 1,
    };

    /// Cyrus answers a range from an index, which misses only some occurrences of series.
    pub const CYRUS: Self = Self {
        first_read: FirstRead::Window,
        ..Self::GENERAL
    };

    /// DAViCal has such an index too, and takes several times as long for a PROPFIND as for a
    /// query.
    pub const DAVICAL: Self = Self {
        listing: Some(Listing::Query),
        ..Self::CYRUS
    };

    /// SOGo has such an index too, but nothing tells what has changed there. Its sync token is a
    /// time in whole seconds, and an entry that is deleted and made again gets its old ETag.
    pub const SOGO: Self = Self {
        listing: None,
        hint: None,
        ..Self::CYRUS
    };

    /// A subscription is the server's copy of a calendar from elsewhere. Nextcloud answers a sync
    /// on one with no entries, and with the token of another calendar.
    pub const SUBSCRIPTION: Self = Self {
        first_read: FirstRead::Multiget,
        hint: None,
        ..Self::GENERAL
    };

    /// Whether the server answers filters from an index, and so more quickly than a whole read.
    pub fn has_index(self) -> bool {
        self.first_read == FirstRead::Window
    }
}

impl Default for SyncStrategy {
    fn default() -> Self {
        Self::GENERAL
    }
}
