//! A feed beside the CalDAV accounts: its server, the trouble that this has, and the waves that
//! watch it over hours and restarts.

use super::intent::Intent;
use super::tally::Seen;
use super::{Event, ProcessEvent, World};
use crate::simulation::account::STRANGERS_WORD;
use crate::simulation::checks::verdict::Verdict;
use caldav_mcp::{Failure, Request, RequestId, Response, Timestamp};
use fastrand::Rng;

/// The name of the feed's account, and the id of its calendar.
pub const FEED_NAME: &str = "school";
pub const FEED_ID: &str = "school:/feed/";
/// The days of its two lessons, on which no other entry ever is. In version N of the feed, both
/// begin N minutes after 13:00 in Berlin.
pub const LESSON_DAYS: [&str; 2] = ["2027-01-14", "2027-01-21"];

pub const MINUTE: i64 = 60_000;
pub const HOUR: i64 = 60 * MINUTE;
/// The driver gives up on a fetch after this time.
const FETCH_LIMIT_MILLIS: i64 = 2 * MINUTE;

/// How the feed's server behaves.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Health {
    Good,
    Throttling,
    Failing,
    Unreachable,
    Hanging,
    LoginPage,
    CutShort,
}

impl Health {
    pub const ALL: [Self; 7] = [
        Self::Good,
        Self::Throttling,
        Self::Failing,
        Self::Unreachable,
        Self::Hanging,
        Self::LoginPage,
        Self::CutShort,
    ];

    /// Whether the server says that all is well, and sends something that is no whole calendar.
    pub fn is_garbled(self) -> bool {
        matches!(self, Self::LoginPage | Self::CutShort)
    }
}

/// One request for the feed.
#[derive(Debug)]
pub struct Fetch {
    pub process: usize,
    /// The tick at which it left.
    pub sent_at: u64,
    pub health: Health,
    pub is_slow: bool,
    /// The version that the feed had then.
    pub version: usize,
    /// The tick and the time at which its process got the reply.
    pub answered: Option<(u64, Timestamp)>,
    /// Its process has since given an answer that had to take this reply into account.
    pub is_taken_in: bool,
}

/// The feed's server, with all that it was asked.
pub struct Feed {
    /// Whether a lesson has the same UID in each version.
    pub keeps_uids: bool,
    pub fetches: Vec<Fetch>,
    /// The ids that listings have given for the first lesson, each with the version that they
    /// showed.
    pub ids: Vec<(String, usize)>,
    has_etags: bool,
    health: Health,
    /// How many milliseconds a reply takes beyond the usual.
    delay: i64,
    version: usize,
}

impl Feed {
    pub fn new(rng: &mut Rng) -> Self {
        Self {
            keeps_uids: rng.bool(),
            fetches: Vec::new(),
            ids: Vec::new(),
            has_etags: rng.bool(),
            health: Health::Good,
            delay: 0,
            version: 0,
        }
    }

    fn text(&self) -> String {
        let version = self.version;
        let edition = if self.keeps_uids { 0 } else { version };
        let lessons = LESSON_DAYS.map(|day| {
            let day = day.replace('-', "");
            format!(
                "BEGIN:VEVENT\nUID:{day}-{edition}\nSUMMARY:{STRANGERS_WORD} lesson\n\
                 DTSTART:{day}T12{version:02}00Z\nDURATION:PT1H\nEND:VEVENT\n"
            )
        });
        format!(
            "BEGIN:VCALENDAR\nVERSION:2.0\nPRODID:-//Example//EN\n{}END:VCALENDAR\n",
            lessons.concat()
        )
        .replace('\n', "\r\n")
    }

    fn respond(&self, request: &Request, rng: &mut Rng) -> Result<Response, Failure> {
        let etag = format!("\"{}\"", self.version);
        let with_body = |body: &str| {
            let response = Response::new(200).with_body(body);
            if self.has_etags {
                response.with_header("ETag", &*etag)
            } else {
                response
            }
        };
        match self.health {
            Health::Good if request.header("If-None-Match") == Some(&etag) => {
                Ok(Response::new(304))
            }
            Health::Good => Ok(with_body(&self.text())),
            Health::Throttling => Ok(Response::new(429)),
            Health::Failing => Ok(Response::new(rng.choice([404, 500, 503]).unwrap())),
            Health::Unreachable => Err(Failure::Unreachable),
            Health::Hanging => Err(Failure::Timeout),
            Health::LoginPage => Ok(with_body(&format!("<html>{STRANGERS_WORD} login</html>"))),
            Health::CutShort => {
                let text = self.text();
                Ok(with_body(&text[..rng.usize(..text.len() - 2)]))
            }
        }
    }

    /// May publish a new version, and may change how the server behaves.
    fn change(&mut self, rng: &mut Rng) {
        self.version += usize::from(rng.bool());
        match rng.u8(..6) {
            0 => (self.health, self.delay) = (Health::Good, 0),
            1 | 2 => self.health = rng.choice(Health::ALL).unwrap(),
            3 => self.delay = rng.choice([0, 5_000, 12_000, 90_000]).unwrap(),
            _ => {}
        }
    }
}

impl World<'_> {
    /// Checks a request for the feed, and sends the reply on its way.
    pub(super) fn fetch_feed(
        &mut self,
        process: usize,
        id: RequestId,
        request: &Request,
    ) -> Verdict {
        self.check_fetch(process, request)?;
        let Feed { health, delay, .. } = self.feed;
        let delay = match health {
            Health::Hanging => FETCH_LIMIT_MILLIS,
            _ => delay,
        };
        let reply = self.feed.respond(request, &mut self.rng);
        let is_confirmed = reply.as_ref().is_ok_and(|reply| reply.status == 304);
        self.tally.count_if(is_confirmed, Seen::FeedNotModified);
        self.tally.count(Seen::Fetched(health));
        let (fetch, sent_at) = (self.feed.fetches.len(), self.tick());
        self.feed.fetches.push(Fetch {
            process,
            sent_at,
            health,
            is_slow: delay > 0,
            version: self.feed.version,
            answered: None,
            is_taken_in: false,
        });
        let delay = delay + self.latency();
        let event = ProcessEvent::DeliverFeed { fetch, id, reply };
        self.after(delay, Event::At(process, event));
        Ok(())
    }

    /// Lets up to some hours pass, in which the feed may change.
    pub(super) fn let_the_feed_age(&mut self) -> Verdict {
        let pauses = [0, 20_000, 14 * MINUTE, 16 * MINUTE, 13 * HOUR, 23 * HOUR];
        let pause = self.rng.choice(pauses).unwrap();
        self.after(pause, Event::PauseEnds);
        self.settle()?;
        // Most of what can go wrong needs a copy, so the first fetch is seldom disturbed.
        if !self.feed.fetches.is_empty() || self.rng.u8(..8) == 0 {
            self.feed.change(&mut self.rng);
        }
        Ok(())
    }

    /// Runs a few waves that are only about the feed. Most of their calls name it alone, which
    /// takes little time.
    pub(super) fn watch_the_feed(&mut self) -> Verdict {
        for _ in 0..self.rng.u8(2..=5) {
            self.let_the_feed_age()?;
            if self.setup.has_disk_cache && self.rng.u8(..4) == 0 {
                self.restart_main_process()?;
            }
            self.begin_wave(0);
            for _ in 0..self.rng.choice([1, 1, 2]).unwrap() {
                let intent = self.generator().about_the_feed();
                // A later call may find a fetch still open, or a reply that nobody waited for.
                let delay = self.rng.choice([0, 0, 10_000, 20_000]).unwrap();
                self.add_call(self.main_process, intent, delay);
            }
            if self.rng.u8(..4) == 0 {
                self.plan_interruptions();
            }
            self.finish_wave()?;
        }
        Ok(())
    }
}

/// Whether the call names the feed's calendar and no other.
pub fn names_only_the_feed(intent: &Intent) -> bool {
    intent.arguments["calendars"] == FEED_NAME
}
