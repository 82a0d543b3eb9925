//! Applies seeded random sequences of operations to an archive, and checks the invariants in `docs/people.md` against
//! a model of what the editors have said. `MODEL_SEEDS=7..8` repeats one sequence.

mod expectations;
mod operations;
mod population;
mod snapshot;

use std::{env, ops::Range, panic::catch_unwind};

use rayon::prelude::*;

use self::operations::Simulation;

const CI_SEED_COUNT: u64 = 2;
const OPERATIONS_PER_SEED: usize = 30;

fn run_seeds(default_seeds: Range<u64>) {
    let parse_range =
        |text: String| text.split_once("..").map(|(start, end)| start.parse().unwrap()..end.parse().unwrap());
    let seeds = env::var("MODEL_SEEDS").ok().and_then(parse_range).unwrap_or(default_seeds);
    let run_seed = |seed| {
        let mut simulation = Simulation::start(seed);
        (0..OPERATIONS_PER_SEED).for_each(|_| simulation.apply_random_operation());
    };
    // The service learns on the global thread pool, which must not be blocked.
    let thread_pool = rayon::ThreadPoolBuilder::new().build().unwrap();
    let failed_seeds: Vec<_> = thread_pool
        .install(|| seeds.into_par_iter().filter(|&seed| catch_unwind(|| run_seed(seed)).is_err()).collect());
    assert!(failed_seeds.is_empty(), "these seeds failed: {failed_seeds:?}");
}

#[test]
fn random_edits_keep_the_invariants() {
    run_seeds(0..CI_SEED_COUNT);
}

#[test]
#[ignore = "long: run by scripts/test-long"]
fn many_random_edits_keep_the_invariants() {
    run_seeds(0..100 * CI_SEED_COUNT);
}
