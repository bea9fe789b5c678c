//! What holds for generated entries and edits. `PROPTEST_CASES` and `PROPTEST_RNG_SEED` widen the
//! search.

mod edits;
mod expansion;
mod free_time;
mod paging;
mod pattern;
mod series;
mod text;

use proptest::strategy::Strategy;
use proptest::test_runner::{
    Config, FileFailurePersistence, RngSeed, TestRunner, contextualize_config,
};

/// Checks a property on this many generated cases, with a fixed seed.
#[track_caller]
pub fn check<S: Strategy>(cases: u32, strategy: S, property: impl Fn(S::Value)) {
    let mut runner = TestRunner::new(contextualize_config(Config {
        cases,
        rng_seed: RngSeed::Fixed(5545),
        failure_persistence: Some(Box::new(FileFailurePersistence::Direct(
            "proptest-regressions/calendar.txt",
        ))),
        ..Config::default()
    }));
    let outcome = runner.run(&strategy, |value| {
        property(value);
        Ok(())
    });
    if let Err(failure) = outcome {
        panic!("{failure}");
    }
}
