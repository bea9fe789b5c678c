//! What can go wrong between the engine and the server. Foreign URLs are only values: nothing is
//! sent anywhere.

use super::interference::Hold;
use super::ledger::{Actor, Incident, Read};
use super::process::OpenRequest;
use super::servers::{Servers, Spot};
use super::tally::Seen;
use super::{Event, ProcessEvent, World};
use crate::simulation::account::{PRIVATE, SECRET, STRANGERS_WORD};
use crate::simulation::checks::verdict::Verdict;
use caldav_mcp::sim::{Address, Quirk};
use caldav_mcp::{Failure, Method, Request, RequestId, Response};

const ELSEWHERE: &str = "https://elsewhere.example.test";
/// The driver gives up on a request after this time.
const REQUEST_LIMIT_MILLIS: i64 = 30_000;
/// A held write waits long enough for another process to start, ask its question and write.
const HOLD_MILLIS: i64 = 5_000;

/// Something that goes wrong with one request.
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
    /// The reply is cut short in a way that HTTP does not reveal.
    Truncated,
    Malformed,
    WeakEtag,
    MissingEtag,
    /// The reply names an entry or a home set on another host.
    ForeignHref,
    HrefOutsideAllowList,
    ForeignRedirect,
    RedirectOutsideAllowList,
    /// A proxy sends a write twice, and passes on only the second reply.
    Repeated,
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
            LostOnTheWay
                | ReplyLost
                | ReplyTimesOut
                | ArrivesAfterTimeout
                | ServerError
                | ServerErrorAfterActing
        )
    }
}

/// A request on its way to the server.
pub struct Flight {
    pub process: usize,
    pub id: RequestId,
    pub request: Request,
    pub fault: Option<Fault>,
    /// Its index in the ledger, if it is a write.
    write: Option<usize>,
    hold: Option<Hold>,
    /// It is the proxy's second attempt.
    is_repeat: bool,
}

impl World<'_> {
    /// Checks a request that leaves the engine, draws its fault, and sends it on its way.
    pub(super) fn send(&mut self, process: usize, id: RequestId, request: Request) -> Verdict {
        let account = Servers::account_of(&request);
        self.processes[process].in_flight.insert(
            id,
            OpenRequest {
                account,
                may_be_abandoned: false,
            },
        );
        self.check_request(process, &request)?;
        let fault = self.draw_fault(&request);
        let mut flight = Flight {
            process,
            id,
            request,
            fault,
            write: None,
            hold: None,
            is_repeat: false,
        };
        if flight.request.method.is_write() {
            let write = self.enter_write(&flight)?;
            self.check_sent_write(write)?;
            self.interfere_with(write);
            (flight.write, flight.hold) = (Some(write), self.race_with(write)?);
        }
        if fault.is_some() {
            self.note_incident(&flight);
        }
        if let Some(reply) = self.reply_in_place_of_the_server(&flight) {
            let delay = self.latency();
            self.deliver(delay, &flight, reply);
            return Ok(());
        }
        if matches!(fault, Some(ReplyTimesOut | ArrivesAfterTimeout)) {
            self.deliver(REQUEST_LIMIT_MILLIS, &flight, Err(Failure::Timeout));
        }
        if fault == Some(ArrivesAfterTimeout) {
            self.after(REQUEST_LIMIT_MILLIS + 5_000, Event::Arrive(flight));
        } else if flight.hold == Some(Hold::BeforeArrival) && fault != Some(Slow) {
            self.held_write = Some(self.after(HOLD_MILLIS, Event::Arrive(flight)));
        } else {
            let delay = self.latency();
            self.after(delay, Event::Arrive(flight));
        }
        Ok(())
    }

    fn draw_fault(&mut self, request: &Request) -> Option<Fault> {
        let is_write = request.method.is_write();
        let fault = if is_write && self.setup.has_repeating_proxy && self.rng.bool() {
            Repeated
        } else if self.rng.u8(..100) < self.fault_percent * if is_write { 3 } else { 1 } {
            self.rng.choice(if is_write {
                Fault::ON_WRITES
            } else {
                Fault::ON_READS
            })?
        } else {
            return None;
        };
        let dav = &self.servers[Servers::account_of(request)];
        let applies = match fault {
            // Until the calendars are known, any path on the origin is fair.
            RedirectOutsideAllowList | HrefOutsideAllowList => {
                matches!(
                    dav.locate(&request.url),
                    Address::Calendar(_) | Address::Entry(..)
                )
            }
            // Nothing can protect a later change from it there.
            ArrivesAfterTimeout => !dav.profile.has(Quirk::IgnoresPreconditions),
            _ => true,
        };
        self.tally.count_if(
            applies,
            if is_write {
                Seen::OnWrite(fault)
            } else {
                Seen::OnRead(fault)
            },
        );
        applies.then_some(fault)
    }

    fn note_incident(&mut self, flight: &Flight) {
        let address =
            self.servers[Servers::account_of(&flight.request)].locate(&flight.request.url);
        let is_in_discovery = flight.request.method == Method::Options
            || flight.request.method == Method::Propfind && !matches!(address, Address::Entry(..));
        let (at, author) = (
            self.tick(),
            flight.write.map(|write| self.ledger.writes[write].author),
        );
        self.ledger.incidents.push(Incident {
            at,
            process: flight.process,
            author,
            is_in_discovery,
        });
    }

    /// Returns the reply to a request that its fault keeps from the server.
    fn reply_in_place_of_the_server(
        &mut self,
        flight: &Flight,
    ) -> Option<Result<Response, Failure>> {
        let refusal = |status| {
            Response::new(status).with_body(format!("<html>{STRANGERS_WORD} is busy</html>"))
        };
        let redirect = |to: String| Response::new(307).with_header("Location", to);
        Some(match flight.fault? {
            Unreachable => Err(Failure::Unreachable),
            LostOnTheWay => Err(Failure::Interrupted),
            ServerError => Ok(refusal(self.rng.choice([500, 502, 503]).unwrap())),
            TooManyRequests => {
                Ok(refusal(429).with_header("Retry-After", self.rng.u8(..3).to_string()))
            }
            ForeignRedirect => Ok(redirect(format!("{ELSEWHERE}/calendars/alice/work/"))),
            RedirectOutsideAllowList => Ok(redirect(
                self.private_href(Servers::account_of(&flight.request)),
            )),
            _ => return None,
        })
    }

    pub(super) fn latency(&mut self) -> i64 {
        self.rng.i64(1..60)
    }

    fn deliver(&mut self, delay: i64, flight: &Flight, reply: Result<Response, Failure>) {
        self.after(
            delay,
            Event::At(flight.process, ProcessEvent::Deliver(flight.id, reply)),
        );
    }

    /// Lets a request reach its server, and sends the reply on its way.
    pub(super) fn arrive(&mut self, flight: Flight) -> Verdict {
        let mut response = self.serve(&flight)?;
        // This is a profile's own rate limit.
        if response.status == 429 {
            self.note_incident(&flight);
        }
        let mut delay = if flight.hold == Some(Hold::BeforeReply) {
            HOLD_MILLIS
        } else {
            self.latency()
        };
        match flight.fault {
            Some(ReplyTimesOut | ArrivesAfterTimeout) => return Ok(()),
            Some(Repeated) if !flight.is_repeat => {
                self.repeat(flight);
                return Ok(());
            }
            Some(Slow) => delay = self.rng.i64(1_000..REQUEST_LIMIT_MILLIS - 100),
            Some(fault) => self.damage(Servers::account_of(&flight.request), &mut response, fault),
            None => {}
        }
        let reply = if flight.fault == Some(ReplyLost) {
            Err(Failure::Interrupted)
        } else {
            Ok(response)
        };
        self.deliver(delay, &flight, reply);
        Ok(())
    }

    /// Has the server answer the request, and records in the ledger what it did or showed.
    fn serve(&mut self, flight: &Flight) -> Verdict<Response> {
        let (account, at) = (Servers::account_of(&flight.request), self.tick());
        let response = self.servers[account].respond(&flight.request);
        if let Some(index) = flight.write {
            self.tally
                .count_if(response.status == 412, Seen::PreconditionFailed);
            let write = &mut self.ledger.writes[index];
            let (actor, was_applied) = (Actor::Call(write.author), write.is_applied());
            if !was_applied {
                write.status = Some(response.status);
            }
            let transitions = self.ledger.observe(&self.servers, actor, at);
            // The engine cannot help it if the server carries out one request twice.
            if response.status < 300 && !was_applied {
                self.check_applied_write(index, &transitions, at)?;
            }
        } else if flight.request.method == Method::Get
            && let Address::Entry(calendar, name) =
                self.servers[account].locate(&flight.request.url)
        {
            self.ledger.reads.push(Read {
                at,
                process: flight.process,
                spot: Spot {
                    account,
                    calendar,
                    name,
                },
            });
        }
        Ok(response)
    }

    /// Sends a write to the server once more, sometimes just after the rival.
    fn repeat(&mut self, flight: Flight) {
        let (delay, write) = (self.latency(), &self.ledger.writes[flight.write.unwrap()]);
        if self.setup.has_rival && self.rng.u8(..3) == 0 {
            self.tally.count(Seen::RivalBetweenRepeats);
            let spot = write
                .intended
                .last()
                .map(|transition| transition.spot.clone());
            self.after(delay / 2, Event::Rival(spot));
        }
        self.after(
            delay,
            Event::Arrive(Flight {
                is_repeat: true,
                ..flight
            }),
        );
    }

    /// Changes a reply as the fault demands.
    fn damage(&mut self, account: usize, response: &mut Response, fault: Fault) {
        let etag = response
            .header("ETag")
            .map(|etag| format!("W/{}", etag.trim_start_matches("W/")));
        match fault {
            ServerErrorAfterActing => {
                *response = Response::new(self.rng.choice([500, 502, 504]).unwrap())
            }
            Truncated => response
                .body
                .truncate(self.rng.usize(..=response.body.len().saturating_sub(4))),
            Malformed => {
                let garbage = [
                    b"<html>".as_slice(),
                    b"\xff\0<",
                    b"<!DOCTYPE x [",
                    b"BEGIN:VCALENDAR\r\nSUMMARY:",
                ];
                response.body =
                    [self.rng.choice(garbage).unwrap(), STRANGERS_WORD.as_bytes()].concat();
            }
            WeakEtag | MissingEtag => {
                response.headers.retain(|(name, _)| name != "ETag");
                if let Some(etag) = etag
                    && fault == WeakEtag
                {
                    response.headers.push(("ETag".to_owned(), etag));
                }
            }
            ForeignHref => inject_href(
                response,
                &format!(
                    "{ELSEWHERE}{}stray.ics",
                    self.servers[account].calendar_path("work")
                ),
            ),
            HrefOutsideAllowList => inject_href(response, &self.private_href(account)),
            _ => {}
        }
    }

    /// Draws one of several spellings of the path of the entry outside the allow-list.
    fn private_href(&mut self, account: usize) -> String {
        let detour = self.rng.choice(["../", "%2e%2e/", "../home/../"]).unwrap();
        let through_work = format!(
            "{}{detour}{PRIVATE}/",
            self.servers[account].calendar_path("work")
        );
        let calendar = if self.rng.bool() {
            through_work
        } else {
            self.servers[account].calendar_path(PRIVATE)
        };
        format!("{calendar}{}%20%C3%A9.ics", SECRET.uid)
    }
}

/// Makes `href` the home set if the reply names one, and otherwise a further row.
fn inject_href(response: &mut Response, href: &str) {
    let xml = String::from_utf8_lossy(&response.body);
    let changed = match xml.split_once("<c:calendar-home-set><d:href>") {
        Some((before, rest)) => {
            let after = &rest[rest.find('<').unwrap()..];
            format!("{before}<c:calendar-home-set><d:href>{href}{after}")
        }
        None => xml.replace(
            "</d:multistatus>",
            &format!(
                "<d:response><d:href>{href}</d:href><d:propstat>\
                 <d:prop><d:getetag>\"stray\"</d:getetag></d:prop>\
                 <d:status>HTTP/1.1 200 OK</d:status></d:propstat></d:response></d:multistatus>"
            ),
        ),
    };
    response.body = changed.into_bytes();
}
