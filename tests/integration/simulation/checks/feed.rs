//! Holds each request for the feed, and what each answer shows of it, against the replies that its
//! server has sent. The limits are those of docs/feeds.md.

use super::outcomes::NOTHING_CHANGED;
use super::verdict::{Verdict, ensure, violation};
use crate::simulation::world::World;
use crate::simulation::world::feed::{
    FEED_ID, FEED_NAME, Fetch, HOUR, Health, LESSON_DAYS, MINUTE, names_only_the_feed,
};
use crate::simulation::world::setup::NotBusy;
use crate::simulation::world::tally::Seen;
use caldav_mcp::{Method, Request};
use serde_json::Value;

const FRESH_FOR: i64 = 15 * MINUTE;
const TRUSTED_FOR: i64 = 24 * HOUR;
/// A silent account gets 15 s. The rest is for the other accounts' requests and for finding clashes.
const LONGEST_CALL: i64 = 19_000;

impl World<'_> {
    /// Checks that the request only reads, and that the process has left the server alone for long
    /// enough.
    pub fn check_fetch(&self, process: usize, request: &Request) -> Verdict {
        ensure!(
            request.method == Method::Get && request.url == format!("feed://{FEED_NAME}/feed/"),
            FeedIsNeverWritten,
            "{:?} {}",
            request.method,
            request.url
        );
        let mut fetches = self.feed.fetches.iter();
        let Some(last) = fetches.rfind(|fetch| fetch.process == process) else {
            return Ok(());
        };
        let pause = match last.health {
            Health::Good => FRESH_FOR,
            Health::Throttling => MINUTE,
            _ => 10_000,
        };
        ensure!(
            last.answered
                .is_some_and(|(_, time)| self.now.0 - time.0 >= pause),
            FeedIsLeftAlone,
            "it is fetched at {:?}, after {last:?}",
            self.now
        );
        Ok(())
    }

    /// Checks whatever a reply says about the feed.
    pub(super) fn check_feed_in_reply(&mut self, index: usize) -> Verdict {
        let intent = &self.calls[index].intent;
        let is_counted = self.setup.not_busy != Some(NotBusy::Feed);
        let spans_all = self.setup.has_feed && intent.arguments.get("calendars").is_none();
        match intent.tool {
            _ if intent.writes_to_the_feed => self.check_write_is_refused(index),
            "get_event" => self.check_lesson(index),
            "list_events" | "get_free_busy" if names_only_the_feed(intent) => {
                self.check_lessons(index)
            }
            "list_events" if spans_all => self.check_lessons(index),
            "get_free_busy" if spans_all && is_counted => self.check_lessons(index),
            _ => Ok(()),
        }
    }

    /// The call is entitled to no change, so a question or a write would have failed other checks.
    fn check_write_is_refused(&mut self, index: usize) -> Verdict {
        let call = &self.calls[index];
        let outcome = call.outcome.as_ref().unwrap();
        let says = |words| outcome.as_ref().is_err_and(|text| text.contains(words));
        // A move may fail sooner, over the entry that it names.
        let has_other_cause = call.intent.tool == "move_event" || self.is_disturbed(index);
        ensure!(
            says(NOTHING_CHANGED) && (says("is a feed") || has_other_cause),
            FeedIsNeverWritten,
            "{call} says {outcome:?}"
        );
        self.tally
            .count_if(says("is a feed"), Seen::WriteToFeedRefused);
        Ok(())
    }

    /// Checks the answer to a `get_event`, if it is for a lesson.
    fn check_lesson(&mut self, index: usize) -> Verdict {
        let call = &self.calls[index];
        let mut ids = self.feed.ids.iter();
        let (Some(&(_, listed)), Some(Ok(result))) = (
            ids.find(|(id, _)| call.intent.arguments["id"] == *id),
            &call.outcome,
        ) else {
            return Ok(());
        };
        let start = result["event"]["start"]["value"].as_str();
        let shown = start.and_then(|start| version_at(start, LESSON_DAYS[0]));
        let Some(version) = shown.filter(|&shown| self.feed.keeps_uids || shown == listed) else {
            return Err(violation!(
                FeedIsShownTruly,
                "{call} names another event: {result}"
            ));
        };
        self.check_copy(index, version, result)?;
        self.tally.count(Seen::LessonFoundById);
        Ok(())
    }

    /// Checks a listing, or busy and free time, that should have the lessons.
    fn check_lessons(&mut self, index: usize) -> Verdict {
        let call = &self.calls[index];
        let is_alone = names_only_the_feed(&call.intent);
        ensure!(
            is_alone || self.is_disturbed(index) || self.now.0 - call.began.0 <= LONGEST_CALL,
            FeedHoldsNothingUp,
            "{call} took {} ms",
            self.now.0 - call.began.0
        );
        let result = match call.outcome.as_ref().unwrap() {
            Ok(result) => result,
            Err(_) if is_alone && !self.is_disturbed(index) => {
                self.check_copy_may_be_missing(index)?;
                self.tally.count(Seen::FeedMissing);
                return Ok(());
            }
            Err(_) => return Ok(()),
        };
        let is_incomplete = admits_a_gap(result);
        let starts = lesson_starts(result);
        let Some(first) = starts.first() else {
            ensure!(
                is_incomplete,
                FeedIsShownTruly,
                "{call} silently lacks it: {result}"
            );
            self.check_copy_may_be_missing(index)?;
            self.tally.count(Seen::FeedMissing);
            return Ok(());
        };
        let is_whole = |&version: &usize| {
            starts.len() == LESSON_DAYS.len()
                && version_at(&starts[1], LESSON_DAYS[1]) == Some(version)
        };
        let version = version_at(first, LESSON_DAYS[0])
            .filter(is_whole)
            .ok_or_else(|| violation!(FeedIsShownTruly, "{call} shows {starts:?}"))?;
        let age = self.check_copy(index, version, result)?;

        let discredit = self.discrediting_fetch(index);
        ensure!(
            is_incomplete || age <= TRUSTED_FOR && discredit.is_none(),
            FeedIsShownTruly,
            "{call} trusts a copy of {age} ms, after {discredit:?}: {result}"
        );
        let may_be_too_old = self
            .last_good_fetch(index)
            .is_none_or(|fetch| self.now.0 - fetch.answered.unwrap().1.0 > TRUSTED_FOR);
        let may_be_discredited = self
            .fetches_since_last_good(index)
            .any(|fetch| fetch.health.is_garbled());
        ensure!(
            !is_incomplete || may_be_too_old || may_be_discredited,
            FeedIsShownTruly,
            "{call} distrusts a good copy: {result}"
        );

        let is_own = |fetch: &Fetch| fetch.process == call.process;
        let discrediting = discredit.map(|number| &self.feed.fetches[number]);
        let seen = match discrediting {
            Some(fetch) if is_own(fetch) => Seen::FeedDiscredited,
            Some(_) => Seen::FeedDiscreditedAfterRestart,
            None if age > TRUSTED_FOR => Seen::FeedTooOld,
            None if admits_age(result) => Seen::FeedStale,
            None if self.feed.fetches.iter().any(is_own) => Seen::FeedFresh,
            None => Seen::FeedFreshFromDisk,
        };
        self.tally.count(seen);
        if let Some(row) = rows(result, "events").find(|row| row["calendar"] == FEED_ID) {
            let id = row["id"].as_str().unwrap().to_owned();
            self.feed.ids.push((id, version));
        }
        if let Some(number) = discredit {
            self.feed.fetches[number].is_taken_in = true;
        }
        Ok(())
    }

    /// Checks that the call may show that version, and that it admits the copy's age unless that is
    /// fresh. Returns how old the copy was, at least, when the call began.
    fn check_copy(&self, index: usize, version: usize, result: &Value) -> Verdict<i64> {
        let call = &self.calls[index];
        let deliveries = self.feed.fetches.iter().filter(|fetch| {
            (fetch.health, fetch.version) == (Health::Good, version)
                && (fetch.process == call.process || self.setup.has_disk_cache)
        });
        let (_, fetched) = deliveries
            .filter_map(|fetch| fetch.answered)
            .max()
            .ok_or_else(|| violation!(FeedIsShownTruly, "{call} never got version {version}"))?;
        let last_good = self.last_good_fetch(index);
        ensure!(
            last_good.is_none_or(|fetch| fetch.version <= version),
            FeedIsShownTruly,
            "{call} shows version {version} after {last_good:?}"
        );
        let age = call.began.0 - fetched.0;
        if admits_age(result) {
            self.check_trouble_explains(index)?;
        } else {
            ensure!(
                age < FRESH_FOR,
                FeedIsShownTruly,
                "{call} does not say that its copy is {age} ms old: {result}"
            );
        }
        Ok(age)
    }

    pub(super) fn check_copy_may_be_missing(&self, index: usize) -> Verdict {
        let last_good = self.last_good_fetch(index);
        ensure!(
            last_good.is_none(),
            FeedIsShownTruly,
            "{} has no copy after {last_good:?}",
            self.calls[index]
        );
        self.check_trouble_explains(index)
    }

    /// Checks that a call which has no fresh copy has a reason for that.
    fn check_trouble_explains(&self, index: usize) -> Verdict {
        let call = &self.calls[index];
        let mut fetches = self.fetches_since_last_good(index);
        ensure!(
            fetches.any(|fetch| fetch.is_slow || fetch.health != Health::Good)
                || self.processes[call.process].is_closed,
            FeedIsShownTruly,
            "nothing kept {call} from a fresh copy: {:?}",
            call.outcome
        );
        Ok(())
    }

    /// Returns the latest good reply that the call's process had got before the call began.
    fn last_good_fetch(&self, index: usize) -> Option<&Fetch> {
        let call = &self.calls[index];
        self.feed.fetches.iter().rfind(|fetch| {
            (fetch.process, fetch.health) == (call.process, Health::Good)
                && fetch
                    .answered
                    .is_some_and(|(at, _)| Some(at) < call.started_at)
        })
    }

    fn fetches_since_last_good(&self, index: usize) -> impl Iterator<Item = &Fetch> {
        let since = self.last_good_fetch(index).map_or(0, |fetch| fetch.sent_at);
        let fetches = self.feed.fetches.iter();
        fetches.filter(move |fetch| fetch.sent_at > since)
    }

    /// Returns the index of a fetch with a garbled reply that the call must know of, if no good
    /// reply has followed it.
    fn discrediting_fetch(&self, index: usize) -> Option<usize> {
        let call = &self.calls[index];
        let is_known = |fetch: &Fetch| match fetch.answered {
            None => false,
            // Of calls at once, one may have read its copy before another's fetch was answered.
            Some((at, _)) if fetch.process == call.process => {
                Some(at) < call.started_at || !fetch.is_slow && self.wave().count() == 1
            }
            Some(_) => {
                let earlier = &self.processes[fetch.process];
                let has_saved = !earlier.is_running() && !earlier.has_crashed;
                self.setup.has_disk_cache && fetch.is_taken_in && has_saved
            }
        };
        let latest_first = self.feed.fetches.iter().enumerate().rev();
        latest_first
            .take_while(|(_, fetch)| fetch.health != Health::Good || fetch.answered.is_none())
            .find(|(_, fetch)| fetch.health.is_garbled() && is_known(fetch))
            .map(|(number, _)| number)
    }
}

/// Returns the items of a list in a result, which may be missing.
pub(super) fn rows<'a>(
    result: &'a Value,
    field: &str,
) -> impl Iterator<Item = &'a Value> + use<'a> {
    result[field].as_array().into_iter().flatten()
}

/// Whether the result is incomplete because of the feed. Busy time names it there, and a listing in
/// a note.
fn admits_a_gap(result: &Value) -> bool {
    let mut notes = rows(result, "notes").filter_map(Value::as_str);
    let words = format!("Something may be missing from {FEED_ID}");
    rows(result, "incomplete").any(|id| id == FEED_ID)
        || result["incomplete"] == true && notes.any(|note| note.starts_with(&words))
}

/// Whether a note says how old the feed's copy is.
fn admits_age(result: &Value) -> bool {
    let mut notes = rows(result, "notes").filter_map(Value::as_str);
    notes.any(|note| note.contains(FEED_ID) && note.contains(" ago."))
}

/// Returns the start of each lesson that a result shows, in whichever form it has. Where it has only
/// free slots, a lesson begins where one of those ends.
fn lesson_starts(result: &Value) -> Vec<String> {
    let text = |value: &Value| value.as_str().unwrap().to_owned();
    let of_the_feed = |field| rows(result, field).filter(|row| row["calendar"] == FEED_ID);
    let in_agenda = rows(result, "days").flat_map(|day| {
        let lessons = rows(day, "events").filter(|row| {
            let title = row["summary"].as_str();
            title.is_some_and(|title| title.ends_with(" lesson"))
        });
        lessons.map(move |row| format!("{}T{}", text(&day["date"]), text(&row["time"])))
    });
    let after_free_time = rows(result, "free")
        .filter(|_| result.get("busy").is_none())
        .map(|slot| text(&slot["end"]))
        .filter(|end| LESSON_DAYS.iter().any(|day| version_at(end, day).is_some()));
    of_the_feed("events")
        .map(|row| text(&row["start"]["value"]))
        .chain(of_the_feed("busy").map(|row| text(&row["start"])))
        .chain(in_agenda)
        .chain(after_free_time)
        .collect()
}

/// Returns the version in which the lesson of that day has that start, in Berlin or in UTC.
fn version_at(start: &str, day: &str) -> Option<usize> {
    let hour = if start.ends_with('Z') { "T12:" } else { "T13:" };
    start.strip_prefix(day)?.strip_prefix(hour)?[..2]
        .parse()
        .ok()
}
