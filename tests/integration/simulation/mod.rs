//! Deterministic simulation: concurrent calls, a rival client and faults, all from one seed.
//!
//! `world` runs a seed, and `checks` holds the promises that it must keep. The other modules with tests are smaller
//! simulations of one subject each.
//!
//! `CALDAV_MCP_SEEDS=N` and `CALDAV_MCP_FIRST_SEED=K` choose the seeds. A failure leaves its traces in `target/tmp`.

mod account;
mod cache;
mod checks;
mod entry;
mod history;
mod meetings;
mod plans;
mod post;
mod regressions;
mod restarts;
mod rival;
mod sessions;
mod world;

use std::ops::Range;
use std::thread;
use world::World;
use world::tally::Tally;

/// Enough for every kind of fault and outcome to occur.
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
