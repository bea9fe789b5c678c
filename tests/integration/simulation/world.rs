//! One seed's run: waves of concurrent calls on a virtual clock.

use super::account::{FIXTURES, Fixture, START, account};
use super::client::Conversation;
use super::intent::{Author, Deed, Intent};
use super::ledger::Ledger;
use super::network::Flight;
use super::process::Process;
use super::tally::{Seen, Tally};
use super::verdict::{Verdict, ensure};
use crate::support::{Disk, Question, Route};
use caldav_mcp::sim::{Dav, Profile};
use caldav_mcp::{Failure, FileRequest, Input, Output, RequestId, Response, Timestamp};
use fastrand::Rng;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::LazyLock;

const MOST_EVENTS_IN_A_WAVE: usize = 20_000;

static PROFILES: LazyLock<Vec<Profile>> = LazyLock::new(Profile::all);

pub enum Event {
    Start(usize),
    Answer { index: usize, question: Question, is_yes: bool, asked: Timestamp },
    Cancel(usize),
    Close,
    Crash,
    Arrive(Flight),
    Deliver(RequestId, Result<Response, Failure>),
    File(RequestId, FileRequest),
    Rival(Option<Fixture>),
}

pub struct World<'a> {
    pub rng: Rng,
    pub tally: &'a mut Tally,
    pub dav: Dav,
    pub disk: Disk,
    pub ledger: Ledger,
    pub process: Process,
    /// Those that exited or crashed before it.
    pub earlier_processes: Vec<Process>,
    pub route: Route,
    pub has_history: bool,
    pub has_rival: bool,
    pub contested: Fixture,
    pub fault_percent: u8,
    /// How many faults this wave has had.
    pub faults: usize,
    pub now: Timestamp,
    pub calls: Vec<Conversation>,
    pub in_flight: BTreeSet<RequestId>,
    pub is_closed: bool,
    pub has_timer_fired: bool,
    first_of_wave: usize,
    first_of_process: usize,
    ticks: u64,
    agenda: BTreeMap<(Timestamp, u64), Event>,
    /// What happens once the engine has had so many more inputs.
    ambushes: Vec<(usize, Event)>,
}

impl<'a> World<'a> {
    pub fn new(seed: u64, tally: &'a mut Tally) -> Self {
        let mut rng = Rng::with_seed(seed);
        let common = [Profile::default, Profile::indexed, Profile::sogo, Profile::without_move];
        let profile = if rng.bool() { rng.choice(common).unwrap()() } else { rng.choice(&*PROFILES).unwrap().clone() };
        let dav = account(profile);
        let has_history = rng.bool();
        let variables = [
            ("CALDAV_CALENDARS", "work,home"),
            ("CALDAV_TIMEZONE", "Europe/Berlin"),
            ("CALDAV_HISTORY_DIR", "history"),
        ];
        let config = dav.config(&variables[..2 + usize::from(has_history)]).unwrap();
        Self {
            process: Process::start(config, &mut rng),
            earlier_processes: Vec::new(),
            route: rng.choice(Route::ALL).unwrap(),
            has_rival: rng.u8(..3) > 0,
            contested: rng.choice(FIXTURES).unwrap(),
            ledger: Ledger::of(&dav),
            rng,
            tally,
            dav,
            has_history,
            disk: Disk::default(),
            fault_percent: 0,
            faults: 0,
            now: START,
            calls: Vec::new(),
            in_flight: BTreeSet::new(),
            is_closed: false,
            has_timer_fired: false,
            first_of_wave: 0,
            first_of_process: 0,
            ticks: 0,
            agenda: BTreeMap::new(),
            ambushes: Vec::new(),
        }
    }

    pub fn run(&mut self) -> Verdict {
        self.greet()?;
        for _ in 0..self.rng.u8(1..=2) + u8::from(self.has_history) {
            self.plan_wave();
            self.run_wave()?;
        }
        // Whatever the faults left in the cache must not show once they are over.
        self.begin_wave(0);
        self.add_call(Intent::listing("list_events"));
        self.run_wave()?;
        self.process.check_replay(&mut self.rng)
    }

    /// A number that rises with everything that happens.
    pub fn tick(&mut self) -> u64 {
        self.ticks += 1;
        self.ticks
    }

    pub fn after(&mut self, millis: i64, event: Event) {
        let key = (Timestamp(self.now.0 + millis), self.tick());
        self.agenda.insert(key, event);
    }

    pub fn wave(&self) -> impl Iterator<Item = (usize, &Conversation)> {
        self.calls.iter().enumerate().skip(self.first_of_wave)
    }

    pub fn is_engine_waiting_for_io(&self) -> bool {
        self.agenda.values().any(|event| matches!(event, Event::Arrive(_) | Event::Deliver(..) | Event::File(..)))
    }

    fn greet(&mut self) -> Verdict {
        self.route.greeting().iter().try_for_each(|message| self.tell(message))
    }

    fn begin_wave(&mut self, fault_percent: u8) {
        (self.first_of_wave, self.fault_percent, self.faults) = (self.calls.len(), fault_percent, 0);
        self.ambushes.clear();
    }

    fn plan_wave(&mut self) {
        let fault_percent = self.rng.choice([0, 4, 10, 20]).unwrap();
        self.begin_wave(fault_percent);
        (self.disk.full, self.disk.unwritable) = (self.rng.u8(..16) == 0, self.rng.u8(..16) == 0);
        if !self.disk.files.is_empty() && self.rng.u8(..4) > 0 {
            let change_id = self.rng.choice(super::history::change_ids(&self.disk));
            let means_latest = self.rng.u8(..4) == 0;
            self.add_call(Intent::undo(change_id.as_deref().filter(|_| !means_latest)));
        }
        let crowd = if self.rng.u8(..16) == 0 { 8 } else { self.rng.u8(1..=3) };
        for _ in 0..crowd {
            let serial = self.calls.len();
            let intent = Author { rng: &mut self.rng, dav: &self.dav, contested: self.contested, serial }.any();
            if !self.wave().any(|(_, call)| call.intent.is_confusable_with(&intent)) {
                self.add_call(intent);
            }
        }
        let victim = self.rng.usize(self.first_of_wave..self.calls.len());
        let rivals = if self.has_rival { 2 } else { u8::MAX };
        for (one_in, event) in
            [(rivals, Event::Rival(None)), (5, Event::Cancel(victim)), (16, Event::Close), (12, Event::Crash)]
        {
            if self.rng.u8(..one_in) == 0 {
                self.ambushes.push((self.rng.usize(1..20), event));
            }
        }
    }

    fn add_call(&mut self, mut intent: Intent) {
        intent.is_guarded |= intent.concerns_others && self.route != Route::Token;
        let spot = intent.target.map(|fixture| fixture.place(&self.dav));
        let delay = if self.rng.bool() { 0 } else { self.rng.i64(0..400) };
        self.after(delay, Event::Start(self.calls.len()));
        self.calls.push(Conversation::new(intent, spot));
    }

    /// The moments around a write are few and matter most, so they get more than their share of trouble.
    pub fn interfere_with_write(&mut self, author: usize) {
        let event = match self.rng.u8(..24) {
            0 => Event::Cancel(author),
            1 => Event::Close,
            2 => Event::Crash,
            3..7 if self.has_rival => Event::Rival(self.calls[author].intent.target),
            _ => return,
        };
        let delay = self.rng.i64(0..80);
        self.after(delay, event);
    }

    fn run_wave(&mut self) -> Verdict {
        for _ in 0..MOST_EVENTS_IN_A_WAVE {
            let next = self.agenda.first_key_value().map(|((time, _), _)| *time);
            let is_waiting = self.process.is_running()
                && (self.is_closed || self.calls.iter().any(|call| call.open.is_some() || call.is_cancelled));
            let timeout = self.process.poll_timeout().filter(|&due| next.map_or(is_waiting, |next| due < next));
            if let Some(due) = timeout {
                self.now = self.now.max(due);
                self.has_timer_fired = true;
                self.feed(Input::Timeout)?;
            } else if let Some(((time, _), event)) = self.agenda.pop_first() {
                self.now = self.now.max(time);
                self.happen(event)?;
            } else {
                return self.end_wave();
            }
        }
        Err(super::verdict::violation!(OneReplyPerCall, "the engine never comes to rest"))
    }

    fn happen(&mut self, event: Event) -> Verdict {
        let is_running = self.process.is_running();
        match event {
            Event::Arrive(flight) => return self.arrive(flight),
            Event::Rival(on) => self.rival_acts(on),
            _ if !is_running => {}
            Event::Deliver(id, reply) => {
                self.tally.count_if(self.in_flight.first() != Some(&id), Seen::RepliesReordered);
                self.in_flight.remove(&id);
                return self.feed(Input::Http(id, reply));
            }
            Event::File(id, request) => {
                let is_save = matches!(request, FileRequest::Save { .. });
                self.tally.count_if(is_save && self.disk.unwritable, Seen::DirectoryUnwritable);
                self.tally.count_if(is_save && self.disk.full, Seen::DiskFull);
                let result = self.disk.perform(&request);
                return self.feed(Input::File(id, result));
            }
            Event::Crash => self.crash(),
            _ if self.is_closed => {}
            Event::Start(index) => return self.start(index),
            Event::Answer { index, question, is_yes, asked } => return self.answer(index, &question, is_yes, asked),
            Event::Cancel(index) => return self.cancel(index),
            Event::Close => {
                self.tally.count_if(self.is_writing(), Seen::ClosedDuringWrite);
                self.is_closed = true;
                return self.feed(Input::Closed);
            }
        }
        Ok(())
    }

    fn is_writing(&self) -> bool {
        let mut awaited = self.wave().filter(|(_, call)| !call.is_out_of_time(self.now));
        awaited.any(|(index, _)| self.ledger.writes_of(index).any(|write| self.in_flight.contains(&write.id)))
    }

    /// Requests that have left still reach the server. A file operation is atomic, so it is done or not.
    fn crash(&mut self) {
        self.tally.count_if(self.is_writing(), Seen::CrashedDuringWrite);
        for event in self.agenda.values() {
            if let Event::File(_, request) = event {
                self.tally.count_if(matches!(request, FileRequest::Save { .. }), Seen::CrashedDuringSave);
                if self.rng.bool() {
                    self.disk.perform(request);
                }
            }
        }
        self.process.stop();
    }

    pub fn feed(&mut self, input: Input) -> Verdict {
        for output in self.process.step(self.now, input)? {
            match output {
                Output::Line(line) => self.receive(&line)?,
                Output::Http(id, request) => self.send(id, request)?,
                Output::File(id, request) => {
                    let delay = self.rng.i64(0..30);
                    self.after(delay, Event::File(id, request));
                }
                _ => {
                    ensure!(self.is_closed && !self.is_writing(), NoExitDuringWrite, "{:?} open", self.in_flight);
                    self.process.stop();
                }
            }
        }
        self.ambushes.iter_mut().for_each(|(inputs, _)| *inputs -= 1);
        for (_, event) in self.ambushes.extract_if(.., |(inputs, _)| *inputs == 0).collect::<Vec<_>>() {
            self.after(0, event);
        }
        Ok(())
    }

    fn end_wave(&mut self) -> Verdict {
        for index in self.first_of_wave..self.calls.len() {
            self.check_outcome(index)?;
            self.count_undo(index);
        }
        if self.process.is_running() {
            ensure!(!self.is_closed, OneReplyPerCall, "the engine never exits");
            let unanswered = self.calls.iter().find(|call| call.open.is_some());
            ensure!(unanswered.is_none(), OneReplyPerCall, "no reply to {}", unanswered.unwrap());
            return Ok(());
        }
        self.process.check_replay(&mut self.rng)?;
        let next = Process::start(self.process.config.clone(), &mut self.rng);
        self.earlier_processes.push(std::mem::replace(&mut self.process, next));
        self.calls.iter_mut().for_each(|call| call.open = None);
        self.in_flight.clear();
        self.ambushes.clear();
        (self.is_closed, self.first_of_process) = (false, self.calls.len());
        self.greet()
    }

    fn count_undo(&mut self, index: usize) {
        let call = &self.calls[index];
        let Some(wanted) = call.intent.arguments["change_id"].as_str() else { return };
        if call.intent.deed == Deed::Undo && matches!(call.outcome, Some(Ok(_))) {
            let author = self.calls.iter().position(|earlier| earlier.change_id() == Some(wanted));
            self.tally.count_if(author.is_some_and(|author| author < self.first_of_process), Seen::UndoneAfterRestart);
            self.tally.count_if(author.is_none() && self.first_of_process > 0, Seen::UndoneAfterCrashInMidWrite);
        }
    }
}
