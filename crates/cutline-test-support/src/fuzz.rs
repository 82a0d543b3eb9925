//! Seeded fuzzing. No input may cause a panic, a timeout, or memory use out of proportion to its size.
//!
//! `FUZZ_TIMES` multiplies the number of cases, and `FUZZ_SEED` sets the seed. Both default to 1.

use std::{
    env,
    sync::{
        Arc, Mutex,
        mpsc::{self, RecvTimeoutError},
    },
    thread,
    time::{Duration, Instant},
};

use fastrand::Rng;

use crate::{allocator::measure_peak_bytes, exiftool::write_temp_file};

/// A typical case takes under a millisecond.
const CASE_TIMEOUT: Duration = Duration::from_secs(30);
/// A case may allocate this many bytes, plus [`MAX_BYTES_PER_INPUT_BYTE`] for each byte of its input.
const BASE_MEMORY_LIMIT_BYTES: usize = 32 << 20;
const MAX_BYTES_PER_INPUT_BYTE: usize = 100;

/// Runs `check` on `case_count` generated inputs. `check` returns whether the parser accepted the input. At least 5%
/// must be accepted, or the cases would cover little beyond the first validation.
pub fn run_fuzz_cases(case_count: u64, generate: fn(&mut Rng) -> Vec<u8>, check: fn(&[u8]) -> bool) {
    let read_variable = |name| env::var(name).map_or(1, |value| value.parse::<u64>().expect(name));
    let mut rng = Rng::with_seed(read_variable("FUZZ_SEED"));
    let case_count = case_count * read_variable("FUZZ_TIMES");
    let accepted_count = check_within_limits((0..case_count).map(move |_| generate(&mut rng)), check);
    println!("{accepted_count} of {case_count} inputs were accepted");
    assert!(accepted_count >= case_count / 20);
}

/// Runs `check` on each input under the time and memory limits, and returns the number of accepted inputs. On a
/// failure, it saves the input in a temporary file and panics with that file's path.
pub fn check_within_limits(
    inputs: impl IntoIterator<Item = Vec<u8>> + Send + 'static,
    check: fn(&[u8]) -> bool,
) -> u64 {
    let current_case = Arc::new(Mutex::new(None));
    let (worker_case, (sender, receiver)) = (current_case.clone(), mpsc::channel());
    thread::spawn(move || {
        let mut accepted_count = 0;
        for input in inputs {
            *worker_case.lock().unwrap() = Some((Instant::now(), input.clone()));
            let (is_accepted, peak_bytes) = measure_peak_bytes(|| check(&input));
            let memory_limit = BASE_MEMORY_LIMIT_BYTES + MAX_BYTES_PER_INPUT_BYTE * input.len();
            assert!(peak_bytes < memory_limit, "an input of {} bytes allocated {peak_bytes} bytes", input.len());
            accepted_count += u64::from(is_accepted);
            *worker_case.lock().unwrap() = None;
        }
        sender.send(accepted_count)
    });
    let has_timed_out =
        || current_case.lock().unwrap().as_ref().is_some_and(|(started_at, _)| started_at.elapsed() > CASE_TIMEOUT);
    let failure = loop {
        match receiver.recv_timeout(Duration::from_secs(1)) {
            Ok(accepted_count) => return accepted_count,
            Err(RecvTimeoutError::Disconnected) => break "panicked",
            Err(RecvTimeoutError::Timeout) if has_timed_out() => break "timed out",
            Err(RecvTimeoutError::Timeout) => {}
        }
    };
    let (_, input) = current_case.lock().unwrap().take().expect("the input generator panicked");
    let path = write_temp_file(&input).into_temp_path().keep().unwrap();
    panic!("the check {failure} on the input in {}", path.display());
}

/// Repeats `template` `count` times, replacing each `#` with the index of the repetition.
pub fn repeat_numbered(template: &str, count: usize) -> String {
    (0..count).map(|index| template.replace('#', &index.to_string())).collect()
}

/// Returns XML that takes `roxmltree` quadratic time: it compares each attribute with the previous ones of its
/// element, and copies all namespaces at each declaration.
pub fn build_expensive_xml() -> [String; 3] {
    [
        format!("<a{}/>", repeat_numbered(" a#=''", 60_000)).repeat(12),
        format!("<a{}>{}</a>", repeat_numbered(" xmlns:a#='a'", 20_000), "<a xmlns='a'/>".repeat(50_000)),
        format!("<a xmlns='{}'>{}</a>", "a".repeat(4_000_000), "<itemMeta/>".repeat(300_000)),
    ]
}
