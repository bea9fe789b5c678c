//! What can go wrong between the engine and the server. Foreign URLs are only values: nothing is sent anywhere.

use super::account::{PRIVATE, SECRET, STRANGERS_WORD};
use super::tally::Seen;
use super::verdict::Verdict;
use super::world::{Event, World};
use caldav_mcp::sim::{Address, Quirk};
use caldav_mcp::{Failure, Request, RequestId, Response};

const ELSEWHERE: &str = "https://elsewhere.example.test";
const REQUEST_LIMIT: i64 = 30_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Fault {
    Unreachable,
    LostOnTheWay,
    ReplyLost,
    ReplyTimesOut,
    /// The server acts only after the driver has given up.
    ArrivesAfterTimeout,
    Slow,
    ServerError,
    ServerErrorAfterActing,
    TooManyRequests,
    /// Cut short in a way that HTTP does not reveal.
    Truncated,
    Malformed,
    WeakEtag,
    MissingEtag,
    ForeignHref,
    HrefOutsideAllowList,
    ForeignRedirect,
    RedirectOutsideAllowList,
}

use Fault::*;

impl Fault {
    pub const ON_READS: [Self; 14] = [
        Unreachable,
        ReplyLost,
        ReplyTimesOut,
        Slow,
        ServerError,
        TooManyRequests,
        Truncated,
        Malformed,
        WeakEtag,
        MissingEtag,
        ForeignHref,
        HrefOutsideAllowList,
        ForeignRedirect,
        RedirectOutsideAllowList,
    ];
    pub const ON_WRITES: [Self; 14] = [
        Unreachable,
        LostOnTheWay,
        ReplyLost,
        ReplyTimesOut,
        ArrivesAfterTimeout,
        Slow,
        ServerError,
        ServerErrorAfterActing,
        TooManyRequests,
        Malformed,
        WeakEtag,
        MissingEtag,
        ForeignRedirect,
        RedirectOutsideAllowList,
    ];

    /// Whether a write that suffers it gets no reply that settles its fate.
    pub fn hides_outcome(self) -> bool {
        matches!(
            self,
            LostOnTheWay | ReplyLost | ReplyTimesOut | ArrivesAfterTimeout | ServerError | ServerErrorAfterActing
        )
    }
}

/// A request on its way to the server.
pub struct Flight {
    pub id: RequestId,
    pub request: Request,
    pub fault: Option<Fault>,
    /// Its index in the ledger.
    pub write: Option<usize>,
}

impl World<'_> {
    pub fn send(&mut self, id: RequestId, request: Request) -> Verdict {
        let fault = self.draw_fault(&request);
        let write = self.check_request(id, &request, fault)?;
        let refusal = |status| Response::new(status).with_body(format!("<html>{STRANGERS_WORD} is busy</html>"));
        let redirect = |to: String| Response::new(307).with_header("Location", to);
        let instead = match fault {
            Some(Unreachable) => Err(Failure::Unreachable),
            Some(LostOnTheWay) => Err(Failure::Interrupted),
            Some(ServerError) => Ok(refusal(self.rng.choice([500, 502, 503]).unwrap())),
            Some(TooManyRequests) => Ok(refusal(429).with_header("Retry-After", self.rng.u8(..3).to_string())),
            Some(ForeignRedirect) => Ok(redirect(format!("{ELSEWHERE}/calendars/alice/work/"))),
            Some(RedirectOutsideAllowList) => Ok(redirect(self.private_href())),
            _ => {
                if matches!(fault, Some(ReplyTimesOut | ArrivesAfterTimeout)) {
                    self.after(REQUEST_LIMIT, Event::Deliver(id, Err(Failure::Timeout)));
                }
                let delay = if fault == Some(ArrivesAfterTimeout) { REQUEST_LIMIT + 5_000 } else { self.latency() };
                self.after(delay, Event::Arrive(Flight { id, request, fault, write }));
                return Ok(());
            }
        };
        let delay = self.latency();
        self.after(delay, Event::Deliver(id, instead));
        Ok(())
    }

    fn draw_fault(&mut self, request: &Request) -> Option<Fault> {
        let is_write = request.method.is_write();
        if self.rng.u8(..100) >= self.fault_percent * if is_write { 3 } else { 1 } {
            return None;
        }
        let fault = self.rng.choice(if is_write { Fault::ON_WRITES } else { Fault::ON_READS })?;
        let applies = match fault {
            // Until the calendars are known, any path on the origin is fair.
            RedirectOutsideAllowList | HrefOutsideAllowList => {
                matches!(self.dav.locate(&request.url), Address::Calendar(_) | Address::Entry(..))
            }
            // Nothing can protect a later change from it there.
            ArrivesAfterTimeout => !self.dav.profile.has(Quirk::IgnoresPreconditions),
            _ => true,
        };
        self.tally.count_if(applies, if is_write { Seen::OnWrite(fault) } else { Seen::OnRead(fault) });
        self.faults += usize::from(applies);
        applies.then_some(fault)
    }

    fn latency(&mut self) -> i64 {
        self.rng.i64(1..60)
    }

    pub fn arrive(&mut self, flight: Flight) -> Verdict {
        self.dav.now = self.now;
        let mut response = match flight.write {
            Some(index) => self.apply_write(index, &flight.request)?,
            None => self.dav.respond(&flight.request),
        };
        // A profile's own rate limit.
        self.faults += usize::from(response.status == 429);
        let mut delay = self.latency();
        match flight.fault {
            Some(ReplyTimesOut | ArrivesAfterTimeout) => return Ok(()),
            Some(Slow) => delay = self.rng.i64(1_000..REQUEST_LIMIT - 100),
            Some(fault) => self.damage(&mut response, fault),
            None => {}
        }
        let reply = if flight.fault == Some(ReplyLost) { Err(Failure::Interrupted) } else { Ok(response) };
        self.after(delay, Event::Deliver(flight.id, reply));
        Ok(())
    }

    fn damage(&mut self, response: &mut Response, fault: Fault) {
        let etag = response.header("ETag").map(|etag| format!("W/{}", etag.trim_start_matches("W/")));
        match fault {
            ServerErrorAfterActing => *response = Response::new(self.rng.choice([500, 502, 504]).unwrap()),
            Truncated => response.body.truncate(self.rng.usize(..=response.body.len().saturating_sub(4))),
            Malformed => {
                let garbage = [b"<html>".as_slice(), b"\xff\0<", b"<!DOCTYPE x [", b"BEGIN:VCALENDAR\r\nSUMMARY:"];
                response.body = [self.rng.choice(garbage).unwrap(), STRANGERS_WORD.as_bytes()].concat();
            }
            WeakEtag | MissingEtag => {
                response.headers.retain(|(name, _)| name != "ETag");
                response.headers.extend(etag.filter(|_| fault == WeakEtag).map(|etag| ("ETag".to_owned(), etag)));
            }
            ForeignHref => plant(response, &format!("{ELSEWHERE}{}stray.ics", self.dav.calendar_path("work"))),
            HrefOutsideAllowList => plant(response, &self.private_href()),
            _ => {}
        }
    }

    fn private_href(&mut self) -> String {
        let detour = self.rng.choice(["../", "%2e%2e/", "../home/../"]).unwrap();
        let through_work = format!("{}{detour}{PRIVATE}/", self.dav.calendar_path("work"));
        let calendar = if self.rng.bool() { through_work } else { self.dav.calendar_path(PRIVATE) };
        format!("{calendar}{}%20%C3%A9.ics", SECRET.uid)
    }
}

/// Makes `href` the home set if the reply names one, and otherwise a further row.
fn plant(response: &mut Response, href: &str) {
    let xml = String::from_utf8_lossy(&response.body);
    let planted = match xml.split_once("<c:calendar-home-set><d:href>") {
        Some((before, rest)) => {
            format!("{before}<c:calendar-home-set><d:href>{href}{}", &rest[rest.find('<').unwrap()..])
        }
        None => xml.replace(
            "</d:multistatus>",
            &format!(
                "<d:response><d:href>{href}</d:href><d:propstat><d:prop><d:getetag>\"stray\"</d:getetag></d:prop>\
                 <d:status>HTTP/1.1 200 OK</d:status></d:propstat></d:response></d:multistatus>"
            ),
        ),
    };
    response.body = planted.into_bytes();
}
