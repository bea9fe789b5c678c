//! One seed's run: the event loop that joins the processes, their clients, the servers and the disk
//! on a virtual clock.

mod aftermath;
mod attribution;
pub mod client;
pub mod feed;
mod generator;
pub mod import;
pub mod intent;
mod interference;
pub mod ledger;
pub mod network;
mod process;
pub mod servers;
pub mod setup;
mod story;
pub mod tally;
mod waves;

use super::account::{Fixture, START};
use super::checks::verdict::{Verdict, ensure, violation};
use super::rival::RivalAction;
use crate::support::{Disk, Question};
use caldav_mcp::{
    Config, Failure, FileRequest, FileResult, Input, Output, RequestId, Response, Timestamp,
};
use client::Conversation;
use fastrand::Rng;
use feed::Feed;
use ledger::{Actor, Ledger, SavedStep};
use network::Flight;
use process::Process;
use servers::{Servers, Spot};
use setup::Setup;
use std::collections::BTreeMap;
use tally::{Seen, Tally};

/// A wave with more events than this is taken for an endless loop.
const MAX_EVENTS_IN_A_WAVE: usize = 20_000;

/// Something that is due to happen.
enum Event {
    /// A request reaches its server.
    Arrive(Flight),
    /// The rival acts on that spot, or on any fixture.
    Rival(Option<Spot>),
    /// The rival deletes the entry in that spot.
    RivalDeletes(Spot),
    /// Nothing happens, but the time has passed.
    PauseEnds,
    /// Something happens to the process with that index, unless it has ended.
    At(usize, ProcessEvent),
}

/// Something that happens to one process. Each `usize` is the index of a call.
enum ProcessEvent {
    Start(usize),
    Answer {
        index: usize,
        question: Question,
        is_yes: bool,
        asked: Timestamp,
    },
    Cancel(usize),
    /// The client closes the connection.
    Close,
    Crash,
    /// The reply to an HTTP request arrives.
    Deliver(RequestId, Result<Response, Failure>),
    /// The reply to the fetch with that index arrives.
    DeliverFeed {
        fetch: usize,
        id: RequestId,
        reply: Result<Response, Failure>,
    },
    /// The history directory carries out a request.
    History(RequestId, FileRequest),
    /// The cache directory carries out a request.
    Cache(RequestId, FileRequest),
}

/// An event's place in the agenda: when it is due, and the tick at which it was planned.
type Slot = (Timestamp, u64);

/// Everything that exists in one seed's run.
pub struct World<'a> {
    pub setup: Setup,
    pub tally: &'a mut Tally,
    pub servers: Servers,
    /// The feed's server, whether or not the settings name it.
    pub feed: Feed,
    pub history: Disk,
    pub ledger: Ledger,
    /// Every process that was started, whether or not it still runs.
    pub processes: Vec<Process>,
    pub calls: Vec<Conversation>,
    pub now: Timestamp,
    /// The tick at which this wave began.
    pub wave_began_at: u64,
    /// The latest process to have loaded a file from the cache directory.
    pub cache_reader: Option<usize>,
    /// The settings of every process.
    config: Config,
    rng: Rng,
    cache: Disk,
    /// The process that gets the calls of a wave.
    main_process: usize,
    /// The process that only undoes, once it has been needed.
    second_process: Option<usize>,
    /// The chance that a read of this wave suffers a fault. For a write it is three times as high.
    fault_percent: u8,
    /// The index of this wave's first call.
    first_of_wave: usize,
    ticks: u64,
    agenda: BTreeMap<Slot, Event>,
    /// Events that happen once the processes have had so many more inputs.
    interruptions: Vec<(usize, Event)>,
    /// A write of the main process that is held up on its way, so that the second process can
    /// overtake it.
    held_write: Option<Slot>,
}

impl<'a> World<'a> {
    pub fn new(seed: u64, tally: &'a mut Tally) -> Self {
        let mut rng = Rng::with_seed(seed);
        let setup = Setup::draw(&mut rng);
        let (mut servers, mut ledger) = (Servers::new(&setup.profiles), Ledger::default());
        if setup.has_old_copy_in_trash {
            trash_old_copy(setup.contested, &mut servers, &mut ledger);
        }
        ledger.observe(&servers, Actor::Nobody, 0);
        Self {
            config: setup.config(),
            setup,
            tally,
            servers,
            feed: Feed::new(&mut rng),
            history: Disk::default(),
            ledger,
            processes: Vec::new(),
            calls: Vec::new(),
            now: START,
            wave_began_at: 0,
            cache_reader: None,
            rng,
            cache: Disk::default(),
            main_process: 0,
            second_process: None,
            fault_percent: 0,
            first_of_wave: 0,
            ticks: 0,
            agenda: BTreeMap::new(),
            interruptions: Vec::new(),
            held_write: None,
        }
    }

    /// Returns the next tick, a number that rises with everything that happens.
    pub fn tick(&mut self) -> u64 {
        self.ticks += 1;
        self.ticks
    }

    /// Returns the calls of this wave, with their indices.
    pub fn wave(&self) -> impl Iterator<Item = (usize, &Conversation)> {
        self.calls.iter().enumerate().skip(self.first_of_wave)
    }

    /// Plans an event for so many milliseconds from now.
    fn after(&mut self, millis: i64, event: Event) -> Slot {
        let slot = (Timestamp(self.now.0 + millis), self.tick());
        self.agenda.insert(slot, event);
        slot
    }

    /// Starts a process and greets it. Gives its index.
    fn start_process(&mut self) -> Verdict<usize> {
        let index = self.processes.len();
        self.processes
            .push(Process::start(self.config.clone(), &mut self.rng));
        for message in self.setup.route.greeting() {
            self.tell(index, &message)?;
        }
        Ok(index)
    }

    /// Lets events happen and timers fire, until nothing is left to wait for.
    fn settle(&mut self) -> Verdict {
        for _ in 0..MAX_EVENTS_IN_A_WAVE {
            if let Some((due, process)) = self.next_timer() {
                self.now = self.now.max(due);
                self.give(process, Input::Timeout)?;
            } else if let Some(((time, _), event)) = self.agenda.pop_first() {
                self.now = self.now.max(time);
                self.servers.set_time(self.now);
                match event {
                    Event::Arrive(flight) => self.arrive(flight)?,
                    Event::Rival(on) => self.rival_acts(on),
                    Event::RivalDeletes(spot) => self.rival_does(RivalAction::Delete, &spot),
                    Event::PauseEnds => {}
                    Event::At(process, event) => self.happen(process, event)?,
                }
            } else {
                return Ok(());
            }
        }
        Err(violation!(
            OneReplyPerCall,
            "the engine never comes to rest"
        ))
    }

    /// Returns the timer that is due before the next event, with its process. After the last event,
    /// only a process that still owes something gets more time.
    fn next_timer(&self) -> Option<(Timestamp, usize)> {
        let next = self.agenda.first_key_value().map(|((time, _), _)| *time);
        let is_busy = |process: usize| {
            let mut own = self.calls.iter().filter(|call| call.process == process);
            self.processes[process].is_closed
                || own.any(|call| call.open.is_some() || call.is_cancelled)
        };
        let timers = self
            .processes
            .iter()
            .enumerate()
            .filter_map(|(index, process)| Some((process.poll_timeout()?, index)));
        timers
            .filter(|&(due, process)| next.map_or_else(|| is_busy(process), |next| due < next))
            .min()
    }

    fn happen(&mut self, process: usize, event: ProcessEvent) -> Verdict {
        let state = &mut self.processes[process];
        match event {
            // A process that exits lets the disk finish what it was given.
            ProcessEvent::Cache(_, request) if !state.is_running() && !state.has_crashed => {
                _ = self.cache.perform(&request)
            }
            _ if !state.is_running() => {}
            ProcessEvent::Deliver(id, reply) => {
                self.tally.count_if(
                    state.in_flight.keys().next() != Some(&id),
                    Seen::RepliesReordered,
                );
                state.in_flight.remove(&id);
                self.give(process, Input::Http(id, reply))?;
            }
            ProcessEvent::DeliverFeed { fetch, id, reply } => {
                self.feed.fetches[fetch].answered = Some((self.tick(), self.now));
                self.give(process, Input::Http(id, reply))?;
            }
            ProcessEvent::History(id, request) => {
                let result = self.perform_in_history(process, &request);
                self.give(process, Input::File(id, result))?;
            }
            ProcessEvent::Cache(id, request) => {
                let result = self.cache.perform(&request);
                if matches!(result, FileResult::Content(_)) {
                    self.tally.count(Seen::CacheLoaded);
                    self.cache_reader = Some(process);
                }
                self.give(process, Input::File(id, result))?;
            }
            ProcessEvent::Crash => self.crash(process),
            _ if state.is_closed => {}
            ProcessEvent::Start(index) => self.start(index)?,
            ProcessEvent::Answer {
                index,
                question,
                is_yes,
                asked,
            } => self.answer(index, &question, is_yes, asked)?,
            ProcessEvent::Cancel(index) => self.cancel(index)?,
            ProcessEvent::Close => {
                state.is_closed = true;
                state.abandon_requests();
                self.tally
                    .count_if(self.is_writing(process), Seen::ClosedDuringWrite);
                self.give(process, Input::Closed)?;
            }
        }
        Ok(())
    }

    fn perform_in_history(&mut self, process: usize, request: &FileRequest) -> FileResult {
        let result = self.history.perform(request);
        if let FileRequest::Save { name, content } = request {
            self.tally
                .count_if(self.history.unwritable, Seen::DirectoryUnwritable);
            self.tally.count_if(self.history.full, Seen::DiskFull);
            if result == FileResult::Done && name.ends_with(".json") {
                let (at, change_id) = (self.tick(), name.split('.').next().unwrap().to_owned());
                self.ledger.saved_steps.push(SavedStep {
                    at,
                    process,
                    change_id,
                    record: serde_json::from_slice(content).unwrap(),
                });
            }
        }
        result
    }

    /// Whether a call in that process is still waiting for the reply to a write.
    fn is_writing(&self, process: usize) -> bool {
        let mut awaited = self
            .wave()
            .filter(|(_, call)| call.process == process && !call.is_out_of_time(self.now));
        let in_flight = &self.processes[process].in_flight;
        awaited.any(|(index, _)| {
            self.ledger
                .writes_of(index)
                .any(|write| in_flight.contains_key(&write.id))
        })
    }

    /// Ends a process at once. Requests that have left still reach the server. A file operation is
    /// atomic, so it is done or not.
    fn crash(&mut self, process: usize) {
        self.tally
            .count_if(self.is_writing(process), Seen::CrashedDuringWrite);
        for event in self.agenda.values() {
            let (disk, request) = match event {
                Event::At(owner, ProcessEvent::History(_, request)) if *owner == process => {
                    self.tally.count_if(
                        matches!(request, FileRequest::Save { .. }),
                        Seen::CrashedDuringSave,
                    );
                    (&mut self.history, request)
                }
                Event::At(owner, ProcessEvent::Cache(_, request)) if *owner == process => {
                    (&mut self.cache, request)
                }
                _ => continue,
            };
            if self.rng.bool() {
                disk.perform(request);
            }
        }
        self.processes[process].has_crashed = true;
        self.processes[process].stop();
    }

    /// Gives a process an input, and carries out what it asks for.
    fn give(&mut self, process: usize, input: Input) -> Verdict {
        for output in self.processes[process].step(self.now, input)? {
            match output {
                Output::Line(line) => self.receive(process, &line)?,
                Output::Http(id, request) if request.account.name() == Some(feed::FEED_NAME) => {
                    self.fetch_feed(process, id, &request)?
                }
                Output::Http(id, request) => self.send(process, id, request)?,
                Output::File(id, request) => {
                    self.after_the_disk(process, ProcessEvent::History(id, request))
                }
                Output::Cache(id, request) => {
                    self.after_the_disk(process, ProcessEvent::Cache(id, request))
                }
                _ => {
                    let may_exit = self.processes[process].is_closed && !self.is_writing(process);
                    ensure!(
                        may_exit,
                        NoExitDuringWrite,
                        "{output:?} from process {process}"
                    );
                    self.processes[process].stop();
                }
            }
        }
        for (inputs_left, _) in &mut self.interruptions {
            *inputs_left -= 1;
        }
        for (_, event) in self
            .interruptions
            .extract_if(.., |(inputs, _)| *inputs == 0)
            .collect::<Vec<_>>()
        {
            self.after(0, event);
        }
        Ok(())
    }

    /// Plans a file operation, which takes a random time.
    fn after_the_disk(&mut self, process: usize, event: ProcessEvent) {
        let delay = self.rng.i64(0..30);
        self.after(delay, Event::At(process, event));
    }
}

/// Deletes an older version of the fixture from the other calendar, where a trash bin keeps it in
/// the way of a move.
fn trash_old_copy(fixture: Fixture, servers: &mut Servers, ledger: &mut Ledger) {
    let calendar = if fixture.calendar == "work" {
        "home"
    } else {
        "work"
    };
    servers[0].put(
        calendar,
        &fixture.name(),
        fixture.text().replace("SUMMARY:", "SUMMARY:Old "),
    );
    ledger.observe(servers, Actor::Nobody, 0);
    servers[0].delete(calendar, &fixture.name());
}
