//! Hosted services, modelled from what their documentation and users report. Only Nextcloud was run.
//!
//! The URLs are only values for the pure engine to compare. Nothing is sent to them.

use super::profile::{Profile, Quirk};

impl Profile {
    pub fn hosted() -> [Self; 11] {
        [
            Self::icloud(),
            Self::fastmail(),
            Self::nextcloud(),
            Self::nextcloud_30(),
            Self::mailbox_org(),
            Self::zoho(),
            Self::gmx(),
            Self::synology(),
            Self::posteo(),
            Self::behind_apache(),
            Self::behind_nginx(),
        ]
    }

    pub fn icloud() -> Self {
        Self {
            name: "iCloud",
            url: "https://caldav.icloud.com/",
            principal: "/1234567/principal/",
            home: "/1234567/calendars/",
            home_origin: Some("https://p42-caldav.icloud.com:443"),
            ..Self::default()
        }
        .with(&[
            Quirk::PrincipalHrefDiffers,
            Quirk::ReportListsCollection,
            Quirk::UidUniqueAcrossCalendars,
            Quirk::NoJournals,
            Quirk::NoFreeBusy,
        ])
    }

    pub fn fastmail() -> Self {
        Self {
            name: "Fastmail",
            url: "https://caldav.fastmail.com/dav/",
            root: "/dav/",
            principal: "/dav/principals/user/alice@example.test/",
            home: "/dav/calendars/user/alice@example.test/",
            signature: Some(("Server", "Cyrus-HTTP/3.6")),
            ..Self::default()
        }
        .with(&[
            Quirk::FinalSlashMatters,
            Quirk::UidUniqueAcrossCalendars,
            Quirk::TextMatchIgnored,
            Quirk::RangeMisses,
        ])
    }

    /// A fresh installation of Nextcloud 33, whose unique index on the UID counts the trash.
    pub fn nextcloud() -> Self {
        Self {
            name: "Nextcloud",
            ..Self::nextcloud_30()
        }
        .with(&[Quirk::TrashKeepsUids])
    }

    pub fn nextcloud_30() -> Self {
        Self {
            name: "Nextcloud 30",
            url: "https://cloud.example.test/remote.php/dav",
            root: "/remote.php/dav/",
            principal: "/remote.php/dav/principals/users/alice/",
            home: "/remote.php/dav/calendars/alice/",
            signature: None,
            ..Self::indexed()
        }
        .with(&[
            Quirk::WebSiteAround,
            Quirk::DeclaresSabreNamespace,
            Quirk::TrashBin,
            Quirk::EtagsHashContent,
            Quirk::FiltersNotCombined,
        ])
    }

    pub fn mailbox_org() -> Self {
        Self {
            name: "mailbox.org",
            url: "https://dav.mailbox.org/",
            principal: "/principals/users/3/",
            home: "/caldav/",
            ..Self::default()
        }
        .with(&[
            Quirk::UnquotedEtags,
            Quirk::SlidingWindow,
            Quirk::RangeMisses,
            Quirk::NoJournals,
            Quirk::NoRecurringTasks,
            Quirk::TextMatchIgnored,
            Quirk::NoFreeBusy,
        ])
    }

    pub fn zoho() -> Self {
        Self {
            name: "Zoho",
            url: "https://calendar.zoho.com/",
            root: "/caldav/",
            principal: "/caldav/0a1b2c3d/user/",
            home: "/caldav/0a1b2c3d/calendars/",
            ..Self::default()
        }
        .with(&[Quirk::OnlyWellKnownAnswers, Quirk::EmptyPropIsOk])
    }

    pub fn gmx() -> Self {
        Self {
            name: "GMX",
            url: "https://caldav.gmx.net/begenda/dav/alice/",
            root: "/begenda/dav/",
            principal: "/begenda/dav/5f0c2b1e-7a44-4d0e-9c31-8b6a1d2e3f40/",
            home: "/begenda/dav/5f0c2b1e-7a44-4d0e-9c31-8b6a1d2e3f40/calendar/",
            alias: Some((
                "/begenda/dav/alice/",
                "/begenda/dav/5f0c2b1e-7a44-4d0e-9c31-8b6a1d2e3f40/",
            )),
            ..Self::default()
        }
        .with(&[
            Quirk::ReportNeedsEtag,
            Quirk::NoSync,
            Quirk::NoFreeBusy,
            Quirk::NoAddressSet,
            Quirk::ShortRangesOnly,
            Quirk::RateLimited,
            Quirk::TasksStayCompleted,
        ])
    }

    pub fn synology() -> Self {
        Self {
            name: "Synology",
            url: "https://nas.example.test:5001/caldav/",
            root: "/caldav.php/",
            principal: "/caldav.php/alice/",
            home: "/caldav.php/alice/",
            alias: Some(("/caldav/", "/caldav.php/")),
            ..Self::default()
        }
        .with(&[
            Quirk::WebSiteAround,
            Quirk::SyncRejectsTokens,
            Quirk::RangeMisses,
        ])
    }

    pub fn posteo() -> Self {
        Self {
            name: "Posteo",
            url: "https://posteo.de:8443/",
            ..Self::indexed()
        }
        .with(&[
            Quirk::NoJournals,
            Quirk::NoScheduling,
            Quirk::SyncFails,
            Quirk::FiltersNotCombined,
        ])
    }

    pub fn behind_apache() -> Self {
        Self {
            signature: Some(("Server", "Apache")),
            ..Self::named("behind Apache", &[Quirk::GzipSuffix])
        }
    }

    pub fn behind_nginx() -> Self {
        Self {
            signature: Some(("Server", "nginx")),
            ..Self::named("behind nginx", &[Quirk::WeakEtagHeader])
        }
    }
}
