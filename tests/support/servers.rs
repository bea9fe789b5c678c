//! The servers that the in-memory one can imitate.
//!
//! Of the hosted services only Nextcloud was run. The others are modelled from what their
//! documentation and their users report. Their URLs are only values for the engine to compare, and
//! nothing is sent to them.

use caldav_mcp::sim::{Profile, Quirk};

/// Adds a constructor for each known server to [`Profile`], such as `Profile::radicale()`.
pub trait KnownServers {
    /// Imitates sabre/dav 4, whose index of times loses some occurrences.
    fn indexed() -> Profile {
        Profile {
            signature: Some(("X-Sabre-Version", "4.7.0")),
            ..named("indexed", &[Quirk::RangeMisses, Quirk::LosesLoneOverrides])
        }
    }

    fn davical() -> Profile {
        Profile {
            signature: Some(("X-DAViCal-Version", "1.1.12")),
            ..named("DAViCal", &[Quirk::RangeMisses])
        }
    }

    /// Imitates sabre/dav 1.8.
    fn indexed_without_sync() -> Profile {
        Profile {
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

    fn radicale() -> Profile {
        named("Radicale", &[Quirk::DatesItsCalendars, Quirk::NoScheduling])
    }

    /// Imitates Radicale as if a calendar of a few entries were past its limit of 10,000 events in
    /// a report.
    fn crowded_radicale() -> Profile {
        Profile {
            name: "crowded Radicale",
            ..Self::radicale()
        }
        .with(&[Quirk::RefusesLongReports])
    }

    fn sogo() -> Profile {
        Profile {
            name: "SOGo",
            url: "https://calendar.example.test/SOGo/dav/",
            root: "/SOGo/dav/",
            principal: "/SOGo/dav/alice/",
            home: "/SOGo/dav/alice/Calendar/",
            signature: Some(("Server", "SOGo")),
            ..Profile::default()
        }
        .with(&[
            Quirk::WebSiteAround,
            Quirk::WellKnownIsPage,
            Quirk::CalendarIsOutbox,
            Quirk::EtagsRecur,
            Quirk::IgnoresPreconditions,
            Quirk::AddsClass,
            Quirk::NoJournals,
            Quirk::TextMatchIgnored,
            Quirk::NoFreeBusy,
        ])
    }

    /// Only the header is weak, so the property still allows a conditional write.
    fn weak_etags() -> Profile {
        named("weak ETag header", &[Quirk::WeakEtagHeader])
    }

    fn only_weak_etags() -> Profile {
        named("only weak ETags", &[Quirk::WeakEtags])
    }

    /// Only the header is missing, so the property still allows a conditional write.
    fn missing_etags() -> Profile {
        named("no ETag header", &[Quirk::NoEtagHeader])
    }

    fn no_etags_at_all() -> Profile {
        named("no ETags at all", &[Quirk::NoEtags])
    }

    fn without_move() -> Profile {
        named("no MOVE", &[Quirk::NoMove])
    }

    fn respelling() -> Profile {
        named("respelling", &[Quirk::Respells])
    }

    fn without_sync() -> Profile {
        named("no sync", &[Quirk::NoSync])
    }

    fn sync_without_data() -> Profile {
        named("sync without data", &[Quirk::SyncWithoutData])
    }

    fn sync_truncated() -> Profile {
        named("truncated sync", &[Quirk::SyncTruncates])
    }

    /// Returns every known server, hosted services included.
    fn all() -> Vec<Profile> {
        let servers = [
            Profile::default(),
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
        ];
        servers.into_iter().chain(Self::hosted()).collect()
    }

    fn hosted() -> [Profile; 11] {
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

    fn icloud() -> Profile {
        Profile {
            name: "iCloud",
            url: "https://caldav.icloud.com/",
            principal: "/1234567/principal/",
            home: "/1234567/calendars/",
            home_origin: Some("https://p42-caldav.icloud.com:443"),
            ..Profile::default()
        }
        .with(&[
            Quirk::PrincipalHrefDiffers,
            Quirk::ReportListsCollection,
            Quirk::UidUniqueAcrossCalendars,
            Quirk::NoJournals,
            Quirk::NoFreeBusy,
        ])
    }

    fn fastmail() -> Profile {
        Profile {
            name: "Fastmail",
            url: "https://caldav.fastmail.com/dav/",
            root: "/dav/",
            principal: "/dav/principals/user/alice@example.test/",
            home: "/dav/calendars/user/alice@example.test/",
            signature: Some(("Server", "Cyrus-HTTP/3.6")),
            ..Profile::default()
        }
        .with(&[
            Quirk::FinalSlashMatters,
            Quirk::UidUniqueAcrossCalendars,
            Quirk::TextMatchIgnored,
            Quirk::RangeMisses,
        ])
    }

    /// Imitates a fresh installation of Nextcloud 33, whose unique index on the UID counts the
    /// trash.
    fn nextcloud() -> Profile {
        Profile {
            name: "Nextcloud",
            ..Self::nextcloud_30()
        }
        .with(&[Quirk::TrashKeepsUids])
    }

    fn nextcloud_30() -> Profile {
        Profile {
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

    fn mailbox_org() -> Profile {
        Profile {
            name: "mailbox.org",
            url: "https://dav.mailbox.org/",
            principal: "/principals/users/3/",
            home: "/caldav/",
            ..Profile::default()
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

    fn zoho() -> Profile {
        Profile {
            name: "Zoho",
            url: "https://calendar.zoho.com/",
            root: "/caldav/",
            principal: "/caldav/0a1b2c3d/user/",
            home: "/caldav/0a1b2c3d/calendars/",
            ..Profile::default()
        }
        .with(&[Quirk::OnlyWellKnownAnswers, Quirk::EmptyPropIsOk])
    }

    fn gmx() -> Profile {
        Profile {
            name: "GMX",
            url: "https://caldav.gmx.net/begenda/dav/alice/",
            root: "/begenda/dav/",
            principal: "/begenda/dav/5f0c2b1e-7a44-4d0e-9c31-8b6a1d2e3f40/",
            home: "/begenda/dav/5f0c2b1e-7a44-4d0e-9c31-8b6a1d2e3f40/calendar/",
            alias: Some((
                "/begenda/dav/alice/",
                "/begenda/dav/5f0c2b1e-7a44-4d0e-9c31-8b6a1d2e3f40/",
            )),
            ..Profile::default()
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

    fn synology() -> Profile {
        Profile {
            name: "Synology",
            url: "https://nas.example.test:5001/caldav/",
            root: "/caldav.php/",
            principal: "/caldav.php/alice/",
            home: "/caldav.php/alice/",
            alias: Some(("/caldav/", "/caldav.php/")),
            ..Profile::default()
        }
        .with(&[Quirk::WebSiteAround, Quirk::RangeMisses])
    }

    fn posteo() -> Profile {
        Profile {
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

    fn behind_apache() -> Profile {
        Profile {
            signature: Some(("Server", "Apache")),
            ..named("behind Apache", &[Quirk::GzipSuffix])
        }
    }

    fn behind_nginx() -> Profile {
        Profile {
            signature: Some(("Server", "nginx")),
            ..named("behind nginx", &[Quirk::WeakEtagHeader])
        }
    }
}

impl KnownServers for Profile {}

/// Returns the strict server with those quirks.
fn named(name: &'static str, quirks: &[Quirk]) -> Profile {
    Profile {
        name,
        ..Profile::default()
    }
    .with(quirks)
}
