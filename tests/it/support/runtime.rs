//! Blocking and waiting.

use std::{sync::LazyLock, thread, time::Duration};

use tokio::runtime::Runtime;

const POLL_INTERVAL: Duration = Duration::from_millis(25);
/// At least two minutes. The limit only prevents a failing test from hanging.
const MAX_POLL_COUNT: usize = 4800;

/// Runs `future` on the runtime that all tests share.
pub fn block_on<T>(future: impl Future<Output = T>) -> T {
    static RUNTIME: LazyLock<Runtime> = LazyLock::new(|| Runtime::new().unwrap());
    RUNTIME.block_on(future)
}

#[track_caller]
pub fn wait_until(description: &str, mut condition: impl FnMut() -> bool) {
    for _ in 0..MAX_POLL_COUNT {
        if condition() {
            return;
        }
        thread::sleep(POLL_INTERVAL);
    }
    panic!("timed out waiting until {description}");
}
