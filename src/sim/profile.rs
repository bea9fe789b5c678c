//! How one server differs from another, as data.

use std::collections::BTreeSet;

/// One way in which a server departs from the strict default.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Quirk {
    /// Every request gets 401.
    WrongPassword,
    /// Every seventh request gets 429.
    RateLimited,
    /// Outside the DAV tree there is a web site, not a 404.
    WebSiteAround,
    /// `/.well-known/caldav` is a web page, not a redirect.
    WellKnownIsPage,
    /// `/` gives 501, and `/.well-known/caldav` answers a PROPFIND itself.
    OnlyWellKnownAnswers,
    /// The DAV root is not found without its final slash.
    FinalSlashMatters,
    /// The principal's row has another href than the one that was asked for.
    PrincipalHrefDiffers,
    /// The principal does not give the user's email addresses.
    NoAddressSet,
    /// The server sends no invitations, and has no inbox or outbox.
    NoScheduling,
    /// Properties that are not set come as an empty `<prop/>` under status 200.
    EmptyPropIsOk,
    /// The first calendar is also typed as the scheduling outbox.
    CalendarIsOutbox,
    /// Its XML declares the namespace of sabre/dav.
    DeclaresSabreNamespace,
    /// A deleted entry goes to a trash bin like Nextcloud's, and a deleted calendar stays listed
    /// under another type.
    TrashBin,
    /// A PUT or MOVE gets 500 if the calendar's trash holds that UID.
    TrashKeepsUids,

    /// An ETag counts the versions of one name, and starts again after a delete.
    EtagsRecur,
    /// An ETag is a hash of the entry's bytes, so it comes back when they do.
    EtagsHashContent,
    /// An ETag is a URL without quotes.
    UnquotedEtags,
    /// The header is weak, while the `getetag` property is strong.
    WeakEtagHeader,
    /// The header and the property are both weak.
    WeakEtags,
    /// There is a `getetag` property but no header.
    NoEtagHeader,
    /// There is neither the header nor the property.
    NoEtags,
    /// The reply to a PUT has no ETag.
    NoEtagAfterPut,
    /// A proxy adds `-gzip` to the header, unless asked not to compress.
    GzipSuffix,

    /// Only a PUT over an existing entry checks `If-Match`. `If-None-Match` and `Overwrite` are
    /// ignored.
    IgnoresPreconditions,
    /// A MOVE gets 405.
    NoMove,
    /// A stored event gains a CLASS line.
    AddsClass,
    /// It stores durations in their shortest spelling and sorts the lines, as Radicale and Cyrus
    /// do.
    Respells,
    /// A UID is refused if any calendar of the account holds it.
    UidUniqueAcrossCalendars,
    /// No calendar takes journals.
    NoJournals,
    /// A task with a rule gets 400.
    NoRecurringTasks,
    /// A PUT that reopens a task gets 403.
    TasksStayCompleted,

    /// The server knows no sync-collection report, and has no sync tokens.
    NoSync,
    /// A sync gets 500.
    SyncFails,
    /// A sync gives names and ETags, but never the entries.
    SyncWithoutData,
    /// A sync stops after a few rows with 507 (RFC 6578 §3.6).
    SyncTruncates,

    /// It names itself as Radicale, and gives the time of a calendar's last change.
    DatesItsCalendars,
    /// A query or a sync gives 400 if it would hold the data of more than a few entries.
    RefusesLongReports,

    /// A time range loses what the indexes of sabre/dav, Cyrus and DAViCal lose.
    RangeMisses,
    /// A time range also loses the later of several overrides with no master, as on sabre/dav.
    LosesLoneOverrides,
    /// A time range needs both ends, and finds nothing after its first 90 days.
    ShortRangesOnly,
    /// Listings hold only events from a month ago to a year ahead.
    SlidingWindow,
    /// Beside a time range, other filters are ignored.
    FiltersNotCombined,
    /// A search for text matches every entry.
    TextMatchIgnored,
    /// A free-busy query gets 501.
    NoFreeBusy,
    /// One missing href fails a whole multiget with 404.
    MultigetAllOrNothing,
    /// A REPORT has a row for the calendar itself.
    ReportListsCollection,
    /// A REPORT gives 500 unless it asks for `getetag`.
    ReportNeedsEtag,
    /// Every REPORT is answered with a web page.
    ReportIsPage,
}

/// A server's layout and quirks.
#[derive(Clone, Debug)]
pub struct Profile {
    /// What a failing test calls this server.
    pub name: &'static str,
    /// What a user would set `CALDAV_URL` to.
    pub url: &'static str,
    /// The path at which DAV begins.
    pub root: &'static str,
    /// The path of the resource that stands for the user.
    pub principal: &'static str,
    /// The path of the home set, which holds the calendars.
    pub home: &'static str,
    /// The home set's origin as hrefs spell it, where that is not the configured one.
    pub home_origin: Option<&'static str>,
    /// A prefix that requests may use, and the one that it stands for.
    pub alias: Option<(&'static str, &'static str)>,
    /// A header on every reply that names the software.
    pub signature: Option<(&'static str, &'static str)>,
    pub quirks: BTreeSet<Quirk>,
}

/// The default is a server that follows the RFCs, has sync, and is not one that the engine knows.
impl Default for Profile {
    fn default() -> Self {
        Self {
            name: "strict",
            url: super::URL,
            root: "/",
            principal: "/principals/alice/",
            home: "/calendars/alice/",
            home_origin: None,
            alias: None,
            signature: None,
            quirks: BTreeSet::new(),
        }
    }
}

impl Profile {
    #[must_use]
    pub fn with(mut self, quirks: &[Quirk]) -> Self {
        self.quirks.extend(quirks);
        self
    }

    pub fn has(&self, quirk: Quirk) -> bool {
        self.quirks.contains(&quirk)
    }
}
