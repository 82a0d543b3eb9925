//! Signal handling for a graceful shutdown.

use anyhow::Result;
use nix::sys::signal::Signal;
use tokio::signal::unix::{SignalKind, signal};
use tokio_util::sync::CancellationToken;

/// Returns a token that SIGINT or SIGTERM cancels.
pub fn install_signal_handlers() -> Result<CancellationToken> {
    // With a handler for SIGXFSZ, a write beyond the file size limit fails instead of terminating the process.
    drop(signal(SignalKind::from_raw(Signal::SIGXFSZ as i32))?);
    let shutdown = CancellationToken::new();
    for kind in [SignalKind::interrupt(), SignalKind::terminate()] {
        let (mut signals, shutdown) = (signal(kind)?, shutdown.clone());
        tokio::spawn(async move { signals.recv().await.inspect(|()| shutdown.cancel()) });
    }
    Ok(shutdown)
}
