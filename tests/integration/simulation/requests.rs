//! What must hold for each request at the moment when it leaves the engine.

use super::account::ALLOWED;
use super::client::APPROVAL_LIFE;
use super::intent::Deed;
use super::ledger::{Spot, Write};
use super::network::Fault;
use super::tally::Seen;
use super::verdict::{Verdict, Violation, ensure, violation};
use super::world::World;
use caldav_mcp::sim::Address;
use caldav_mcp::{Method, Request, RequestId};

impl World<'_> {
    /// Enters a write in the ledger, and gives its index there.
    pub fn check_request(
        &mut self,
        id: RequestId,
        request: &Request,
        fault: Option<Fault>,
    ) -> Result<Option<usize>, Violation> {
        self.in_flight.insert(id);
        // Those of a cancelled call or of a look-up that ran out of time cannot be called back, and leave room for others.
        let most = if self.has_timer_fired || self.calls.iter().any(|call| call.is_cancelled) { 12 } else { 6 };
        ensure!(self.in_flight.len() <= most, AtMostSixInFlight, "{} requests", self.in_flight.len());
        self.tally.count_if(self.in_flight.len() == 6, Seen::SixInFlight);
        self.check_confinement(request)?;
        if !request.method.is_write() {
            return Ok(None);
        }
        check_conditions(request)?;
        let write = self.identify(id, request, fault)?;
        self.check_approval(&write)?;
        self.check_history(&write)?;
        self.interfere_with_write(write.author);
        self.ledger.writes.push(write);
        Ok(Some(self.ledger.writes.len() - 1))
    }

    fn check_confinement(&self, request: &Request) -> Verdict {
        let body = if request.method == Method::Report { str::from_utf8(&request.body).unwrap() } else { "" };
        let hrefs = body.split("href>").skip(1).step_by(2).filter_map(|rest| rest.split('<').next());
        for target in [request.url.as_str()].into_iter().chain(request.header("Destination")).chain(hrefs) {
            let is_allowed = match self.dav.locate(target) {
                Address::Foreign => false,
                Address::Entry(calendar, _) => ALLOWED.contains(&calendar.as_str()),
                Address::Calendar(calendar) => ALLOWED.contains(&calendar.as_str()) && !request.method.is_write(),
                _ => matches!(request.method, Method::Propfind | Method::Options),
            };
            ensure!(is_allowed, NothingOutsideAllowListOrOrigin, "{:?} names {target}", request.method);
        }
        Ok(())
    }

    fn spot(&self, url: &str) -> Spot {
        let Address::Entry(calendar, name) = self.dav.locate(url) else { panic!("{url} is not an entry") };
        (calendar, name)
    }

    /// Finds the call that a write belongs to: by its marker, or as the one other call on that entry.
    fn identify(&self, id: RequestId, request: &Request, fault: Option<Fault>) -> Result<Write, Violation> {
        let spot = self.spot(&request.url);
        let base = match request.header("If-Match") {
            Some(etag) => Some(
                self.ledger
                    .version_with(&spot, etag)
                    .ok_or_else(|| violation!(NoUnconditionalWrite, "{} never had the ETag {etag}", request.url))?,
            ),
            None => None,
        };
        let mut write = Write {
            id,
            author: 0,
            deed: Deed::Read,
            method: request.method,
            destination: request.header("Destination").map(|url| self.spot(url)),
            base: base.map(str::to_owned),
            body: (request.method == Method::Put).then(|| String::from_utf8(request.body.clone()).unwrap()),
            spot,
            fault,
            is_applied: false,
        };
        let holds = |text: &Option<String>, marker: &str| text.as_ref().is_some_and(|text| text.contains(marker));
        let running = || self.wave().filter(|(_, call)| call.started_at.is_some() && call.intent.deed != Deed::Read);
        let marked = running().filter(|(index, _)| self.ledger.writes_of(*index).next().is_none()).find(|(_, call)| {
            let is_new = |marker: &String| holds(&write.body, marker) && !holds(&write.base, marker);
            call.intent.marker.as_ref().is_some_and(is_new) && (call.intent.deed == Deed::Create) == base.is_none()
        });
        let unmarked = || {
            let mut candidates = running().filter(|(_, call)| call.intent.marker.is_none());
            candidates.find(|(_, call)| call.intent.target.is_none() || call.spot.as_ref().unwrap().1 == write.spot.1)
        };
        let (author, call) = marked.or_else(unmarked).ok_or_else(|| {
            violation!(ReplyTellsWhatHappened, "no call asked for {:?} {}", request.method, request.url)
        })?;
        (write.author, write.deed) = (author, call.intent.deed);
        Ok(write)
    }

    fn check_approval(&mut self, write: &Write) -> Verdict {
        let call = &self.calls[write.author];
        // The rival may have put a single event without attendees where the target was.
        let is_other_entry = write.deed == Deed::Update && write.uid() != call.intent.target.map(|target| target.uid);
        if call.intent.is_guarded && !is_other_entry {
            let is_approved = call.said_yes_after.is_some_and(|millis| millis <= APPROVAL_LIFE);
            ensure!(is_approved, NoGuardedWriteWithoutYes, "{:?} for {call}", write.method);
            self.tally.count(Seen::ApprovedWrite(self.route));
        }
        Ok(())
    }

    fn check_history(&self, write: &Write) -> Verdict {
        let Some(replaced) = write.base.as_ref().filter(|_| self.has_history) else { return Ok(()) };
        let is_saved = self.disk.files.values().any(|file| super::history::keeps(file, replaced));
        ensure!(is_saved, SavedBeforeReplaced, "{:?} for {}", write.method, self.calls[write.author]);
        Ok(())
    }
}

fn check_conditions(request: &Request) -> Verdict {
    let is_conditional = match request.header("If-Match") {
        Some(etag) => etag != "*" && !etag.starts_with("W/"),
        None => request.method == Method::Put && request.header("If-None-Match") == Some("*"),
    };
    let spares_destination = request.method != Method::Move || request.header("Overwrite") == Some("F");
    ensure!(is_conditional && spares_destination, NoUnconditionalWrite, "{:?} {:?}", request.method, request.headers);
    Ok(())
}
