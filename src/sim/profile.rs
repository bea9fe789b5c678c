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
    NoAddressSet,
    NoScheduling,
    /// Properties that are not set come as an empty `<prop/>` under status 200.
    EmptyPropIsOk,
    /// The first calendar is also typed as the scheduling outbox.
    CalendarIsOutbox,
    /// Its XML declares the namespace of sabre/dav.
    DeclaresSabreNamespace,
    /// A deleted entry goes to a trash bin like Nextcloud's, and a deleted calendar stays listed under another type.
    TrashBin,
    /// A PUT or MOVE gets 500 if the calendar's trash holds that UID.
    TrashKeepsUids,

    /// An ETag counts the versions of one name, and starts again after a delete.
    EtagsRecur,
    /// An ETag is a hash of the entry's bytes, so it comes back when they do.
    EtagsHashContent,
    UnquotedEtags,
    /// The header is weak, while the `getetag` property is strong.
    WeakEtagHeader,
    /// The header and the property are both weak.
    WeakEtags,
    /// There is a `getetag` property but no header.
    NoEtagHeader,
    NoEtags,
    NoEtagAfterPut,
    /// A proxy adds `-gzip` to the header, unless asked not to compress.
    GzipSuffix,

    /// Only a PUT over an existing entry checks `If-Match`. `If-None-Match` and `Overwrite` are ignored.
    IgnoresPreconditions,
    NoMove,
    /// A stored event gains a CLASS line.
    AddsClass,
    /// It stores durations in their shortest spelling and sorts the lines, as Radicale and Cyrus do.
    Respells,
    UidUniqueAcrossCalendars,
    NoJournals,
    NoRecurringTasks,
    TasksStayCompleted,

    NoSync,
    /// sync-collection gives 500.
    SyncFails,
    SyncWithoutData,
    /// sync-collection stops after a few rows with 507 (RFC 6578 §3.6).
    SyncTruncates,
    SyncRejectsTokens,
    /// An invalid token is answered as an empty one would be, with no error.
    InvalidTokenListsAll,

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
    TextMatchIgnored,
    NoFreeBusy,
    /// One missing href fails a whole multiget with 404.
    MultigetAllOrNothing,
    ReportListsCollection,
    /// A REPORT gives 500 unless it asks for `getetag`.
    ReportNeedsEtag,
    /// Every REPORT is answered with a web page.
    ReportIsPage,
}

/// A server's layout and quirks.
#[derive(Clone, Debug)]
pub struct Profile {
    pub name: &'static str,
    /// What a user would set `CALDAV_URL` to.
    pub url: &'static str,
    /// The path at which DAV begins.
    pub(super) root: &'static str,
    pub(super) principal: &'static str,
    /// The home set's path.
    pub(super) home: &'static str,
    /// The home set's origin as hrefs spell it, where that is not the configured one.
    pub(super) home_origin: Option<&'static str>,
    /// A prefix that requests may use, and the one that it stands for.
    pub(super) alias: Option<(&'static str, &'static str)>,
    /// A header on every reply that names the software.
    pub(super) signature: Option<(&'static str, &'static str)>,
    pub(super) quirks: BTreeSet<Quirk>,
}

/// A server that follows the RFCs, with sync and without a known index.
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

    pub(super) fn named(name: &'static str, quirks: &[Quirk]) -> Self {
        Self {
            name,
            ..Self::default()
        }
        .with(quirks)
    }

    pub fn indexed() -> Self {
        Self {
            signature: Some(("X-Sabre-Version", "4.7.0")),
            ..Self::named("indexed", &[Quirk::RangeMisses, Quirk::LosesLoneOverrides])
        }
    }

    pub fn davical() -> Self {
        Self {
            signature: Some(("X-DAViCal-Version", "1.1.12")),
            ..Self::named("DAViCal", &[Quirk::RangeMisses])
        }
    }

    /// Like sabre/dav 1.8.
    pub fn indexed_without_sync() -> Self {
        Self {
            name: "indexed without sync",
            signature: Some(("X-Sabre-Version", "1.8.12")),
            ..Self::indexed()
        }
        .with(&[
            Quirk::NoSync,
            Quirk::NoScheduling,
            Quirk::MultigetAllOrNothing,
            Quirk::FiltersNotCombined,
        ])
    }

    pub fn radicale() -> Self {
        Self::named("Radicale", &[Quirk::DatesItsCalendars, Quirk::NoScheduling])
    }

    /// As if a calendar of a few entries were past Radicale's limit of 10,000 events in a report.
    pub fn crowded_radicale() -> Self {
        Self {
            name: "crowded Radicale",
            ..Self::radicale()
        }
        .with(&[Quirk::RefusesLongReports])
    }

    pub fn sogo() -> Self {
        Self {
            name: "SOGo",
            url: "https://calendar.example.test/SOGo/dav/",
            root: "/SOGo/dav/",
            principal: "/SOGo/dav/alice/",
            home: "/SOGo/dav/alice/Calendar/",
            signature: Some(("Server", "SOGo")),
            ..Self::default()
        }
        .with(&[
            Quirk::WebSiteAround,
            Quirk::WellKnownIsPage,
            Quirk::CalendarIsOutbox,
            Quirk::EtagsRecur,
            Quirk::IgnoresPreconditions,
            Quirk::AddsClass,
            Quirk::NoJournals,
            Quirk::InvalidTokenListsAll,
            Quirk::TextMatchIgnored,
            Quirk::NoFreeBusy,
        ])
    }

    /// Only the header is weak, so the property still allows a conditional write.
    pub fn weak_etags() -> Self {
        Self::named("weak ETag header", &[Quirk::WeakEtagHeader])
    }

    pub fn only_weak_etags() -> Self {
        Self::named("only weak ETags", &[Quirk::WeakEtags])
    }

    /// Only the header is missing, so the property still allows a conditional write.
    pub fn missing_etags() -> Self {
        Self::named("no ETag header", &[Quirk::NoEtagHeader])
    }

    pub fn no_etags_at_all() -> Self {
        Self::named("no ETags at all", &[Quirk::NoEtags])
    }

    pub fn without_move() -> Self {
        Self::named("no MOVE", &[Quirk::NoMove])
    }

    pub fn respelling() -> Self {
        Self::named("respelling", &[Quirk::Respells])
    }

    pub fn without_sync() -> Self {
        Self::named("no sync", &[Quirk::NoSync])
    }

    pub fn sync_without_data() -> Self {
        Self::named("sync without data", &[Quirk::SyncWithoutData])
    }

    pub fn sync_truncated() -> Self {
        Self::named("truncated sync", &[Quirk::SyncTruncates])
    }

    pub fn sync_rejecting_tokens() -> Self {
        Self::named("rejected sync tokens", &[Quirk::SyncRejectsTokens])
    }

    /// Like DAViCal. [`Dav::forget_sync_tokens`](super::Dav::forget_sync_tokens) makes tokens invalid.
    pub fn invalid_token_lists_all() -> Self {
        Self::named("invalid token lists all", &[Quirk::InvalidTokenListsAll])
    }

    /// Every named profile, hosted services included.
    pub fn all() -> Vec<Self> {
        let servers = [
            Self::default(),
            Self::indexed(),
            Self::davical(),
            Self::indexed_without_sync(),
            Self::radicale(),
            Self::crowded_radicale(),
            Self::sogo(),
            Self::weak_etags(),
            Self::only_weak_etags(),
            Self::missing_etags(),
            Self::no_etags_at_all(),
            Self::without_move(),
            Self::respelling(),
            Self::without_sync(),
            Self::sync_without_data(),
            Self::sync_truncated(),
            Self::sync_rejecting_tokens(),
            Self::invalid_token_lists_all(),
        ];
        servers.into_iter().chain(Self::hosted()).collect()
    }
}
