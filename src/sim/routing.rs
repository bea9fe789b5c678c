//! From a request's URL and method to the code that answers it.

use super::account::{Dav, encode};
use super::profile::Quirk;
use crate::{Method, Request, Response, Timestamp};
use percent_encoding::percent_decode_str;
use std::borrow::Cow;
use url::Url;

/// A server with a rate limit refuses one request in so many.
const REQUESTS_PER_REFUSAL: u64 = 7;

/// What a URL names on this server. The calendar or entry need not exist.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Address {
    /// A host that is not this server.
    Foreign,
    /// A path that is not part of the DAV tree.
    Outside,
    /// `/.well-known/caldav`, where discovery begins.
    WellKnown,
    /// The top of the DAV tree.
    Root,
    /// The resource that stands for the user.
    Principal,
    /// The collection that holds the calendars.
    Home,
    Calendar(String),
    /// The names of a calendar and of an entry in it.
    Entry(String, String),
    /// `HOME/trashbin/objects/`, which lists the deleted entries of all calendars.
    Trash,
    /// `HOME/trashbin/objects/N.ics`, the deleted entry with that number.
    Trashed(u64),
    /// Any name in `HOME/trashbin/restore/`. Moving a deleted entry there brings it back.
    Restore,
}

impl Dav {
    /// Carries out a request, and returns the server's reply.
    pub fn respond(&mut self, request: &Request) -> Response {
        self.requests_seen += 1;
        let mut response = self.route(request);
        if self.now != Timestamp(0) {
            response = response.with_header("Date", http_date(self.now));
        }
        if let Some((name, value)) = self.profile.signature {
            response = response.with_header(name, value);
        }
        response
    }

    fn route(&mut self, request: &Request) -> Response {
        let has = |quirk| self.profile.has(quirk);
        if has(Quirk::WrongPassword) {
            return page(401);
        } else if has(Quirk::RateLimited) && self.requests_seen.is_multiple_of(REQUESTS_PER_REFUSAL)
        {
            return page(429).with_header("Retry-After", "1");
        }
        match (self.locate(&request.url), request.method) {
            (Address::Foreign, _) => page(421),
            (Address::Outside, _) if has(Quirk::OnlyWellKnownAnswers) => page(501),
            (Address::Outside, _) => page(if has(Quirk::WebSiteAround) { 200 } else { 404 }),
            (Address::WellKnown, _) if has(Quirk::WellKnownIsPage) => page(200),
            (Address::WellKnown, _) if !has(Quirk::OnlyWellKnownAnswers) => {
                Response::new(301).with_header("Location", self.profile.root)
            }
            (_, Method::Options) => self.options(),
            (Address::Trash, Method::Report) => self.report_trash(request),
            (Address::Trashed(number), _) => {
                reply_or_refusal(self.answer_for_trashed(number, request))
            }
            (Address::Trash | Address::Restore, _) => page(501),
            (place, Method::Propfind) => self.propfind(&place, request),
            (Address::Calendar(calendar), Method::Report) => self.report(&calendar, request),
            (Address::Entry(calendar, name), Method::Get) => {
                self.answer_get(&calendar, &name, request)
            }
            (Address::Entry(calendar, name), Method::Put) => {
                reply_or_refusal(self.answer_put(&calendar, &name, request))
            }
            (Address::Entry(calendar, name), Method::Delete) => {
                reply_or_refusal(self.answer_delete(&calendar, &name, request))
            }
            (Address::Entry(calendar, name), Method::Move) => {
                reply_or_refusal(self.answer_move(&calendar, &name, request))
            }
            _ => page(405),
        }
    }

    fn options(&self) -> Response {
        let unless = |quirk, text| if self.profile.has(quirk) { "" } else { text };
        let scheduling = unless(Quirk::NoScheduling, ", calendar-auto-schedule");
        let trash_bin = if self.profile.has(Quirk::TrashBin) {
            ", nc-calendar-trashbin"
        } else {
            ""
        };
        let methods = format!(
            "OPTIONS, GET, HEAD, PUT, DELETE, PROPFIND, REPORT{}",
            unless(Quirk::NoMove, ", MOVE")
        );
        Response::new(200)
            .with_header(
                "DAV",
                format!("1, 3, access-control, calendar-access{scheduling}{trash_bin}"),
            )
            .with_header("Allow", methods)
    }

    /// Resolves an absolute URL, or an href that is a path.
    pub fn locate(&self, href: &str) -> Address {
        if href.starts_with('/') {
            return self.locate_path(href);
        }
        let Ok(url) = Url::parse(href) else {
            return Address::Foreign;
        };
        let is_at = |origin: &str| {
            href.starts_with(origin) && origin.ends_with('/')
                || Url::parse(origin).is_ok_and(|ours| ours.origin() == url.origin())
        };
        let place = self.locate_path(url.path());
        match self.profile.home_origin {
            Some(origin) if is_at(origin) => place,
            _ if !is_at(self.profile.url) => Address::Foreign,
            Some(_)
                if matches!(
                    place,
                    Address::Home | Address::Calendar(_) | Address::Entry(..)
                ) =>
            {
                Address::Outside
            }
            _ => place,
        }
    }

    fn locate_path(&self, path: &str) -> Address {
        let profile = &self.profile;
        let unaliased = profile
            .alias
            .and_then(|(alias, real)| Some(format!("{real}{}", path.strip_prefix(alias)?)));
        let path = unaliased.as_deref().unwrap_or(path);
        let asked = segments(path);
        match asked.strip_prefix(segments(profile.home).as_slice()) {
            Some([]) => Address::Home,
            Some([first, rest @ ..]) if first == "trashbin" && profile.has(Quirk::TrashBin) => {
                locate_in_trash_bin(rest)
            }
            Some([calendar]) => Address::Calendar(calendar.to_string()),
            Some([calendar, name]) => Address::Entry(calendar.to_string(), name.to_string()),
            _ if asked == segments(profile.principal) => Address::Principal,
            _ if asked == [".well-known", "caldav"] => Address::WellKnown,
            _ if asked != segments(profile.root) => Address::Outside,
            _ if profile.has(Quirk::FinalSlashMatters) && !path.ends_with('/') => Address::Outside,
            _ => Address::Root,
        }
    }

    pub(super) fn entry_path(&self, calendar: &str, name: &str) -> String {
        self.calendar_path(calendar) + &encode(name)
    }
}

fn locate_in_trash_bin(segments: &[Cow<'_, str>]) -> Address {
    match segments {
        [folder] if folder == "objects" => Address::Trash,
        [folder, name] if folder == "objects" => name
            .strip_suffix(".ics")
            .and_then(|number| number.parse().ok())
            .map_or(Address::Outside, Address::Trashed),
        [folder, _] if folder == "restore" => Address::Restore,
        _ => Address::Outside,
    }
}

fn segments(path: &str) -> Vec<Cow<'_, str>> {
    path.split('/')
        .filter(|part| !part.is_empty())
        .map(|part| percent_decode_str(part).decode_utf8_lossy())
        .collect()
}

/// Formats a time for an HTTP header (RFC 9110 §5.6.7).
pub(super) fn http_date(time: Timestamp) -> String {
    let wall = time.instant().utc();
    let (weekday, (year, month, day)) = (wall.weekday_name(), wall.date().to_calendar_date());
    let (month, second) = (month.to_string(), wall.time_of_day() % 60);
    format!(
        "{weekday}, {day:02} {month:.3} {year} {}:{second:02} GMT",
        wall.hour_and_minute()
    )
}

pub(super) fn reply_or_refusal(result: Result<Response, Response>) -> Response {
    result.unwrap_or_else(|refusal| refusal)
}

/// Returns a web page, as servers send with their errors.
pub(super) fn page(status: u16) -> Response {
    Response::new(status)
        .with_header("Content-Type", "text/html; charset=utf-8")
        .with_body(format!(
            "<!DOCTYPE html><html><body><h1>Example Groupware says {status}</h1></body></html>"
        ))
}
