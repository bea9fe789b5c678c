//! Deterministic simulation: concurrent calls, a rival client and faults, all from one seed.
//!
//! `world` runs a seed, and `checks` holds the promises that it must keep. The other modules with
//! tests are smaller simulations of one subject each. These words recur:
//!
//! - The *rival* is another calendar app on the same account.
//! - The *feed* is a published file of lessons, which some seeds read as a further account.
//! - A *spot* is a name in a calendar, under which an entry may be stored.
//! - A *tick* is a number that rises with everything that happens, and so gives the order of events.
//! - A *wave* is a group of calls that run at once, and are judged when all is quiet.
//! - The *ledger* records what really happened on the servers.
//!
//! `CALDAV_MCP_SEEDS=N` and `CALDAV_MCP_FIRST_SEED=K` choose the seeds. A failure leaves its traces
//! in `target/tmp`.

mod account;
mod cache;
mod checks;
mod entry;
mod freshness;
mod history;
mod meetings;
mod mishap;
mod plans;
mod regressions;
mod restarts;
mod rival;
mod scheduler;
mod sessions;
mod world;

use std::ops::Range;
use std::thread;
use world::World;
use world::tally::Tally;

/// This many seeds are enough for every kind of fault and outcome to occur.
const DEFAULT_SEEDS: u64 = 2_000;
const FAILURES_PER_THREAD: usize = 5;

fn seeds() -> Range<u64> {
    let number =
        |name, default| std::env::var(name).map_or(default, |value| value.parse().expect(name));
    let first = number("CALDAV_MCP_FIRST_SEED", 0);
    first..first + number("CALDAV_MCP_SEEDS", DEFAULT_SEEDS)
}

#[test]
fn every_seed_keeps_the_invariants() {
    let (first, count) = (seeds().start, seeds().end - seeds().start);
    let (tally, failures) = run_in_parallel(seeds());
    println!("{count} seeds from {first}:\n{tally}");
    assert!(failures.is_empty(), "\n{}", failures.join("\n\n"));
    if count >= DEFAULT_SEEDS {
        assert_eq!(tally.missing(), [] as [String; 0], "these never occurred");
    }
}

fn run_in_parallel(seeds: Range<u64>) -> (Tally, Vec<String>) {
    let threads = thread::available_parallelism().unwrap().get();
    thread::scope(|scope| {
        let shares = (0..threads).map(|offset| seeds.clone().skip(offset).step_by(threads));
        let workers: Vec<_> = shares.map(|share| scope.spawn(|| run(share))).collect();
        let (tallies, failures): (Vec<_>, Vec<_>) = workers
            .into_iter()
            .map(|worker| worker.join().unwrap())
            .unzip();
        (tallies.into_iter().sum(), failures.concat())
    })
}

/// Runs those seeds, and returns what occurred and a report of each failure.
fn run(seeds: impl Iterator<Item = u64>) -> (Tally, Vec<String>) {
    let mut tally = Tally::default();
    let failure = |seed| {
        let mut world = World::new(seed, &mut tally);
        let violation = world.run().err()?;
        let lives = (1..).zip(&world.processes);
        let traces: Vec<_> = lives
            .map(|(life, process)| process.save_trace(seed, life))
            .collect();
        Some(format!(
            "seed {seed} ({}): {violation}\n  again: CALDAV_MCP_FIRST_SEED={seed} CALDAV_MCP_SEEDS=1 \
             cargo test every_seed\n  traces: {traces:?}\n{}",
            world.setup,
            world.story(),
        ))
    };
    let failures = seeds
        .filter_map(failure)
        .take(FAILURES_PER_THREAD)
        .collect();
    (tally, failures)
}
