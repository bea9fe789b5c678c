//! What must hold for each request at the moment when it leaves the engine.

use super::verdict::{Verdict, ensure};
use crate::simulation::account::ALLOWED;
use crate::simulation::world::World;
use crate::simulation::world::servers::Servers;
use crate::simulation::world::tally::Seen;
use caldav_mcp::sim::{Address, Dav};
use caldav_mcp::{Method, Request};

/// How many requests the engine may be waiting for in one account. As many again may be open that
/// it has abandoned.
const MAX_AWAITED: usize = 6;

impl World<'_> {
    pub fn check_request(&mut self, process: usize, request: &Request) -> Verdict {
        let account = Servers::account_of(request);
        let open = || {
            self.processes[process]
                .in_flight
                .values()
                .filter(|open| open.account == account)
        };
        let (all, abandoned) = (
            open().count(),
            open().filter(|open| open.may_be_abandoned).count(),
        );
        let most = MAX_AWAITED + abandoned.min(MAX_AWAITED);
        ensure!(
            all <= most,
            AtMostSixInFlight,
            "{all} requests, of which {abandoned} may be abandoned"
        );
        self.tally.count_if(all == MAX_AWAITED, Seen::SixInFlight);
        self.tally.count_if(abandoned > 0, Seen::RequestsAbandoned);
        check_confinement(&self.servers[account], request)?;
        if request.method.is_write() {
            check_conditions(request)
        } else {
            Ok(())
        }
    }
}

/// Checks that the request names nothing on another host or outside the allow-list.
fn check_confinement(dav: &Dav, request: &Request) -> Verdict {
    let body = if request.method == Method::Report {
        str::from_utf8(&request.body).unwrap()
    } else {
        ""
    };
    let hrefs = body
        .split("href>")
        .skip(1)
        .step_by(2)
        .filter_map(|rest| rest.split('<').next());
    for target in [request.url.as_str()]
        .into_iter()
        .chain(request.header("Destination"))
        .chain(hrefs)
    {
        let is_allowed = match dav.locate(target) {
            Address::Foreign => false,
            Address::Entry(calendar, _) => ALLOWED.contains(&calendar.as_str()),
            Address::Calendar(calendar) => {
                ALLOWED.contains(&calendar.as_str()) && !request.method.is_write()
            }
            // The trash bin holds the entries of all calendars, so they may only be asked for one
            // by one.
            Address::Trash => {
                request.method == Method::Report
                    && (body.contains("calendar-multiget") || !body.contains("calendar-data"))
            }
            Address::Trashed(number) => dav
                .trashed(number)
                .is_none_or(|(calendar, ..)| ALLOWED.contains(&calendar)),
            Address::Restore => {
                request.method == Method::Move
                    && matches!(dav.locate(&request.url), Address::Trashed(_))
            }
            _ => matches!(request.method, Method::Propfind | Method::Options),
        };
        ensure!(
            is_allowed,
            NothingOutsideAllowListOrOrigin,
            "{:?} names {target}",
            request.method
        );
    }
    Ok(())
}

/// Checks that a write cannot replace anything that the engine has not seen.
fn check_conditions(request: &Request) -> Verdict {
    let is_conditional = match request.header("If-Match") {
        Some(etag) => etag != "*" && !etag.starts_with("W/"),
        None => request.method == Method::Put && request.header("If-None-Match") == Some("*"),
    };
    let spares_destination =
        request.method != Method::Move || request.header("Overwrite") == Some("F");
    ensure!(
        is_conditional && spares_destination,
        NoUnconditionalWrite,
        "{:?} {:?}",
        request.method,
        request.headers
    );
    Ok(())
}
